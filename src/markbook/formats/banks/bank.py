"""What the banks' readers share: building questions, collecting them, and reporting those that cannot be read."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from xml.etree.ElementTree import Element

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.notices import Notice, Phrase, series
from markbook.tables import caveats
from markbook.tables.cells import number_text
from markbook.tables.identifiers import id_from_text
from markbook.tables.questions import Question, questions_frame
from markbook.tables.table import Origin, Table
from markbook.tables.wording import listing

GAP = "_____"
TOO_MANY = Notice("too_many_answers", "It has more than the limit of {limit} answers.", limit=limits.OPTIONS)
NO_TEXT = Notice("no_text", "It has no text.")
NO_RIGHT_ANSWER = Notice("no_right_answer", "It has no right answer.")
_MOST_PROBLEMS = 50

Answer = tuple[str, float]  # its text, and the share of the marks that it earns


class BadQuestionError(Exception):
    """One question cannot be read. The rest of the bank still can."""


@dataclass
class BankFile:
    file: str
    member: str = ""  # the file being read inside a zip
    formats: dict[str, None] = field(default_factory=dict)
    entries: list[tuple[int, Question, dict[str, str | None]]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    skipped: int = 0  # Descriptions, random slots and the like.
    warnings: list[str] = field(default_factory=list)

    def add(self, line: int, question: Question, **details: str | None) -> None:
        if len(question.references) + len(question.distractors) > limits.OPTIONS:
            raise BadQuestionError(TOO_MANY)
        if question.type == "numeric" and any(" ± " in text for text in question.references):
            details["tolerance"] = details.get("tolerance") or "0"  # It shows that the bank meant each ± so.
        self.entries.append((line, question, details))

    def problem(self, line: int, why: Notice) -> None:
        template = "Left out a question in {file}, line {line}: {why}"
        file = self.member or Path(self.file).name
        self.problems.append(Notice("question_left_out", template, file=file, line=line, why=why))

    @contextmanager
    def question_at(self, line: int) -> Iterator[None]:
        try:
            yield
        except BadQuestionError as error:
            self.problem(line, error.args[0])

    def to_table(self) -> Table:
        name = Path(self.file).name
        if not self.entries:
            reasons = [*self.problems[:_MOST_PROBLEMS], *self.warnings, *self._left_out()]
            message = Notice("no_questions", "No question could be read.")
            for reason in reasons[: _MOST_PROBLEMS + 2]:
                message = Notice("no_questions", "{before}\n  {reason}", before=message, reason=reason)
            raise InputError(message, file=self.file)
        questions = _with_distinct_ids([question for _, question, _ in self.entries])
        details = pl.DataFrame([more for _, _, more in self.entries], infer_schema_length=None)
        frame = questions_frame(questions).with_columns(one for one in details if one.count())
        if "question" not in frame.columns:
            frame = frame.with_columns(question=None)
        frame = frame.with_columns(number_text(pl.col(pl.Float64))).cast(pl.String)
        lines = pl.Series([line for line, _, _ in self.entries])
        table = Table(
            frame,
            "questions",
            [Origin(self.file, lines, unread=[Phrase("a question bank's own form")])],
            warnings=self.warnings,
        )
        template = "Read {file} as {format}. Questions: {questions:,}."
        kinds = series(self.formats)
        table.notes.append(Notice("bank_read", template, file=name, format=kinds, questions=len(questions)))
        table.notes += self._left_out()
        table.warnings += self.problems[:_MOST_PROBLEMS]
        if len(self.problems) > _MOST_PROBLEMS:
            template = "Left out {questions:,} bad questions in all."
            table.warnings.append(Notice("questions_left_out", template, questions=len(self.problems)))
        if others := [question.title for question in questions if question.type == "other"]:
            template = "Kept with the type 'other', as Markbook cannot mark them: {questions}."
            table.warnings.append(Notice("unmarkable_questions", template, questions=listing(others, 20)))
        for caveat in dict.fromkeys(question.caveat for question in questions if question.caveat):
            names = listing((question.title for question in questions if question.caveat == caveat), 20)
            template = "{caveat} So no answer is marked automatically for: {questions}."
            table.warnings.append(Notice("bank_caveat", template, caveat=caveat, questions=names))
        return table

    def _left_out(self) -> list[Notice]:
        template = "Left out items that are no questions, such as descriptions: {items:,}."
        return [Notice("items_left_out", template, items=self.skipped)] if self.skipped else []


@dataclass(frozen=True, kw_only=True)
class TextBankFormat:
    """A question bank in plain text, known by its `suffix` or else by its content."""

    suffix: str
    recognises: Callable[[str], bool]
    read: Callable[[str, BankFile], None]


@dataclass(frozen=True, kw_only=True)
class XmlBankFormat:
    """A question bank in XML, known by its root element's tag."""

    root: str
    read: Callable[[Element, BankFile], None]


def _with_distinct_ids(questions: list[Question]) -> list[Question]:
    """Names may be absent or repeat."""
    repeats: Counter[str] = Counter()
    taken: set[tuple[str, str]] = set()
    distinct = []
    for question in questions:
        name = base = question.id or id_from_text(question.text)
        while (question.assessment, name) in taken:
            repeats[base] += 1
            name = f"{base}-{repeats[base] + 1}"
        taken.add((question.assessment, name))
        distinct.append(replace(question, id=name))
    return distinct


def number(text: str | None) -> float | None:
    try:
        value = float((text or "").replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def positive(text: str | None) -> float | None:
    value = number(text)
    return value if value and value > 0 else None


def number_as_text(value: float) -> str:
    return f"{value:.12g}"


def best(answers: Iterable[Answer]) -> tuple[str, ...]:
    """The answers that earn the most. One for partial credit is no reference."""
    answers = [(text, share) for text, share in answers if text and share > 0]
    top = max((share for _, share in answers), default=0)
    return tuple(dict.fromkeys(text for text, share in answers if share == top))


def choice(text: str, answers: list[Answer], *, several: bool = False) -> Question:
    """A choice question. With `several`, every option that earns something must be picked."""
    keys = (
        tuple(dict.fromkeys(one for one, share in answers if one and share > 0)) if several else best(answers)
    )
    if len(answers) < 2:
        raise BadQuestionError(Notice("too_few_options", "A choice question needs at least two options."))
    wrong = tuple(dict.fromkeys(option for option, _ in answers if option and option not in keys))
    match = "all" if several and len(keys) > 1 else "any"
    # Of several options that earn alike, the references say all. Moodle lets no sum of them fall below 0.
    earning = [answer for answer in answers if answer[1] > 0]
    is_even = len({round(share, 3) for _, share in earning}) < 2
    weights = (() if is_even else tuple(earning)) if several else partial(answers)
    kind = "choice" if keys else "other"
    return Question(type=kind, text=text, references=keys, match=match, distractors=wrong, weights=weights)


def partial(answers: Iterable[Answer]) -> tuple[Answer, ...]:
    """Those that earn neither nothing nor the whole."""
    return tuple(
        {text: max(share, -1.0) for text, share in answers if text and share and share < 0.9999}.items()
    )


def short_answer(text: str, answers: list[Answer], *, case_sensitive: bool = False) -> Question:
    """Moodle's, in which `*` matches anything and the first answer that matches decides."""
    if len(answers) > limits.OPTIONS:
        raise BadQuestionError(TOO_MANY)
    rest = next((at for at, (wording, _) in enumerate(answers) if wording == "*"), len(answers))
    listed, references = answers[:rest], best(answers[:rest])
    is_pattern = [bool(re.search(r"(?<!\\)\*", wording)) for wording, _ in listed]
    caveat = ""
    if any(share for _, share in answers[rest : rest + 1]):
        caveat = caveats.ANY_OTHER_ANSWER
    for at, (wording, share) in enumerate(listed):
        before = [
            (one, wild)
            for (one, _), wild in zip(listed[:at], is_pattern, strict=False)
            if one not in references
        ]
        shadowed = wording in references and any(wild or is_pattern[at] for _, wild in before)
        if shadowed or (is_pattern[at] and share and wording not in references):
            caveat = caveats.PATTERN
    return Question(
        type="blank",
        text=text,
        references=references,
        case_sensitive=case_sensitive,
        wildcards=any("*" in reference for reference in references),
        weights=partial(
            (wording, share)
            for at, (wording, share) in enumerate(listed)
            if not is_pattern[at] and not any(_fits(wording, one, case_sensitive) for one, _ in listed[:at])
        ),
        caveat=caveat,
    )


def _fits(answer: str, pattern: str, case_sensitive: bool) -> bool:
    answer, pattern = (answer, pattern) if case_sensitive else (answer.lower(), pattern.lower())
    return fnmatchcase(answer, re.sub(r"\\(\*)|([?\[])", r"[\1\2]", pattern))


def unmarkable(text: str, parts: Iterable[str] = ()) -> Question:
    """Matching, ordering and several gaps: the right answer has parts, each in its own place."""
    kept = tuple(part for part in parts if part)
    return Question(type="other", text=text, references=kept, match="all" if len(kept) > 1 else "any")


def numerical(text: str, answers: list[Answer]) -> tuple[Question, str | None]:
    """From Moodle's `3.14`, `3.14:0.01` or `3.13..3.15`: the question, and its first right answer's tolerance.

    The first answer that fits decides, so one that earns less counts only where it comes before a right one.
    """
    listed = [answer for answer in answers if answer[0] != "*"]
    if len(listed) > limits.OPTIONS:
        raise BadQuestionError(TOO_MANY)
    right = best(listed)
    if not right:
        raise BadQuestionError(NO_RIGHT_ANSWER)
    (first, margin), *others = map(_value, right)
    references = tuple(dict.fromkeys([first, *(within(*other) for other in others)]))
    spans = [(*_value(answer), max(share, -1.0)) for answer, share in listed if answer]
    lesser = [
        (value, width, share)
        for at, (value, width, share) in enumerate(spans)
        if share < 0.9999
        and not any(_apart(value, other) + width <= reach for other, reach, _ in spans[:at])
        and (
            share or any(_apart(value, other) <= width + reach for other, reach, earns in spans[at:] if earns)
        )
    ]
    question = Question(
        type="numeric",
        text=text,
        references=references,
        weights=tuple((value, share) for value, width, share in lesser if not width),
    )
    if any(width for _, width, _ in lesser) or any(share for answer, share in answers if answer == "*"):
        question = replace(question, caveat=caveats.PARTLY_RIGHT_RANGE)
    return question, number_as_text(margin) if margin else None


def _apart(one: str, other: str) -> float:
    return abs((number(one) or 0) - (number(other) or 0))


def within(value: str, margin: float) -> str:
    return f"{value} ± {number_as_text(margin)}" if margin else value


def _value(answer: str) -> tuple[str, float]:
    first, is_range, second = answer.partition("..")
    if not is_range:
        first, _, second = answer.partition(":")
    one, other = number(first), number(second or ("" if is_range else "0"))
    if one is None or other is None:
        raise BadQuestionError(
            Notice("answer_not_number", "The answer '{answer}' is not a number.", answer=answer[:40])
        )
    if is_range:
        return number_as_text((one + other) / 2), abs(other - one) / 2
    return first.strip(), abs(other)
