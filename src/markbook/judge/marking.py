"""What both ways of asking for a mark share: what is sent of a question and an answer, and the result."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from markbook.judge.prompt import Ask, Failure, NoOpinion
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric, meaning_of
from markbook.tables.questions import Question
from markbook.text.cleaning import clean

LONGEST_ANSWER = 8_000  # characters

# Local servers read these as the end of a message, wherever they stand.
_CONTROL_TOKEN = re.compile(
    r"<[|｜][^<>\s]{1,40}>|<[^<>\s]{1,40}[|｜]>|</s>|\[/?(?:INST|SYSTEM_PROMPT)\]|<(?:start|end)_of_turn>|</?think>"
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]++@[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]{2,}+)+", re.ASCII)


@dataclass(frozen=True)
class JudgeMark:
    """An answer that instructs its marker has no share, so that nothing can act on one."""

    share: float | None
    criteria: dict[int, str] = field(
        default_factory=dict
    )  # The scheme's that are met, and the answer's words.
    feedback: str = ""
    has_instructions: bool = False


INSTRUCTS = JudgeMark(None, has_instructions=True)


@dataclass(frozen=True)
class Brief:
    """What the teacher wrote to mark by. It is the same for every answer, so it goes first in a prompt."""

    text: str
    criteria: tuple[str, ...]  # At least one.
    rubric: Rubric | None  # If the criteria are a scheme's.
    maximum: float


Way = Callable[
    [Brief, str, str, Ask], JudgeMark
]  # Takes the text to send, then the answer as it was written.


def mark(way: Way, brief: Brief, answer: str, ask: Ask) -> JudgeMark:
    text = clean(answer)
    if len(text) > LONGEST_ANSWER:
        raise NoOpinion(Failure.too_long)
    if _CONTROL_TOKEN.search(text):
        return INSTRUCTS
    if not _EMAIL.search(brief.text):  # Unless addresses are what the question is about.
        text = _EMAIL.sub("[email]", text)
    return way(brief, text, answer, ask)


def brief_of(question: Question) -> Brief:
    references, rubric = [clean(reference) for reference in question.references], rubric_of(question)
    parts, criteria = (
        [f"Question:\n{clean(question.text) or '(not given)'}"],
        ["The answer is right, wholly or in part."],
    )
    if references:
        heading = {
            "any": "Right answers, any one of which earns full marks",
            "all": "Right points, all of which are needed for full marks",
        }.get(question.match, f"Right points, of which full marks need {question.match}")
        parts.append(f"{heading}:\n" + "\n".join(f"- {reference}" for reference in references))
    if rubric and rubric.is_confirmed:
        parts.append("\n".join(["Mark scheme:", *map(meaning_of, rubric.reading.rows)]))
    elif question.scheme:
        parts.append(f"Mark scheme:\n{question.scheme}")
    if rubric:
        criteria = [one.text for one in rubric.criteria]
    elif question.match != "any" and references:
        criteria = [f"The answer makes this point: {reference}" for reference in references]
    return Brief("\n\n".join(parts), tuple(criteria), rubric, question.max_score or 1.0)
