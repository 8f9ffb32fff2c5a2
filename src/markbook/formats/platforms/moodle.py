"""Moodle's Responses and Grades downloads, alone or joined."""

import re

import polars as pl

from markbook.formats.platforms.attempts import Download, Slot, states_where
from markbook.formats.platforms.moodle_layout import Report
from markbook.formats.platforms.moodle_questions import identify
from markbook.tables.times import readings
from markbook.tables.wording import count, listing

# What Moodle adds to an essay's text, if any, when files came with it.
_FILES = r"(?:Attachments|Anhänge|Annexes|Adjuntos|Allegati|附件)\s?[:：] .*\(\d[^()]*\)$"


def pair_up(reports: list[Report]) -> list[tuple[Report, Report | None]]:
    """Each Responses download with the Grades of the same attempts, then any Grades left over."""
    grades = [report for report in reports if not report.responses]
    pairs: list[tuple[Report, Report | None]] = []
    for report in reports:
        if report.responses:
            fitting = [other for other in grades if set(report.responses) <= set(other.grades)]
            best = max(fitting, key=lambda other: _partners(report, other)[0].count(), default=None)
            if best is not None and not _partners(report, best)[0].count():
                best = None
            grades = [other for other in grades if other is not best]
            pairs.append((report, best))
    if grades and (alone := [report for report, partner in pairs if partner is None]):
        raise grades[0].sheet.error(
            f"No attempt here matches one in {alone[0].sheet.name} by student, start time and questions."
            " Download both reports from the same quiz, in the same language and time zone."
        )
    return pairs + [(report, None) for report in grades]


def _partners(responses: Report, grades: Report) -> tuple[pl.Series, pl.Series]:
    """For each attempt its row in `grades`, null if it has none or several, and which are tied."""
    shared = ["student_name"] + [
        name
        for name in ("email", "username", "id_number")
        if all(report.people[name].count() for report in (responses, grades))
    ]

    def keys(report: Report) -> list[pl.Series]:
        """One for each way of reading the dates, as a spreadsheet may have rewritten one file's."""
        who = report.people.select(pl.concat_str(pl.col(shared).fill_null(""), separator="\t")).to_series()
        starts = [times.dt.to_string("%F %R") for times in readings(report.people["time"])]
        return [who + start.fill_null("") for start in starts or [report.people["time"]]]

    ours, theirs = max(
        ((one, other) for one in keys(responses) for other in keys(grades)),
        key=lambda both: both[0].is_in(both[1].implode()).sum(),
    )
    # Times go to the minute. The duration, which has seconds, tells quick attempts apart.
    tied = pl.concat([ours.filter(ours.is_duplicated()), theirs.filter(theirs.is_duplicated())]).implode()
    ours = (ours + responses.durations).zip_with(ours.is_in(tied), ours)
    theirs = (theirs + grades.durations).zip_with(theirs.is_in(tied), theirs)
    single = ~theirs.is_duplicated() & theirs.is_not_null()
    rows = ours.replace_strict(theirs.filter(single), single.arg_true(), default=None, return_dtype=pl.UInt32)
    still_tied = ours.is_duplicated() | ours.is_in(theirs.filter(~single).implode())
    return rows.set(still_tied.fill_null(False), None), ours.is_in(tied) | still_tied


def read(report: Report, grades: Report | None) -> Download:
    sheet, rows = report.sheet, None
    platform = "Moodle Responses download" if report.responses else "Moodle Grades download"
    if grades is not None:
        platform += f", joined to {grades.sheet.name}"
        rows = _join(report, grades)
    elif report.responses:
        sheet.notes.append(
            "A Responses download has no marks or maxima for single questions. Give the Grades download"
            " as well, to keep the marks that Moodle holds."
        )
    marks = grades or report
    numbers = sorted(report.responses or report.grades)
    unmarked = [number for number in numbers if number in marks.grades and not marks.grades[number][1]]
    if unmarked:
        sheet.notes.append(f"Left out questions worth no marks: {listing(unmarked)}.")
    numbers = [number for number in numbers if number not in unmarked]
    asked = identify(report, numbers) if report.responses else [{"question_id": f"Q{n}"} for n in numbers]
    slots = [_slot(report, number, one, marks, rows) for number, one in zip(numbers, asked, strict=True)]
    return Download(platform, sheet, report.people, slots)


def _join(report: Report, grades: Report) -> pl.Series:
    rows, tied = _partners(report, grades)
    sheet = report.sheet
    sheet.notes.extend(grades.sheet.notes)
    sheet.warnings.extend(grades.sheet.warnings)
    for mask, why in (
        (tied, "cannot be told apart by student, start time and duration"),
        (~tied, f"are not in {grades.sheet.name}"),
    ):
        if (lost := sheet.rows.filter(mask & rows.is_null())).len():
            sheet.warnings.append(
                f"Attempts that are tied or missing get no marks from Moodle: those in rows {listing(lost)}"
                f" of {sheet.name} {why}."
            )
    if extra := grades.people.height - rows.count():
        sheet.warnings.append(
            f"Left out {count(extra, 'attempt')} in {grades.sheet.name} with no single match in {sheet.name}."
        )
    return rows


def _slot(report: Report, number: int, asked: Slot, marks: Report, rows: pl.Series | None) -> Slot:
    height = report.people.height
    cell, score = report.sheet.column(None), report.sheet.column(None).cast(pl.Float64)
    maximum = report.maximum if len(report.responses) == 1 else None
    if number in marks.grades:
        position, maximum = marks.grades[number]
        cell = marks.sheet.column(position)
        # Words without a digit are "Requires grading" in the site's language.
        score = marks.sheet.numbers(position, cell.set(~cell.str.contains(r"\d").fill_null(False), None))
        score = score.set((cell == "-").fill_null(False), 0.0)
        if rows is not None:
            cell, score = cell.gather(rows), score.gather(rows)
    slot: dict[str, pl.Series | str | float | None] = {**asked, "max_score": maximum}
    slot["score"] = score.set(~report.finished, None)
    waiting = cell.is_not_null() & score.is_null()
    if not report.responses:
        cases = [(cell == "-", "blank"), (cell.is_null(), "not_shown")]
    else:
        answer = report.text(number, "response")
        files = answer.str.contains(_FILES).fill_null(False)
        written = answer.str.replace(_FILES, "").str.strip_chars().replace("", None)
        slot |= {"answer": written, "attachments": answer.str.extract(_FILES, 0)}
        # Without its mark, an empty answer to what may be an essay could hide a file.
        unknown = cell.is_null() & report.text(number, "right").is_null() & ~report.scored_nothing
        if isinstance(types := asked.get("type"), pl.Series):
            unknown = unknown & types.is_null()
        cases = [(waiting | (score.is_null() & (files | unknown)), "awaiting"), (files, "marked")]
    return {**slot, "state": states_where(height, (~report.finished, "unfinished"), *cases)}


def quiz_name(file_stem: str) -> str:
    """Moodle names its downloads `Course-Quiz-responses` and `Course-Quiz-grades`."""
    return re.sub(r"[-_ ](?:responses|grades)(?: ?\(\d+\))?$", "", file_stem, flags=re.IGNORECASE)
