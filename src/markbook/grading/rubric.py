"""What a question asks for, worked out once from its text and references and never from the answers."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from markbook.tables.questions import Question
from markbook.text.cleaning import fold, plain
from markbook.text.language import is_english
from markbook.text.rarity import frequencies
from markbook.text.tokens import is_chinese, tokens

# Symbols whose capitals carry meaning: Co and CO, mW and MW, Aa and aa, NaCl.
_CASED_SYMBOL = re.compile(r"[a-z][A-Z]|(?<![A-Za-z])[A-Z][A-Za-z](?![A-Za-z])")
_ORDINARY_SHORT_WORD = re.compile(r"\b(?:No|It|In|On|To|Up|Is|An|By|Of|He|We|If|Ja|OK)\b(?![\d(])")
_SHORT_REFERENCE = 3  # words
FUNCTION_WORD = 0.3  # A word with less weight than this carries grammar more than meaning.


@dataclass(frozen=True)
class Rubric:
    language: str  # "en", "zh" or "other"
    question: str
    references: tuple[str, ...]  # Folded; any one of them is a whole answer.
    case_matters: bool

    def key(self, answer: str) -> str:
        """Answers to this question are equal when their keys are."""
        return plain(answer) if self.case_matters else fold(answer)


@lru_cache(maxsize=16384)
def rubric_of(question: Question) -> Rubric:
    text, references = fold(question.text), [fold(reference) for reference in question.references]
    references = list(dict.fromkeys(filter(None, references)))
    if question.match == "all" and references:
        references = ["; ".join(references)]
    known = " ".join([text, *references])
    # With nothing to go by, the multilingual encoder is the one that cannot be wrong.
    language = "zh" if is_chinese(known) else "en" if known.strip() and is_english(known) else "other"
    return Rubric(language, text, tuple(sorted(references)), _case_matters(question, text))


def _case_matters(question: Question, text: str) -> bool:
    wrong = {fold(option) for option in question.distractors}
    for reference in map(plain, question.references):
        short = len(words_of(reference)) <= _SHORT_REFERENCE
        is_symbol = short and _CASED_SYMBOL.search(_ORDINARY_SHORT_WORD.sub("", reference))
        # "Put in the capitals: we live in paris" holds its own answer but for case.
        is_exercise = not short and fold(reference) in text and reference[1:] not in plain(question.text)
        if (is_symbol and question.type != "choice") or is_exercise or fold(reference) in wrong:
            return True
    return False


@lru_cache(maxsize=65536)
def words_of(text: str) -> tuple[str, ...]:
    return tuple(tokens(text))


@lru_cache(maxsize=262144)
def weight_of(word: str, language: str) -> float:
    """How much a word tells, from near 0 for "the" to 1 for a rare term, by general usage alone."""
    if word[0].isdigit():
        return 0.7
    if language == "other":
        return min(1.0, max(0.1, (len(word) - 2) / 5)) if word < "\u2e80" else 0.7
    zipf = math.log10(frequencies(language, "small").get(word, 1e-7)) + 9
    return min(1.0, max(0.05, (7.0 - zipf) / 3.3))


def is_common(word: str) -> bool:
    """Whether an English word is in everyday use."""
    return word in frequencies("en", "small")


def with_stem_in(words: Iterable[str], others: Iterable[str]) -> list[str]:
    """Those of `words` that have the same stem as one of `others`."""
    by_start: dict[str, list[str]] = {}
    for other in others:
        by_start.setdefault(other[:4], []).append(other)
    return [
        word
        for word in words
        if (alike := by_start.get(word[:4]))
        and (word in alike or any(_same_stem(word, other) for other in alike))
    ]


def _same_stem(first: str, second: str) -> bool:
    size = max(4, min(len(first), len(second)) - 2)
    return first[:size] == second[:size]
