"""Answers that have the reference's words and may say the opposite.

Three things turn a statement round: a negation, an opposite in a word's place, and changing over the sides of a
comparison. Two turns cancel, so "water is denser than ice" agrees with "ice is less dense than water".
"""

import re

from markbook.grading.rules.findings import Suspicion
from markbook.notices import Notice
from markbook.text.memos import memoised
from markbook.text.negation import negations
from markbook.text.words import content_words, is_close, stem, with_stem_in, words_of

_CLAUSE = re.compile(r"[,;.!?]|\b(?:because|but|so|and|or|if|when|while|which)\b|因为|所以|但是")
# Words round which the order of things is the meaning: "A is faster than B".
_PIVOT = re.compile(
    r"\b(?:than|before|after|into|als)\b|(?<![对类占百分正反])比(?![较如例值])|(?<=[大小高低快慢多少强弱])于|(?:变|转化)[成为]"
)
_LESS_THAN = re.compile("不如|不及|比不上|没有")  # "A 不如 B 硬" is "B 比 A 硬".
# Within each, one does for another.
_MORE = frozenset("more greater higher larger bigger 大 高 强 多".split())
_LESS = frozenset("less fewer lower smaller 小 低 弱 少".split())
_PAIRS = (
    "most/least high/low highest/lowest faster/slower fast/slow longer/shorter heavier/lighter stronger/weaker "
    "hotter/colder warmer/cooler harder/softer increase/decrease increases/decreases increased/decreased "
    "rises/falls gains/loses positive/negative attract/repel attracts/repels open/closed before/after first/last "
    "above/below inside/outside always/never same/different true/false absorbs/releases expands/contracts "
    "conductor/insulator mehr/weniger größer/kleiner höher/niedriger schneller/langsamer más/menos mayor/menor "
    "plus/moins 快/慢 长/短 重/轻 硬/软 热/冷 远/近 增/减 升/降 正/负 吸/放 前/后"
)
_OPPOSITES = [
    (_MORE, _LESS),
    *((frozenset([one]), frozenset([other])) for one, other in (pair.split("/") for pair in _PAIRS.split())),
]
_DEGREES = frozenset().union(*(one | other for one, other in _OPPOSITES))


def turned_round(reference: str, answer: str, language: str) -> Suspicion | None:
    """Both texts are folded."""
    is_negated, opposites, is_crossed = _turns(reference, answer, language)
    if (is_negated + opposites + is_crossed) % 2 == 0:
        return None
    if is_negated:
        return Suspicion(
            "negation", Notice("negated", "It is close to the reference, but a negation differs."), 0.45
        )
    # With any other word in it, such as an opposite that is not listed, it may yet be right.
    is_plain = _only_turns(reference, _as_compared(reference, answer, language), language, _DEGREES)
    notice = Notice("reversed", "It is close to the reference, but may say it the other way round.")
    return Suspicion("reversed", notice, 0.0 if is_plain else 1.0)


def is_same_comparison(reference: str, answer: str, language: str) -> bool:
    """Whether it makes the reference's comparison in the reference's words, but for another word of degree."""
    if not (_sides(reference) and _sides(answer)) or negations(reference) or negations(answer):
        return False
    wanted, given = (_units(text, language) & (_MORE | _LESS) for text in (reference, answer))
    is_reworded = len(wanted) == len(given) == 1 and wanted != given
    has_same_words = all(
        _only_turns(one, other, language, _MORE | _LESS)
        for one, other in ((reference, answer), (answer, reference))
    )
    return is_reworded and has_same_words and sum(_turns(reference, answer, language)) % 2 == 0


def _only_turns(reference: str, answer: str, language: str, allowed: frozenset[str]) -> bool:
    """Whether the answer has no telling word of its own but those allowed."""
    words = content_words(answer, language)
    if language == "zh":
        return set("".join(words)) <= {*reference, *allowed, *"比于更"}
    return {stem(word) for word in words - allowed} <= {stem(word) for word in words_of(reference)}


@memoised(4096)
def _turns(reference: str, answer: str, language: str) -> tuple[bool, int, bool]:
    answer = _as_compared(reference, answer, language)
    order, opposites = _order(reference, answer, language), 0
    if order or is_close(reference, answer, language, 0.6):
        wanted, given = _units(reference, language), _units(answer, language)
        for pair in _OPPOSITES:
            before, after = ([bool(side & words) for side in pair] for words in (wanted, given))
            opposites += before[0] != before[1] and after == before[::-1]
    return _is_negated(reference, answer, language), opposites, order < 0


def _as_compared(reference: str, answer: str, language: str) -> str:
    """The answer's comparison in the reference's grammar: "denser" as "more dense", and A 不如 B as B 比 A."""
    if not _sides(reference):
        return answer
    for adjective in re.findall(r"\b(?:more|less) (\w+)", reference):
        answer = re.sub(rf"\b{adjective.removesuffix('e')}er\b", f"more {adjective}", answer)
    if not _sides(answer) and (found := _LESS_THAN.search(answer)):
        turned = f"{answer[found.end() :]}比{answer[: found.start()]}"
        return turned if _order(reference, turned, language) else answer
    return answer


def _units(text: str, language: str) -> set[str]:
    return set(text if language == "zh" else words_of(text))


@memoised(4096)
def _sides(text: str) -> tuple[str, str] | None:
    """What stands before and after the first comparison, within its clause."""
    found = _PIVOT.search(text)
    return found and (
        re.split("[.,;:]", text[: found.start()])[-1],
        re.split("[.,;:]", text[found.end() :])[0],
    )


def _order(reference: str, answer: str, language: str) -> int:
    """1 if both compare the same two things in the same order, -1 if in the other order, and otherwise 0."""
    wanted, given = _sides(reference), _sides(answer)
    if not (wanted and given):
        return 0
    left, right, first, second = (content_words(side, language) - _DEGREES for side in (*wanted, *given))
    if language == "zh":  # By characters, since words are cut and shortened in many ways: 声音的速度, 声速.
        left, right, first, second = (
            frozenset("".join(one)) - _DEGREES for one in (left, right, first, second)
        )
    left, right, first, second = left - right, right - left, first - second, second - first
    return bool(left & first and right & second) - bool(left & second and right & first)


def _is_negated(reference: str, answer: str, language: str) -> bool:
    """Whether one of the two negates what the other says. A negation in a clause about something else does not."""
    if bool(negations(reference)) == bool(negations(answer)) or not is_close(
        reference, answer, language, 0.75
    ):
        return False
    negated, other = (reference, answer) if negations(reference) else (answer, reference)
    said = content_words(other, language)
    clauses = [content_words(clause, language) for clause in _CLAUSE.split(negated) if negations(clause)]
    return not said or any(
        len(with_stem_in(words, said)) >= len(words) / 2 and (bool(words) or negated is answer)
        for words in clauses
    )
