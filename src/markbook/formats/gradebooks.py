"""The columns by which Moodle's and Canvas's gradebooks know a student in the file that they import."""

import re

import polars as pl

from markbook.notices import Notice, Remedy
from markbook.tables.table import Table

_MOODLE_FIELDS = {"email": "Email address", "username": "Username", "id_number": "ID number"}
# Canvas's importer takes these for its own columns, the first kind wherever it stands in a title.
_CANVAS_TOTALS = re.compile(r"(Current|Final|Override) (?=Score|Points|Grade|Status)", re.IGNORECASE)
_CANVAS_FIELDS = ("LastName", "FirstName", "Integration ID", "Root Account")


def moodle_identity(table: Table, rows: pl.Series) -> pl.DataFrame:
    """The column that Moodle matches students on, then their names. `rows` has a row of each student."""
    fields = {header: table.text(name).gather(rows) for name, header in _MOODLE_FIELDS.items()}
    own = _own_ids(table, rows)
    if not any(cells.count() for cells in fields.values()):
        fields["Email address" if own.count() and own.str.contains("@").all() else "ID number"] = own
    header = max(fields, key=lambda name: _unambiguous(fields[name]).count())
    if not fields[header].count():
        template = (
            "Moodle matches students by e-mail address, username or ID number, and these marks have none."
            " Have one of them shown in the quiz's reports and download again, or add an 'email' column."
        )
        raise table.error(Notice("no_moodle_id", template))
    template = (
        "In Moodle's Grades > Import > CSV file, map from '{header}' to the user field of that name. An"
        " import overrides the grade in the gradebook, and probably leaves the quiz's own essays unmarked."
    )
    table.notes.append(Notice("moodle_import", template, header=header))
    return pl.DataFrame(
        {header: _unambiguous(fields[header]), "Name": table.text("student_name").gather(rows)}
    )


def canvas_identity(table: Table, rows: pl.Series) -> pl.DataFrame:
    """Canvas's five leading columns. It matches on `ID` first, then on the two SIS columns."""
    name, canvas, sis, login, section = (
        table.text(column).gather(rows)
        for column in ("student_name", "platform_id", "sis_id", "username", "section")
    )
    if not canvas.count() and not sis.count():
        sis, login = _own_ids(table, rows), login.fill_null(table.text("email").gather(rows))
        sis = sis.set(sis.str.contains("@").fill_null(False), None)
        if not sis.count() and not login.count():
            template = (
                "Canvas matches students by its own id, and these marks have none. Start from the quiz's"
                " Student Analysis, or add a 'platform_id' column."
            )
            raise table.error(Notice("no_canvas_id", template))
        template = "There is no platform_id, so Canvas must match students by SIS id or login."
        table.warnings.append(Notice("matched_by_sis", template))
    template = "In Canvas, open Grades > Import, and check the changes that it lists before saving."
    table.notes.append(Notice("canvas_import", template))
    return pl.DataFrame(
        {
            "Student": name.fill_null(table.text("student_id").gather(rows)),
            "ID": _unambiguous(canvas),
            "SIS User ID": _unambiguous(sis),
            "SIS Login ID": _unambiguous(login),
            "Section": section,
        }
    )


def canvas_title(title: str, notes: list[str]) -> str:
    """A header that Canvas reads as an assignment. It finds one by the number in brackets, whatever the words."""
    header = f"{title} total" if title in _CANVAS_FIELDS else _CANVAS_TOTALS.sub(r"\1-", title)
    if header != title:
        template = "Canvas would ignore a column headed '{title}', so it is headed '{header}'."
        notes.append(Notice("title_changed", template, title=title, header=header))
    if not header.endswith(")"):
        remedy = Remedy(
            'To skip that, give --title the column\'s header in a gradebook export, such as "Quiz 1 (4711)".',
            'To skip that, give Column title the header in a gradebook export, such as "Quiz 1 (4711)".',
        )
        notes.append(
            Notice("title_unknown", "Canvas will ask which assignment '{header}' is.", remedy, header=header)
        )
    return header


def is_identified(identity: pl.DataFrame) -> pl.Series:
    """One unknown student aborts an import, so a row with only a name is left out."""
    matched = pl.exclude("Name", "Student", "Section")
    return identity.select(pl.any_horizontal(matched.is_not_null())).to_series()


def with_points_possible(gradebook: pl.DataFrame, maxima: dict[str, float]) -> pl.DataFrame:
    if not maxima:
        return gradebook
    return pl.concat(
        [pl.DataFrame([{"Student": "Points Possible", **maxima}]), gradebook], how="diagonal"
    ).select(gradebook.columns)


def _own_ids(table: Table, rows: pl.Series) -> pl.Series:
    """`student_id`, unless it was made from a name or a row's number for want of an id."""
    ids, names = table.text("student_id").gather(rows), table.text("student_name").gather(rows)
    made = (ids == names).fill_null(False) | ids.str.contains(r"(?:^|\()row \d+\)?$").fill_null(False)
    return ids.set(made, None)


def _unambiguous(cells: pl.Series) -> pl.Series:
    return cells.set(cells.is_duplicated(), None)
