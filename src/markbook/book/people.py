"""Who each answer's student is, once the teacher has merged or separated students.

An answer keeps the student and the attempt that its file gave, so a later download is matched as if nothing had
been merged, and nothing is lost by taking a merge back. Her decision is its `person`, laid over it when it is read:

- `{"with": ID, "whole": true}`: the student is the one who gave answer ID, in all that the files have of them.
- `{"with": ID, "whole": false}`: the same, in this sitting alone.
- `{"key": KEY}`: this sitting is that of a student whom no file tells apart.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from markbook.tables.columns import IDENTIFIER_COLUMNS
from markbook.tables.times import take_apart

_WHO = ("student_id", "student_name", *IDENTIFIER_COLUMNS)

Row = dict[str, Any]  # Of the table of answers.
Sitting = tuple[str, str, str]  # A student, a quiz and an attempt, as the files gave them.


def lay_over(rows: Sequence[Row], quizzes: Mapping[int, str]) -> None:
    """Give each row the student that the teacher says it has. `quizzes` has each question's."""
    if not any(row["person"] for row in rows):
        return
    sittings: defaultdict[Sitting, list[Row]] = defaultdict(list)
    for row in rows:
        if row["student"]:
            sittings[row["student"], quizzes[row["question"]], attempt_in(row["cells"])].append(row)
    by_id = {row["id"]: row for row in rows}
    # A deleted student leaves no answer to be merged with.
    said = [row for row in rows if row["person"] and row["person"].get("with", row["id"]) in by_id]
    wholly = {row["student"]: row["person"] for row in said if row["person"].get("whole")}
    own = {row["id"]: row["person"] for row in said if not row["person"].get("whole")}
    people = {
        sitting: next((own[row["id"]] for row in held if row["id"] in own), wholly.get(sitting[0]))
        for sitting, held in sittings.items()
    }
    for sitting, person in sorted(people.items(), key=lambda pair: "with" in (pair[1] or {})):
        if not person:
            continue
        for row in sittings[sitting]:
            if "with" in person:
                key, cells = by_id[person["with"]]["student"], by_id[person["with"]]["cells"]
                who = {name: cells[name] for name in _WHO if name in cells}
            else:
                key = person["key"]
                who = {name: row["cells"][name] for name in ("student_name",) if name in row["cells"]}
            rest = {name: cell for name, cell in row["cells"].items() if name not in _WHO}
            row |= {"student": key, "cells": rest | who | {"student_id": key}, "person": person}
    together = defaultdict(list)
    for (_, quiz, _), held in sittings.items():
        together[held[0]["student"], quiz].append(held)
    for attempts in together.values():
        if any(held[0]["person"] for held in attempts):
            _number(attempts)


def attempt_in(cells: Mapping[str, str]) -> str:
    return cells.get("attempt", "").strip().removesuffix(".0")


def _number(attempts: list[list[Row]]) -> None:
    """By time, if all have one. Sittings that have no question in common are parts of one attempt."""
    times = pl.Series([held[0]["cells"].get("time") for held in attempts], dtype=pl.String)
    starts = take_apart(times).select(pl.coalesce("day_first", "month_first")).to_series()
    order = range(len(attempts)) if starts.null_count() else starts.arg_sort()
    asked = [row["question"] for held in attempts for row in held if not row["removed"]]
    for number, at in enumerate(order, start=1):
        for row in attempts[at]:
            row["cells"] = row["cells"] | {"attempt": str(number if len(set(asked)) < len(asked) else 1)}
