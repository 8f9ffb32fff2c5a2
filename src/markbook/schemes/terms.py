"""An answer or a phrase as terms in clauses, and whether two terms are the same word."""

import re
from collections.abc import Collection
from typing import NamedTuple

import regex

from markbook.text import words
from markbook.text.memos import memoised
from markbook.text.negation import denial_spans
from markbook.text.rarity import zipf
from markbook.text.tokens import tokens

_WORD = regex.compile(
    r"[\u3400-\u9fff]+|\d+(?:[.,]\d+)*(?![^\W\u3400-\u9fff])|[^\W\u3400-\u9fff]+(?:['’][a-z]+)?"
)
_SENTENCE_END = re.compile(r"[.!?\n。！？;；]")
_CLAUSE_END = re.compile(r"[,:，：、=()（）]|\s[-–—/&+]\s|\s{2}")
_LINKS = frozenset(
    "and so because but or which then therefore meaning means also while whereas since plus "
    "和 并且 而且 所以 因为 但是 但 或 或者 以及 从而 因此 还有".split()
)
# "It does not say how much" denies nothing about how much.
_ENDS_NEGATION = frozenset("how what which whether if when where why who".split())
_LACKS = re.compile(r"\b(?:lack(?:s|ing|ed)?|non|instead of|rather than)\b|缺[乏少]")
_DENIES_ALL = re.compile(r"\b(?:false|untrue|wrong|myth|lie|not (?:true|the case)) that\b")
_SCOPE = 5  # words

_UP = "increase rise rose risen raise higher high more greater great bigger big larger large grow grew up gain lots"
_DOWN = (
    "decrease fall fell drop lower low less fewer smaller small reduce decline down shrink cut little tiny"
)
_UP_ZH = "增加 增大 增多 升高 上升 提高 变大 变多 充足 丰富 众多 多 很多 大 高 丰沛"
_DOWN_ZH = "减少 减小 降低 下降 变小 变少 少 很少 小 低 匮乏 稀少 不足 缺乏"
# These go one way too, but also say what it is that changes.
_TELLING = dict.fromkeys(
    ("faster", "quicker", "stronger", "hotter", "warmer", "longer", "快"), 1
) | dict.fromkeys(("slower", "weaker", "colder", "cooler", "shorter", "慢"), -1)

_DERIVATION = re.compile(
    r"(?<=....)(?:ification|ation|ion|ness|ment|it|ism|ist|iv|al|er|est|enc|ent|if|ic|i)$"
)
_VARIANTS = ((r"[ao]e(?=[a-z]{3})", "e"), (r"iz", "is"), (r"our\b", "or"), (r"ph", "f"), (r"tre\b", "ter"))
_SOUNDS = ((r"c(?=[eiy])|z", "s"), (r"ck|ch|[cq]", "k"), (r"(?<=.)[aeiouyhw]", ""), (r"(.)\1+", r"\1"))
_REAL_WORD = 2.2  # Zipf. A rarer one may well be a slip.


class SchemeTerm(NamedTuple):
    word: str
    start: int
    end: int
    clause: int
    sentence: int
    is_negated: bool
    is_negation: bool


def terms_of(text: str) -> list[SchemeTerm]:
    """The words of a lower-case text. Those that only link clauses are left out."""
    negations = [*denial_spans(text), *(match.span() for match in _LACKS.finditer(text))]
    denied_from = denial.end() if (denial := _DENIES_ALL.search(text)) else len(text)
    found: list[SchemeTerm] = []
    clause = sentence = scope = last = 0
    for word, start in _words(text):
        gap, last = text[last:start], start + len(word)
        ends_sentence = _SENTENCE_END.search(gap)
        if ends_sentence or _CLAUSE_END.search(gap) or word in _LINKS or (gap and word > "\u3400"):
            clause += bool(found) and found[-1].clause == clause
            sentence += bool(ends_sentence)
            scope *= word == "or"
        if word in _LINKS or (word == "longer" and scope == _SCOPE):
            continue
        is_negation = any(first < last and start < end for first, end in negations)
        scope *= word not in _ENDS_NEGATION
        found.append(
            SchemeTerm(word, start, last, clause, sentence, scope > 0 or start >= denied_from, is_negation)
        )
        scope = _SCOPE if is_negation else max(0, scope - 1)
    return found


def _words(text: str) -> list[tuple[str, int]]:
    found = []
    for match in _WORD.finditer(text):
        start = match.start()
        for word in tokens(match[0]) if "\u3400" <= match[0][0] <= "\u9fff" else [match[0]]:
            found.append((word, start))
            start += len(word)
    return found


@memoised(65536)
def stem(word: str) -> str:
    """The stem of the word in one of the spellings that English allows."""
    if word[0].isdigit():
        return word.replace(",", "")
    for pattern, plain in _VARIANTS:
        word = re.sub(pattern, plain, word)
    return words.stem(word)


@memoised(65536)
def root(word: str) -> str:
    """Shared by "personify" and "personification", but not by "nitrate" and "nitrite"."""
    return stem(word) if word.endswith(("ite", "ites")) else _DERIVATION.sub("", stem(word))


_DIRECTIONS = {stem(word): 1 for word in f"{_UP} {_UP_ZH}".split()} | {
    stem(word): -1 for word in f"{_DOWN} {_DOWN_ZH}".split()
}


def is_direction(word: str) -> bool:
    """Whether a word says only that something is, or becomes, more or less."""
    return stem(word) in _DIRECTIONS


def direction_of(word: str) -> int:
    """1 for more, -1 for less, or 0. Embeddings cannot tell these apart."""
    return _DIRECTIONS.get(stem(word)) or _TELLING.get(word, 0)


@memoised(65536)
def rarity(word: str, language: str) -> float:
    """From near 0 for "the", through 1 for an uncommon word, to 1.4 for a technical term."""
    if word[0].isdigit():
        return 1.2
    if language == "other":
        return words.weight_of(word, language)
    return min(1.4, max(0.05, (7.0 - zipf(word, language)) / 3.3))


def meant_by(word: str, known: Collection[str], is_phonetic: bool) -> str | None:
    """The known word that this is a misspelling of. A word in its own right, such as "nitrite", is none."""
    if len(word) < 4 or not (word.isascii() and word.isalpha()):
        return None
    found = []
    for other in known:
        if len(other) >= 4 and other.isalpha() and abs(len(other) - len(word)) <= 4:
            slips = min(words.slips(word, other), words.slips(stem(word), stem(other)) + 0.5)
            slips += 9 * (word[0] != other[0])
            allowed = 1.5 + (len(other) >= 8) + (is_phonetic and len(other) >= 10)
            if slips <= allowed or (len(other) >= 6 - 2 * is_phonetic and _sound(word) == _sound(other)):
                found.append((slips, other))
    return min(found)[1] if found and zipf(word, "en") < _REAL_WORD else None


def _sound(word: str) -> str:
    for pattern, sound in (("ph", "f"), *_SOUNDS):
        word = re.sub(pattern, sound, word)
    return word
