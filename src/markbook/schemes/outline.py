"""Giving each piece of a scheme its role, from its words and from what stands before it."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, Literal, cast

from markbook.errors import InputError
from markbook.schemes import conventions as words
from markbook.schemes.alternatives import WHOLE_ANSWER, items_of, phrases_of, size_of
from markbook.schemes.pieces import BRACKETED, Piece, masked, pieces_of
from markbook.schemes.reading import GUIDANCE, MOST_CRITERIA, MOST_PHRASES, TOO_LARGE, Spelling
from markbook.schemes.statements import StatedValue, pool_in, value_in, verdict_in
from markbook.schemes.values import StatedPool

Role = Literal["criterion", "rule", "allow", "ignore", "reject", "comment", "note", "unclear"]

_COLON = re.compile(r"[:：](?!\s?[0-9]+\s?(?:marks?|points?|分|$))\s*")
_OR = re.compile(r"(?:OR|Or|or)\s|或者?")


@dataclass(eq=False)
class Entry:
    piece: Piece
    role: Role
    text: str = ""
    value: float | None = None
    leads: bool = False  # Its value stood before its words.
    pool: StatedPool | None = None
    about: "Entry | None" = None  # The criterion before it.
    number: int | None = None  # A criterion's own, or the one that guidance names.
    is_labelled: bool = False  # "Criterion: ..."
    is_example: bool = False  # Of a whole answer.
    more: list[str] = field(default_factory=list)  # A criterion's alternatives on other lines.


class Outline:
    """A scheme's entries in order, and what it says of itself as a whole."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.entries: list[Entry] = []
        self.pools = [StatedPool()]
        self.spelling: Spelling = "usual"
        self.total: float | None = None
        self.has_levels = False
        self._section: Entry | None = None  # A heading such as "Accept:", which rules the lines below it.
        self._running: Entry | None = None  # Guidance that goes on past a semicolon.
        self._unread = list(pieces_of(text))[::-1]
        while self._unread:
            self._read(self._unread.pop())

    @property
    def criteria(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.role == "criterion"]

    def _read(self, piece: Piece) -> None:
        body, last = self._body(piece), self.entries[-1] if self.entries else None
        if piece.joint != "semicolon":
            self._running = None
        if last and last.piece.line == piece.line and last.role in ("note", "comment") and last.text:
            self._extend(last, piece)
        elif found := words.COMMENT.match(body):
            text = self.text[piece.start + found.end() : piece.end]
            self._add(piece, "comment", text, number=int(found["number"] or 0) or None)
        elif words.NOTE.match(body):
            self._add(piece, "note", body)
        elif found := words.LABEL.match(body):
            self._section = self._running = None
            count = len(self.entries)
            self._criterion(replace(piece, start=piece.start + found.end(), joint="item"))
            for entry in self.entries[count:]:
                entry.piece, entry.is_labelled = replace(entry.piece, start=piece.start), True
        elif found := words.HEADING.match(body):
            self._section = self._section if body[:4].lower() == "part" else None
            self._heading(piece, found.end(), "rule")
        elif not (self._rule(piece) or self._guidance(piece)):
            if words.UNCLEAR.search(masked(body)) and not words.BRACKETED_VALUE.search(body):
                self._add(piece, "unclear")
            else:
                self._criterion(piece)

    def written(self, entry: Entry) -> str:
        return self.text[entry.piece.start : entry.piece.end].strip()

    def _body(self, piece: Piece) -> str:
        return self.text[piece.start : piece.end].removesuffix(".")

    def _add(self, piece: Piece, role: Role, text: str = "", **facts: Any) -> Entry:
        criteria = self.criteria
        if len(criteria) > MOST_CRITERIA or len(self.entries) > MOST_PHRASES:
            raise InputError(TOO_LARGE)
        facts.setdefault("about", criteria[-1] if criteria else None)
        self.entries.append(Entry(piece, role, text.strip(), **facts))
        return self.entries[-1]

    def _extend(self, entry: Entry, piece: Piece, end: int | None = None) -> None:
        start = entry.piece.end - (self.text[entry.piece.end - 1] == "." != entry.text[-1:])
        entry.text = (entry.text + self.text[start : end or piece.end]).strip()
        entry.piece = replace(entry.piece, end=piece.end)

    def _heading(self, piece: Piece, length: int, role: Role) -> None:
        """The start of a piece has a role of its own, and the rest is read afresh."""
        if self._body(piece)[length:].strip():
            self._add(replace(piece, end=piece.start + length), role)
            self._unread.append(replace(piece, start=piece.start + length, joint="item"))
        else:
            self._add(piece, role)

    def _rule(self, piece: Piece) -> bool:
        """Whether the piece says how criteria add up, or how strictly to read."""
        body = self._body(piece)
        if found := words.SPELLING_RULE.fullmatch(body):
            self.spelling = "exact" if found["exact"] else "phonetic"
            self._add(piece, "rule")
            return True
        if words.OTHER_WORDS.fullmatch(body):
            self._add(piece, "rule")
            return True
        colon, opening = _COLON.search(masked(body)), words.ANY.match(body)
        for head in filter(None, (colon and body[: colon.end()], body, opening and opening[0])):
            if stated := pool_in(head):
                pool = self.pools[-1]
                is_after_list = pool.count is None and any(entry.pool is pool for entry in self.entries)
                has_list_below = bool(re.search(r"\b(?:from|following|below)$", body)) and bool(self._unread)
                self._take(
                    stated,
                    head != body or bool(colon) or has_list_below or not (is_after_list or self.criteria),
                )
                self._heading(piece, len(head), "rule")
                return True
        return False

    def _take(self, stated: StatedPool, is_over_list: bool) -> None:
        if stated == StatedPool(total=stated.total) and not is_over_list and len(self.pools) > 1:
            self.total = stated.total
            return
        if is_over_list:
            self._section = None
            if any(entry.pool is self.pools[-1] for entry in self.entries):
                self.pools.append(StatedPool())
        self.pools[-1].update(stated)

    def _guidance(self, piece: Piece) -> bool:
        body, last = self._body(piece), self.entries[-1] if self.entries else None
        if BRACKETED.fullmatch(body) and verdict_in(body[1:-1]):
            body = body[1:-1]
        has_value = bool(
            words.BRACKETED_VALUE.search(masked(body, brackets=False)) or words.LEADING_VALUE.match(body)
        )
        verdict = verdict_in(body)
        # "Accept electrons (1)" and "not soluble (1)" are criteria.
        if verdict and not (has_value and words.AMBIGUOUS_DIRECTIVE.match(body)):
            kind = self._section.role if self._section and verdict.kind == "example" else verdict.kind
            role = cast(Role, "allow" if kind == "example" else kind)
            entry = self._add(
                piece, role, verdict.text, number=verdict.number, is_example=verdict.kind == "example"
            )
            is_listed = piece.joint in ("line", "sentence") or re.search("[:：]", masked(body))
            if not entry.text:
                self._section = entry
            elif is_listed or (piece.joint != "comma" and entry.about and entry.about.value):
                self._running = entry
            return True
        if words.NO_WORKING.search(body) and words.FOR_MARKS.search(body):
            self._add(piece, "allow", body)
            return True
        if has_value:
            self._section = self._running = None
        ruling = self._running or self._section
        if last and last.role in GUIDANCE and last.text and (self._section or last.is_example):
            is_long = size_of(last.text) >= WHOLE_ANSWER
            if piece.joint == "sentence" or (piece.joint == "semicolon" and is_long):
                self._extend(last, piece)
                return True
        if ruling and body.endswith((":", "：")):
            self._add(piece, "note")
        elif ruling:
            self._add(
                piece,
                ruling.role,
                body,
                number=ruling.number,
                is_example=ruling.is_example,
                about=ruling.about,
            )
        return ruling is not None

    def _criterion(self, piece: Piece) -> None:
        body, criteria = self._body(piece), self.criteria
        before = criteria[-1] if criteria else None
        value = value_in(body, may_be_short=bool(before and before.leads))
        text = (body[: value.start] + body[value.end :] if value else body).strip(" \t.,;，。；")
        if piece.joint in ("value", "semicolon"):
            text = re.sub(r"^(?:and|then|plus|AND)\s", "", text)
        if value:
            self.has_levels |= value.is_level or value.marks == 0
            value = value._replace(start=piece.start + value.start, end=piece.start + value.end)
        if not phrases_of(text):
            self._lone_value(piece, value)
        elif value and not value.marks:
            self._add(piece, "ignore", text)
        elif before and self._belongs_to(before, piece, text, value):
            pass
        elif not value and text.endswith((":", "：")):
            self._add(piece, "note")
        elif value and value.is_for_each:
            for entry in self._unvalued(piece.line):
                entry.value = value.marks
            for item in filter(phrases_of, items_of(text, with_and=True)):
                self._add(piece, "criterion", item, value=value.marks, pool=self.pools[-1])
        else:
            if self._ends_list(piece, value):
                self.pools.append(StatedPool())
            leads = bool(value and value.start == piece.start)
            entry = self._add(piece, "criterion", text, pool=self.pools[-1], leads=leads)
            if value:
                self._share_out([entry] if leads else self._unvalued(piece.line), value)

    def _belongs_to(self, before: Entry, piece: Piece, text: str, value: StatedValue | None) -> bool:
        """Whether the piece only goes on with the criterion before it."""
        is_next = before is self.entries[-1]
        if is_next and (other := _OR.match(text)):
            before.more.append(text[other.end() :])
            before.piece = replace(before.piece, end=piece.end)
        elif not value and piece.indent > before.piece.indent:
            if before.text.endswith((":", "：")):
                before.more.append(text)
                self._add(piece, "rule")
            else:
                self._add(piece, "note", text)
        elif is_next and before.leads and not value and piece.joint in ("sentence", "semicolon"):
            self._extend(before, piece)
        elif is_next and not before.value and piece.joint == "sentence" and (piece.is_in_list or value):
            self._extend(before, piece, value.start if value else None)
        else:
            return False
        if value and not before.value:
            before.value = value.marks
        return True

    def _ends_list(self, piece: Piece, value: StatedValue | None) -> bool:
        """Whether a criterion stands after "any two from" and its list, and not in it."""
        members = [entry for entry in self.criteria if entry.pool is self.pools[-1]]
        if not self.pools[-1].count or len(members) < 2 or piece.joint not in ("line", "sentence"):
            return False
        first, last = members[0].piece, members[-1].piece
        is_outside = last.is_in_list > piece.is_in_list or piece.indent < last.indent
        return is_outside or bool(value and first.line == last.line and not members[0].value)

    def _unvalued(self, line: int | None) -> list[Entry]:
        """The latest criteria that have no value, on one line or on any."""
        found: list[Entry] = []
        for entry in reversed(self.criteria):
            if entry.value or entry.pool is not self.pools[-1] or line not in (None, entry.piece.line):
                break
            found.insert(0, entry)
        return found

    def _lone_value(self, piece: Piece, value: StatedValue | None) -> None:
        if not value or value.marks <= 0:
            self._add(piece, "unclear")
            return
        if run := self._unvalued(None):
            self._share_out(run, value)
        else:
            self.total = value.marks
        self._add(piece, "rule")

    def _share_out(self, run: list[Entry], value: StatedValue) -> None:
        """A value after several criteria is theirs together."""
        pool, criteria = self.pools[-1], self.criteria
        if pool.count and len(run) <= pool.count and value.marks < pool.count:
            run = run[-1:]  # The list is not over.
        others = [entry for entry in criteria if entry.pool is pool and entry not in run]
        if len(run) == 1 and (others or not pool.count or len(items_of(run[0].text)) <= pool.count):
            run[0].value = value.marks
            return
        if others and not pool.count:
            pool = StatedPool()
            self.pools.append(pool)
        for entry in run:
            entry.pool = pool
        pool.total = abs(value.marks)
        pool.needs_all |= not pool.count and value.marks == 1 and run[0].piece.line == run[-1].piece.line
        self.pools.append(StatedPool())
