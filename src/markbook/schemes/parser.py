"""Drafting a reading from a mark scheme's text. What is not understood, or does not add up, becomes a doubt.

text -> its `layout` -> `pieces` -> an `Outline` of entries with roles -> rows, their `values` and `guidance`
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, Protocol, cast

from markbook.errors import InputError
from markbook.notices import Notice, Remedy
from markbook.schemes import checks
from markbook.schemes import conventions as words
from markbook.schemes.alternatives import WHOLE_ANSWER, either_of, items_of, phrases_of, size_of
from markbook.schemes.guidance import guidance_of
from markbook.schemes.layout import laid_out
from markbook.schemes.outline import Entry, Outline, Role
from markbook.schemes.pieces import BRACKETED, QUOTED, masked
from markbook.schemes.reading import (
    GUIDANCE,
    Row,
    RowKind,
    SchemeReading,
    checked,
    digest_of,
    read_reading,
    write_reading,
)
from markbook.schemes.rubric import Criterion, Rubric, ladders, numbered_after, rubric_from
from markbook.schemes.statements import verdict_in
from markbook.schemes.values import StatedPool, valued
from markbook.text.cleaning import clean
from markbook.text.memos import memoised

LONGEST_SCHEME = 20_000  # characters
MOST_LINES = 500
MOST_BRACKETS = 1_000

_MARKUP = re.compile(r"</(?:p|li|div)>|<br\s?/?>")
_STALE = Notice(
    "scheme_reading_stale",
    "The scheme's text has changed since its reading was confirmed.",
    Remedy(
        command="Put the summary's new reading in scheme_reading.", page="Confirm it under Edit question."
    ),
)


class SchemedQuestion(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def references(self) -> tuple[str, ...]: ...
    @property
    def max_score(self) -> float | None: ...
    @property
    def scheme(self) -> str: ...
    @property
    def scheme_reading(self) -> str: ...


@memoised(4096)
def rubric_of(question: SchemedQuestion) -> Rubric | None:
    """The confirmed reading, or else a draft. None if the question has no scheme, no marks or no criterion."""
    if not question.scheme or question.max_score == 0:
        return None
    # A bank's information for graders is its reference too, for programs that know no scheme.
    references = tuple(text for text in question.references if text != question.scheme)
    facts = (question.max_score, question.text, references)
    stored = rubric_from(read_reading(question.scheme_reading), *facts) if question.scheme_reading else None
    if stored and stored.reading.scheme == digest_of(question.scheme):
        rubric = replace(stored, is_confirmed=True)
    else:
        rubric = parse_scheme(question.scheme, *facts)
        if stored:
            rubric = replace(
                rubric_from(numbered_after(stored, rubric), *facts), notes=(_STALE, *rubric.notes)
            )
    return rubric if rubric.criteria else None


def confirmed(question: SchemedQuestion) -> str:
    """The text for `scheme_reading` that confirms the question's reading as it stands."""
    return write_reading(rubric.reading) if (rubric := rubric_of(question)) else ""


def parse_scheme(
    text: str, maximum: float | None = None, question: str = "", references: tuple[str, ...] = ()
) -> Rubric:
    """A draft. `question` may say how many things it asks for. `references` serve a scheme that names no answer."""
    plain = _plain(text)
    layout = laid_out(plain, maximum)
    levels = [row for row in layout.rows if row.kind == "level"]
    in_levels = sum(max(row.value for row in ladder) for ladder in ladders(levels))
    left = maximum and maximum - in_levels
    outline = Outline(layout.text)
    checks.set_aside(outline, left, bool(levels))
    if not levels:
        _split(outline, maximum, bool(references))
    reading, notes = _valued(
        outline, left if left and left > 0 else None, question, () if levels else references
    )
    count = len(reading.rows_of("criterion", "level"))
    numbers = iter(range(count + 1, count + len(levels) + 1))
    laid = [replace(row, number=next(numbers)) if row.kind == "level" else row for row in layout.rows]
    if levels:
        reading = replace(reading, maximum=maximum or in_levels + (reading.maximum if count else 0))
    rubric = rubric_from(replace(reading, rows=(*reading.rows, *laid)))
    reading = _with_guidance(rubric, outline)
    rubric = rubric_from(checked(replace(reading, scheme=digest_of(text))), maximum, question, references)
    return replace(rubric, notes=(*notes, *checks.disagreements(plain, rubric, question)))


def released_numbers(question: SchemedQuestion) -> dict[int, int]:
    """Today's number for each criterion as mark books of format 2 numbered it, which took no heed of layout.

    So `Outline` must go on cutting a text as it does, and a new style belongs in `layout`.
    """

    def is_same(text: str, one: Criterion) -> bool:
        return text == one.text or (one.lowest is not None and one.text.endswith(f": {text}"))

    if not (rubric := rubric_of(question)):
        return {}
    outline = Outline(_plain(question.scheme))
    _split(outline, question.max_score, bool(set(question.references) - {question.scheme}))
    texts = [criterion_in(entry.text).text for entry in outline.criteria] or [rubric.criteria[0].text]
    today = [one.text for one in rubric.criteria]
    if texts == today:
        return dict(enumerate(rubric.numbers, 1))
    found = {
        at: [one.number for one in rubric.criteria if is_same(text, one)] for at, text in enumerate(texts, 1)
    }
    return {at: numbers[0] for at, numbers in found.items() if len(numbers) == 1}


def _plain(text: str) -> str:
    brackets = sum(map(text.count, "()[]（）【】"))
    if len(text) > LONGEST_SCHEME or len(text.splitlines()) > MOST_LINES or brackets > MOST_BRACKETS:
        raise InputError(
            Notice(
                "scheme_too_long",
                "A mark scheme may have {characters:,} characters, {lines} lines and {brackets:,} brackets.",
                characters=LONGEST_SCHEME,
                lines=MOST_LINES,
                brackets=MOST_BRACKETS,
            )
        )
    return clean(text) if _MARKUP.search(masked(text, brackets=False)) else text


def _split(outline: Outline, maximum: float | None, has_references: bool) -> None:
    _accepted_as_criteria(outline, has_references)
    _split_lists(outline, maximum or outline.total)
    _split_lengths(outline)


def _valued(
    outline: Outline, maximum: float | None, question: str, references: tuple[str, ...]
) -> tuple[SchemeReading, list[Notice]]:
    """The outline's criteria and limits. "2 marks: ... 1 mark: ..." describes levels, of which one is reached."""
    entries, first, top = outline.criteria, outline.pools[0], maximum or outline.total
    for number, entry in enumerate(entries, 1):
        assert entry.pool is not None
        entry.number = number
        entry.pool.members.append(number)
    rows = [criterion_in(entry.text, at, entry.more) for at, entry in enumerate(entries, 1)]
    stated = [entry.value and max(entry.value, -entry.value * (top or 2)) for entry in entries]
    distinct = set(filter(None, stated))
    is_ladder = len(distinct) == len(stated) > 1 and all(entry.leads for entry in entries)
    if is_ladder := is_ladder and len(outline.pools) == 1 and (outline.has_levels or max(distinct) == top):
        first.count = 1
    if references and not rows:
        rows, stated = [Row("criterion", " / ".join(references), 1, wordings=references)], [None]
        outline.pools[-1].members.append(1)
    if not any(stated) and first == StatedPool(list(range(1, len(rows) + 1))):
        first.count = _count_asked_for(rows, maximum, question)
    found = valued(stated, outline.pools, maximum, outline.total, any(row.style != "words" for row in rows))
    rows = [replace(row, value=found.values[row.number]) for row in rows]
    if is_ladder:
        rows = [replace(row, kind="level", lowest=row.value) for row in rows]
    else:
        limits = [pool for pool in found.pools if len(pool.members) > 1]
        rows += [Row("limit", criteria=pool.members, most=pool.most, bands=pool.bands) for pool in limits]
    found.notes.extend([*checks.odd_items(outline), *checks.unread_values(outline, found.maximum)])
    part_marks = found.part_marks or outline.has_levels
    return SchemeReading(1, "", found.maximum, tuple(rows), outline.spelling, part_marks), found.notes


def _accepted_as_criteria(outline: Outline, has_references: bool) -> None:
    """ "Lists three. Accept: a, b, c, d" is any three of those, and "Accept a" alone is one criterion."""
    allowed = [entry for entry in outline.entries if entry.role == "allow" and phrases_of(entry.text)]
    criteria, pool = outline.criteria, outline.pools[-1]
    asked = words.ASKS_FOR.search(criteria[0].text) if len(criteria) == len(allowed) == 1 else None
    if asked and words.DESCRIBED.match(criteria[0].text):
        count = int(words.number_of(asked["count"] or asked["chinese"]))
        listed = allowed[0].text.rpartition(":")[2].strip()
        if 1 < count <= len(items_of(listed)):
            pool.count, pool.total = count, criteria[0].value
            criteria[0].role = "rule"
            allowed[0].text, criteria = listed, []
    if allowed and not (criteria or has_references or words.UNCLEAR.search(allowed[0].text)):
        for entry in allowed if pool.count else allowed[:1]:
            entry.role, entry.pool = "criterion", pool


def _split_lists(outline: Outline, maximum: float | None) -> None:
    """Commas part criteria only where the scheme counts them, or there are as many items as marks."""
    for pool in outline.pools:
        members = [entry for entry in outline.criteria if entry.pool is pool]
        if len(members) != 1 or members[0].value:
            continue
        entry, items = members[0], items_of(members[0].text)
        if pool.count or pool.each or pool.bands:
            items = items if len(items) > 1 else either_of(entry.text)
        elif len(outline.criteria) > 1 or len(items := items_of(entry.text, with_and=True)) != maximum:
            continue
        if items and all(map(phrases_of, items)):
            at = outline.entries.index(entry)
            entry.text = items[0]
            outline.entries[at + 1 : at + 1] = [replace(entry, text=item, more=[]) for item in items[1:]]


def _split_lengths(outline: Outline) -> None:
    """ "Answers will be two sentences long and say..." is two criteria."""
    for entry in outline.criteria:
        if (
            words.DESCRIBED.match(entry.text)
            and not entry.value
            and (length := words.SENTENCES.search(entry.text))
        ):
            rest = entry.text[length.end() :]
            if rest.startswith(" and ") and size_of(rest) > 3:
                outline.entries.insert(
                    outline.entries.index(entry), replace(entry, text=entry.text[: length.end()])
                )
                entry.text = f"Must {rest.removeprefix(' and ')}"


def _count_asked_for(criteria: list[Row], maximum: float | None, question: str) -> int | None:
    """A bare list under "Name two..." is any two, and short answers to a one-mark question are any one."""
    if len(criteria) < 2 or any(criterion.style != "words" for criterion in criteria):
        return None
    if asked := words.ASKS_FOR.search(question):
        count = int(words.number_of(asked["count"] or asked["chinese"]))
        return (
            count if count and (maximum in (None, 1) or count > 1 or len(criteria) > (maximum or 0)) else None
        )
    return 1 if maximum == 1 and all(size_of(criterion.text) <= 3 for criterion in criteria) else None


def criterion_in(written: str, number: int = 0, more: Sequence[str] = ()) -> Row:
    """A row for a criterion's words, with no value. `more` are its alternatives on other lines."""
    text = claim = written.rstrip(":：. ")
    described = words.DESCRIBED.match(text)
    if lead := words.REPORTED.match(text) or described:
        claim = text[lead.end() :]
    sentences = None
    if described and (length := words.SENTENCES.search(claim)) and size_of(claim.replace(length[0], "")) <= 3:
        first, last = (int(words.number_of(length[name] or length["first"])) for name in ("first", "last"))
        limit = (length["limit"] or "").lower()
        sentences = (first, LONGEST_SCHEME) if limit == "at least" else (1, last) if limit else (first, last)
    is_prose = size_of(claim) > 2 * WHOLE_ANSWER and " / " not in claim and described
    phrases = (claim,) if is_prose else phrases_of(claim) or phrases_of(written)
    style: Literal["words", "reported", "described"] = "words"
    if described and not more:
        style = "reported" if words.REPORTED.match(text) else "described"
    return Row(
        "criterion",
        text[1:-1] if QUOTED.fullmatch(text) else text,
        number,
        wordings=(*phrases, *(phrase for other in more for phrase in phrases_of(other, is_list=True))),
        style=style,
        sentences=sentences,
    )


def _with_guidance(rubric: Rubric, outline: Outline) -> SchemeReading:
    """The reading with all that needs the criteria's numbers, and with its rows in the order written."""
    reading, rows = rubric.reading, []
    waiting, spelling = {row.number: row for row in reading.rows if row.number}, reading.spelling
    comments = {}
    for entry in [one for whole in outline.entries for one in (whole, *_asides(whole))]:
        written = outline.written(entry)
        if entry.role == "criterion":
            rows.append(waiting.pop(entry.number or 0))
            rows += checks.instructions_in(entry, written, rubric.numbers)
        elif entry.role == "comment":
            if (number := entry.number or (entry.about and entry.about.number)) in rubric.numbers:
                comments[number] = entry.text[1:-1] if QUOTED.fullmatch(entry.text) else entry.text
            else:
                rows.append(Row("unclear", written))
        elif entry.role in GUIDANCE and entry.text:
            if loose := words.LOOSE_SPELLING.search(masked(entry.text)):
                spelling = "exact" if entry.role == "reject" else "phonetic"
                entry.text = entry.text.replace(loose[0], "").strip().removeprefix("and ")
            found = guidance_of(entry, outline, rubric)
            if found and not checks.is_for_a_person(found, rubric):
                rows.append(Row(found.kind, found.text, wordings=found.phrases, criteria=found.criteria))
            elif found or not loose:
                rows.append(Row("unclear", written))
        elif (
            entry.role == "note"
            and not entry.text
            and rubric.is_holistic
            and not checks.is_about_marks(written)
        ):
            rows.append(
                Row("note", written)
            )  # In a description of one right answer, a heading counts no marks.
        elif entry.role in ("note", "unclear"):
            rows.append(checks.remark(cast(RowKind, entry.role), entry, written, rubric.numbers))
    laid = [row for row in reading.rows if not row.number or row.number in waiting]
    rows = [*laid, *rows] if waiting else [*rows, *laid]
    rows = [replace(row, comment=comments.get(row.number, "")) for row in dict.fromkeys(rows)]
    return replace(reading, rows=tuple(rows), spelling=spelling)


def _asides(entry: Entry) -> list[Entry]:
    """Guidance within a criterion, as in "lit (allow burning) splint"."""
    is_read = entry.role == "criterion" and not QUOTED.fullmatch(entry.text)
    verdicts = [verdict_in(aside[1:-1]) for aside in BRACKETED.findall(entry.text) if is_read]
    return [
        Entry(
            entry.piece,
            cast(Role, "allow" if one.kind == "example" else one.kind),
            one.text,
            number=entry.number,
        )
        for one in verdicts
        if one and one.text
    ]
