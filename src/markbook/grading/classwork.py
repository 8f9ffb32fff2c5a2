"""A responses table, regrouped as the grader sees it: by question, and by equal answers."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from markbook.grading.priority import was_her_own_choice
from markbook.grading.rubric import rubric_of
from markbook.tables.questions import Question
from markbook.tables.responses import Responses


@dataclass
class Pile:
    """One question's answers. The dictionaries go from an answer's key to its rows."""

    question: Question
    marked: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))
    unmarked: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))

    @property
    def name(self) -> str:
        return f"{self.question.assessment}\x1f{self.question.id}"

    @property
    def maximum(self) -> float:
        return self.question.max_score or 1.0


class Classwork:
    def __init__(self, responses: Responses) -> None:
        rows = responses.rows
        self.answers: list[str] = rows["answer"].to_list()
        self.scores: np.ndarray = rows["score"].to_numpy()  # NaN where unmarked
        self.maxima: np.ndarray = rows["max_score"].to_numpy()
        self.piles = [Pile(question) for question in responses.questions]
        self.blanks: list[int] = []
        self.attachments: list[int] = []
        self.sampled = _sampled(responses, ~np.isnan(self.scores))
        rubrics = [rubric_of(question) for question in responses.questions]
        columns = rows.select("question", "answer", "score", "state", "attachment")
        for row, (question, answer, score, state, is_attachment) in enumerate(columns.iter_rows()):
            if state in ("not_shown", "unfinished"):
                continue
            key, pile = rubrics[question].key(answer), self.piles[question]
            if score is not None:
                if key and state == "marked":
                    pile.marked[key].append(row)
            elif is_attachment or key == "[image]":
                self.attachments.append(row)
            elif key:
                pile.unmarked[key].append(row)
            else:
                self.blanks.append(row)


def _sampled(responses: Responses, is_marked: np.ndarray) -> list[bool | None]:
    """The `sampled` column as an earlier run left it. None stands for a mark that she chose to give herself."""
    table = responses.table
    if "sampled" not in table.earlier:
        return [None] * len(is_marked)
    sampled: list[bool | None] = (table.text("sampled") == "true").to_list()
    if {"status", "priority"} <= table.earlier:
        was_open = table.text("status").is_in(["auto", "review"]).fill_null(False).to_numpy()
        rows = np.flatnonzero(was_open & np.array([flag is False for flag in sampled]))
        priorities = table.text("priority").str.replace(",", ".").cast(float, strict=False).fill_null(np.inf)
        if was_her_own_choice(priorities.to_numpy()[rows], is_marked[rows]):
            for row in rows[is_marked[rows]]:
                sampled[row] = None
    return sampled
