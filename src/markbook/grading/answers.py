"""A shard's rows, regrouped by question and by equal answers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import fsum, nan

import numpy as np

from markbook.grading.criteria.scorer import with_schemes
from markbook.grading.question import name_of, prepare
from markbook.grading.scorer import Prediction, Scorer
from markbook.grading.shards import Shard
from markbook.schemes.rubric import read_numbers
from markbook.tables.equality import is_lost
from markbook.tables.questions import Question

_ANSWERS_AT_ONCE = 5000  # Bounds the memory that predictions take.
_FEW_WORDS = 30  # characters


@dataclass
class QuestionAnswers:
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


class ShardAnswers:
    """Rows are counted within the shard."""

    def __init__(self, shard: Shard) -> None:
        rows = shard.rows
        self.answers: list[str] = rows["answer"].to_list()
        self.scores: np.ndarray = rows["score"].to_numpy()  # NaN where unmarked
        self.maxima: np.ndarray = rows["max_score"].to_numpy()
        self.sampled: list[bool | None] = rows["sampled"].to_list()
        self._criteria: list[str | None] = rows["criteria"].to_list()
        is_apart = rows["apart"].to_list()
        self._opinions: np.ndarray | None = rows["opinion"].to_numpy() if "opinion" in rows.columns else None
        self._instructs = set(rows["instructs"].arg_true()) if "instructs" in rows.columns else set()
        self._scans: list[str | None] = rows["scan"].to_list()
        self.doubts: dict[int, str] = {}  # Those of unmarked scanned rows. Each such row stands alone.
        self.blanks: list[int] = []
        self.attachments: list[int] = []
        self.worthless: list[int] = []  # Unmarked rows of a question that carries no marks.
        questions = {
            number: QuestionAnswers(number, question) for number, question in shard.questions.items()
        }
        self.questions = list(questions.values())
        prepared = {number: prepare(question) for number, question in shard.questions.items()}
        columns = rows.select("question", "answer", "score", "state", "attachment")
        for row, (question, answer, score, state, is_attachment) in enumerate(columns.iter_rows()):
            if state in ("not_shown", "unfinished"):
                continue
            key, answers = prepared[question].key(answer), questions[question]
            doubts = self._scans[row]
            if not self.maxima[row]:
                self.worthless += [row] if score is None else []
            elif score is not None:
                # A mark on a row set apart is that row's alone, as is one on an answer that a spreadsheet lost.
                # So is one on a few words that may not be what the picture shows.
                is_alone = is_apart[row] or is_lost(key) or (doubts and len(key) < _FEW_WORDS)
                if key and state == "marked" and not is_alone:
                    answers.marked[key].append(row)
            elif doubts:
                self.doubts[row] = doubts
                if key:
                    answers.unmarked[key].append(row)
            elif is_attachment or key == "[image]":
                self.attachments.append(row)
            elif key:
                answers.unmarked[key].append(row)
            else:
                self.blanks.append(row)

    def opinion_of(self, rows: list[int]) -> float:
        """The mean opinion of some equal answers, as a share. NaN if there is none."""
        known = [] if self._opinions is None else [one for one in self._opinions[rows].tolist() if one == one]
        return fsum(known) / len(known) if known else nan

    def ticked(self, rows: list[int]) -> tuple[int, ...] | None:
        """The criteria that the teacher gave some equal answers, if any were given and they agree."""
        cells = {self._criteria[row] for row in rows} - {None}
        return read_numbers(cells.pop()) if len(cells) == 1 else None

    def is_scanned(self, rows: list[int]) -> bool:
        return any(self._scans[row] is not None for row in rows)

    def instructs(self, rows: list[int]) -> bool:
        """Whether the judge found instructions to itself in any of these answers."""
        return not self._instructs.isdisjoint(rows)


def predictions_for(
    scorer: Scorer, questions: Sequence[QuestionAnswers], wanted: Sequence[list[str]]
) -> Iterator[tuple[int, list[str], Prediction]]:
    """(place in `questions`, keys, their prediction). Questions are read together, to fill the encoders' batches."""
    batches: list[list[tuple[int, list[str]]]] = [[]]
    filled = 0
    for at, keys in enumerate(wanted):
        for start in range(0, len(keys), _ANSWERS_AT_ONCE):
            some = keys[start : start + _ANSWERS_AT_ONCE]
            if filled + len(some) > _ANSWERS_AT_ONCE:
                batches.append([])
                filled = 0
            batches[-1].append((at, some))
            filled += len(some)
    for batch in filter(None, batches):
        predictions = with_schemes(scorer).predict([(questions[at].question, keys) for at, keys in batch])
        for (at, keys), prediction in zip(batch, predictions, strict=True):
            yield at, keys, prediction
