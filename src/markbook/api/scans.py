"""Scanned scripts as a responses table, one script in memory at a time."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.notices import Notice, Phrase, Plural, Remedy
from markbook.paper.answers import answer_in, picture_of, text_in
from markbook.paper.question_paper import QuestionPaper, open_paper, propose_boxes
from markbook.paper.reading import read_page
from markbook.paper.regions import find_regions
from markbook.paper.scans import Scan, list_scans
from markbook.paper.stacks import scripts_in
from markbook.paper.values import PICTURE_SUFFIX, PROBLEMS, Page, Region
from markbook.progress import progress
from markbook.tables.questions import Question, prepare_questions
from markbook.tables.table import Table
from markbook.tables.wording import listing

_COLUMNS = ("student_id", "scan_name", "assessment", "question_id", "answer", "scan", "scan_doubt")
_LONG_SCRIPT = 16  # pages
_IN_THE_APP = Remedy("Open the scans with `markbook review` to put this right.")


def read_scans(
    paths: Sequence[Path], bank: Table, pages: int | None, paper: Path | None, pictures: Path | None
) -> Table:
    """A row for each script and question. `scan` is a file in the folder `pictures`, or else the page of the scan."""
    if pages is not None and (isinstance(pages, bool) or not isinstance(pages, int) or pages < 1):
        template = "The pages of a student are a whole number from 1, not {given!r}."
        raise InputError(Notice("bad_pages", template, given=pages))
    questions = prepare_questions(bank).items
    if len(tests := {question.assessment for question in questions}) > 1:
        template = "Scans are of one test, but these questions are from {tests}."
        raise bank.error(Notice("scans_of_several_tests", template, tests=listing(sorted(tests))))
    listed, blank = list_scans(paths), _blank(paper) if paper else None
    warnings: list[str] = [*listed.warnings]
    boxes = propose_boxes(blank, questions) if blank else None
    if boxes is not None and (
        lost := [one.title for one in questions if all(box.question_id != one.id for box in boxes)]
    ):
        template = "These questions were not found on the question paper: {questions}."
        warnings.append(Notice("questions_not_on_paper", template, _IN_THE_APP, questions=listing(lost)))
    rows: list[tuple[str, ...]] = []
    unplaced, uneven = [], []
    with progress(Phrase("Reading pages"), len(listed.scans)) as advance:
        for number, (student, scans, script) in enumerate(_scripts(listed.scans, pages, blank, advance), 1):
            regions = find_regions(script, questions, boxes)
            shelf = _Shelf(pictures, f"{number:03}-{student}", scans, script)
            rows += _rows(student, script, regions, questions, shelf)
            strays = [region for region in regions if region.kind == "stray"]
            unplaced += [shelf.put(strays, "unplaced") or student] if strays else []
            for scan, page in zip(scans, script, strict=True):
                if page.problem:
                    where = {"file": scan.name, "page": scan.index + 1, "why": PROBLEMS[page.problem]}
                    warnings.append(Notice("page_left_out", "{file}, page {page}: {why}", **where))
            if pages and sum(page.problem != "scanned_twice" for page in script) != pages:
                uneven.append(student)
            if not pages and len(script) > (2 * len(blank.pages) + 1 if blank else _LONG_SCRIPT):
                template = "All {count:,} pages of {file} were taken as one student's."
                remedy = Remedy("If it is a stack, give each student's pages with --pages.")
                warnings.append(Notice("long_script", template, remedy, count=len(script), file=student))
    if uneven:
        template = Plural(
            "These scripts do not have {number} page, so pages may have gone to the wrong student: {students}.",
            "These scripts do not have {number} pages, so pages may have gone to the wrong student: {students}.",
        )
        warnings.append(
            Notice("scripts_uneven", template, _IN_THE_APP, number=pages, students=listing(uneven))
        )
    if unplaced:
        template = "Some writing fits no question: {places}."
        warnings.append(Notice("writing_unplaced", template, _IN_THE_APP, places=listing(unplaced)))
    frame = pl.DataFrame(rows, dict.fromkeys(_COLUMNS, pl.String), orient="row").select(
        pl.all().replace("", None)
    )
    unused = [name for name in ("scan_name", "assessment") if not frame[name].count()]
    note = Notice("scans_are_guesses", "Each answer was read from its picture, and may be misread.")
    return Table(frame.drop(unused), notes=[note], warnings=warnings)


def _blank(path: Path) -> QuestionPaper:
    list_scans([path])  # Refuses what is missing, locked or too large.
    return open_paper(path.read_bytes() if path.is_file() else b"", str(path))


def _scripts(
    scans: list[Scan], size: int | None, blank: QuestionPaper | None, advance: Callable[[int], None]
) -> Iterator[tuple[str, list[Scan], list[Page]]]:
    """Each script's student, scans and pages. With a `size`, files of one page make one stack, as photographs do."""
    lengths = Counter(scan.name for scan in scans)

    def read(scan: Scan) -> Page:
        advance(1)
        return read_page(scan, blank)

    for _, run in groupby(scans, lambda scan: "" if size and lengths[scan.name] == 1 else scan.name):
        stack = list(run)
        waiting = iter(stack)
        for number, script in enumerate(scripts_in(map(read, stack), size), 1):
            own = list(islice(waiting, len(script)))
            name = own[0].name
            yield name if lengths[name] <= len(own) else f"{name}-{number:03}", own, script


class _Shelf:
    """Where one script's pictures go."""

    def __init__(self, folder: Path | None, name: str, scans: list[Scan], pages: list[Page]) -> None:
        self._folder, self._name, self._scans, self._pages = folder, name, scans, pages

    def put(self, regions: list[Region], name: str) -> str:
        if not regions:
            return ""
        if self._folder is None:
            scan = self._scans[regions[0].page]
            return f"{scan.path / (scan.member or '')}#page={scan.index + 1}"
        if not (picture := picture_of(self._pages, regions)):
            return ""
        file = re.sub(r"[^\w-]", "_", f"{self._name[:40]}-{name[:30]}") + PICTURE_SUFFIX
        with atomic_path(self._folder / file) as temporary:
            temporary.write_bytes(picture)
        return f"{self._folder.name}/{file}"


def _rows(
    student: str, pages: list[Page], regions: list[Region], questions: list[Question], shelf: _Shelf
) -> Iterator[tuple[str, ...]]:
    name = " ".join(
        text_in(pages, [region for region in regions if region.kind == "name" and region.sure]).split()
    )
    for place, question in enumerate(questions, 1):
        answer = answer_in(pages, regions, question)
        own = [region for region in regions if region.question_id == question.id]
        scan = shelf.put(own, f"{place:02}-{question.id}")
        yield student, name, question.assessment, question.id, answer.text, scan, " ".join(answer.doubts)
