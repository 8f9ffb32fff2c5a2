"""The one error that users are meant to see."""

from os import PathLike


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
        place = [self.file, None if row is None else f"row {row}", column and f'column "{column}"']
        where = ", ".join(part for part in place if part)
        super().__init__(f"{where}: {message}" if where else message)
