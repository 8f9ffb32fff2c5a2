"""Small downloads and sheets of an invented class, written to the platforms' layouts."""

import csv
from typing import NamedTuple

QUESTIONS = ("Why do leaves wilt?", "What does a fuse do?")


class Sitting(NamedTuple):
    name: str
    answers: tuple[str, ...]
    start: str = "4 May 2026 10:00 AM"
    marks: tuple[str, ...] = ("Requires grading", "Requires grading")
    address: str = ""

    @property
    def email(self):
        return self.address or f"{self.name.split()[0].lower()}@example.org"


def sitting(name, minute=0, **others):
    answers = (f"{name} says the cells lose water", f"{name} says that it melts")
    return Sitting(name, answers, f"4 May 2026 10:{minute:02} AM")._replace(**others)


UMA, VIC, WES, XIA = (
    sitting(name, at) for at, name in enumerate(("Uma Oak", "Vic Elm", "Wes Ash", "Xia Fir"))
)
CLASS = (UMA, VIC, WES)


def write(path, header, rows):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def moodle(folder, sittings, questions=QUESTIONS, name="BIO-Test"):
    """The Responses download and the Grades download. With no `questions`, their text is turned off."""
    header = [
        "Last name",
        "First name",
        "Email address",
        "Status",
        "Started",
        "Completed",
        "Duration",
        "Grade/7.00",
    ]

    def who(one):
        is_marked = "Requires grading" not in one.marks
        total = f"{sum(map(float, one.marks)):.2f}" if is_marked else "Not yet graded"
        return [*one.name.split()[::-1], one.email, "Finished", one.start, one.start, "9 mins", total]

    def asked(cells, texts):
        return [cell for pair in zip(texts, cells, strict=True) for cell in pair] if questions else cells

    columns = asked(["Response 1", "Response 2"], ["Question 1", "Question 2"])
    rows = [[*who(one), *asked(one.answers, questions)] for one in sittings]
    return (
        write(folder / f"{name}-responses.csv", [*header, *columns], rows),
        write(
            folder / f"{name}-grades.csv",
            [*header, "Q. 1 /3.00", "Q. 2 /4.00"],
            [[*who(one), *one.marks] for one in sittings],
        ),
    )


def canvas(path, sittings, without_sis=()):
    header = ["name", "id", "sis_id", "section", "section_id", "submitted", "attempt"]
    header += [
        f"71: {QUESTIONS[0]}",
        "3.0",
        f"72: {QUESTIONS[1]}",
        "4.0",
        "n correct",
        "n incorrect",
        "score",
    ]
    rows = []
    for one in sittings:
        number = ord(one.name[0])
        ids = [number, "" if one in without_sis else f"00{number + 100}", "8B", 2]
        rows.append(
            [one.name, *ids, "2026-05-04 10:00:00 UTC", 1, one.answers[0], 0, one.answers[1], 0, 0, 2, 0]
        )
    return write(path, header, rows)


def sheet(path, sittings, questions=("Q1 /3", "Q2 /4")):
    return write(path, ["Name", *questions], [[one.name, *one.answers] for one in sittings])
