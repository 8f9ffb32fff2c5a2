"""A trained grader's measured accuracy, as figures and as the card in its folder."""

from collections import Counter
from typing import Any

import numpy as np

from markbook.grading.question import question_key
from markbook.grading.scorers.trained.examples import Examples, NetworkOutput
from markbook.metrics import mae, mse, qwk
from markbook.notices import Notice, Phrase, Remedy

HEADER = (
    Phrase("Held-out answers to"),
    Phrase("Questions"),
    Phrase("Answers"),
    "MSE",
    Phrase("Constant's MSE"),
    "MAE",
    "QWK",
)
PARTS = {"seen": Phrase("seen questions"), "unseen": Phrase("unseen questions")}


def measure(truth: Examples, output: NetworkOutput, constant: float) -> dict[str, Any]:
    """Errors on the 0-1 scale, beside those of giving every answer the share `constant`."""
    flat = np.full(len(truth.shares), constant)
    # Agreement is between marks, so each estimate first goes to the nearest share that teachers gave.
    levels = np.unique(truth.shares)
    agreement = qwk(truth.shares, levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, output.shares)])
    figures = {
        "questions": len(set(map(question_key, set(truth.questions)))),
        "answers": len(truth.answers),
        "mse": mse(truth.shares, output.shares),
        "mae": mae(truth.shares, output.shares),
        "qwk": agreement if np.isfinite(agreement) else None,
        "constant_mse": mse(truth.shares, flat),
        "constant_mae": mae(truth.shares, flat),
    }
    if truth.labels and output.labels and any(truth.labels):
        pairs = [pair for pair in zip(truth.labels, output.labels, strict=True) if pair[0]]
        figures |= verdict_figures([right for right, _ in pairs], [given for _, given in pairs])
    return figures


def verdict_figures(truth: list[str], predicted: list[str]) -> dict[str, float]:
    from sklearn.metrics import accuracy_score, f1_score

    return {
        "accuracy": float(accuracy_score(truth, predicted)),
        "macro_f1": float(f1_score(truth, predicted, average="macro", zero_division=0)),
        "commonest_accuracy": max(Counter(truth).values()) / len(truth),
    }


def losses_to_default(figures: dict[str, Any]) -> list[Notice]:
    """A sentence for each kind of held-out answer on which the model did not beat the default grader."""
    return [
        Notice(
            "lost_to_default",
            "On {part} this model did not beat the default grader: an MSE of {ours:.3f} against"
            " {default:.3f}, on {count:,} held-out answers.",
            Remedy(
                "There, plain `markbook grade` with the same marks is likely to be at least as accurate.",
                "There, the default grader with the same marks is likely to be at least as accurate.",
            ),
            part=PARTS[name],
            ours=part["compared_mse"],
            default=part["default_mse"],
            count=part["compared_answers"],
        )
        for name in ("seen", "unseen")
        if "default_mse" in (part := figures.get(name) or {}) and part["compared_mse"] >= part["default_mse"]
    ]


def table(figures: dict[str, Any]) -> list[list[str]]:
    """A header, and a row each for seen and unseen questions."""
    parts = {name: figures[name] for name in ("seen", "unseen") if figures.get(name)}
    header, keys = list(HEADER), ["mse", "constant_mse", "mae", "qwk"]
    if any("default_mse" in part for part in parts.values()):
        header.append(Phrase("Default's MSE"))
        keys.append("default_mse")
    if any("accuracy" in part for part in parts.values()):
        header += [Phrase("Verdict accuracy"), Phrase("Commonest verdict's"), "Macro-F1"]
        keys += ["accuracy", "commonest_accuracy", "macro_f1"]
    rows = [
        [PARTS[name], str(part["questions"]), str(part["answers"])]
        + ["-" if part.get(key) is None else f"{part[key]:z.3f}" for key in keys]
        for name, part in parts.items()
    ]
    return [header, *rows]


def card(method: str, figures: dict[str, Any], encoder: dict[str, Any]) -> str:
    header, *rows = table(figures)
    start = f" It was fine-tuned from `{encoder['name']}`, whose licence applies to it." if encoder else ""
    lines = [
        f"# Markbook grader: {method}",
        "",
        f"Trained on {figures['answers']} marked answers to {figures['questions']} questions.{start}",
        "Use it with `markbook grade FILE --model THIS_FOLDER`.",
        "",
        *(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows)),
        "",
        "Errors are in shares of the maximum mark, from 0 to 1. The constant gives everyone the mean mark.",
        "They were measured before the model also learnt from the held-out answers. They are estimates, not",
        "bounds: other students, subjects or markers can give larger errors.",
        "",
        *(line for sentence in losses_to_default(figures) for line in (sentence, "")),
        "The folder holds no text written by students.",
    ]
    return "\n".join(lines) + "\n"
