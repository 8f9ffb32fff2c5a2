"""The first stage of marking: what her marks on each question of a part teach."""

from collections.abc import Mapping, Sequence

import numpy as np

from markbook.grading.classwork import Classwork, Pile, read_piles
from markbook.grading.guards import suspect
from markbook.grading.keys import rule_on
from markbook.grading.lessons import MOST_TO_LEARN_FROM, Lesson, digest, merge_marks
from markbook.grading.parts import Part, name_of
from markbook.grading.reader import Reader, Readings, is_too_long
from markbook.grading.rubric import rubric_of
from markbook.grading.scorer import Record, answer_key, question_key
from markbook.tables.questions import Question
from markbook.text.cleaning import fold


def learn(reader: Reader, part: Part, earlier: Mapping[str, Lesson]) -> dict[str, Lesson]:
    """A lesson for each question, on top of the one of its name in `earlier`, all of which are kept."""
    work, lessons = Classwork(part), dict(earlier)
    wanted = [_to_learn_from(pile, reader.record) for pile in work.piles]
    readings = {at: some for at, _, some in read_piles(reader, work.piles, wanted)}
    for at, pile in enumerate(work.piles):
        lesson = _lesson(work, pile, wanted[at], readings.get(at))
        lessons[pile.name] = lesson.with_earlier(earlier[pile.name]) if pile.name in earlier else lesson
    return lessons


def match_earlier(
    questions: Sequence[Question], earlier: Mapping[str, Lesson]
) -> tuple[dict[str, Lesson], dict[str, Lesson]]:
    """A saved grader's lessons under these questions' names, and the others under names that cannot clash."""
    # An id may change from one term to the next, and two quizzes may share one; the wording settles it.
    by_content = {lesson.content: name for name, lesson in earlier.items()}
    matched, unused = {}, dict(earlier)
    for question in questions if earlier else ():
        name, content = name_of(question), question_key(question)
        is_same = name in earlier and earlier[name].content == content
        found = name if is_same else by_content.get(content) if question.text else None
        if found is not None:
            matched[name] = earlier[found]
            unused.pop(found, None)
    return matched, {f"{name}\x1f{lesson.content}": lesson for name, lesson in unused.items()}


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
