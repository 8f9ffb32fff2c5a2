"""The team as the book stores it: its markers, their links, and the lead's settings."""

import secrets
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from typing import Any

from markbook.book.store import Book
from markbook.errors import InputError
from markbook.measurement.agreement import LEAD, MODEL
from markbook.notices import Notice

MOST_MARKERS = 100
_LONGEST_NAME = 60


@dataclass(frozen=True)
class Roster:
    links: dict[str, list[str] | None] = field(
        default_factory=dict
    )  # Each marker's `lock_of`, until revoked.
    double: float = 0.1  # The share of the answers marked by hand that is marked twice.
    standards: int = 3  # How many of the lead's marks on a question each marker tries first.
    by: str | None = None  # The column of classes, if the work is not shared by question.
    chosen: dict[str, str] = field(
        default_factory=dict
    )  # The lead's choice of marker for a question or class.
    kept: dict[str, list[str]] = field(default_factory=dict)  # Who had begun one when the team last changed.
    port: int = 0  # Taken again at the next start, so that the links go on working.

    @property
    def markers(self) -> list[str]:
        return [name for name, lock in self.links.items() if lock]


def roster_of(book: Book) -> Roster:
    return Roster(**book.settings.get("team", {}))


def change_roster(book: Book, **changes: Any) -> None:
    book.configure(team=asdict(replace(roster_of(book), **changes)))


def halves_of(secret: str) -> tuple[str, str]:
    """What a browser is given for a link: a token for its addresses, and a cookie. Neither is of use alone."""
    return _digest(f"token {secret}")[:32], _digest(f"cookie {secret}")


def lock_of(token: str, cookie: str) -> list[str]:
    """Enough to know a link by, but not to make it: a copy of the book lets nobody in."""
    return [token, _digest(cookie)]


def give_link(book: Book, name: str, **changes: Any) -> tuple[str, str]:
    """Add a marker, or replace their link. Gives their name as it is stored, and the link's secret."""
    roster, name = roster_of(book), " ".join(name.split())
    if not 0 < len(name) <= _LONGEST_NAME or not name.isprintable():
        template = "A marker's name has from 1 to {most} characters."
        raise InputError(Notice("bad_marker_name", template, most=_LONGEST_NAME))
    if name.casefold() in (LEAD.casefold(), MODEL.casefold()):
        raise InputError(Notice("marker_name_taken", "'{name}' is taken. Choose another name.", name=name))
    name = next((known for known in roster.links if known.casefold() == name.casefold()), name)
    if name not in roster.markers and len(roster.markers) >= MOST_MARKERS:
        raise InputError(Notice("too_many_markers", "A team has at most {most} markers.", most=MOST_MARKERS))
    secret = secrets.token_urlsafe(24)
    change_roster(book, links=roster.links | {name: lock_of(*halves_of(secret))}, **changes)
    return name, secret


def revoke_link(book: Book, name: str, **changes: Any) -> None:
    """Their marks stay."""
    check_marker(book, name)
    change_roster(book, links=roster_of(book).links | {name: None}, **changes)


def check_marker(book: Book, name: str) -> None:
    if name not in roster_of(book).markers:
        raise InputError(Notice("no_such_marker", "'{name}' is not one of the markers.", name=name))


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()
