"""From a bank to a trained network: source and targets, word vectors, training, and a test on left-out labels."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from markbook.difficulty.bank import LabelError, QuestionBank, rows_by
from markbook.difficulty.levels import BETWEEN_COURSES, Levels
from markbook.difficulty.model import FittedScorer
from markbook.difficulty.neural.baselines import PieceReader
from markbook.difficulty.neural.inputs import WordReader, readability_of, texts_of, words_of
from markbook.difficulty.neural.methods import NetworkScorer, alignment_for, network_for
from markbook.difficulty.neural.training import SourceAndTargets, Trainer, adapt_adda
from markbook.difficulty.settings import ADAPTING, NetworkSettings
from markbook.difficulty.validation import OutOfFold, question_folds
from markbook.encoders import word_vectors
from markbook.encoders.pretrained import locate
from markbook.notices import Notice, Plural, Remedy
from markbook.tables.wording import listing
from markbook.text.language import is_english
from markbook.text.tokens import is_chinese
from markbook.training.hardware import best_device, seeded

# A mostly unlabelled course with fewer labels than this is a target, and its labels only set its level.
FEW_LABELS = 50


def fit(
    bank: QuestionBank,
    method: str,
    settings: NetworkSettings,
    seed: int,
    encoder: str,
    checkpoint: Path | None = None,
    observer: Callable[[int, np.ndarray, np.ndarray, np.ndarray], None] | None = None,
) -> FittedScorer:
    reader: WordReader | PieceReader
    if method == "bert":
        reader = PieceReader(locate(encoder), settings.max_tokens)
    else:
        reader = word_reader(bank, settings, seed, parse=method in ADAPTING and settings.readability)
    domains, tried = domains_of(bank, reader, seed)
    source = np.flatnonzero(~np.isnan(domains.labels))
    mean, deviation = float(bank.labels[source].mean()), float(bank.labels[source].std())
    trainer = trainer_for(method, reader, domains, settings, seed)
    if observer:
        trainer.observer = lambda step, rows, *both: observer(step, rows, *mean + deviation * np.array(both))
    history = trainer.run(checkpoint, method)
    if method == "adda" and domains.targets:
        second = checkpoint and checkpoint.with_name(checkpoint.name + "-2")
        adapt_adda(trainer.network, domains, settings, seed, second)

    sources = [bank.course_names[course] for course in np.unique(bank.courses[source])]
    scorer = NetworkScorer(method, settings, reader, trainer.network, sources, mean, deviation)
    # Levels come from labels that the network did not learn from: the left-out ones, and a target's few.
    unseen = bank.take(np.concatenate([tried, np.setdiff1d(bank.labelled, source)]))
    scores = scorer.score(unseen.items).values
    levels = Levels.flat([], 0.0, BETWEEN_COURSES * bank.spread).updated(unseen, scores, bank.spread)
    zeros = np.zeros(len(tried))
    out_of_fold = OutOfFold("questions", tried, zeros.astype(int), scores[: len(tried)], zeros + mean, zeros)
    # No score of a question that was trained on is free of its label, so its course's mean stands in.
    trained = np.setdiff1d(source, tried)
    means = bank.labels[trained] - bank.deviations[trained]
    training = {
        "settings": settings.stored() | {"word_vectors": Path(settings.word_vectors).name},
        "steps": history.steps,
        "best_step": history.best_step,
        "sources": sources,
        "targets": [name for name in bank.course_names if name not in sources],
    }
    return FittedScorer(
        scorer,
        levels,
        [out_of_fold],
        *_remarks(bank, method, trainer, history.resumed_from),
        training,
        {"questions": (trained, means)},
    )


def domains_of(
    bank: QuestionBank, reader: WordReader | PieceReader, seed: int
) -> tuple[SourceAndTargets, np.ndarray]:
    """What the network learns from, and source rows left out to measure its skill: stopping flatters validation."""
    in_source = source_courses(bank)[bank.courses]
    source = np.intersect1d(np.flatnonzero(in_source), bank.labelled)
    folds = question_folds(bank, 10 if len(source) >= 300 else 6, seed, source)
    labels = bank.labels[source]
    if len(folds) < 3 or np.ptp(labels) == 0:
        template = "The labelled courses need questions that differ in text and in difficulty."
        raise LabelError(Notice("labels_do_not_vary", template))
    validation, tried, *rest = folds
    domains = SourceAndTargets(
        reader.read(bank.items),
        np.where(in_source, (bank.labels - labels.mean()) / labels.std(), np.nan),
        np.sort(np.concatenate(rest)),
        validation,
        np.flatnonzero(in_source & np.isnan(bank.labels)),
        [rows for _, rows in rows_by(bank.courses) if not in_source[rows[0]]],
        bank.weights if bank.sampling_variance.any() else None,
    )
    return domains, tried


def trainer_for(
    method: str,
    reader: WordReader | PieceReader,
    domains: SourceAndTargets,
    settings: NetworkSettings,
    seed: int,
) -> Trainer:
    with seeded(seed):
        network = network_for(method, reader, settings)
        alignment = alignment_for(method, network.extractor.size, settings) if domains.targets else None
    return Trainer(network, alignment, domains, settings, seed, method == "stan").to(best_device())


def source_courses(bank: QuestionBank) -> np.ndarray:
    """Whether each course is part of the source. If none has many labels, all that have any are."""
    labels = bank.label_counts
    chosen = (labels >= FEW_LABELS) | (2 * labels > np.bincount(bank.courses))
    return chosen if labels[chosen].sum() >= FEW_LABELS else labels > 0


def word_reader(bank: QuestionBank, settings: NetworkSettings, seed: int, *, parse: bool) -> WordReader:
    """Word vectors and readability statistics from the text of every course, labelled or not."""
    standard = None
    if parse:  # First, so that a missing parser is reported at once.
        features = readability_of(bank.items)
        standard = np.stack([features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)])
    texts = corpus(bank)
    if settings.word_vectors:
        words = word_vectors.from_file(settings.word_vectors, texts)
    else:
        words = word_vectors.skip_gram(texts, settings.width, seed=seed)
    # Centred and of unit variance, which the weights' initial scale assumes.
    known = words.matrix[2:]
    known -= known.mean(axis=0)
    known /= max(known.std(), 1e-9)
    return WordReader(words, settings.max_tokens, standard)


def corpus(bank: QuestionBank) -> list[list[str]]:
    """The words of each question: its stem with its key, then its distractors."""
    return [
        texts_of(item, 1000)[1] + [word for text in item.distractors for word in words_of(text)]
        for item in bank.items
    ]


def _remarks(
    bank: QuestionBank, method: str, trainer: Trainer, resumed_from: int
) -> tuple[list[str], list[str]]:
    notes, warnings = list[str](), list[str]()
    if resumed_from:
        template = "Training was resumed from step {step:,}."
        notes.append(Notice("predictor_resumed", template, step=resumed_from))
    if method in ADAPTING and not trainer.domains.targets:
        template = (
            "Every course has labels, so {method} had none to adapt to and learnt from the source alone. To "
            "adapt, include the questions of the new course, with their own `course` and no difficulty."
        )
        warnings.append(Notice("nothing_to_adapt_to", template, method=method))
    if steps := int(trainer.unaligned_steps):
        template = Plural(
            "In {number:,} step the target's pseudo-labels lay outside the source's range of labels, so plain"
            " batches were used in place of aligned ones.",
            "In {number:,} steps the target's pseudo-labels lay outside the source's range of labels, so "
            "plain batches were used in place of aligned ones.",
        )
        warnings.append(Notice("plain_batches_used", template, number=steps))
    if method in ADAPTING and trainer.settings.readability:
        foreign = np.array([not (is_chinese(item.stem) or is_english(item.stem)) for item in bank.items])
        if courses := [
            bank.course_names[at] for at, rows in rows_by(bank.courses) if foreign[rows].mean() > 0.5
        ]:
            template = "Readability is for English and Chinese only, and {names} was parsed as English."
            remedy = Remedy("Add --set readability=off, or use the default method.")
            notice = Notice("readability_other_language", template, remedy, names=listing(map(repr, courses)))
            warnings.append(notice)
    return notes, warnings
