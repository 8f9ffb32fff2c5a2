"""Reading a mark scheme as a teacher types it. Every piece gets a role, if only that it was not understood.

text -> `pieces` -> an `Outline` of entries with roles -> criteria, their `values` and `guidance` -> `Rubric`
"""

import re
from dataclasses import replace
from typing import cast

from markbook.errors import InputError
from markbook.schemes import conventions as words
from markbook.schemes.alternatives import WHOLE_ANSWER, either_of, items_of, phrases_of, size_of
from markbook.schemes.guidance import guidance_of
from markbook.schemes.outline import SPELLINGS, TOO_LARGE, Entry, Outline
from markbook.schemes.pieces import BRACKETED, QUOTED, masked
from markbook.schemes.rubric import (
    KINDS,
    LONGEST_SCHEME,
    MOST_CRITERIA,
    MOST_PHRASES,
    Criterion,
    Guidance,
    Role,
    Rubric,
    SchemeLine,
    marks,
)
from markbook.schemes.statements import verdict_in
from markbook.schemes.values import StatedPool, valued
from markbook.tables.questions import Question
from markbook.text.cleaning import clean
from markbook.text.memos import memoised

_MARKUP = re.compile(r"</(?:p|li|div)>|<br\s?/?>")
_VERBS = {"allow": "Allowed", "ignore": "Earns nothing", "reject": "Not accepted"}
_MEANINGS = {
    "note": "A note for the marker. It is not used.",
    "unclear": "Not understood, so it is not used: apply it yourself, or reword it.",
}


@memoised(4096)
def rubric_of(question: Question) -> Rubric | None:
    """None if the question has no scheme or carries no marks, or if no criterion was found."""
    if not question.scheme or question.max_score == 0:
        return None
    # A bank's information for graders is its reference too, for programs that know no scheme.
    references = tuple(text for text in question.references if text != question.scheme)
    rubric = parse_scheme(question.scheme, question.max_score, question.text, references)
    return rubric if rubric.criteria else None


def parse_scheme(
    text: str, maximum: float | None = None, question: str = "", references: tuple[str, ...] = ()
) -> Rubric:
    """`question` may say how many things it asks for. `references` serve a scheme that names no right answer."""
    if len(text) > LONGEST_SCHEME:
        raise InputError(f"A mark scheme may have {LONGEST_SCHEME:,} characters, and this has {len(text):,}.")
    outline = Outline(clean(text) if _MARKUP.search(masked(text, brackets=False)) else text)
    _accepted_as_criteria(outline, bool(references))
    _split_lists(outline, maximum or outline.total)
    _split_lengths(outline)
    entries = outline.criteria
    if len(entries) > MOST_CRITERIA:
        raise InputError(TOO_LARGE)
    for number, entry in enumerate(entries, 1):
        assert entry.pool is not None
        entry.number = number
        entry.pool.members.append(number)
    criteria, values = [_criterion_of(entry) for entry in entries], _with_levels(outline, maximum)
    if references and not criteria:
        criteria, values = [Criterion(1, " / ".join(references), 0.0, references)], [None]
        outline.pools[-1].members.append(1)
    if not any(values) and outline.pools[0] == StatedPool(list(range(1, len(criteria) + 1))):
        outline.pools[0].count = _count_asked_for(criteria, maximum, question)
    facts = (outline.text, question, references, maximum or 1.0, outline.total, tuple(criteria))
    rubric = Rubric(*facts, is_exact=not outline.has_levels)
    return _with_lines(valued(rubric, values, outline.pools, maximum) if criteria else rubric, outline)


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
            criteria[0].role, criteria[0].meaning = "rule", pool.sentence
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


def _with_levels(outline: Outline, maximum: float | None) -> list[float | None]:
    """The stated values. "2 marks: ... 1 mark: ..." describes levels, of which an answer reaches one."""
    top, entries = maximum or outline.total, outline.criteria
    values = [entry.value and max(entry.value, -entry.value * (top or 2)) for entry in entries]
    stated = set(filter(None, values))
    is_ladder = len(stated) == len(values) > 1 and all(entry.leads for entry in entries)
    if is_ladder and len(outline.pools) == 1 and (outline.has_levels or max(stated) == top):
        outline.pools[0].count, outline.has_levels = 1, True
    return values


def _count_asked_for(criteria: list[Criterion], maximum: float | None, question: str) -> int | None:
    """A bare list under "Name two..." is any two, and short answers to a one-mark question are any one."""
    if len(criteria) < 2 or any(criterion.is_described for criterion in criteria):
        return None
    if asked := words.ASKS_FOR.search(question):
        count = int(words.number_of(asked["count"] or asked["chinese"]))
        return (
            count if count and (maximum in (None, 1) or count > 1 or len(criteria) > (maximum or 0)) else None
        )
    return 1 if maximum == 1 and all(size_of(criterion.text) <= 3 for criterion in criteria) else None


def _criterion_of(entry: Entry) -> Criterion:
    text = claim = entry.text.rstrip(":：. ")
    described = words.DESCRIBED.match(text)
    if lead := words.REPORTED.match(text) or described:
        claim = text[lead.end() :]
    sentences = None
    if described and (length := words.SENTENCES.search(claim)) and size_of(claim.replace(length[0], "")) <= 3:
        first, last = (int(words.number_of(length[name] or length["first"])) for name in ("first", "last"))
        limit = (length["limit"] or "").lower()
        sentences = (first, LONGEST_SCHEME) if limit == "at least" else (1, last) if limit else (first, last)
    is_prose = size_of(claim) > 2 * WHOLE_ANSWER and " / " not in claim and described
    phrases = (claim,) if is_prose else phrases_of(claim) or phrases_of(entry.text)
    return Criterion(
        number=entry.number or 0,
        text=text[1:-1] if QUOTED.fullmatch(text) else text,
        value=0.0,
        phrases=(*phrases, *(phrase for other in entry.more for phrase in phrases_of(other, is_list=True))),
        is_described=bool(described) and not entry.more,
        is_stated=not described or bool(words.REPORTED.match(text) or entry.more),
        sentences=sentences,
        end=entry.piece.end,
        value_span=entry.value_span,
    )


def _with_lines(rubric: Rubric, outline: Outline) -> Rubric:
    """With the guidance and comments, which need the criteria's numbers, and what each entry was taken to mean."""
    criteria, entries, spelling = list(rubric.criteria), outline.criteria, outline.spelling
    guidance, lines = [], []

    def say(
        entry: Entry, role: Role, meaning: str = "", numbers: tuple[int, ...] = (), text: str = ""
    ) -> None:
        start, end = entry.piece.start, entry.piece.end
        text = text or rubric.text[start:end].strip()
        lines.append(SchemeLine(start, end, text, role, meaning or _MEANINGS[role], numbers))

    for entry in [one for whole in outline.entries for one in (whole, *_asides(whole))]:
        shown = entry.meaning if entry not in outline.entries else ""
        if entry.role == "criterion" and entry.number:
            say(entry, "criterion", _criterion_sentence(rubric, criteria[entry.number - 1]), (entry.number,))
        elif entry.role == "comment":
            number = entry.number or (entry.about and entry.about.number) or 0
            if number in rubric.numbers:
                text = entry.text[1:-1] if QUOTED.fullmatch(entry.text) else entry.text
                criteria[number - 1] = replace(criteria[number - 1], comment=text)
                say(entry, "comment", f"A comment for students who miss criterion {number}.", (number,))
            else:
                say(entry, "unclear")
        elif entry.role in KINDS and entry.text:
            meaning = ""
            if loose := words.LOOSE_SPELLING.search(masked(entry.text)):
                spelling = "exact" if entry.role == "reject" else "phonetic"
                meaning = SPELLINGS[spelling]
                entry.text = entry.text.replace(loose[0], "").strip().removeprefix("and ")
            if found := guidance_of(entry, entries, rubric):
                guidance.append(found)
                say(
                    entry,
                    found.kind,
                    f"{_guidance_sentence(found, rubric)} {meaning}".strip(),
                    found.criteria,
                    shown,
                )
            else:
                say(entry, "rule" if loose else "unclear", meaning, text=shown)
        elif entry.role in KINDS:
            say(entry, entry.role, f"{_VERBS[entry.role]}: what follows.")
        else:
            say(entry, entry.role, "" if shown else entry.meaning, text=shown)
    if sum(len(one.phrases) for one in criteria) + sum(len(one.phrases) for one in guidance) > MOST_PHRASES:
        raise InputError(TOO_LARGE)
    return replace(
        rubric, criteria=tuple(criteria), guidance=tuple(guidance), spelling=spelling, lines=tuple(lines)
    )


def _asides(entry: Entry) -> list[Entry]:
    """Guidance within a criterion, as in "lit (allow burning) splint". Its `meaning` holds its words."""
    if entry.role != "criterion" or QUOTED.fullmatch(entry.text):
        return []
    found = []
    for aside in BRACKETED.findall(entry.text):
        if (verdict := verdict_in(aside[1:-1])) and verdict.text:
            role = cast(Role, "allow" if verdict.kind == "example" else verdict.kind)
            found.append(Entry(entry.piece, role, verdict.text, aside, number=entry.number))
        elif words.UNCLEAR.search(aside):
            found.append(Entry(entry.piece, "unclear", meaning=aside))
    if unclear := words.UNCLEAR.search(masked(entry.text)):
        found.append(Entry(entry.piece, "unclear", meaning=entry.text[unclear.start() :]))
    return found


def _quoted(phrases: tuple[str, ...]) -> str:
    return " or ".join(f"“{phrase}”" for phrase in phrases)


def _criterion_sentence(rubric: Rubric, criterion: Criterion) -> str:
    is_banded = any(pool.bands and criterion.number in pool.members for pool in rubric.pools)
    worth = "" if is_banded else f", {marks(criterion.value)}"
    phrases = (criterion.text,) if criterion.is_described else criterion.phrases
    return f"Criterion {criterion.number}{worth}: {_quoted(phrases)}."


def _guidance_sentence(guidance: Guidance, rubric: Rubric) -> str:
    about = " for the criterion that it is most like" if guidance.kind == "allow" else ""
    if guidance.kind == "ignore" or guidance.criteria == rubric.numbers:
        about = ""
    elif guidance.criteria:
        noun = "criterion" if len(guidance.criteria) == 1 else "criteria"
        about = f" for {noun} {' and '.join(map(str, guidance.criteria))}"
    return f"{_VERBS[guidance.kind]}{about}: {_quoted(guidance.phrases)}."
