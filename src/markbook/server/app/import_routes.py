"""Starting by upload. The page sends the files once to preview them and again to add them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, File, Form, UploadFile
from pydantic import TypeAdapter, ValidationError

from markbook.book import imports
from markbook.book.preview import MAPPABLE, headers_of, preview
from markbook.book.store import Book
from markbook.errors import InputError
from markbook.server.app.state import Current
from markbook.server.app.uploads import on_disk, without_folders
from markbook.server.app.views import Json
from markbook.tables.responses import Responses

router = APIRouter(prefix="/api")


@dataclass
class Upload:
    files: Annotated[list[UploadFile] | None, File()] = None
    questions: Annotated[UploadFile | None, File()] = None
    columns: Annotated[str, Form()] = "{}"  # JSON, from our name to the file's header.
    encoding: Annotated[str | None, Form()] = None
    sheet: Annotated[str | None, Form()] = None

    @contextmanager
    def paths(self) -> Iterator[list[Path]]:
        """The files of answers, then the questions if there are any."""
        with on_disk([*(self.files or []), *filter(None, [self.questions])]) as paths:
            yield paths

    def read(self, book: Book, paths: list[Path]) -> Responses:
        try:
            columns = TypeAdapter(dict[str, str]).validate_json(self.columns)
        except ValidationError as error:
            raise InputError("The choice of columns is not understood.") from error
        files, bank = (paths[:-1], paths[-1]) if self.questions else (paths, None)
        responses = imports.read_files(book, files, bank, columns, self.encoding or None, self.sheet or None)
        for sentences in (responses.table.notes, responses.table.warnings):
            sentences[:] = [without_folders(sentence, paths) for sentence in sentences]
        return responses


Sent = Annotated[Upload, Depends()]


@router.post("/preview")
def look_first(state: Current, upload: Sent) -> Json:
    with upload.paths() as paths:
        headers = headers_of(paths[: len(upload.files or [])], upload.encoding or None, upload.sheet or None)
        choices = {"headers": headers, "mappable": MAPPABLE}
        try:
            return choices | preview(upload.read(state.book, paths))
        except InputError as error:
            return choices | {"problem": without_folders(str(error), paths)}


@router.post("/import")
def add(state: Current, upload: Sent) -> Json:
    with upload.paths() as paths:
        responses = upload.read(state.book, paths)
        with state.locked() as session:
            said = imports.add_responses(session.book, responses)
    state.notes = [*said, *responses.table.warnings, *responses.table.notes]
    return {"said": said}
