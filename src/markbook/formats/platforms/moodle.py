"""Moodle's Responses and Grades downloads, alone or joined, in any language: read by the headers' shapes and places."""

import re
from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from markbook.formats.platforms.download import Download, Slot, full_name, role_of, states_where, with_others
from markbook.formats.platforms.moodle_questions import identify
from markbook.formats.sheet import Sheet
from markbook.tables.headers import header_key
from markbook.tables.times import readings
from markbook.tables.wording import count, listing

_MAXIMUM = r"\s*/\s*(\d{1,6}(?:[.,]\d{1,7})?)"
_TOTAL = re.compile(rf"[^\d/]{{2,40}}{_MAXIMUM}")  # Grade/10.00
_GRADE = re.compile(rf"[^\d/]{{1,12}}(\d{{1,4}})[^\d/]{{0,3}}?{_MAXIMUM}")  # Q. 1 /1.00
_NUMBERED = re.compile(r"([^\d/]{1,40}?)\s*(\d{1,4})")  # Response 1
_COLUMN_WORDS = {"question": "question", "response": "response", "rightanswer": "right"}
_FINISHED = "(?i)^(?:finished|submitted|beendet|termin|finaliz|complet|beëindigd|完成|已完成|已结束)"
_IDENTIFIERS = {
    "username": ("Username", "Anmeldename", "Nom d'utilisateur", "Nombre de usuario", "用户名"),
    "id_number": ("ID number", "ID-Nummer", "Numéro d'identification", "Número de ID", "学号"),
}
# What Moodle adds to an essay's text, if any, when files came with it.
_FILES = r"(?:Attachments|Anhänge|Annexes|Adjuntos|Allegati|附件)\s?[:：] .*\(\d[^()]*\)$"


@dataclass
class MoodleReport:
    sheet: Sheet  # without its rows of averages
    people: pl.DataFrame
    finished: pl.Series
    scored_nothing: pl.Series
    durations: pl.Series
    maximum: float | None
    grades: dict[int, tuple[int, float]]  # a slot's column and maximum
    responses: dict[int, dict[str, int]]  # a slot's `question`, `response` and `right` columns

    def text(self, number: int, part: str) -> pl.Series:
        return self.sheet.column(self.responses[number].get(part)).replace("-", None)

    def seen(self, number: int) -> pl.DataFrame:
        """What each attempt met in a slot."""
        texts = {
            name: self.text(number, part).fill_null("")
            for name, part in (("text", "question"), ("right", "right"))
        }
        return pl.DataFrame({**texts, "answer": self.text(number, "response")}).with_columns(
            label=pl.lit(f"Q{number}")
        )


def read_report(sheet: Sheet) -> MoodleReport | None:
    """None unless the sheet is a Moodle report."""
    total = next((at for at, header in enumerate(sheet.headers) if _TOTAL.fullmatch(header)), None)
    named = [
        sheet.find("State", "Status"),
        sheet.find("Started on", "Started"),
        sheet.find("Completed"),
        sheet.find("Time taken", "Duration"),
    ]
    if None in named[:2] and total is not None and total >= 5:
        named = [*range(total - 4, total)]
    state, started, completed, duration = named
    if state is None or started is None:
        return None
    grades, responses = _grade_columns(sheet), _response_columns(sheet)
    begun = sheet.column(started).str.contains(r"\d").fill_null(False)
    dated = sheet.column(started).str.contains(r"\d:\d\d|\d{4}").any() or not len(begun)
    if not (grades or responses) or not dated:
        return None
    averages = ~begun & sheet.column(state).replace("NA", None).is_null()
    if averages.any():
        sheet.notes.append(f"Left out {count(int(averages.sum()), 'row')} of averages.")
        sheet = sheet.keep(~averages)
    finished = sheet.column(state).str.contains(_FINISHED) | sheet.column(completed).str.contains(r"\d")
    maximum = None if total is None else _number(sheet.headers[total].rpartition("/")[2])
    used = {*named, total, *(at for at, _ in grades.values())}
    used |= {at for parts in responses.values() for at in parts.values()}
    people = _people(sheet, [at for at in range(len(sheet.headers)) if at not in used]).with_columns(
        time=sheet.column(started), quiz_max=pl.lit(maximum and f"{maximum:g}", pl.String)
    )
    durations = sheet.column(duration).fill_null("")
    nothing = sheet.column(total).str.contains(r"^0(?:[.,]0+)?$").fill_null(False)
    return MoodleReport(
        sheet, people, finished.fill_null(False), nothing, durations, maximum, grades, responses
    )


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _grade_columns(sheet: Sheet) -> dict[int, tuple[int, float]]:
    matches = ((at, _GRADE.fullmatch(header)) for at, header in enumerate(sheet.headers))
    return {int(match[1]): (at, _number(match[2])) for at, match in matches if match}


def _response_columns(sheet: Sheet) -> dict[int, dict[str, int]]:
    slots: dict[int, dict[str, int]] = defaultdict(dict)
    for at, header in enumerate(sheet.headers):
        if (match := _NUMBERED.fullmatch(header)) and header_key(match[1]):
            slots[int(match[2])][header_key(match[1])] = at
    found = {number: _parts(labels) for number, labels in slots.items()}
    found = {number: parts for number, parts in found.items() if "response" in parts}
    # Beside columns of marks, a numbered header is a profile field, such as `Phone 1`.
    return {} if _grade_columns(sheet) and sheet.find("Response 1") is None else found


def _parts(labels: dict[str, int]) -> dict[str, int]:
    words = list(labels)
    if "response" in labels or set(words) <= set(_COLUMN_WORDS):
        return {_COLUMN_WORDS[word]: at for word, at in labels.items() if word in _COLUMN_WORDS}
    # Translated. The order is fixed, and "right answer" holds the word for "response".
    stem = words[0] if words[0][0].isascii() else "答" if "答" in words[0] else words[0]
    with_question = len(words) > 2 or (len(words) == 2 and stem not in words[1])
    parts = ("question", "response", "right") if with_question else ("response", "right")
    return dict(zip(parts, labels.values(), strict=False))


def _people(sheet: Sheet, positions: list[int]) -> pl.DataFrame:
    roles = {role_of(sheet.headers[at]): at for at in reversed(positions)}
    places = {name: sheet.find(*spellings) for name, spellings in _IDENTIFIERS.items()}
    addresses = (at for at in positions if sheet.column(at).str.contains(r"^\S+@\S+$").any())
    places["email"] = roles.get("email", next((at for at in addresses if at not in places.values()), None))
    last, first = roles.get("last_name"), roles.get("first_name")
    if last is None and first is None:  # translated: the names come first
        last, first, *_ = [*(at for at in positions[:2] if at not in places.values()), None, None]
    name = full_name(sheet.column(first), sheet.column(last))
    people = pl.DataFrame({key: sheet.column(at).replace("NA", None) for key, at in places.items()})
    # Sites may let students share an address, so the fields that must be unique come first.
    student = people["username"].fill_null(people["email"]).fill_null(people["id_number"])
    if student.has_nulls():
        sheet.warnings.append(
            f"{sheet.name} has no e-mail address, username or ID number for some students. Students of the"
            " same name are taken as one, and their marks cannot be uploaded."
        )
    people = people.with_columns(student_id=student.fill_null(name), student_name=name)
    return with_others(people, sheet, [at for at in positions if at not in (last, first, *places.values())])


def pair_up(reports: list[MoodleReport]) -> list[tuple[MoodleReport, MoodleReport | None]]:
    """Each Responses download with the Grades of the same attempts, then any Grades left over."""
    grades = [report for report in reports if not report.responses]
    pairs: list[tuple[MoodleReport, MoodleReport | None]] = []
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


def _partners(responses: MoodleReport, grades: MoodleReport) -> tuple[pl.Series, pl.Series]:
    """For each attempt its row in `grades`, null if it has none or several, and which are tied."""
    shared = ["student_name"] + [
        name
        for name in ("email", "username", "id_number")
        if all(report.people[name].count() for report in (responses, grades))
    ]

    def keys(report: MoodleReport) -> list[pl.Series]:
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


def read(report: MoodleReport, grades: MoodleReport | None) -> Download:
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
    asked = (
        identify([report.seen(n) for n in numbers], sheet.notes)
        if report.responses
        else [{"question_id": f"Q{n}"} for n in numbers]
    )
    slots = [_slot(report, number, one, marks, rows) for number, one in zip(numbers, asked, strict=True)]
    return Download(platform, sheet, report.people, slots)


def _join(report: MoodleReport, grades: MoodleReport) -> pl.Series:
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


def _slot(
    report: MoodleReport, number: int, asked: Slot, marks: MoodleReport, rows: pl.Series | None
) -> Slot:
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
