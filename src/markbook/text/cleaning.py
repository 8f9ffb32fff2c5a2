"""From what a platform stored to what the student wrote, and the key under which answers are equal."""

import html
import re
import unicodedata

from markbook.text.memos import memoised

_BLOCKS = "p|div|br|hr|li|ul|ol|tr|td|th|table|tbody|thead|h[1-6]|blockquote|pre"
_INLINE = "a|b|i|u|s|em|strong|span|font|sub|sup|code|tt|small|big|strike|mark|img|o:p|html|body|script|style"
# Attributes must have values, which keeps `a<b and c>d` from being a <b> tag.
_ATTRIBUTES = r"""(?:\s+[\w:-]+\s*=\s*(?:"[^"<]*+"|'[^'<]*+'|[^\s"'<>]++))*+"""
_TAG = re.compile(rf"<(/?)({_BLOCKS}|{_INLINE}){_ATTRIBUTES}\s*/?>", re.IGNORECASE)
_ANY_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)(?:\s[^<>]*+)?/?>")
_BLOCK = re.compile(_BLOCKS, re.IGNORECASE)
_HIDDEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b[^<>]*+>.*?(?:</\1\s*>|\Z)", re.I | re.DOTALL)
_ALT = re.compile(r"""\b(?:data-equation-content|alt)\s*=\s*(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\x7f\u00ad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻]+")
_FRACTION = re.compile("(?<=\\d)(?=[¼-¾⅐-⅞])")
_SPACE_BY_HAN = re.compile(r"(?<=[\u3400-\u9fff]) | (?=[\u3400-\u9fff])")
_PUNCTUATION = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "−": "-", "–": "-", "⁄": "/", "。": "."}
)


def clean(text: str) -> str:
    """Text without markup, for a cell that may or may not be HTML.

    Only tags that an editor would have written are removed, so `x<y and y>z`, `List<int>` and an answer
    about the `<p>` tag keep every character.
    """
    if "<" in text:
        tags = [(match[1], match[2].lower()) for match in _TAG.finditer(text)]
        closed = {name for slash, name in tags if slash} & {name for slash, name in tags if not slash}
        if closed or any(name in ("br", "img") for _, name in tags):
            stripped = _tidy(_TAG.sub(_tag_text, text))
            # Tags with nothing in them are an empty editor, or else the answer to a question about HTML.
            if stripped or {name for _, name in tags} <= {"p", "br", "div", "span"}:
                return stripped if not _is_only_tag(text) else text.strip()
    return _tidy(text)


def html_to_text(markup: str) -> str:
    """Text of something known to be HTML. An image leaves its formula or description."""
    return _tidy(_ANY_TAG.sub(_tag_text, _HIDDEN.sub("", markup)))


@memoised(65536)
def fold(text: str) -> str:
    """The key under which answers are equal: markup, case, width, spacing and a final full stop are ignored."""
    return plain(text).casefold()


def plain(text: str) -> str:
    """`fold`, but with case kept."""
    text = clean(text)
    if text.isascii():  # Most answers are, and nothing below would change them.
        text = " ".join(text.split())
    else:
        # NFKC alone would turn 10² into 102, and 1½ into 11/2.
        text = _SUPERSCRIPTS.sub(lambda match: "^" + match[0], _FRACTION.sub(" ", text))
        text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
        text = _SPACE_BY_HAN.sub("", " ".join(text.split()))
    return text.rstrip(". ") or text


def _is_only_tag(text: str) -> bool:
    return _TAG.fullmatch(text.strip()) is not None and not text.strip().lower().startswith("<img ")


def _tag_text(match: re.Match[str]) -> str:
    closing, name = match[1], match[2].lower()
    if name == "img":
        alt = _ALT.search(match[0])
        return f" {(alt and (alt[1] or alt[2])) or '[image]'} "
    if name == "sup" and not closing:
        return "^"
    return "\n" if _BLOCK.fullmatch(name) else ""


def _tidy(text: str) -> str:
    text = _INVISIBLE.sub("", _ENTITY.sub(lambda match: html.unescape(match[0]), text))
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(line for line in lines if line)
