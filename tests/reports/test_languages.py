"""Reports and commands speak the language that is asked for, and a student's sheet that of the test."""

import base64
import html
import json
import re
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import markbook
from markbook import translation
from markbook.bulk.packing import pack, unpack
from markbook.difficulty import storage
from markbook.notices import Notice, Plural, on_command
from markbook.reports.plots import name_points, new_plot, plot_image
from markbook.text.collation import name_key

ROOT = Path(__file__).parents[2]
SAMPLES, EXAMPLE = ROOT / "tests" / "samples", Path(str(files("markbook") / "example" / "zh"))
SMALL = ["--method", "length", "--encoder", SAMPLES / "encoders" / "tiny-random-bert"]
CLASS = [EXAMPLE / "answers.csv", "--questions", EXAMPLE / "questions.csv"]
RUNS = {
    "grade": [*CLASS, "--model", SAMPLES / "word-cosine-grader-1"],
    "analyze": ["log.csv", "--irt", "2pl", "--by", "班级"],
    "agreement": ["marks.csv"],
    "predict": [EXAMPLE / "question_bank.csv", *SMALL],
    "evaluate grader": [*CLASS, "--method", "question-mean"],
    "evaluate predictor": [EXAMPLE / "question_bank.csv", *SMALL],
}
# Names of statistics, methods and columns.
CODES = "Markbook RMSE MAE Pearson QWK Spearman Kappa A B C n length constant question-mean priority score distractor"
WORD = re.compile("[A-Za-z]+(?:-[a-z]+)?")


@pytest.fixture
def in_folder(tmp_path, monkeypatch):
    """With a log and double marks in which no letter is Latin but for the headers."""
    monkeypatch.chdir(tmp_path)
    random, rows = np.random.default_rng(0), []
    for student, ability in enumerate(random.normal(size=240)):
        for question, hardness in enumerate([-3, -1, 0, 0, 0.5, 1, 3, 0]):
            is_right = ability - hardness - 2 * (question == 2) * (student % 2) > random.logistic()
            score = is_right != (question == 7)
            rows.append(
                (
                    str(student),
                    f"第{question}题",
                    "甲乙"[int(is_right)],
                    int(score),
                    "一二"[student % 2] + "班",
                )
            )
    log = pl.DataFrame(rows, ["student_id", "question_id", "answer", "score", "班级"], orient="row")
    log.write_csv("log.csv")
    marks = log.head(80).with_columns(answer="student_id")
    lenient = marks.with_columns(marker=pl.lit("王"), score=pl.lit(1, pl.Int64))
    pl.concat([marks.with_columns(marker=pl.lit(name)) for name in "张李"] + [lenient]).write_csv("marks.csv")
    return tmp_path


def words_on(page):
    plots = [base64.b64decode(one).decode() for one in re.findall(r"svg\+xml;base64,([^\"]*)", page)]
    labels = re.findall(r'(?:alt|title|aria-label)="([^"]*)"', page)
    shown = re.sub(r"(?s)<(style|metadata)\b.*?</\1>|<!--.*?-->|<[^>]*>", " ", " ".join([page, *plots]))
    return set(WORD.findall(html.unescape(" ".join([shown, *labels]))))


@pytest.mark.parametrize("command", RUNS)
def test_a_report_has_no_words_outside_the_catalogue(cli, pseudo_language, in_folder, command):
    run = cli(*command.split(), *RUNS[command], "--report", "报告.html", "--language", pseudo_language)
    assert run.code == 0, run.err
    page = Path("报告.html").read_text("utf-8")
    given = " ".join(path.read_text("utf-8") for path in EXAMPLE.glob("*.csv"))
    assert "Ⓜ" in page and words_on(page) - set(WORD.findall(f"{given} {CODES}")) == set()


def test_a_command_speaks_chinese_but_keeps_its_keys_and_codes(cli, in_folder):
    run = cli("analyze", "log.csv", "--min-responses", 300, "-o", "out.csv", "--json", "--language", "zh")
    table = pl.read_csv("out.csv")
    assert table["flags"][0] == "too_few_responses"
    assert table["advice"][0] == "作答太少，无法判断：需要 300 份，现有 240 份。请先多收集一些。"
    assert json.loads(run.out)["warnings"][0].startswith("有 8 道题（第0题")
    assert "警告：有 8 道题" in run.err and "已写入 out.csv" in run.err
    assert cli("agreement", "log.csv", "--language", "zh").err.startswith("错误：log.csv：没有哪份作答")
    assert cli("agreement", "log.csv").err.startswith("Error: log.csv: No answer has marks")


def test_an_unknown_language_is_refused(cli, in_folder):
    run = cli("train", "predictor", "log.csv", "-o", "model", "--language", "tlh")
    assert run.code == 2 and 'does not speak "tlh". Choose one of: en, ' in run.err
    with pytest.raises(markbook.InputError, match="does not speak"):
        markbook.agreement("marks.csv", language="tlh")


def test_a_sheet_follows_the_test_and_the_warnings_follow_the_teacher():
    def sheets(question, language):
        rows = [{"student_id": "1", "question": question, "answer": "?", "score": 1, "max_score": 2}]
        return markbook.feedback([*rows, rows[0] | {"student_id": "2", "score": None}], language=language)

    english, chinese = sheets("Why does ice float?", "zh"), sheets("冰为什么浮在水面上？", "en")
    assert (
        english.table["student_feedback"][0] == "Total: 1 out of 2\n\nWhy does ice float?\n> ?\n1 out of 2."
    )
    assert "有 1 份作答仍待阅，因此不显示得分和总分。" in english.summary["warnings"]
    assert chinese.table["student_feedback"][0].startswith("总分：1 分（满分 2 分）")
    assert any(one.startswith("Still in review") for one in chinese.summary["warnings"])
    with pytest.raises(markbook.InputError, match="文件名以"):
        markbook.feedback([], output="sheets.pdf", language="zh")


def test_a_notice_outlasts_a_checkpoint():
    template = Plural(
        "Left out {number:,} mark still in review.", "Left out {number:,} marks still in review."
    )
    with translation.speaking("zh"):
        said = on_command(unpack(pack([Notice("review_left_out", template, number=np.int64(1200))])))
    assert said == ["有 1,200 个得分仍待阅，没有计入。"]


def test_a_saved_predictor_gives_its_warnings_and_verdict_in_any_language(tmp_path):
    model = storage.load(SAMPLES / "constant-predictor-1")
    warning = Notice("levels_set", "The labelled questions set the level of their courses.")
    storage.save(replace(model, warnings=[warning]), tmp_path / "model")
    loaded = storage.load(tmp_path / "model")
    assert loaded.warnings == [warning] and loaded.validation == model.validation
    with translation.speaking("zh"):
        assert on_command(loaded.warnings) == ["已知难度的题目确定了所在课程的整体水平。"]
        assert "常数基线" in on_command(loaded.validation[0]["verdict"])


def test_names_sort_by_pinyin_and_by_number():
    names = ["阿毛", "Émile", "李安", "李昊", "李婷", "黎明", "王9", "王10", "闫鑫", "张三", "Zoe"]
    assert sorted(names[5:] + names[:5], key=name_key) == names


@pytest.mark.parametrize("pattern", ["第{}单元", "{}班", "高一（{}）班"])
def test_tests_and_classes_sort_by_their_chinese_numbers(pattern):
    names = list(map(pattern.format, ["一", "二", "三", "九", "十", "十一", "二十", "二十三"]))
    assert sorted(names[4:] + names[:4], key=name_key) == names
    assert sorted(["王一", "王三", "王安"], key=name_key) == ["王安", "王三", "王一"]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_chinese_labels_get_room_without_a_chinese_font():
    axes = new_plot()
    axes.set(xlim=(0, 1), ylim=(0, 1))
    name_points(
        axes, [("光合作用的条件", 0.5, 0.5), ("呼吸作用的产物", 0.52, 0.5), ("最右边的一道题", 0.99, 0.2)]
    )
    boxes = [text.get_window_extent() for text in axes.texts]
    assert len(boxes) == 3 and not boxes[0].overlaps(boxes[1]) and boxes[2].x1 <= axes.bbox.x1
    assert boxes[0].width >= 7 * 8 * axes.figure.dpi / 72
    assert "光合作用的条件" in base64.b64decode(plot_image(axes, "").split("base64,")[1][:-2]).decode()
