"""Comparing answers word by word: what sets one apart from those beside it, and whose comments may suit it."""

from collections import Counter
from collections.abc import Sequence

import regex

from markbook.review.groups import AnswerGroup, QuestionGroups

_WORD = regex.compile(r"\p{Han}|\d+(?:[.,]\d+)*|[^\W\p{Han}]+(?:['’]\w+)?|[\p{Sm}%/^*-]")
_DECIDES_NOTHING = frozenset("a an the it its is are of that 的 了".split())
_COMMENTS_OFFERED = 4
_COMPARED = 20_000  # characters


def differences(texts: Sequence[str]) -> list[list[tuple[int, int]]]:
    """In each text, the runs of words that most of the texts lack."""
    counts = Counter(word for text in texts for word in _words(text))
    found = []
    for text in texts:
        spans: list[tuple[int, int]] = []
        for match in _WORD.finditer(text):
            word = _folded(match[0])
            if 2 * counts[word] <= len(texts) and word not in _DECIDES_NOTHING:
                is_next = spans and not text[spans[-1][1] : match.start()].strip(" ")
                spans.append((spans.pop()[0] if is_next else match.start(), match.end()))
        found.append(spans)
    return found


def comments_for(group: AnswerGroup, grouped: QuestionGroups) -> list[str]:
    """Comments left on the question's other answers, from the answer most like this one down."""
    words, likeness = _words(group.written.text), dict[str, float]()
    for other in grouped.groups:
        for comment in {answer.comment for answer in other.answers} - {"", group.first.comment}:
            theirs = _words(other.written.text)
            shared = len(words & theirs) / max(1, len(words | theirs))
            likeness[comment] = max(shared, likeness.get(comment, 0.0))
    return sorted(likeness, key=likeness.__getitem__, reverse=True)[:_COMMENTS_OFFERED]


def _words(text: str) -> set[str]:
    return set(map(_folded, _WORD.findall(text[:_COMPARED]))) - _DECIDES_NOTHING


def _folded(word: str) -> str:
    """Capitals are kept where they may be the point, as in Bb and mW."""
    return word.lower() if len(word) > 2 or word.lower() in _DECIDES_NOTHING else word
