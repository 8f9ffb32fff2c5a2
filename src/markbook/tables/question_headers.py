"""What a column's header says of a question: its label, wording and maximum, and which part of it the column holds."""

import re
from typing import NamedTuple

from markbook.tables.headers import header_key
from markbook.tables.identifiers import LABEL

_MARK = "scores?|marks?|points?|pts?|grade|punkte|nota|得分|分数|评分|成绩"
# In the order in which they are tried: `Max score` is no score, and `Correct answer` no answer.
_PARTS = {
    "max_score": f"(?:max(?:imum|imal)?|full|possible|available)(?:{_MARK})?"
    f"|(?:{_MARK})(?:possible|available|max)|poss|outof|满分|分值",
    "reference": "(?:answer|pri(?:mary)?)?key|(?:correct|right|model)(?:answer|response)|正确答案|标准答案|参考答案",
    "score": f"(?:{_MARK})(?:earned|awarded)?|earned(?:{_MARK})?",
    "answer": "answer|response|答案|回答|作答",
}
_AFFIXES = {part: re.compile(f"(?:{words})(.*)|(.+?)(?:{words})") for part, words in _PARTS.items()}
_AMOUNT = r"\d{1,4}(?:[.,]\d+)?"
_UNIT = "marks?|points?|pts?|分"
_MAXIMUM = re.compile(
    rf"(?P<gap>\s*)(?:[(（\[]\s*(?P<word>/|out of|max\.?:?|满分)?\s*"
    rf"(?P<inside>{_AMOUNT})\s*(?P<unit>{_UNIT})?\s*[)）\]]"
    rf"|(?:/|(?P<words>\bout of))\s*(?P<after>{_AMOUNT}))$",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"((?:Q|Question )?\d{1,3}[a-z]?)(?:、|[.．:：)](?!\d))\s*(\S.*)", re.I | re.DOTALL)
_COMMANDS = (
    "what|why|how|which|when|where|who|name(?! of)|describe|explain|state|give|define|list|calculate|find|solve|write"
    "|compare|suggest|identify|complete|draw|discuss|evaluate|outline|show|work out|translate|simplify|choose|select"
)
_ASKS = re.compile(
    rf"(?i)\w.*[?？]|__|^(?:{_COMMANDS}) \S|什么|为何|如何|哪|^(?:请|简述|写出|说明|解释|计算)"
)


class Header(NamedTuple):
    label: str  # `Q1` or `2b`; empty if it has none
    text: str
    maximum: float | None


def read_header(header: str) -> Header:
    """`1: Speed (2.0 pts)`, `Plants /2`, `第1题（2分）` and the like."""
    rest, maximum = without_maximum(header)
    if LABEL.fullmatch(rest):
        return Header(rest, "", maximum)
    if match := _NUMBERED.fullmatch(rest):
        return Header(match[1], match[2], maximum)
    start, _, text = rest.partition(": ")
    label, own = without_maximum(start)
    if text and LABEL.fullmatch(label):
        return Header(label, text, own if maximum is None else maximum)
    return Header("", rest, maximum)


def without_maximum(header: str) -> tuple[str, float | None]:
    """`Work out 3/4`, `Simplify x/2`, `Find f(2)` and `Hastings (1066)` end in no maximum."""
    if match := _MAXIMUM.search(header, max(0, len(header) - 30)):
        rest, maximum = header[: match.start()], float((match["inside"] or match["after"]).replace(",", "."))
        is_stated = (
            match["unit"]
            or match["word"]
            or not rest
            or LABEL.fullmatch(rest)
            or split_part(rest)[0] == "score"
        )
        ends_a_title = re.search(r"(?:[^\W\d]{3}|[\u3400-\u9fff]|[?？.。])$", rest) and (
            match["gap"] or not asks(rest) or rest[-1] in "?？"
        )
        if is_stated or (ends_a_title and maximum <= 100):
            return rest, maximum
    return header, None


def bare_amount(cell: str) -> str:
    """The number in `/3`, `(3)` or `3 marks`. Any other cell stays as it is."""
    found = re.fullmatch(rf"(?i)[/(（\[ ]*({_AMOUNT}) ?(?:{_UNIT})?[)）\]]?", cell)
    return found[1] if found else cell


def is_label(cell: str) -> bool:
    return len(cell) < 40 and bool(LABEL.fullmatch(without_maximum(cell)[0]))


def asks(text: str) -> bool:
    """Whether it is worded as a question or an instruction."""
    return bool(_ASKS.search(text[:100] + text[100:][-200:]))


def split_part(header: str) -> tuple[str, str]:
    """The part of a question that the header names, or "", and the key of the rest: `Q1 mark` is the score of `q1`."""
    key = header_key(header[:400])
    for part, words in _PARTS.items():
        if re.fullmatch(words, key):
            return part, ""
    for part, affix in _AFFIXES.items():
        if match := affix.fullmatch(key):
            return part, match[1] or match[2]
    return "", key


def part_named(header: str) -> str:
    """The part of a question, if the header names nothing else."""
    part, rest = split_part(without_maximum(header.strip())[0])
    return "" if rest else part
