"""Adding files to the book. Whatever they hold, the teacher's marks, comments and edits stay.

A preview is the import itself, rolled back, so it cannot say one thing and do another.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from markbook.book import updates
from markbook.book.arrivals import Arrival, Facts, FilePart, Starts, parts_of, text_of
from markbook.book.attempts import attempt_numbers, attempt_of, pair_up
from markbook.book.doubts import Decisions
from markbook.book.identity import Person, Recognition, deleted_person, name_of, people_in, sitting_digests
from markbook.book.incoming import OWN_ANSWER
from markbook.book.layout import question_of
from markbook.book.matching import QuizMatch, match_quiz, title_of, wording_of
from markbook.book.preview import ImportReport
from markbook.book.schema import Answer, StoredQuestion, all_answers, all_questions
from markbook.book.standing import carried
from markbook.book.store import Action, Book
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Plural, Remedy
from markbook.schemes.parser import rubric_of
from markbook.tables.cells import is_yes
from markbook.tables.columns import IDENTIFIER_COLUMNS
from markbook.tables.responses import Responses
from markbook.tables.table import Table
from markbook.tables.wording import listing, with_maximum

LONGEST_CELL = 100_000  # characters


def add_responses(book: Book, responses: Responses, decide: Mapping[str, str] | None = None) -> list[str]:
    """Merge them into the book, and say what happened."""
    return run_import(book, responses, decide).sentences()


def run_import(
    book: Book,
    responses: Responses,
    decide: Mapping[str, str] | Decisions | None = None,
    *,
    is_preview: bool = False,
    names: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
) -> ImportReport:
    """`names` are the files', for the history. `settings` change with the import, and go back if it is undone."""
    _check_sizes(responses.table)
    decisions, parts = decide if isinstance(decide, Decisions) else Decisions(decide), parts_of(responses)
    with book.changing("import", reshapes=True, is_rehearsal=is_preview) as action:
        run = _Import(book, action, parts, decisions)
        for part in parts:
            if OWN_ANSWER in responses.table.frame.columns:
                run.complete(part)
            else:
                run.add(
                    part,
                    [other.quiz for other in parts if other.file == part.file and other.quiz != part.quiz],
                )
        if (
            "answer" not in responses.table.frame.columns
            and not run.met
            and all(one.chosen for one in decisions.doubts)
        ):
            raise responses.table.error(
                Notice(
                    "marks_alone",
                    "This file has marks but no answers, and none of its marks is for an answer in this book."
                    " Add the answers with it, or say which column holds them.",
                )
            )
        if not is_preview:
            decisions.require_all()
        columns = [
            name
            for name in responses.table.frame.columns
            if name not in (*responses.table.earlier, OWN_ANSWER)
        ]
        columns = list(dict.fromkeys([*book.settings["columns"], *columns]))
        for name, value in {"columns": columns, **(settings or {})}.items():
            action.set_setting(name, book.settings[name], value)
        if action.has_changes:
            action.record("files", None, list(names) or list(dict.fromkeys(part.file_name for part in parts)))
        run.report.has_changes = action.has_changes
        run.check_maxima()
    return run.report


def _check_sizes(table: Table) -> None:
    for column in table.frame.select(pl.col(pl.String)):
        for at in (column.str.len_chars() > LONGEST_CELL).arg_true()[:1]:
            template = (
                "This has {size:,} characters, and a mark book takes at most {most:,} in a cell. Shorten it."
            )
            notice = Notice("cell_too_long", template, size=len(column[at]), most=LONGEST_CELL)
            raise table.error(notice, at, column.name)


class _Import:
    """The book as it stands part-way through, removed questions included, so that each part meets the last."""

    def __init__(self, book: Book, action: Action, parts: list[FilePart], decisions: Decisions) -> None:
        self.action, self.decisions, self.report = action, decisions, ImportReport(decisions.doubts)
        self.questions = all_questions(book.database)
        self.answers = all_answers(book.database, as_filed=True)
        self.starts = Starts([*self.answers.values(), *(row for part in parts for row in part.arrivals)])
        traces = book.settings["deleted"]
        self.deleted_sittings = {one["sitting"] for one in traces if "sitting" in one}
        self.deleted = [deleted_person(one) for one in traces if "sitting" not in one]
        self.by_name: dict[
            str | None, Arrival
        ] = {}  # Who is known by name alone, with a row as the file has it.
        self.met: set[int] = set()  # The answers that an earlier part brought or repeated.
        self.numbers: dict[int, int] = {}  # The book's question for each of the files'.
        self.new_quizzes: set[str] = set()
        self.regraded: set[int] = set()
        self.markers: defaultdict[int, list[str | None]] = defaultdict(list)  # Whose marks each has brought.
        self.aliases: dict[str | None, list[list[str]] | None] = {}

    def complete(self, part: FilePart) -> None:
        """Take what a table of questions adds to the book's own rows."""
        pairs = [(self.answers.get(int(row.cells.pop(OWN_ANSWER))), row) for row in part.arrivals]
        for at, number in {row.question: answer.question for answer, row in pairs if answer}.items():
            self._update_question(number, part.questions[at])
            self.numbers[at] = number
        for answer, row in pairs:
            if answer and text_of(row) == text_of(answer):
                row = self._on_its_scale(replace(row, question=answer.question))
                edition = self.questions[answer.question].edition
                self._set(answer, updates.completed(self.answers[answer.id], row, edition))
                self.met.add(answer.id)
                self.report.count("answers", "known", answer.id)

    def add(self, part: FilePart, other_quizzes: list[str]) -> None:
        part = self._with_known_students(part)
        if not part.arrivals:
            return
        answers = list(self.answers.values())
        match = match_quiz(
            part,
            self.questions,
            answers,
            self.starts,
            self.decisions,
            others=other_quizzes,
            just_added=self.new_quizzes,
        )
        numbers = self._take_questions(part, match)
        self.numbers |= numbers
        arriving, present = defaultdict(list), defaultdict(list)
        for row in self._without_doubles(part, numbers):
            arriving[row.student].append(self._on_its_scale(row))
        for answer in answers:
            if not answer.removed and self.questions[answer.question].quiz == match.quiz:
                present[answer.student].append(answer)
        added = []
        for student, rows in arriving.items():
            # Two classes' rows with no names may well be alike.
            own = [answer for answer in present[student] if student or answer.id not in self.met]
            added += self._take_student(part, match, rows, own)
        order = {id(row.cells): at for at, row in enumerate(part.arrivals)}
        for row, attempt in sorted(added, key=lambda pair: order[id(pair[0].cells)]):
            self._add_answer(row, attempt)

    def check_maxima(self) -> None:
        """Say which are only guessed. The reader's guess is of the file alone, and the book may know better."""
        questions = [self.questions[number] for number in dict.fromkeys(self.numbers.values())]
        self.report.maxima = {at: self.questions[number].maximum for at, number in self.numbers.items()}
        if guessed := [
            with_maximum(title_of(one.facts), one.maximum) for one in questions if one.is_maximum_guessed
        ]:
            template: str = Plural(
                "No maximum is given for {number:,} question, so the highest mark, or 1, is a guess at it ({guesses}).",
                "No maximum is given for {number:,} questions, so the highest mark, or 1, is a guess at it"
                " ({guesses}).",
            )
            advice = "Give the maximum when you come to mark the question."
            about = {"number": len(guessed), "guesses": listing(guessed)}
            self.report.warnings.append(
                Notice("maximum_still_guessed", template, Remedy(advice, advice), **about)
            )
        for answer in map(self.answers.__getitem__, sorted(self.met)):
            question = self.questions[answer.question]
            if "max_score" not in answer.cells and any(
                mark.score > question.maximum > 0 for mark in answer.marks
            ):
                template = "{student} has a mark of {score:g} for {question}, which is out of {maximum:g} in this book."
                advice = "Correct the mark, or give the file's maximum in a max_score column."
                about = {"student": name_of(answer), "question": title_of(question.facts)}
                score = max(mark.score for mark in answer.marks)
                raise InputError(
                    Notice(
                        "above_books_maximum",
                        template,
                        Remedy(advice, advice),
                        score=score,
                        maximum=question.maximum,
                        **about,
                    )
                )

    def _with_known_students(self, part: FilePart) -> FilePart:
        """The part with the book's key for each student, and without the deleted ones."""
        if self.deleted_sittings:
            digests = zip(part.arrivals, sitting_digests(part.arrivals), strict=True)
            kept = [row for row, digest in digests if digest not in self.deleted_sittings]
            self.report.count("answers", "deleted", times=len(part.arrivals) - len(kept))
            part = replace(part, arrivals=kept)
        ids = {number: question.facts["question_id"] for number, question in self.questions.items()}
        answers = [
            answer
            for answer in self.answers.values()
            if answer.id not in self.met or not updates.is_nameless(answer)
        ]
        known = people_in(answers, ids, self.starts)
        newcomers = people_in(
            part.arrivals, {at: facts["question_id"] for at, facts in part.questions.items()}, self.starts
        )
        recognition = Recognition(newcomers, [*known, *self.deleted], self.decisions)
        found = recognition.found
        rows, held = defaultdict(list), defaultdict(list)
        for row in part.arrivals:
            rows[row.student].append(row)
        for answer in self.answers.values():
            held[answer.student].append(answer)
        taken, self.by_name = set(held), {}
        identities: dict[str | None, Facts | None] = {None: {}}
        for person in sorted(newcomers, key=lambda person: person not in found):
            identities[person.key] = self._identify(
                person, found.get(person), rows[person.key][0], held, taken
            )
            if person in recognition.by_name and (identity := identities[person.key]):
                self.by_name[identity["student_id"]] = rows[person.key][0]
        arrivals = []
        for row in part.arrivals:
            if (identity := identities[row.student]) is None:
                self.report.count("answers", "deleted")
            else:
                arrivals.append(updates.identified(row, identity))
        return replace(part, arrivals=arrivals)

    def _identify(
        self,
        person: Person,
        other: Person | None,
        row: Arrival,
        held: Mapping[str | None, list[Answer]],
        taken: set[str | None],
    ) -> Facts | None:
        """The cells that say who the student is. None for a deleted one."""
        if other and not other.key:
            self.report.count("students", "deleted", other)
            return None
        answers = held[other.key] if other else []
        identity, aliases = updates.merged_identity(row, answers, taken)
        taken.add(identity["student_id"])
        self.aliases[identity["student_id"]] = aliases
        for answer in answers:
            cells = updates.with_identity(answer.cells, identity)
            self._set(answer, {"student": identity["student_id"], "cells": cells, "aliases": aliases})
        is_changed = answers and (aliases or []) != (answers[0].aliases or [])
        outcome = "new" if not other else "rewritten" if is_changed else "known"
        name = name_of(updates.identified(row, identity))
        self.report.count(
            "students",
            outcome,
            identity["student_id"],
            Phrase("{before} is now {after}", before=other.shown, after=name)
            if other and is_changed
            else name,
        )
        return identity

    def _take_questions(self, part: FilePart, match: QuizMatch) -> dict[int, int]:
        """The book's number for each of the part's questions that is not left out."""
        numbers = {}
        quizzes = {question.quiz for question in self.questions.values()}
        if match.quiz not in quizzes and part.has_answers:
            self.new_quizzes.add(match.quiz)
            self.report.said += [
                Notice("quiz_added", "Added '{quiz}' as another quiz.", quiz=match.quiz)
            ] * bool(quizzes)
        elif part.quiz and match.quiz and part.quiz != match.quiz and match.quiz in quizzes:
            template = "Took '{name}' to be the quiz '{quiz}' of this book."
            self.report.said.append(Notice("quiz_matched", template, name=part.quiz, quiz=match.quiz))
        asked = {row.question for row in part.arrivals}
        for at, facts in part.questions.items():
            if number := match.questions.get(at):
                while target := self.questions[number].edits.get("merged_into"):
                    number = target
                if self.questions[number].removed:
                    self.report.count("questions", "removed", number, title_of(self.questions[number].facts))
                    continue
                numbers[at] = number
                self._update_question(number, facts if number == match.questions[at] else None)
            elif part.has_answers and at in asked:
                numbers[at] = self._add_question(facts, match.quiz)
            elif at in asked:
                self.report.count("questions", "unanswered", at, title_of(facts))
        return numbers

    def _add_question(self, facts: Facts, quiz: str) -> int:
        taken = {one.facts["question_id"] for one in self.questions.values() if one.quiz == quiz}
        ids = (
            facts["question_id"] + (f"-{number}" if number > 1 else "") for number in range(1, len(taken) + 2)
        )
        facts = facts | {"assessment": quiz, "question_id": next(one for one in ids if one not in taken)}
        facts = {name: cell for name, cell in facts.items() if cell}
        number = self.action.database.add("questions", facts=facts)
        self.action.record("added", None, None, question=number)
        self.questions[number] = StoredQuestion(number, facts, {}, 0)
        self.report.count("questions", "new", number, title_of(facts))
        return number

    def _update_question(self, number: int, new: Facts | None) -> None:
        question = self.questions[number]
        marked = [one for one in self.answers.values() if one.question == number and one.marks]
        is_marked = any(not mark.is_imported for one in marked for mark in one.marks)
        facts, edits, said = updates.merged_question(question, new or question.facts, is_marked)
        self.action.set_question(question, facts=facts, edits=edits)
        self.questions[number] = replace(
            question, facts=facts, edits=edits, version=question.version + (facts != question.facts)
        )
        self._carry_marks(marked, question, self.questions[number])
        if "regrade" in facts and pl.select(is_yes(pl.lit(facts["regrade"]))).item():
            self.regraded.add(number)
        change = updates.question_change(question.facts, facts)
        self.report.count("questions", "rewritten" if change else "known", number, change)
        self.report.said += said

    def _carry_marks(self, answers: list[Answer], old: StoredQuestion, new: StoredQuestion) -> None:
        """A file that only supplies what the question lacked gives no reason to look at its marks again.

        Under another scheme, ticks follow their criteria if those come to the same score, and no score changes.
        """
        was = old.judged_by()
        ticked = [answer for answer in answers if any(mark.criteria for mark in answer.marks)]
        if ticked and was.get("scheme") not in (None, new.judged_by().get("scheme")):
            before, after = (rubric_of(question_of(one, ticked[0])) for one in (old, new))
            for answer in ticked:
                self._set(answer, {"marks": [updates.reticked(mark, before, after) for mark in answer.marks]})
        if not wording_of(was):
            was.pop("question", None)
        if old.edition != new.edition and was.items() <= new.judged_by().items():
            for answer in answers:
                self._set(answer, {"marks": carried(answer.marks, old.edition, new.edition)})

    def _without_doubles(self, part: FilePart, numbers: Mapping[int, int]) -> list[Arrival]:
        """Under the book's questions. Of two that were merged, the one that the student answered is taken."""
        shared = Counter(numbers.values())
        rows: dict[object, Arrival] = {}
        for at, row in enumerate(part.arrivals):
            if number := numbers.get(row.question):
                key = (number, row.student, attempt_of(row)) if shared[number] > 1 and row.student else at
                if key not in rows or not text_of(rows[key]):
                    rows[key] = replace(row, question=number)
        return list(rows.values())

    def _on_its_scale(self, row: Arrival) -> Arrival:
        question = self.questions[row.question]
        if question.id in self.regraded:
            row = updates.regraded(row)
        return row.out_of(question.edits["max_score"]) if question.edits.get("scales_marks") else row

    def _take_student(
        self, part: FilePart, match: QuizMatch, rows: list[Arrival], answers: list[Answer]
    ) -> list[tuple[Arrival, str]]:
        """Update the student's known answers. Gives the new ones, each with its attempt."""
        if all(row.cells.get("state") == "not_shown" for row in rows) and any(map(text_of, answers)):
            return []  # A sheet from before they handed it in.
        if self._is_a_namesake(rows, answers, match):
            as_filed = self.by_name.pop(rows[0].student)
            identity, _ = updates.merged_identity(
                as_filed, [], {one.student for one in self.answers.values()}
            )
            self.report.count("students", "new", identity["student_id"], identity["student_id"])
            self.report.forget("students", rows[0].student)
            for row in rows:
                for name in IDENTIFIER_COLUMNS:
                    row.cells.pop(name, None)
                row.cells.update(identity)
            rows, answers = [replace(row, student=identity["student_id"]) for row in rows], []
        found = pair_up(rows, answers, self.starts)
        # Files given together do not rewrite each other: another text there is another attempt.
        found = [
            None
            if old and old.id in self.met and text_of(old) and text_of(new) not in ("", text_of(old))
            else old
            for new, old in zip(rows, found, strict=True)
        ]
        if not part.has_answers:
            self.report.count("answers", "unanswered", times=found.count(None))
            rows, found = (
                [row for row, old in zip(rows, found, strict=True) if old],
                list(filter(None, found)),
            )
        attempts, renumbered = (
            attempt_numbers(rows, found, answers, self.starts)
            if rows and rows[0].student
            else ([attempt_of(row) for row in rows], {})
        )
        before = {renumbered.get(answer.id, "") for answer in answers}
        for row, old, attempt in zip(rows, found, attempts, strict=True):
            outcomes = self._update_answer(old, row, part) if old else ["new"]
            if row.student:
                outcome = (
                    "new" if attempt not in before else "rewritten" if "rewritten" in outcomes else "known"
                )
                label = (
                    Phrase("{student}, attempt {attempt}", student=name_of(row), attempt=attempt)
                    if before
                    else None
                )
                self.report.count("attempts", outcome, (match.quiz, row.student, attempt), label)
        for number, attempt in renumbered.items():
            if attempt != attempt_of(answer := self.answers[number]):
                self._set(answer, {"cells": answer.cells | {"attempt": attempt}})
        return [(row, attempt) for row, old, attempt in zip(rows, found, attempts, strict=True) if not old]

    def _is_a_namesake(self, rows: list[Arrival], answers: list[Answer], match: QuizMatch) -> bool:
        if (
            match.is_decided
            or rows[0].student not in self.by_name
            or not updates.may_be_a_namesake(rows, answers)
        ):
            return False
        template = "Is {student} in the file the student of that name in this book? Their answers differ."
        return not self.decisions.is_same(
            "student",
            Notice("namesake", template, student=name_of(self.by_name[rows[0].student])),
            same=Phrase("the same student, whose changed answers are marked again"),
            new=Phrase("another student"),
        )

    def _update_answer(self, answer: Answer, row: Arrival, part: FilePart) -> list[str]:
        answer = self.answers[answer.id]
        row = updates.under_its_marker(answer, row, self.markers[answer.id])
        edition = self.questions[answer.question].edition
        values, outcome, mark = updates.updated(answer, row, edition, part.has_answers)
        self._set(answer, values)
        self._meet(answer.id, row)
        title = title_of(self.questions[answer.question].facts)
        where = Phrase("{student}, {question}", student=name_of(answer), question=title)
        if row.cells.get("state") != "not_shown":
            outcome = "new" if answer.cells.get("state") == "not_shown" else outcome
            self.report.count("answers", outcome, answer.id, where if outcome == "rewritten" else None)
        if mark:
            label = updates.mark_change(where, mark, answer, row, self.answers[answer.id].marks)
            self.report.count("marks", mark, answer.id, label)
        return [outcome]

    def _add_answer(self, row: Arrival, attempt: str) -> None:
        cells = row.cells | {"attempt": attempt} if attempt != attempt_of(row) else row.cells
        values: dict[str, Any] = {"question": row.question, "student": row.student, "cells": cells}
        values |= {"comment": cells.get("comment", ""), "aliases": self.aliases.get(row.student)}
        number = self.action.database.add("answers", **values)
        marks = updates.given(row, self.questions[row.question].edition)
        self.action.database.put_marks(number, marks)
        self.action.record("added", None, row.score, answer=number)
        self.answers[number] = Answer(number, **values).with_marks(marks)
        self._meet(number, row)
        if cells.get("state") != "not_shown":
            self.report.count("answers", "new", number)
        if row.score is not None:
            self.report.count("marks", "new", number)

    def _meet(self, answer: int, row: Arrival) -> None:
        self.met.add(answer)
        if row.source == "file" and row.score is not None:
            self.markers[answer].append(row.marker)

    def _set(self, answer: Answer, values: dict[str, Any]) -> None:
        self.action.set(answer, **values)
        self.answers[answer.id] = self.action.answers.get(answer.id, answer)
