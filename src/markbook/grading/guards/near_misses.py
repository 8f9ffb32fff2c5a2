"""Answers that are a right answer with a small change, which similarity cannot weigh.

The answer is aligned, word by word, with each reference and with each answer that got full marks. Where it is
nearly a copy of one, whatever was swapped, moved or wrapped round it may decide the mark. No list says which words
decide: all do, but for articles and the like, and for those that another right answer has in the same place.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from markbook.grading.question import ASKS_FOR_ORDER
from markbook.text.memos import memoised
from markbook.text.negation import denial_spans
from markbook.text.quantities import quantities
from markbook.text.words import grammar_in, stem

# Saved graders hold outlines, so the codes and what counts as a word are a stored format.
_CODES = 1024  # So few that dozens of everyday words share each.
_NUMBERS = 100  # The codes from 1 to this are those of numbers, and 0 is that of a denial.
_DENIED = "¬"  # Stands for any word that denies.
_LONGEST = 1000  # words that are aligned
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f"  # In these scripts each character is a word.
_WORD = re.compile(
    rf"[{_UNSPACED}]|\d+(?:[.,]\d+)*|[^\W\d{_UNSPACED}]+(?:'[a-z]+)?|[+*=<>^%&|≠≤≥]|(?<![a-z])[-/]|[-/](?![a-z])"
)
_EMPTY = frozenset(
    "a an the is are was were be been being am it its it's they their they're them this that that's these those"
    " which has have had do does did will would you your we our i also just very then there"
    " 的 地 得 了 着 是 吗 呢 啊 吧 它 其 这 那 就 也 会".split()
)
_DERIVED = re.compile(r"(?<=....)(?:er|ion)$")  # "High" does for "higher", and "vibrates" for "vibration".
# One of these does for another.
_LINKS, _LINK = frozenset("of for by with in on at as when if since because".split()), "of"
# In "bulb A is lit" and "vitamin A" it is a name, and no article.
_AFTER_NAME = re.compile(r"$|[^\w ]| (?:is|and|or|are|was|has|will|in|to)\b")

_NEAREST = 12  # answers with full marks that are compared with each answer
# What may be put before or after an answer, and say no more than it did.
_LEAD_IN = (
    "because since as so well answer think believe of by to in and yes when 因 为 由 于 所 以 答 案 我 认 觉"
)
_REPLIES_NO = re.compile(r"(?i)(?:^|\b(?:chose|said|say|is) )no\b ?(?:[,.;:]|because\b|it\b)")
_BETWEEN_ITEMS = re.compile(r"[,;、.&]|\b(?:and|or)\b|[和与及或]")

Outline = tuple[int, ...]


class NearMiss(NamedTuple):
    kind: str  # "denied", "swapped", "moved" or "added"
    is_of_reference: bool
    given: str = ""  # The answer's words, and
    wanted: str = ""  # the reference's, in whose place they stand.


class _Words(NamedTuple):
    text: str
    spans: tuple[tuple[int, int], ...]
    stems: tuple[str, ...]
    dropped: int  # Articles and the like.

    def quote(self, first: int, last: int) -> str:
        return self.text[self.spans[first][0] : self.spans[last - 1][1]]


def outline(text: str) -> Outline:
    """A code for each word: enough to align answers with, and too little to read."""
    return tuple(map(_code, _words(text).stems))


class RightAnswers:
    """One question's references, and the outlines of its answers that got full marks."""

    def __init__(self, question: str, references: Sequence[str], rewarded: Sequence[Outline]) -> None:
        self._references = [_words(reference) for reference in references]
        self._asked = {*_words(question).stems, *_words(_LEAD_IN).stems} - {_DENIED}
        self._known = self._asked.union(*(words.stems for words in self._references))
        self._is_ordered = ASKS_FOR_ORDER.search(question) is not None
        self._has_no_numbers = bool(references) and not any(map(quantities, references))
        self._pairs = {pair for reference in references for pair in _pairs(outline(reference))}
        self._rewarded = [self._without_asides(found) for found in rewarded if found]
        self._outlines = set(rewarded)
        self._holds = np.zeros((_CODES, len(self._rewarded)), np.uint8)
        for at, codes in enumerate(self._rewarded):
            self._holds[list(codes), at] = 1
        self._sizes = self._holds.sum(0)

    def has(self, answer: str) -> bool:
        """Whether an answer with full marks has the same words, but for articles and the like."""
        return outline(answer) in self._outlines

    def change_in(self, answer: str, *, only_references: bool = False) -> NearMiss | None:
        """What may decide the mark, if the answer is nearly a right one."""
        given, codes = _words(answer), self._without_asides(outline(answer))
        nearest = self._nearest(codes)
        if codes in nearest or any(given.stems == words.stems for words in self._references):
            return None
        close: list[tuple[Sequence[Hashable], Sequence[Hashable], _Words | None]] = [
            (given.stems, words.stems, words)
            for words in self._references
            if _is_near(given.stems, words.stems)
        ]
        close += [(codes, right, None) for right in nearest if not only_references and _is_near(codes, right)]
        if not close:
            return None if only_references else self._other_term(given)
        pairs, used = self._pairs.union(*map(_pairs, nearest)), set().union(*nearest)
        draft = _Suspect(
            given,
            [before in pairs and after in pairs for before, after in pairwise(_pairs(codes))],
            [word in self._asked for word in given.stems],
            [
                word not in self._known and code not in used
                for word, code in zip(given.stems, codes, strict=True)
            ],
            self._is_ordered,
        )
        # A near miss is nearest to the answer that it was made from. An answer that is nearer still to another right
        # one, with nothing that decides between them, is only a paraphrase of that.
        # Moved words are the exception, since shuffling an answer takes it far from the one that it was made from.
        alignments = [_Alignment(draft, *one) for one in close]
        least = min(one.differences for one in alignments)
        changes = (
            one.change() if one.reference or one.differences == least else one.moved() for one in alignments
        )
        return next(filter(None, changes), None)

    def _other_term(self, given: _Words) -> NearMiss | None:
        """One word, where the reference is one word."""
        terms = [words for words in self._references if len(words.stems) == 1]
        if terms and len(given.stems) == 1:
            return NearMiss("swapped", True, given.quote(0, 1), terms[0].quote(0, 1))
        return None

    def _without_asides(self, codes: Outline) -> Outline:
        """Where no reference has a number, one in a whole sentence is an aside, and any other would do."""
        if not self._has_no_numbers or len(codes) < 6:
            return codes
        return tuple(1 if 0 < code <= _NUMBERS else code for code in codes)

    def _nearest(self, codes: Outline) -> list[Outline]:
        if len(self._rewarded) <= _NEAREST:
            return self._rewarded
        shared = self._holds[list(set(codes))].sum(0)
        order = np.argsort(-(shared / (self._sizes + len(set(codes)))), kind="stable")
        return [self._rewarded[at] for at in order[:_NEAREST]]


class _Suspect(NamedTuple):
    """An answer, and what is known of each of its words."""

    words: _Words
    is_vouched_for: list[bool]  # Right answers have it between the same neighbours.
    is_asked: list[bool]  # It is the question's, or a lead-in.
    is_foreign: list[bool]  # Neither the question nor any right answer has it.
    is_ordered: bool


class _Alignment:
    """An answer beside one right answer. `reference` is None if that is known only by its outline."""

    def __init__(
        self, draft: _Suspect, given: Sequence[Hashable], right: Sequence[Hashable], reference: _Words | None
    ) -> None:
        self.draft, self.given, self.right, self.reference = draft, given, right, reference
        steps = SequenceMatcher(None, right, given, autojunk=False).get_opcodes()
        self.edits = [(range(a, b), range(c, d)) for kind, a, b, c, d in steps if kind != "equal"]
        self.kept = len(right) - sum(len(lost) for lost, _ in self.edits)
        self.differences = sum(max(len(lost), len(new)) for lost, new in self.edits)
        # How many characters make a word, and how much else may differ in a near copy.
        self.word = 2 if re.search(f"[{_UNSPACED}]", draft.words.text) else 1
        self.slack = min(3.0, self.kept * (0.15 if reference else 0.1))

    def change(self) -> NearMiss | None:
        return self._denied() or self._swapped() or self.moved() or self._added()

    def _found(self, kind: str, new: range | None = None, lost: range | None = None) -> NearMiss:
        given = self.draft.words.quote(new.start, new.stop) if new else ""
        wanted = self.reference.quote(lost.start, lost.stop) if self.reference and lost else ""
        return NearMiss(kind, self.reference is not None, given, wanted)

    def _distance(self, edits: Sequence[tuple[range, range]]) -> int:
        """Words lost or new. Those that only take up the question, at either end, are not new."""
        return sum(
            max(len(lost), sum(not (self._is_at_end(lost) and self.draft.is_asked[at]) for at in new))
            for lost, new in edits
        )

    def _is_lead_in(self, lost: range) -> bool:
        words = _words(_LEAD_IN).stems if self.reference else outline(_LEAD_IN)
        return all(self.right[at] in words for at in lost)

    def _is_at_end(self, lost: range) -> bool:
        return lost.start == 0 or lost.stop == len(self.right)

    def _denied(self) -> NearMiss | None:
        mark = _DENIED if self.reference else 0
        given, right = self.given.count(mark), self.right.count(mark)
        # "No, it does not" says no more than "It does not".
        has_extra_no = given == right + 1 > 1 and _REPLIES_NO.search(self.draft.words.text)
        if (
            given == right
            or has_extra_no
            or (right == given + 1 > 1 and self.right[0] == mark != self.given[0])
        ):
            return None
        is_whole = self.kept >= len(self.right) - right and all(
            self._is_at_end(lost) for lost, _ in self.edits
        )
        wrapping = (6 if self.reference and self.kept >= 3 * self.word else 3) * self.word if is_whole else 0
        rest = self._distance(self.edits) - abs(given - right)
        return self._found("denied") if rest <= max(self.slack, wrapping, self.word - 1) else None

    def _swapped(self) -> NearMiss | None:
        for at, (lost, new) in enumerate(self.edits):
            is_lead_in = lost.start == 0 and all(
                self.draft.words.stems[place] in _words(_LEAD_IN).stems for place in new
            )
            if (
                not (lost and new)
                or (is_lead_in and self._is_lead_in(lost))
                or all(self.draft.is_vouched_for[place] for place in new)
            ):
                continue
            rest = [*self.edits[:at], *self.edits[at + 1 :]]
            distance, size = self._distance(rest), max(len(lost), len(new))
            if size <= self.word**2:  # One word for another.
                is_near = distance <= self.slack
            else:  # Or a term of two words.
                is_term = size <= 2 * self.word**2 and self.kept >= 2 * self.word and len(lost) >= len(new)
                is_near = self.reference is not None and is_term and not rest
            if is_near:
                return self._found("swapped", new, lost)
        return None

    def moved(self) -> NearMiss | None:
        """The same words in another order, or a heap of some of them."""
        given, right, words = set(self.given), set(self.right), self.draft.words
        held = (Counter(self.given) & Counter(self.right)).total()
        if self.kept >= min(held, len(self.right)) or all(self.draft.is_vouched_for) or self._is_same_list():
            return None
        if len(self.given) < 3 and not self.reference:
            return None
        is_same = given == right and abs(len(self.given) - len(self.right)) <= 1
        grammar = words.dropped + sum(word in (_LINK, "and", "to") for word in words.stems)
        if self.word > 1:
            # The spaces between a heap's words are gone, but a statement would have punctuation.
            is_bare = grammar_in(words.text.lower(), "zh") <= 1 / 8 and not re.search("[,.;:?!(]", words.text)
        else:
            is_bare = grammar <= len(self.given) / 8 + (self.kept <= 0.67 * held and held > 3)
        is_heap = (
            is_bare
            and sum(word in right for word in self.given) >= 0.9 * len(self.given)
            and self.kept <= 0.85 * held
        )
        return self._found("moved") if is_same or is_heap else None

    def _is_same_list(self) -> bool:
        """Whether the answer only gives the items of a list in another order."""
        items = _items(self.draft.words.text)
        if self.draft.is_ordered or len(items) < 2:
            return False
        if self.reference and len(items) > len(_items(self.reference.text)):
            return False
        runs = [item if self.reference else tuple(map(_code, item)) for item in items]
        return all(
            any(tuple(self.right[at : at + len(run)]) == run for at in range(len(self.right))) for run in runs
        )

    def _added(self) -> NearMiss | None:
        """A whole right answer with a word slipped in, or with a remark round it that is not on the subject."""
        added = [at for _, new in self.edits for at in new]
        if self.kept < len(self.right) or not 0 < len(added) <= 12 * self.word:
            return None
        draft, is_long = self.draft, self.kept >= 8 * self.word  # Nobody writes so much alike by chance.
        is_any = is_long and self.word > 1  # Most single characters occur in some right answer.
        foreign = [at for at in added if draft.is_foreign[at] or (is_any and not draft.is_asked[at])]
        if not all(self._is_at_end(lost) for lost, _ in self.edits):
            is_found = len(foreign) == len(added) <= self.word and self.kept >= 4 * self.word
        else:
            # What follows with no break goes on with the answer. What comes before, or after a break, is about it.
            end = draft.words.spans[added[0] - 1][1]
            is_remark = added[0] == 0 or re.match(r" ?[-,.;:!?(]", draft.words.text[end:]) or self.word > 1
            told = [at for at in added if draft.words.stems[at] not in _words(_LEAD_IN).stems]
            is_copy = is_long or (self.reference is not None and self.kept >= 3 * self.word)
            least, share = (1, 0.5) if is_copy else (2, 0.7)
            is_found = bool(is_remark) and len(foreign) >= max(least * self.word, share * len(told))
        return (
            self._found("added", next(new for _, new in self.edits if foreign[0] in new))
            if is_found
            else None
        )


def _is_near(given: Sequence[Hashable], right: Sequence[Hashable]) -> bool:
    """A quick test that spares most alignments."""
    shared = len(set(given).intersection(right))
    return shared > 0 and shared >= min(len(set(given)), len(set(right))) * (0.5 if shared < 5 else 0.7)


@memoised(65536)
def _words(text: str) -> _Words:
    places, stems, dropped = [], [], 0
    denials = {at: start for start, end in denial_spans(text.lower()) for at in range(start, end)}
    for match in _WORD.finditer(text):
        word, start = match[0].lower(), match.start()
        if start in denials:
            if denials[start] == start:
                places.append(match.span())
                stems.append(_DENIED)
        elif word not in _EMPTY or (word == "a" and _AFTER_NAME.match(text, match.end())):
            places.append(match.span())
            stems.append(_LINK if word in _LINKS else _DERIVED.sub("", stem(word)))
        else:
            dropped += 1
        if len(stems) == _LONGEST:
            break
    return _Words(text, tuple(places), tuple(stems), dropped)


def _items(text: str) -> set[tuple[str, ...]]:
    return {_words(item.strip()).stems for item in _BETWEEN_ITEMS.split(text)} - {()}


def _code(word: str) -> int:
    if word == _DENIED:
        return 0
    hashed = crc32(word.encode(errors="replace"))
    return 1 + (hashed % _NUMBERS if word[0].isdigit() else _NUMBERS + hashed % (_CODES - _NUMBERS - 1))


def _pairs(codes: Outline) -> list[tuple[int, int]]:
    return list(pairwise((-1, *codes, -1)))
