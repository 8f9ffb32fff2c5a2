"""Marking a class: learn from her marks, then give a verdict on every other answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from markbook.grading.classwork import Classwork, Pile
from markbook.grading.guards import suspect
from markbook.grading.keys import rule_on
from markbook.grading.lessons import MOST_TO_LEARN_FROM, Lesson, digest, merge_marks
from markbook.grading.marker import Marker
from markbook.grading.reader import Reader, Readings, is_too_long
from markbook.grading.record import Track, tracks_for
from markbook.grading.rubric import rubric_of
from markbook.grading.scorer import Record, answer_key, question_key
from markbook.grading.verdicts import Verdict, with_model, without_model
from markbook.text.cleaning import fold

_ANSWERS_AT_ONCE = 5000  # Bounds the memory that readings take.


@dataclass(frozen=True)
class Marking:
    marker: Marker
    verdicts: list[dict[str, Verdict]]  # For each pile, by answer key.
    tracks: dict[str, Track]
    contradicts_record: bool


def learn(work: Classwork, reader: Reader, earlier: Mapping[str, Lesson]) -> dict[str, Lesson]:
    """A lesson for each question, on top of those that a saved grader holds."""
    wanted = [_to_learn_from(pile, reader.record) for pile in work.piles]
    readings = {at: part for at, _, part in _read(reader, work.piles, wanted)}
    lessons = {
        pile.name: _lesson(work, pile, wanted[at], readings.get(at)) for at, pile in enumerate(work.piles)
    }
    # An id may change from one term to the next, and two quizzes may share one; the wording settles it.
    by_content = {lesson.content: name for name, lesson in earlier.items()}
    unused = dict(earlier)
    for pile in work.piles:
        lesson = lessons[pile.name]
        is_same = pile.name in earlier and earlier[pile.name].content == lesson.content
        name = pile.name if is_same else by_content.get(lesson.content) if pile.question.text else None
        if name is not None:
            lessons[pile.name] = lesson.with_earlier(earlier[name])
            unused.pop(name, None)
    return lessons | {f"{name}\x1f{lesson.content}": lesson for name, lesson in unused.items()}


def mark(work: Classwork, reader: Reader, marker: Marker, max_error: float) -> Marking:
    tracks, contradicts = tracks_for(reader.record, marker, max_error)
    tracks = {} if contradicts else tracks
    verdicts: list[dict[str, Verdict]] = []
    for pile in work.piles:
        settled = (
            (key, without_model(pile.question, marker.lessons[pile.name], key)) for key in pile.unmarked
        )
        verdicts.append({key: verdict for key, verdict in settled if verdict})
    wanted = [
        sorted(pile.unmarked.keys() - done.keys()) for pile, done in zip(work.piles, verdicts, strict=True)
    ]
    for at, keys, readings in _read(reader, work.piles, wanted):
        pile = work.piles[at]
        found = with_model(marker, pile.name, pile.question, keys, readings, tracks.get(pile.name))
        verdicts[at].update(zip(keys, found, strict=True))
    return Marking(marker, verdicts, tracks, contradicts)


def _to_learn_from(pile: Pile, record: Record) -> list[str]:
    if pile.question.type == "other" or (pile.question.type == "choice" and pile.question.references):
        return []
    keys = [key for key in pile.marked if not is_too_long(key)]
    if record.answer_keys:
        # A model fits the marks that it trained on too well for them to say anything of its error.
        keys = [key for key in keys if answer_key(pile.question, key) not in record.answer_keys]
    return sorted(keys, key=digest)[:MOST_TO_LEARN_FROM]


def _lesson(work: Classwork, pile: Pile, learnt: list[str], readings: Readings | None) -> Lesson:
    question, rubric = pile.question, rubric_of(pile.question)
    references = dict(zip(learnt, readings.references, strict=True)) if readings else {}
    shares = {key: work.scores[rows] / work.maxima[rows] for key, rows in pile.marked.items()}
    given = {}
    for key, rows in pile.marked.items():
        is_fair_test = (
            key in references
            and any(work.sampled[row] is not False for row in rows)
            and not rule_on(question, rubric, key)
            and not suspect(rubric, references[key], fold(key))
        )
        given[digest(key)] = merge_marks(
            shares[key].tolist(), is_fair_test, min(work.answers[row] for row in rows)
        )
    points = np.concatenate([np.empty(0), *shares.values()]) * pile.maximum
    return Lesson(
        question_key(question),
        pile.maximum,
        bool(rubric.references),
        tuple(sorted(points[points >= 0].round(6).tolist())),
        given,
        tuple(map(digest, learnt)),
        readings.views if readings else None,
        question.step,
    )


def _read(
    reader: Reader, piles: Sequence[Pile], wanted: Sequence[list[str]]
) -> Iterator[tuple[int, list[str], Readings]]:
    """(pile, keys, their readings). Many questions are read together, which fills the encoders' batches."""
    batches: list[list[tuple[int, list[str]]]] = [[]]
    filled = 0
    for at, keys in enumerate(wanted):
        for start in range(0, len(keys), _ANSWERS_AT_ONCE):
            part = keys[start : start + _ANSWERS_AT_ONCE]
            if filled + len(part) > _ANSWERS_AT_ONCE:
                batches.append([])
                filled = 0
            batches[-1].append((at, part))
            filled += len(part)
    for batch in filter(None, batches):
        readings = reader.read([(piles[at].question, keys) for at, keys in batch])
        for (at, keys), reading in zip(batch, readings, strict=True):
            yield at, keys, reading
