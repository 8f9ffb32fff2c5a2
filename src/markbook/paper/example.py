"""A small invented test on paper: the blank, and a stack of scripts in imitation handwriting."""

import csv
import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
import pypdfium2 as pdfium
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image, ImageDraw, ImageFont

from markbook.paper.scans import open_pdf, render

FOLDER = "paper-test"
QUESTIONS = (
    ("1", "Which gas do plants take in to make their food?", "carbon dioxide", 1),
    ("2", "A cart moves 36 m in 4 s. What is its speed in m/s?", "9", 1),
    (
        "3",
        "Why does a puddle dry up on a warm day?",
        "The water evaporates and becomes water vapour in the air.",
        2,
    ),
    (
        "4",
        "Why is the handle of a pan often made of wood?",
        "Wood is a poor conductor of heat, so it stays cool.",
        2,
    ),
)
STUDENTS = {
    "Amara Okafor": ("carbon dioxide", "9", "The water evaporates\ninto the air", "Wood does not conduct heat well"),
    "Ben Whitlock": ("oxygen", "144", "The ground drinks it", "It looks nicer"),
    "Chen Mei": ("carbon dioxide", "9 m/s", "It turns into water vapour", "Wood is an insulator\nso it stays cool"),
    "Dara Nolan": ("carbon dioxide", "9", "The sun heats it up", ""),
    "Elif Demir": ("nitrogen", "32", "Heat makes the water evaporate", "Wood is a poor conductor"),
    "Femi Adeyemi": ("carbon dioxide", "9", "It turns into a gas", "Because wood is light"),
}  # fmt: skip
_TOPS = (0.2, 0.55)  # Of the questions on a page.
_FONT = str(Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans-Oblique.ttf")


def example_files() -> dict[str, bytes]:
    """The same bytes every time. One page is upside down, and one was scanned twice."""
    blank, random, sheets = (
        blank_paper([question[:2] for question in QUESTIONS]),
        np.random.default_rng(0),
        [],
    )
    for name, answers in STUDENTS.items():
        sheets += compose(blank, name, answers, random)
    sheets[3] = sheets[3].rotate(180)
    sheets.insert(5, sheets[4])
    return {
        "blank.pdf": blank,
        "stack.pdf": as_pdf(
            [
                sheet.rotate(random.uniform(-2, 2), Image.Resampling.BILINEAR, fillcolor=255)
                for sheet in sheets
            ]
        ),
        "questions.csv": _csv([("question_id", "question", "reference", "max_score"), *QUESTIONS]),
        "class.csv": _csv(
            [("student_id", "student_name"), *((f"p{at}", name) for at, name in enumerate(STUDENTS, 1))]
        ),
    }


def blank_paper(questions: Sequence[tuple[str, str]], tops: Sequence[float] = _TOPS) -> bytes:
    """From each question's number and words, with lines to write on. `tops` are their places on each page."""
    stream, count = io.BytesIO(), -(-len(questions) // len(tops))
    with PdfPages(stream, metadata={"CreationDate": None}) as pdf:
        for page in range(count):
            figure = Figure((8.27, 11.69))
            figure.text(0.08, 0.94, "Science test", size=18, weight="bold")
            figure.text(0.08, 0.04, f"Write your answers on the lines. Page {page + 1} of {count}", size=9)
            if page == 0:
                figure.text(0.08, 0.88, "Name: " + "_" * 45, size=12)
            for top, (number, words) in zip(tops, questions[len(tops) * page :], strict=False):
                figure.text(0.08, 1 - top, f"{number}. {words}", size=12, parse_math=False)
                for line in range(1, 5):
                    figure.add_artist(
                        Line2D((0.1, 0.92), (1 - top - 0.045 * line,) * 2, color="grey", linewidth=0.6)
                    )
            pdf.savefig(figure)
    return stream.getvalue()


def compose(
    blank: bytes, name: str, answers: Sequence[str], random: np.random.Generator
) -> list[Image.Image]:
    """One student's copy of a `blank_paper`."""
    with open_pdf(blank, "") as document:
        sheets = [_picture(page) for page in document]
    write(sheets[0], name, 0.2, 0.116, random)
    for at, answer in enumerate(answers):
        for line, text in enumerate(answer.splitlines(), 1):
            write(sheets[at // 2], text, 0.13, _TOPS[at % 2] + 0.045 * line - 0.004, random)
    return sheets


def write(
    sheet: Image.Image, text: str, left: float, base: float, random: np.random.Generator, font: str = _FONT
) -> None:
    """Each letter a little out of line. `left` and `base` are shares of the sheet."""
    pen, x = ImageDraw.Draw(sheet), left * sheet.width + random.uniform(0, 8)
    for letter in text:
        face = _font(font, int(random.integers(32, 37)))
        pen.text(
            (x, base * sheet.height + random.normal(0, 1.2)), letter, int(random.integers(20, 80)), face, "ls"
        )
        x += face.getlength(letter) + random.uniform(0, 1.5)


def as_pdf(sheets: Sequence[Image.Image]) -> bytes:
    stream = io.BytesIO()
    undated = {"creationDate": None, "modDate": None}
    sheets[0].save(
        stream, "PDF", save_all=True, append_images=sheets[1:], resolution=137, quality=60, **undated
    )
    return stream.getvalue()


def _picture(page: pdfium.PdfPage) -> Image.Image:
    return render(page).to_pil().convert("L")


_font = cache(ImageFont.truetype)


def _csv(rows: Sequence[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()
