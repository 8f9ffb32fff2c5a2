"""Why a mark is what it is, in a teacher's words."""

import re
from collections.abc import Sequence

from markbook.grading.question import PreparedQuestion
from markbook.text.memos import memoised
from markbook.text.words import FUNCTION_WORD, weight_of, words_of

_MOST_TERMS = 5
_LEAST_IN_CHINESE = 0.42  # Its function words are more varied, so each is rarer.
_QUOTED = 70  # characters
_QUOTATION = re.compile(r"Nearest answer that you marked: “.*” \((.*)\)\.")


def terms_sentence(prepared: PreparedQuestion, reference: str, met: Sequence[str]) -> str:
    """The reference's most telling words, as met or missed. Words that the question gave away come last."""
    terms, ranked = _terms(prepared, reference)
    sentences = []
    for label, is_met in (("Meets", True), ("Misses", False)):
        chosen = [word for word in ranked if (word in met) == is_met][:_MOST_TERMS]
        if chosen:
            sentences.append(f"{label}: {', '.join(word for word in terms if word in chosen)}.")
    return " ".join(sentences)


@memoised(4096)
def _terms(prepared: PreparedQuestion, reference: str) -> tuple[list[str], list[str]]:
    """As they stand in the reference, and the most telling first."""
    asked = set(words_of(prepared.question))
    least = _LEAST_IN_CHINESE if prepared.language == "zh" else FUNCTION_WORD
    terms = [
        word for word in dict.fromkeys(words_of(reference)) if weight_of(word, prepared.language) > least
    ]
    return terms, sorted(terms, key=lambda word: (word in asked, -weight_of(word, prepared.language)))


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
