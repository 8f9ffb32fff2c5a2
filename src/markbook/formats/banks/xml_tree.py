"""XML as a tree that knows its lines, with entities and deep nesting refused."""

import re
from collections.abc import Sequence
from contextlib import suppress
from html.entities import name2codepoint
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from markbook.errors import InputError
from markbook.formats import limits
from markbook.notices import Notice


class MalformedError(InputError):
    """The XML is broken, as opposed to hostile."""


class Node(Element):
    """An element whose tag has lost its namespace prefix."""

    __slots__ = ("line",)
    line: int


def line_of(element: Element) -> int:
    return getattr(element, "line", 0)


def check_elements(texts: Sequence[str], file: str) -> None:
    """Count before any tree is built, as an element takes a hundred times its four bytes."""
    if sum(text.count("<") - text.count("</") for text in texts) <= limits.XML_ELEMENTS:
        return
    elements = 0

    def start(*_: object) -> None:
        nonlocal elements
        if (elements := elements + 1) > limits.XML_ELEMENTS:
            raise InputError(
                Notice(
                    "xml_too_large",
                    "The XML is too large. The limit is {limit:,} elements.",
                    limit=limits.XML_ELEMENTS,
                ),
                file=file,
            )

    for text in texts:
        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler = start
        with suppress(MalformedError):
            _parse(parser, text, file)


def parse_xml(text: str, file: str) -> Element:
    """Expat is driven directly, as no ready-made tree builder both keeps lines and limits depth."""
    builder, parser = TreeBuilder(element_factory=Node), expat.ParserCreate("utf-8")
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if (depth := depth + 1) > limits.XML_DEPTH:
            raise InputError(
                Notice(
                    "xml_too_deep",
                    "The XML is too deep. The limit is {limit} levels of nesting.",
                    limit=limits.XML_DEPTH,
                ),
                file=file,
            )
        node = builder.start(tag.rpartition(":")[2], attributes)
        if isinstance(node, Node):
            node.line = parser.CurrentLineNumber

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.SkippedEntityHandler = lambda name, _: builder.data(chr(name2codepoint.get(name, 0xFFFD)))
    _parse(parser, text, file)
    return builder.close()


def _parse(parser: expat.XMLParserType, text: str, file: str) -> None:
    def refuse(*_: object) -> int:
        raise InputError(
            Notice(
                "xml_entities",
                "The XML declares entities or defaults of its own, which can exhaust memory or read other files."
                " Remove its <!DOCTYPE> block, or export the questions again.",
            ),
            file=file,
        )

    parser.buffer_text = True
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse  # type: ignore[assignment]
    parser.ExternalEntityRefHandler = refuse
    # With a DTD assumed, and never fetched, HTML's &nbsp; is passed on instead of being an error.
    parser.UseForeignDTD(True)
    body = text.lstrip()
    skipped = "\n" * text.count("\n", 0, len(text) - len(body))
    body = re.sub(r"\A<\?xml[^>]*>", lambda match: "\n" * match[0].count("\n"), body)
    try:
        parser.Parse(
            re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", skipped + body).encode(errors="replace"), True
        )
    except expat.ExpatError as error:
        message = Notice(
            "xml_malformed",
            "The XML is malformed on line {line}: {fault}.",
            line=error.lineno,
            fault=expat.ErrorString(error.code),
        )
        raise MalformedError(message, file=file) from None
