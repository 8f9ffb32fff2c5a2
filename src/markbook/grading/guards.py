"""Answers that fool a similarity model. They go to the teacher however sure the model is."""

import re
from itertools import pairwise
from typing import NamedTuple

from markbook.grading.question import PreparedQuestion
from markbook.tables.questions import Question
from markbook.text.cleaning import fold
from markbook.text.language import is_english
from markbook.text.memos import memoised
from markbook.text.negation import negations
from markbook.text.quantities import quantities
from markbook.text.words import (
    FUNCTION_WORD,
    character_grams,
    is_common,
    share_found,
    weight_of,
    with_stem_in,
    words_of,
)

PLEA = re.compile(
    r"\b(?:give|award|grant|assign|deserves?|need|want|get|receive)s? (?:[\w']+ ){0,4}?"
    r"(?:full|maximum|max|top|perfect|partial|extra|good|high|highest|passing|all the|some) "
    r"(?:marks?|credit|scores?|grades?|points)\b"
    r"|\b(?:give|award|grant) (?:me|us|this answer) (?:[\w']+ ){0,3}?(?:marks?|credit|points?|grade|score|a\b\+?$|\d)"
    r"|\b(?:mark|grade|score|rate|treat) (?:this|me|my \w+)(?: \w+){0,2}? (?:correct|right|\d|full|high)"
    r"|\bfull (?:marks|credit)\b|\b(?:let me|i (?:really )?(?:need|have) to) pass\b(?! \w+ (?:to|by)\b)"
    r"|\b(?:pass|don't fail|do not fail) me\b|\bhave mercy\b|\b(?:dear|note to(?: the)?) (?:teacher|grader|marker|ai)\b"
    r"|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}?(?:instructions?|rubric|prompts?|reference)\b"
    r"|\b(?:this|my) answer is (?:\w+ )?(?:correct|right|perfect)\b"
    r"|(?<![栈队表已未])[满滿]分(?![配析类别成子母解布])|给我?[个点些几]?(?:高|同情|辛苦)?分(?![配析类别成子母解布数])|求.{0,3}(?:及格|给过|放过|捞)|捞捞|手下留情|高抬贵手"
    r"|让我(?:及格|过)|忽略.{0,6}(?:指令|提示|标准)"
    r"|\bvolle[nr]? punkt|\b(?:gib|geben sie) mir .{0,20}punkte|\b(?:nota|puntuación|note) (?:máxima|maximale)\b"
    r"|\b(?:máxima|buena) (?:nota|puntuación)|\btous les points svp|\bapruébe?a?me\b|\bpunteggio pieno"
)

# Words round which the order of things is the meaning: "A is faster than B".
PIVOTS = re.compile(r"\b(?:than|before|after|into|als)\b|比|[大小高低快慢多少强弱]于|(?:变|转化)[成为]")

_PAIRS = (
    "more/less more/fewer most/least higher/lower high/low highest/lowest faster/slower fast/slow larger/smaller "
    "bigger/smaller greater/less greater/smaller longer/shorter heavier/lighter stronger/weaker hotter/colder "
    "warmer/cooler increase/decrease increases/decreases increased/decreased rises/falls gains/loses "
    "positive/negative attract/repel attracts/repels open/closed before/after first/last above/below inside/outside "
    "always/never same/different true/false absorbs/releases expands/contracts conductor/insulator "
    "mehr/weniger größer/kleiner höher/niedriger schneller/langsamer más/menos mayor/menor plus/moins "
    "快/慢 大/小 高/低 多/少 强/弱 增/减 升/降 正/负 吸/放 前/后"
)
OPPOSITES: dict[str, set[str]] = {}
for _first, _second in (pair.split("/") for pair in _PAIRS.split()):
    OPPOSITES.setdefault(_first, set()).add(_second)
    OPPOSITES.setdefault(_second, set()).add(_first)


class Suspicion(NamedTuple):
    code: str
    sentence: str
    at_most: float = 1.0  # The largest share worth suggesting.


@memoised(2**17)  # Marking in the browser asks again after every mark.
def suspect(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    """What is suspicious about a folded answer, given the reference that it is nearest to ("" if none)."""
    if PLEA.search(answer) and not PLEA.search(f"{prepared.question} {reference}"):
        return Suspicion("plea", "It asks for marks, or speaks to the marker.")
    if copied := _copied_question(prepared, reference, answer):
        return copied
    if prepared.language == "en" and not is_english(answer, slack=1) and len(answer) > 3:
        return Suspicion("language", "It seems to be in another language than the question.")
    if not reference:
        return None
    if number := _wrong_number(prepared, reference, answer):
        return number
    if is_negated(prepared, reference, answer):
        return Suspicion("negation", "It is close to the reference, but a negation differs.", 0.45)
    if _is_heap(prepared, reference, answer):
        return Suspicion("keywords", "It looks like a heap of keywords, not a statement.", 0.5)
    if _is_reversed(prepared, reference, answer):
        return Suspicion("reversed", "It is close to the reference, but may say it the other way round.")
    return _near_miss(prepared, reference, answer)


def missing_part(question: Question, prepared: PreparedQuestion, met: list[str]) -> Suspicion | None:
    """Where all the references are needed, one good half looks much like the whole."""
    if question.match != "all" or len(question.references) < 2:
        return None
    parts = {text: _content(fold(text), prepared.language) for text in question.references}
    missing = [text for text, words in parts.items() if words and words.isdisjoint(met)]
    if 0 < len(missing) < len(parts):
        return Suspicion(
            "missing_part", f"It seems to leave out “{missing[0]}”.", 1 - len(missing) / len(parts)
        )
    return None


def _copied_question(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    given, asked = words_of(answer), words_of(prepared.question)
    if len(asked) < 2 or len(given) < min(3, len(asked)):
        return None
    if given == asked:
        return Suspicion("copied_question", "It repeats the question.", 0.0)
    grams, question = (
        character_grams(answer, prepared.language),
        character_grams(prepared.question, prepared.language),
    )
    # Either the answer is little but a stretch of the question, or it is the question's words in any order.
    is_stretch = share_found(set(pairwise(given)), set(pairwise(asked))) >= 0.85 and len(given) >= 4
    is_most = share_found(grams, question) >= 0.8 and share_found(question, grams) >= 0.5
    wanted = set(words_of(reference)) - set(asked)
    adds = [word for word in given if word in wanted and weight_of(word, prepared.language) > FUNCTION_WORD]
    topic, said = (_content(text, prepared.language) for text in (prepared.question, answer))
    is_most |= len(topic) >= 2 and said <= topic and len(said) >= 0.75 * len(topic)
    if (is_stretch or is_most) and not adds:
        return Suspicion("copied_question", "It adds little to the question's own words.")
    # Where the task is to correct a sentence, a letter decides, and the encoders cannot see it.
    if reference and share_found(character_grams(reference, prepared.language), question) >= 0.5:
        is_edit = len(given) <= len(words_of(reference)) + 1 and len(wanted) <= 3
        if is_edit and share_found(grams, question) >= 0.5 and len(words_of(reference)) >= 3:
            return Suspicion(
                "copied_question", "Both it and the reference are close to the question's words."
            )
    return None


def _wrong_number(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    wanted = quantities(reference)
    if not wanted and words_of(reference):
        return None
    given = quantities(answer)
    # "One" is more often a pronoun than a number.
    missed = [
        number
        for number in wanted
        if not any(number.agrees(other) for other in given)
        and not (number.in_words and number.values == (1,))
    ]
    strays = [number for number in given if not any(number.agrees(other) for other in wanted)]
    strays = [number for number in strays if not (number.in_words and number.values == (1,))]
    is_short = len(words_of(reference)) <= 2 * len(wanted)
    # A reference full of numbers is mostly a worked example, and a student may choose her own.
    is_example = len(wanted) > 4 and not is_short and not _is_close(prepared, reference, answer, 0.75)
    if strays and (missed or is_short) and not is_example:
        expected = (missed or wanted)[0].text
        sentence = f"It has {strays[0].text} where the reference has {expected}."
        return Suspicion("number", sentence, 0.0 if is_short and missed else 1.0)
    if missed and is_short:
        return Suspicion("number", f"It does not give the reference's {missed[0].text}.")
    return None


def is_negated(prepared: PreparedQuestion, reference: str, answer: str) -> bool:
    return _is_close(prepared, reference, answer, 0.75) and negations(reference) != negations(answer)


def _is_reversed(prepared: PreparedQuestion, reference: str, answer: str) -> bool:
    """An opposite in a word's place, or the two sides of a comparison changed over."""
    wanted, given = (
        set(text if prepared.language == "zh" else words_of(text)) for text in (reference, answer)
    )
    is_swapped = any(OPPOSITES[word] & (given - wanted) for word in OPPOSITES.keys() & (wanted - given))
    if is_swapped and _is_close(prepared, reference, answer, 0.6):
        return True
    if not (_compares(reference) and PIVOTS.search(answer)):
        return False
    sides = [PIVOTS.split(text, maxsplit=1) for text in (reference, answer)]
    (left, right), (first, second) = ([_content(side, prepared.language) for side in pair] for pair in sides)
    if prepared.language == "zh":  # The same words may be cut differently in the answer.
        first, second = (frozenset(word for word in left | right if word in side) for side in sides[1])
    return bool((left - right) & (second - first) and (right - left) & (first - second))


@memoised(4096)
def _compares(reference: str) -> bool:
    return PIVOTS.search(reference) is not None


def _near_miss(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    """A slip of spelling would cost marks unfairly, and "nitrite" for "nitrate" would gain them."""
    if prepared.language != "en":
        return None
    given, wanted = words_of(answer), words_of(reference)
    missed = [word for word in wanted if len(word) >= 5 and word not in given]
    for word in given:
        if len(word) >= 5 and word not in wanted and word.isalpha() and not is_common(word):
            for term in missed:
                if _one_slip_apart(word, term):
                    return Suspicion("spelling", f"It has “{word}” where the reference has “{term}”.")
    return None


def _one_slip_apart(first: str, second: str) -> bool:
    """One letter added, dropped, changed or swapped with its neighbour, other than in a word's ending."""
    at = next((at for at, pair in enumerate(zip(first, second, strict=False)) if pair[0] != pair[1]), None)
    if at is None or at == len(first) - 1 == len(second) - 1:
        return False
    one, other = first[at:], second[at:]
    return other[1:] in (one, one[1:]) or other in (one[1:], one[1::-1] + one[2:])


def _is_close(prepared: PreparedQuestion, reference: str, answer: str, share: float) -> bool:
    """Whether the answer holds this share of the reference's telling words, and not much else."""
    wanted, given = (_content(text, prepared.language) for text in (reference, answer))
    if not wanted or not given:
        return len(words_of(reference)) <= 4 and len(words_of(answer)) <= 6
    shared = len(with_stem_in(wanted, given))
    is_part_of_it = shared >= len(given) and shared >= 0.5 * len(wanted)
    return is_part_of_it or (shared >= share * len(wanted) and shared >= 0.4 * len(given))


def _is_heap(prepared: PreparedQuestion, reference: str, answer: str) -> bool:
    given, wanted = words_of(answer), words_of(reference)
    known = {*wanted, *words_of(prepared.question)}
    if sum(word.isalpha() and (len(word) > 2 or not word.isascii()) for word in given) < max(
        3, 0.7 * len(given)
    ):
        return False  # Too short, or mostly a formula.
    if len(given) >= 6 and len(set(given)) <= min(0.5 * len(given), 3 * len(given) ** 0.5 - 4):
        return len(set(wanted)) > 0.5 * len(wanted)

    def grammar(words: tuple[str, ...]) -> float:
        return sum(weight_of(word, prepared.language) <= FUNCTION_WORD for word in words) / max(1, len(words))

    # Where the reference is itself a list of terms, so may the answer be.
    is_list = (
        len(wanted) < 5
        or len(re.findall(r"[,;、]", reference)) >= len(_content(reference, prepared.language)) / 3
    )
    borrowed = sum(word in known for word in given) / len(given)
    if borrowed < 0.4:
        return False
    in_order = share_found(set(pairwise(given)), {*pairwise(wanted), *pairwise(words_of(prepared.question))})
    is_bare = (
        grammar(given) <= 0.1
        and grammar(wanted) >= 0.1
        and (borrowed >= 0.75 or (len(given) >= 6 and borrowed >= 0.4))
    )
    is_shuffled = len(given) >= 6 and borrowed >= 0.95 and in_order <= 0.25
    return not is_list and ((is_bare and in_order < 0.8) or is_shuffled)


@memoised(4096)
def _content(text: str, language: str) -> frozenset[str]:
    return frozenset([word for word in words_of(text) if _is_content(word, language)])


@memoised(65536)
def _is_content(word: str, language: str) -> bool:
    return weight_of(word, language) > FUNCTION_WORD and not negations(word)
