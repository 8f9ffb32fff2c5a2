"""Ids for questions that came without one."""

import hashlib
import html
import re
import unicodedata

from markbook.tables.cells import shorten

# `Q1`, `3`, `2b`, `Question 4.1`, `第3题`: a question's label, not its wording.
LABEL = re.compile(
    r"(?:q|qu|question|item|i|task|frage|aufgabe|第|题)?[\s._#-]*\d{1,4}(?:[._]\d{1,3})*"
    r"(?:\s?\(?[a-z]\)?)?题?",
    re.IGNORECASE,
)
# Ours, made from a text, and those of Canvas's question banks.
_HASHED = re.compile(r"(?:q[0-9a-f]{10}(?:-[0-9a-f]{10})?|[gi][0-9a-f]{32})(?:-\d+)?")
# Moodle's reports write italics as _word_ and a picture as [description].
_DECORATION = str.maketrans("‘’“”", "''\"\"", "_[]")


def text_key(text: str) -> str:
    """Equal for two copies of a question that differ in case, spacing or the length of a blank."""
    text = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    return re.sub(r"_+", "_", "".join(text.split()))


def plain_wording(text: str) -> str:
    """Also without the quotes and the closing punctuation in which two copies of a question may differ."""
    return text_key(text).translate(_DECORATION).rstrip(":.?!*。")


def wording_key(text: str) -> str:
    """Equal for two copies of a question. Empty for a label such as `Q1`, which any quiz may have."""
    return "" if LABEL.fullmatch(text.strip()) else plain_wording(text)


def id_from_text(text: str) -> str:
    """The same text gets the same id in any file and row order.

    The leading letter keeps a spreadsheet from turning an id such as 12e45678 into a number.
    """
    if LABEL.fullmatch(text.strip()):
        return text.strip()
    # Case is kept: `CO` and `Co` are different questions.
    words = " ".join(unicodedata.normalize("NFC", text).split())
    return "q" + hashlib.sha256(words.encode(errors="replace")).hexdigest()[:10]


def name_to_show(question_id: str, text: str | None) -> str:
    """A hashed id means nothing to a teacher, so the text's beginning stands for it."""
    if text and _HASHED.fullmatch(question_id):
        return shorten(" ".join(text.split()), 30)
    return question_id
