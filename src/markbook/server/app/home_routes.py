"""The course's tests: listing, starting and renaming them, the example, the folder that holds them, and Quit."""

import os
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, StringConstraints

from markbook.book.details import describe_test
from markbook.course.folder import Listed
from markbook.errors import InputError
from markbook.notices import Notice
from markbook.server.app.course_state import CourseState, CurrentCourse
from markbook.server.app.home_state import CurrentHome
from markbook.server.app.replies import View
from markbook.server.desktop import make_icon

router = APIRouter(prefix="/api")

FolderPath = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00]*$")]


class NewTest(BaseModel):
    name: str


class Renaming(BaseModel):
    address: str
    name: str
    date: str


class ChosenFolder(BaseModel):
    path: FolderPath


class ListedTestView(View):
    address: str
    file: str
    name: str
    date: str
    classes: list[str]
    students: int
    answers: int
    to_mark: int
    is_read: bool
    planned: int
    copy_of: str | None
    error: str | None


class TestsView(View):
    folder: str
    error: str | None
    has_example: bool
    tests: list[ListedTestView]


class PlaceView(View):
    address: str


class SubfoldersView(View):
    path: str
    parent: str | None
    folders: list[tuple[str, str]]  # The name and the path.


class IconView(View):
    path: str


@router.get("/tests")
def tests(here: CurrentCourse, home: CurrentHome) -> TestsView:
    try:
        listing, why = here.course.listing(), None
    except InputError as error:
        listing, why = [], error.message
    return TestsView(
        folder=_shown(here.folder),
        error=why,
        has_example=home.example.folder.is_dir(),
        tests=[_row(here, listed) for listed in listing],
    )


@router.post("/tests")
def start(body: NewTest, here: CurrentCourse) -> PlaceView:
    return PlaceView(address=here.address_of(here.start_test(body.name)))


@router.post("/tests/rename")
def rename(body: Renaming, here: CurrentCourse, home: CurrentHome) -> TestsView:
    """The file keeps its name, by which later books know it."""
    if (path := here.book_at(body.address.removeprefix("books/").rstrip("/"))) is None:
        raise InputError(Notice("no_such_file", "There is no such file."))
    with here.course.editing(path) as book:
        describe_test(book, name=body.name, date=body.date)
    return tests(here, home)


@router.post("/example")
def try_example(home: CurrentHome) -> PlaceView:
    return PlaceView(address=f"example/{home.example.address_of(home.example_book())}")


@router.post("/example/remove")
def remove_example(home: CurrentHome) -> None:
    home.remove_example()


@router.get("/folders")
def subfolders(path: FolderPath = "") -> SubfoldersView:
    """A page cannot ask the system for a folder's path, so it shows the folders itself."""
    folder = _whole(path)
    names = [name for name in next(os.walk(folder), ("", [], []))[1] if name[0] != "." and name.isprintable()]
    return SubfoldersView(
        path=_shown(folder),
        parent=None if folder.parent == folder else _shown(folder.parent),
        folders=[(name, _shown(folder / name)) for name in sorted(names, key=str.casefold)[:500]],
    )


@router.post("/folder")
def change_folder(body: ChosenFolder, home: CurrentHome) -> PlaceView:
    return PlaceView(address=home.change_folder(_whole(body.path)))


@router.post("/icon")
def add_icon() -> IconView:
    return IconView(path=_shown(make_icon()))


@router.post("/quit")
def quit_app(home: CurrentHome) -> None:
    home.claim.withdraw()
    home.quitting.set()


def _row(here: CourseState, listed: Listed) -> ListedTestView:
    own: dict[str, Any] = {
        "address": here.address_of(listed.path),
        "file": _shown(listed.path.name),
        "name": _shown(listed.name),
    }
    return ListedTestView(
        **{name: getattr(listed, name) for name in ListedTestView.model_fields.keys() - own}, **own
    )


def _whole(path: str) -> Path:
    """From her home folder, as she cannot know where the app was started."""
    return Path(os.path.normpath(Path.home() / os.path.expanduser(path.strip('"'))))


def _shown(name: Path | str) -> str:
    """A file's name may be in no encoding."""
    return str(name).encode(errors="replace").decode()
