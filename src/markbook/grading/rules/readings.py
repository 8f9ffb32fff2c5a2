"""How far each reading of a question's key or scheme has earned trust.

A ruling names the interpretations that it rests on. Each is a guess until the teacher confirms it or her marks bear
it out, and one mark against it withdraws it. Files, the service and the app all come here.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, Self

import numpy as np

from markbook.grading.question import prepare
from markbook.grading.rules.findings import Interpretation, Ruling
from markbook.grading.rules.numeric import key_interpretations
from markbook.grading.rules.settling import alternative, as_read
from markbook.metrics import is_wrong
from markbook.notices import Notice, Remedy
from markbook.schemes.parser import rubric_of
from markbook.tables.questions import Question
from markbook.text.cleaning import fold
from markbook.text.memos import memoised
from markbook.text.words import telling_stems

State = Literal["guessed", "confirmed", "borne_out", "rejected", "withdrawn"]
Tests = tuple[tuple[str, bool], ...]  # The readings that one mark tests, and whether it agrees with each.

MARKS_TO_BEAR_OUT = 2  # on different answers
CONFIRM = Remedy(
    "To confirm it, put “{reading}” in the question's column key_reading.", "Confirm it beside the question."
)
_TRUSTED = ("confirmed", "borne_out")
_NOT = "not "
_OR = re.compile(r" ?[/／] ?| or |或者?")


class KeyReading(NamedTuple):
    """`to_store` and `to_reject` are the whole of `key_reading` once she has said yes, or no."""

    text: str
    notice: Notice
    state: State
    answers: int  # The unmarked ones that rest on it.
    to_store: str
    to_reject: str


class _Alternative(NamedTuple):
    interpretation: Interpretation
    stems: frozenset[str]
    others: frozenset[str]  # Those of the point's other alternatives.
    share: float


class Readings:
    """`marks` has, for each answer that the teacher marked, its share and what that tests."""

    def __init__(self, question: Question, marks: Iterable[tuple[float, Tests]] = ()) -> None:
        self._question, self._prepared = question, prepare(question)
        self._for: Counter[str] = Counter()
        self._against: dict[str, float] = {}  # The lowest mark that goes against each.
        for share, tests in marks:
            for text, agrees in tests:
                if agrees:
                    self._for[text] += 1
                else:
                    self._against[text] = min(share, self._against.get(text, share))

    @classmethod
    def after(cls, question: Question, marks: Mapping[str, float]) -> Self:
        """`marks` goes from an answer's key to the share that the teacher gave it."""
        return cls(question, ((share, tested_by(question, key, share)) for key, share in marks.items()))

    def state(self, text: str) -> State:
        if text in self._against:
            return "withdrawn"
        if text in self._question.readings:
            return "confirmed"
        if _NOT + text in self._question.readings:
            return "rejected"
        return "borne_out" if self._for[text] >= MARKS_TO_BEAR_OUT else "guessed"

    def rule_on(self, answer: str) -> tuple[Ruling | None, tuple[Notice, ...]]:
        """The ruling, with only the interpretations that are not yet trusted, and what to say of those."""
        ruling = as_read(self._question, self._prepared, answer)
        if ruling is None or not ruling.rests_on:
            return ruling, ()
        doubted = self._doubted(ruling.rests_on)
        if not doubted:
            return ruling._replace(rests_on=()), ()
        refuted = [one.text for one in doubted if self.state(one.text) != "guessed"]
        share = min([ruling.share, *(max(0.0, self._against.get(text, 0.0)) for text in refuted)])
        code = "reading" if ruling.is_sure else ruling.code
        said = self._said(doubted[0]) if ruling.is_sure else (doubted[0].notice,)
        return Ruling(share, False, ruling.notice, code, doubted), said

    def doubt_in(self, answer: str) -> tuple[Notice, ...]:
        """Why the model's mark, even a 0, is not automatic: the answer has words of an alternative that is a guess."""
        found = _alternatives(self._question)
        stems = telling_stems(fold(answer), self._prepared.language) if found else frozenset()
        doubted = self._doubted(
            one.interpretation for one in found if stems & (one.stems - one.others or one.stems)
        )
        return self._said(doubted[0]) if doubted else ()

    def _doubted(self, interpretations: Iterable[Interpretation]) -> tuple[Interpretation, ...]:
        return tuple(one for one in interpretations if self.state(one.text) not in _TRUSTED)

    def _said(self, guess: Interpretation) -> tuple[Notice, ...]:
        state = self.state(guess.text)
        if state == "withdrawn":
            return guess.notice, Notice("reading_withdrawn", "One of your marks goes against that reading.")
        if state == "rejected":
            return guess.notice, Notice("reading_rejected", "You said that this reading is wrong.")
        if guess.notice.code == "read_as_alternative":
            remedy = Remedy(
                "Confirm the scheme's reading in the column scheme_reading.",
                "Confirm the mark scheme under Edit question.",
            )
        else:
            remedy = CONFIRM
        return guess.notice, Notice("reading_guessed", "That is a guess.", remedy, reading=guess.text)


def tested_by(question: Question, answer: str, share: float) -> Tests:
    """`answer` is a key, to which the teacher gave this share."""
    prepared, tests = prepare(question), {}
    for one in _alternatives(question):
        stems = telling_stems(fold(answer), prepared.language)
        is_alone = one.stems <= stems and not stems & (one.others - one.stems)
        if is_alone and not one.share - 1e-3 <= share < 0.999:  # Part marks may be another point's.
            tests[one.interpretation.text] = share >= 0.999
    ruling = as_read(question, prepared, answer)
    if ruling and ruling.is_sure:
        agrees = not is_wrong(np.array(share), np.array(ruling.share))
        tests |= {one.text: agrees for one in ruling.rests_on}
    elif ruling and ruling.share == 0 and share >= 0.999:
        tests |= {one.text: False for one in ruling.rests_on}
    return tuple(sorted(tests.items()))


def readings_of(question: Question, answers: Iterable[tuple[str, float | None]]) -> list[KeyReading]:
    """How the key was read. `answers` are the question's, each with the teacher's share if she has marked it."""
    prepared = prepare(question)
    marks: dict[str, list[float]] = {}
    unmarked: Counter[str] = Counter()
    for answer, share in answers:
        if share is None:
            unmarked[prepared.key(answer)] += 1
        else:
            marks.setdefault(prepared.key(answer), []).append(share)
    readings = Readings.after(question, {key: sum(some) / len(some) for key, some in marks.items()})
    return key_readings(question, readings, marks, unmarked)


def key_readings(
    question: Question, readings: Readings, marked: Iterable[str], unmarked: Mapping[str, int]
) -> list[KeyReading]:
    """`readings_of`, by the answers' keys. A scheme's alternatives are left out: they are confirmed with the scheme."""
    prepared = prepare(question)
    found = set() if question.type in ("choice", "other") else set(key_interpretations(question, prepared))
    waiting: Counter[str] = Counter()
    for answer in filter(None, {*marked, *unmarked}):
        if (ruling := as_read(question, prepared, answer)) and ruling.is_sure:
            found.update(one for one in ruling.rests_on if one.notice.code != "read_as_alternative")
            waiting.update({one.text: unmarked.get(answer, 0) for one in ruling.rests_on})
    return [
        KeyReading(
            text,
            notice,
            readings.state(text),
            waiting[text],
            _stored(question.readings, text, text),
            _stored(question.readings, text, _NOT + text),
        )
        for text, notice in sorted(found)
    ]


def _stored(lines: Sequence[str], text: str, line: str) -> str:
    return "\n".join([*(one for one in lines if one.removeprefix(_NOT) != text), line])


@memoised(4096)
def _alternatives(question: Question) -> list[_Alternative]:
    """The phrases into which a point of an unconfirmed scheme was split, or which the model may take it for."""
    rubric, language, found = rubric_of(question), prepare(question).language, []
    if rubric is None or rubric.is_confirmed:
        return []
    for point in rubric.criteria:
        phrases = point.phrases if len(point.phrases) > 1 else _OR.split(point.text)
        if len(phrases) > 1 and not point.is_described:
            stems = {phrase: telling_stems(fold(phrase), language) for phrase in phrases}
            for phrase in filter(stems.__getitem__, stems):
                others = frozenset().union(*(stems[other] for other in stems if other != phrase))
                share = min(1.0, point.value / rubric.maximum)
                found.append(_Alternative(alternative(phrase), stems[phrase], others, share))
    return found
