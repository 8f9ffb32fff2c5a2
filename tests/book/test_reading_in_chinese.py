"""What is said of a Chinese teacher's files is all in Chinese, and what the book stores does not depend on it."""

import gzip
import re
import zipfile
from contextlib import closing

import polars as pl
import pytest

import markbook
from markbook.book.imports import run_import
from markbook.book.incoming import read_files
from markbook.book.preview import preview
from markbook.book.store import Book
from markbook.book.undoing import undo_import
from markbook.errors import InputError
from markbook.notices import on_page
from markbook.tables import caveats
from markbook.tables.questions import prepare_questions
from markbook.tables.table import Table
from markbook.translation import speaking

from .downloads import write

HEADER = ["学号", "姓名", "班级", "1.为什么叶子会萎蔫？（3分）", "得分"]
CLASS = [[301, "张伟", "三班", "细胞失去水分", "3分"], [302, "王芳", "三班", "太热了", "１.５分"]]


def in_chinese(said):
    with speaking("zh"):
        return on_page(said)


def english_in(said):
    return set(re.findall("[A-Za-z_]{2,}", str(in_chinese(said)))) - {"csv", "None"}


def add(book, path, **decide):
    responses = read_files(book, [path])
    return responses, run_import(book, responses, decide, names=[path.name])


def test_marks_may_be_written_with_their_unit(tmp_path):
    assert markbook.read(write(tmp_path / "测验.csv", HEADER, CLASS))["score"].to_list() == [3, 1.5]


def test_a_second_import_and_its_undoing_are_told_in_chinese(tmp_path):
    changed = [[*CLASS[0][:4], 2], [302, "赵敏", "三班", "不知道", ""], [303, "杨帆", "三班", "没浇水", ""]]
    with closing(Book(tmp_path / "class.markbook", create=True)) as book:
        add(book, write(tmp_path / "测验.csv", ["第三单元"], [HEADER, *CLASS, ["", "平均分", "", "", 2]]))
        second = write(tmp_path / "测验.csv", [one.replace("3分", "4分") for one in HEADER], changed)
        responses, report = add(book, second, student="same", quiz="same", question="same")
        doubts = [[doubt.text, *doubt.choices.values()] for doubt in report.doubts]
        said = [doubts, report.lines(), report.sentences(), responses.table.notes, undo_import(book)]
    assert doubts and not english_in(said)
    assert "  题目“1”：满分由 3 分改为 4 分" in in_chinese(report.lines())
    assert "  1 is out of 4, not 3" in report.lines()


def test_made_up_ids_are_stored_in_english_and_shown_in_chinese(tmp_path):
    rows = [["张伟", "光合作用"], ["张伟", "呼吸作用"], ["", "不知道"]]
    path = write(tmp_path / "同名.csv", ["姓名", "1.植物怎样制造养料？"], rows)
    with speaking("zh"), closing(Book(tmp_path / "class.markbook", create=True)) as book:
        responses, report = add(book, path)
        assert "row 4" in {answer.student for answer in book.answers.values()}
    shown = preview(responses, report)
    assert in_chinese(shown["rows"][2][1]) == "第 4 行"
    assert not english_in([shown["notes"], shown["rows"], report.warnings, report.lines()])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("题号,姓名,其他\n1,张伟,好\n1,王芳,好\n".encode(), "没有“作答”列。现有的列：题号、姓名、其他。"),
        ("题号,作答,回答\n1,好,好\n".encode(), "“作答”和“回答”都可能是“作答”列。"),
        ("题号,作答,得分\n1,好,优\n".encode(), "“优”不是数字。"),
        (b"%PDF-1.7", "此文件是 PDF。"),
        (gzip.compress(b"a"), "此文件是 gzip 压缩文件。"),
    ],
    ids=["no answers", "two answers", "no number", "pdf", "gzip"],
)
def test_a_bad_file_is_refused_in_chinese(tmp_path, content, words):
    (path := tmp_path / "表.csv").write_bytes(content)
    with pytest.raises(InputError) as caught:
        read_files(None, [path])
    assert words in in_chinese(caught.value.message)


def test_a_word_document_is_named_as_one(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "test.docx", "w") as archive:
        archive.writestr("word/document.xml", "<document/>")
    with pytest.raises(InputError, match="is a Word document"):
        markbook.read(path)


def test_a_stored_caveat_is_translated_and_the_teachers_own_is_not():
    cells = [str(caveats.PENALTY), "Check the units."]
    frame = pl.DataFrame({"question_id": ["1", "2"], "question": ["甲", "乙"], "marking_caveat": cells})
    said = [question.caveat for question in prepare_questions(Table(frame, "questions")).items]
    assert in_chinese(said) == ["题库对答错倒扣分，Markbook 不这样做。", "Check the units."]
