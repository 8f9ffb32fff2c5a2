"""A text as the page shows it: in pieces, with its formulas set as MathML and some words highlighted.

The page builds each piece node by node, so no markup is sent, and a formula is a tree of the few elements and
attributes listed here. One that would need any other is shown as it was typed: nothing that a student wrote is hidden.
"""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NotRequired
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from typing_extensions import TypedDict

Highlight = tuple[int, int, str]  # A start, an end and a label, which may be empty.

_LONGEST_FORMULA = 1000  # characters
_DEEPEST = 40  # elements within elements
_MOST_FORMULAS = 100  # a text

# A lone dollar opens a formula only as in Pandoc, so that "$5 and $6" stay prices.
_DELIMITED = re.compile(
    r"\$\$([^$]{1,1000})\$\$|\\\((.{1,1000}?)\\\)|\\\[(.{1,1000}?)\\\]|(?<![\\\w])\$(?!\s)([^$\n]{1,1000})(?<!\s)\$(?!\d)",
    re.DOTALL | re.ASCII,
)
_COMMAND = re.compile(
    r"\\(?:[dt]?frac|sqrt|times|cdot|div|pm|[lgn]eq?|approx|sum|int|lim|infty|vec|overline|left|text|mathrm"
    r"|sin|cos|tan|log|ln|alpha|beta|gamma|[dD]elta|theta|lambda|mu|pi|rho|sigma|[oO]mega|rightarrow)(?![a-zA-Z])"
    r"|[\^_]\{"
)
_NOT_PROSE = re.compile(r"\\(?:text|mathrm|begin|end)\{[^{}]*\}|\\[a-zA-Z]+")
_PROSE = re.compile(r"[^\W\d_]{4}|[^\W\d_]{2} [^\W\d_]{2}|[\u3040-\u9fff]")
_TOKEN = re.compile(r"(?:\{[^{}\n]{0,200}\}|[!-~])+")
_REFUSED = re.compile(
    r"[A-Z]:\\\w+\\|\\(?:def|let|(?:re)?new\w+|Declare\w+|mathchoice|href|style|class)(?![a-zA-Z])"
)

_ELEMENTS: dict[str, int | None] = {  # With the number of children that each must have.
    **dict.fromkeys("math mrow mi mn mo mtext mspace msqrt mstyle mtable mtr mtd".split()),
    **dict.fromkeys("mfrac mroot msub msup munder mover".split(), 2),
    **dict.fromkeys("msubsup munderover".split(), 3),
}
_ATTRIBUTES = set(
    "mathvariant stretchy fence form accent linethickness columnalign movablelimits displaystyle".split()
)
_SMALL_SPACE = re.compile(r"[0-2](?:\.\d+)?em")

_CODE = re.compile(
    r"^```|^[ \t]*(?:def|class|function|for|while|if|elif|else)\b.*(?:\) ?[:{]|\{)[ \t]*$|\) ?\{|\);[ \t]*$|^#include"
    r"|^[ \t]*(?:for \w+ in|if|while|elif) .*:\n[ \t]+\S|^(?:def \w+\(|(?:from \S+ )?import [\w.]+$)|\w\(\)"
    r"|^(?:int|float|double|char|let|const|var) \w+(?:\[\d*\])? ?[=;(]|\b(?:print\w*|len|range|console\.log)\("
    r"|\bSELECT\b.+\bFROM\b|\w\.\w+\(|\w (?:==|!=|\+=) \S|^[ \t]*(?:end ?(?:if|while|for)|END\w*)$",
    re.MULTILINE,
)


class RichPiece(TypedDict):
    text: str
    math: NotRequired[list[Any]]  # A tree of [name, attributes, *children].
    highlight: NotRequired[str]


class RichText(TypedDict):
    pieces: list[RichPiece]
    is_code: bool


def is_code(text: str) -> bool:
    return not _COMMAND.search(text := _DELIMITED.sub("x", text[:2000])) and _CODE.search(text) is not None


def rich_text(text: str, highlights: Sequence[Highlight] = ()) -> RichText:
    code = is_code(text)
    formulas = {} if code else dict(_formulas(text))
    edges = {edge for start, end, _ in highlights for edge in (start, end)}
    edges = {edge for edge in edges if not any(start < edge < end for start, end in formulas)}
    pieces = []
    for start, end in pairwise(sorted({0, len(text), *edges}.union(*formulas))):
        piece: RichPiece = {"text": text[start:end]}
        if (start, end) in formulas:
            piece["math"] = formulas[start, end]
        if labels := [label for first, last, label in highlights if first < end and start < last]:
            piece["highlight"] = ", ".join(filter(None, dict.fromkeys(labels)))
        pieces.append(piece)
    return {"pieces": pieces, "is_code": code}


def _formulas(text: str) -> Iterator[tuple[tuple[int, int], list[Any]]]:
    found = [(match.span(), match[match.lastindex or 0]) for match in _DELIMITED.finditer(text)]
    for span, source in (found or list(_undelimited(text)))[:_MOST_FORMULAS]:
        if tree := _mathml(source):
            yield span, tree


def _undelimited(text: str) -> Iterator[tuple[tuple[int, int], str]]:
    """Students often leave the delimiters out: a line with no prose is a formula, or else a word may be."""
    for line in re.finditer(r".+", text):
        is_prose = _PROSE.search(_NOT_PROSE.sub("+", line[0]))
        for match in _TOKEN.finditer(text, *line.span()) if is_prose else [line]:
            if _COMMAND.search(match[0]) and not _PROSE.search(_NOT_PROSE.sub("+", match[0])):
                yield match.span(), match[0]


def _mathml(source: str) -> list[Any] | None:
    if len(source) > _LONGEST_FORMULA or _REFUSED.search(source):
        return None
    try:
        # A bare % is a percentage here. LaTeX would drop the rest of the line.
        return _tree(convert_to_element(re.sub(r"(?<!\\)%", r"\\%", source)))
    except Exception:  # Its errors have no common class, and any of them means "show the source".
        return None


def _tree(element: Element, depth: int = 0) -> list[Any]:
    if depth > _DEEPEST or element.tag not in _ELEMENTS or _ELEMENTS[element.tag] not in (None, len(element)):
        raise ValueError(element.tag)
    attributes = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
    if element.tag == "mspace" and _SMALL_SPACE.fullmatch(element.get("width", "")):
        attributes["width"] = element.attrib["width"]
    if element.tag == "math":
        attributes["displaystyle"] = "true"
    children: list[Any] = [_tree(child, depth + 1) for child in element]
    text = html.unescape(element.text or "")
    return [element.tag, attributes, *children] if children else [element.tag, attributes, text]
