"""The one error that users are meant to see."""

from os import PathLike
from pathlib import PurePath

from markbook.notices import on_page


class InputError(ValueError):
    """Something the user gave cannot be used. The message says where, and what to do about it.

    `row` counts as a spreadsheet does: the file's first line is row 1.
    """

    def __init__(
        self,
        message: str,
        *,
        file: str | PathLike[str] | None = None,
        row: int | None = None,
        column: str | None = None,
    ) -> None:
        self.message = message
        self.file = None if file is None else str(file)
        self.row = row
        self.column = column
        super().__init__(self._placed(message, self.file))

    def on_page(self) -> str:
        """As the app says it. An upload lies in a temporary folder, so only the file's name is given."""
        return self._placed(on_page(self.message), self.file and PurePath(self.file).name)

    def _placed(self, message: str, file: str | None) -> str:
        place = [
            file,
            None if self.row is None else f"row {self.row}",
            self.column and f'column "{self.column}"',
        ]
        where = ", ".join(part for part in place if part)
        return f"{where}: {message}" if where else message
