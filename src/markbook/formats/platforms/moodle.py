"""Moodle's Responses and Grades downloads, alone or joined, in any language: read by the headers' shapes and places."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import polars as pl

from markbook.formats.platforms.download import (
    Download,
    Slot,
    find_roles,
    refuse_other_choices,
    states_where,
    told_apart,
    with_others,
)
from markbook.formats.platforms.moodle_questions import identify
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, Plural
from markbook.tables.cells import full_name, parse_numbers
from markbook.tables.headers import header_key, student_role
from markbook.tables.times import readings
from markbook.tables.wording import listing

_MAXIMUM = r"\s*/\s*(\d{1,6}(?:[.,]\d{1,7})?)"
_TOTAL = re.compile(rf"(?!\w\.? \S+ /)[^\d/]{{2,40}}{_MAXIMUM}")  # Grade/10.00
# A question's number is free text: Q. 1 /1.00, Q. 2a /1.00, Q. iv /1.00.
_GRADE = re.compile(rf"([^\d/]{{1,12}}?)\s*(\d[^/\s]{{0,15}}?)[^\x00-\x7f]{{0,3}}{_MAXIMUM}")
_WORDED_GRADE = re.compile(rf"(\w{{1,2}}\.|\w{{1,10}} )\s*([^/]{{1,16}}?){_MAXIMUM}")
_NUMBERED = re.compile(r"([^\d/]{1,40}?)[\s_]*(\d[^/\s]{0,15})")  # Antwort 2a
_ENGLISH = re.compile(r"(?i)(question|response|right.?answer)[\s_]*((?<=[\s_])\S.{0,15}|\d.{0,15})")
_COLUMN_WORDS = {"question": "question", "response": "response", "rightanswer": "right"}
_QUESTION_WORD = re.compile(
    "question|frage|pregunta|domanda|vraag|questão|pytanie|вопрос|[问問试試][题題]|题目|질문|문제"
)
_RESPONSE_WORD = re.compile(
    "antwo+rt?d?|réponse|respuesta|risposta|resposta|odpowiedź|ответ|解答|回答|作答|答案|응답|답"
)
_DATED = r"^\S.{0,40}\d:\d\d\D{0,6}$"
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
    unmarked: pl.Series  # handed in, but not yet marked even automatically
    totals: pl.Series
    durations: pl.Series
    maximum: float | None
    decimals: int
    grades: dict[str, tuple[int, float]]  # by a slot's number, its column and maximum
    responses: dict[str, dict[str, int]]  # a slot's `question`, `response` and `right` columns

    def text(self, number: str, part: str) -> pl.Series:
        return self.sheet.column(self.responses[number].get(part)).replace("-", None)

    def seen(self, number: str) -> pl.DataFrame:
        """What each attempt met in a slot."""
        texts = {
            name: self.text(number, part).fill_null("")
            for name, part in (("text", "question"), ("right", "right"))
        }
        return pl.DataFrame({**texts, "answer": self.text(number, "response")}).with_columns(
            label=pl.lit(f"Q{number}")
        )


def read_report(sheet: Sheet, columns: Mapping[str, str] | None = None) -> MoodleReport | None:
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
        if (
            total is not None
            and sum(sheet.column(at).str.contains(_DATED).any() for at in range(len(sheet.headers))) > 1
        ):
            sheet.warnings.append(
                Notice(
                    "moodle_columns_moved",
                    "{file} looks like a Moodle report whose columns were moved, and so is not read as"
                    " one. Use the file as it was downloaded.",
                    file=sheet.name,
                )
            )
        return None
    start = max(at for at in (*named, total) if at is not None) + 1
    grades = _grade_columns(sheet, total)
    # Beside columns of marks, a numbered header is a profile field, such as `Phone 1`.
    responses = _response_columns(sheet, start, in_english=bool(grades))
    begun = sheet.column(started).str.contains(r"\d").fill_null(False)
    dated = sheet.column(started).str.contains(r"\d:\d\d|\d{4}").any() or not len(begun)
    if not (grades or responses) or not dated:
        return None
    averages = ~begun & sheet.column(state).replace("NA", None).is_null()
    if averages.any():
        sheet.notes.append(
            Notice(
                "averages_left_out",
                Plural("Left out {number:,} row of averages.", "Left out {number:,} rows of averages."),
                number=int(averages.sum()),
            )
        )
        sheet = sheet.keep(~averages)
    refuse_other_choices(sheet, columns)
    if responses:
        sheet = _last_tries(sheet, state, [at for at in range(start) if at not in (state, total)])
    finished = sheet.column(state).str.contains(_FINISHED) | sheet.column(completed).str.contains(r"\d")
    unmarked = sheet.column(state).str.contains("(?i)^submitted") | (sheet.column(total) == "-")
    stated = [
        sheet.headers[at].rpartition("/")[2]
        for at in (total, *(at for at, _ in grades.values()))
        if at is not None
    ]
    maximum = None if total is None else _number(stated[0])
    decimals = min((len(re.sub(r"^\s*\d+[.,]?", "", one)) for one in stated), default=2)
    used = {*named, total, *(at for at, _ in grades.values())}
    used |= {at for parts in responses.values() for at in parts.values()}
    people = _people(sheet, [at for at in range(len(sheet.headers)) if at not in used], columns).with_columns(
        time=sheet.column(started), quiz_max=pl.lit(maximum and f"{maximum:g}", pl.String)
    )
    totals = parse_numbers(sheet.column(total))[0]
    durations, masks = (
        sheet.column(duration).fill_null(""),
        (finished.fill_null(False), unmarked.fill_null(False)),
    )
    return MoodleReport(sheet, people, *masks, totals, durations, maximum, decimals, grades, responses)


def _last_tries(sheet: Sheet, state: int, same: list[int]) -> Sheet:
    """The All tries download has a row a try, with the address on the first only and the state on the last only.

    The columns at `same` say whose attempt it is, and when.
    """
    goes_on = sheet.column(state).is_null() & sheet.rows.shift(-1).is_not_null()
    # In a First try download the state is empty too, and the next row is another attempt: it says something new.
    for own in map(sheet.column, same):
        goes_on = goes_on & (own.shift(-1).is_null() | (own.shift(-1) == own)).fill_null(False)
    if not goes_on.any():
        return sheet
    attempt = (~goes_on).shift(1, fill_value=False).cum_sum().alias("attempt")
    cells = sheet.cells.group_by(attempt, maintain_order=True).agg(
        pl.col(name).filter(pl.col(name) != "-").last().fill_null(pl.col(name).last())
        for name in sheet.cells.columns
    )
    sheet.notes.append(
        Notice(
            "last_tries", "The download has a row for each try. The last try at each question is its answer."
        )
    )
    return replace(sheet, cells=cells.drop("attempt"), rows=sheet.rows.filter(~goes_on))


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _grade_columns(sheet: Sheet, total: int | None) -> dict[str, tuple[int, float]]:
    """A quiz's own grade items, such as `Unit 7/4.00`, come before the questions, and have no space before the /."""
    headers = {at: header for at, header in enumerate(sheet.headers) if at != total and len(header) < 60}
    found = {at: _GRADE.fullmatch(header) for at, header in headers.items()}
    worded = {
        at: _WORDED_GRADE.fullmatch(header) for at, header in headers.items() if re.search(r"\s/", header)
    }
    matches = {at: match for at in headers if (match := worded.get(at) or found[at])}
    spaced = {at: match for at, match in matches.items() if re.search(r"\s/", match[0])} or matches
    word = header_key([*spaced.values()][-1][1]) if spaced else ""
    slots: dict[str, tuple[int, float]] = {}
    for at, match in matches.items():
        if header_key(match[1]) == word:
            slots[_unused(match[2], slots)] = at, _number(match[3])
    return slots


def _unused(number: str, taken: Collection[str]) -> str:
    """Nothing stops a teacher from giving two questions one number."""
    number = number.strip()
    return next(
        one for n in range(1, len(taken) + 2) if (one := number if n == 1 else f"{number}-{n}") not in taken
    )


def _response_columns(sheet: Sheet, start: int, *, in_english: bool) -> dict[str, dict[str, int]]:
    """`start` is the first column after those that every report has."""
    matches = ((at, _ENGLISH.fullmatch(header)) for at, header in enumerate(sheet.headers))
    split = {
        at: (match[1], match[2]) for at, match in matches if match and (at >= start or match[2][0].isdigit())
    }
    if not in_english and not any(header_key(word) == "response" for word, _ in split.values()):
        split = _translated_headers(sheet.headers, start)
    slots: dict[str, dict[str, int]] = defaultdict(dict)
    taken: dict[str, set[str]] = defaultdict(set)
    for at, (word, number) in split.items():
        taken[word].add(number := _unused(number, taken[word]))
        slots[number][header_key(word)] = at
    found = {number: _parts(sheet, labels) for number, labels in slots.items()}
    return {number: parts for number, parts in found.items() if "response" in parts}


def _translated_headers(headers: list[str], start: int) -> dict[int, tuple[str, str]]:
    """Each header's word and number. A number with no digit is known by a word that stands elsewhere before one."""
    matches = ((at, _NUMBERED.fullmatch(headers[at])) for at in range(start, len(headers)))
    split = {at: (match[1], match[2]) for at, match in matches if match and header_key(match[1])}
    words = {word for word, _ in split.values()}
    for at in range(start, len(headers)):
        word, _, number = headers[at].rpartition(" ")
        known = _QUESTION_WORD.fullmatch(word.casefold()) or _RESPONSE_WORD.match(word.casefold())
        if at not in split and (word in words or known):
            split[at] = word, number
    return dict(sorted(split.items()))


def _parts(sheet: Sheet, labels: dict[str, int]) -> dict[str, int]:
    """The order is fixed in every language: question, response, right answer. Only the response is always there."""
    words = list(labels)
    if "response" in labels or set(words) <= set(_COLUMN_WORDS):
        return {_COLUMN_WORDS[word]: at for word, at in labels.items() if word in _COLUMN_WORDS}
    with_question = len(words) > 2 or (len(words) == 2 and _begins_with_question(sheet, labels))
    parts = ("question", "response", "right") if with_question else ("response", "right")
    return dict(zip(parts, labels.values(), strict=False))


def _begins_with_question(sheet: Sheet, labels: dict[str, int]) -> bool:
    """Of two columns, whether they are the question and the response, or the response and the right answer."""
    first, second = labels
    if _QUESTION_WORD.search(first):
        return True
    if first in second or _RESPONSE_WORD.fullmatch(first):
        return False
    # Students differ more than what they were asked, or than its key.
    one, two = (sheet.column(at).replace("-", None) for at in labels.values())
    if not two.count() or one.has_nulls():
        return False
    letters = [cells.drop_nulls().str.split("").list.sort().list.join("").n_unique() for cells in (one, two)]
    if letters[0] != letters[1]:
        return letters[0] < letters[1]
    sheet.warnings.append(
        Notice(
            "answers_column_unsure",
            "It is not certain which of '{first}' and '{second}' holds the students' answers. Check a few.",
            first=first,
            second=second,
        )
    )
    return bool(one.str.contains("[?？:_]").any())


def _people(sheet: Sheet, positions: list[int], columns: Mapping[str, str] | None) -> pl.DataFrame:
    roles = {student_role(sheet.headers[at]): at for at in reversed(positions)}
    places = {name: sheet.find(*spellings) for name, spellings in _IDENTIFIERS.items()}
    addresses = (at for at in positions if sheet.column(at).str.contains(r"^\S+@\S+$").any())
    places["email"] = roles.get("email", next((at for at in addresses if at not in places.values()), None))
    chosen = find_roles(sheet, (), columns)
    places["email"] = chosen.get("email", places["email"])
    last, first = (chosen.get(role, roles.get(role)) for role in ("last_name", "first_name"))
    if last is None and first is None:  # translated: the names come first
        last, first, *_ = [*(at for at in positions[:2] if at not in places.values()), None, None]
    name = sheet.column(chosen.get("student_name")).fill_null(
        full_name(sheet.column(first), sheet.column(last))
    )
    people = pl.DataFrame({key: sheet.column(at).replace("NA", None) for key, at in places.items()})
    # Sites may let students share an address, so the fields that must be unique come first.
    student = people.select(
        pl.coalesce(sheet.column(chosen.get("student_id")), "username", "email", "id_number")
    ).to_series()
    if student.has_nulls():
        sheet.warnings.append(
            Notice(
                "no_moodle_ids",
                "{file} has no e-mail address, username or ID number for some students,"
                " so their marks cannot be uploaded.",
                file=sheet.name,
            )
        )
    people = people.with_columns(
        student_id=student.fill_null(told_apart(name.set(student.is_not_null(), None), sheet)),
        student_name=name,
    )
    people = people.with_columns(
        **{role: sheet.column(chosen[role]) for role in ("platform_id", "attempt") if role in chosen}
    )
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
            Notice(
                "reports_unmatched",
                "No attempt here matches one in {file} by student, start time and questions. Download"
                " both reports from the same quiz, in the same language and time zone.",
                file=alone[0].sheet.name,
            )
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
    platform = Phrase("Moodle Responses download" if report.responses else "Moodle Grades download")
    if grades is not None:
        platform = Phrase("{platform}, joined to {file}", platform=platform, file=grades.sheet.name)
        rows = _join(report, grades)
    elif report.responses:
        sheet.notes.append(
            Notice(
                "responses_alone",
                "A Responses download has no marks or maxima for single questions. Give the Grades"
                " download as well, to keep the marks that Moodle holds.",
            )
        )
    marks = grades or report
    numbers = list(report.responses or report.grades)
    worthless = [number for number in numbers if _carries_no_marks(marks, number)]
    if worthless:
        sheet.notes.append(
            Notice(
                "markless_questions",
                "Left out questions worth no marks: {worthless}.",
                worthless=listing(worthless),
            )
        )
    numbers = [number for number in numbers if number not in worthless]
    asked: list[Slot] = [{"question_id": f"Q{number}"} for number in numbers]
    if report.responses:
        asked = identify([report.seen(number) for number in numbers], sheet.notes)
    slots = [_slot(report, number, one, marks, rows) for number, one in zip(numbers, asked, strict=True)]
    # The two files may be of different days, and the marks belong with their own file's totals.
    totals = (
        report.totals
        if rows is None
        else marks.totals.gather(rows).zip_with(rows.is_not_null(), report.totals)
    )
    people = report.people.with_columns(
        quiz_decimals=pl.lit(str(marks.decimals) if marks.decimals < 2 else None, pl.String)
    )
    return Download(
        platform, sheet, people, slots, totals.set(~report.finished, None), min(marks.decimals, 2)
    )


def _carries_no_marks(marks: MoodleReport, number: str) -> bool:
    position, maximum = marks.grades.get(number, (None, None))
    return maximum == 0 and not marks.sheet.column(position).str.contains("[1-9]").any()


def _join(report: MoodleReport, grades: MoodleReport) -> pl.Series:
    rows, tied = _partners(report, grades)
    sheet = report.sheet
    sheet.notes.extend(grades.sheet.notes)
    sheet.warnings.extend(grades.sheet.warnings)
    for is_tied in (True, False):
        if (lost := sheet.rows.filter((tied == is_tied) & rows.is_null())).len():
            template = (
                "Attempts that are tied or missing get no marks from Moodle: those in rows {lost} of {file} cannot"
                " be told apart by student, start time and duration."
                if is_tied
                else "Attempts that are tied or missing get no marks from Moodle: those in rows {lost} of {file} are"
                " not in {grades}."
            )
            about = {"lost": listing(lost), "file": sheet.name, "grades": grades.sheet.name}
            sheet.warnings.append(Notice("attempts_unmatched", template, **about))
    if extra := grades.people.height - rows.count():
        sheet.warnings.append(
            Notice(
                "grades_unmatched",
                Plural(
                    "Left out {number:,} attempt in {file} with no single match in {other_file}.",
                    "Left out {number:,} attempts in {file} with no single match in {other_file}.",
                ),
                number=extra,
                file=grades.sheet.name,
                other_file=sheet.name,
            )
        )
    return rows


def _slot(
    report: MoodleReport, number: str, asked: Slot, marks: MoodleReport, rows: pl.Series | None
) -> Slot:
    height = report.people.height
    cell, score = report.sheet.column(None), report.sheet.column(None).cast(pl.Float64)
    maximum = report.maximum if len(report.responses) == 1 else None
    if number in marks.grades:
        position, maximum = marks.grades[number]
        cell = marks.sheet.column(position)
        # Words without a digit are "Requires grading" in the site's language.
        score = marks.sheet.numbers(position, cell.set(~cell.str.contains(r"\d").fill_null(False), None))
        score = score.set((cell == "-").fill_null(False) & ~marks.unmarked, 0.0)
        if rows is not None:
            cell, score = cell.gather(rows), score.gather(rows)
    slot: dict[str, pl.Series | str | float | None] = {
        **asked,
        "max_score": maximum,
        "platform_slot": f"Q{number}",
    }
    slot["score"] = score.set(~report.finished, None)
    waiting = cell.is_not_null() & score.is_null()
    if not report.responses:
        cases = [(waiting, "awaiting"), (cell == "-", "blank"), (cell.is_null(), "not_shown")]
    else:
        answer = report.text(number, "response")
        files = answer.str.contains(_FILES).fill_null(False)
        written = answer.str.replace(_FILES, "").str.strip_chars().replace("", None)
        slot |= {"answer": written, "attachments": answer.str.extract(_FILES, 0)}
        # Without its mark, an empty answer to what may be an essay could hide a file.
        unknown = cell.is_null() & report.text(number, "right").is_null() & report.totals.ne_missing(0)
        if isinstance(types := asked.get("type"), pl.Series):
            unknown = unknown & types.is_null()
        cases = [(waiting | (score.is_null() & (files | unknown)), "awaiting"), (files, "marked")]
    return {**slot, "state": states_where(height, (~report.finished, "unfinished"), *cases)}


def quiz_name(file_stem: str) -> str:
    """Moodle names its downloads `Course-Quiz-responses` and `Course-Quiz-grades`."""
    return re.sub(r"[-_ ](?:responses|grades)(?: ?\(\d+\))?$", "", file_stem, flags=re.IGNORECASE)
