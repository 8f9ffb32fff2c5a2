"""One test's results, from a book or from marked responses. The totals are an export's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from markbook import formats
from markbook.book.details import Details, details_of
from markbook.book.store import Book
from markbook.course.people import KnownStudent, ids_of
from markbook.notices import Notice, Phrase, Plural, Remedy
from markbook.review.export import later_changes, marks_and_answers, unsettled
from markbook.review.groups import is_drawn
from markbook.review.session import ReviewSession
from markbook.tables.columns import CLASS_HEADERS, IDENTIFIER_COLUMNS, TOPIC_HEADERS
from markbook.tables.feedback import criteria_of
from markbook.tables.questions import Question
from markbook.tables.responses import Responses, prepare_responses
from markbook.tables.table import Table
from markbook.tables.times import take_apart
from markbook.tables.totals import attempt_rows, settled_marks, student_totals
from markbook.tables.wording import listing
from markbook.text.collation import name_key

_STUDENTS = {"student": pl.String, "total": pl.Float64, "out_of": pl.Float64, "waiting": pl.UInt32}
_FIRST_IMPORT = (
    "SELECT time FROM actions WHERE NOT undone ORDER BY kind NOT IN ('import', 'scans'), id LIMIT 1"
)


class Boundary(NamedTuple):
    grade: str
    percent: float  # The least that earns it.


class SetQuestion(NamedTuple):
    number: int  # The book's, or its place in a file.
    question: Question
    topic: str | None


@dataclass(frozen=True, eq=False)
class Test:
    """`students` has `student` (the source's key), `name`, `class`, `total`, `out_of`, `percent`, `grade`, `waiting`
    and `state`: "done", "waiting" (for marks), "absent" or "unfinished". Only "done" has a total.

    `answers` has `answer` (its id), `question`, `student`, `attempt`, `weight` (of its attempt in the total), `text`,
    `mark` (null until it is settled), `max_score`, `status`, `doubt` (the chance that an automatic mark is off) and
    `criteria`. What was not shown or not finished has no row.
    """

    __test__ = False

    book: Path | None
    assessment: str
    name: str
    date: str
    boundaries: tuple[Boundary, ...]
    attempt: str | None
    has_resits: bool  # Some total depends on which attempt counts.
    questions: list[SetQuestion]
    students: pl.DataFrame
    answers: pl.DataFrame
    people: Mapping[str, KnownStudent]  # Of the whole source, and so one object for all its tests.
    responses: Responses
    notices: list[str]
    begun: str = ""  # When its first answers were added, which orders the tests of one day.
    drawn: frozenset[int] = (
        frozenset()
    )  # The answers that a spot check waits for, whose marks are not to be seen.
    no_script: tuple[str, ...] = ()  # The names on the class list that no script has.


def grade_of(percent: pl.Expr, boundaries: Sequence[Boundary]) -> pl.Expr:
    """Null below the lowest."""
    earned = (pl.when(percent >= least - 1e-9).then(pl.lit(grade)) for grade, least in boundaries)
    return pl.coalesce(*earned, pl.lit(None, pl.String))


def tests_of(session: ReviewSession, attempt: str | None = None) -> list[Test]:
    """The book's tests, with the marks that an export would hold. Hold the book's lock."""
    book = session.book
    if not book.answers:
        return []
    table, answers = marks_and_answers(session, True)
    responses = prepare_responses(formats.load(table, kind="responses"))
    ids = pl.DataFrame(
        [(one.id, one.question, one.score is not None) for one in answers],
        {"answer": pl.Int64, "question": pl.Int64, "is_marked": pl.Boolean},
        orient="row",
    )
    notices = unsettled(session, len(later_changes(session)))
    if not session.is_read:
        template = "The automatic marks are not up to date, so those answers count as not marked yet."
        remedy = Remedy("", "Open the test to bring them up to date.")
        notices.append(Notice("automatic_marks_stale", template, remedy))
    tests = _tests(responses, ids, details_of(book), book.path, day_begun(book), attempt, notices)
    drawn = frozenset(one.id for one in answers if is_drawn(one))
    listed, present = book.settings["class_list"], {one.student for one in answers}
    # Until each script is someone's on the list, it may be anyone's.
    no_script = tuple(listed[key] for key in listed if key not in present) if present <= listed.keys() else ()
    begun = next((time for (time,) in book.query(_FIRST_IMPORT)), "")
    return [replace(test, begun=begun, drawn=drawn, no_script=no_script) for test in tests]


def tests_in(responses: Responses, attempt: str | None = None) -> list[Test]:
    """The tests in a table of marked responses, such as `grade`'s output."""
    ids = responses.rows.select(
        answer=pl.int_range(pl.len()), question=pl.col("question").cast(pl.Int64), is_marked=False
    )
    return _tests(responses, ids, Details(), None, "", attempt, [])


def day_begun(book: Book) -> str:
    """When its first answers were added, or else when it was last written."""
    times = [datetime.fromisoformat(time).astimezone() for (time,) in book.query(_FIRST_IMPORT)]
    return (times[0].date() if times else date.fromtimestamp(book.path.stat().st_mtime)).isoformat()


def _tests(
    responses: Responses,
    ids: pl.DataFrame,
    details: Details,
    book: Path | None,
    day: str,
    attempt: str | None,
    notices: Sequence[str],
) -> list[Test]:
    people = _people(responses, details, is_by_name=book is None)
    assessments = responses.table.text("assessment").fill_null("")
    found: list[Test] = []
    for assessment in assessments.unique(maintain_order=True):
        is_own = assessments == assessment
        own, own_ids, said = _part(responses, is_own), ids.filter(is_own), details.of_test(assessment)
        rule, boundaries = attempt or said.get("attempt") or None, said.get("boundaries", ())
        students, weights, undecided, warnings = _totals(responses, assessment, rule or "best")
        if undecided and not rule:
            template = "The best attempt is counted for: {students}."
            remedy = Remedy("Choose another rule with --attempt first, last or average.")
            names = listing([people[key].name for key in undecided])
            warnings.append(Notice("best_attempt_counted", template, remedy, students=names))
        if unnamed := own.rows["student_id"].null_count():
            template = Plural(
                "{number:,} answer does not say whose it is, and is in no total.",
                "{number:,} answers do not say whose they are, and are in no total.",
            )
            warnings.append(Notice("answers_without_student", template, number=unnamed))
        name = said.get("name") if is_own.all() else details.tests[assessment].get("name")
        test = Test(
            book,
            assessment,
            name or assessment or (book.stem if book else Phrase("Total")),
            said.get("date") or _day_sat(own.table) or day,
            tuple(Boundary(*one) for one in boundaries),
            rule,
            bool(undecided),
            _asked(own, own_ids, details),
            _described(students, people),
            _answers(own, own_ids, weights.filter(is_own)),
            people,
            own,
            [*(() if found else notices), *warnings],
        )
        found.append(with_boundaries(test, test.boundaries))
    return found


def with_boundaries(test: Test, boundaries: Sequence[Boundary]) -> Test:
    students = test.students.with_columns(grade=grade_of(pl.col("percent"), boundaries))
    return replace(test, boundaries=tuple(boundaries), students=students)


def _part(responses: Responses, keep: pl.Series) -> Responses:
    """Some rows, with only the questions that they answer."""
    if keep.all():
        return responses
    rows, start, origins = responses.rows.filter(keep), 0, []
    for origin in responses.table.origins:
        origins.append(replace(origin, rows=origin.rows.filter(keep.slice(start, len(origin.rows)))))
        start += len(origin.rows)
    table = replace(responses.table.copy(), frame=responses.table.frame.filter(keep), origins=origins)
    questions = [responses.questions[at] for at in rows["question"].unique().sort()]
    places = (pl.col("question").rank("dense") - 1).cast(pl.Int64)
    return Responses(table, questions, rows.with_columns(places))


def _totals(
    responses: Responses, assessment: str, rule: str
) -> tuple[pl.DataFrame, pl.DataFrame, list[str], list[str]]:
    """The students; each row's `attempt` and `weight`; those whose total depends on the rule; and warnings."""
    keep = (responses.table.text("assessment").fill_null("") == assessment) & responses.rows[
        "student_id"
    ].is_not_null()
    weights = pl.DataFrame({"attempt": [1.0] * len(keep), "weight": [0.0] * len(keep)})
    if not keep.any():
        return pl.DataFrame(schema=_STUDENTS | {"is_absent": pl.Boolean}), weights, [], []
    named = _part(responses, keep)
    totals, rows = student_totals(named, rule), attempt_rows(named)
    sitting = ["student_id", "attempt"]
    chosen = rows[totals.students["attempt_row"].drop_nulls()]
    counted = (totals.attempts if rule == "average" else chosen).select(
        *sitting, weight=1 / pl.len().over("student_id")
    )
    rows = rows.join(counted, sitting, "left", nulls_equal=True, maintain_order="left").select(
        pl.col("attempt").fill_null(0).rank("dense").over("student_id").cast(pl.Float64),
        pl.col("weight").fill_null(0.0),
    )
    weights = pl.DataFrame([weights[name].scatter(keep.arg_true(), rows[name]) for name in rows.columns])
    students = totals.students.rename({"student_id": "student"})
    return students, weights, totals.undecided["student_id"].to_list(), totals.warnings


def _described(students: pl.DataFrame, people: Mapping[str, KnownStudent]) -> pl.DataFrame:
    own = [people[key] for key in students["student"]]
    state = (
        pl.when(pl.col("total").is_not_null())
        .then(pl.lit("done"))
        .when(pl.col("waiting") > 0)
        .then(pl.lit("waiting"))
        .when("is_absent")
        .then(pl.lit("absent"))
        .otherwise(pl.lit("unfinished"))
    )
    described = students.select(
        "student",
        pl.Series("name", [one.name for one in own], pl.String),
        pl.Series("class", [one.group for one in own], pl.String),
        "total",
        "out_of",
        "waiting",
        percent=percentage(pl.col("total"), pl.col("out_of")),
        state=state,
    )
    return described[sorted(range(len(own)), key=lambda at: (name_key(own[at].name), own[at].key))]


def percentage(marks: pl.Expr, out_of: pl.Expr) -> pl.Expr:
    return pl.when(out_of > 0).then(100 * marks / out_of)


def _answers(responses: Responses, ids: pl.DataFrame, weights: pl.DataFrame) -> pl.DataFrame:
    table, marks = responses.table, settled_marks(responses)
    confidence = table.numbers("confidence" if "confidence" in table.earlier else "")
    # A frozen mark that she has since checked is no longer in doubt, although the change waits to be accepted.
    is_machines = (pl.col("status") == "auto") & ~pl.col("is_marked")
    rows = responses.rows.select("max_score", student="student_id", text="answer")
    rows = pl.concat([ids, rows, weights, marks], how="horizontal").with_columns(
        criteria_of(responses, marks),
        pl.col("attempt").cast(pl.Int64),
        doubt=pl.when(is_machines).then(1 - pl.lit(confidence).fill_null(1.0)).otherwise(0.0),
    )
    return rows.drop("is_marked").filter(~responses.rows["state"].is_in(["not_shown", "unfinished"]))


def _asked(responses: Responses, ids: pl.DataFrame, details: Details) -> list[SetQuestion]:
    rows = responses.rows.select(
        "question", number=ids["question"], topic=responses.table.under(TOPIC_HEADERS)
    )
    rows = rows.group_by("question").agg(pl.col("number").first(), pl.col("topic").drop_nulls().last())
    return [
        SetQuestion(number, responses.questions[at], details.topics.get(number, topic) or None)
        for at, number, topic in rows.sort("number").iter_rows()
    ]


def _people(responses: Responses, details: Details, *, is_by_name: bool) -> dict[str, KnownStudent]:
    table = responses.table
    cells = pl.DataFrame(
        [
            responses.rows["student_id"],
            table.under(CLASS_HEADERS).alias("class"),
            *map(table.text, ("student_name", *IDENTIFIER_COLUMNS)),
            table.text("scan").is_not_null().alias("is_script"),
        ]
    ).drop_nulls("student_id")
    latest = pl.exclude("is_script").drop_nulls().last()
    rows = cells.group_by("student_id", maintain_order=True).agg(latest, pl.col("is_script").all())
    return {row["student_id"]: _person(row, details, is_by_name) for row in rows.iter_rows(named=True)}


def _person(row: dict[str, Any], details: Details, is_by_name: bool) -> KnownStudent:
    key, name = row["student_id"], row["student_name"]
    # A platform's own number may equal another student's number in the school.
    others = [row[column] for column in IDENTIFIER_COLUMNS if column != "platform_id"]
    return KnownStudent(
        key,
        name or key,
        ids_of(key, name, others, is_script=row["is_script"]),
        details.classes.get(key, row["class"]) or None,
        key in details.classes,
        frozenset(details.same[key]),
        frozenset(details.different[key]),
        is_by_name and not row["is_script"],
    )


def _day_sat(table: Table) -> str | None:
    """That of the middle attempt, if the times leave no doubt of it."""
    parts = take_apart(table.text("time").drop_nulls().unique()).select("day_first", "month_first")
    days = {
        (datetime(1970, 1, 1) + timedelta(microseconds=one.sort()[len(one) // 2])).date().isoformat()
        for one in parts
        if len(one) and not one.has_nulls()
    }
    return days.pop() if len(days) == 1 else None
