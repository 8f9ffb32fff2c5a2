"""The results of a Microsoft Forms quiz: `<q>`, `Points - <q>` and `Feedback - <q>`, in any order."""

import re
from collections import defaultdict
from collections.abc import Mapping

from markbook.formats.platforms.download import (
    Download,
    PlatformFormat,
    Slot,
    find_roles,
    people_of,
    stated_totals,
)
from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, Plural
from markbook.tables.headers import student_role
from markbook.tables.identifiers import id_from_text
from markbook.tables.wording import listing

_PREFIXED = re.compile(r"(\w{1,20}) [-–] (.+)", re.DOTALL)
_POINTS = ("points", "punkte", "puntos", "punti", "pontos", "punten", "分数", "得分")
_FEEDBACK = ("feedback", "commentaires", "comentarios", "comentários", "反馈")
_TOTALS = ("Total points", "Gesamtpunktzahl", "Total des points", "Total de puntos", "Punti totali", "总分")
_OWN = ("id", "totalpoints", "quizfeedback", "lastmodifiedtime", "gradepostedtime", "completiontime")


def _companions(sheet: Sheet) -> dict[int, dict[str, int]]:
    """For each question's column, the columns named after it, by their prefix."""
    titles: dict[str, list[int]] = defaultdict(list)
    for at, header in enumerate(sheet.headers):
        titles[header].append(at)
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for at, header in enumerate(sheet.headers):
        if match := _PREFIXED.fullmatch(header):
            prefix = match[1].casefold()
            # Titles may repeat: the nth `Points - Explain` belongs to the nth `Explain`.
            free = [
                question for question in titles.get(match[2].strip(), []) if prefix not in found[question]
            ]
            if free:
                found[free[0]][prefix] = at
    return {at: found[at] for at in sorted(found) if set(found[at]) & set(_POINTS)}


def recognises(sheet: Sheet) -> bool:
    return bool(_companions(sheet))


def read(sheet: Sheet, columns: Mapping[str, str] | None) -> Download:
    companions = _companions(sheet)
    slots: list[Slot] = []
    left_out = []
    taken = {at for found in companions.values() for at in found.values()}
    for at, found in companions.items():
        title = sheet.headers[at]
        score = sheet.numbers(next(found[word] for word in _POINTS if word in found))
        if (student_role(title) or title in (columns or {}).values()) and not (score > 0).any():
            continue  # "Your name" has a points column like any other item
        feedback = next((found[word] for word in _FEEDBACK if word in found), None)
        slots.append(
            {
                "question_id": id_from_text(title),
                "question": title,
                "answer": sheet.column(at),
                "score": score,
                "comment": sheet.column(feedback),
            }
        )
        taken.add(at)
        left_out += [sheet.headers[other] for word, other in found.items() if word not in _POINTS + _FEEDBACK]
    if left_out:
        sheet.notes.append(
            Notice(
                "forms_own_columns",
                Plural(
                    "Marks are read from the Points columns. Left out {number:,} column that Forms did not write:"
                    " {left_out}.",
                    "Marks are read from the Points columns. Left out {number:,} columns that Forms did not write:"
                    " {left_out}.",
                ),
                number=len(left_out),
                left_out=listing(left_out, 1),
            )
        )
    # `ID` numbers the response, not the student.
    others = [at for at, key in enumerate(sheet.keys) if at not in taken and key not in _OWN]
    roles = find_roles(sheet, others, columns)
    totals = stated_totals(sheet, sheet.find(*_TOTALS))
    return Download(Phrase("Microsoft Forms download"), sheet, people_of(sheet, roles, others), slots, totals)


FORMAT = PlatformFormat(recognises=recognises, read=read)
