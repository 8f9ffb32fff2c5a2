"""`markbook example`."""

from pathlib import Path
from typing import Annotated

import typer

from markbook.cli.output import show
from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.notices import Notice, Phrase


def example(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to put the files.")] = Path("demo"),
) -> None:
    """Copy out an example class, paper test and question bank to try. They are invented, and model-labelled."""
    from markbook.api.example import example_class
    from markbook.paper.example import FOLDER, example_files

    contents = {folder / name: content for name, content in example_class().items()}
    contents |= {folder / FOLDER / name: content for name, content in example_files().items()}
    for path, content in contents.items():
        if path.exists() and not (path.is_file() and path.read_bytes() == content):
            template = "This is there already and differs from the example. Name another folder."
            raise InputError(Notice("example_differs", template), file=path)
    for path, content in sorted(contents.items()):
        with atomic_path(path) as temporary:
            temporary.write_bytes(content)
        show(Phrase("Wrote {path}", path=str(path)))
    command = f"markbook grade {folder / 'answers.csv'} --questions {folder / 'questions.csv'} -o marked.xlsx"
    show(Phrase("Try: {command}", command=command))
