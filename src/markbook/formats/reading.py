"""What the user says of how to read their files. Whatever they leave unsaid is guessed, or else asked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markbook.errors import InputError
from markbook.notices import Notice

# A row that describes the questions has the name of the questions table's column that it fills.
DESCRIBING_ROLES = ("question", "reference", "scheme", "max_score")
ROW_ROLES = ("student", "skip", "header", *DESCRIBING_ROLES)


@dataclass(frozen=True)
class Reading:
    """The fields are the keywords of every public function that reads a table."""

    columns: Mapping[str, str] | None = None  # Our names, each with the user's header.
    encoding: str | None = None
    sheet: str | int | None = None  # A worksheet's name, or its number counted from 1.
    header_row: int | None = None  # Rows are counted from 1, as a spreadsheet shows them.
    row_roles: Mapping[int, str] | None = None  # The role of each row that is not what it seems.


AS_GUESSED = Reading()


class Ambiguous(InputError):
    """Several readings fit the file. Each of `answers` is what the user might say, and what that adds to a reading."""

    def __init__(
        self,
        question: Notice,
        answers: Sequence[tuple[Notice, Reading]] = (),
        *,
        file: str | None = None,
        row: int | None = None,
    ) -> None:
        super().__init__(question, file=file, row=row)
        self.answers = answers
