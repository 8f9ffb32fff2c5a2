"""The example class that comes with Markbook."""

from contextlib import closing
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from markbook.notices import Phrase, on_page
from markbook.translation import current_language


def example_class() -> dict[str, bytes]:
    """Its files by name: in the language in use if there is such a class, else in English."""
    folder = files("markbook") / "example"
    if (own := folder / current_language()).is_dir():
        folder = own
    return {item.name: item.read_bytes() for item in folder.iterdir() if item.is_file()}


def make_example_book(folder: Path) -> Path:
    from markbook.api.review import open_book
    from markbook.book.details import describe_test

    with TemporaryDirectory(prefix="markbook-") as scratch:
        for name, content in example_class().items():
            Path(scratch, name).write_bytes(content)
        answers, questions = Path(scratch, "answers.csv"), Path(scratch, "questions.csv")
        book, _ = open_book([answers], folder / "example.markbook", questions=questions)
    with closing(book):
        describe_test(book, name=on_page(Phrase("Example class")))
    return book.path
