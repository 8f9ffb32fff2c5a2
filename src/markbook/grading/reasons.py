"""Why a mark is what it is, in a teacher's words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from markbook.grading.guards.near_misses import stem
from markbook.grading.question import as_written, prepare
from markbook.tables.questions import Question
from markbook.text.abridging import is_read_in_part
from markbook.text.cleaning import plain
from markbook.text.memos import memoised
from markbook.text.quantities import Quantity, quantities
from markbook.text.words import FUNCTION_WORD, weight_of, with_stem_in, words_of

_MOST_TERMS = 5
_LEAST_IN_CHINESE = 0.42  # Its function words are more varied, so each is rarer.
_QUOTED = 70  # characters
_QUOTATION = re.compile(r"Nearest answer that you marked: “.*” \((.*)\)\.")


def terms_sentence(question: Question, reference: str, answer: str, near: Sequence[str]) -> str:
    """The reference's most telling terms that the answer has, and that it lacks. Those of the question come last.

    `near` are the words that it has something like. An encoder finds "more" like "less", so unless the answer has
    the very word, such a term is called neither met nor missed.
    """
    if is_read_in_part(answer):
        return ""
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
    return " ".join(
        f"{label}: {', '.join(term.written for term in terms if term in found[is_met])}."
        for label, is_met in (("Meets", True), ("Misses", False))
        if found[is_met]
    )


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


def nearest_sentence(text: str, points: float) -> str:
    mark = f"{round(points, 2):g}"
    if not text:
        return f"The nearest answer that you marked earlier got {mark}."
    text = " ".join(text.split())
    quoted = text if len(text) <= _QUOTED else text[: _QUOTED - 1] + "…"
    return f"Nearest answer that you marked: “{quoted}” ({mark})."


def without_quotation(reason: str) -> str:
    """A reason may quote another student, whose words must neither show in an appeal nor outlast their deletion."""
    return _QUOTATION.sub(r"The nearest answer that you marked got \1.", reason)
