"""Which way a column of difficulties runs."""

from markbook.formats.reading import Reading
from markbook.notices import Notice, Remedy
from markbook.tables.table import Table

_EITHER_WAY = (
    "难度"  # Levels under it rise with difficulty, but a share is most often that of the marks earned.
)


def check_direction(table: Table, reading: Reading) -> None:
    is_guessed = "difficulty" not in (reading.columns or {})
    if not (is_guessed and any(one.headers.get("difficulty") == _EITHER_WAY for one in table.origins)):
        return
    given = table.numbers("difficulty").drop_nulls()
    if given.is_between(0, 1).all() and given.is_between(0, 1, closed="none").any():
        template = (
            "These numbers may be the share of the marks lost, or the share earned. Markbook needs the share lost: "
            "take any share earned from 1, and head the column 失分率."
        )
        remedy = Remedy("If they are the share lost already, you can give --column difficulty=难度.")
        raise table.error(Notice("difficulty_either_way", template, remedy), None, "difficulty")
