"""What the user says of how to read their files. Whatever they leave unsaid is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Reading:
    """The fields are the keywords of every public function that reads a table."""

    columns: Mapping[str, str] | None = None  # Our names, each with the user's header.
    encoding: str | None = None
    sheet: str | int | None = None  # A worksheet's name, or its number counted from 1.
    header_row: int | None = None  # Rows are counted from 1, as a spreadsheet shows them.
    row_roles: Mapping[int, str] | None = None  # The role of each row that is not what it seems.


AS_GUESSED = Reading()
