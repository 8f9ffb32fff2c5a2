"""The STAN paper's tables, in Markdown."""

from dataclasses import replace

import numpy as np

from markbook.metrics import pearson
from papers import stan_plan as plan
from papers.page import table
from papers.resampling import Sample, judged
from papers.stan_figures import METRICS, VALIDATION, WHOLE_TARGET, Figures
from papers.stan_runs import Pair

SHOWN_RENEWALS = (1, 5, 10, 15)  # Of twenty. Before the first, nothing has been learnt.
_PARTS = {
    "stimulus-only": "1. Stimulus",
    "task-only": "2. Task",
    "unadapted": "3. Stimulus, task",
    "no-task": "4. Stimulus, REPL, sampler",
    "no-sampler": "5. Stimulus, task, REPL",
    "no-repl": "6. Stimulus, task, sampler",
    "stan": "7. All",
    "printed": "All, with the loss as printed",
}
_GROUPS = {
    "Adapting (DAN, ADDA, DANN) over source-only (LSTM, ACNN)": (("dan", "adda", "dann"), ("lstm", "acnn")),
    "Joint alignment (STAN, JAN, CDAN) over marginal (DAN, ADDA, DANN)": (
        ("stan", "jan", "cdan"),
        ("dan", "adda", "dann"),
    ),
}
_ABLATION_GROUPS = {
    "Stimulus over task (row 1 over 2)": (("stimulus-only",), ("task-only",)),
    "STAN's extractor over LSTM and ACNN (row 3)": (("unadapted",), ("lstm", "acnn")),
    "Adaptation over none (rows 4 to 7 over 1 to 3)": (plan.ABLATIONS[3:], plan.ABLATIONS[:3]),
}


def tables(figures: Figures) -> dict[str, str]:
    whole, validation = replace(figures, parts=WHOLE_TARGET), replace(figures, parts=VALIDATION)
    return {
        **{f"table IV, {metric}": by_pair(figures, metric) for metric in METRICS},
        "seeds": seeds(figures),
        "table V": ablation(figures),
        "groups of methods": groups(figures),
        "size": by_size(figures),
        "table VI": pseudo_labels(figures),
        "figure 5": by_similarity(whole),
        "figure 5, correlations": correlations(whole),
        "NAEP, test": compared(figures, [plan.NAEP], plan.NAEP_METHODS, "stan"),
        "NAEP, whole target": compared(whole, [plan.NAEP], plan.NAEP_METHODS, "stan"),
        "predictors on validation": compared(validation, plan.TABLE_PAIRS, plan.TABLE_METHODS, "default"),
    }


def title(pair: Pair) -> str:
    return f"{pair.source.capitalize()} to {pair.target}, {pair.type}"


def by_pair(figures: Figures, metric: str) -> str:
    pairs = plan.TABLE_PAIRS
    rows = [
        [
            f"`{method}`",
            *(figures.of([pair], method, metric).text() for pair in pairs),
            figures.of(pairs, method, metric).text(),
            judged(figures.gain(pairs, "stan", method, metric)) if method != "stan" else "",
        ]
        for method in plan.TABLE_METHODS
        if (method, metric) != ("constant", "Spearman")
    ]
    return table([metric, *map(title, pairs), "Mean", "STAN's gain on the mean"], rows)


def seeds(figures: Figures) -> str:
    def spread(pairs: list[Pair], method: str, metric: str) -> str:
        values = figures.by_seed(pairs, method, metric)
        return f"{min(values):z.3f} to {max(values):z.3f}"

    columns = [*([pair] for pair in plan.TABLE_PAIRS), plan.TABLE_PAIRS]
    rows = [
        [f"`{method}` {metric}", *(spread(pairs, method, metric) for pairs in columns)]
        for metric in METRICS
        for method in plan.REPEATED
    ]
    return table(["Lowest to highest seed", *map(title, plan.TABLE_PAIRS), "Mean"], rows)


def ablation(figures: Figures) -> str:
    pairs, errors = plan.ABLATION_PAIRS, ("MAE", "RMSE")
    header = [f"{pair.source.capitalize()} to {pair.target}, {metric}" for pair in pairs for metric in errors]
    rows = [
        [
            parts,
            *(figures.of([pair], method, metric).text() for pair in pairs for metric in errors),
            *(judged(figures.gain(pairs, "stan", method, metric)) * (method != "stan") for metric in errors),
        ]
        for method, parts in _PARTS.items()
    ]
    return table(["Parts", *header, *(f"Row 7's gain in mean {metric}" for metric in errors)], rows)


def groups(figures: Figures) -> str:
    rows = [
        [claim, *(judged(figures.group_gain(pairs, *sides, metric)) for metric in METRICS)]
        for pairs, claims in ((plan.TABLE_PAIRS, _GROUPS), (plan.ABLATION_PAIRS, _ABLATION_GROUPS))
        for claim, sides in claims.items()
    ]
    return table(["Gain of", *METRICS], rows)


def by_size(figures: Figures) -> str:
    pairs, full = plan.ABLATION_PAIRS, replace(figures, full=True, most_seeds=1)
    rows = [
        [
            f"`{method}`",
            *(
                side.of(pairs, method, metric).text()
                for metric in ("RMSE", "Spearman")
                for side in (figures, full)
            ),
            judged(full.gain(pairs, method, "constant", "RMSE")),
        ]
        for method in plan.REPEATED
    ]
    header = [f"{metric}, {size}" for metric in ("RMSE", "Spearman") for size in ("as above", "full size")]
    return table(["Method", *header, "Full size's RMSE gain on the constant"], rows)


def pseudo_labels(figures: Figures) -> str:
    rows = []
    for pair in plan.ABLATION_PAIRS:
        steps = [figures.steps(pair)[number] for number in SHOWN_RENEWALS]
        for name, chosen in (*((str(step), [step]) for step in steps), ("All four", steps)):
            errors = figures.pseudo_label_errors(pair, chosen)
            gains = (errors["enhanced"].percent_below(errors[other]) for other in ("plain", "constant"))
            cells = [*(error.text() for error in errors.values()), *(judged(gain, 1) for gain in gains)]
            rows.append([title(pair), name, *cells])
    gains_header = ["REPL's gain on plain, %", "On the constant, %"]
    return table(["Pair", "Step", "Plain", "REPL", "Constant", *gains_header], rows)


def by_similarity(figures: Figures) -> str:
    rows = [
        [
            f"{pair.source.capitalize()} to {pair.target}",
            f"{figures.similarity(pair):.2f}",
            *(figures.of([pair], "stan", metric).text() for metric in METRICS),
            judged(figures.gain([pair], "stan", "constant", "RMSE")),
        ]
        for pair in sorted(plan.SIMILARITY_PAIRS, key=figures.similarity)
    ]
    return table(["Pair", "Similarity", *METRICS, "RMSE gain on the constant"], rows)


def correlations(figures: Figures) -> str:
    """The unit that is resampled here is the pair."""
    pairs = plan.SIMILARITY_PAIRS
    measured = {
        **{f"STAN's {metric}": [figures.of([pair], "stan", metric) for pair in pairs] for metric in METRICS},
        "Its RMSE gain on the constant": [figures.gain([pair], "stan", "constant", "RMSE") for pair in pairs],
    }
    targets = np.array([pair.target for pair in pairs])

    def within_target(values: np.ndarray) -> np.ndarray:
        return values - [values[targets == target].mean() for target in targets]

    similarity, rows = np.array([figures.similarity(pair) for pair in pairs]), []
    for name, found in measured.items():
        values = np.array([figure.value for figure in found])
        cells = [
            Sample("pairs", view(similarity), range(len(pairs))).figure(pearson, [view(values)]).text(2)
            for view in (np.asarray, within_target)
        ]
        rows.append([name, *cells])
    return table(["Correlation of similarity with", "Over all pairs", "Within a target"], rows)


def compared(figures: Figures, pairs: list[Pair], methods: tuple[str, ...], subject: str) -> str:
    judged_by = ("RMSE", "Spearman")
    rows = [
        [
            f"`{method}`",
            *(figures.of(pairs, method, metric).text() for metric in METRICS),
            *(judged(figures.gain(pairs, subject, method, by)) * (method != subject) for by in judged_by),
        ]
        for method in methods
    ]
    return table(["Method", *METRICS, *(f"Gain of `{subject}` in {metric}" for metric in judged_by)], rows)
