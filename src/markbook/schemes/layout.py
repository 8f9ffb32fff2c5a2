"""What a scheme says by its shape: columns, levels, marks on lines of their own, a board's shorthand.

Levels and indicative content become rows here. The rest is brought to one plain style, a statement a line.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from markbook.schemes import conventions as words
from markbook.schemes.alternatives import WHOLE_ANSWER, phrases_of, size_of
from markbook.schemes.pieces import BRACKETED, masked, split
from markbook.schemes.reading import MOST_CRITERIA, Row
from markbook.schemes.statements import LONGEST_RULE, pool_in, value_in, verdict_in

_SHORTHAND = {"A": "Allow", "R": "Reject", "I": "Ignore", "Ig": "Ignore"}
_LETTER = re.compile(r"(?:^\s*|(?<=;)\s+)(A|R|Ig?)[:.]?\s+(?=[^\s=+×*/])")
_CLAUSE = re.compile(r"[，；。;]|,\s")
_EDGE = " \t:：–—-=.。,，;；"


class LaidOut(NamedTuple):
    text: str
    rows: list[Row]


def laid_out(text: str, maximum: float | None) -> LaidOut:
    rows: list[Row] = []
    lines = [line.rstrip(" \u3000") for line in text.replace("«", "(").replace("»", ")").splitlines()]
    lines = list(_from_columns([line for line in lines if line.strip()], rows))
    lines = _with_marks(_without_levels(lines, maximum, rows), maximum)
    lines = list(_with_lists(list(_in_plain_words(_unwrapped(lines))), rows))
    return LaidOut("\n".join(one for line in lines for one in _with_notes_apart(line, rows)), rows)


def _cells(line: str) -> list[str]:
    parts = [part.strip() for part in line.split(" | ")]
    is_barred = len(parts) > 1 and any(_is_mark(part) or words.COLUMN.fullmatch(part) for part in parts)
    if is_barred or (line.count("|") > 1 and line.lstrip().startswith("|")):
        return [cell.strip() for cell in line.strip().removeprefix("|").removesuffix("|").split("|")]
    return [cell.strip() for cell in re.split(r"\t|(?<=\S) {3,}", line)]


def _from_columns(lines: list[str], rows: list[Row]) -> Iterator[str]:
    """A row of a table becomes its answer with its mark, and its guidance indented below."""
    header: list[str] = []
    scores: list[str] = []  # Of a grid, which has a column for each level and a row for each strand.
    for line in lines:
        cells = _cells(line)
        roles = [(found := words.COLUMN.fullmatch(cell)) and found.lastgroup for cell in cells]
        grid = [found["band"] or "" for cell in cells[1:] if (found := words.GRID_COLUMN.fullmatch(cell))]
        if len(grid) == len(cells) - 1 == len(set(grid)) > 1 and not words.BAND_OF_MARKS.match(cells[0]):
            scores = grid
        elif len(cells) > 1 and sum(map(bool, roles)) > max(1, len(cells) / 2):
            header = [role or "guidance" for role in roles]
        elif len(cells) == 1 or (not header and sum(map(bool, cells)) < 2):
            yield line
        elif len(cells) == len(scores) + 1:
            for band, cell in zip(scores, cells[1:], strict=True):
                yield f"Level {band[-1]} ({band} marks): {cells[0]}: {cell}"
        elif not all(re.fullmatch("[-: ]*", cell) for cell in cells):
            yield from _from_cells(cells, header, rows)


def _from_cells(cells: list[str], header: list[str], rows: list[Row]) -> Iterator[str]:
    if len(cells) > len(header) or "answer" not in header[: len(cells)] or not _fit(cells, header):
        header = _columns_of(cells)
    found: dict[str, str] = {}
    for role, cell in zip(header, cells, strict=False):
        found[role] = "; ".join(filter(None, (found.get(role), cell)))
    answer, mark, level = (found.get(role, "") for role in ("answer", "mark", "level"))
    if band := words.BAND_OF_MARKS.fullmatch(mark):
        mark = band["band"]
    if level or (band and (band["low"] or mark == "0")):
        label = "" if not level else f"Level {level} " if level.isdecimal() else f"{level} "
        yield f"{label}({mark} marks): {answer}" if mark else f"{label}: {answer}"
    elif band and words.TOTAL.fullmatch(f"{answer} {mark}"):
        yield f"{answer} {mark}"
    elif band and header.index("mark") < header.index("answer" if answer else "mark"):
        yield f"{mark} marks: {answer}"
    elif band:
        yield f"{answer.rstrip('; ')} ({mark} marks)"
    elif answer or mark:
        yield f"{mark} {answer}" if re.match("[MABCP]", mark) else f"{answer} {mark}"
    yield from (
        f"  {role.title()}: {found[role]}" for role in ("allow", "reject", "ignore") if found.get(role)
    )
    if guidance := _LETTER.sub(
        lambda letter: f" {_SHORTHAND[letter[1]]} ", found.get("guidance", "")
    ).strip():
        if verdict_in(guidance) or words.DEPENDS.fullmatch(guidance) or words.OTHER_WORDS.fullmatch(guidance):
            yield f"  {guidance}"
        else:
            rows.append(Row("note" if guidance.startswith("for ") else "unclear", guidance))


def _is_mark(cell: str) -> bool:
    return bool(words.BAND_OF_MARKS.fullmatch(cell) or words.MARK_CELL.fullmatch(cell))


def _fit(cells: list[str], header: list[str]) -> bool:
    return all(_is_mark(cell) for role, cell in zip(header, cells, strict=False) if role == "mark" and cell)


def _columns_of(cells: list[str]) -> list[str]:
    """With no header, the last mark is the row's, the first words are its answer, and later words guidance."""
    roles = ["mark" if _is_mark(cell) else "guidance" if cell else "other" for cell in cells]
    marks = [at for at, role in enumerate(roles) if role == "mark"]
    is_banded = bool(marks) and bool(re.search("[-–~]|^0$", cells[marks[-1]]))
    if words.LEVEL_LABEL.fullmatch(cells[0]) or (len(marks) > 1 and not marks[0] and is_banded):
        roles[0] = "level"
    elif words.BULLET.fullmatch(f"{cells[0]} ") or words.LABEL.fullmatch(cells[0]):
        roles[0] = "other"
    elif len(marks) > 1:
        roles[marks[0]] = "other" if "guidance" in roles else "answer"
    if "guidance" in roles and "answer" not in roles and not verdict_in(cells[roles.index("guidance")]):
        roles[roles.index("guidance")] = "answer"
    return roles


@dataclass
class _Level:
    label: str
    band: re.Match[str] | None
    words: list[str]
    is_bare: bool = False  # Its number may be only a list's: "4 Thorough", "3. Sound".
    strand: str = ""  # The heading over its set of levels.

    @property
    def ends(self) -> list[float]:
        """With no band, "Score 2" is worth 2."""
        if self.band:
            return sorted(float(self.band[name] or self.band["top"]) for name in ("low", "top"))
        return [float(re.sub("[^0-9]", "", self.label) or 0)] * 2

    @property
    def is_plain(self) -> bool:
        """Whether it cannot be a criterion with its value."""
        return bool(words.LEVEL_LABEL.fullmatch(self.label) or (self.band and self.band["low"]))


def _level_in(line: str) -> _Level | None:
    line = line.strip().lstrip("•·-* ")
    if words.NOTHING.fullmatch(line):
        return _Level("", words.BAND_OF_MARKS.match("0"), [line])
    label = found[0] if (found := words.LEVEL_LABEL.match(line) or words.LEVEL_NAME.match(line)) else ""
    rest = line[len(label) :].lstrip(_EDGE)
    if (band := words.BAND_OF_MARKS.match(rest)) and words.AFTER_BAND.match(rest, band.end("whole")):
        is_set_off = (
            label or band["low"] or band["top"] == "0" or rest[band.end() :].lstrip()[:1] in ":：=–—-"
        )
        return _Level(label.strip(), band, [rest[band.end() :]], is_bare=not is_set_off)
    band = words.CLOSING_BAND.search(rest, max(0, len(rest) - LONGEST_RULE))
    if band and (label or (band["low"] and (band["unit"] or band["open"]))):
        return _Level(label, band, [rest[: band.start()]])
    return _Level(label, None, [rest]) if words.LEVEL_LABEL.fullmatch(label) else None


def _are_levels(found: list[_Level], maximum: float | None) -> bool:
    found = [
        one for one in found if one.label or one.words[0] or one.is_plain or (one.band and one.band["unit"])
    ]
    tops = [one.ends[1] for one in found]
    if len(set(tops) - {0}) < 2 and not (len(found) > 1 and any(one.is_plain and one.band for one in found)):
        return False
    if all(one.band and not (one.label or one.band["unit"]) for one in found) and max(tops) > (maximum or 10):
        return False
    is_falling = tops == sorted(set(tops), reverse=True)
    has_units = all(one.band and one.band["unit"] for one in found) and len(set(tops)) == len(tops)
    return (
        any(one.is_plain for one in found)
        or 0 in tops
        or (max(tops) == maximum and (is_falling or has_units))
    )


def _without_levels(lines: list[str], maximum: float | None, rows: list[Row]) -> list[str]:
    """The other lines. A level's description runs on to the next level, and indicative content to the end."""
    found = [_level_in(line) for line in lines]
    tops = [level.ends[1] for level in found if level and level.ends[1]]
    if len(tops) < 3 or tops != list(range(len(tops), 0, -1)):
        found = [None if level and level.is_bare else level for level in found]
    if not _are_levels(list(filter(None, found)), maximum):
        return lines
    levels, others, content = list[_Level](), list[str](), list[str]()
    section = strand = ""
    for at, (line, level) in enumerate(zip(lines, found, strict=True)):
        text = line.strip()
        text = text[bullet.end() :] if (bullet := words.BULLET.match(text)) else text
        is_instruction = words.UNCLEAR.search(text) or words.MARKS_WORDS.search(text) or verdict_in(text)
        if level and levels and not (levels[-1].band or level.label or level.words[0]):
            levels[-1].band = level.band
        elif level and (level.is_plain or section != "content"):
            levels.append(level)
            level.strand = strand
            section = "level"
        elif heading := words.INDICATIVE.match(text):
            content += split(text[heading.end() :], re.compile("[;；]"))
            section = "content"
        elif (
            not (section == "content" or bullet)
            and size_of(text) <= 3
            and _opens(found[at + 1 : at + 2], levels)
        ):
            strand = text.strip(_EDGE)
        elif section == "content" and not (
            is_instruction or words.MARKING_WORDS.search(text) or (not bullet and words.PROVISO.search(text))
        ):
            content.append(text)
        elif (
            section == "level" and not is_instruction and (any(found[at:]) or _runs_on(levels, bool(bullet)))
        ):
            levels[-1].words.append(text)
        else:
            others.append(line)
    for level in levels:
        said = "; ".join(filter(None, (part.strip(_EDGE) for part in level.words)))
        text, (lowest, top) = ": ".join(filter(None, (level.label, level.strand, said))), level.ends
        is_answer = not level.is_plain and size_of(said) <= WHOLE_ANSWER and not words.DESCRIBED.match(said)
        if top:
            wordings = phrases_of(said) if is_answer else (said,) if said else ()
            row = Row("level", text or f"{top:g}", 0, top, lowest, wordings)
            rows.append(row if is_answer else replace(row, style="described"))
        elif said:
            rows.append(Row("note", f"0: {said}"))
    rows += [Row("indicative", text) for part in content if (text := part.strip(_EDGE))]
    return others


def _opens(below: list[_Level | None], levels: list[_Level]) -> bool:
    """Whether the next line is the first level of a set."""
    return any(
        one and (one.label or one.words[0]) and (not levels or one.ends == levels[0].ends) for one in below
    )


def _runs_on(levels: list[_Level], is_bullet: bool) -> bool:
    """Whether a line below the last level describes it, as such lines did the first."""
    return not any(part.strip(_EDGE) for part in levels[-1].words) or (len(levels[0].words) > 1 and is_bullet)


def _with_marks(lines: list[str], maximum: float | None) -> list[str]:
    """A small number on a line of its own is the mark for what stands above it, unless it is in a list of answers."""
    marked = lines[:1]
    for before, line in pairwise(lines):
        is_mark = re.fullmatch("[1-9]", line.strip()) and int(line) <= (maximum or 4)
        is_mark = (
            is_mark and not marked[-1].endswith(("marks)", ":", "：")) and not before.strip().isdecimal()
        )
        marked.append(f"({line.strip()} marks)" if is_mark else line)
        if words.STEP.fullmatch(before) and not value_in(line):  # "substitution (1)", and then the working.
            marked[-2:] = [f"{line} {before[before.index('(') :]}"]
    return marked


def _unwrapped(lines: list[str]) -> list[str]:
    """A bullet's words that were wrapped on to the next line, as they are when copied from a PDF."""
    whole = lines[:1]
    for line, below in pairwise([*lines[1:], ""]):
        is_open = (
            re.fullmatch(r"\s*[•●▪].*[a-z,]", whole[-1]) and re.match("[a-z]", line) and not verdict_in(line)
        )
        if is_open and (below.lstrip()[:1] == whole[-1].lstrip()[0] or re.search(r"\(1\)$", line)):
            whole[-1] += f" {line}"
        else:
            whole.append(line)
    return whole


def _in_plain_words(lines: list[str]) -> Iterator[str]:
    """A, R and I; "2. Accept..."; M1, M2 and M3 as labels; codes after their words; numbers with no full stop."""
    has_letters = any(re.match(r"\s*R[:.]? \w", line) or line.endswith(";") for line in lines)
    codes = [found[1] for line in lines if (found := re.match(r"\s*([MBP][0-9])\b", line))]
    codes = list(dict.fromkeys(codes))
    is_labelled = len(codes) > 1 and codes == [f"{codes[0][0]}{at}" for at in range(1, len(codes) + 1)]
    is_numbered = (
        sum(bool(re.match(rf"{at} \w", line)) for at in (1, 2) for line in lines) == 2 and has_letters
    )
    joining = ""
    for line in lines:
        if line.strip() in ("OR", "or", "Or", "或"):
            joining = "OR "
            continue
        if (total := words.STATED_TOTAL.match(line)) and " for " in total[0]:
            line = "" if " part" in total[0] else f"Total: {total['value']}"
        if has_letters and not (
            line.lstrip().startswith(("A ", "A. ")) and (line.endswith(";") or value_in(line))
        ):
            line = _LETTER.sub(lambda letter: f"\n  {_SHORTHAND[letter[1]]}: ", line)
        numbered = re.match(r"\s*([0-9])\.\s+(\w.*)", line)
        is_repeated = numbered and sum(one.lstrip().startswith(f"{numbered[1]}.") for one in lines) > 1
        if numbered and is_repeated and (verdict := verdict_in(numbered[2])) and verdict.kind != "example":
            line = f"{verdict.kind} for criterion {numbered[1]}: {verdict.text}"
        line = re.sub(r"\b[MBP]([0-9])\b", r"MP\1", line) if is_labelled else line
        line = re.sub(r"^([0-9]{1,2}) ", r"\1. ", line) if is_numbered else line
        for pattern, plain in words.REWORDINGS:
            line = pattern.sub(plain, line)
        if note := words.NOTE.match(line):  # "Guidance: allow..." is more than a note.
            rest = line[note.end() :].rstrip("。.")
            line = rest if verdict_in(rest) or pool_in(rest) or words.OTHER_WORDS.fullmatch(rest) else line
        if re.match(r"\s*Award \[", line):
            line = re.sub(r"\[([0-9])(?: max)?\]", r"\1 marks", line)
        yield from filter(None, (joining + line).split("\n"))
        joining = ""


def _with_notes_apart(line: str, rows: list[Row]) -> list[str]:
    """A closing bracket of several instructions, such as （每点2分，任答两点）, becomes a line for each."""
    *_, last = None, *BRACKETED.finditer(line)
    if not last or line[last.end() :].strip(_EDGE) or len(last[0]) > LONGEST_RULE:
        return [line]
    before, inside = line[: last.start()], last[0][1:-1]
    clauses = [inside] if pool_in(inside) else split(inside, _CLAUSE)
    is_rule = [bool(pool_in(one) or words.OTHER_WORDS.fullmatch(one)) for one in clauses]
    if not any(is_rule) or (not words.COUNTING.search(inside) and value_in(last[0])) or words.ANY.match(line):
        return [line]
    lines = []
    for clause, is_known in zip(clauses, is_rule, strict=True):
        if words.BAND_OF_MARKS.fullmatch(clause):
            before += f"({clause})"
        elif is_known or verdict_in(clause):
            lines.append(clause)
        else:
            rows.append(Row("unclear", clause))
    return [before, *lines] if before.strip() else lines


def _with_lists(lines: list[str], rows: list[Row]) -> Iterator[str]:
    """The line that opens a list says how it adds up, in whatever words: "Advantages - any two from:"."""
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        below = _list_at(lines[at : at + MOST_CRITERIA])
        head, colon, rest = masked(line).replace("：", ":").partition(":")
        head, rest = line[: len(head)].strip(), line[len(head) + 1 :]
        if colon and words.BAND_OF_MARKS.fullmatch(rest.strip()) and below:
            head, rest = f"{head} {rest.strip()}", ""
        is_head = (
            bool(colon or below or (at == 1 and words.EACH.search(masked(head)) and not value_in(head)))
            and len(head) < LONGEST_RULE
            and not words.BULLET.match(head)
        )
        examples = is_head and below and not rest.strip() and words.EXAMPLES_BELOW.fullmatch(head)
        if examples and at > 1 and (examples["reject"] or value_in(lines[at - 2].strip(_EDGE))):
            kind = "Reject" if examples["reject"] else "Allow"
            yield from (f"  {kind}: {words.BULLET.sub('', one.lstrip(), 1)}" for one in below)
            at += len(below)
        elif is_head and words.STEM.match(head) and below and not (rest.strip() or words.LISTED.search(head)):
            rows += _proviso_in(head)  # "An explanation that links:" leaves the marks to its list.
        elif is_head and not pool_in(f"{head}:") and (rule := _rule_in(head, len(below))):
            title = re.split(r"\s[-–—]\s|\s?[(（\[,，]", head)[0]
            yield from [f"Note: {title}"] if title != head and not _rule_in(title, 0) else []
            yield f"{rule}: {rest}"
            rows += _proviso_in(head)
        else:
            yield line


def _proviso_in(head: str) -> list[Row]:
    return [Row("unclear", head)] if words.PROVISO.search(head) or words.UNCLEAR.search(head) else []


def _list_at(lines: list[str]) -> list[str]:
    """The first lines, as far as they have one kind of bullet."""
    bullets = [words.BULLET.match(line.lstrip()) for line in lines]
    kinds = [bullet and re.sub(r"\w+", "1", bullet[0].strip()) for bullet in bullets]
    return lines[: len(list(takewhile(lambda kind: kind and kind == kinds[0], kinds)))]


def _rule_in(head: str, listed: int) -> str:
    """The plain form of what the line says, if it opens a list of so many lines."""
    is_criterion = words.LEADING_VALUE.match(f"{head}:") and not (
        words.EACH.search(head) or words.LISTED.search(head)
    )
    if is_criterion or words.UNCLEAR.search(head) or len(words.BAND.findall(head)) > 1:
        return ""
    parts = []
    if count := words.LISTED.search(head):
        parts.append(f"any {next(filter(None, count.groups()))} from")
    if each := words.EACH.search(head):
        parts.insert(0, f"{next(filter(None, each.groups()))} marks each")
        head = head.replace(each[0], "")
    if total := words.TOTAL.search(head):
        parts.insert(0, f"max {total['value'] or total['before']}")
    elif (value := value_in(head)) and (parts or 1 < value.marks <= listed):
        parts.insert(0, f"max {value.marks:g}")
    return ", ".join(parts)
