"""A question prepared for grading, from its text and references and never from the answers."""

import re
from dataclasses import dataclass
from hashlib import sha256
from itertools import combinations
from math import comb

from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric
from markbook.tables.equality import Equality, equality_of
from markbook.tables.questions import Question
from markbook.text.cleaning import fold, plain
from markbook.text.language import is_english
from markbook.text.memos import memoised
from markbook.text.tokens import is_chinese

_MOST_COMBINATIONS = 120  # Any three of ten.

ASKS_FOR_ORDER = re.compile(
    r"\b(?:order|sequence|arrange|rank|sort|match|respectively|chronolog|steps?\b|first to|reihenfolge|ordre|orden)"
    r"|顺序|排序|排列|依次|先后|步骤|分别"
)


@dataclass(frozen=True)
class PreparedQuestion:
    language: str  # "en", "zh" or "other"
    question: str
    references: tuple[str, ...]  # Folded; any one of them is a whole answer.
    equality: Equality

    def key(self, answer: str) -> str:
        """Answers to this question are equal when their keys are."""
        return self.equality.key(answer)


@memoised(16384)
def prepare(question: Question) -> PreparedQuestion:
    text, references = fold(question.text), [fold(reference) for reference in question.references]
    references = list(dict.fromkeys(filter(None, references)))
    needed = min(parts_needed(question), len(references))
    if needed > 1:
        size = needed if comb(len(references), needed) <= _MOST_COMBINATIONS else len(references)
        references = ["; ".join(parts) for parts in combinations(references, size)]
    if rubric := rubric_of(question):
        whole = (*rubric.references, *rubric.whole_answers[:_MOST_COMBINATIONS])
        references = sorted({fold(one) for one in (*whole, statement_of(rubric))} - {""})
    known = " ".join([text, *references])
    # With nothing to go by, the multilingual encoder is the one that cannot be wrong.
    language = "zh" if is_chinese(known) else "en" if known.strip() and is_english(known) else "other"
    return PreparedQuestion(language, text, tuple(sorted(references)), equality_of(question))


def statement_of(rubric: Rubric, *, only_stated: bool = False) -> str:
    """All the criteria as one answer. `only_stated` leaves out those that only describe one."""
    criteria = [one for one in rubric.criteria if one.is_stated or not only_stated]
    return ". ".join(one.phrases[0] if one.is_described else one.text for one in criteria)


@memoised(16384)
def as_written(question: Question, folded: str) -> str:
    """One of `PreparedQuestion.references`, with the capitals that may matter."""
    keys = {fold(reference): plain(prepare(question).key(reference)) for reference in question.references}
    return keys.get(folded) or "; ".join(keys.get(part, part) for part in folded.split("; "))


def parts_needed(question: Question) -> int:
    """How many of the references make a whole answer: `match` is "any", "all", or such as "any 2"."""
    count, number = len(set(question.references)), question.match.removeprefix("any").strip()
    return max(1, count if question.match == "all" else min(count, int(number or 1)))


def name_of(question: Question) -> str:
    return f"{question.assessment}\x1f{question.id}"


def question_key(question: Question) -> str:
    """Names a question by its content, since "Q1" of two files is seldom one question."""
    content = [question.text, *sorted(question.references)]
    # A bank's information for graders is both the reference and the scheme, and counts once.
    if (rubric := rubric_of(question)) and question.references != (question.scheme,):
        content += [criterion.text for criterion in rubric.criteria]
    if not any(content):
        content = [question.assessment, question.id]
    return sha256("\x1f".join(content).encode()).hexdigest()[:16]


def answer_key(question: Question, answer: str) -> int:
    """A signed 64-bit hash. A mark that the model trained on cannot test it, so the grader must know them again."""
    content = f"{question_key(question)}\x1f{fold(fold(answer))}"
    return int.from_bytes(sha256(content.encode(errors="replace")).digest()[:8], signed=True)
