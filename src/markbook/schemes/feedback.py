"""What a student is told of one answer: from that row and the scheme alone, so with no classmate's text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric, read_numbers
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.table import Table
from markbook.text.cleaning import clean
from markbook.text.tokens import is_chinese

WORDING = {
    "en": {
        "mark": "{mark} out of {maximum}",
        "met": "Met",
        "missed": "Missed",
        "choice": "Could have added",
        "needed": "A full answer needs",
        "count": "Points met: {count}",
        "comment": "Comment",
        "colon": ": ",
        "between": "; ",
        "stop": ".",
    },
    "zh": {
        "mark": "{mark} 分（满分 {maximum} 分）",
        "met": "答到的要点",
        "missed": "遗漏的要点",
        "choice": "还可以答",
        "needed": "满分答案需要",
        "count": "答到 {count} 个要点",
        "comment": "评语",
        "colon": "：",
        "between": "；",
        "stop": "。",
    },
}

_EDITED = re.compile(r"^\s*<(p|div|span|ul|ol)\b.*</\w+>\s*$|[^\s<>]<br\s?/?>", re.DOTALL)
_SETTLED = ("teacher", "auto")
_ROUNDING = 0.0051  # Platforms write a third as 0.33.


@dataclass(frozen=True)
class AnswerFeedback:
    language: str
    mark: str
    points: tuple[tuple[str, tuple[str, ...]], ...]  # Criteria, under a key of `WORDING`.
    count: str  # In their place, if the scheme's wording is withheld.
    comments: tuple[str, ...]

    @property
    def text(self) -> str:
        words = WORDING[self.language]
        lines = [self.mark, self.count]
        lines += [words[key] + words["colon"] + words["between"].join(texts) for key, texts in self.points]
        return "\n".join([*(line + words["stop"] for line in lines if line), *self.comments])


def language_of(question: Question) -> str:
    return "zh" if is_chinese(f"{question.text} {question.scheme} {' '.join(question.references)}") else "en"


def as_shown(text: str) -> str:
    """Without an editor's paragraphs and line breaks. Other text stands as written, be it code or HTML."""
    return clean(text) if _EDITED.search(text) else text


def agreeing(rubric: Rubric, share: float, cell: str | None) -> tuple[int, ...] | None:
    """A cell's criteria if they add up to the mark, or else those that the mark leaves in no doubt."""
    candidates = [read_numbers(cell), ()]
    if all(rubric.missed(set(rubric.numbers) - {number}) for number in rubric.numbers):
        candidates.append(rubric.numbers)
    for numbers in candidates:
        is_known = numbers is not None and set(numbers) <= set(rubric.numbers)
        if is_known and abs(rubric.points(numbers or ()) - share * rubric.maximum) <= _ROUNDING:
            return numbers
    return None


def feedback_on(
    question: Question, mark: float, maximum: float, criteria: str | None, withhold_scheme: bool = False
) -> AnswerFeedback:
    """Criteria that do not add up to the mark are left out."""
    language, rubric = language_of(question), rubric_of(question)
    words = WORDING[language]
    given = words["mark"].format(mark=f"{round(mark, 2):g}", maximum=f"{round(maximum, 2):g}")
    met = agreeing(rubric, mark / maximum, criteria) if rubric and maximum else None
    if rubric is None or met is None:
        return AnswerFeedback(language, given, (), "", ())
    missed = rubric.missed(met)
    optional = {number for pool in rubric.pools if pool.most < len(pool.members) for number in pool.members}
    lists = {
        "met": met,
        "needed" if rubric.is_holistic else "missed": [number for number in missed if number not in optional],
        "choice": [number for number in missed if number in optional],
    }
    points = tuple(
        (key, tuple(rubric.criteria[number - 1].text for number in numbers))
        for key, numbers in lists.items()
        if numbers and not withhold_scheme
    )
    count = words["count"].format(count=len(met)) if withhold_scheme and len(rubric.criteria) > 1 else ""
    comments = dict.fromkeys(rubric.criteria[number - 1].comment for number in missed)
    return AnswerFeedback(language, given, points, count, tuple(filter(None, comments)))


def criteria_of(responses: Responses, results: pl.DataFrame) -> pl.Series:
    """Each row's criteria: the teacher's own if there are any, or else the grader's."""
    table = responses.table
    met = results["criteria_met"] if "criteria_met" in results.columns else table.text("criteria_met")
    return responses.rows["criteria"].fill_null(met.cast(pl.String)).alias("criteria")


def feedback_column(
    questions: Sequence[Question] | dict[int, Question], rows: pl.DataFrame, withhold_scheme: bool = False
) -> pl.Series:
    """From `question`, `mark`, `max_score`, `criteria` and `status`. Null for a mark that is not settled."""
    keys = ["question", "mark", "max_score", "criteria"]
    rows = rows.select(*keys, is_settled=pl.col("status").is_in(_SETTLED) & pl.col("mark").is_not_null())
    kinds = rows.filter("is_settled").unique()
    texts = [
        feedback_on(questions[at], mark, maximum, criteria, withhold_scheme).text
        for at, mark, maximum, criteria, _ in kinds.iter_rows()
    ]
    kinds = kinds.with_columns(student_feedback=pl.Series(texts, dtype=pl.String))
    return rows.join(kinds, rows.columns, "left", nulls_equal=True, maintain_order="left")["student_feedback"]


def with_comments(feedback: pl.Series, table: Table) -> pl.Series:
    """A comment may give a mark away, so it waits for the mark."""
    return feedback + ("\n" + table.text("comment")).fill_null("")


def student_feedback(responses: Responses, results: pl.DataFrame, withhold_scheme: bool = False) -> pl.Series:
    """`results` has each row's `mark` and `status`, and perhaps `criteria_met`."""
    rows = responses.rows.select(
        "question", "max_score", results["mark"], results["status"], criteria_of(responses, results)
    )
    return with_comments(feedback_column(responses.questions, rows, withhold_scheme), responses.table)
