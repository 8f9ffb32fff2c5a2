"""Text that the answer box held before the student typed. It earns nothing."""

import re

import polars as pl

from markbook.tables.identifiers import text_key

_TAG = re.compile(r"</?(?:p|br|div|span|b|i|u|strong|em|ol|ul|li|h\d)\b[^<>]*>", re.IGNORECASE)


def without_template(answers: pl.Series, templates: pl.Series) -> pl.Series:
    """The answers less their template's lines; null where nothing else was written."""
    rows = (answers.is_not_null() & templates.is_not_null()).arg_true()
    if rows.is_empty():
        return answers
    own = [_own_words(answers[row], templates[row]) for row in rows]
    return answers.clone().scatter(rows, pl.Series(own, dtype=pl.String))


def _own_words(answer: str, template: str) -> str | None:
    # Moodle's downloads turn bold text to capitals and wrap long lines.
    if text_key(_TAG.sub("", answer)) == text_key(template):
        return None
    for line in filter(str.strip, template.splitlines()):
        words = r"\s+".join(map(re.escape, line.split()))
        answer = re.sub(rf"(?<!\w){words}(?!(?<=\w)\w)", "", answer, count=1, flags=re.IGNORECASE)
    return answer.strip() if _TAG.sub("", answer).strip() else None
