"""From files to pages and answers, on generated scans."""

import zipfile
from pathlib import Path

import cv2
import numpy as np
import polars as pl
import pytest
from PIL import Image, ImageDraw

import markbook
from markbook.errors import InputError
from markbook.paper import example, scans
from markbook.paper.answers import answer_in
from markbook.paper.kinds import are_scans
from markbook.paper.pictures import decoded
from markbook.paper.question_paper import open_paper, propose_boxes
from markbook.paper.reading import place_page, read_page, read_picture
from markbook.paper.regions import find_regions
from markbook.tables.questions import Question

QUESTIONS = [Question(number, text=words) for number, words, *_ in example.QUESTIONS]
CHINESE = Path("/usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc")


@pytest.fixture(scope="module")
def blank():
    return example.blank_paper([(question.id, question.text) for question in QUESTIONS])


def plain(*rows, **options):
    sheet, random = Image.new("L", (1131, 1600), 255), np.random.default_rng(0)
    for at, row in enumerate(rows):
        example.write(sheet, row, 0.08, 0.12 + 0.07 * at, random, **options)
    return sheet


def photographed(sheet):
    """At a slant on a dark desk, and in uneven light."""
    corners = np.float32([[0, 0], [sheet.width, 0], sheet.size, [0, sheet.height]])
    matrix = cv2.getPerspectiveTransform(
        corners, np.float32([[150, 120], [1040, 170], [1120, 1480], [70, 1440]])
    )
    seen = cv2.warpPerspective(np.array(sheet), matrix, (1200, 1600), borderValue=70)
    return (seen * np.linspace(0.6, 0.95, 1200)).astype(np.uint8)


def test_a_stack_is_converted_with_its_pictures(cli, blank, tmp_path):
    random = np.random.default_rng(1)
    first = example.compose(blank, "Ada Reyes", ["oxygen", "9", "It evaporates", ""], random)
    second = example.compose(blank, "Jon Hale", ["nitrogen", "9", "", ""], random)
    sheets = [
        first[0].rotate(2, fillcolor=255),
        first[0],
        first[1].rotate(90, expand=True),
        second[0].rotate(180),
    ]
    for name, content in {"blank.pdf": blank, "stack.pdf": example.as_pdf(sheets)}.items():
        (tmp_path / name).write_bytes(content)
    pl.DataFrame(
        [(one.id, one.text) for one in QUESTIONS], ["question_id", "question"], orient="row"
    ).write_csv(tmp_path / "q.csv")
    options = "--questions", tmp_path / "q.csv", "--paper", tmp_path / "blank.pdf", "--pages", 2
    run = cli("convert", tmp_path / "stack.pdf", *options, "-o", tmp_path / "out.csv")
    table = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert table["answer"].to_list() == ["oxygen", "9", "It evaporates", None, "nitrogen", "9", None, None]
    assert table["state"].to_list() == [*["awaiting"] * 3, "blank", *["awaiting"] * 4]
    assert table["scan_doubt"].to_list() == [*[None] * 6, "not_found", "not_found"]
    assert table["scan_name"].unique(maintain_order=True).to_list() == ["Ada Reyes", "Jon Hale"]
    assert all(decoded((tmp_path / scan).read_bytes()).min() < 100 for scan in table["scan"][:6])
    assert "stack, page 2: This page seems to have been scanned twice" in run.err and "stack-002" in run.err


def test_a_photograph_is_aligned_and_crossing_out_and_drawing_are_noticed(blank):
    sheet = example.compose(blank, "", ["", "", "It freezes solid", ""], np.random.default_rng(2))[1]
    pen = ImageDraw.Draw(sheet)
    pen.line((190, 377, 330, 375), 40, 3)
    pen.ellipse((300, 930, 520, 1130), None, 40, 3)
    paper = open_paper(blank)
    pages = [read_picture(photographed(sheet), paper)]
    regions = find_regions(pages, QUESTIONS, propose_boxes(paper, QUESTIONS))
    assert pages[0].paper_page == 1
    assert "crossed_out" in answer_in(pages, regions, QUESTIONS[2]).doubts
    assert "drawing" in answer_in(pages, regions, QUESTIONS[3]).doubts


def test_pages_that_differ_by_a_digit_are_told_apart_or_queued():
    blank = example.blank_paper([(number, "Answer here.") for number in "135689"], tops=[0.2])
    paper, sheets = open_paper(blank), example.compose(blank, "", [], np.random.default_rng(0))
    assert read_picture(np.array(sheets[2].rotate(183, fillcolor=255)), paper).paper_page == 2
    pen = ImageDraw.Draw(sheets[2])
    pen.rectangle((80, 290, 106, 330), 255)
    pen.rectangle((400, 1510, 600, 1550), 255)
    queued = read_picture(np.array(sheets[2]), paper)
    assert (queued.paper_page, queued.problem) == (None, "pages_alike")
    placed = place_page(queued, paper, 2)
    assert placed.paper_page == 2 and placed.empty
    assert read_picture(np.array(plain("Some other sheet")), paper).problem == "not_the_paper"


def test_plain_paper_in_a_zip_is_read_whichever_way_up(tmp_path):
    sheet = plain("2. The cart moves at nine", "1. Plants take in carbon dioxide")
    with zipfile.ZipFile(tmp_path / "class.zip", "w") as archive:
        with archive.open("ada.jpg", "w") as file:
            Image.fromarray(photographed(sheet)).rotate(90, expand=True).save(file, "JPEG")
        with archive.open("jon.png", "w") as file:
            sheet.rotate(176, fillcolor=255).save(file, "PNG")
        archive.writestr("eve.pdf", b"%PDF-1.4 and no more")
        archive.writestr("__MACOSX/._ada.jpg", b"")
    questions = [{"question_id": one.id, "question": one.text} for one in QUESTIONS[:2]]
    with pytest.warns(UserWarning) as caught:
        table = markbook.read(tmp_path / "class.zip", questions=questions)
    assert "eve.pdf was left out" in str(caught[0].message)
    assert table["student_id"].to_list() == ["ada", "ada", "jon", "jon"]
    assert [text.lower() for text in table["answer"]] == [
        "plants take in carbon dioxide",
        "the cart moves at nine",
    ] * 2


@pytest.mark.skipif(not CHINESE.exists(), reason="needs a Chinese font")
def test_chinese_is_read():
    pages = [
        read_picture(np.array(plain("2、水蒸发变成了水蒸气", "1、二氧化碳", font=str(CHINESE)).rotate(180)))
    ]
    regions = find_regions(pages, QUESTIONS[:2])
    found = [answer_in(pages, regions, question) for question in QUESTIONS[:2]]
    assert [(one.text, one.doubts) for one in found] == [("二氧化碳", ()), ("水蒸发变成了水蒸气", ())]


@pytest.mark.parametrize(
    ("picture", "problem"),
    [
        (Image.new("RGBA", (800, 1100)), None),
        (Image.new("L", (800, 1100)), "damaged"),
        (Image.new("I;16", (4000, 1)), "damaged"),
    ],
)
def test_a_page_with_nothing_to_read(tmp_path, picture, problem):
    picture.save(tmp_path / "page.png")
    page = read_page(scans.list_scans([tmp_path / "page.png"]).scans[0])
    assert (page.problem, page.empty) == (problem, problem is None)


def test_a_picture_that_is_cut_short_is_a_damaged_page(tmp_path):
    plain("1. oxygen").save(path := tmp_path / "page.png")
    path.write_bytes(path.read_bytes()[:300])
    assert read_page(scans.list_scans([path]).scans[0]).problem == "damaged"


def test_what_is_past_a_limit_locked_or_damaged_is_refused(blank, tmp_path, monkeypatch):
    def refusal(content):
        (tmp_path / "scan.pdf").write_bytes(content)
        with pytest.raises(InputError, match=r"scan\.pdf") as caught:
            scans.list_scans([tmp_path / "scan.pdf"])
        return caught.value.message.code

    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <%b> /U <%b> >> /Root" % (
        b"ab" * 32,
        b"cd" * 32,
    )
    assert refusal(blank.replace(b"/Root", lock)) == "pdf_locked"
    assert refusal(blank[:200]) == refusal(b"") == "scan_damaged"
    Image.new("1", (12_000, 12_000)).save(tmp_path / "huge.png")
    assert refusal((tmp_path / "huge.png").read_bytes()) == "too_many_pixels"
    monkeypatch.setattr(scans, "PAGES", 1)
    assert refusal(blank) == "too_many_pages"
    monkeypatch.setattr(scans, "FILE_BYTES", 100)
    assert refusal(blank) == "scan_too_large"


def test_a_question_bank_with_pictures_is_not_scans(tmp_path):
    with zipfile.ZipFile(tmp_path / "bank.zip", "w") as archive:
        for name in ("imsmanifest.xml", "a.png", "b.png"):
            archive.writestr(name, b"")
    assert not are_scans([tmp_path / "bank.zip"])


def test_nearly_alike_pages_of_a_real_paper(shared):
    folder = shared / "data" / "scans" / "template"
    paper = open_paper((folder / "blank.pdf").read_bytes())
    upside_down = scans.list_scans([folder / "copy_101.pdf"]).scans[4:]
    assert [read_page(scan, paper).paper_page for scan in upside_down] == [2, 3]
