"""XML as a tree that knows its lines, with entities and deep nesting refused."""

import re
from html.entities import name2codepoint
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from markbook.errors import InputError
from markbook.formats import limits

_ELEMENTS = 5_000_000


class MalformedError(InputError):
    """The XML is broken, as opposed to hostile."""


class Node(Element):
    """An element whose tag has lost its namespace prefix."""

    line = 0


def line_of(element: Element) -> int:
    return getattr(element, "line", 0)


def parse_xml(text: str, file: str) -> Element:
    """Expat is driven directly, as no ready-made tree builder both keeps lines and limits depth."""
    builder, parser = TreeBuilder(element_factory=Node), expat.ParserCreate("utf-8")
    depth = elements = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth, elements
        depth, elements = depth + 1, elements + 1
        if depth > limits.XML_DEPTH or elements > _ELEMENTS:
            message = f"The limit is {limits.XML_DEPTH} levels of nesting and {_ELEMENTS:,} elements."
            raise InputError(f"The XML is too deep or too large. {message}", file=file)
        node = builder.start(tag.rpartition(":")[2], attributes)
        if isinstance(node, Node):
            node.line = parser.CurrentLineNumber

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.rpartition(":")[2])

    def refuse(*_: object) -> int:
        raise InputError(
            "The XML declares entities or defaults of its own, which can exhaust memory or read other files."
            " Remove its <!DOCTYPE> block, or export the questions again.",
            file=file,
        )

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse  # type: ignore[assignment]
    parser.ExternalEntityRefHandler = refuse
    # With a DTD assumed, and never fetched, HTML's &nbsp; is passed on instead of being an error.
    parser.UseForeignDTD(True)
    parser.SkippedEntityHandler = lambda name, _: builder.data(chr(name2codepoint.get(name, 0xFFFD)))
    body = text.lstrip()
    skipped = "\n" * text.count("\n", 0, len(text) - len(body))
    body = re.sub(r"\A<\?xml[^>]*>", lambda match: "\n" * match[0].count("\n"), body)
    try:
        parser.Parse(
            re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", skipped + body).encode(errors="replace"), True
        )
    except expat.ExpatError as error:
        message = f"The XML is malformed on line {error.lineno}: {expat.ErrorString(error.code)}."
        raise MalformedError(message, file=file) from None
    return builder.close()
