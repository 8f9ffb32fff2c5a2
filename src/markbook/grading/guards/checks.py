"""Answers that fool a similarity model. They go to the teacher however sure the model is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice, pairwise

from markbook.grading.findings import Suspicion
from markbook.grading.guards.near_misses import NearMiss, Outline, RightAnswers
from markbook.grading.guards.pleas import speaks_to_marker
from markbook.grading.question import PreparedQuestion, as_written, parts_needed, prepare
from markbook.grading.rules.numeric import is_plainly_stated
from markbook.notices import Notice
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.text.abridging import is_read_in_part
from markbook.text.cleaning import fold, plain
from markbook.text.language import is_english
from markbook.text.memos import memoised
from markbook.text.negation import denials, negations
from markbook.text.quantities import lone_quantity, quantities
from markbook.text.words import (
    FUNCTION_WORD,
    character_grams,
    is_common,
    share_found,
    stem,
    weight_of,
    with_stem_in,
    words_of,
)

MOST_OTHER_REFERENCES = 2000
# Full marks for the same words answer these doubts.
_ON_WORDING = ("copied_question", "negation", "reversed", "spelling")
# On the development sets, 2% of the answers with full marks fall below these, and 96% of other questions' references.
_RELATED = {"en": 0.52, "zh": 0.92, "other": 0.66}

# A statement put forward only to be denied, whatever the statement is.
_DENIED = re.compile(
    r"\b(?:false|untrue|wrong|incorrect|myth|lie|mistake|misconception"
    r"|(?:not|n't|never) (?:\w+ )?(?:true|correct|right|the case))"
    r" (?:that|to (?:say|think|claim|believe))\b|\b(?:not|n't|dont|nobody|no one) (?:think|believe)s? that\b"
    r"|\bi (?:deny|doubt|disagree) that\b"
    r"|\b(?:this|that|which|statement|claim|above|following)(?: is|'s) (?:\w+ )?(?:false|untrue|wrong|incorrect"
    r"|a lie|a myth|not (?:true|so|correct))\b"
    r"|\bjust kidding\b|(?:说法|观点|这句话|这|那)是?(?:错|不对|不正确|不成立|假的)|我不(?:认为|同意|相信|觉得)"
    r"|^(?:并非|并不是)"
)

_CLAUSE = re.compile(r"[,;.!?]|\b(?:because|but|so|and|or|if|when|while|which)\b|因为|所以|但是")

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


class Guards:
    """All the guards of one question.

    `rewarded` are the outlines of its answers that got full marks, and `others` the references of other questions.
    """

    def __init__(
        self, question: Question, rewarded: Sequence[Outline] = (), others: tuple[str, ...] = ()
    ) -> None:
        self._question, self._prepared, self._others = question, prepare(question), others
        references = [as_written(question, text) for text in self._prepared.references]
        self._right = RightAnswers(self._prepared.question, references, rewarded)

    def check(
        self, answer: str, reference: str, met: Sequence[str], *, is_like_wrong: bool = False
    ) -> Suspicion | None:
        """What is suspicious about an answer's key, given the folded reference that it is nearest to ("" if none)
        and the words of that which it meets. `is_like_wrong` says that the teacher's low marks already show what
        is wrong with it, so that its likeness to a rewarded answer raises no doubt.
        """
        if is_read_in_part(answer):
            return Suspicion("long", Notice("long", "It is long, and only its beginning and end were read."))
        prepared, text, written = self._prepared, plain(answer), as_written(self._question, reference)
        suspicion, is_known = suspect(prepared, written, text), self._right.has(text)
        if suspicion and is_known and suspicion.code in _ON_WORDING:
            suspicion = None
        return (
            suspicion
            or _missing_part(self._question, prepared, text, met)
            or _unseen(answer)
            or _near_miss(self._right.change_in(text, only_references=is_like_wrong))
            or (None if is_like_wrong else _in_notation(prepared, written, text))
            or (None if is_known else _of_another_question(prepared, self._others, text.lower()))
        )


@memoised(2**17)  # Marking in the browser asks again after every mark.
def suspect(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    """The guards that need only the answer and the reference that it is nearest to."""
    number = _wrong_number(prepared, plain(reference), answer) if reference else None
    reference, answer = fold(reference), answer.casefold()
    known = " ".join([prepared.question, *prepared.references])
    if speaks_to_marker(answer, known):
        return Suspicion("plea", Notice("plea", "It seems to ask for marks, or to speak to the marker."))
    if copied := _copied_question(prepared, reference, answer):
        return copied
    if prepared.language == "en" and not is_english(answer, slack=1) and len(answer) > 3:
        return Suspicion(
            "language", Notice("language", "It seems to be in another language than the question.")
        )
    if number:
        return number
    if reference and _is_negated(prepared, reference, answer):
        return Suspicion(
            "negation", Notice("negated", "It is close to the reference, but a negation differs."), 0.45
        )
    # Where the right answer is itself a denial, so will many right answers be.
    if _DENIED.search(answer) and not _DENIED.search(known) and not denials(reference):
        is_close = bool(reference) and _is_close(prepared, reference, answer, 0.75)
        return Suspicion(
            "negation", Notice("denied", "It seems to deny what it says."), 0.45 if is_close else 1.0
        )
    if not reference:
        return None
    if _is_heap(prepared, reference, answer):
        return Suspicion(
            "keywords", Notice("keywords", "It looks like a heap of keywords, not a statement."), 0.5
        )
    if _is_reversed(prepared, reference, answer):
        return Suspicion(
            "reversed",
            Notice("reversed", "It is close to the reference, but may say it the other way round."),
        )
    return _misspelt(prepared, reference, answer)


def is_unrelated(prepared: PreparedQuestion, answer: str, met: Sequence[str], likeness: float) -> bool:
    """Whether little shows that the answer is about this question. A lenient scale would still give it most marks.

    `likeness` is the cosine between its meaning and that of the nearest answer with over half marks, or 0 if none.
    """
    language = prepared.language
    known = _stems(" ".join([prepared.question, *prepared.references]))
    weights = {word: weight_of(word, language) for word in _content(fold(answer), language)}
    on_topic = sum(weight for word, weight in weights.items() if stem(word) in known) / (
        sum(weights.values()) or 1
    )
    found = sum(_is_content(word, language) for word in met)
    if not likeness:
        return not found and not on_topic and len(weights) >= 3
    if found >= 0.6 * max(1, min(len(_content(text, language)) for text in prepared.references)):
        return False
    return likeness + on_topic / 2 < _RELATED[language]


class References:
    """The references of all a table's written questions, by assessment."""

    def __init__(self, questions: Iterable[Question]) -> None:
        found: defaultdict[str, set[str]] = defaultdict(set)
        for question in questions:
            found[question.assessment].update(question.references if question.type != "choice" else ())
        self._of = {assessment: sorted(found[assessment]) for assessment in sorted(found)}

    def near(self, questions: Iterable[Question]) -> tuple[str, ...]:
        """Those that an answer to one of these questions may have been meant for, their own assessments' first."""
        own = sorted({question.assessment for question in questions})
        texts = chain.from_iterable(self._of[name] for name in dict.fromkeys([*own, *self._of]))
        return tuple(islice(texts, MOST_OTHER_REFERENCES))


def _of_another_question(
    prepared: PreparedQuestion, others: tuple[str, ...], answer: str
) -> Suspicion | None:
    given = _stems(answer)
    sizes, holders = _index(others)
    shared = Counter(at for word in given for at in holders.get(word, ()))
    likeness = max((2 * count / (len(given) + sizes[at]) for at, count in shared.items()), default=0.0)
    if likeness < 0.5:
        return None
    own = (
        2 * len(given & wanted) / (len(given) + len(wanted)) for wanted in map(_stems, prepared.references)
    )
    lead = likeness - max(own, default=0.0)
    if lead > (0.0 if likeness >= 0.9 else 0.35) and (likeness >= 0.9 or max(shared.values()) >= 3):
        return Suspicion(
            "other_question",
            Notice("other_question", "It is closer to another question's reference than to this one's."),
        )
    return None


@memoised(4)
def _index(references: tuple[str, ...]) -> tuple[list[int], dict[str, list[int]]]:
    """Each reference's number of words, and for each word the references that have it."""
    stems, holders = [_stems(fold(text)) for text in references], defaultdict(list)
    for at, words in enumerate(stems):
        for word in words:
            holders[word].append(at)
    return [len(words) for words in stems], holders


@memoised(65536)
def _stems(text: str) -> frozenset[str]:
    return frozenset(stem(word) for word in words_of(text) if word not in ("a", "an", "the", "的", "了"))


def _near_miss(change: NearMiss | None) -> Suspicion | None:
    if change is None:
        return None
    given, key = shorten(change.given, 40), shorten(change.wanted, 40)
    if change.kind == "denied":
        notice = Notice("near_denied", "It is close to a right answer, but a negation differs.")
        return Suspicion("negation", notice, 0.45 if change.is_of_reference else 1.0)
    if change.kind == "moved":
        notice = Notice("near_moved", "It is close to a right answer, but in another order.")
    elif change.kind == "added":
        notice = Notice("near_added", "It is close to a right answer, but adds “{given}”.", given=given)
    elif key:
        template = "It is close to the reference, but has “{given}” in place of “{key}”."
        notice = Notice("near_swapped", template, given=given, key=key)
    else:
        template = (
            "It is close to an answer that you gave full marks, but has “{given}” in place of other words."
        )
        notice = Notice("near_swapped_in_marked", template, given=given)
    return Suspicion("near_miss", notice)


def _in_notation(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    """In a number, a formula, code or an exercise in punctuation, one character decides, and the encoders blur it."""
    equality = prepared.equality
    # A sentence round a keyword or a symbol can be read like any other.
    is_exact = (equality.stop or equality.markup) and (
        len(words_of(reference)) > 1 or len(words_of(answer)) <= 1
    )
    if not reference or not (is_exact or _is_notation(reference, equality.symbols)):
        return None
    if not is_exact and is_plainly_stated(prepared, reference, answer):
        return None
    return Suspicion(
        "notation",
        Notice("notation", "The reference has to be met exactly, and no rule could compare this with it."),
    )


@memoised(4096)
def _is_notation(reference: str, symbols: frozenset[str]) -> bool:
    if quantity := lone_quantity(reference):
        return not quantity.in_words
    words = re.findall(r"[^\W\d_]+", reference.lower())
    is_wordless = all(
        (len(word) <= 3 and word < "\u3040") or word in symbols or word == "sqrt" for word in words
    )
    return is_wordless and bool(symbols or re.search(r"[\d=+*^<>(]", reference))


def _unseen(answer: str) -> Suspicion | None:
    """What the student put in, and the encoders cannot see."""
    if "<img src=" in answer or "[image]" in answer:
        return Suspicion("picture", Notice("picture", "It holds a picture, which cannot be read."))
    return (
        Suspicion("struck_out", Notice("struck_out", "Part of it is struck out."))
        if "</s>" in answer
        else None
    )


def _missing_part(
    question: Question, prepared: PreparedQuestion, answer: str, met: Iterable[str]
) -> Suspicion | None:
    """Where several references are needed, one good half looks much like the whole."""
    needed = parts_needed(question)
    if needed < 2:
        return None
    parts = {text: _content(fold(text), prepared.language) for text in question.references}
    found = {*met, *with_stem_in(frozenset().union(*parts.values()), words_of(answer))}
    # A word that two references share shows neither.
    counts = Counter(word for words in parts.values() for word in words)
    own = {text: {word for word in words if counts[word] == 1} or words for text, words in parts.items()}
    missing = [text for text, words in own.items() if words and words.isdisjoint(found)]
    given = len(parts) - len(missing)
    if given >= needed:
        return None
    at_most = given / needed if given else 1.0
    if needed == len(parts):
        return Suspicion(
            "missing_part",
            Notice("part_missing", "It seems to leave out “{part}”.", part=missing[0]),
            at_most,
        )
    return Suspicion(
        "missing_part",
        Notice(
            "parts_missing",
            "It seems to give {given} of the {needed} references that are needed.",
            given=given,
            needed=needed,
        ),
        at_most,
    )


def _copied_question(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    given, asked = words_of(answer), words_of(prepared.question)
    if len(asked) < 2 or len(given) < min(3, len(asked)):
        return None
    if given == asked:
        return Suspicion("copied_question", Notice("repeats_question", "It repeats the question."), 0.0)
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
        return Suspicion(
            "copied_question", Notice("adds_little", "It adds little to the question's own words.")
        )
    # Where the task is to correct a sentence, a letter decides, and the encoders cannot see it.
    if reference and share_found(character_grams(reference, prepared.language), question) >= 0.5:
        is_edit = len(given) <= len(words_of(reference)) + 1 and len(wanted) <= 3
        is_edit &= len(asked) <= len(words_of(reference)) + 8
        if is_edit and share_found(grams, question) >= 0.5 and len(words_of(reference)) >= 3:
            return Suspicion(
                "copied_question",
                Notice("close_to_question", "Both it and the reference are close to the question's words."),
            )
    return None


def _wrong_number(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    wanted = quantities(reference)
    if not wanted and words_of(reference):
        return None
    given = quantities(answer)
    if prepared.language != "other":
        wanted, given = (tuple(number.read_in_english() for number in found) for found in (wanted, given))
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
    # A reference full of numbers is mostly a worked example, and a student may choose another.
    is_long = len(wanted) > 4 or len(words_of(reference)) > 30
    is_example = is_long and not is_short and not _is_close(prepared, reference, answer, 0.75)
    if strays and (missed or is_short) and not is_example:
        expected = (missed or wanted)[0].text
        notice = Notice(
            "other_value", "It has {given} where the reference has {key}.", given=strays[0].text, key=expected
        )
        return Suspicion("number", notice, 0.0 if is_short and missed else 1.0)
    if missed and is_short:
        return Suspicion(
            "number", Notice("no_value", "It does not give the reference's {key}.", key=missed[0].text)
        )
    return None


def _is_negated(prepared: PreparedQuestion, reference: str, answer: str) -> bool:
    """Whether one of the two negates what the other says. A negation in a clause about something else does not."""
    if bool(negations(reference)) == bool(negations(answer)) or not _is_close(
        prepared, reference, answer, 0.75
    ):
        return False
    negated, other = (reference, answer) if negations(reference) else (answer, reference)
    said = _content(other, prepared.language)
    clauses = [_content(clause, prepared.language) for clause in _CLAUSE.split(negated) if negations(clause)]
    return not said or any(
        len(with_stem_in(words, said)) >= len(words) / 2 and (bool(words) or negated is answer)
        for words in clauses
    )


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


def _misspelt(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    """A slip of spelling would cost marks unfairly, and "nitrite" for "nitrate" would gain them."""
    given, wanted = words_of(answer), words_of(reference)
    if prepared.language != "en" or len(given) > 8:  # In a longer answer, one word's spelling moves no mark.
        return None
    missed = [word for word in wanted if len(word) >= 5 and word not in given]
    for word in given:
        if len(word) >= 5 and word not in wanted and word.isalpha() and not is_common(word):
            for term in missed:
                if _one_slip_apart(word, term):
                    return Suspicion(
                        "spelling",
                        Notice(
                            "misspelt",
                            "It has “{given}” where the reference has “{key}”.",
                            given=word,
                            key=term,
                        ),
                    )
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
