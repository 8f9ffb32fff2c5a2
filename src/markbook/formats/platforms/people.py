"""The columns of a form or a wide sheet that say who answered, and when."""

import re
from collections.abc import Iterable, Mapping

import polars as pl

from markbook.formats.sheet import Sheet
from markbook.tables.columns import GRADE_COLUMNS, literal_name, set_aside
from markbook.tables.headers import chosen_headers
from markbook.tables.spellings import header_key, meaning
from markbook.tables.wording import listing

_ROLES = {
    "student_id": "(?:your|enteryour|whatisyour|你的|您的)?(?:id|studentid|studentnumber|学号)|quizattempt",
    "student_name": "(?:your|enteryour|whatisyour|你的|您的)?(?:name|fullname|姓名|名字)|firstandlastname"
    "|nomeecognome|cognomeenome|nombrecompleto|nombreyapellidos?|nometprénom",
    "first_name": "firstname|givenname|forename|vorname|prénom|nombre|nome|voornaam|名",
    "last_name": "lastname|surname|familyname|nachname|nom|nomdefamille|apellidos?|cognome|sobrenome"
    "|achternaam|姓|姓氏",
    "email": "(?:your)?email(?:address|adresse)?|adressedecourriel|direccióndecorreo|indirizzoemail"
    "|endereçodeemail|电子邮件地址|email地址",
    "time": "starttime|completiontime|date|zeitstempel|horodateur|marcatemporal|提交答卷时间|时间戳记",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_IDENTITY = ("student_id", "student_name", "email", "platform_id", "attempt", "time")
_RESERVED = (*GRADE_COLUMNS, "row", "attachments", "platform_score", "quiz_max")


def role_of(header: str) -> str | None:
    header = re.sub(r"^\d+\s*[、.．)]\s*|[(（].*[)）]$", "", header[:200])
    found = meaning(header, "responses")
    if found and found[0] in _IDENTITY:
        return found[0]
    key = header_key(header)
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(key)), None)


def find_roles(sheet: Sheet, positions: Iterable[int], columns: Mapping[str, str] | None) -> dict[str, int]:
    """For each role the user's choice, or else the first of `positions` that has it and is filled."""
    roles: dict[str, int] = {}
    for position in positions:
        role = role_of(sheet.headers[position])
        # `ID` is often the row's number, so `Student ID` after it is the better choice.
        free = role not in roles or sheet.keys[roles[role]] == "id"
        if role and free and _stated(sheet.column(position)).count():
            roles[role] = position
    chosen = chosen_headers(sheet.headers, columns, file=sheet.file)
    roles = {role: at for role, at in roles.items() if sheet.headers[at] not in chosen}
    return roles | {name: sheet.headers.index(header) for header, name in chosen.items() if name in _IDENTITY}


def _stated(cells: pl.Series) -> pl.Series:
    return cells.replace(["anonymous", "(空)", "(跳过)"], None)


def full_name(first: pl.Series, last: pl.Series) -> pl.Series:
    return (first.fill_null("") + " " + last.fill_null("")).str.strip_chars().replace("", None)


def people_of(sheet: Sheet, roles: dict[str, int], others: Iterable[int] = ()) -> pl.DataFrame:
    """Each row's student. The columns at `others` are carried along, for a teacher's own use."""
    cells = {role: _stated(sheet.column(roles.get(role))) for role in (*_IDENTITY, *_ROLES)}
    name = cells["student_name"].fill_null(full_name(cells["first_name"], cells["last_name"]))
    given, email = cells["student_id"], cells["email"]
    if email.null_count() == len(email) and given.str.contains(r"^\S+@\S+$").all():
        email = given  # Google calls the address `Username`
    known = given.fill_null(email.str.to_lowercase()).fill_null(cells["platform_id"])
    nameless = known.is_null() & name.is_null()
    if nameless.any() and not nameless.all():
        sheet.warnings.append(
            f"These rows do not say whose they are: {listing(sheet.rows.filter(nameless))}."
        )
    unknown = _told_apart(name.set(known.is_not_null(), None), sheet)
    people = pl.DataFrame({role: cells[role] for role in _IDENTITY})
    people = people.with_columns(student_id=known.fill_null(unknown), student_name=name, email=email)
    return with_others(people, sheet, [at for at in others if at not in roles.values()])


def _told_apart(names: pl.Series, sheet: Sheet) -> pl.Series:
    """Two rows of one name may be two students. Merging them would lose one's marks."""
    by_row = "row " + sheet.rows.cast(pl.String)
    shared = names.is_duplicated() & names.is_not_null()
    if shared.any():
        sheet.warnings.append(
            "With no id or e-mail address, rows of the same name are taken as different students:"
            f" {listing(names.filter(shared).unique().sort())}."
        )
    return (names + " (" + by_row + ")").zip_with(shared, names).fill_null(by_row)


def with_others(people: pl.DataFrame, sheet: Sheet, positions: Iterable[int]) -> pl.DataFrame:
    for position in positions:
        name = literal_name(sheet.headers[position]) or f"column_{position + 1}"
        if name in people.columns or name.lower() in _RESERVED or meaning(name, "responses"):
            name = set_aside(name, people.columns)
        people = people.with_columns(sheet.column(position).alias(name))
    return people
