"""What Markbook has to tell a user, as a value that each front end words for itself."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Remedy:
    """What the user can do, as templates on a notice's parameters. Either is empty where nothing can be done."""

    command: str = ""  # Names a flag or a command. Python callers get this one too.
    page: str = ""  # Names a control of the app.


class Notice(str):
    """A note, warning, error or reason: a stable code, its parameters and a remedy.

    It is the sentence that the command line prints, so it serves wherever the public API promises a string. Code that
    needs to know what it says reads `code` and `parameters`, never the words. The template is one or more whole
    sentences with named fields, and a user's text goes only into the parameters. A parameter may be a notice.
    """

    code: str
    template: str
    remedy: Remedy
    parameters: Mapping[str, Any]

    def __new__(cls, code: str, template: str, remedy: Remedy | None = None, /, **parameters: Any) -> Self:
        remedy = remedy or Remedy()
        notice = super().__new__(cls, _worded(template, remedy.command, parameters))
        notice.code, notice.template, notice.remedy, notice.parameters = code, template, remedy, parameters
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[str, str, Remedy], Mapping[str, Any]]:
        return (self.code, self.template, self.remedy), self.parameters


def on_page(message: str) -> str:
    """As the app and the reports say it: with a control for a remedy, and no flag."""
    if not isinstance(message, Notice):
        return message
    inner = {name: on_page(value) for name, value in message.parameters.items() if isinstance(value, Notice)}
    return _worded(message.template, message.remedy.page, {**message.parameters, **inner})


def _worded(template: str, remedy: str, parameters: Mapping[str, Any]) -> str:
    return f"{template} {remedy}".strip().format_map(parameters)
