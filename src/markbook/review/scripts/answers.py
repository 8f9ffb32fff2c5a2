"""Keeping a script's answers true to its regions. A mark whose picture changes stays, and is offered again."""

from collections.abc import Sequence
from dataclasses import replace

from markbook.book import scans
from markbook.book.layout import question_of
from markbook.book.scans import Leaf, OpenScript, Script, Stack
from markbook.book.schema import Answer, all_answers, all_questions
from markbook.book.store import Action, Book
from markbook.paper.answers import answer_in
from markbook.paper.regions import find_regions
from markbook.paper.values import Box, Page
from markbook.tables.questions import Question

Cut = list[tuple[int, Box]]  # What an answer's picture is made of: the ids of pages, and a box on each.


def questions_of(book: Book, stack: Stack) -> list[Question]:
    """As they now stand, under the ids that the regions have, though some may since have been removed."""
    stored = all_questions(book.database)
    return [
        replace(
            book.layout.questions.get(number)
            or question_of(stored[number], Answer(0, number, None, {"answer": "-"})),
            id=question_id,
        )
        for question_id, number in stack.questions.items()
    ]


def found_afresh(opened: OpenScript, stack: Stack, questions: Sequence[Question]) -> list[Leaf]:
    """Its leaves with the regions that Markbook finds, except where the teacher has made her own."""
    regions = find_regions(opened.pages, questions, stack.boxes)
    return [
        leaf
        if leaf.is_edited
        else replace(leaf, regions=[replace(one, page=0) for one in regions if one.page == at])
        for at, leaf in enumerate(opened.leaves)
    ]


def cells_read(opened: OpenScript, stack: Stack, question: Question) -> dict[str, str]:
    """Until the teacher has seen the boxes, what is in them is only a guess at the answer."""
    read = answer_in(opened.pages, opened.regions, question)
    is_guess = stack.boxes is not None and not stack.are_boxes_checked
    has_strays = not read.text and any(region.kind == "stray" for region in opened.regions)
    doubts = read.doubts or (("place",) if is_guess or has_strays else ())
    return {"answer": read.text, "scan_doubt": " ".join(doubts)}


def with_cells(cells: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    return {name: cell for name, cell in (cells | new).items() if cell or name not in new}


def cut_of(leaves: Sequence[Leaf], question_id: str) -> Cut:
    return [
        (leaf.id, region.box)
        for leaf in leaves
        for region in leaf.regions
        if region.kind == "answer" and region.question_id == question_id
    ]


class Rereading:
    """Changes to one stack's scripts, within one action."""

    def __init__(self, book: Book, action: Action, stack: Stack) -> None:
        self._action, self._stack = action, stack
        self._questions, self._answers = questions_of(book, stack), all_answers(book.database, as_filed=True)

    def find_regions(self, before: OpenScript, leaves: list[Leaf], pages: list[Page]) -> None:
        now = OpenScript(before.script, leaves, pages)
        self.apply(before, found_afresh(now, self._stack, self._questions), pages)

    def apply(self, before: OpenScript, leaves: list[Leaf], pages: list[Page]) -> None:
        script, database = before.script, self._action.database
        now = OpenScript(script, leaves, pages)
        for leaf in (one for one in leaves if one not in before.leaves):
            scans.save(database, leaf, script=script.id)
        for question in self._questions:
            if answer := self._answers.get(script.answers[question.id]):
                has_moved = cut_of(before.leaves, question.id) != cut_of(leaves, question.id)
                self._update(script, answer, question.id, cells_read(now, self._stack, question), has_moved)
        script.version += 1
        scans.save(database, script)
        self._action.record("script", None, script.id)

    def _update(
        self, script: Script, answer: Answer, question_id: str, read: dict[str, str], has_moved: bool
    ) -> None:
        if question_id in script.corrected:
            if not has_moved:
                return
            if answer.cells.get("answer"):  # What she typed is never overwritten, but may no longer be all.
                read = {"scan_doubt": "place"}
            else:
                script.corrected.remove(question_id)
        marks = [replace(mark, edition=0) for mark in answer.marks] if has_moved else answer.marks
        self._action.set(answer, cells=with_cells(answer.cells, read), marks=marks)
        if has_moved:  # A page that shows the old picture must not mark it.
            self._action.database.execute(
                "UPDATE answers SET version = version + 1 WHERE id = ?", (answer.id,)
            )
