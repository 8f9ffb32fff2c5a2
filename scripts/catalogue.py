"""Bring each catalogue in src/markbook/locale up to date with the source, or start one for a new language.

    python scripts/catalogue.py [LANGUAGE]

New templates get an empty translation, and those that the source no longer has are dropped.
"""

import ast
import io
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Formatter, ascii_lowercase, ascii_uppercase

from babel.messages import Catalog
from babel.messages.extract import extract
from babel.messages.pofile import read_po, write_po

SOURCE = Path(__file__).resolve().parents[1] / "src" / "markbook"
LOCALE = SOURCE / "locale"

_TEMPLATES = {"Notice": slice(1, 2), "Phrase": slice(0, 1), "Remedy": slice(0, 2)}
_KEYWORDS = {"t": None, "tParts": None, "tn": (1, 2)}
# Babel's reader of JavaScript passes over a call among the arguments of another.
_STRING = r"""\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_CALL = re.compile(rf"\b(?:t|tParts)\({_STRING}|\btn\({_STRING},{_STRING}")
_CIRCLED = {ord(letter): ord("Ⓐ") + at for at, letter in enumerate(ascii_uppercase + ascii_lowercase)}
_UNUSED_HEADERS = re.compile(rb'^(?:"(?:Report-|POT?-|Last-|Language-Team|Generated-)|#, python).*\n', re.M)

Template = str | tuple[str, str]


@dataclass(frozen=True)
class Found:
    file: str
    line: int
    template: Template | None  # None where it is put together as the program runs, and so cannot be listed.


def templates(paths: Iterable[Path] = ()) -> Iterator[Found]:
    for path in paths or sorted(SOURCE.rglob("*")):
        name = path.relative_to(SOURCE).as_posix()
        if path.suffix == ".py":
            yield from (Found(name, *one) for one in _in_python(ast.parse(path.read_bytes())))
        elif path.suffix == ".js":
            for call in _CALL.finditer(text := path.read_text("utf-8")):
                one, *many = map(ast.literal_eval, filter(None, call.groups()))
                yield Found(name, text.count("\n", 0, call.start()) + 1, (one, *many) if many else one)
        elif path.suffix == ".html":
            options = {"silent": "false"}
            for line, template, *_ in extract(
                "jinja2.ext:babel_extract", io.BytesIO(path.read_bytes()), _KEYWORDS, options=options
            ):
                yield Found(name, line, template)


def _in_python(module: ast.Module) -> Iterator[tuple[int, Template | None]]:
    assigned = [
        (target.id, node.value)
        for node in ast.walk(module)
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in getattr(node, "targets", None) or [node.target]
        if isinstance(target, ast.Name)
    ]

    def literals(node: ast.expr) -> Iterator[Template | None]:
        """A name stands for every text that the module gives it."""
        match node:
            case ast.Constant(value=str(text)):
                yield from filter(None, [text])
            case ast.IfExp():
                yield from (*literals(node.body), *literals(node.orelse))
            case ast.Name(id=name) if values := [value for one, value in assigned if one == name]:
                yield from (found for value in values for found in literals(value))
            case ast.Call(func=ast.Name(id="Plural"), args=[ast.Constant(str(one)), ast.Constant(str(many))]):
                yield one, many
            case ast.Attribute(attr="template" | "command" | "page"):
                pass  # Another phrase's.
            case _:
                yield None

    for node in ast.walk(module):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _TEMPLATES:
            named = [one.value for one in node.keywords] if node.func.id == "Remedy" else []
            for argument in (*node.args[_TEMPLATES[node.func.id]], *named):
                yield from ((node.lineno, template) for template in literals(argument))
        elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) in ("_THEN", "_COMMA"):
            yield from ((node.lineno, template) for template in literals(node.value))


def fields(template: str) -> set[str]:
    return {name for _, name, _, _ in Formatter().parse(template) if name is not None}


def read(language: str) -> Catalog:
    path = LOCALE / f"{language}.po"
    if not path.exists():
        return Catalog(locale=language, project="Markbook", header_comment="", fuzzy=False)
    return read_po(io.BytesIO(path.read_bytes()))


def updated(old: Catalog, found: Iterable[Found]) -> Catalog:
    new = Catalog(header_comment=old.header_comment, fuzzy=False)
    new.mime_headers = old.mime_headers
    new.project, new.version = "Markbook", "catalogue"
    for one in found:
        if one.template:
            known = old.get(one.template)
            is_same = known is not None and known.pluralizable == isinstance(one.template, tuple)
            translation = known.string if known is not None and is_same else None
            comments = known.user_comments if known is not None else ()
            new.add(one.template, translation, [(one.file, 0)], user_comments=comments)
    return new


def pseudo(found: Iterable[Found]) -> Catalog:
    """English in circled letters. Any plain letter on a page in this language is a user's, or was missed."""
    made = updated(Catalog(locale="en"), found)
    for one in list(made)[1:]:
        one.string = tuple(map(_circled, one.id)) if one.pluralizable else _circled(str(one.id))
    return made


def _circled(template: str) -> str:
    return re.sub(r"(\{[^{}]*\})|[A-Za-z]", lambda found: found[1] or found[0].translate(_CIRCLED), template)


def write(path: Path, catalogue: Catalog) -> None:
    write_po(text := io.BytesIO(), catalogue, width=0, include_lineno=False)
    path.write_bytes(_UNUSED_HEADERS.sub(b"", text.getvalue()))


if __name__ == "__main__":
    everything = list(templates())
    for language in sys.argv[1:] or [path.stem for path in LOCALE.glob("*.po")]:
        write(LOCALE / f"{language}.po", catalogue := updated(read(language), everything))
        print(f"{language}: {sum(not any(one.string or '') for one in catalogue)} templates to translate")
