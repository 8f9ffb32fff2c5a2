"""Several tests' marks as one log, in which a question that was set again is one question."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
import polars as pl
from rapidfuzz.fuzz import token_set_ratio

from markbook.errors import InputError
from markbook.measurement.log import IN_REVIEW, LoadedLog, describe
from markbook.tables.identifiers import text_key, wording_key
from markbook.tables.questions import Question

# In bytes. A shorter wording, such as "Part A", or a shorter key alone, could be any question's.
_TELLING_WORDING, _TELLING_KEY = 12, 20
_LIKE_KEYS = 50  # Out of 100. A reference may have been reworded between two tests.


def is_same_question(one: Question, other: Question) -> bool:
    """By wording, options and key. An id counts only between two sittings of one test."""
    wording = wording_key(one.text)
    if wording != wording_key(other.text):
        return False
    keys, other_keys = (set(map(text_key, each.references)) for each in (one, other))
    options, other_options = (set(map(text_key, each.references + each.distractors)) for each in (one, other))
    if one.distractors and other.distractors:
        return options == other_options
    if keys and other_keys and not keys & other_keys and not _are_reworded(one, other):
        return False
    return (
        len(wording.encode()) >= _TELLING_WORDING
        or any(wording or len(key.encode()) >= _TELLING_KEY for key in keys & other_keys)
        or (bool(one.assessment) and (one.assessment, one.id) == (other.assessment, other.id))
    )


def _are_reworded(one: Question, other: Question) -> bool:
    return one.type == other.type == "open" and any(
        token_set_ratio(first[:500].lower(), second[:500].lower()) >= _LIKE_KEYS
        for first in one.references
        for second in other.references
    )


def question_numbers(tests: Sequence[Sequence[Question]]) -> list[list[int]]:
    """A number for each question of each test, counting from 0. Two questions of one test never share one."""
    known: defaultdict[str, list[tuple[Question, int]]] = defaultdict(list)
    fresh, numbers = count(), list[list[int]]()
    for questions in tests:
        numbers.append(own := [])
        for question in questions:
            alike = known[wording_key(question.text)]
            # Where several would do, the one with the very same key is meant.
            found = sorted(
                (other.references != question.references, other.id != question.id, number)
                for other, number in alike
                if number not in own and is_same_question(question, other)
            )
            own.append(found[0][-1] if found else next(fresh))
            alike.append((question, own[-1]))
    return numbers


@dataclass(frozen=True)
class SatTest:
    """`students` gives, for each `student_id` of the log, one that is the same in all the tests."""

    name: str
    log: LoadedLog
    students: Mapping[str, str]

    @cached_property
    def questions(self) -> list[Question]:
        return [replace(one, assessment=self.name) for one in self.log.responses.questions]

    @cached_property
    def marks(self) -> pl.DataFrame:
        marks = next(self.log.batches())
        return marks.with_columns(pl.col("student_id").replace_strict(self.students, default=None))

    def unfinished(self, include_review: bool) -> set[int]:
        """The questions with an answer that has no mark yet. Those are the doubtful ones, not a random sample."""
        waits = pl.col("score").is_null()
        if "marker" in self.marks.columns and not include_review:
            waits |= pl.col("marker") == IN_REVIEW
        return set(self.marks.filter(waits & ~pl.col("blank"))["question"])


class PooledLog:
    """A question is described as it was last set. Once any test has finished marking it, only such tests count.

    `numbers` has each test's questions' places in this log, and `unfinished` their places in their own.
    """

    def __init__(self, tests: Sequence[SatTest], include_review: bool) -> None:
        self.tests, self.numbers = tests, question_numbers([test.questions for test in tests])
        self.unfinished = [test.unfinished(include_review) for test in tests]
        self.finished = {
            number
            for numbers, waiting in zip(self.numbers, self.unfinished, strict=True)
            for at, number in enumerate(numbers)
            if at not in waiting
        }
        self.expected_rows = sum(test.marks.height for test in tests)
        self.notes = [note for test in tests for note in test.log.notes]
        self.warnings = [warning for test in tests for warning in test.log.warnings]

    def batches(self) -> Iterator[pl.DataFrame]:
        parts = []
        for place, test in enumerate(self.tests):
            numbers = self.numbers[place]
            bettered = [at for at in self.unfinished[place] if numbers[at] in self.finished]
            marks = test.marks.filter(~pl.col("question").is_in(bettered))
            sitting = pl.col("sitting").hash(place)
            parts.append(
                marks.with_columns(
                    question=pl.Series(numbers, dtype=pl.UInt32).gather(marks["question"]),
                    sitting=sitting,
                    student=pl.when(pl.col("student_id").is_null())
                    .then(sitting)
                    .otherwise(pl.col("student_id").hash()),
                )
            )
        yield pl.concat(parts, how="diagonal_relaxed").drop("row").with_row_index("row")

    @cached_property
    def latest(self) -> list[Question]:
        found: dict[int, Question] = {}
        for test, numbers in zip(self.tests, self.numbers, strict=True):
            found |= zip(numbers, test.questions, strict=True)
        questions, taken = [], set()
        for one in found.values():  # Two classes' books of one test may use an id differently.
            ids = (one.id if again == 1 else f"{one.id}-{again}" for again in count(1))
            questions.append(replace(one, id=next(id for id in ids if (one.assessment, id) not in taken)))
            taken.add((one.assessment, questions[-1].id))
        return questions

    def questions(self) -> pl.DataFrame:
        return describe(self.latest)

    def error(self, message: str, row: int | None = None) -> InputError:
        return InputError(message)

    def links(self) -> np.ndarray:
        """A number for each test, shared by those that students or fully marked questions join."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        first: dict[str | int, int] = {}
        pairs = [(place, place) for place in range(len(self.tests))]
        for place, test in enumerate(self.tests):
            counted = test.marks.filter(~pl.col("question").is_in(self.unfinished[place]))
            counted = counted.drop_nulls(["student_id", "score"])
            shared = {
                *counted["student_id"],
                *(self.numbers[place][at] for at in counted["question"].unique()),
            }
            pairs += {(place, first.setdefault(one, place)) for one in shared}
        return connected_components(coo_array((np.ones(len(pairs)), np.array(pairs).T)), directed=False)[1]
