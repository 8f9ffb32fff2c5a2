"""A part's rows, regrouped as the grader sees it: by question, and by equal answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from markbook.grading.parts import Part, name_of
from markbook.grading.reader import Reader, Readings
from markbook.grading.rubric import rubric_of
from markbook.tables.questions import Question

_ANSWERS_AT_ONCE = 5000  # Bounds the memory that readings take.


@dataclass
class Pile:
    """One question's answers. The dictionaries go from an answer's key to its rows."""

    number: int
    question: Question
    marked: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    unmarked: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def name(self) -> str:
        return name_of(self.question)

    @property
    def maximum(self) -> float:
        return self.question.max_score or 1.0


class Classwork:
    """Rows are counted within the part."""

    def __init__(self, part: Part) -> None:
        rows = part.rows
        self.answers: list[str] = rows["answer"].to_list()
        self.scores: np.ndarray = rows["score"].to_numpy()  # NaN where unmarked
        self.maxima: np.ndarray = rows["max_score"].to_numpy()
        self.sampled: list[bool | None] = rows["sampled"].to_list()
        self.blanks: list[int] = []
        self.attachments: list[int] = []
        piles = {number: Pile(number, question) for number, question in part.questions.items()}
        self.piles = list(piles.values())
        rubrics = {number: rubric_of(question) for number, question in part.questions.items()}
        columns = rows.select("question", "answer", "score", "state", "attachment")
        for row, (question, answer, score, state, is_attachment) in enumerate(columns.iter_rows()):
            if state in ("not_shown", "unfinished"):
                continue
            key, pile = rubrics[question].key(answer), piles[question]
            if score is not None:
                if key and state == "marked":
                    pile.marked[key].append(row)
            elif is_attachment or key == "[image]":
                self.attachments.append(row)
            elif key:
                pile.unmarked[key].append(row)
            else:
                self.blanks.append(row)


def read_piles(
    reader: Reader, piles: Sequence[Pile], wanted: Sequence[list[str]]
) -> Iterator[tuple[int, list[str], Readings]]:
    """(pile, keys, their readings). Many questions are read together, which fills the encoders' batches."""
    batches: list[list[tuple[int, list[str]]]] = [[]]
    filled = 0
    for at, keys in enumerate(wanted):
        for start in range(0, len(keys), _ANSWERS_AT_ONCE):
            part = keys[start : start + _ANSWERS_AT_ONCE]
            if filled + len(part) > _ANSWERS_AT_ONCE:
                batches.append([])
                filled = 0
            batches[-1].append((at, part))
            filled += len(part)
    for batch in filter(None, batches):
        readings = reader.read([(piles[at].question, keys) for at, keys in batch])
        for (at, keys), reading in zip(batch, readings, strict=True):
            yield at, keys, reading
