"""Comparing answers word by word: what sets one apart from those beside it, and whose comments may suit it."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise

import regex

from markbook.review.groups import AnswerGroup, QuestionGroups
from markbook.text.negation import negations
from markbook.text.tokens import is_chinese, tokens
from markbook.text.words import is_content

_HAN = regex.compile(r"[\u3400-\u9fff]+")
_WORD = regex.compile(_HAN.pattern + r"|\d+(?:[.,]\d+)*|[^\W\u3400-\u9fff]+(?:['’]\w+)?|[\p{Sm}%/^*-]")
_DECIDES_NOTHING = frozenset("a an the it its is are of that 的 了".split())
_COMMENTS_OFFERED = 4
_COMPARED = 20_000  # characters


def differences(texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """In each text, the runs of words that most of the texts lack."""
    held = [(text, _words(text)) for text in texts]

    @cache
    def stands_out(word: str) -> bool:
        # Where Chinese is cut into words depends on the words around, so a text may hold one uncut.
        is_long_han = len(word) > 1 and _HAN.match(word)
        holders = sum(word in (text if is_long_han else words) for text, words in held)
        return 2 * holders <= len(texts) and word not in _DECIDES_NOTHING

    found = []
    for text in texts:
        spans: list[tuple[int, int]] = []
        for start, end in _spans(text):
            if stands_out(_folded(text[start:end])):
                is_next = spans and not text[spans[-1][1] : start].strip(" ")
                spans.append((spans.pop()[0] if is_next else start, end))
        found.append(spans)
    return found


def telling_part(passage: str, phrases: Sequence[str]) -> tuple[int, int]:
    """Of a Chinese passage, which may run on unpunctuated, the stretch that has most of a phrase's words. Else all."""
    spans = list(_spans(passage)) if is_chinese(passage) else []
    best, part = 0.5, (0, len(passage))
    for phrase in phrases if spans else ():
        wanted = [word for word in _words(phrase) if is_content(word, "zh") or negations(word)]
        holders = [[one for one in spans if word in _folded(passage[slice(*one)])] for word in wanted]
        found = list(filter(None, holders))
        if len(found) > best * len(wanted):
            rarest = min(found, key=len)[0]
            nearest = [min(some, key=lambda one: abs(one[0] - rarest[0])) for some in found]
            best, part = len(found) / len(wanted), (min(nearest)[0], max(nearest)[1])
    return part


def comments_for(group: AnswerGroup, grouped: QuestionGroups) -> list[str]:
    """Comments left on the question's other answers, from the answer most like this one down."""
    words, likeness = _words(group.written.text), dict[str, float]()
    for other in grouped.groups:
        for comment in {answer.comment for answer in other.answers} - {"", group.first.comment}:
            theirs = _words(other.written.text)
            shared = len(words & theirs) / max(1, len(words | theirs))
            likeness[comment] = max(shared, likeness.get(comment, 0.0))
    return sorted(likeness, key=likeness.__getitem__, reverse=True)[:_COMMENTS_OFFERED]


def _spans(text: str) -> Iterator[tuple[int, int]]:
    for match in _WORD.finditer(text[:_COMPARED]):
        words = tokens(match[0]) if _HAN.match(match[0]) else [match[0]]
        yield from pairwise(accumulate(map(len, words), initial=match.start()))


def _words(text: str) -> set[str]:
    return {_folded(text[start:end]) for start, end in _spans(text)} - _DECIDES_NOTHING


def _folded(word: str) -> str:
    """Capitals are kept where they may be the point, as in Bb and mW."""
    return word.lower() if len(word) > 2 or word.lower() in _DECIDES_NOTHING else word
