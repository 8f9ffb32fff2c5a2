"""Scripts on paper in a book. The pages are made up, so that no handwriting has to be read."""

import io
import shutil
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from PIL import Image

from markbook import formats
from markbook.api.review import open_book
from markbook.book import scans
from markbook.book.marks import undoable
from markbook.book.planned import save_plan
from markbook.book.schema import Conflict
from markbook.book.store import Book
from markbook.book.students import delete_student
from markbook.course.snapshot import snapshot_of_file
from markbook.errors import InputError
from markbook.paper.pictures import decoded, encoded
from markbook.paper.values import Box, Line, Page, Region
from markbook.review.marking import give_mark
from markbook.review.scripts import adding, corrections, owners, pictures, reader
from markbook.review.suggestions import Suggestions

QUESTIONS = {"question_id": ["1", "2"], "question": ["Which gas?", "Which metal?"], "max_score": ["2", "2"]}
STACK = [
    ["Name: Ann Lee", "1. oxygen in the air"],
    ["2. copper wire"],
    ["Name: Bo Chan", "1. nitrogen mostly", "and then tin plate"],
    [],
    ["Name: Cyril Dunn", "1. argon perhaps"],
    ["2. iron filings"],
]


def page_of(texts, seed):
    grey = np.full((400, 300), 255, np.uint8)
    lines = [Line(text, Box(0.05, 0.1 + 0.3 * at, 0.7, 0.14 + 0.3 * at)) for at, text in enumerate(texts)]
    for at in range(len(texts)):
        grey[40 + 120 * at : 56 + 120 * at, 15:210] = np.random.default_rng(seed).integers(0, 99, (16, 195))
    return Page(encoded(grey), 300, 400, tuple(lines))


def pdf(path, pages):
    leaves = [Image.new("L", (30, 40), at) for at in range(pages)]
    leaves[0].save(path, save_all=True, append_images=leaves[1:])
    return path


@pytest.fixture
def unread(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "read_page", lambda scan, paper: page_of(STACK[scan.index], scan.index))
    with closing(Book(tmp_path / "class.markbook", create=True)) as book:
        yield book


def add(book, pages=6, size=2, **options):
    file = pdf(book.path.with_name("stack.pdf"), pages)
    return adding.add_scans(book, [file], formats.load(pl.DataFrame(QUESTIONS)), size=size, **options)


def read(book):
    (reading := reader.Reader(book)).read_all()
    return reading.troubles


@pytest.fixture
def book(unread):
    add(unread)
    assert not read(unread)
    return unread


def answer(book, script, question):
    return book.answers[scans.script_numbered(book, script).answers[question]]


def texts(book):
    return [one.cells.get("answer") for one in book.answers.values()]


def mark(book, one, score):
    give_mark(book, {one.id: one.version}, score, Suggestions())


def test_every_script_has_every_answer_and_a_missing_one_is_not_blank(book):
    assert texts(book)[:4] == [
        "oxygen in the air",
        "copper wire",
        "nitrogen mostly\nand then tin plate",
        None,
    ]
    missing = answer(book, 2, "2")
    assert missing.cells["scan_doubt"] == "not_found" and Suggestions().of(book, missing) is None
    assert book.layout.responses(book.answers).rows["state"][3] == "awaiting"
    corrections.correct_text(book, missing.id, missing.version, "")
    assert book.layout.responses(book.answers).rows["state"][3] == "blank"


def test_reading_carries_on_after_a_restart_and_leaves_undo_alone(unread, monkeypatch):
    add(unread, are_temporary=True)
    first, read_page, seen = reader.Reader(unread), reader.read_page, []
    first._on_answers = first.stop
    first.read_all()
    assert len(unread.answers) == 2
    mark(unread, answer(unread, 1, "1"), 2)
    monkeypatch.setattr(
        reader, "read_page", lambda scan, paper: seen.append(scan.index) or read_page(scan, paper)
    )
    with closing(Book(unread.path)) as book:
        assert not read(book) and seen == [2, 3, 4, 5]
        assert [one.score for one in book.answers.values()] == [2, *[None] * 5] and undoable(book)
    assert [path.name for path in unread.path.parent.iterdir()] == ["class.markbook"]


def test_scans_that_were_moved_are_asked_for_again_and_never_added_twice(unread):
    add(unread)
    moved = unread.path.with_name("stack.pdf").rename(unread.path.with_name("moved.pdf"))
    assert list(read(unread)) == [1]
    assert [one.code for one in adding.add_scans(unread, [moved])] == ["scans_known"]
    assert not read(unread) and len(unread.answers) == 6 and moved.exists()


def test_a_mark_whose_region_changes_is_kept_and_offered_again(book):
    mark(book, answer(book, 2, "1"), 1)
    mark(book, answer(book, 1, "1"), 2)
    opened = scans.open_script(book, 2)
    halves = [Region(0, Box(0, top, 1, top + 0.3), "answer", name) for name, top in (("1", 0.3), ("2", 0.6))]
    corrections.set_regions(book, 2, opened.script.version, [opened.regions[0], *halves])
    assert texts(book)[2:4] == ["nitrogen mostly", "and then tin plate"]
    marked = [(one.score, book.is_outdated(one)) for one in book.answers.values() if one.marks]
    assert marked == [(2, False), (1, True)]
    with pytest.raises(Conflict):
        corrections.set_regions(book, 2, opened.script.version, [])


def test_her_own_text_outlasts_a_change_of_region(book):
    one = answer(book, 1, "2")
    corrections.correct_text(book, one.id, one.version, "copper")
    opened = scans.open_script(book, 1)
    corrections.set_regions(book, 1, 0, [*opened.regions[:-1], Region(1, Box(0, 0, 1, 1), "answer", "2")])
    cells = answer(book, 1, "2").cells
    assert (cells["answer"], cells["scan_doubt"]) == ("copper", "place")


def test_a_stack_that_is_a_page_out_is_put_back_in_step(book):
    before = texts(book)
    corrections.pass_page(book, 1, 0, is_back=False, shifts_rest=True)
    assert [len(scans.leaves_of(book, script)) for script in (1, 2, 3)] == [1, 2, 3]
    assert texts(book)[:2] == ["oxygen in the air", None]
    corrections.pass_page(book, 2, scans.script_numbered(book, 2).version, is_back=True, shifts_rest=True)
    assert texts(book) == before


def test_a_script_is_named_only_by_her_and_one_to_one(book):
    owners.add_to_class_list(book, owners.students_typed("s1\tAnn Lee\nBo Chan, s2\nCyril Dann\nCyril Donn"))
    matches = [one.match for one in owners.owners(book, scans.stack_numbered(book, 1))]
    assert [one.student_id if one.sure else None for one in matches] == ["s1", "s2", None]
    assert {one.student for one in book.answers.values()} == {"Script 1", "Script 2", "Script 3"}
    owners.name_scripts(book, 1, {1: "s1", 2: "s2"})
    with pytest.raises(InputError, match="Bo Chan would have two scripts"):
        owners.name_scripts(book, 1, {3: "s2"})
    owners.name_scripts(book, 1, {1: "s2", 2: "s1"})
    assert answer(book, 1, "2").cells["student_name"] == "Bo Chan"


def test_the_name_is_covered_in_the_whole_script(book):
    def name_row(shows_name):
        return decoded(pictures.page_picture(book, 1, 1, shows_name=shows_name))[42:54, 20:200]

    assert name_row(False).min() > 150 > name_row(True).mean()
    assert Image.open(io.BytesIO(pictures.answer_picture(book, answer(book, 1, "2")))).width == 300


def test_deleting_a_student_removes_their_pictures_and_their_name(book):
    owners.add_to_class_list(book, {"s1": "Ann Lee", "s2": "Bo Chan"})
    owners.name_scripts(book, 1, {1: "s2", 2: "s1"})
    owners.name_scripts(book, 1, {1: "s1", 2: "s2"})
    piece = scans.picture_of_page(book, 1)[100:140]
    assert piece in book.path.read_bytes()
    delete_student(book, "s1")
    content = book.path.read_bytes()
    assert not any(trace in content for trace in (piece, b"Ann Lee", b"copper")) and b"Bo Chan" in content
    assert book.query("SELECT count(*) FROM pages") == [(4,)]


def test_an_overwritten_book_is_recovered_with_its_pictures(unread, tmp_path):
    older = shutil.copy(unread.path, tmp_path / "older")
    add(unread)
    read(unread)
    picture = pictures.answer_picture(unread, answer(unread, 3, "2"))
    shutil.move(older, unread.path)
    unread.refresh()
    with closing(Book(tmp_path / "class (recovered).markbook")) as book:
        assert pictures.answer_picture(book, answer(book, 3, "2")) == picture != b""


def test_removing_the_scans_leaves_nothing_of_them(book):
    adding.remove_stack(book, 1)
    assert not (book.answers or book.questions or book.query("SELECT 1 FROM pages"))
    add(book)
    assert not read(book) and len(book.answers) == 6


@pytest.mark.parametrize(
    ("pages", "has_questions", "code"), [(61, True, "script_too_long"), (2, False, "scans_need_questions")]
)
def test_scans_that_cannot_be_used_leave_no_book(tmp_path, pages, has_questions, code):
    pl.DataFrame(QUESTIONS).write_csv(questions := tmp_path / "questions.csv")
    with pytest.raises(InputError) as refused:
        open_book([pdf(tmp_path / "a.pdf", pages)], questions=questions if has_questions else None)
    assert refused.value.message.code == code and not (tmp_path / "a.markbook").exists()


def test_what_is_unfinished_is_said_when_marks_leave(unread):
    def said():
        return {one.code: one.parameters["count"] for one in scans.unfinished(unread)}

    add(unread)
    assert said() == {"pages_unread": 6}
    read(unread)
    corrections.set_regions(unread, 1, 0, [Region(0, Box(0, 0, 1, 1), "stray")])
    owners.add_to_class_list(unread, {"s1": "Ann Lee"})
    owners.name_scripts(unread, 1, {1: "s1"})
    assert said() == {"scripts_with_strays": 1, "scripts_unnamed": 2}


def test_files_of_their_own_keep_their_names_and_a_late_script_joins_the_test(book):
    adding.add_scans(book, [pdf(book.path.with_name("s9.pdf"), 2)])
    assert not read(book) and len(book.questions) == 2
    assert (answer(book, 4, "2").student, answer(book, 4, "2").cells["answer"]) == ("s9", "copper wire")


def test_scans_with_no_questions_land_on_an_assembled_test(unread):
    gas = {"question": "Which gas?", "reference": "Oxygen", "distractor_1": "Argon", "topic": "Air"}
    save_plan(unread, [gas, {"question": "Which metal?", "reference": "Copper", "max_score": "3"}], [])
    adding.add_scans(unread, [pdf(unread.path.with_name("stack.pdf"), 2)], size=2)
    assert not read(unread) and texts(unread) == ["oxygen in the air", "copper wire"]
    [test] = snapshot_of_file(unread.path).tests
    first, second = test.questions
    assert (first.topic, sorted(first.question.lettered)) == ("Air", ["Argon", "Oxygen"])
    assert (second.question.references, second.question.max_score) == (("Copper",), 3)
