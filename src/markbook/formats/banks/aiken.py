"""Aiken: a stem, lettered options, then `ANSWER: B`. Its text is never HTML."""

import re
from dataclasses import dataclass, field

from markbook.formats.banks.bank import BadQuestionError, BankFile, TextBankFormat, choice
from markbook.notices import Notice

_OPTION = re.compile(r"([A-Za-z])[.)]\s*(.*)")
_ANSWER = re.compile(r"ANSWER\s*[:：]\s*(.*)", re.IGNORECASE)


def recognises(text: str) -> bool:
    return bool(re.search(r"(?im)^[ \t]*[A-Z][.)].*\n\s{0,20}ANSWER ?[:：] ?[A-Z][ \t.]*$", text))


@dataclass
class _Draft:
    line: int
    stem: list[str]
    options: list[str] = field(default_factory=list)

    def next_letter(self) -> str:
        return chr(ord("A") + len(self.options))


def read(text: str, bank: BankFile) -> None:
    bank.formats["Aiken"] = None
    draft: _Draft | None = None
    lines = [line.strip() for line in text.split("\n")]
    for number, line in enumerate(lines, start=1):
        if not line:
            continue
        option, answer = _OPTION.fullmatch(line), _ANSWER.fullmatch(line)
        following = _OPTION.fullmatch(lines[number]) if number < len(lines) else None
        if answer:
            with bank.question_at(number):
                _finish(draft, answer[1], bank)
            draft = None
        elif option and draft and option[1].upper() == draft.next_letter():
            # `A. thaliana is a ...` may go on a stem, if the real option A comes next.
            if not draft.options and following and following[1].upper() == "A":
                draft.stem.append(line)
            else:
                draft.options.append(option[2])
        elif option and not draft and option[1] == "A" and not (following and following[1] == "A"):
            bank.problem(number, Notice("option_first", "An option comes before any question."))
            draft = _Draft(number, [], [option[2]]) if following else None
        elif draft and not draft.options and lines[number - 2]:
            draft.stem.append(line)
        else:
            if draft and draft.stem:
                bank.problem(
                    number,
                    Notice(
                        "no_answer_line",
                        "The question begun on line {line} has no ANSWER line.",
                        line=draft.line,
                    ),
                )
            # An option out of its order is no stem, but `E. coli is ...` is.
            stray = option and draft and draft.options and not (following and following[1] == "A")
            draft = _Draft(number, [] if stray else [line])
    if draft and draft.stem:
        bank.problem(
            draft.line,
            Notice(
                "no_answer_line", "The question begun on line {line} has no ANSWER line.", line=draft.line
            ),
        )


def _finish(draft: _Draft | None, key: str, bank: BankFile) -> None:
    if draft is None:
        raise BadQuestionError(Notice("answer_first", "An ANSWER line comes before any question."))
    if not draft.stem:
        return  # reported where it began
    letter = key.rstrip(".) ").upper()
    answers = [(text, float(chr(ord("A") + at) == letter)) for at, text in enumerate(draft.options)]
    question = choice("\n".join(draft.stem), answers)
    if not question.references:
        raise BadQuestionError(
            Notice("not_an_option", "The answer '{answer}' is not the letter of one option.", answer=key[:20])
        )
    bank.add(draft.line, question)


FORMAT = TextBankFormat(suffix=".aiken", recognises=recognises, read=read)
