"""Finding one's way in a Moodle quiz report, in any language: by the headers' shapes and places."""

import re
from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from markbook.formats.platforms.people import full_name, role_of, with_others
from markbook.formats.sheet import Sheet
from markbook.tables.spellings import header_key
from markbook.tables.wording import count

_MAXIMUM = r"\s*/\s*(\d{1,6}(?:[.,]\d{1,7})?)"
_TOTAL = re.compile(rf"[^\d/]{{2,40}}{_MAXIMUM}")  # Grade/10.00
_GRADE = re.compile(rf"[^\d/]{{1,12}}(\d{{1,4}})[^\d/]{{0,3}}?{_MAXIMUM}")  # Q. 1 /1.00
_NUMBERED = re.compile(r"([^\d/]{1,40}?)\s*(\d{1,4})")  # Response 1
_PARTS = {"question": "question", "response": "response", "rightanswer": "right"}
_FINISHED = "(?i)^(?:finished|submitted|beendet|termin|finaliz|complet|beëindigd|完成|已完成|已结束)"
_IDENTIFIERS = {
    "username": ("Username", "Anmeldename", "Nom d'utilisateur", "Nombre de usuario", "用户名"),
    "id_number": ("ID number", "ID-Nummer", "Numéro d'identification", "Número de ID", "学号"),
}


@dataclass
class Report:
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


def read_report(sheet: Sheet) -> Report | None:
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
    return Report(sheet, people, finished.fill_null(False), nothing, durations, maximum, grades, responses)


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
    if "response" in labels or set(words) <= set(_PARTS):
        return {_PARTS[word]: at for word, at in labels.items() if word in _PARTS}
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
