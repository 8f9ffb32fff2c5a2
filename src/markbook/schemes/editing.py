"""Changing a scheme's text as the teacher marks. The teacher's wording and the criteria's numbers are kept."""

from difflib import SequenceMatcher

from markbook.errors import InputError
from markbook.schemes.conventions import BULLET
from markbook.schemes.parser import parse_scheme
from markbook.schemes.rubric import Kind, Role, Rubric
from markbook.schemes.statements import verdict_in

_OPENINGS = {
    "criterion": "Criterion",
    "allow": "Allow",
    "ignore": "Ignore",
    "reject": "Do not accept",
    "note": "Note",
}
_SAME_CRITERION = 0.6  # The share of their characters that two wordings have in common.


def add_criterion(rubric: Rubric, text: str, value: float | None = None) -> str:
    """It takes the next number. After "any two from", it joins that list."""
    worth = "" if value is None or any(pool.bands for pool in rubric.pools) else f" {_value(value)}"
    changed = f"{rubric.text.rstrip()}\nCriterion: {_quoted(text)}{worth}".lstrip()
    if len(_read(rubric, changed).criteria) != len(rubric.criteria) + 1:
        raise InputError("A criterion cannot be added to this scheme as it is written. Edit its text.")
    return changed


def add_guidance(rubric: Rubric, kind: Kind, text: str, number: int | None = None) -> str:
    about = "" if number is None else f" for criterion {_known(rubric, number)}"
    changed = f"{rubric.text.rstrip()}\n{_OPENINGS[kind]}{about}: {_quoted(text)}"
    _read(rubric, changed)
    return changed


def set_comment(rubric: Rubric, number: int, text: str) -> str:
    """The comment for students who miss a criterion. An empty one removes it."""
    changed, about = rubric.text, (_known(rubric, number),)
    for line in reversed(rubric.lines):
        if line.role == "comment" and line.criteria == about:
            changed = changed[: line.start].rstrip() + changed[line.end :]
    if text.strip():
        changed = f"{changed.rstrip()}\nComment for criterion {number}: {_quoted(text)}"
    _read(rubric, changed)
    return changed


def set_value(rubric: Rubric, number: int, value: float) -> str:
    """Values that were only implied are written out too, so that they stay as they were.

    The question's maximum should then become the new scheme's `total`, or the values are capped or scaled to it.
    """
    wanted = [value if one.number == _known(rubric, number) else one.value for one in rubric.criteria]
    changed = rubric.text
    for criterion, worth in reversed(list(zip(rubric.criteria, wanted, strict=True))):
        end = len(changed[: criterion.end].rstrip(".。"))
        start, end = criterion.value_span or (end, end)
        is_leading = changed[end : criterion.end].strip(" .。") != ""
        written = f"{worth:g} mark{'s' * (worth != 1)} for " if is_leading else f" {_value(worth)}"
        if criterion.number == number or not criterion.value_span:
            changed = (changed[:start] if is_leading else changed[:start].rstrip()) + written + changed[end:]
    read = parse_scheme(changed, None, rubric.question)
    if _value(value) and [round(one.value, 2) for one in read.criteria] != [round(one, 2) for one in wanted]:
        raise InputError("This criterion shares its value with others. Edit the scheme's text to change it.")
    return changed


def read_as(rubric: Rubric, index: int, role: Role) -> str:
    """Reword `rubric.lines[index]` as a criterion, a note, or an answer to allow, ignore or reject."""
    if role not in _OPENINGS or not 0 <= index < len(rubric.lines):
        raise InputError("That line cannot be read in that way.")
    line = rubric.lines[index]
    text = rubric.text[line.start : line.end].strip()
    if role != "note":
        verdict = verdict_in(text) if line.role != "criterion" else None
        text = rubric.criteria[line.criteria[0] - 1].text if line.role == "criterion" else text
        text = (verdict.text if verdict else text).removesuffix(".")
    if line.role == "unclear" and role != "note":
        text = _quoted(text)
    before, after = rubric.text[: line.start], rubric.text[line.end :].lstrip(" ;；。,，")
    start = before.rfind("\n") + 1
    is_line_start = not before[start:].strip() or BULLET.fullmatch(before[start:].lstrip())
    before = before[:start] if is_line_start else f"{before.rstrip()}\n"
    changed = f"{before}{_OPENINGS[role]}: {text}\n{after.removeprefix(chr(10))}".strip()
    _read(rubric, changed)
    return changed


def renumbering(old: Rubric, new: Rubric) -> dict[int, int]:
    """Where each old criterion is in an edited scheme. One that is gone, or reworded past knowing, is left out."""
    pairs = sorted(
        (
            -SequenceMatcher(None, one.text[:300], other.text[:300]).ratio(),
            abs(one.number - other.number),
            one.number,
            other.number,
        )
        for one in old.criteria
        for other in new.criteria
    )
    found: dict[int, int] = {}
    for unlike, _, before, after in pairs:
        if -unlike >= _SAME_CRITERION and before not in found and after not in found.values():
            found[before] = after
    return dict(sorted(found.items()))


def _read(rubric: Rubric, text: str) -> Rubric:
    return parse_scheme(text, rubric.maximum, rubric.question, rubric.references)


def _known(rubric: Rubric, number: int) -> int:
    if number not in rubric.numbers:
        raise InputError(f"The scheme has no criterion {number}.")
    return number


def _value(value: float) -> str:
    if not 0.01 <= value < 1000:
        raise InputError("A criterion is worth from 0.01 to 999 marks.")
    return f"({round(value, 2):g} mark{'s' * (value != 1)})"


def _quoted(text: str) -> str:
    """Within quotation marks, a student's words are never read as part of the scheme."""
    text = " ".join(text.translate({ord("“"): '"', ord("”"): '"'}).split())
    if not any(map(str.isalnum, text)):
        raise InputError("Write some words to add.")
    return f"“{text}”"
