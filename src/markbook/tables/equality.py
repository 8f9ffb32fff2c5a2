"""When two answers to a question are equal, and so take one mark."""

import re
from dataclasses import dataclass

from markbook.tables.questions import Question
from markbook.text.cleaning import fold, plain
from markbook.text.words import words_of

# Symbols whose capitals carry meaning: Co and CO, mW and MW, Aa and aa, NaCl.
_CASED_SYMBOL = re.compile(r"[a-z][A-Z]|(?<![A-Za-z])[A-Z][A-Za-z](?![A-Za-z])")
_ORDINARY_SHORT_WORD = re.compile(r"\b(?:No|It|In|On|To|Up|Is|An|By|Of|He|We|If|Ja|OK)\b(?![\d(])")
_SHORT_REFERENCE = 3  # words


@dataclass(frozen=True)
class Equality:
    """Which differences between two answers count on one question."""

    case_matters: bool

    def key(self, answer: str) -> str:
        """Answers are equal when their keys are. A blank's is empty."""
        return plain(answer) if self.case_matters else fold(answer)


def equality_of(question: Question) -> Equality:
    return Equality(_case_matters(question, fold(question.text)))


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
