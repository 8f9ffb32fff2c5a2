"""The one error that users are meant to see."""

from functools import reduce
from os import PathLike
from pathlib import PurePath

from markbook.notices import Phrase, on_page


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
        super().__init__(str(self.placed()))

    def on_page(self) -> str:
        """As the app says it. An upload lies in a temporary folder, so only the file's name is given."""
        return on_page(self._placed(self.file and PurePath(self.file).name))

    def placed(self) -> str:
        """With where it is, as a phrase that can still be translated."""
        return self._placed(self.file)

    def _placed(self, file: str | None) -> str:
        place = [
            file,
            None if self.row is None else Phrase("row {row}", row=self.row),
            self.column and Phrase('column "{column}"', column=self.column),
        ]
        if not (parts := [part for part in place if part]):
            return self.message
        where = reduce(lambda outer, inner: Phrase("{outer}, {inner}", outer=outer, inner=inner), parts)
        return Phrase("{where}: {message}", where=where, message=self.message)
