"""Which rows teach and which are tested. A text that is repeated stays on one side."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from markbook.text.cleaning import fold

QUESTION_FOLDS = 3
UNSEEN_ANSWERS, UNSEEN_QUESTIONS = "unseen answers", "unseen questions"


def dealt(keys: Iterable[str], parts: int) -> np.ndarray:
    """A part for each row, at random but always the same. Rows with one key share a part."""
    names, groups = np.unique(list(keys), return_inverse=True)
    return (np.random.default_rng(0).permutation(len(names)) % parts)[groups]


def transfer_split(questions: pl.DataFrame, source: str) -> pl.DataFrame:
    """The questions of two courses, each split 75/25, with their `stem` and `part`.

    The source's parts are "train" and "validation", and the target's "unlabelled" and "test".
    """
    stems = pl.Series("stem", [fold(text) for text in questions["question"]])
    questions = questions.with_columns(stems)
    if "group" in questions.columns:  # One question put to two grades, perhaps in other words.
        questions = questions.with_columns(pl.col("stem").min().over("group"))
    held_out = pl.Series(dealt(questions["stem"], 4) == 0)
    of_source = pl.when(held_out).then(pl.lit("validation")).otherwise(pl.lit("train"))
    of_target = pl.when(held_out).then(pl.lit("test")).otherwise(pl.lit("unlabelled"))
    return questions.with_columns(
        part=pl.when(pl.col("course") == source).then(of_source).otherwise(of_target)
    )


def teaching_questions(split: pl.DataFrame) -> pl.DataFrame:
    """All that a predictor may see: no held-out question, and no label of the target."""
    return (
        split.filter(pl.col("part").is_in(["train", "unlabelled"]))
        .with_columns(difficulty=pl.when(pl.col("part") == "train").then("difficulty"))
        .select(pl.col("^(question.*|course|type|reference|distractor.*|difficulty)$"))
    )


def answer_split(answers: pl.DataFrame, number: int) -> pl.DataFrame:
    """The answers with their `part` in one fold. No row is tested twice in the same part.

    A third of the questions is unseen, and so is a quarter of the answers to the others.
    """
    questions = [fold(text) for text in answers["question"]]
    texts = [fold(text) for text in answers["answer"].fill_null("")]
    pairs = map("\n".join, zip(questions, texts, strict=True))
    part = np.select(
        [dealt(questions, QUESTION_FOLDS) == number, dealt(pairs, 4) == number],
        [UNSEEN_QUESTIONS, UNSEEN_ANSWERS],
        "train",
    )
    return answers.with_columns(part=pl.Series(part))


def teaching_answers(split: pl.DataFrame) -> pl.DataFrame:
    """All that a grader may see: every answer, but only the training marks."""
    return split.with_columns(score=pl.when(pl.col("part") == "train").then("score")).select(
        pl.col("^(question.*|reference.*|answer|score|max_score)$")
    )
