"""A bank's HTML and MathML as text, with its formulas kept as LaTeX."""

import html
import re
from collections.abc import Callable
from xml.etree.ElementTree import Element

from markbook.errors import InputError
from markbook.formats.banks.xml_tree import parse_xml
from markbook.text.cleaning import clean, html_to_text

_MATH = re.compile(r"<((?:\w+:)?math)\b[^<>]*>(?:(?!</?\1\b).){0,50000}+</\1>", re.DOTALL)
_TEX = re.compile(r"\\\((?:(?!\\[()]).){0,2000}+\\\)|\$\$[^$]{0,2000}+\$\$", re.DOTALL)
_LAYOUTS = {
    "mfrac": r"\frac{{{0}}}{{{1}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msup": "{0}^{{{1}}}",
    "mover": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "munder": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
}


def readable(text: str, style: str) -> str:
    """`style` is the bank's word for the text's format. Only `html` promises that `<` opens a tag."""
    if style in ("plain", "plain_text"):
        return "\n".join(" ".join(line.split()) for line in text.strip().splitlines())
    if "math" in text:
        text = _MATH.sub(_math_as_html, text)
    if style != "html":
        return clean(text)
    # Hand-written HTML leaves the signs in \(a<b\) and \(c>d\) unescaped.
    text = _TEX.sub(lambda match: re.sub(r"<(?!/|(?:br|span|p)\b)", "&lt;", match[0]), text)
    return html_to_text(text)


def _math_as_html(match: re.Match[str]) -> str:
    try:
        return html.escape(formula(parse_xml(match[0], "")), quote=False)
    except InputError:
        return match[0]


def formula(math: Element) -> str:
    source = next(
        (note.text for note in math.iter("annotation") if "tex" in note.get("encoding", "").lower()), None
    )
    return rf"\({(source or _latex(math)).strip()}\)"


def _latex(element: Element) -> str:
    parts = [_latex(child) for child in element if not child.tag.startswith("annotation")]
    if not parts:
        return (element.text or "").strip()
    if element.tag in _LAYOUTS:
        return _LAYOUTS[element.tag].format(*parts, "", "")
    if element.tag == "msqrt":
        return rf"\sqrt{{{''.join(parts)}}}"
    if element.tag == "mfenced":
        return element.get("open", "(") + ",".join(parts) + element.get("close", ")")
    return {"mtable": r" \\ ", "mtr": " & "}.get(element.tag, "").join(parts)


def mixed_text(element: Element, special: Callable[[Element], str | None] = lambda _: None) -> str:
    """The text of XHTML inside XML. `special` may give HTML to stand for an element."""
    return html_to_text(_inner_html(element, special))


def _inner_html(element: Element, special: Callable[[Element], str | None]) -> str:
    pieces = [_escaped(element.text)]
    for child in element:
        markup = special(child)
        if markup is None and child.tag == "math":
            markup = html.escape(formula(child))
        elif markup is None and child.tag == "img":
            markup = f'<img alt="{html.escape(child.get("alt", ""))}">'
        elif markup is None:
            tag = "p" if child.tag == "prompt" else child.tag
            markup = f"<{tag}>{_inner_html(child, special)}</{tag}>"
        pieces += [markup, _escaped(child.tail)]
    return "".join(pieces)


def _escaped(text: str | None) -> str:
    return html.escape(re.sub(r"\s+", " ", text or ""))


def pictures(source: Element | str | None) -> str | None:
    """What stands in the text for each picture, a line each. A platform's download may leave these out."""
    if source is None:
        return None
    markup = source if isinstance(source, str) else "".join(source.itertext())
    tags = re.findall(r"(?i)<img\b[^<>]*>", markup)
    if not isinstance(source, str):
        tags += [f'<img alt="{html.escape(one.get("alt", ""))}">' for one in source.iter("img")]
    return "\n".join(map(html_to_text, tags)) or None
