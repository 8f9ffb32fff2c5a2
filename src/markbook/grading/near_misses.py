"""Answers that are a right answer with a small change, which similarity cannot weigh.

The answer is aligned, word by word, with each reference and with each answer that got full marks. Where it is
nearly a copy of one, whatever was swapped, moved or wrapped round it may decide the mark. No list says which words
decide: all do, but for articles and the like, and for those that another right answer has in the same place.
"""

import re
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from markbook.text.memos import memoised
from markbook.text.negation import denial_spans
from markbook.text.quantities import quantities

CODES = 1024  # So few that hundreds of words share each.
_NUMBERS = 100  # The codes from 1 to this are those of numbers, and 0 is that of a denial.
_LONGEST = 300  # words that are aligned
_NEAREST = 12  # answers with full marks that are compared with each answer

_WORD = re.compile(
    r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|\d+(?:[.,]\d+)*|[^\W\d\u3040-\u30ff\u3400-\u9fff]+(?:'[a-z]+)?"
    r"|[+*=<>^%&|≠≤≥]|(?<![a-z])[-/]|[-/](?![a-z])"
)
_EMPTY = frozenset(
    "a an the is are was were be been being am it its it's they their they're them this that that's these those which"
    " has have had do does did will would you your we our i also just very then there 的 地 得 了 着 是 吗 呢"
    " 啊 吧 它 其 这 那 就 也 会".split()
)
# What an answer may begin or end with, and say no more than it did.
_LEAD_IN = frozenset(
    "because since as so well answer think believe of by to in and yes 因 为 由 于 所 以 答 案 我 认 觉".split()
)
_ENDING = re.compile(r"(?<=...)(?:ies|ied|ing|ed|es|ly|(?<!s)s|e|y)$")
_DENIED = "¬"  # Stands for any word that denies.

Outline = tuple[int, ...]


class Change(NamedTuple):
    kind: str  # "denied", "swapped", "moved" or "added"
    given: str = ""  # The answer's words, and
    wanted: str = ""  # those in whose place they stand, if the right answer is a reference.


class _Words(NamedTuple):
    text: str
    spans: tuple[tuple[int, int], ...]
    stems: tuple[str, ...]

    def quote(self, first: int, last: int) -> str:
        return self.text[self.spans[first][0] : self.spans[last - 1][1]] if self.spans else ""


def stem(word: str) -> str:
    """Without an English inflection, and nothing more: chloride is not chlorine."""
    return _ENDING.sub("", word.lower().removesuffix("'s"))


def outline(text: str) -> Outline:
    """A code for each word: enough to align answers with, and too little to read. A saved grader holds these."""
    return tuple(map(_code, _words(text).stems))


class RightAnswers:
    """One question's references, and the outlines of its answers that got full marks."""

    def __init__(self, question: str, references: Sequence[str], rewarded: Sequence[Outline]) -> None:
        self._asked = {*_words(question).stems, *map(stem, _LEAD_IN)} - {_DENIED}
        self._references = [_words(reference) for reference in references]
        self._has_no_numbers = bool(references) and not any(map(quantities, references))
        self._rewarded = [self._without_asides(found) for found in rewarded if found]
        self._pairs = {pair for words in self._references for pair in _pairs(outline(words.text))}
        self._holds = np.zeros((CODES, len(self._rewarded)), np.uint8)
        for at, codes in enumerate(self._rewarded):
            self._holds[list(codes), at] = 1
        self._sizes = self._holds.sum(0)

    def change_in(self, answer: str, *, only_references: bool = False) -> tuple[Change, bool] | None:
        """What may decide the mark, and whether the right answer that it was changed from is a reference."""
        given, codes = _words(answer), self._without_asides(outline(answer))
        nearest = self._nearest(codes)
        if codes in nearest or any(given.stems == words.stems for words in self._references):
            return None
        pairs = self._pairs.union(*map(_pairs, nearest))
        around = _pairs(codes)
        is_vouched = [before in pairs and after in pairs for before, after in pairwise(around)]
        for words in self._references:
            if change := self._change(given, given.stems, words.stems, _DENIED, is_vouched, words):
                return change, True
        for right in () if only_references else nearest:
            if change := self._change(given, codes, right, _code(_DENIED), is_vouched, _words("")):
                return change, False
        return None

    def _without_asides(self, codes: Outline) -> Outline:
        """Where no reference has a number, one in a whole sentence is an aside, and any other would do."""
        if not self._has_no_numbers or len(codes) < 6:
            return codes
        return tuple(1 if 0 < code <= _NUMBERS else code for code in codes)

    def _nearest(self, codes: Outline) -> list[Outline]:
        if len(self._rewarded) <= _NEAREST:
            return list(self._rewarded)
        shared = self._holds[list(set(codes))].sum(0)
        order = np.argsort(-(shared / (self._sizes + len(set(codes)))), kind="stable")
        return [self._rewarded[at] for at in order[:_NEAREST]]

    def _change(
        self,
        words: _Words,
        given: Sequence[Hashable],
        right: Sequence[Hashable],
        denied: Hashable,
        is_vouched: list[bool],
        reference: _Words,
    ) -> Change | None:
        shared = len(set(given) & set(right))
        if not shared or 2 * shared < min(len(set(given)), len(set(right))):
            return None
        steps = SequenceMatcher(None, right, given, autojunk=False).get_opcodes()
        kept = sum(end - start for kind, start, end, _, _ in steps if kind == "equal")
        of_right, of_given = kept / len(right), kept / len(given)
        swaps = [step for step in steps if step[0] == "replace"]
        # Nearly a copy: of all of it, with little else; or of a stretch of it; or a phrase with one word changed.
        is_copy = (
            (of_right >= 0.7 and of_given >= 0.6)
            or (of_right >= 0.8 and kept >= 5)
            or (of_given >= 0.8 and kept >= 5)
            or (len(swaps) == 1 and max(len(right), len(given)) - kept <= min(kept, 2) and of_given >= 0.5)
        )
        if given.count(denied) != right.count(denied):
            beyond = len(given) - kept - given.count(denied)
            is_whole = kept >= len(right) - right.count(denied)
            if (is_copy and of_right >= 0.6) or (is_whole and beyond <= 4):
                return Change("denied")
        if is_copy:
            for _, start, end, first, last in swaps:
                if not all(is_vouched[first:last]):
                    return Change("swapped", words.quote(first, last), reference.quote(start, end))
        is_same_words = shared >= 0.8 * len(set(right)) and shared >= 0.8 * len(set(given))
        if is_same_words and kept < shared and not all(is_vouched):
            return Change("moved")
        if kept == len(right) >= 3 and len(given) <= 2 * kept + 4:
            new = [
                at
                for kind, _, _, first, last in steps
                if kind == "insert"
                for at in range(first, last)
                if not is_vouched[at] and words.stems[at] not in self._asked
            ]
            if new:
                return Change("added", words.quote(new[0], next(at for at in new if at + 1 not in new) + 1))
        return None


@memoised(65536)
def _words(text: str) -> _Words:
    places, stems = [], []
    spans = denial_spans(text.lower())
    for match in _WORD.finditer(text):
        word, span = match[0], next((span for span in spans if span[0] <= match.start() < span[1]), None)
        # "Bulb A is lit" and "vitamin A": there it is a name, and no article.
        is_name = word.lower() == "a" and re.match(
            r"$|[^\w ]| (?:is|and|or|are|was|has|will|in|to)\b", text[match.end() :][:6]
        )
        if span and match.start() > span[0]:
            continue
        if span or is_name or word.lower() not in _EMPTY:
            places.append(match.span())
            stems.append(_DENIED if span else stem(word))
        if len(stems) == _LONGEST:
            break
    return _Words(text, tuple(places), tuple(stems))


def _code(word: str) -> int:
    if word == _DENIED:
        return 0
    hashed = crc32(word.encode(errors="replace"))
    return 1 + (hashed % _NUMBERS if word[0].isdigit() else _NUMBERS + hashed % (CODES - _NUMBERS - 1))


def _pairs(codes: Outline) -> list[tuple[int, int]]:
    return list(pairwise((-1, *codes, -1)))
