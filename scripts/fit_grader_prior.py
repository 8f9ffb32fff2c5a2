"""Fit the default grader's prior on the training splits of the public answer sets that allow it.

    python scripts/fit_grader_prior.py

The encoders take about ten minutes of one core the first time, and are cached; the fit takes two.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save_file
from sklearn.linear_model import LogisticRegression

from markbook.encoders.entailment import NLI
from markbook.grading.adaptation.confidence import RISK_TERMS
from markbook.metrics import is_wrong

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from collections.abc import Iterator

from harness import data_set

from markbook.grading.acceptance.policy import CheckEverything
from markbook.grading.adaptation import gaussian_process as kernels
from markbook.grading.adaptation import probabilities
from markbook.grading.adaptation.calibration import fit_models
from markbook.grading.adaptation.confidence import estimates_from, raw_risks
from markbook.grading.adaptation.gaussian_process import (
    KINDS,
    GaussianProcess,
    QuestionBlock,
    QuestionKernels,
)
from markbook.grading.adaptation.training_set import Label, TrainingSet
from markbook.grading.prior.weights import HEADS, SHIPPED, Prior, Variances
from markbook.grading.question import PreparedQuestion, prepare
from markbook.grading.scorer import Features
from markbook.grading.scorers.default.evidence import VERDICTS, Encoders, Evidence, gather
from markbook.grading.scorers.default.scorer import DefaultScorer
from markbook.grading.shards import LocalExecutor
from markbook.tables.questions import Question
from markbook.text.cleaning import fold
from markbook.text.memos import memoising

# Each set with its number of mark levels. An NLI model reads the first three, of which two are English.
SETS = {"scientsbank": 2, "beetle": 2, "ads_zh": 11, "saf_de": 5, "stita": 21}
ENGLISH = ("scientsbank", "beetle")
JUDGED = (*ENGLISH, "ads_zh")
KEPT_AXES = 96
FOLDS = 3
STUDENTS, QUESTIONS = 30, 6  # in a simulated class


@dataclass
class Item:
    """One question's distinct answers, in the data set's fixed random order."""

    set: str
    prepared: PreparedQuestion
    answers: list[str]
    shares: np.ndarray
    partial: np.ndarray  # The same, but half marks where an all-or-nothing set says "partially correct".
    fold: int
    evidence: Evidence
    bare: Evidence  # Without the reference.


def read_items(name: str, encoders: Encoders) -> list[Item]:
    rows = data_set(f"answers/{name}").fill_null("")
    rows = rows.filter(pl.col("split") == "train") if "split" in rows.columns else rows
    share = pl.col("score").cast(float) / pl.col("max_score").cast(float)
    is_half = pl.col("label_5way").str.starts_with("partial") if "label_5way" in rows.columns else False
    rows = rows.with_columns(
        key=pl.col("answer").map_elements(fold, pl.String),
        share=share,
        partial=pl.when(is_half).then(0.5).otherwise(share),
    )
    rows = rows.filter(pl.col("key") != "").sort("question_id", pl.col("draw").cast(int))
    parts = rows.unique(["question_id", "key"], keep="first", maintain_order=True).partition_by("question_id")
    work, topics = [], []
    for part in parts:
        first = part.row(0, named=True)
        references = tuple(text for column, text in first.items() if column.startswith("reference") and text)
        work.append(
            (
                prepare(Question(text=first.get("question", ""), references=references)),
                part["key"].to_list(),
            )
        )
        topics.append(first.get("domain", first["question_id"]))
    found = gather(encoders, work, judge=name in JUDGED)
    bare = gather(encoders, [(replace(prepared, references=()), answers) for prepared, answers in work])
    folds = np.unique(topics, return_inverse=True)[1] % FOLDS
    return [
        Item(name, *pair, part["share"].to_numpy(), part["partial"].to_numpy(), *rest)
        for pair, part, *rest in zip(work, parts, folds, found, bare, strict=True)
    ]


def fit_scales(items: list[Item], fingerprint: str) -> Prior:
    """Means, spreads and the states' principal axes, partly whitened. The rest is filled in later."""
    features = np.vstack([item.evidence.features for item in items])
    states = np.vstack([item.evidence.states for item in items if item.set in ENGLISH])
    states = states.reshape(len(states), 3, -1)
    axes = []
    for part in range(3):
        values, vectors = np.linalg.eigh(np.cov(states[:, part].T))
        axes.append(vectors[:, ::-1][:, :KEPT_AXES] * (values[-1] / values[::-1][:KEPT_AXES]) ** 0.35)
    source = np.frombuffer(fingerprint.encode(), dtype=np.uint8)
    spreads = np.nanmean(features, 0), np.nanstd(features, 0)
    return Prior(*spreads, states.mean(0), np.array(axes, dtype=np.float16), source, *[np.empty(0)] * 4)


def fit_weights(items: list[Item], prior: Prior) -> np.ndarray:
    """Logistic regressions with an intercept a set, so that a set's leniency is not put down to its features."""
    features = np.vstack([prior.standardise(item.evidence.features) for item in items])
    judgement = np.vstack(
        [
            prior.judgement(item.evidence.states if item.set in ENGLISH else None, len(item.answers))
            for item in items
        ]
    )
    inputs = np.hstack([features, judgement])
    sets = np.concatenate([[item.set] * len(item.answers) for item in items])
    names, place, sizes = np.unique(sets, return_inverse=True, return_counts=True)
    is_partial = np.array([SETS[name] > 2 for name in names])
    importance = np.where(names == "scientsbank", 1, np.minimum(1, 1500 / sizes))[place]
    targets = [np.concatenate([getattr(item, name) for item in items]) for name in ("shares", "partial")]
    width = features.shape[1]
    used = {"plain": width - len(VERDICTS), "verdicts": width, "states": inputs.shape[1]}
    stretch = np.where(
        np.arange(inputs.shape[1]) < width, 1.0, 3.0
    )  # Less shrinkage for the unit-length states.
    weights = np.zeros((len(HEADS), 2, inputs.shape[1] + 1))
    leniency = 0.0
    for head, count in used.items():
        rows = np.isin(sets, ENGLISH if head == "states" else JUDGED) | (head == "plain")
        x = np.hstack([(inputs * stretch)[rows, :count], 5 * np.eye(len(names))[place[rows]]])
        for scale, target in enumerate(targets):
            mass = np.tile(importance[rows], 2) * np.concatenate([target[rows], 1 - target[rows]])
            model = LogisticRegression(C=0.03, max_iter=500).fit(
                np.vstack([x, x]), np.repeat([1, 0], len(x)), mass
            )
            intercepts = model.intercept_ + 5 * model.coef_[0, count:]
            usual = intercepts[names == "scientsbank"][0]
            if scale and head == "plain":
                # Teachers who give partial credit are more generous; no English set that the NLI model read shows it.
                leniency = intercepts[is_partial].mean() - usual
            weights[HEADS.index(head), scale, :count] = model.coef_[0, :count] * stretch[:count]
            weights[HEADS.index(head), scale, -1] = usual + scale * leniency
    for scale in (0, 1):
        mean = targets[0][is_partial[place] == scale].mean()
        weights[HEADS.index("bare"), scale, -1] = np.log(mean / (1 - mean))
    return weights


def left_out_blocks(
    items: list[Item], prior: Prior, encoders: Encoders
) -> list[tuple[Item, QuestionBlock, QuestionBlock]]:
    """Each question as a prior that never saw its topic reads it, with and without the reference."""
    blocks = []
    for part in range(FOLDS):
        others = [item for item in items if item.fold != part]
        scorer = DefaultScorer(encoders, replace(prior, weights=fit_weights(others, prior)))
        for item in (item for item in items if item.fold == part):
            features = [
                scorer.weigh(item.prepared, item.answers, side).features
                for side in (item.evidence, item.bare)
            ]
            kind = "whole" if SETS[item.set] == 2 else "partial"
            blocks.append(
                (
                    item,
                    QuestionBlock(kind, features[0], item.shares),
                    QuestionBlock("bare", features[1], item.shares),
                )
            )
    return blocks


def classes(
    blocks: list[tuple[Item, QuestionBlock, QuestionBlock]], rows: slice, side: int
) -> dict[str, dict[int, QuestionBlock]]:
    """Some rows of every question, a class a set."""
    found: dict[str, dict[int, QuestionBlock]] = {}
    for at, (item, *sides) in enumerate(blocks):
        if len(item.shares[rows]):
            found.setdefault(item.set, {})[at] = QuestionBlock(
                sides[side].kind, sides[side].features[rows], item.shares[rows]
            )
    return found


def fit_variances(blocks: list[tuple[Item, QuestionBlock, QuestionBlock]]) -> Variances:
    """Maximum marginal likelihood over all sets. None is let fall so low that a teacher's marks cannot revive it."""
    variances = Variances(
        np.full(len(kernels.TEACHER_KERNELS), 0.01),
        np.full((len(KINDS), len(kernels.QUESTION_KERNELS)), 0.01),
    )
    sets = [
        [QuestionKernels.of(block) for block in marks.values()]
        for side in (0, 1)
        for marks in classes(blocks, slice(40), side).values()
    ]
    for _ in range(15):
        evidence = [
            GaussianProcess.of((question.solved(variances) for question in questions), variances).evidence(
                questions
            )
            for questions in sets
        ]
        updated = {}
        for name, now in vars(variances).items():
            seen, expected = (sum(getattr(pair[side], name) for pair in evidence) for side in (0, 1))
            updated[name] = np.maximum(now * (seen + 0.5) / (expected + 0.5), 0.001)
        variances = Variances(**updated)
    return variances


def fit_level_weights(
    blocks: list[tuple[Item, QuestionBlock, QuestionBlock]], variances: Variances
) -> np.ndarray:
    """On answers predicted from none, three and ten marks a question."""
    cases: dict[bool, list[probabilities.Case]] = {False: [], True: []}
    for marks in (0, 3, 10):
        marked = classes(blocks, slice(marks), 0)
        for name, unmarked in classes(blocks, slice(10, 60), 0).items():
            known = {
                at: (block.features, QuestionKernels.of(block).solved(variances))
                for at, block in marked.get(name, {}).items()
            }
            process = GaussianProcess.of((solved for _, solved in known.values()), variances)
            levels = np.linspace(0, 1, SETS[name])
            cases[SETS[name] > 2] += [
                (process.predict(block, known.get(at)), levels, block.shares)
                for at, block in unmarked.items()
            ]
    gaussian = np.eye(len(probabilities.TERMS))[0]
    return np.array([probabilities.fit_weights(cases[is_partial], gaussian) for is_partial in (False, True)])


@dataclass
class Simulated:
    """One question of a simulated class."""

    features: Features
    shares: np.ndarray
    steps: int  # from nothing to full marks

    def training_set(self, marked: np.ndarray) -> TrainingSet:
        rows = np.flatnonzero(marked).tolist()
        labels = {row: Label(float(self.shares[row]), True, False) for row in rows}
        features = self.features[rows] if rows else None
        return TrainingSet("", 1.0, True, (), labels, tuple(rows), features, 1 / self.steps)


def simulated_classes(
    blocks: list[tuple[Item, QuestionBlock, QuestionBlock]],
) -> dict[str, list[list[Simulated]]]:
    """Each set cut into classes. Two more markers are made from the verdicts in the all-or-nothing sets.

    One gives half marks to partly right answers. The other is lenient, on ten steps, with a class that does well.
    """
    random, questions = np.random.default_rng(0), {}
    for item, block, _ in blocks:
        every = np.arange(len(item.shares))
        markers = {item.set: (every, item.shares, SETS[item.set] - 1)}
        if item.set in ENGLISH:
            slips = random.choice([0, 0.1, 0.2], len(every), p=[0.7, 0.2, 0.1])
            lenient = np.select([item.partial == 1, item.partial > 0], [1 - slips, 0.9 - slips], 0.4 + slips)
            does_well = (item.partial == 1) | (random.random(len(every)) < 0.4)
            markers |= {"half marks": (every, item.partial, 2), "lenient": (every[does_well], lenient, 10)}
        for name, (rows, shares, steps) in markers.items():
            for turn in range(1 if item.set in ENGLISH else 5):
                if len(some := rows[turn * STUDENTS :][:STUDENTS]) >= STUDENTS / 2:
                    questions.setdefault((name, turn), []).append(
                        Simulated(block.features[some], shares[some], steps)
                    )
    found: dict[str, list[list[Simulated]]] = {}
    for (name, _), own in questions.items():
        found.setdefault(name, []).extend(own[at : at + QUESTIONS] for at in range(0, len(own), QUESTIONS))
    return found


def marking_least_sure(
    questions: list[Simulated], scorer: DefaultScorer
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The least sure answers are marked first. At each turn: the other answers' risk terms, and errors."""
    marked = [np.zeros(len(question.shares), bool) for question in questions]
    while sum((~one).sum() for one in marked) > 0.25 * sum(map(len, marked)):
        training_sets = {str(at): question.training_set(marked[at]) for at, question in enumerate(questions)}
        models = fit_models([training_sets], LocalExecutor(scorer), CheckEverything()).for_shard(0)
        doubts = []
        for at, question in enumerate(questions):
            model, rows = models[str(at)], np.flatnonzero(~marked[at])
            chances, terms = model.chances(question.features[rows])
            found = estimates_from(chances, raw_risks(chances, model.scale.levels), model.scale)
            nearest = np.abs(found.marks[:, None] - model.scale.levels).argmin(1)
            yield (
                terms[np.arange(len(rows)), nearest],
                is_wrong(found.marks, question.shares[rows]),
            )
            doubts += sorted(
                (sure, at, row) for sure, row in zip(found.confidence_in(found.marks), rows, strict=True)
            )[: 3 if marked[at].any() else 2]
        is_first_turn = not any(map(np.any, marked))  # Every question gets marks before any gets many.
        for _, at, row in sorted(doubts)[: None if is_first_turn else round(1.5 * len(questions))]:
            marked[at][row] = True


def fit_risk_weights(blocks: list[tuple[Item, QuestionBlock, QuestionBlock]], prior: Prior) -> np.ndarray:
    """A large set counts for more than a small one, but only by the root of its size."""
    scorer, terms, wrong, importance = DefaultScorer(Encoders(), prior), [], [], []
    for own in simulated_classes(blocks).values():
        for some_terms, some_wrong in (
            turn for questions in own for turn in marking_least_sure(questions, scorer)
        ):
            terms.append(some_terms)
            wrong.append(some_wrong)
            importance.append(np.full(len(some_wrong), len(own) ** -0.5))
    model = LogisticRegression(C=1.0, fit_intercept=False, max_iter=500)
    return model.fit(*map(np.concatenate, (terms, wrong, importance))).coef_[0]


def fit_prior(without: str | None = None) -> Prior:
    encoders = Encoders()
    with memoising():
        items = [item for name in SETS if name != without for item in read_items(name, encoders)]
        prior = fit_scales(items, encoders.entailment(NLI).checkpoint.fingerprint)
        blocks = left_out_blocks(items, prior, encoders)
    variances = fit_variances(blocks)
    prior = replace(
        prior,
        weights=fit_weights(items, prior),
        teacher_variances=variances.teacher,
        question_variances=variances.question,
        level_weights=fit_level_weights(blocks, variances),
    )
    return replace(
        prior, risk_weights=fit_risk_weights(blocks, replace(prior, risk_weights=np.zeros(RISK_TERMS)))
    )


if __name__ == "__main__":
    save_file({name: np.ascontiguousarray(array) for name, array in fit_prior().arrays().items()}, SHIPPED)
    SHIPPED.chmod(0o644)
    print(f"Wrote {SHIPPED}")
