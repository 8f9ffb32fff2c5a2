"""Who is who across tests: by id or by the teacher's word, and never by a name alone."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from markbook.book.identity import bare_key, plain_identifier, without_accents
from markbook.notices import Notice

_HAN = re.compile(r"[\u3400-\u9fff]")
_CODE = re.compile(r"[\d@]")
_SEPARATED = re.compile(r" \(separated(?: \d+)?\)$")
_SAME_NAME = Notice("same_name", "They have the same name, but nothing else shows it.")
_SAME_LABEL = Notice("same_label", "Their scripts have the same file name, but nothing else shows it.")

Sitter = tuple[int, str]  # A source, and a student's key in it.


@dataclass(frozen=True)
class KnownStudent:
    """A student as one book or file knows them."""

    key: str
    name: str
    ids: frozenset[str]
    group: str | None = None  # Their class.
    is_placed: bool = False  # The teacher gave the class in the app.
    same: frozenset[str] = frozenset()  # Tokens, as in `book/details.py`.
    different: frozenset[str] = frozenset()
    is_by_name: bool = False  # A file is all that there is to go by, so its names are taken as ids.

    @property
    def has_id(self) -> bool:
        return plain_identifier(self.key) in self.ids

    @property
    def words(self) -> tuple[str, ...]:
        return _words(self.name)


@dataclass(frozen=True)
class Likely:
    students: list[str]
    why: Notice


def ids_of(key: str, name: str | None, others: Iterable[str | None], *, is_script: bool) -> frozenset[str]:
    """The key is no id if it is a name, or was made from a row's number or a script's file name."""
    is_name = not _CODE.search(key) and bool(key == name or _HAN.search(key) or " " in key.strip())
    is_made = bare_key(key) != key or _SEPARATED.search(key) or (name and key.startswith(f"{name} ("))
    own = None if is_name or is_made or (is_script and not name) else key
    return frozenset(plain_identifier(value) for value in (own, *others) if value)


def clashing(tokens: Iterable[str]) -> set[str]:
    """Those of `different` whose other side is there too."""
    tokens = set(tokens)
    sides = Counter(token.partition(":")[0] for token in tokens)
    return {token for token in tokens if sides[token.partition(":")[0]] > 1}


class Register:
    """The students of several sources, each a book or a file. Two students of one source are never one."""

    def __init__(self, sources: Sequence[Mapping[str, KnownStudent]]) -> None:
        self.people = {(at, key): one for at, own in enumerate(sources) for key, one in own.items()}
        self._group = {sitter: [sitter] for sitter in self.people}
        numbering = _numberings(sources)
        by_id, by_word = defaultdict[Hashable, list[Sitter]](list), defaultdict[Hashable, list[Sitter]](list)
        for sitter, one in self.people.items():
            for value in sorted(one.ids):
                by_id["@" in value or numbering[sitter[0]], value].append(sitter)
            if one.is_by_name and not one.ids and bare_key(one.key) == one.key:
                by_id[one.words].append(sitter)
            for token in sorted(one.same):
                by_word[token].append(sitter)
        for sitters in (*by_id.values(), *by_word.values()):
            self._join(sitters)
        self.groups = [group for sitter, group in self._group.items() if sitter == min(group)]

    def can_be_one(self, first: Sequence[Sitter], second: Sequence[Sitter]) -> bool:
        if not {at for at, _ in first}.isdisjoint(at for at, _ in second):
            return False
        return not clashing(token for sitter in (*first, *second) for token in self.people[sitter].different)

    def likely_same(self) -> list[tuple[list[list[Sitter]], Notice]]:
        """Students of one name. Where a namesake makes it unclear, each possible pair."""
        named = defaultdict[tuple[str, ...], list[list[Sitter]]](list)
        for group in self.groups:
            people = [self.people[sitter] for sitter in group]
            keys = {one.words for one in people} | {_words(one.key) for one in people if one.has_id}
            for words in sorted(keys - {()}):
                named[words].append(group)
        found = {}
        for groups in named.values():
            pairs = [pair for pair in combinations(groups, 2) if self._may_be_one(*pair)]
            is_plain = len(pairs) == len(groups) * (len(groups) - 1) // 2 > 0
            for some in [groups] if is_plain else map(list, pairs):
                is_label = any(_CODE.search(self.people[group[0]].name) for group in some)
                found[tuple(map(min, some))] = some, _SAME_LABEL if is_label else _SAME_NAME
        return list(found.values())

    def _may_be_one(self, first: list[Sitter], second: list[Sitter]) -> bool:
        """Two who have different ids of one kind are namesakes."""
        kinds = (
            {"@" in value for one in group for value in self.people[one].ids} for group in (first, second)
        )
        return self.can_be_one(first, second) and not set.intersection(*kinds)

    def _join(self, sitters: list[Sitter]) -> None:
        """An id that two students of one source share, such as a parent's address, shows nothing."""
        if len({at for at, _ in sitters}) < len(sitters):
            return
        joined: list[list[Sitter]] = []
        for group in (self._group[sitter] for sitter in sitters):
            if any(group is other for other in joined):
                continue
            if into := next((other for other in joined if self.can_be_one(other, group)), None):
                into += group
                self._group |= dict.fromkeys(group, into)
            else:
                joined.append(group)


def _numberings(sources: Sequence[Mapping[str, KnownStudent]]) -> list[str]:
    """Each class may number its students from 1. Sources share a numbering unless most names under one id differ."""
    known: list[dict[str, tuple[str, ...]]] = []
    chosen = []
    for people in sources:
        names = {value: one.words for one in people.values() for value in one.ids if one.name != one.key}
        fits = {}
        for at, others in enumerate(known):
            agree = [
                _may_be_one_name(words, others[value]) for value, words in names.items() if value in others
            ]
            if agree.count(False) < 2 or agree.count(False) <= sum(agree):
                fits[at] = sum(agree)
        if not fits:
            fits[len(known)] = 0
            known.append({})
        best = max(fits, key=fits.__getitem__)
        known[best] |= names
        chosen.append(str(best))
    return chosen


def _may_be_one_name(first: tuple[str, ...], second: tuple[str, ...]) -> bool:
    """A name in characters cannot be compared with one in letters."""
    in_characters = {bool(_HAN.search("".join(words))) for words in (first, second)}
    return len(in_characters) > 1 or not first or not second or not set(first).isdisjoint(second)


def _words(name: str) -> tuple[str, ...]:
    words = re.findall(r"[^\W_]+", without_accents(_SEPARATED.sub("", bare_key(name))))
    return ("".join(words),) if _HAN.search(name) else tuple(sorted(words))
