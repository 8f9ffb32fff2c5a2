"""The names of the two tables' columns, and of the columns that Markbook adds."""

import re
from collections.abc import Collection, Iterable
from typing import Literal

Kind = Literal["responses", "questions"]

QUESTION_COLUMNS = (
    "assessment",
    "question_id",
    "course",
    "type",
    "question",
    "reference",
    "match",
    "scheme",
    "max_score",
    "step",
    "difficulty",
)
CLASS_HEADERS = ("class", "classname", "yourclass", "班级", "班别", "班", "klasse", "section")
TOPIC_HEADERS = (
    "topic",
    "知识点",
    "考点",
)  # As header keys. The column keeps the name that the user gave it.
RESPONSE_COLUMNS = (
    "student_id",
    "answer",
    "score",
    "state",
    "attempt",
    "time",
    "comment",
    "criteria_given",
    "student_name",
    "email",
    "platform_id",
)
# How a question is marked, mostly from a question bank. They are known only under exactly these names.
SETTING_COLUMNS = (
    "tolerance",
    "response_template",
    "case_sensitive",
    "wildcards",
    "answer_weights",
    "marking_caveat",
    "regrade",
    "key_reading",
    "scheme_reading",
    "lettered_options",
)
# Each of these tells a student from all others, on any download that has it.
IDENTIFIER_COLUMNS = ("platform_id", "sis_id", "username", "id_number", "email")
# What a platform said of an answer and its attempt, against which totals are reconciled.
PLATFORM_COLUMNS = (
    "platform_slot",
    "platform_score",
    "replaced_score",
    "platform_total",
    "adjustment",
    "quiz_max",
    "quiz_decimals",
)
NUMERIC_COLUMNS = ("score", "max_score", "step", "difficulty")

GRADE_COLUMNS = ("mark", "estimate", "confidence", "status", "reason", "priority", "sampled")
PREDICT_COLUMNS = ("predicted", "low", "high", "rank")
# Written on some runs only, or not by every release, each somewhere after the column that it is listed under.
OCCASIONAL_COLUMNS = {
    "mark": ("verdict", "criteria_met", "student_feedback", "answer_group", "opinion", "judge_feedback"),
    "predicted": ("drivers", "estimate", "estimate_low", "estimate_high", "opinion"),
}
ANALYZE_COLUMNS = ("n", "facility", "difficulty", "discrimination", "efficiency", "flags")
IRT_COLUMNS = ("irt_a", "irt_b", "irt_b_se")

STATES = ("marked", "awaiting", "blank", "not_shown", "unfinished")
STATUSES = ("teacher", "auto", "review")
TYPES = ("choice", "blank", "numeric", "open", "other")

_NUMBERED = re.compile(r"(reference|distractor)(?:_([1-9]\d{0,3}))?")


def is_contract_column(name: str) -> bool:
    return name in QUESTION_COLUMNS or name in RESPONSE_COLUMNS or bool(_NUMBERED.fullmatch(name))


def numbered(names: Iterable[str], stem: str) -> list[str]:
    """The `reference` or `distractor` columns among `names`, in the order of their numbers."""
    found = [match for name in names if (match := _NUMBERED.fullmatch(name)) and match[1] == stem]
    return [match[0] for match in sorted(found, key=lambda match: int(match[2] or 0))]


def numbered_name(stem: str, number: int) -> str:
    return "reference" if (stem, number) == ("reference", 1) else f"{stem}_{number}"


def question_columns(names: Collection[str]) -> list[str]:
    """The columns among `names` that describe the question, in their usual order."""
    order = [
        *("assessment", "question_id", "course", "topic", "type", "question"),
        *numbered(names, "reference"),
        "match",
        *numbered(names, "distractor"),
        *("scheme", "max_score", "step", "difficulty", *SETTING_COLUMNS),
    ]
    return [name for name in order if name in names]


def literal_name(header: str) -> str:
    """Polars would take `*` and `^...$` for patterns of names, wherever the column is used."""
    return f"column {header}" if header == "*" or (header[:1], header[-1:]) == ("^", "$") else header


def set_aside(name: str, taken: Collection[str]) -> str:
    """A free name for a user's column whose own name Markbook needs."""
    candidate, number = f"your_{name}", 1
    while candidate in taken:
        number += 1
        candidate = f"your_{name}_{number}"
    return candidate
