"""A sheet that is one of the two tables already, under whatever headers."""

import re
from collections.abc import Mapping

import polars as pl

from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, Remedy, on_page
from markbook.tables.cells import filled, full_name, is_yes, parse_numbers, shorten
from markbook.tables.columns import (
    NUMERIC_COLUMNS,
    STATES,
    STATUSES,
    Kind,
    literal_name,
    numbered,
    numbered_name,
    set_aside,
)
from markbook.tables.headers import (
    chosen_headers,
    chosen_positions,
    earlier_output,
    header_key,
    meaning,
    recognise_headers,
)
from markbook.tables.states import state_word
from markbook.tables.table import Origin, Table
from markbook.tables.wording import column_words, listing

_READ_AS_NUMBERS = (*NUMERIC_COLUMNS, "attempt", "mark", "estimate", "confidence")
_OPTION = re.compile(r"(?:option|choice|opt|选项)([a-j1-9])|([a-j])")


def possible_columns(sheet: Sheet, columns: Mapping[str, str] | None, kind: Kind = "responses") -> set[str]:
    """The columns that some header could stand for."""
    chosen = chosen_headers(sheet.headers, columns, file=sheet.file)
    meanings = (meaning(header, kind) for header in sheet.headers if header not in chosen)
    return {found[0] for found in meanings if found} | set(chosen.values())


def kind_of(sheet: Sheet, columns: Mapping[str, str] | None, wanted: Kind | None) -> Kind:
    """What the sheet holds. With only `question` and `answer` it is whatever is wanted."""
    if wanted == "responses":
        return wanted
    found = possible_columns(sheet, columns)
    students = found & {"student_id", "email", "state"}
    if students and found & {"answer", "score"}:
        return "responses"
    # `Points` beside a question is more likely its maximum than someone's score.
    scored = sheet.find("score") is not None or {"answer", "score"} <= found
    if {"answer", "reference"} <= found or (scored and wanted is None):
        return "responses"
    about_questions = "difficulty" in found or numbered(found, "distractor")
    return "responses" if "answer" in found and not (wanted or about_questions) else "questions"


def read_plain(sheet: Sheet, kind: Kind, columns: Mapping[str, str] | None) -> Table:
    chosen = chosen_positions(sheet.headers, columns, file=sheet.file)
    headers = _distinct_headers(sheet, kind, chosen)
    columns = {name: headers[at] for at, name in chosen.items()}
    frame = sheet.cells.rename(dict(zip(sheet.cells.columns, headers, strict=True)))
    graded = _is_graded(frame)
    renamed = recognise_headers(headers, kind, columns, file=sheet.file, graded=graded)
    for header, name in list(renamed.items()):
        if name not in columns and _means_something_else(frame[header], name):
            renamed[header] = set_aside(name, headers) if header == name else header
    if kind == "responses" and "score" not in columns:
        _prefer_points_to_shares(frame, renamed)
    table = Table(frame.rename(renamed), kind, notes=sheet.notes, warnings=sheet.warnings)
    table.origins = [
        Origin(sheet.file, sheet.rows, {name: old for old, name in renamed.items()}, sheet.unread)
    ]
    table.frame = table.frame.with_columns(
        sheet.number_cells(table.frame[name]) for name in _READ_AS_NUMBERS if name in table.frame.columns
    )
    if {"first_name", "last_name"} & set(columns):
        whole = full_name(table.text("first_name"), table.text("last_name"))
        table.frame = table.frame.with_columns(student_name=table.text("student_name").fill_null(whole))
    table.earlier = frozenset(earlier_output(headers, graded=graded).values())
    if "sampled" in table.earlier:
        sampled = is_yes(filled(pl.col("sampled"))).cast(pl.String)  # empty: the teacher's own choice
        table.frame = table.frame.with_columns(sampled=sampled)
    changed = [
        Phrase("'{header}' as {name}", header=shorten(old), name=column_words(new))
        for old, new in renamed.items()
        if header_key(old) not in (header_key(new), header_key(on_page(column_words(new))))
    ]
    if changed:
        table.notes.append(Notice("headers_read", "Read {changed}.", changed=listing(changed, 20)))
    if kind == "responses" and {"assessment", "question_id"} <= set(table.frame.columns):
        # Like the other question columns, it may be given only on a question's first row.
        table.frame = table.frame.with_columns(
            filled(pl.col("assessment")).forward_fill().over("question_id")
        )
    _warn_of_unused_marks(table)
    options_to_references(table)
    return table


def _distinct_headers(sheet: Sheet, kind: Kind, chosen: Mapping[int, str]) -> list[str]:
    headers: dict[str, None] = {}
    settled = {sheet.headers[at] for at in chosen}
    for position, header in enumerate(sheet.headers):
        found = None if header in settled else meaning(header, kind)
        if header in headers and found and found[0] not in ("reference", "comment", "distractor_1"):
            raise sheet.error(
                Notice("repeated_header", "Two columns have this header. Rename or remove one."), at=position
            )
        name, number = literal_name(header) or f"column_{position + 1}", 1
        while name in headers or (name != header and name in sheet.headers):
            number += 1
            name = f"{header or 'column'}_{number}"
        headers[name] = None
    return list(headers)


def _prefer_points_to_shares(frame: pl.DataFrame, renamed: dict[str, str]) -> None:
    """Where another column is the score times the maximum, that is the mark, and the score is only a share."""
    headers = {name: header for header, name in renamed.items()}
    if headers.get("score", "score") == "score" or "max_score" not in headers:
        return
    rows = frame.head(2000)
    scores, maxima = (
        parse_numbers(rows[headers[name]].str.strip_suffix("%"))[0] for name in ("score", "max_score")
    )
    for header in (header for header in frame.columns if header not in renamed):
        points = parse_numbers(rows[header])[0]
        differs = ((points - scores).abs() > 0.011).fill_null(False)
        # With several submissions, only the last one's share gives the points.
        fits = max(
            ((points - scores * maxima / whole).abs() <= 0.011 * maxima).filter(differs).sum()
            for whole in (1, 100)
        )
        if (
            2 * fits > differs.sum() > 1
            and (points <= maxima).all()
            and not points.equals(maxima, check_names=False)
        ):
            renamed[header], renamed[headers["score"]] = "score", set_aside("score", frame.columns)
            return


def _is_graded(frame: pl.DataFrame) -> bool:
    """Our statuses give `grade`'s output away even after most of its columns were deleted."""
    names = {name.lower(): name for name in sorted(frame.columns)}
    if "status" not in names or "mark" not in names:
        return False
    statuses = set(frame[names["status"]].drop_nulls().str.strip_chars().str.to_lowercase().unique())
    if not statuses or not statuses <= set(STATUSES):
        return False
    # A teacher might write "review" in a status column of their own.
    return statuses != {"review"} or bool({"score", "estimate", "priority"} & set(names))


def _means_something_else(column: pl.Series, name: str) -> bool:
    """A `State` column may hold Texas, and a `Match` column anything."""
    if name not in ("state", "match") or column.null_count() == len(column):
        return False
    if name == "match":
        return not column.str.contains(r"(?i)^\s*(?:(?:any|all|at least)(?:[\W\d_]|$)|任[意选答])").any()
    return not pl.select(state_word(pl.lit(column.unique())).is_in(STATES).any()).item()


def _warn_of_unused_marks(table: Table) -> None:
    if table.kind != "responses" or "score" not in table.frame.columns:
        return
    claimed = (table.text("status") == "teacher") & table.text("score").is_null()
    if "status" in table.earlier and claimed.any():
        table.warnings.append(
            Notice(
                "status_without_score",
                "The status is 'teacher' but 'score' is empty in {number:,} of the rows, now read as"
                " unmarked. Your own marks go in 'score'; 'mark' is recomputed.",
                number=int(claimed.sum()),
            )
        )
    for header in table.frame.columns:
        if meaning(header, "responses") != ("score", 2) or header in table.earlier:
            continue
        if (table.text(header).is_not_null() & table.text("score").is_null()).any():
            table.warnings.append(
                Notice(
                    "marks_elsewhere",
                    "Your marks are read from 'score', not from '{header}'.",
                    Remedy(
                        "If they are in '{header}', add --column score=\"{header}\".",
                        "If they are in '{header}', choose that column for Your mark.",
                    ),
                    header=header,
                )
            )


def options_to_references(table: Table) -> None:
    """For choices typed as `A, B, C, D, Answer`: the key becomes `reference`, and the rest distractors."""
    names = table.frame.columns
    options = {match[1] or match[2]: name for name in names if (match := _OPTION.fullmatch(header_key(name)))}
    lettered = {"a", "b"} <= set(options) or {"1", "2"} <= set(options)
    if not lettered or numbered(names, "reference") != ["reference"] or numbered(names, "distractor"):
        return
    labels = sorted(options)
    cells = pl.DataFrame([table.text(name) for name in ("reference", *map(options.get, labels)) if name])
    rows = [_lettered_row(key, dict(zip(labels, texts, strict=True))) for key, *texts in cells.iter_rows()]
    if any("distractor_1" in row for row in rows):
        filled = pl.DataFrame(rows, infer_schema_length=None).cast(pl.String)
        if "match" in names:
            filled = filled.drop("match", strict=False)
        table.frame = table.frame.with_columns(filled)
        table.notes.append(
            Notice(
                "options_read", "The option columns were read as each question's reference and distractors."
            )
        )


def _lettered_row(key: str | None, options: dict[str, str | None]) -> dict[str, str | None]:
    given = {label: text for label, text in options.items() if text}
    letters = re.sub(r"[\s,;、，.)]", "", key or "").lower()
    if letters and set(letters) <= set(given) and (letters.isalpha() or key not in given.values()):
        # A word such as "bad" is an option's text before it is three letters.
        right = (
            [key]
            if len(letters) > 1 and key in given.values()
            else [given[one] for one in dict.fromkeys(letters)]
        )
    elif key in given.values():
        right = [key]
    else:
        return {"reference": key}
    wrong = [text for text in given.values() if text not in right]
    row: dict[str, str | None] = {"match": "all"} if len(right) > 1 else {}
    for stem, texts in (("reference", right), ("distractor", wrong)):
        row |= {numbered_name(stem, number): text for number, text in enumerate(texts, start=1)}
    return row
