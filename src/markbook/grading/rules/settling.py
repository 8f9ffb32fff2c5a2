"""Answers that need no model: the reference itself, a choice, a list, a number or a formula.

A ruling is sure only where no reasonable teacher would disagree. In doubt it is a suggestion. One that rests on an
interpretation of the key says so, and `readings` decides how far that is trusted.
"""

import re
from dataclasses import replace

from markbook.grading.question import ASKS_FOR_ORDER, PreparedQuestion, parts_needed
from markbook.grading.rules.findings import Interpretation, Ruling
from markbook.grading.rules.numeric import rule_on_value
from markbook.notices import Notice
from markbook.schemes.parser import rubric_of
from markbook.schemes.rubric import Rubric
from markbook.tables.questions import Question
from markbook.text.cleaning import fold, plain
from markbook.text.memos import memoised
from markbook.text.negation import denials
from markbook.text.quantities import lone_quantity

_LETTERS = re.compile(r"\(?[a-j][.)]?(?:[ ,;、]*[a-j][.)]?){0,9}", re.IGNORECASE)
_BETWEEN_LETTERS = re.compile(r"\b(?:options?|and|then)\b|选项?|和|→|->|(?<=[a-jA-J])-(?=[a-jA-J])")
_LABEL = re.compile(r"^\(?[a-jA-J][.):、] ?(?=.)")
_SEPARATORS = re.compile(r"[\s,;、|]*")
_BETWEEN_PARTS = re.compile(r"(?:[\s,;、&/.和与及]|\band\b)*")
_TRUTH = dict.fromkeys(("t", "true", "对", "正确", "√"), True) | dict.fromkeys(
    ("f", "false", "错", "错误", "×"), False
)
_LIKELY_TRUTH = (
    _TRUTH
    | dict.fromkeys("yes y correct right ✓ ✔ ☑ ✅ 是 是的 对的 wahr vrai verdadero".split(), True)
    | dict.fromkeys("no n incorrect wrong x ✗ ✘ ❌ 否 不对 不是 错的 falsch faux falso".split(), False)
)
_MATCHES = Ruling(1.0, True, Notice("same_as_reference", "It matches the reference."))
_IS_KEY = Ruling(1.0, True, Notice("same_as_key", "It matches the key."))


def rule_on(question: Question, prepared: PreparedQuestion, answer: str) -> Ruling | None:
    """The mark that the question's key gives an answer (as `prepared.key` leaves it), before any of the teacher's."""
    ruling = as_read(question, prepared, answer)
    if ruling is None or not ruling.rests_on:
        return ruling
    guesses = tuple(one for one in ruling.rests_on if one.text not in question.readings)
    return ruling._replace(is_sure=ruling.is_sure and not guesses, rests_on=guesses)


@memoised(2**17)
def as_read(question: Question, prepared: PreparedQuestion, answer: str) -> Ruling | None:
    """The ruling if every interpretation that it rests on is right."""
    if question.type != "choice" and (rubric := rubric_of(question)):
        return _by_scheme(question, rubric, prepared, answer)
    keys = _keys(question.references, prepared)
    if not keys:
        return None
    for text, share in question.weights:
        if answer == prepared.key(text) or (question.type == "numeric" and _is_same_number(answer, text)):
            template = "The question bank gives this answer {share:.0%} of the marks."
            return Ruling(share, True, Notice("weight", template, share=share), "weight")
    if question.type == "choice":
        return _choice(question, prepared, keys, answer)
    if parts_needed(question) > 1:
        return _parts(question, keys, answer)
    if question.wildcards and (ruling := _wildcard(question, prepared, answer)):
        return ruling
    if answer in keys:
        return _MATCHES
    value = rule_on_value(question, prepared, answer)
    if value and (value.code != "algebra" or value.share):
        return value
    return _nearly(question, keys, answer) or value


def _is_same_number(answer: str, text: str) -> bool:
    given, listed = lone_quantity(answer), lone_quantity(text)
    return bool(given and listed and given.read_in_english().agrees(listed.read_in_english()))


def _by_scheme(question: Question, rubric: Rubric, prepared: PreparedQuestion, answer: str) -> Ruling | None:
    """Only full marks are settled: a wrong value may still earn some criteria. Prose gives mere examples."""

    def against(references: tuple[str, ...]) -> Ruling | None:
        ruling = as_read(replace(question, scheme="", references=references), prepared, answer)
        return (
            ruling if ruling and ruling.is_sure and (ruling.share == 1 or ruling.code == "weight") else None
        )

    ruling = against(tuple(text for text in question.references if text in rubric.references))
    if ruling or rubric.is_holistic or parts_needed(question) > 1 or not against(rubric.whole_answers):
        return ruling
    [first, *others] = rubric.criteria
    for phrase in rubric.whole_answers:
        if ruling := against((phrase,)):
            is_whole_key = not others and plain(phrase) == plain(first.text)
            guess = () if rubric.is_confirmed or is_whole_key else (alternative(phrase),)
            return ruling._replace(rests_on=(*guess, *ruling.rests_on))
    return None


def alternative(phrase: str) -> Interpretation:
    template = "The mark scheme was read as accepting “{phrase}” by itself."
    return Interpretation(f"alone: {plain(phrase)}", Notice("read_as_alternative", template, phrase=phrase))


@memoised(4096)
def _keys(references: tuple[str, ...], prepared: PreparedQuestion) -> list[str]:
    return [prepared.key(reference) for reference in references]


def _nearly(question: Question, keys: list[str], answer: str) -> Ruling | None:
    """A reference but for something that may matter here, and that the encoders cannot see."""
    folded = fold(answer)
    for key in keys:
        if key != answer and "\n" not in key + answer and _closed_up(key) == _closed_up(answer):
            notice = Notice(
                "other_spaces", "It differs from the reference only in spaces beside its symbols."
            )
            return Ruling(1.0, False, notice, "form")
        if fold(key) != folded:
            continue
        if key.lower() == answer.lower():
            if question.case_sensitive:
                notice = Notice(
                    "capitals_count", "Its capitals differ, and the question bank says that they count."
                )
                return Ruling(0.0, False, notice, "capitals")
            notice = Notice(
                "other_capitals", "It differs from the reference in its capitals, which may matter."
            )
            return Ruling(0.5, False, notice, "capitals")
        template = "It differs from the reference in its punctuation, layout or markup, which may matter."
        return Ruling(0.5, False, Notice("other_layout", template), "form")
    return None


def _closed_up(text: str) -> str:
    return re.sub(r"(?<=[^\w\s]) | (?=[^\w\s])", "", text)


def _wildcard(question: Question, prepared: PreparedQuestion, answer: str) -> Ruling | None:
    """`*` stands for anything, and `\\*` for a star."""
    for reference in question.references:
        pattern = prepared.key(reference)
        pieces = [piece.replace("\\*", "*") for piece in re.split(r"(?<!\\)\*", pattern)]
        if pieces == [answer]:
            return _MATCHES
        is_cased = prepared.equality.case
        if len(pieces) > 1 and _fits(
            answer if is_cased else answer.lower(), [p if is_cased else p.lower() for p in pieces]
        ):
            if denials(answer.lower()) > denials(pattern.lower()):
                template = "It fits the pattern {key}, but holds a negation."
                return Ruling(1.0, False, Notice("pattern_denied", template, key=reference), "negation")
            return Ruling(
                1.0, True, Notice("pattern", "It fits the question bank's pattern {key}.", key=reference)
            )
    return None


def _fits(text: str, pieces: list[str]) -> bool:
    first, *middle, last = pieces
    at = len(first)
    for piece in middle:
        found = text.find(piece, at)
        if found < 0:
            return False
        at = found + len(piece)
    return text.startswith(first) and text[at:].endswith(last)


def _parts(question: Question, keys: list[str], answer: str) -> Ruling | None:
    """An answer that lists references and nothing else, where several are needed."""
    listed, needed = _listed(answer, keys, _BETWEEN_PARTS), parts_needed(question)
    if question.match == "all":
        return _MATCHES if [part.strip() for part in re.split(r"[;,、]", answer)] == keys else None
    if not listed:
        return None
    given = len(set(listed))
    notice = Notice(
        "parts", "It gives {given} of the references, and {needed} are needed.", given=given, needed=needed
    )
    return (
        Ruling(1.0, True, notice)
        if given >= needed
        else Ruling(given / needed, False, notice, "missing_part")
    )


def _choice(question: Question, prepared: PreparedQuestion, keys: list[str], answer: str) -> Ruling:
    needed = parts_needed(question)
    if len(keys) == 1 and (" ; " in question.references[0]) and answer != keys[0]:
        keys = [prepared.key(part) for part in question.references[0].split(" ; ")]
        needed = len(set(keys))
    wrong = [prepared.key(option) for option in question.distractors]
    if (
        needed == 1
        and _closed_up(answer) in map(_closed_up, keys)
        and (answer in keys or _LETTERS.fullmatch(answer))
    ):
        return _IS_KEY
    is_ordered = ASKS_FOR_ORDER.search(prepared.question) is not None
    labels = _BETWEEN_LETTERS.sub(" ", answer).strip()
    if answer in wrong:
        chosen = [answer]
    elif answer not in keys and (meant := _by_printed_letters(question, labels)):
        known = {" ".join(option.split()): option for option in (*wrong, *keys)}
        chosen = [known.get(" ".join(prepared.key(option).split()), "") for option in meant]
        chosen = chosen if all(chosen) else []  # She may have reworded an option since.
    elif all(_LETTERS.fullmatch(text) for text in (*keys, *wrong, labels)) and _are_labels(keys, labels):
        if len(keys) == 1:
            keys = _letters(keys[0])
            needed = len(keys)
            # Nobody sets a question on which every option from A on is right, so ABCD is an order.
            is_ordered |= keys != sorted(keys) or (needed > 2 and keys[-1] == "abcdefghij"[needed - 1])
        else:
            keys = [letter for key in keys for letter in _letters(key)]
        chosen, offered = _letters(labels), {letter for option in wrong for letter in _letters(option)}
        chosen = chosen if not wrong or set(chosen) <= {*keys, *offered} else []
    elif len(keys) == 1 and keys[0].lower() in _LIKELY_TRUTH and answer.lower() in _LIKELY_TRUTH:
        return _true_or_false(question, keys[0].lower(), answer.lower(), wrong)
    elif (value := rule_on_value(question, prepared, answer)) and value.share and lone_quantity(answer):
        notice = Notice("option_value", "It has the key's value, but is not written as the option is.")
        return Ruling(value.share, False, notice, "option")
    elif not wrong and all(re.fullmatch("[1-9]", text) for text in (*keys, answer)):
        chosen = [answer]  # Options numbered, not lettered.
    else:
        options, is_exact = [*keys, *wrong], prepared.equality.stop
        chosen = _listed(answer, options, _SEPARATORS, is_exact) or _listed(
            _LABEL.sub("", answer), options, _SEPARATORS, is_exact
        )
    if not chosen:
        notice = Notice("no_option", "It is not the key, nor a known option.")
        return _nearly(question, keys, answer) or Ruling(0.0, False, notice, "option")
    return _on_chosen(question, keys, chosen, needed, is_ordered)


def _on_chosen(
    question: Question, keys: list[str], chosen: list[str], needed: int, is_ordered: bool
) -> Ruling:
    right, picked = len(set(chosen) & set(keys)), len(set(chosen))
    is_sure = picked == 1 or not question.weights  # The bank's weights would have to be added up.
    if right == picked and right >= needed:
        key = plain(question.references[0])
        if not 1 < needed == len(keys) or (chosen == keys and (is_ordered or "," not in key)):
            return _IS_KEY
        if is_ordered:
            notice = Notice("other_order", "It has the key's options in another order.")
            return Ruling(0.0, False, notice, "option")
        if len(question.references) > 1:
            return _IS_KEY
        notice = Notice(
            "read_in_any_order",
            "The key {key} was read as options that are all needed, in any order.",
            key=key,
        )
        return _IS_KEY._replace(rests_on=(Interpretation(f"any order: {key}", notice),))
    if not right:
        shown = "; ".join(question.references) if needed > 1 else question.references[0]
        return Ruling(0.0, is_sure, _not_the_key(shown), "key" if is_sure else "option")
    share = min(1.0, max(0, 2 * right - picked) / max(needed, right))
    notice = Notice(
        "some_options", "Some of the options chosen are right; how much that earns is your choice."
    )
    return Ruling(share, False, notice, "option")


def _not_the_key(key: str) -> Notice:
    return Notice("not_the_key", "The key is {key}.", key=key.rstrip("."))


def _true_or_false(question: Question, key: str, answer: str, wrong: list[str]) -> Ruling:
    is_right, shown = _LIKELY_TRUTH[answer] == _LIKELY_TRUTH[key], question.references[0]
    is_pair = {key, answer} == {"yes", "no"} or (key in _TRUTH and answer in _TRUTH)
    # "F" might be the sixth option of a question whose key is "True", but only if there are that many.
    if is_pair and len(wrong) < 5:
        return _IS_KEY if is_right else Ruling(0.0, True, _not_the_key(shown))
    if is_right:
        return Ruling(
            1.0,
            False,
            Notice("means_key", "It seems to mean the same as the key, {key}.", key=shown),
            "option",
        )
    notice = Notice("means_opposite", "It seems to mean the opposite of the key, {key}.", key=shown)
    return Ruling(0.0, False, notice, "option")


def _by_printed_letters(question: Question, labels: str) -> list[str]:
    printed = dict(zip("abcdefghij", question.lettered, strict=False))
    are_letters = _LETTERS.fullmatch(labels) and _are_labels([], labels) and {*_letters(labels)} <= {*printed}
    return [printed[letter] for letter in _letters(labels)] if are_letters else []


def _letters(text: str) -> list[str]:
    return re.findall("[a-j]", text.lower())


def _are_labels(keys: list[str], answer: str) -> bool:
    """Whether these are letters that stand for options, and not words such as "bed" or "idea"."""

    def is_label(text: str) -> bool:
        letters = _letters(text)
        is_run = (
            letters == sorted(letters)
            or not text.isalpha()
            or set(letters) == set("abcdefghij"[: len(letters)])
        )
        return len(set(letters)) == len(letters) and is_run

    is_same_set = len(keys) == 1 and sorted(_letters(answer)) == sorted(_letters(keys[0]))
    return all(map(is_label, keys)) and (is_same_set or is_label(answer))


def _listed(answer: str, options: list[str], between: re.Pattern[str], is_exact: bool = False) -> list[str]:
    """The options that an answer lists, or none if anything else is in it. An option may hold a comma."""
    chosen, at = [], 0
    options = sorted(filter(None, options), key=len, reverse=True)
    while at < len(answer):
        for option in options:
            end = at + len(option)
            end += not is_exact and answer.startswith(".", end) and not answer[end + 1 : end + 2].isdigit()
            gap = between.match(answer, min(end, len(answer)))
            assert gap is not None
            if answer.startswith(option, at) and (gap[0].strip() or end == len(answer)):
                chosen.append(option)
                at = gap.end()
                break
        else:
            return []
    return chosen
