"""Which of the book's quizzes and questions those in a file are, by their answers as well as their wording."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from markbook.book.arrivals import Facts, FilePart, Row, Starts, text_of, without_copy_number
from markbook.book.attempts import may_be_one_attempt
from markbook.book.doubts import Decisions
from markbook.book.identity import TELLING
from markbook.book.schema import Answer, StoredQuestion
from markbook.notices import Notice, Phrase, Plural
from markbook.tables.cells import shorten
from markbook.tables.identifiers import name_to_show, wording_key

# Shares of the same students' answers that are the same. Two true-or-false quizzes agree on half by chance.
_AGREE, _AGREE_FIRMLY = 0.5, 0.8
_ALIKE_IN_WORDING = 0.6
_MANY = 8  # Short answers that agree.


@dataclass
class AnsweredQuestion:
    """One question with its answers, in the book or in a file."""

    number: int
    facts: Facts
    rows: defaultdict[str | None, list[Row]] = field(default_factory=lambda: defaultdict(list))
    slots: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.id, self.wording = self.facts["question_id"], wording_of(self.facts)

    def add(self, row: Row) -> None:
        self.rows[row.student].append(row)
        self.slots.update(filter(None, [row.cells.get("platform_slot")]))


class SharedAnswers(NamedTuple):
    compared: int = 0  # Students' attempts that have a text on both sides.
    same: int = 0
    telling: int = 0  # Of the same ones, those that are unlikely to be so by chance.

    @property
    def agrees(self) -> bool:
        return self.same > _AGREE * self.compared

    @property
    def contradicts(self) -> bool:
        return bool(self.compared) and not self.agrees

    @property
    def words(self) -> str:
        if not self.compared:
            return Notice("no_answers_compared", "No student's answers show it.")
        if self.same == self.compared:
            return Notice("same_answers", "The same students gave the same answers.")
        template = Plural(
            "The same students' answers differ in {differing:,} of {number:,} case.",
            "The same students' answers differ in {differing:,} of {number:,} cases.",
        )
        return Notice("other_answers", template, differing=self.compared - self.same, number=self.compared)


class QuestionPair(NamedTuple):
    new: AnsweredQuestion
    old: AnsweredQuestion
    evidence: SharedAnswers
    is_sure: bool

    @property
    def is_reworded(self) -> bool:
        return "" != self.new.wording != self.old.wording != ""


class QuizMatch(NamedTuple):
    quiz: str  # The book's name for it.
    questions: dict[int, int]  # The book's question for each of the file's that it has.
    is_decided: bool = False  # The teacher said that it is the same quiz.


def wording_of(facts: Facts) -> str:
    return wording_key(facts.get("question", ""))


def title_of(facts: Facts) -> str:
    return name_to_show(facts["question_id"], facts.get("question"))


def match_quiz(
    part: FilePart,
    questions: Mapping[int, StoredQuestion],
    answers: Iterable[Answer],
    starts: Starts,
    decisions: Decisions,
    *,
    others: Collection[str],
    just_added: Collection[str],
) -> QuizMatch:
    """`others` are the file's other quizzes, and `just_added` those that this import has brought."""
    new = {at: AnsweredQuestion(at, facts) for at, facts in part.questions.items()}
    old = {number: AnsweredQuestion(number, question.facts) for number, question in questions.items()}
    for columns, rows in ((new, part.arrivals), (old, answers)):
        for row in rows:
            columns[row.question].add(row)
    quizzes = defaultdict(list)
    for column in old.values():
        quizzes[column.facts.get("assessment", "")].append(column)
    pairs = {
        name: _pair_questions(list(new.values()), columns, starts)
        for name, columns in quizzes.items()
        if name not in others
    }
    evidence = {
        name: SharedAnswers(*map(sum, zip(*(one.evidence for one in found), strict=True)))
        for name, found in pairs.items()
    }
    namesakes = [name for name in pairs if without_copy_number(name) == without_copy_number(part.quiz)]
    namesakes.sort(key=lambda name: name == part.quiz)

    def is_shown(name: str) -> bool:
        found = evidence[name]
        if name in namesakes:
            return found.agrees
        is_firm = found.same >= _AGREE_FIRMLY * found.compared or found.telling > _AGREE * found.compared
        is_worded = all(one.new.wording == one.old.wording != "" for one in pairs[name])
        return (
            found.agrees
            and is_firm
            and 2 * len(pairs[name]) > len(new)
            and (is_worded or found.telling > 0 or found.same >= _MANY)
        )

    fresh = _free_name(part.quiz or (part.file_name.rpartition(".")[0] or "Quiz") * ("" in quizzes), quizzes)
    is_decided = False
    if shown := list(filter(is_shown, pairs)):
        name = max(shown, key=lambda name: (evidence[name].same, name in namesakes, name == part.quiz))
    elif namesakes and (part.quiz in quizzes or namesakes[-1] not in just_added):
        name = namesakes[-1]
        if why := _why_another_quiz(part, pairs[name], quizzes[name], evidence[name], len(namesakes), starts):
            if name != part.quiz and all(one.is_reworded for one in pairs[name]):
                return QuizMatch(fresh, {})
            template = (
                "Is {file} the quiz '{quiz}' of this book? {why}"
                if name
                else "Is {file} the quiz in this book? {why}"
            )
            is_decided = decisions.is_same(
                "quiz",
                Notice(
                    "same_quiz", template, file=part.file_name or Phrase("this table"), quiz=name, why=why
                ),
                same=Phrase("the same quiz, whose changed answers are marked again"),
                new=Phrase("another quiz, to be called '{name}'", name=fresh),
            )
            if not is_decided:
                return QuizMatch(fresh, {})
    elif alike := [
        name for name in pairs if name not in just_added and _is_same_paper(part, pairs[name], starts)
    ]:
        name = alike[-1]
    else:
        return QuizMatch(fresh, {})
    found = {
        one.new.number: one.old.number
        for one in pairs[name]
        if one.is_sure or is_decided or _ask(one, decisions)
    }
    return QuizMatch(name, found, is_decided)


def _pair_questions(
    new: list[AnsweredQuestion], old: list[AnsweredQuestion], starts: Starts
) -> list[QuestionPair]:
    """Each question once, the likeliest pairs first."""
    by_sign = defaultdict(list)
    for place, column in enumerate(old):
        for sign in _signs(column, place if len(new) == len(old) else None):
            by_sign[sign].append(place)
    slots = [Counter(slot for column in side for slot in column.slots) for side in (new, old)]
    random = {slot for side in slots for slot, times in side.items() if times > 1}
    ranked = []
    for at, column in enumerate(new):
        signs = Counter(place for sign in _signs(column, at) for place in by_sign.get(sign, ()))
        places = {place for place, _ in signs.most_common(8)}
        places.update(*(by_sign.get(sign, ()) for sign in (("id", column.id), ("wording", column.wording))))
        for place in places:
            other = old[place]
            is_in_place = bool(column.slots & other.slots) or (
                not (column.slots and other.slots) and len(new) == len(old) and at == place
            )
            evidence = _compare(column, other, starts)
            is_random = bool((column.slots | other.slots) & random)
            if rank := _rank(column, other, evidence, is_in_place, is_random):
                closeness = (column.id == other.id, evidence.same, is_in_place, -at, -place)
                ranked.append(((rank[0], *closeness), QuestionPair(column, other, evidence, rank[1])))
    pairs: dict[int, QuestionPair] = {}
    taken = set()
    for _, pair in sorted(ranked, key=lambda entry: entry[0], reverse=True):
        if pair.new.number not in pairs and pair.old.number not in taken:
            pairs[pair.new.number] = pair
            taken.add(pair.old.number)
    return [pairs[column.number] for column in new if column.number in pairs]


def _signs(column: AnsweredQuestion, place: int | None) -> set[tuple[str | None, object]]:
    """Two questions that have none of these in common are not compared."""
    signs: set[tuple[str | None, object]] = {("id", column.id), ("place", place)}
    signs |= {("slot", slot) for slot in column.slots} | {("wording", column.wording or column.id)}
    return signs | {
        (student, text) for student, rows in column.rows.items() for row in rows if (text := text_of(row))
    }


def _rank(
    new: AnsweredQuestion, old: AnsweredQuestion, evidence: SharedAnswers, is_in_place: bool, is_random: bool
) -> tuple[int, bool] | None:
    """How likely it is that they are one question, and whether that is sure."""
    is_one_wording = new.wording == old.wording != ""
    are_both_worded = bool(new.wording and old.wording)
    is_one_id = new.id == old.id
    if is_one_wording:
        return 5 + (
            evidence.agrees or is_one_id
        ), is_one_id or not evidence.contradicts or evidence.compared < 2
    if is_random and not is_one_id:  # Such a slot holds another question for each student.
        return None
    is_alike = (
        are_both_worded
        and SequenceMatcher(None, new.wording[:500], old.wording[:500]).ratio() >= _ALIKE_IN_WORDING
    )
    if evidence.agrees:
        is_firm = evidence.same >= _AGREE_FIRMLY * evidence.compared
        is_one_id = is_one_id or old.id.rpartition("-")[0] == new.id  # Its id was taken when it was added.
        if not is_one_id and all(title_of(one.facts) == one.id for one in (new, old)):
            # The teacher named them apart, and a class may well answer two questions alike.
            if evidence.telling and (is_alike or not are_both_worded):
                return 4, True
            is_varied = len({text_of(row) for rows in new.rows.values() for row in rows} - {""}) > 2
            return (3, False) if is_firm and is_varied and evidence.same >= _MANY else None
        if evidence.telling or (
            is_firm and (is_one_id or (is_in_place and (is_alike or not are_both_worded)))
        ):
            return 4, True
        if is_firm:
            return 3, False
    if is_one_id or new.slots & old.slots:
        return 2, not are_both_worded and (not evidence.contradicts or evidence.compared < 2)
    if is_in_place and not evidence.contradicts and (is_alike or bool(new.wording) != bool(old.wording)):
        return 1, bool(
            new.slots
        ) and not new.wording  # The book may have no slots, but its questions are in their order.
    return None


def _compare(new: AnsweredQuestion, old: AnsweredQuestion, starts: Starts) -> SharedAnswers:
    compared, same = 0, list[str]()
    for student in new.rows.keys() & old.rows.keys():
        if student is None:  # Nothing says whose they are, so the two sets of texts are compared.
            texts = [Counter(filter(None, map(text_of, side.rows[None]))) for side in (new, old)]
            compared += min(side.total() for side in texts)
            same += (texts[0] & texts[1]).elements()
            continue
        for row in filter(text_of, new.rows[student]):
            others = [text_of(one) for one in old.rows[student] if may_be_one_attempt(row, one, starts)]
            compared += any(others)
            same += [text_of(row)] * (text_of(row) in others)
    is_varied = len(set(same)) > 4
    return SharedAnswers(
        compared, len(same), sum(is_varied or len(text.encode()) >= TELLING for text in same)
    )


def _why_another_quiz(
    part: FilePart,
    pairs: list[QuestionPair],
    old: list[AnsweredQuestion],
    evidence: SharedAnswers,
    namesakes: int,
    starts: Starts,
) -> str | None:
    """What speaks against a quiz of the same name, whose answers do not show it to be the same."""
    if not pairs:
        return (
            Notice("no_question_shared", "It has the same name, but none of its questions.")
            if part.quiz
            else None
        )
    if 2 * sum(not one.is_sure and one.is_reworded for one in pairs) > len(pairs):
        return Notice(
            "question_differs",
            "Its {question} is another question than the book's, or was reworded.",
            question=title_of(pairs[0].new.facts),
        )
    students = {student for one in pairs for student in one.new.rows.keys() & one.old.rows.keys()}
    is_anonymous = students == {None} or not any(student for one in pairs for student in one.new.rows)
    is_worded = all(one.new.wording == one.old.wording != "" for one in pairs)
    if (
        evidence.contradicts
        and evidence.compared > 1
        and (len(students) > 1 or is_anonymous)
        and not (is_anonymous and is_worded)
    ):
        return evidence.words
    if part.has_answers and not is_worded and not evidence.compared:
        if namesakes > 1:
            return Notice("several_quizzes", "The book has several quizzes of that name.")
        if len(students) > 2 and 2 * len(students) > len({student for one in old for student in one.rows}):
            return Notice(
                "other_attempts",
                "Most of its students have another attempt here, and no wording shows what was asked.",
            )
    return None


def _is_same_paper(part: FilePart, pairs: list[QuestionPair], starts: Starts) -> bool:
    """Under another name: other students or later attempts at the very same questions, or marks for known attempts."""
    if len(pairs) < len(part.questions) and part.has_answers:
        return False
    shared = [
        (row, other)
        for one in pairs
        for student, rows in one.new.rows.items()
        for row in rows
        for other in one.old.rows.get(student, ())
        if student
    ]
    if not part.has_answers:
        return any(set(starts.of(row)) & set(starts.of(other)) for row, other in shared)
    return not shared and all(
        one.new.wording == one.old.wording and len(one.new.wording) >= TELLING for one in pairs
    )


def _ask(pair: QuestionPair, decisions: Decisions) -> bool:
    new, old = (shorten(side.facts.get("question") or side.id, 80) for side in (pair.new, pair.old))
    evidence = pair.evidence
    return decisions.is_same(
        "question",
        Notice(
            "same_question",
            "Is '{new}' in the file the question '{old}' of this book? {why}",
            new=new,
            old=old,
            why=evidence.words,
        ),
        same=Phrase(
            "the same question, whose changed answers are marked again"
            if evidence.compared > evidence.same
            else "the same question"
        ),
        new=Phrase("another question"),
    )


def _free_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{without_copy_number(name)} ({number})" for number in range(2, len(taken) + 3))
    return next(one for one in (name, *numbered) if one not in taken)
