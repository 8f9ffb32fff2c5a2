"""What a student is told of one answer. It holds no classmate's text, and no guess at the criteria behind a mark."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import polars as pl

from markbook.notices import Phrase, on_page
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric, read_numbers
from markbook.tables.equality import equality_of
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.schemes import UNKNOWN_CRITERIA
from markbook.tables.table import Table
from markbook.text.cleaning import clean
from markbook.text.memos import memoised
from markbook.text.tokens import is_chinese
from markbook.translation import speaking

HEADINGS = {
    "level": Phrase("Reached"),
    "met": Phrase("Met"),
    "missed": Phrase("Missed"),
    "choice": Phrase("Could have added"),
    "needed": Phrase("A full answer needs"),
}

_EDITED = re.compile(r"^\s*<(p|div|span|ul|ol)\b.*</\w+>\s*$|[^\s<>]<br\s?/?>", re.DOTALL)
_SETTLED = ("teacher", "auto")
_ROUNDING = 0.0051  # Platforms write a third as 0.33.
_MOST_TRIED = 12  # With more criteria than this, their combinations are too many to try.


@dataclass(frozen=True)
class AnswerFeedback:
    language: str
    mark: str
    points: tuple[tuple[str, tuple[str, ...]], ...]  # Criteria, under a key of `HEADINGS`.
    count: str  # In their place, if the scheme's wording is withheld.
    comments: tuple[str, ...]
    is_explained: bool = True  # False if the mark leaves it open which criteria were met.

    @property
    def text(self) -> str:
        lines = [self.mark, self.count]
        lines += [
            Phrase("{heading}: {points}", heading=HEADINGS[key], points=listed(texts, self.language))
            for key, texts in self.points
        ]
        said = [in_language(self.language, Phrase("{words}.", words=line)) for line in lines if line]
        return "\n".join([*said, *self.comments])


def in_language(language: str, phrase: str) -> str:
    """A student reads the language of the test, whichever the teacher reads."""
    with speaking(language):
        return str(on_page(phrase))


def listed(texts: Iterable[str], language: str) -> str:
    return in_language(language, Phrase("{point}; {next}", point="", next="")).join(texts)


def out_of(mark: float, maximum: float) -> str:
    return Phrase("{earned:g} out of {full:g}", earned=round(mark, 2), full=round(maximum, 2))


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


def criteria_of(responses: Responses, results: pl.DataFrame) -> pl.Series:
    """For the teacher's reports, never for a student: each row's ticks, or else the grader's guess."""
    table = responses.table
    met = results["criteria_met"] if "criteria_met" in results.columns else table.text("criteria_met")
    return responses.rows["criteria"].fill_null(met.cast(pl.String)).alias("criteria")


def feedback_on(
    question: Question, mark: float, maximum: float, ticks: str | None, withhold_scheme: bool = False
) -> AnswerFeedback:
    """A criterion is named as met or missed only if it is so in every way that the mark can have come about."""
    language, rubric = language_of(question), rubric_of(question)
    given = in_language(language, out_of(mark, maximum))
    if rubric is None or not maximum:
        return AnswerFeedback(language, given, (), "", ())
    points = round(mark / maximum * rubric.maximum, 6)
    if level := rubric.level_of(points):
        return AnswerFeedback(language, given, () if withhold_scheme else (("level", (level.text,)),), "", ())
    ways = _ways_to(rubric, points, ticks)
    met = [number for number in rubric.numbers if ways and all(number in way for way in ways)]
    # One that would have added nothing was not missed.
    wanting = [rubric.missed(way) for way in ways]
    missed = [number for number in rubric.numbers if ways and all(number in some for some in wanting)]
    optional = {number for pool in rubric.pools if pool.most < len(pool.members) for number in pool.members}
    lists = {
        "met": met,
        "missed": [number for number in missed if number not in optional],
        "choice": [number for number in missed if number in optional],
    }
    if (
        is_needed := bool(ways)
        and not points
        and (rubric.is_holistic or (rubric.is_all_or_nothing and not missed))
    ):
        lists = {"met": met, "needed": [number for number in rubric.numbers if number not in met]}
    named = tuple(
        (key, tuple(rubric.criterion(number).text for number in numbers))
        for key, numbers in lists.items()
        if numbers and not withhold_scheme
    )
    is_counted = withhold_scheme and len(rubric.criteria) > 1 and len(set(map(len, ways))) == 1
    count = in_language(language, Phrase("Points met: {count}", count=len(ways[0]))) if is_counted else ""
    comments = tuple(filter(None, dict.fromkeys(rubric.criterion(number).comment for number in missed)))
    is_explained = len(ways) == 1 or is_needed or points >= rubric.maximum
    return AnswerFeedback(language, given, named, count, comments, is_explained)


def _ways_to(rubric: Rubric, points: float, ticks: str | None) -> list[tuple[int, ...]]:
    """The sets of criteria that may be behind a mark. None is known if it may hold part of a criterion's value."""
    if ticks is not None:
        numbers = read_numbers(ticks)
        ways = [numbers] if numbers is not None and set(numbers) <= set(rubric.numbers) else []
        return [way for way in ways if abs(rubric.points(way) - points) <= _ROUNDING]
    if not rubric.is_exact and 0 < points < rubric.maximum:
        return []
    return [way for way, total in _combinations(rubric) if abs(total - points) <= _ROUNDING]


@memoised(256)
def _combinations(rubric: Rubric) -> list[tuple[tuple[int, ...], float]]:
    """Each set of criteria with its mark. Of a long scheme, those that tell what no marks and full marks mean."""
    numbers, count = rubric.numbers, len(rubric.numbers)
    sizes = range(count + 1) if count <= _MOST_TRIED else (0, 1, count - 1, count)
    found = [(way, rubric.points(way)) for size in sizes for way in combinations(numbers, size)]
    return [(way, total) for way, total in found if count <= _MOST_TRIED or not 0 < total < rubric.maximum]


def known_ticks(questions: Sequence[Question] | dict[int, Question], rows: pl.DataFrame) -> pl.Series:
    """Each row's `criteria` or, as with an automatic mark, those that were given to an equal answer."""
    ticked = rows.filter(pl.col("criteria") != UNKNOWN_CRITERIA)["question"].unique()
    if ticked.is_empty():
        return rows["criteria"]
    equalities = {at: equality_of(questions[at]) for at in ticked}
    answers = rows.select("question", "answer").iter_rows()
    keys = pl.Series(
        [equalities[at].key(text) if at in equalities else None for at, text in answers], dtype=pl.String
    )
    given = pl.col("criteria").drop_nulls()
    shared = pl.when(given.n_unique() == 1).then(given.first()).over("question", "key", "mark")
    return rows.with_columns(key=keys).select(pl.col("criteria").fill_null(shared)).to_series()


def ticks_in(responses: Responses) -> pl.Series:
    """Each row's `criteria`, with a sign that none may be named where her ticks and her score disagree."""
    criteria = responses.rows["criteria"]
    return criteria.set(
        criteria.is_null() & responses.table.text("criteria_given").is_not_null(), UNKNOWN_CRITERIA
    )


def with_ticks(responses: Responses, results: pl.DataFrame) -> pl.DataFrame:
    """The rows with the `mark` and `status` in `results`, and as `criteria` all that the teacher has said of them."""
    return responses.rows.with_columns(results["mark"], results["status"], ticks_in(responses))


def feedback_column(
    questions: Sequence[Question] | dict[int, Question], rows: pl.DataFrame, withhold_scheme: bool = False
) -> pl.Series:
    """From `question`, `answer`, `mark`, `max_score`, `criteria` and `status`. Null for a mark in review."""
    rows = rows.select(
        "question",
        "mark",
        "max_score",
        known_ticks(questions, rows),
        is_settled=pl.col("status").is_in(_SETTLED) & pl.col("mark").is_not_null(),
    )
    kinds = rows.filter("is_settled").unique()
    texts = [
        feedback_on(questions[at], mark, maximum, ticks, withhold_scheme).text
        for at, mark, maximum, ticks, _ in kinds.iter_rows()
    ]
    kinds = kinds.with_columns(student_feedback=pl.Series(texts, dtype=pl.String))
    return rows.join(kinds, rows.columns, "left", nulls_equal=True, maintain_order="left")["student_feedback"]


def with_comments(feedback: pl.Series, table: Table) -> pl.Series:
    """A comment may give a mark away, so it waits for the mark."""
    return feedback + ("\n" + table.text("comment")).fill_null("")


def fits_judge(mark: float | None, maximum: float | None, opinion: float | None, ticks: str | None) -> bool:
    """Whether a judge's sentence may stand beside a mark: it gave that mark too, and no tick can be against it."""
    if mark is None or not maximum:
        return False
    return (opinion is None or abs(opinion - mark) <= maximum / 10) and not (ticks and 0 < mark < maximum)
