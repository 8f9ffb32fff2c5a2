"""GIFT, Moodle's text format: questions apart by empty lines, with their answers in braces."""

import re
from collections.abc import Iterator
from dataclasses import replace

from markbook.formats.banks.bank import (
    GAP,
    NO_RIGHT_ANSWER,
    NO_TEXT,
    Answer,
    BadQuestionError,
    BankFile,
    TextBankFormat,
    choice,
    number,
    numerical,
    short_answer,
    unmarkable,
)
from markbook.formats.banks.markup import pictures, readable
from markbook.notices import Notice
from markbook.tables.questions import Question

# An escaped character is swapped for a noncharacter, which no text uses, until the structure is known.
_HIDDEN = {character: chr(0xFDD0 + at) for at, character in enumerate(":#={}~\\n")}
_SHOWN = str.maketrans({hidden: "\n" if shown == "n" else shown for shown, hidden in _HIDDEN.items()})
_FORMAT = re.compile(r"\s*\[(html|moodle|plain|markdown)\]")
_WEIGHT = re.compile(r"\s*%(-?\d{1,3}(?:[.,]\d+)?)%")
_SIGNS = re.compile(r"(?m)^(?:\$CATEGORY:|::[^\n]{0,300}::)|\{\s{0,40}(?:[=~#}]|(?:T|F|TRUE|FALSE)[#}])")


def recognises(text: str) -> bool:
    return bool(_SIGNS.search(text))


def read(text: str, bank: BankFile) -> None:
    bank.formats["GIFT"] = None
    category = None
    for line, block, comments in _blocks(text):
        if block.startswith("$CATEGORY:"):
            category = block.removeprefix("$CATEGORY:").strip()
            continue
        with bank.question_at(line):
            hidden = re.sub(r"\\([:#={}~\\n])", lambda match: _HIDDEN[match[1]], block)
            name = ""
            if hidden.startswith("::") and "::" in hidden[2:]:
                name, _, hidden = hidden[2:].partition("::")
            if "{" not in hidden and "}" not in hidden:
                bank.skipped += 1
                continue
            question, tolerance = _question(hidden)
            given = re.search(r"\[id:([^\]\[]+)\]", comments)
            name = (given[1] if given else name.translate(_SHOWN)).strip()
            bank.add(
                line,
                replace(question, id=name),
                category=category,
                tolerance=tolerance,
                pictures=pictures(hidden.translate(_SHOWN)),
            )


def _blocks(text: str) -> Iterator[tuple[int, str, str]]:
    """Each question's first line, its text and the comments with it."""
    lines: list[str] = []
    comments: list[str] = []
    start = 0
    for at, line in enumerate([*text.split("\n"), ""], start=1):
        line = line.strip()
        if line.startswith("//"):
            comments.append(line)
        elif line.startswith("$CATEGORY:") and not lines:
            yield at, line, ""
        elif line:
            start = start if lines else at
            lines.append(line)
        else:
            if lines:
                yield start, "\n".join(lines), " ".join(comments)
            lines, comments = [], []


def _text(hidden: str, inherited: str) -> str:
    match = _FORMAT.match(hidden)
    # Lines in the file are only wrapped; a line break is written \n.
    text = hidden[match.end() if match else 0 :].replace("\n", " ").translate(_SHOWN)
    return readable(text, match[1] if match else inherited)


def _question(hidden: str) -> tuple[Question, str | None]:
    before, opened, rest = hidden.partition("{")
    body, closed, after = rest.partition("}")
    if not opened or not closed or "}" in before or "{" in body:
        raise BadQuestionError(
            Notice("unpaired_braces", r"Its braces do not pair up. Write a brace in the text as \{{ or \}}.")
        )
    if recognises(after) and "{" in after:
        raise BadQuestionError(
            Notice("two_sets_of_answers", "It has two sets of answers. Put an empty line between questions.")
        )
    style = match[1] if (match := _FORMAT.match(before)) else "moodle"
    has_gap = bool(re.search(r"\w", after)) or (
        after.strip() in (".", "。") and not re.search(r"[.?!]\s*$", before)
    )
    text = _text(before + (GAP + after if has_gap else ""), style)
    if not text:
        raise BadQuestionError(NO_TEXT)
    body = body.partition("####")[0].strip()
    if not body:
        return Question(type="open", text=text), None
    if body.startswith("#"):
        return numerical(text, _answers(body[1:].partition("~")[0], "plain"))
    if "~" in body:
        answers = _answers(body, style)
        return choice(text, answers, several=all(share < 1 for _, share in answers)), None
    if "=" in body and "->" in body:
        pairs = [part.partition("->") for part in body.split("=") if part.strip()]
        if len(pairs) < 2 or not all(arrow for _, arrow, _ in pairs):
            raise BadQuestionError(
                Notice("too_few_pairs", "A matching question needs two or more pairs, each with ->.")
            )
        sides = [(_text(left, style), _text(right, "plain")) for left, _, right in pairs]
        return unmarkable(text, (f"{left} -> {right}" for left, right in sides if left)), None
    if (word := body.partition("#")[0].strip().upper()) in ("T", "TRUE", "F", "FALSE"):
        return choice(text, [("True", word[0] == "T"), ("False", word[0] == "F")]), None
    question = short_answer(text, _answers(body, "plain"))
    if not question.references:
        raise BadQuestionError(NO_RIGHT_ANSWER)
    return question, None


def _answers(body: str, style: str) -> list[Answer]:
    answers = []
    for part in re.split(r"(?=[=~])", body):
        if not part.strip():
            continue
        share = 0.0 if part[0] == "~" or (part[0] != "=" and "~" in body) else 1.0
        part = part[1:] if part[0] in "=~" else part
        if weight := _WEIGHT.match(part):
            share, part = (number(weight[1]) or 0) / 100, part[weight.end() :]
        answers.append((_text(part.partition("#")[0], style), share))
    return answers


FORMAT = TextBankFormat(suffix=".gift", recognises=recognises, read=read)
