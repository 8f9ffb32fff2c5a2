"""A box is blank only if nothing was written in it."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image, ImageDraw

from markbook.paper import example
from markbook.paper.answers import answer_in, picture_of
from markbook.paper.pictures import decoded, encoded
from markbook.paper.question_paper import open_paper, propose_boxes
from markbook.paper.reading import read_picture
from markbook.paper.regions import find_regions
from markbook.paper.values import WHOLE_PAGE, Box, Line, Page, Region
from markbook.tables.questions import Question

# Each question's words, and the tint and height of its box.
BOXES = [
    ("Which gas do plants take in from the air?", "0.85", 0.08),
    ("Name the force that slows a sliding book.", "0.85", 0.03),
    ("Why does a puddle dry up on a sunny day?", "1", 0.08),
    ("How many legs has a spider, and a beetle?", "0.85", 0.08),
    ("Give the unit of electric current.", "0.85", 0.03),
    ("What is left when sea water is boiled away?", "1", 0.08),
]
QUESTIONS = [Question(str(at), text=box[0]) for at, box in enumerate(BOXES, 1)]


@pytest.fixture(scope="module")
def answers():
    figure, stream = Figure((8.27, 11.69)), io.BytesIO()
    for at, (words, tint, height) in enumerate(BOXES):
        top = 0.9 - 0.14 * at
        figure.text(0.08, top, f"{at + 1}. {words}", size=12)
        figure.add_artist(Rectangle((0.1, top - 0.015), 0.8, -height, facecolor=tint, edgecolor="black"))
    figure.savefig(stream, format="pdf")
    paper, random = open_paper(stream.getvalue()), np.random.default_rng(0)
    sheet = Image.fromarray(decoded(paper.pages[0].picture))
    example.write(sheet, "carbon dioxide", 0.15, 0.16, random)
    example.write(sheet, "friction", 0.15, 0.277, random)
    ImageDraw.Draw(sheet).text((200, 660), "it evaporates", 215, font_size=34)
    scan = np.array(sheet.rotate(1.5, Image.Resampling.BICUBIC, fillcolor=255)) * 0.95
    page = read_picture((scan + random.normal(0, 2, scan.shape)).clip(0, 255).astype(np.uint8), paper)
    pages = [Page.from_json(page.to_json())]
    regions = find_regions(pages, QUESTIONS, propose_boxes(paper, QUESTIONS))
    return [answer_in(pages, regions, question) for question in QUESTIONS]


def test_writing_on_a_shaded_box_is_read(answers):
    assert [one.text for one in answers[:2]] == ["carbon dioxide", "friction"]


def test_pencil_too_faint_to_read_goes_to_the_teacher(answers):
    assert answers[2].doubts == ("unread",)


def test_an_empty_box_is_blank_whether_shaded_or_not(answers):
    assert [one.blank for one in answers[3:]] == [True] * 3


def test_faint_writing_is_not_trimmed_from_the_picture():
    grey = np.full((400, 300), 255, np.uint8)
    grey[20:24, 20:200], grey[300:304, 20:200] = 0, 220
    assert len(decoded(picture_of([Page(encoded(grey), 300, 400)], [Region(0, WHOLE_PAGE)]))) > 304


def test_an_empty_box_proves_nothing_beside_a_plain_sheet():
    texts = ["and the rest of it", "1. carbon dioxide"]
    lines = tuple(Line(text, Box(0.1, 0.1 + at / 5, 0.6, 0.13 + at / 5)) for at, text in enumerate(texts))
    pages = [Page(b"", 300, 400, paper_page=0), Page(b"", 300, 400, lines)]
    boxes = [Region(0, Box(0, 0, 1, 0.1), "name"), Region(0, Box(0, 0.5, 1, 1), "answer", "2")]
    regions = find_regions(pages, QUESTIONS, boxes)
    assert [(one.kind, one.question_id) for one in regions[2:]] == [("stray", None), ("answer", "1")]
    assert answer_in(pages, regions, QUESTIONS[1]).doubts == ("place",)
