"""A sheet's columns as a list of roles, for a preview to show and the teacher to correct."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from markbook.errors import InputError
from markbook.formats.platforms import has_a_row_a_response, moodle, wide
from markbook.formats.platforms.download import PlatformFormat
from markbook.formats.registry import formats_of
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, series
from markbook.tables.headers import STUDENT_ROLES
from markbook.tables.wording import column_words

ROLES = (*STUDENT_ROLES, "answer", "score", "part", "unsure", "keep", "ignore")


def is_download(sheet: Sheet) -> bool:
    """A platform has said what its columns are."""
    return bool(moodle.read_report(sheet)) or any(one.recognises(sheet) for one in formats_of(PlatformFormat))


def shape_of(sheet: Sheet, columns: Mapping[str, str] | None) -> wide.Shape | None:
    """None for a platform's download, or a table with a row a response."""
    if not wide.is_described(sheet, columns) and (is_download(sheet) or has_a_row_a_response(sheet, columns)):
        return None
    return wide.shape_of(sheet, columns)


def column_roles(shape: wide.Shape) -> list[dict[str, Any]]:
    """Each column's `header` and `role` and, for marks, the position of their answers as `question`.

    A `part` gives a question's maximum, key or wording. An `unsure` column has to be asked about.
    """
    layout, marks_alone = shape.layout, wide.marks_alone(shape)
    roles = dict.fromkeys(layout.kept, "keep") | {at: role for role, at in layout.roles.items()}
    roles |= dict.fromkeys(layout.unsure, "unsure")
    answers = {}
    for one in layout.questions:
        roles |= dict.fromkeys(one.parts.values(), "part")
        roles[one.cells] = "score" if one.cells in marks_alone or one.marks == one.cells else "answer"
        if one.marks is not None and one.marks != one.cells:
            roles[one.marks], answers[one.marks] = "score", one.cells
    return [
        {"header": header, "role": roles.get(at, "ignore"), "question": answers.get(at)}
        for at, header in enumerate(shape.sheet.headers)
    ]


def columns_for(headers: Sequence[str], roles: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """The `columns` that make a sheet read as `roles` say. They name headers where they can, to suit the next file."""
    if len(roles) != len(headers) or any(one.get("role") not in ROLES for one in roles):
        raise InputError(
            Notice(
                "bad_column_roles",
                "Give each of the {number} columns one of these roles: {roles}.",
                number=len(headers),
                roles=series(ROLES),
            )
        )
    times, columns = Counter(headers), dict[str, str]()
    for at, (header, one) in enumerate(zip(headers, roles, strict=True)):
        role, of, title = one["role"], one.get("question"), header or Phrase("column {number}", number=at + 1)
        if role in ("part", "unsure"):  # These are left for the reader to find again.
            continue
        if role != "score" or of is None:
            of = at
        elif not isinstance(of, int) or not 0 <= of < len(roles) or roles[of]["role"] != "answer":
            raise InputError(
                Notice(
                    "marks_without_answers",
                    "'{title}' holds the marks for a column that is not a question's answers.",
                    title=title,
                )
            )
        name = role if role in STUDENT_ROLES else f"{role}_{of + 1}"
        if name in columns:
            template = (
                "'{title}' and an earlier column cannot both be the marks for '{what}'."
                if role == "score"
                else "'{title}' and an earlier column cannot both be the {what}."
            )
            what = headers[of] if role == "score" else column_words(role)
            raise InputError(Notice("role_taken", template, title=title, what=what))
        columns[name] = header if header and times[header] == 1 else f"#{at + 1}"
    if not any(one["role"] in ("answer", "score") for one in roles):
        raise InputError(
            Notice(
                "no_question_column", "Choose at least one column that holds a question's answers or marks."
            )
        )
    return columns
