"""From "allow...", "ignore..." and "do not accept..." to the answers meant and the criteria that they bear on."""

import re
from typing import cast

from markbook.schemes import conventions as words
from markbook.schemes.alternatives import (
    WHOLE_ANSWER,
    items_of,
    phrases_of,
    quotations,
    size_of,
    split_examples,
)
from markbook.schemes.outline import Entry, Outline
from markbook.schemes.pieces import QUOTED, masked
from markbook.schemes.reading import GUIDANCE, GuidanceKind
from markbook.schemes.rubric import Guidance, Rubric
from markbook.text.tokens import is_chinese, sentences
from markbook.text.words import FUNCTION_WORD, weight_of, with_stem_in, words_of


def guidance_of(entry: Entry, outline: Outline, rubric: Rubric) -> Guidance | None:
    """None if it is not understood. It has no phrases if it names a kind of answer and gives no example."""
    kind, text, worth = cast(GuidanceKind, entry.role), entry.text.removesuffix("."), None
    is_known = entry.number in (None, *rubric.numbers)
    if not rubric.criteria or not is_known or words.UNCLEAR.search(masked(text, brackets=False)):
        return None
    if not entry.is_example and not words.KIND_OF_ANSWER.match(text):
        if (reason := words.REASON.search(masked(text))) and reason.start():
            if words.PROVISO.search(reason[0]) or words.MARKS_WORDS.search(reason[0]):
                return None
            text = text[: reason.start()]
        if words.AFTER_DASH.search(masked(text)):  # It may be a reason, or more of the answer.
            return None
    if kind == "allow" and (found := words.FOR_MARKS.search(masked(text))):
        worth = words.number_of(found["value"]) if found["value"] else rubric.maximum
        text = words.NO_WORKING.sub("", text[: found.start()] + text[found.end() :]).strip(" ,，")
        if words.RIGHT_ANSWER.fullmatch(text):
            text = next((one.text for one in rubric.criteria[::-1] if re.search("[0-9]", one.text)), "")
    if kind != "allow" and words.UNQUALIFIED.search(masked(text, brackets=False)):
        kind, text = "ignore", words.UNQUALIFIED.sub("", text)
    if kind == "allow" and (swap := re.fullmatch(r"(.+?) (?:for|in place of|instead of) (.+)", text)):
        for one in rubric.criteria:  # "Allow CO2 for carbon dioxide" rewords a criterion.
            if held := [phrase for phrase in one.phrases if swap[2] in phrase]:
                reworded = [
                    phrase.replace(swap[2], other) for phrase in held for other in phrases_of(swap[1])
                ]
                return Guidance(kind, text, tuple(reworded), (one.number,))
    if not (phrases := _answers_in(text, entry.is_example)):
        # Beside words to look for, "accept any good reason" leaves the marking to a person.
        is_open = kind == "allow" and not any(one.is_described for one in rubric.criteria)
        return Guidance(kind, text, ()) if words.KIND_OF_ANSWER.match(text) and not is_open else None
    if "," in text and len(phrases) == 2 and any(phrases[0] in one.phrases for one in rubric.criteria):
        phrases = (text,)  # "Paris, France" is one answer.
    if entry.number:
        return Guidance(kind, text, phrases, (entry.number,))
    if worth is None:
        numbers = _by_kind(entry, rubric) or _by_place(entry, outline) or _by_words(entry, phrases, rubric)
        return Guidance(kind, text, phrases, numbers or _by_habit(entry, outline))
    # An answer that is worth several marks by itself implies the steps that lead to it.
    own = [one.number for one in rubric.criteria if set(phrases) & set(one.phrases)]
    own = own or list(_by_words(entry, phrases, rubric))
    ranked = [*own, *range(min(own, default=1) - 1, 0, -1), *rubric.numbers]
    for size in range(1, len(ranked) + 1):
        if abs(rubric.points(ranked[:size]) - worth) < 1e-6:
            return Guidance(kind, text, phrases, tuple(sorted(set(ranked[:size]))))
    return None


def _answers_in(text: str, is_example: bool) -> tuple[str, ...]:
    if QUOTED.fullmatch(text):
        return phrases_of(text)
    head, examples = split_examples(text)
    if words.KIND_OF_ANSWER.match(text) and not is_example:
        return tuple(examples or quotations(text)) or _reported_in(sentences(text)[0].removesuffix("."))
    if lead := words.REPORTED.match(text) or words.SAYING.match(text):
        text = text[lead.end() :]
    elif examples and 3 < size_of(head) < 2 * WHOLE_ANSWER:
        return tuple(examples)
    if is_example or (size_of(text) >= WHOLE_ANSWER and len(items_of(text)) == 1 and " / " not in text):
        return (text,)
    return phrases_of(text, is_list=True)


def _reported_in(text: str) -> tuple[str, ...]:
    """ "Students may conclude that it is hot" names an answer, and "students may not notice that..." does not."""
    found = words.REPORTED_LATER.search(text)
    if not found or re.search(r"\b(?:not|fail\w*)\b", text):
        return ()
    return phrases_of(re.split(r"—|,? but\b", text[found.end() :])[0], is_list=True)


def _by_kind(entry: Entry, rubric: Rubric) -> tuple[int, ...]:
    return rubric.numbers if entry.is_example or rubric.is_all_or_nothing else ()


def _by_place(entry: Entry, outline: Outline) -> tuple[int, ...]:
    """Guidance is about the criterion before it, unless it closes the scheme, when it may be about any."""
    about, piece, criteria = entry.about, entry.piece, outline.criteria
    if about not in criteria or not about or not about.number:
        return ()
    is_on_own_line = about.piece.line == piece.line != criteria[0].piece.line
    is_close = is_on_own_line or piece.indent > about.piece.indent or piece.joint in ("comma", "value")
    later = [
        one
        for one in criteria[about.number :]
        if one.piece != about.piece and one.is_labelled <= about.is_labelled
    ]
    return (about.number,) if is_close or later or about.number == 1 else ()


def _by_habit(entry: Entry, outline: Outline) -> tuple[int, ...]:
    """Closing guidance is about the last criterion, where earlier criteria are followed by their own."""
    about, criteria = entry.about, outline.criteria
    is_habit = any(
        one.role in GUIDANCE and one.about in criteria[:-1] and one.piece.joint == entry.piece.joint
        for one in outline.entries
    )
    return (about.number,) if is_habit and about and about.number and about in criteria else ()


def _by_words(entry: Entry, phrases: tuple[str, ...], rubric: Rubric) -> tuple[int, ...]:
    given = _telling_words(" ".join(phrases))
    shared = [len(with_stem_in(_telling_words(" ".join(one.phrases)), given)) for one in rubric.criteria]
    if entry.role == "allow" and min(shared) >= 2 and size_of(phrases[0]) >= WHOLE_ANSWER:
        return rubric.numbers
    return (shared.index(max(shared)) + 1,) if shared.count(max(shared)) == 1 else ()


def _telling_words(text: str) -> set[str]:
    language = "zh" if is_chinese(text) else "en"
    return {word for word in words_of(text) if weight_of(word, language) > FUNCTION_WORD}
