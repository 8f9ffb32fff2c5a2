"""Choice questions typed as `A, B, C, D, Answer`, with the key as a letter."""

import re

import polars as pl

from markbook.tables.columns import numbered, numbered_name
from markbook.tables.spellings import header_key
from markbook.tables.table import Table

_OPTION = re.compile(r"(?:option|choice|opt|选项)([a-j1-9])|([a-j])")


def options_to_references(table: Table) -> None:
    """Put each key's text in `reference` and the other options in `distractor_n`."""
    names = table.frame.columns
    options = {match[1] or match[2]: name for name in names if (match := _OPTION.fullmatch(header_key(name)))}
    lettered = {"a", "b"} <= set(options) or {"1", "2"} <= set(options)
    if not lettered or numbered(names, "reference") != ["reference"] or numbered(names, "distractor"):
        return
    labels = sorted(options)
    cells = pl.DataFrame([table.text(name) for name in ("reference", *map(options.get, labels)) if name])
    rows = [_row(key, dict(zip(labels, texts, strict=True))) for key, *texts in cells.iter_rows()]
    if any("distractor_1" in row for row in rows):
        filled = pl.DataFrame(rows, infer_schema_length=None).cast(pl.String)
        if "match" in names:
            filled = filled.drop("match", strict=False)
        table.frame = table.frame.with_columns(filled)
        table.notes.append("The option columns were read as each question's reference and distractors.")


def _row(key: str | None, options: dict[str, str | None]) -> dict[str, str | None]:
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
