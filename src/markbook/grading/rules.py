"""Answers that need no model: a choice, a number, or the reference itself."""

import re
from typing import NamedTuple

from markbook.grading.question import PreparedQuestion
from markbook.tables.questions import Question
from markbook.text.cleaning import fold, plain
from markbook.text.memos import memoised
from markbook.text.quantities import Quantity, lone_quantity

_LETTERS = re.compile(r"\(?[a-j][.)]?(?:[ ,;、]*[a-j][.)]?)*")
_LABEL = re.compile(r"^\(?[a-jA-J][.):、] ?(?=.)")
_SEPARATORS = re.compile(r"[\s,;、|]*")
_RANGE = re.compile(r"(.+?) ?(?:±|\+/-) ?([\d.,]+)(.*)")
_TRUTH = dict.fromkeys(("t", "true", "对", "正确", "√"), True) | dict.fromkeys(
    ("f", "false", "错", "错误", "×"), False
)


class Ruling(NamedTuple):
    share: float
    is_sure: bool
    sentence: str
    code: str = "key"


@memoised(2**17)
def rule_on(question: Question, prepared: PreparedQuestion, answer: str) -> Ruling | None:
    """The mark that the question's key gives an answer (as `prepared.key` leaves it), if the key decides."""
    keys, numbers = _keys(question.references, prepared)
    if not keys:
        return None
    if question.type == "choice":
        return _choice(question, prepared, keys, answer)
    if question.match == "all" and len(keys) > 1:
        parts = [part.strip() for part in re.split(r"[;,、]", answer)]
        return Ruling(1.0, True, "It matches the reference.") if parts == keys else None
    if answer in keys:
        return Ruling(1.0, True, "It matches the reference.")
    if fold(answer) in prepared.references:
        return Ruling(
            0.5, False, "It differs from the reference in its capitals, which may matter.", "capitals"
        )
    return _number(numbers, answer) if numbers else None


@memoised(4096)
def _keys(
    references: tuple[str, ...], prepared: PreparedQuestion
) -> tuple[list[str], list[tuple[str, Quantity, float]]]:
    """The references' keys and, if each is a lone number, each as written with its quantity and margin."""
    keys, numbers = [prepared.key(reference) for reference in references], []
    for written in map(plain, references):
        spread = _RANGE.fullmatch(written)
        wanted = lone_quantity(spread[1] + spread[3] if spread else written)
        margin = lone_quantity(spread[2]) if spread else None
        if wanted is None:
            return keys, []
        numbers.append((written, wanted, margin.values[0] if margin else 0.0))
    return keys, numbers


def _number(numbers: list[tuple[str, Quantity, float]], answer: str) -> Ruling | None:
    given = lone_quantity(answer)
    if given is None:
        return None
    rulings = []
    for key, wanted, margin in numbers:
        if not wanted.agrees(given, margin):
            rulings.append(
                Ruling(0.0, False, f"It has {given.text} where the reference has {key}.", "number")
            )
        elif wanted.unit and not given.unit:
            rulings.append(
                Ruling(0.5, False, f"The number is right, but the unit of {key} is missing.", "number")
            )
        elif len(given.values) > 1 and given.values != wanted.values:
            rulings.append(
                Ruling(1.0, False, f"The comma in {given.text} can be read in two ways.", "number")
            )
        elif given.unit and not wanted.unit:
            rulings.append(Ruling(1.0, False, "The number is right; the reference gives no unit.", "number"))
        else:
            rulings.append(Ruling(1.0, True, f"It equals the reference, {key}."))
    return max(rulings)


def _choice(question: Question, prepared: PreparedQuestion, keys: list[str], answer: str) -> Ruling:
    needs_all = question.match == "all"
    if len(keys) == 1 and (" ; " in question.references[0]) and answer != keys[0]:
        keys, needs_all = [prepared.key(part) for part in question.references[0].split(" ; ")], True
    wrong = [prepared.key(option) for option in question.distractors]
    if (
        all(_LETTERS.fullmatch(text) for text in (*keys, answer))
        and answer not in wrong
        and _are_labels(keys, wrong)
    ):
        letters = [re.findall("[a-j]", key) for key in keys]
        needs_all |= len(keys) == 1
        keys, chosen = [letter for key in letters for letter in key], set(re.findall("[a-j]", answer))
    elif answer in _TRUTH and len(keys) == 1 and keys[0] in _TRUTH:
        chosen = {keys[0] if _TRUTH[answer] == _TRUTH[keys[0]] else answer}
    else:
        chosen = _options_in(answer, [*keys, *wrong]) or _options_in(_LABEL.sub("", answer), [*keys, *wrong])
    # With no list of options, whatever is not the key is another option, unless it only names one by letter.
    if (
        not chosen
        and not wrong
        and not _LETTERS.fullmatch(answer)
        and not any(key in answer for key in keys if len(key) > 2)
    ):
        chosen = {answer} if not all(_LETTERS.fullmatch(key) for key in keys) else set()
    if not chosen:
        return Ruling(0.0, False, "It is not one of the question's options.", "option")
    right = len(chosen & set(keys))
    if right == len(chosen) and (right == len(set(keys)) or not needs_all):
        return Ruling(1.0, True, "It matches the key.")
    if not right:
        return Ruling(
            0.0,
            True,
            f"The key is {' and '.join(question.references) if needs_all else question.references[0]}.",
        )
    share = max(0, 2 * right - len(chosen)) / len(set(keys))
    return Ruling(
        share, False, "Some of the options chosen are right; how much that earns is your choice.", "option"
    )


def _are_labels(keys: list[str], wrong: list[str]) -> bool:
    """Whether the keys are letters that stand for options, and not words such as "bed"."""
    letters = [re.findall("[a-j]", key) for key in keys]
    return all(map(_LETTERS.fullmatch, wrong)) and all(key == sorted(set(key)) for key in letters)


def _options_in(answer: str, options: list[str]) -> set[str]:
    """The options that an answer lists, or none if anything else is in it. An option may hold a comma."""
    chosen, at = set(), 0
    options = sorted(filter(None, options), key=len, reverse=True)
    while at < len(answer):
        for option in options:
            end = at + len(option)
            end += answer.startswith(".", end) and not answer[end + 1 : end + 2].isdigit()
            gap = _SEPARATORS.match(answer, end)
            assert gap is not None
            if answer.startswith(option, at) and (gap[0].strip() or end == len(answer)):
                chosen.add(option)
                at = gap.end()
                break
        else:
            return set()
    return chosen
