"""Holding a draft against its own text. A piece is a criterion only if nothing suggests that it is something else."""

import re
from collections.abc import Collection
from itertools import combinations, pairwise

from markbook.notices import Notice
from markbook.schemes import conventions as words
from markbook.schemes.alternatives import size_of
from markbook.schemes.outline import Entry, Outline
from markbook.schemes.pieces import BRACKETED, QUOTED, masked
from markbook.schemes.reading import Row, RowKind
from markbook.schemes.rubric import Guidance, Rubric, ladders
from markbook.schemes.statements import verdict_in

_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_BARE_NUMBERS = (  # After the words, before them, and in a bracket with a word that is not known.
    re.compile(r"(?:[^\W\d]{2}[\s=:：,，.。…>→–—-]+|\s[-–—]\s)([0-9](?:\.5)?)$"),
    re.compile(r"^([0-9](?:\.5)?)[\s=:：–—-]+[^\W\d]{2}"),
    re.compile(r"[(\[（【]([0-9](?:\.5)?)\s?[^\W\d]+\.?[)\]）】]$"),
)


def set_aside(outline: Outline, maximum: float | None, has_levels: bool) -> None:
    """Take for unclear what speaks of marking, and what has no value where those that have one use up the marks."""
    criteria = outline.criteria
    is_spent = has_levels and (maximum or 0) <= 0
    stated = sum(entry.value or 0 for entry in criteria)
    is_all_valued = stated > 0 and stated >= (maximum or outline.total or float("inf"))
    for entry in criteria:
        if words.DEPENDS.fullmatch(outline.written(entry).rstrip(".")) or is_spent:
            entry.role = "unclear"
        elif words.IDLE.fullmatch(entry.text):
            entry.role = "rule"
        elif not QUOTED.fullmatch(entry.text) and len(outline.criteria) > 1:
            is_surplus = is_all_valued and entry.pool and not (entry.pool.count or entry.is_labelled)
            said = entry.text if BRACKETED.fullmatch(entry.text) else masked(entry.text)
            if is_about_marks(said) or (not entry.value and (is_surplus or _instruction(said))):
                entry.role = "unclear"


def odd_items(outline: Outline) -> list[Notice]:
    """Criteria with no value that are unlike the rest of their list. Under a limit, the total cannot betray them."""
    odd = []
    for pool in outline.pools:
        items = [entry for entry in outline.criteria if entry.pool is pool and not entry.is_labelled]
        is_limited = bool(pool.count or pool.total)
        for entry in items:
            others = [one for one in items if one is not entry]
            if entry.value or not others or all(words.DESCRIBED.match(one.text) for one in items):
                continue
            is_unlisted = not entry.piece.is_in_list and 2 * sum(
                one.piece.is_in_list for one in others
            ) > len(others)
            is_long = size_of(entry.text) > 2 + 2 * max(size_of(one.text) for one in others)
            is_apart = entry.piece.joint == "sentence" and others[-1].piece.joint in ("semicolon", "item")
            is_unlike = (
                any(one.value for one in others) or is_apart or (is_long and entry in (items[0], items[-1]))
            )
            if (is_limited and is_unlike) or (is_unlisted and not words.DESCRIBED.match(entry.text)):
                odd.append(
                    Notice("scheme_item_assumed", "“{text}” is taken for a criterion.", text=entry.text)
                )
    return odd


def unread_values(outline: Outline, maximum: float) -> list[Notice]:
    """Numbers beside the criteria that could be their values. "Aunt = 1" and "protons = 1" look alike."""
    unvalued = [entry.text for entry in outline.criteria if not entry.value]
    left = maximum - sum(entry.value or 0 for entry in outline.criteria)
    for edge in _BARE_NUMBERS:
        matches = {
            text: edge.search(text) or edge.search(BRACKETED.sub("", text).strip()) for text in unvalued
        }
        found = {text: float(match[1]) for text, match in matches.items() if match}
        if len(found) > 1 and (sum(found.values()) == left or set(found.values()) == {1}):
            template = "The number in “{text}” is taken for part of the answer, and not for its value."
            return [Notice("scheme_number_assumed", template, text=next(iter(found)))]
    return []


def is_for_a_person(guidance: Guidance, rubric: Rubric) -> bool:
    """Whether guidance is more than answers to look for. Prose gives whole answers, which may have any words."""
    is_prose = any(one.is_described for one in rubric.criteria)
    said = masked(guidance.text, brackets=False)
    return is_about_marks(said) or (not is_prose and bool(words.PROVISO.search(said)))


def is_about_marks(text: str) -> bool:
    return bool(words.MARKS_WORDS.search(masked(text, brackets=False)))


def instructions_in(entry: Entry, written: str, numbers: Collection[int]) -> list[Row]:
    """What a criterion says that is no part of an answer: "(dependent on MP1)", "(ecf)", "A1 ft"."""
    if QUOTED.fullmatch(entry.text):
        return []
    if found := words.DEPENDS.search(written):
        return [_condition(found, entry.number, numbers) or Row("unclear", found[0])]
    is_plain = not words.DESCRIBED.match(entry.text)
    asides = [one for one in BRACKETED.findall(entry.text) if not verdict_in(one[1:-1])]
    unclear = [one for one in asides if _instruction(one) or (is_plain and words.PROVISO.search(one))]
    if found := _instruction(masked(entry.text)):
        unclear.append(entry.text[found.start() :] if words.UNCLEAR.match(found[0]) else written)
    elif words.CODE_WITH_CONDITION.search(written):
        unclear.append(written)
    return [Row("unclear", text) for text in unclear]


def remark(kind: RowKind, entry: Entry, written: str, numbers: Collection[int]) -> Row:
    """A note or an unclear piece. A note that says how to mark is not understood."""
    if found := words.DEPENDS.fullmatch(written.rstrip(".")):
        return _condition(found, entry.about.number if entry.about else None, numbers) or Row(
            "unclear", written
        )
    label = words.NOTE.match(written)
    text = written[label.end() :] if label else written
    hint = words.PROVISO if label else None if entry.text else words.COUNTING  # A heading has no text.
    is_unclear = words.UNCLEAR.search(text) or is_about_marks(text) or (hint and hint.search(text))
    return Row("unclear" if is_unclear else kind, text or written)


def disagreements(text: str, rubric: Rubric, question: str) -> list[Notice]:
    """Where the draft is not what the text says of itself."""
    found = []
    totals = [float(match["value"] or match["before"]) for match in words.STATED_TOTAL.finditer(text)]
    if totals and not any(
        abs(total - rubric.total) < 0.011 for total in (sum(totals), totals[-1], totals[0])
    ):
        template = "The scheme says that it is out of {stated:g}, but its criteria come to {total:g}."
        found.append(Notice("scheme_stated_total", template, stated=totals[-1], total=round(rubric.total, 2)))
    if not (rubric.doubts or found) and (unexplained := _unexplained_marks(text, rubric)):
        template = "The scheme names a mark of {marks:g}, and nothing in its reading is worth that."
        found.append(Notice("scheme_marks_unexplained", template, marks=min(unexplained)))
    limits = [row for row in rubric.reading.rows_of("limit") if row.most < len(row.criteria)]
    is_licensed = words.COUNTING.search(text) or words.ASKS_FOR.search(question) or words.BAND.search(text)
    if limits and not is_licensed:
        template = (
            "The scheme lists more criteria than it has marks, so any {most} of them are taken to count."
        )
        found.append(Notice("scheme_limit_assumed", template, most=limits[0].most))
    is_prose = any(one.is_described for one in rubric.criteria)
    template = "The scheme does not show which criterion “{text}” is allowed for."
    loose = [one for one in rubric.guidance if one.kind == "allow" and not (one.criteria or is_prose)]
    found += [Notice("scheme_allowed_for_which", template, text=one.text) for one in loose]
    for ladder in ladders(rubric.reading.rows):
        bands = sorted((row.lowest, row.value) for row in ladder)
        steps = [above[0] - below[1] for below, above in pairwise([(0.0, -0.5 * (not bands[0][0])), *bands])]
        if any(low < top for low, top in bands) and not all(0 < step <= 1 for step in steps):
            found.append(Notice("scheme_bands_apart", "The levels' bands overlap, or leave a gap."))
    return found


def _unexplained_marks(text: str, rubric: Rubric) -> set[float]:
    """The marks named in the text that are no value, no end of a band, and no sum of criteria side by side."""
    numbers = rubric.numbers
    known = {0.0, *(one.lowest or 0.0 for one in rubric.criteria), *(one.value for one in rubric.criteria)}
    known |= {rubric.points(numbers[start:end]) for start, end in combinations(range(len(numbers) + 1), 2)}
    named = {words.number_of(found["value"] or found["bare"]) for found in words.STATED_MARKS.finditer(text)}
    return {marks for marks in named if all(abs(marks - one) > 0.011 for one in known)}


def _instruction(text: str) -> re.Match[str] | None:
    return words.UNCLEAR.search(text) or words.MARKS_WORDS.search(text) or words.MARKING_WORDS.search(text)


def _condition(found: re.Match[str], beside: int | None, numbers: Collection[int]) -> Row | None:
    def named(text: str) -> tuple[int, ...]:
        ordinals = [at for at, word in enumerate(_ORDINALS, 1) if word in text.lower()]
        return (*map(int, re.findall("[0-9]+", text)), *ordinals)

    criteria = named(found["these"] or found["awarded"] or "") or (beside or 0,)
    needs = named(found["needs"]) or (criteria[0] - 1,)
    is_known = {*criteria, *needs} <= set(numbers) and set(criteria).isdisjoint(needs)
    return Row("condition", criteria=criteria, needs=needs) if is_known else None
