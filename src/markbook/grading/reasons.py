"""Why a mark is what it is: a few notices.

A table holds them twice. `reason` is their words, and the inner column `notices` has them as values, a line of JSON
each, for the app and the book. No notice quotes another student.
"""

import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from markbook.grading.question import as_written, prepare
from markbook.notices import Notice, Remedy, as_data, from_data, on_command, on_page, sentences, series
from markbook.tables.questions import Question
from markbook.text.abridging import is_read_in_part
from markbook.text.cleaning import plain
from markbook.text.memos import memoised
from markbook.text.quantities import Quantity, quantities
from markbook.text.words import FUNCTION_WORD, stem, weight_of, with_stem_in, words_of
from markbook.translation import ENGLISH, current_language

_MOST_TERMS = 5
_LEAST_IN_CHINESE = 0.42  # Its function words are more varied, so each is rarer.

BY_MODEL = Notice("by_model", "Marked by the model.")  # Said only where there is nothing else to say.
NOT_SURE = Notice("not_sure", "Not sure enough.")


def encoded(notices: Iterable[Notice]) -> str:
    return "\n".join(json.dumps(as_data(notice), ensure_ascii=False) for notice in notices)


def decoded(text: str | None) -> tuple[Notice, ...]:
    return tuple(json.loads(line, object_hook=from_data) for line in (text or "").split("\n") if line)


def reason_of(text: str | None) -> str:
    """A cell of `notices` as one phrase, which can be stored and worded later."""
    return sentences(decoded(text))


def for_page(text: str | None) -> str:
    """A cell of `notices` as the app says it."""
    return on_page(reason_of(text))


def in_language(columns: pl.DataFrame) -> pl.DataFrame:
    """With `reason` in the language in use. Shards are marked in English, wherever and whenever that was."""
    if current_language() == ENGLISH:
        return columns
    cells = columns["notices"].drop_nulls().unique()
    worded = [str(on_command(reason_of(cell))) for cell in cells]
    return columns.with_columns(reason=pl.col("notices").replace(cells, worded)) if worded else columns


def opened_with(where: pl.Expr, reason: pl.Expr, notices: pl.Expr) -> list[pl.Expr]:
    """The columns `reason` and `notices`, with more put before them in some rows."""
    is_bare = pl.col("notices") == encoded([BY_MODEL])
    return [
        pl.when(where & is_bare)
        .then(more)
        .when(where)
        .then(more + gap + pl.col(name))
        .otherwise(name)
        .alias(name)
        for name, more, gap in (("reason", reason, " "), ("notices", notices, "\n"))
    ]


def opening(where: pl.Expr, notice: Notice) -> list[pl.Expr]:
    return opened_with(where, pl.lit(str(notice)), pl.lit(encoded([notice])))


def term_notices(question: Question, reference: str, answer: str, near: Sequence[str]) -> list[Notice]:
    """The reference's most telling terms that the answer has, and that it lacks. Those of the question come last.

    `near` are the words that it has something like. An encoder finds "more" like "less", so unless the answer has
    the very word, such a term is called neither met nor missed.
    """
    if is_read_in_part(answer):
        return []
    prepared = prepare(question)
    terms, text = _terms(question, reference), plain(answer)
    words = {stem(word) for word in words_of(text)}
    found: dict[bool, list[_Term]] = {True: [], False: []}
    for term in sorted(terms, key=lambda term: term.rank):
        if term.quantity:
            numbers = [
                number.read_in_english() if prepared.language != "other" else number
                for number in quantities(text)
            ]
            is_met = any(
                term.quantity.agrees(one) and bool(one.unit) >= bool(term.quantity.unit) for one in numbers
            )
            is_near = any(term.quantity.agrees(one) for one in numbers)
        elif term.word in prepared.equality.symbols or (
            prepared.equality.case and not term.written.islower()
        ):
            is_met, is_near = term.written in re.findall(r"\w+", text), term.word in near
        else:
            is_met = stem(term.word) in words or (term.word > "\u3400" and term.word in text)
            is_near = term.word in near or bool(with_stem_in([term.word], words_of(text)))
        if (is_met or not is_near) and len(found[is_met]) < _MOST_TERMS:
            found[is_met].append(term)
    met, missed = (series(term.written for term in terms if term in found[side]) for side in (True, False))
    notices = [
        Notice("meets", "Meets: {terms}.", terms=met),
        Notice("misses", "Misses: {terms}.", terms=missed),
    ]
    return [notice for notice in notices if notice.parameters["terms"]]


class _Term(NamedTuple):
    word: str
    written: str  # With its capitals, where they may matter.
    quantity: Quantity | None
    rank: tuple[bool, float]  # The most telling is the least.


@memoised(4096)
def _terms(question: Question, reference: str) -> list[_Term]:
    """In the order of the folded `reference`. A number and its unit are one term."""
    prepared = prepare(question)
    text, asked = plain(as_written(question, reference)), set(words_of(prepared.question))
    least = _LEAST_IN_CHINESE if prepared.language == "zh" else FUNCTION_WORD
    terms: dict[str, _Term] = {}
    for quantity in [*(found for found in quantities(text) if not found.in_words), None]:
        before, _, text = text.partition(quantity.text) if quantity else (text, "", "")
        cased = {word.lower(): word for word in re.findall(r"\w+", before)}
        for word in words_of(before):
            if (weight := weight_of(word, prepared.language)) > least and not word[0].isdigit():
                terms.setdefault(word, _Term(word, cased.get(word, word), None, (word in asked, -weight)))
        if quantity:
            number = quantity if prepared.language == "other" else quantity.read_in_english()
            is_given = quantity.text.lower() in prepared.question
            terms.setdefault(quantity.text, _Term(quantity.text, quantity.text, number, (is_given, -0.7)))
    return list(terms.values())


def nearest_notice(row: int | None, points: float) -> Notice:
    """`row` counts from 0. It is cited as a spreadsheet numbers the output, whose first row is the header."""
    mark = round(points, 2)
    if row is None:
        return Notice(
            "nearest_saved_mark", "The nearest answer that you marked earlier got {mark:g}.", mark=mark
        )
    template = "The nearest answer that you marked got {mark:g}."
    return Notice("nearest_mark", template, Remedy("It is in row {row}."), mark=mark, row=row + 2)
