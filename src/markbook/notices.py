"""What Markbook has to tell a user, as a value that each front end words for itself, in the reader's language."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from markbook.translation import catalogue


class Plural(str):
    """A template with a form for one and a form for more. The parameter `number` chooses."""

    many: str

    def __new__(cls, one: str, many: str, /) -> Self:
        template = super().__new__(cls, one)
        template.many = many
        return template

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.many


@dataclass(frozen=True)
class Remedy:
    """What the user can do, as templates on a notice's parameters. Either is empty where nothing can be done."""

    command: str = ""  # Names a flag or a command. Python callers get this one too.
    page: str = ""  # Names a control of the app.


class Phrase(str):
    """A label or a sentence. It is the English string, and `on_page` or `on_command` words it in the language in use.

    The template has named fields, and a user's text goes only into the parameters. A parameter may be a phrase.
    """

    template: str
    parameters: Mapping[str, Any]
    remedy = Remedy()

    def __new__(cls, template: str, /, **parameters: Any) -> Self:
        phrase = super().__new__(cls, _english(template, parameters).format_map(parameters))
        phrase.template, phrase.parameters = template, parameters
        return phrase

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], Mapping[str, Any]]:
        return (self.template,), self.parameters


class Notice(Phrase):
    """A note, warning, error or reason: a stable code, one or more whole sentences, their parameters and a remedy.

    Code that needs to know what it says reads `code` and `parameters`, never the words.
    """

    code: str

    def __new__(cls, code: str, template: str, remedy: Remedy | None = None, /, **parameters: Any) -> Self:
        remedy = remedy or Remedy()
        words = f"{_english(template, parameters)} {_english(remedy.command, parameters)}".strip()
        notice = str.__new__(cls, words.format_map(parameters))
        notice.code, notice.template, notice.remedy, notice.parameters = code, template, remedy, parameters
        return notice

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], Mapping[str, Any]]:
        return (self.code, self.template, self.remedy), self.parameters


_THEN = "{before} {after}"
_COMMA = "{before}, {after}"


def sentences(parts: Iterable[str | None]) -> str:
    """One after another, less the empty ones. `" ".join` would leave English that can no longer be translated."""
    return _chained(_THEN, [part for part in parts if part])


def series(items: Iterable[str]) -> str:
    """With the language's comma between them."""
    return _chained(_COMMA, list(items))


def _chained(template: str, parts: list[str]) -> str:
    if len(parts) < 2:
        return parts[0] if parts else ""
    half = len(parts) // 2
    return Phrase(template, before=_chained(template, parts[:half]), after=_chained(template, parts[half:]))


def on_page(value: Any) -> Any:
    """As the app and the reports say it: with a control for a remedy, and no flag. Other values are unchanged."""
    return _worded(value, "page")


def on_command(value: Any) -> Any:
    """As the command line says it."""
    return _worded(value, "command")


def _worded(value: Any, remedy: str) -> Any:
    if type(value) in (list, tuple):
        return type(value)(_worded(one, remedy) for one in value)
    if type(value) is dict:
        return {name: _worded(one, remedy) for name, one in value.items()}
    if not isinstance(value, Phrase):
        return value
    parameters = _worded(dict(value.parameters), remedy)
    first, then = (
        translated(template, parameters).format_map(parameters)
        for template in (value.template, getattr(value.remedy, remedy))
    )
    return translated(_THEN, {}).format(before=first, after=then) if first and then else first or then


def translated(template: str, parameters: Mapping[str, Any]) -> str:
    if isinstance(template, Plural):
        return catalogue().ngettext(str(template), template.many, _whole(parameters["number"]))
    return template and catalogue().gettext(template)


def _english(template: str, parameters: Mapping[str, Any]) -> str:
    return template.many if isinstance(template, Plural) and parameters["number"] != 1 else template


def _whole(number: float) -> int:
    """Half a mark takes the form of two."""
    return abs(int(number)) if math.isfinite(number) and number == int(number) else 2


def as_data(value: Any) -> Any:
    """For JSON. A phrase keeps its template, so that it can be translated later, and outlasts the code that gave it."""
    if not isinstance(value, Phrase):
        return value
    data = {
        "code": getattr(value, "code", None),
        "template": _template_as_data(value.template),
        "parameters": {name: as_data(one) for name, one in value.parameters.items()},
    }
    remedy = [_template_as_data(value.remedy.command), _template_as_data(value.remedy.page)]
    return data | {"remedy": remedy} if any(remedy) else data


def from_data(data: dict[str, Any]) -> Any:
    """An `object_hook` for `json.loads`, which undoes `as_data`."""
    if data.keys() - {"remedy"} != {"code", "template", "parameters"}:
        return data
    template, *remedy = (
        Plural(*one) if isinstance(one, list) else one for one in (data["template"], *data.get("remedy", ()))
    )
    if data["code"] is None:
        return Phrase(template, **data["parameters"])
    return Notice(data["code"], template, Remedy(*remedy), **data["parameters"])


def _template_as_data(template: str) -> str | list[str]:
    return [str(template), template.many] if isinstance(template, Plural) else template
