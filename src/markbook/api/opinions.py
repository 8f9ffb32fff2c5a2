"""Where an opinion of each question's difficulty comes from: a column of the user's, or a language model."""

from dataclasses import dataclass

import numpy as np

from markbook.difficulty.loading import LoadedBank
from markbook.difficulty.opinion import DifficultyOpinions
from markbook.errors import InputError
from markbook.judge import TWO_OPINIONS, Judge, judge_of
from markbook.notices import Notice, Remedy
from markbook.tables.cells import parse_numbers, why_not_a_number
from markbook.tables.headers import header_key
from markbook.tables.wording import listing

# A judge is tried on at most this many questions whose difficulty is exact. More would only cost requests.
MOST_TESTED = 300
_LARGEST_OPINION = 1e12


@dataclass(frozen=True)
class OpinionSource:
    column: str | None
    judge: Judge | None
    students: str

    @classmethod
    def of(
        cls, opinion: str | None, judge: str | None, judge_model: str | None, students: str | None
    ) -> "OpinionSource":
        """The options, checked before anything is read or sent."""
        for name, value in (("opinion", opinion), ("students", students)):
            if not isinstance(value, str | None):
                raise InputError(
                    Notice("not_text", "{name} is text, not {value}.", name=name, value=repr(value))
                )
        model = judge_of(judge, judge_model)
        if model and opinion is not None:
            raise InputError(TWO_OPINIONS)
        if students and not model:
            template = "Only a judge reads a description of the students."
            raise InputError(Notice("students_without_judge", template, Remedy("--students needs --judge.")))
        return cls(opinion, model, students or "")

    def read(
        self, loaded: LoadedBank, seed: int, rows: np.ndarray | None = None
    ) -> DifficultyOpinions | None:
        """A judge is asked about `rows`; by default, those to be estimated and a random sample of the rest."""
        if self.column is not None:
            return DifficultyOpinions(self.column, _column(loaded, self.column))
        if self.judge is None:
            return None
        if rows is None:
            wanted = loaded.to_predict | loaded.seen.sampled
            tested = np.random.default_rng(seed).permutation(np.flatnonzero(~wanted))[:MOST_TESTED]
            rows = np.union1d(np.flatnonzero(wanted), tested if wanted.any() else tested[:0])
        rows = rows[[bool(loaded.bank.items[row].stem) for row in rows]]
        replies = self.judge.estimate([loaded.questions[row] for row in rows], self.students)
        loaded.table.warnings += replies.warnings
        values = np.full(len(loaded.bank), np.nan)
        values[rows] = np.array(replies.opinions, dtype=float)
        return DifficultyOpinions("judge", values, replies.summary)


def _column(loaded: LoadedBank, header: str) -> np.ndarray:
    table = loaded.table
    name = table.our_name(header)
    alike = [one for one in table.frame.columns if header_key(one) == header_key(header)]
    if name not in table.frame.columns:
        if len(alike) != 1:
            raise table.error(
                Notice(
                    "difficulty_opinion_missing",
                    "There is no column '{header}' to read as the opinion. The columns are: {columns}.",
                    header=header,
                    columns=listing(table.frame.columns, 15),
                )
            )
        name = alike[0]
    if name == "difficulty":
        template = "This column is read as the labels. To make it an opinion, rename it."
        raise table.error(Notice("opinion_is_labels", template), None, header)
    if name in table.earlier and name != "opinion":
        template = "This column holds Markbook's own figures, which are no second opinion."
        raise table.error(Notice("opinion_is_predicted", template), None, header)
    cells = table.text(name)
    numbers, bad = parse_numbers(cells, percent=True)
    if bad.any():
        row = bad.arg_true()[0]
        raise table.error(why_not_a_number(cells[row]), row, name)
    if (huge := numbers.abs() > _LARGEST_OPINION).any():
        template = "An opinion must be within ±{most:g}."
        raise table.error(Notice("opinion_huge", template, most=_LARGEST_OPINION), huge.arg_true()[0], name)
    if not numbers.count():
        table.warnings.append(
            Notice("opinion_empty", "The column '{header}' is empty, so no opinion was used.", header=header)
        )
    return numbers.to_numpy().astype(float)
