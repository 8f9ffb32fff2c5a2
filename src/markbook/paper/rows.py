"""Lines in reading order, and the question number with which a row may begin."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from markbook.paper.values import Box, Line
from markbook.tables.questions import Question

NAME_LABEL = re.compile(
    r"^\W*(?:(?:full|first|last|family|given|your|student'?s?|pupil|candidate|roll)\s*)?"
    r"(?:(?:sur|fore)?name|number|no\.?|id)\s*(?:[:：]|$)|姓\s*名|学\s*号|考\s*号",
    re.IGNORECASE,
)
_WORD = r"(?:q(?:uestion|n)?|ans(?:wer)?|no|ex(?:ercise)?|problem|task|第|问题|题)"
_NUMBER = r"\d{1,3}|[一二三四五六七八九十]{1,3}(?=[、.题])"
_SUBPART = r"[\s._-]{0,2}\(?(?:(?:[a-h]\)?\s?\(?)?(?:iv|vi?|i{1,3})|[a-h])\b\)?"
_STOP = r"\s?(?:[.,:;)\]、题/]+|-(?!\d))"
_LABELS = [  # The longest first.
    re.compile(
        rf"[^\w−-]{{0,2}}(?P<word>{_WORD}[\s._#-]*)?(?P<number>{_NUMBER})(?P<part>{part})(?P<stop>{_STOP})?\s*",
        re.IGNORECASE,
    )
    for part in (rf"\.\d{{1,2}}(?:{_SUBPART})?", _SUBPART, "")
]
_PART = re.compile(r"\(?([a-h]|iv|vi?|i{1,3})[.)]\s*")
_CHINESE = re.compile(r"[\u3000-\u9fff\uff00-\uffef]")


@dataclass(frozen=True)
class Numeral:
    key: str  # As in "12" or "3b". A part alone, as in "b", begins with no digit.
    length: int  # Of the text that it takes up.
    marked: bool  # Set off by a word or a stop, as a number within a sentence is not.


@dataclass(frozen=True)
class TextRow:
    lines: tuple[Line, ...]

    @cached_property
    def text(self) -> str:
        return joined((line.text for line in self.lines), " ")

    @cached_property
    def box(self) -> Box:
        return around(line.box for line in self.lines)

    @cached_property
    def label(self) -> Numeral | None:
        return label_in(self.text)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


def joined(texts: Iterable[str], space: str) -> str:
    """Chinese runs on with no space."""
    whole = ""
    for text in texts:
        whole += text if not whole or (_CHINESE.match(whole[-1]) and _CHINESE.match(text)) else space + text
    return whole


def rows_of(lines: Iterable[Line]) -> list[TextRow]:
    """Lines that stand side by side are one row. The longest lines found the rows, and short ones join the nearest."""
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.box.left - line.box.right):
        beside = [row for row in rows if all(_is_beside(line.box, other.box) for other in row)]
        if beside:
            min(beside, key=lambda row: abs(row[0].box.middle - line.box.middle)).append(line)
        else:
            rows.append([line])
    rows.sort(key=lambda row: row[0].box.middle)
    return [TextRow(tuple(sorted(row, key=lambda line: line.box.left))) for row in rows]


def _is_beside(one: Box, other: Box) -> bool:
    shared = min(one.right, other.right) - max(one.left, other.left)
    narrower = min(one.right - one.left, other.right - other.left)
    return abs(one.middle - other.middle) < 0.6 * max(one.height, other.height) and shared < 0.6 * narrower


def label_in(text: str, keys: Collection[str] = ()) -> Numeral | None:
    """In "2.5" or "2 b", what follows the 2 is the answer, unless one of `keys` has it as a part."""
    labels = _labels(text)
    return next((label for label in labels if label.key in keys), labels[-1]) if labels else None


def _labels(text: str) -> list[Numeral]:
    plain = "".join(unicodedata.normalize("NFKC", character)[:1] for character in text[:24])
    labels = []
    for found in filter(None, (pattern.match(plain) for pattern in _LABELS)):
        part = re.sub(r"[^\w.]|_|\.(?!\d)", "", found["part"]).lower()
        is_decimal = found[0][-1] in ".,/:" and plain[found.end() : found.end() + 1].isdigit()
        marked = bool(found["word"] or part or plain[0] != text[0] or (found["stop"] and not is_decimal))
        labels.append(Numeral(_arabic(found["number"]) + part, found.end(), marked))
    if not labels and (alone := _PART.match(plain)):
        labels.append(Numeral(alone[1], alone.end(), True))
    return labels


def keys_of(questions: Sequence[Question]) -> list[str]:
    """The number that a student would write for each: that in its id, or else its place in the list."""
    labels = [_labels(re.sub(r"^\D+(?=\d)", "", question.id) + ".") for question in questions]
    keys = [
        found[0].key
        for found, one in zip(labels, questions, strict=True)
        if found and not re.search(r"\d{4}|.{16}", one.id)
    ]
    return keys if len(set(keys)) == len(questions) else [str(place + 1) for place in range(len(questions))]


def squashed(text: str) -> str:
    """Letters and digits alone, as spaces and stops are often misread."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def _arabic(number: str) -> str:
    if number[0].isdigit():
        return number.lstrip("0") or "0"
    tens, ten, units = number.rpartition("十")
    return str(
        10 * (" 一二三四五六七八九".find(tens or "一") if ten else 0)
        + " 一二三四五六七八九".find(units[:1] or " ")
    )
