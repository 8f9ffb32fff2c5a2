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
    r"\b(?:than|before|after|into|als)\b|(?<![对类占百分正反])比(?![较如例值])|(?<=[大小高低快慢多少强弱])于|超过|(?:变|转化)[成为]"
)
_THAN = re.compile(r"\bthan\b|[比于]")
_BESIDE = re.compile(r"[与和跟同]([^,.;]+?)相比较?,?([^,.;]+)")  # "与 B 相比，A 更硬" is "A 更硬比 B".
_THE_MORE = re.compile("越(.)")  # "越高，越冷" has two words of degree, and either may be turned.
_EQUAL = re.compile(r"一样|相同|相等|\b(?:same|equal(?:ly)?)\b|\bas \w+ as\b")
_SECOND_HALF = re.compile("(?<=[增减升降])[大小强弱高低多少]")  # 增大 against 减小 is one turn.
_LESS_THAN = re.compile("不如|不及|比不上|没有|(?:not|n't) as(?= \\w+ as )")  # "A 不如 B 硬" is "B 比 A 硬".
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
    if _calls_equal(reference, answer, language):
        notice = Notice("called_equal", "It seems to call equal what the reference says is different.")
        return Suspicion("reversed", notice, 0.0)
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
    # 硬度比铅大 in short is 比铅硬.
    is_shortened = (
        answer.rstrip(".")[-1] in set(reference) & _DEGREES - _MORE - _LESS
        and _order(reference, answer, language) > 0
        and _only_turns(reference, answer, language, frozenset())
    )
    return (is_shortened or (is_reworded and has_same_words)) and sum(
        _turns(reference, answer, language)
    ) % 2 == 0


def is_restated(reference: str, answer: str, language: str) -> bool:
    """Whether the reference is one comparison, and the answer only makes it from the other side.

    The encoders take that for a contradiction.
    """
    clauses = [clause for clause in _CLAUSE.split(reference) if clause.strip()]
    if len(clauses) != 1 or not _THAN.search(reference) or negations(reference):
        return False
    turned = _as_compared(reference, answer, language)
    wanted, given = _units(reference, language), _units(turned, language)
    known = frozenset().union(*(one | other for one, other in _OPPOSITES if (one | other) & wanted))
    # "Bigger" does not say in what, unless the rest of the reference's words do.
    names_quality = bool(given & known - _MORE - _LESS) or _only_turns(turned, reference, language, _DEGREES)
    is_negated, opposites, is_crossed = _turns(reference, answer, language)
    is_twice_turned = (opposites, is_crossed) == (1, True) or (
        bool(negations(answer)) and not opposites + is_crossed
    )
    return (
        is_twice_turned
        and names_quality
        and not (is_negated or negations(turned))
        and bool(_order(reference, turned, language))
        and _only_turns(reference, turned, language, known)
    )


def _calls_equal(reference: str, answer: str, language: str) -> bool:
    if (
        not (_THAN.search(reference) and _sides(reference))
        or _sides(answer)
        or negations(f"{reference} {answer}")
    ):
        return False
    rest, found = _EQUAL.subn(" ", answer)
    is_said = bool(found) and not _EQUAL.search(reference) and is_close(reference, rest, language, 0.75)
    return is_said and _only_turns(reference, rest, language, frozenset())


def _only_turns(reference: str, answer: str, language: str, allowed: frozenset[str]) -> bool:
    """Whether the answer has no telling word of its own but those allowed."""
    words = content_words(answer, language)
    if language == "zh":
        return set("".join(words)) <= {*reference, *allowed, *"比于更较超过"}
    return {stem(word) for word in words - allowed} <= {stem(word) for word in words_of(reference)}


@memoised(4096)
def _turns(reference: str, answer: str, language: str) -> tuple[bool, int, bool]:
    answer = _as_compared(reference, answer, language)
    order, opposites = _order(reference, answer, language), 0
    if order or is_close(reference, answer, language, 0.6):
        wanted, given = _THE_MORE.findall(reference), _THE_MORE.findall(answer)
        if len(wanted) == len(given) == 2:
            opposites = sum(_opposites(*pair, language) for pair in zip(wanted, given, strict=True))
        else:
            halves = _SECOND_HALF.sub("", reference), _SECOND_HALF.sub("", answer)
            opposites = _opposites(*halves, language) or _opposites(reference, answer, language)
    return _is_negated(reference, answer, language), opposites, order < 0


def _opposites(reference: str, answer: str, language: str) -> int:
    wanted, given, count = _units(reference, language), _units(answer, language), 0
    for pair in _OPPOSITES:
        before, after = ([bool(side & words) for side in pair] for words in (wanted, given))
        count += before[0] != before[1] and after == before[::-1]
    return count


def _as_compared(reference: str, answer: str, language: str) -> str:
    """The answer's comparison in the reference's grammar: "denser" as "more dense", and A 不如 B as B 比 A."""
    if not (sides := _sides(reference)):
        return answer
    answer = _BESIDE.sub(r"\2比\1", answer)
    for adjective in re.findall(r"\b(?:more|less) (\w+)", reference):
        answer = re.sub(rf"\b{adjective.removesuffix('e')}er\b", f"more {adjective}", answer)
    than = "比" if language == "zh" else " than "
    if not _sides(answer) and (found := _LESS_THAN.search(answer)):
        turned = f"{answer[found.end() :]}{than}{answer[: found.start()]}"
        return turned if _order(reference, turned, language) else answer
    if not _sides(answer) and _THAN.search(reference) and _units(answer, language) & _DEGREES:
        # "B is harder" leaves out "than A".
        whole = f"{answer.rstrip('. ')}{than}{sides[0]}"
        is_bare = _only_turns(reference, answer, language, _DEGREES) and not negations(answer)
        return whole if is_bare and _order(reference, whole, language) < 0 else answer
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
