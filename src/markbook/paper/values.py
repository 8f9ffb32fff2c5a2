"""What is known of a page, a region and an answer, as plain values that can be stored."""

import json
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, Self

from markbook.notices import Notice

PICTURE_TYPE, PICTURE_SUFFIX = "image/webp", ".webp"

Problem = Literal["damaged", "too_large", "not_the_paper", "pages_alike", "scanned_twice"]
PROBLEMS: dict[Problem, Notice] = {
    "damaged": Notice("page_damaged", "This page is damaged and cannot be read."),
    "too_large": Notice("page_too_large", "This picture has more pixels than can be read."),
    "not_the_paper": Notice("page_not_the_paper", "This page matches no page of the question paper."),
    "pages_alike": Notice("pages_alike", "This could be more than one page of the question paper."),
    "scanned_twice": Notice("page_scanned_twice", "This page seems to have been scanned twice."),
}


class Box(NamedTuple):
    """A rectangle, as shares of its page's width and height from the top left corner."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Whether the centre of `other` is inside, so that boxes which touch never share a line."""
        return (
            self.left <= (other.left + other.right) / 2 < self.right
            and self.top <= other.middle < self.bottom
        )

    def meets(self, other: "Box") -> bool:
        across = min(self.right, other.right) > max(self.left, other.left)
        return across and min(self.bottom, other.bottom) > max(self.top, other.top)


WHOLE_PAGE = Box(0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Line:
    """A run of writing, and the guess at what it says."""

    text: str
    box: Box
    confidence: float = 1.0
    crossed_out: bool = False


@dataclass(frozen=True)
class Page:
    """One side of a sheet, upright and straight. On a question paper it is aligned to the blank page."""

    picture: bytes  # Of `PICTURE_TYPE`, at most 1,600 pixels long. Empty if the page could not be opened.
    width: int
    height: int
    lines: tuple[Line, ...] = ()  # Without what the question paper prints.
    ink: tuple[Box, ...] = ()  # Strokes that are in no line and are not printed: drawings, ticks, scribbles.
    paper_page: int | None = None  # Which page of the question paper it is, from 0.
    problem: Problem | None = None  # Why it fits nowhere. `PROBLEMS` has the words.
    traces: tuple[Box, ...] = ()  # On a question paper, all that is not printed, however faint.

    @property
    def empty(self) -> bool:
        return not (self.lines or self.ink or self.problem)

    def to_json(self) -> str:
        """All but the picture."""
        return json.dumps({name: value for name, value in asdict(self).items() if name != "picture"})

    @classmethod
    def from_json(cls, text: str, picture: bytes = b"") -> Self:
        fields = json.loads(text)
        lines = tuple(Line(**{**line, "box": Box(*line["box"])}) for line in fields["lines"])
        boxes = {name: tuple(Box(*box) for box in fields.get(name, ())) for name in ("ink", "traces")}
        return cls(picture, **{**fields, "lines": lines, **boxes})


@dataclass(frozen=True)
class Region:
    """A part of a page and what it is for. An answer may have several, which are read in order.

    A `stray` fits nowhere, and waits for the teacher. `other` is set aside: it answers a question that is not being
    marked, or she has dismissed it. The boxes of a question paper are regions of its blank pages.
    """

    page: int  # The place in the script's pages, from 0.
    box: Box
    kind: Literal["answer", "name", "stray", "other"] = "answer"
    question_id: str | None = None  # Of an `answer`.
    sure: bool = True  # False where its question or its extent is a guess that she should look at.


Doubt = Literal["not_found", "place", "crossed_out", "drawing", "unread"]


@dataclass(frozen=True)
class PaperAnswer:
    """What some regions hold. Any doubt sends it to the teacher."""

    text: str
    confidence: float  # In the reading, from 0 to 1.
    doubts: tuple[Doubt, ...] = ()

    @property
    def blank(self) -> bool:
        """Its box was found and is empty. An answer that was not found is not blank."""
        return not (self.text or self.doubts)
