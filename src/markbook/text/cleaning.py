"""From what a platform stored to what the student wrote, and the tidied text that the encoders read."""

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
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵃᵇᶜᵈᵉᶠᵍʰʲᵏˡᵐᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂᵅᵝᵞᵟᶿ"
_SCRIPTS = re.compile(f"([{_RAISED}]+)|([₀-₎ₐ-ₜᵢ-ᵪⱼ]+)")
_SCRIPT_TAG = re.compile(rf"<(su[pb]){_ATTRIBUTES}\s*>([^<>]{{1,60}})</\1>", re.IGNORECASE)
_ONE_SYMBOL = re.compile(r"[-+−]?\d+|\d*[-+−]|[^\W\d]|\([^()]*\)")
_INDENTED = re.compile(r"\S[^\S\n]*+\n(?:[^\S\n]*+\n)*+[^\S\n]++\S")
_STATEMENT = re.compile(
    r"^[^\S\n]*+(?:(?:def|class|for|while|if|elif|else|try|with)\b.*:|\w++:|.*[{}]|[\w.]++\(.*\);?"
    r"|[\w.\[\]]++ ?(?:[-+*/:]?=|<-|←).*|(?i:end ?(?:if|for|while)|return\b.{0,40}))[^\S\n]*+$",
    re.MULTILINE,
)
_FRACTION = re.compile("(?<=\\d)(?=[¼-¾⅐-⅞])")
_SPACE_BY_HAN = re.compile(r"(?<=[\u3400-\u9fff]) | (?=[\u3400-\u9fff])")
_PUNCTUATION = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "⁄": "/", "。": "."} | dict.fromkeys("−–\u2010\u2012", "-")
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
            stripped = _tidy(_TAG.sub(_tag_text, _SCRIPT_TAG.sub(_script_tag_text, text)))
            # Tags with nothing in them are an empty editor, or else the answer to a question about HTML.
            if stripped or {name for _, name in tags} <= {"p", "br", "div", "span"}:
                return stripped if not _is_only_tag(text) else text.strip()
    return _tidy(text)


def html_to_text(markup: str) -> str:
    """Text of something known to be HTML. An image leaves its formula or description."""
    return _tidy(_ANY_TAG.sub(_tag_text, _SCRIPT_TAG.sub(_script_tag_text, _HIDDEN.sub("", markup))))


@memoised(65536)
def fold(text: str) -> str:
    """The text without markup, case, width, spacing or a final full stop."""
    return plain(text).casefold()


def plain(text: str) -> str:
    """`fold`, but with case kept."""
    text = one_line(clean(text))
    return text.rstrip(". ") or text


def one_line(text: str) -> str:
    """The text with single spaces, and with one way of writing each character."""
    if text.isascii():  # Most answers are, and nothing below would change them.
        return " ".join(text.split())
    # NFKC alone would turn 10² into 102, 2ⁿ into 2n, and 1½ into 11/2.
    text = _SCRIPTS.sub(_script_text, _FRACTION.sub(" ", _INVISIBLE.sub("", text)))
    text = unicodedata.normalize("NFKC", re.sub(r"(?<=\d)( ?)[º˚]", r"\1°", text)).translate(_PUNCTUATION)
    return _SPACE_BY_HAN.sub("", " ".join(text.split()))


def is_indented_code(text: str) -> bool:
    return "\n" in text and bool(_INDENTED.search(text) and _STATEMENT.search(text))


def _script_text(match: re.Match[str]) -> str:
    return _scripted(match, unicodedata.normalize("NFKC", match[0]), is_raised=bool(match[1]))


def _script_tag_text(match: re.Match[str]) -> str:
    return _scripted(match, html.unescape(match[2]).strip(), is_raised=match[1].lower() == "sup")


def _scripted(match: re.Match[str], script: str, *, is_raised: bool) -> str:
    """A superscript or subscript on the line. H₂O is H2O, as people type it, but 101₂ is not 1012."""
    before, after = (
        match.string[match.start() - 1 : match.start()],
        match.string[match.end() : match.end() + 1],
    )
    if not script or (is_raised and script in ("st", "nd", "rd", "th") and before.isdigit()):
        return script
    if not is_raised and script.isdigit() and not before.isdigit() and not after.isdigit():
        return script
    is_whole = _ONE_SYMBOL.fullmatch(script) and not after.isdecimal()
    return ("^" if is_raised else "_") + (script if is_whole else f"({script})")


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
    if is_indented_code(text):
        return "\n".join(line.rstrip().replace("\xa0", " ") for line in text.splitlines() if line.strip())
    lines = (" ".join(line.split()) for line in text.splitlines())
    return "\n".join(line for line in lines if line)
