"""Which of a student's attempts an arriving answer belongs to. A download numbers them only among its own rows."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from markbook.book.arrivals import Arrival, Row, Starts, text_of
from markbook.book.people import attempt_in
from markbook.book.schema import Answer

_MOST_BETWEEN_ZONES = 26 * 60  # minutes


def attempt_of(row: Row) -> str:
    return attempt_in(row.cells)


def may_be_one_attempt(row: Row, other: Row, starts: Starts) -> bool:
    if starts.of(row) and starts.of(other):
        return _began_together(row, other, starts) or (
            text_of(row) == text_of(other) and _is_another_clock(row, other, starts)
        )
    return not (attempt_of(row) and attempt_of(other)) or attempt_of(row) == attempt_of(other)


def _began_together(row: Row, other: Row, starts: Starts) -> bool:
    return not set(starts.of(row)).isdisjoint(starts.of(other))


def _is_another_clock(row: Row, other: Row, starts: Starts) -> bool:
    """One moment, if a download was made in another time zone, or in a language whose dates cannot be read."""
    gaps = [abs(one - two) for one in starts.minutes(row) for two in starts.minutes(other)]
    return not gaps or any(gap % 15 == 0 and gap <= _MOST_BETWEEN_ZONES for gap in gaps)


def pair_up(arrivals: Sequence[Arrival], answers: Sequence[Answer], starts: Starts) -> list[Answer | None]:
    """For each of one student's arrivals at a quiz, the answer in the book that it repeats or replaces.

    The arrivals have the book's numbers for their questions.
    """
    found: list[Answer | None] = [None] * len(arrivals)
    free = {answer.id: answer for answer in answers}

    def pair(place: Callable[[Row], Hashable], fits: Callable[[Row, Row], bool]) -> None:
        waiting = defaultdict(list)
        for answer in free.values():
            waiting[place(answer)].append(answer)
        for at, arrival in enumerate(arrivals):
            if found[at] is None and (key := place(arrival)) is not None:
                others = waiting.get(key, [])
                if (same := next((one for one in others if fits(arrival, one)), None)) is not None:
                    others.remove(same)
                    found[at] = free.pop(same.id)

    def with_text(row: Row) -> Hashable:
        return row.question, text_of(row)

    def together(row: Row, other: Row) -> bool:
        return _began_together(row, other, starts)

    def is_untimed(row: Row, other: Row) -> bool:
        return not (starts.of(row) and starts.of(other)) and may_be_one_attempt(row, other, starts)

    if not arrivals[0].student:
        pair(with_text, lambda row, other: together(row, other) or is_untimed(row, other))
        return found
    pair(with_text, together)
    pair(lambda row: (row.question, attempt_of(row)), together)
    pair(lambda row: row.question, together)
    pair(lambda row: row.cells.get("platform_slot"), together)
    written: defaultdict[tuple[bool, str | None], list[str]] = defaultdict(list)
    left: list[Row] = [*free.values(), *(one for one, same in zip(arrivals, found, strict=True) if not same)]
    for row in left:
        written[isinstance(row, Answer), row.cells.get("time")].append(text_of(row))

    def is_shifted(row: Row, other: Row) -> bool:
        new, old = set(written[False, row.cells.get("time")]), set(written[True, other.cells.get("time")])
        return (
            bool(starts.of(row) and starts.of(other))
            and _is_another_clock(row, other, starts)
            and (new <= old or old <= new)
        )

    pair(with_text, is_shifted)
    pair(with_text, is_untimed)
    pair(lambda row: row.question, is_untimed)
    return found


def attempt_numbers(
    arrivals: Sequence[Arrival], found: Sequence[Answer | None], answers: Sequence[Answer], starts: Starts
) -> tuple[list[str], dict[int, str]]:
    """The attempt of each of one student's arrivals, and of each of their answers in the book."""
    everything: list[Row] = [*answers, *arrivals]
    if not any(map(attempt_of, everything)):
        return [""] * len(arrivals), {}
    known = {
        attempt_of(new): attempt_of(old) or attempt_of(new)
        for new, old in zip(arrivals, found, strict=True)
        if old
    }
    paired = {old.id: known[attempt_of(new)] for new, old in zip(arrivals, found, strict=True) if old}
    # An attempt is (whether it is new, its number).
    old_attempts = {
        answer.id: (False, attempt_of(answer) or paired.get(answer.id) or "1") for answer in answers
    }
    new_attempts = [
        old_attempts[old.id]
        if old
        else (attempt_of(new) not in known, known.get(attempt_of(new), attempt_of(new)) or "1")
        for new, old in zip(arrivals, found, strict=True)
    ]
    taken = {(old_attempts[answer.id][1], place) for answer in answers for place in _places(answer)}
    rows = list(zip(everything, (*old_attempts.values(), *new_attempts), strict=True))
    numbers = {attempt: attempt[1] for _, attempt in rows}
    if any(is_new and (number, place) in taken for row, (is_new, number) in rows for place in _places(row)):
        began = {attempt: starts.minutes(row)[:1] for row, attempt in reversed(rows)}
        is_timed = all(began.values())
        order = sorted(numbers, key=lambda one: (began[one] * is_timed, one[0], one[1].zfill(9)))
        numbers = {attempt: str(rank) for rank, attempt in enumerate(order, start=1)}
    return [numbers[one] for one in new_attempts], {
        number: numbers[one] for number, one in old_attempts.items()
    }


def _places(row: Row) -> tuple[int | str, ...]:
    return (row.question, *filter(None, [row.cells.get("platform_slot")]))
