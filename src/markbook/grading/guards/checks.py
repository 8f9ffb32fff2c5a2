"""Answers that fool a similarity model. They go to the teacher however sure the model is."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise

from markbook.grading.guards.near_misses import NearMiss, Outline, RightAnswers, outline
from markbook.grading.guards.pleas import gives_up, speaks_to_marker
from markbook.grading.guards.turns import is_restated, is_same_comparison, turned_round
from markbook.grading.question import PreparedQuestion, as_written, parts_needed, prepare
from markbook.grading.rules.findings import Suspicion
from markbook.grading.rules.numeric import is_plainly_stated
from markbook.notices import Notice
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.text.abridging import is_read_in_part
from markbook.text.cleaning import fold, plain
from markbook.text.language import is_english
from markbook.text.memos import memoised
from markbook.text.negation import denials
from markbook.text.quantities import lone_quantity, quantities
from markbook.text.words import (
    FUNCTION_WORD,
    character_grams,
    content_words,
    grammar_in,
    is_close,
    is_common,
    is_content,
    share_found,
    slips,
    stem,
    telling_stems,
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

_OR = re.compile(r"(?<!\()\bor\b|(?<=\w\w) ?/ ?(?=[^\W\d]{2})|或者?|还是")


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
        """The first of `findings`."""
        return next(self.findings(answer, reference, met, is_like_wrong=is_like_wrong), None)

    def restated(self, answer: str, reference: str) -> Suspicion | None:
        """For an answer to which the model would not give full marks."""
        is_whole = parts_needed(self._question) < 2 and not self._question.scheme
        if is_whole and is_restated(reference, plain(answer).casefold(), self._prepared.language):
            notice = Notice("restated", "It seems to make the reference's comparison from the other side.")
            return Suspicion("restated", notice, at_least=1.0)
        return None

    def findings(
        self, answer: str, reference: str, met: Sequence[str], *, is_like_wrong: bool = False
    ) -> Iterator[Suspicion]:
        """What is suspicious about an answer's key, given the folded reference that it is nearest to ("" if none)
        and the words of that which it meets. `is_like_wrong` says that the teacher's low marks already show what
        is wrong with it, so that its likeness to a rewarded answer raises no doubt.

        What would fool any reader comes first, and then what fools only a measure of similarity.
        """
        if is_read_in_part(answer):
            yield Suspicion("long", Notice("long", "It is long, and only its beginning and end were read."))
            return
        prepared, text, written = self._prepared, plain(answer), as_written(self._question, reference)
        is_known = self._right.has(text)
        is_same = is_same_comparison(reference, text.casefold(), prepared.language)
        yield from filter(None, [_unseen(answer)])
        yield from (
            one for one in suspect(prepared, written, text) if not (is_known and one.code in _ON_WORDING)
        )
        yield from filter(
            None,
            [
                _missing_part(self._question, prepared, text, met),
                None if is_same else _near_miss(self._right.change_in(text, only_references=is_like_wrong)),
                None if is_like_wrong else _in_notation(prepared, written, text),
                None if is_known else _of_another_question(prepared, self._others, text.lower()),
            ],
        )


@memoised(2**17)  # Marking in the browser asks again after every mark.
def suspect(prepared: PreparedQuestion, reference: str, answer: str) -> tuple[Suspicion, ...]:
    """The guards that need only the answer and the reference that it is nearest to."""
    number = _wrong_number(prepared, plain(reference), answer) if reference else None
    reference, answer = fold(reference), answer.casefold()
    known = " ".join([prepared.question, *prepared.references])
    found: list[Suspicion | None] = []
    if speaks_to_marker(answer, known):
        found.append(
            Suspicion("plea", Notice("plea", "It seems to ask for marks, or to speak to the marker."))
        )
    if gives_up(answer, known):
        found.append(
            Suspicion("no_answer", Notice("no_answer", "It says that the student does not know."), 0.0)
        )
    found += [_copied_question(prepared, reference, answer), _hedged(prepared, reference, answer)]
    if reference and _is_heap(prepared, reference, answer):
        notice = Notice("keywords", "It looks like a heap of keywords, not a statement.")
        found.append(Suspicion("keywords", notice, 0.5))
    if prepared.language == "en" and not is_english(answer, slack=1) and len(answer) > 3:
        notice = Notice("language", "It seems to be in another language than the question.")
        found.append(Suspicion("language", notice))
    found.append(number)
    found.append(turned_round(reference, answer, prepared.language) if reference else None)
    # Where the right answer is itself a denial, so will many right answers be.
    if _DENIED.search(answer) and not _DENIED.search(known) and not denials(reference):
        is_near = bool(reference) and is_close(reference, answer, prepared.language, 0.75)
        notice = Notice("denied", "It seems to deny what it says.")
        found.append(Suspicion("negation", notice, 0.45 if is_near else 1.0))
    found.append(_misspelt(prepared, reference, answer) if reference else None)
    return tuple(filter(None, found))


def is_unrelated(prepared: PreparedQuestion, answer: str, met: Sequence[str], likeness: float) -> bool:
    """Whether little shows that the answer is about this question. A lenient scale would still give it most marks.

    `likeness` is the cosine between its meaning and that of the nearest answer with over half marks, or 0 if none.
    """
    language = prepared.language
    known = _stems(" ".join([prepared.question, *prepared.references]))
    weights = {word: weight_of(word, language) for word in content_words(fold(answer), language)}
    on_topic = sum(weight for word, weight in weights.items() if stem(word) in known) / (
        sum(weights.values()) or 1
    )
    found = sum(is_content(word, language) for word in met)
    if not likeness:
        return not found and not on_topic and len(weights) >= 3
    if found >= 0.6 * max(1, min(len(content_words(text, language)) for text in prepared.references)):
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
    own = (
        2 * len(given & wanted) / (len(given) + len(wanted) or 1)
        for wanted in map(_stems, prepared.references)
    )
    if likeness >= 0.9 and likeness > max(own, default=0.0):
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
    parts = {text: content_words(fold(text), prepared.language) for text in question.references}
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
    topic, said = (content_words(text, prepared.language) for text in (prepared.question, answer))
    is_most |= len(topic) >= 2 and said <= topic and len(said) >= 0.75 * len(topic)
    if (is_stretch or is_most) and not adds:
        return Suspicion(
            "copied_question", Notice("adds_little", "It adds little to the question's own words.")
        )
    # Where the task is to change a sentence, an ending or an article decides, and no other guard sees those.
    is_exercise = (
        len(words_of(reference)) >= 3 and len(wanted) <= 3 and len(asked) <= len(words_of(reference)) + 8
    )
    if is_exercise and outline(answer) == outline(reference):
        is_held = share_found(character_grams(reference, prepared.language), question) >= 0.5
        notice = Notice("close_to_question", "Both it and the reference are close to the question's words.")
        return Suspicion("copied_question", notice) if is_held else None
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
    is_long |= re.search(r"(?i)\b(?:e\.g|for example|for instance)\b|[例比]如", reference) is not None
    is_example = is_long and not is_short and not is_close(reference, answer, prepared.language, 0.75)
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


def _hedged(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    """A term is wanted, and the answer offers it and another."""
    language, parts = prepared.language, _OR.split(answer)
    wanted = telling_stems(reference, language)
    if len(parts) < 2 or _OR.search(reference) or not 0 < len(wanted) <= 3 or len(words_of(answer)) > 8:
        return None
    if re.search(
        r"\band\b|[,;，、和]", reference, re.IGNORECASE
    ):  # A list may end in "or" as well as in "and".
        return None
    offered = [telling_stems(part, language) for part in parts if words_of(part)]
    known = frozenset().union(*(telling_stems(text, language) for text in prepared.references))
    if any(wanted <= one for one in offered) and any(one - known and not wanted <= one for one in offered):
        return Suspicion("hedge", Notice("hedge", "It offers more than one answer."), 0.0)
    return None


def _misspelt(prepared: PreparedQuestion, reference: str, answer: str) -> Suspicion | None:
    """A slip of spelling would cost marks unfairly, and "nitrite" for "nitrate" would gain them."""
    given, wanted = words_of(answer), words_of(reference)
    if prepared.language != "en" or len(given) > 8:  # In a longer answer, one word's spelling moves no mark.
        return None
    missed = [word for word in wanted if len(word) >= 5 and word not in given]
    for word in given:
        if len(word) >= 5 and word not in wanted and word.isalpha() and not is_common(word):
            for term in missed:
                if (
                    slips(word, term) == 1
                    and word[:-1] != term[:-1]
                    and not (word.startswith(term) or term.startswith(word))
                ):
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


def _is_heap(prepared: PreparedQuestion, reference: str, answer: str) -> bool:
    """Words of the question and the reference, with nothing to bind them. `near_misses` finds one answer's shuffled."""
    given, wanted, asked = words_of(answer), words_of(reference), words_of(prepared.question)
    if sum(word.isalpha() and (len(word) > 2 or not word.isascii()) for word in given) < max(
        3, 0.7 * len(given)
    ):
        return False  # Too short, or mostly a formula.
    # Where the reference is itself a list of terms, so may the answer be.
    items, language = len(re.findall(r"[,;、]", reference)), prepared.language
    if len(wanted) < 5 or items >= len(content_words(reference, language)) / 3:
        return False
    # Chinese needs no word to bind others that stand in the reference's order.
    rest = iter(wanted)
    if (
        language == "zh"
        and " " not in answer
        and all(word in rest for word in given if word in wanted or word in asked)
    ):
        return False
    borrowed = sum(word in wanted or word in asked for word in given) / len(given)
    in_order = share_found(set(pairwise(given)), {*pairwise(wanted), *pairwise(asked)})
    is_bare = grammar_in(answer, language) < 0.1 <= grammar_in(reference, language)
    return is_bare and borrowed >= (0.4 if len(given) >= 6 else 0.75) and in_order < 0.8
