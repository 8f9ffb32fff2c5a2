"""Changing how a book is marked, for the command line and the app alike."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markbook.book.store import Book
from markbook.errors import InputError
from markbook.grading.acceptance.policy import check_max_error
from markbook.judge import judge_of
from markbook.notices import Notice, Remedy, series

TRUSTS = ("estimate", "bound", "none")


def configure(book: Book, given: Mapping[str, Any]) -> list[str]:
    """Check the settings, and keep them or none. Those left out stay as they are. Gives what there is to say."""
    given = checked(given, book.settings)
    if given.get("opinion") not in (None, book.settings["opinion"]):
        from markbook.grading.consulting import consult

        check_opinion(given["opinion"], book.settings["columns"])
        consult(book.layout.responses(book.answers), given["opinion"], None)
    said = []
    if (earlier := given.pop("earlier", None)) is not None:
        from markbook.review.earlier import start_from

        said = start_from(book, list(map(Path, earlier)))
    book.configure(**given)
    return said


def checked(given: Mapping[str, Any], present: Mapping[str, Any]) -> dict[str, Any]:
    """As they would be kept. One second opinion replaces the other, and turning off a judge withdraws consent."""
    given = dict(given)
    if "max_error" in given:
        check_max_error(given["max_error"])
    if given.get("trust", TRUSTS[0]) not in TRUSTS:
        template = "The trust is one of {trusts}, not '{trust}'."
        raise InputError(Notice("unknown_trust", template, trusts=series(TRUSTS), trust=given["trust"]))
    if given.get("model") not in (None, present.get("model")):
        from markbook.api.grade import Grader

        Grader.load(given["model"])
        given["model"] = str(Path(given["model"]).resolve())
    if given.get("opinion") and given.get("judge"):
        remedy = Remedy("Give either --opinion or --judge.")
        template = "A book takes one second opinion: a column, or a language model."
        raise InputError(Notice("two_second_opinions", template, remedy))
    if given.get("opinion") or not given.get("judge", True):
        given |= dict.fromkeys(("judge", "judge_model", "judge_agreed"))
    elif given.keys() & {"judge", "judge_model"}:
        judge, model = (given.get(name, present.get(name)) for name in ("judge", "judge_model"))
        if not (judge and model):
            remedy = Remedy("Give both --judge and --judge-model.")
            raise InputError(Notice("half_a_judge", "A language model needs an address and a name.", remedy))
        judge_of(judge, model)
        given["opinion"] = None
    for earlier in given.get("earlier", ()):
        Book(Path(earlier).expanduser(), read_only=True).close()
    return given


def check_opinion(opinion: str | None, columns: list[str]) -> None:
    if opinion not in (None, *columns):
        template = "There is no column '{column}' to take as the opinion."
        raise InputError(Notice("no_opinion_column", template, column=opinion))
