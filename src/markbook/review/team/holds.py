"""Who has which answers open, so that two people are not handed the same one. A restart forgets it all."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable

LAPSES_AFTER = 600  # seconds from being handed out. A page that is merely left open does not renew it.
_MOST_TABS = 4


class Holds:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._held: defaultdict[str, dict[str, tuple[frozenset[int], float]]] = defaultdict(dict)

    def take(self, marker: str, tab: str, answers: Iterable[int]) -> None:
        """In place of whatever the tab held."""
        tabs, held = self._held[marker], frozenset(answers)
        before, since = tabs.pop(tab, (None, 0.0))
        tabs[tab] = held, since if held == before else self._clock()
        for old in list(tabs)[:-_MOST_TABS]:
            del tabs[old]

    def release(self, marker: str) -> None:
        self._held.pop(marker, None)

    def was_handed(self, marker: str, answer: int) -> bool:
        return any(answer in held for held, _ in self._held[marker].values())

    def of_others(self, marker: str) -> set[int]:
        """Less any that the marker holds too, as when the lead opens an answer by choice."""
        return {one for other in self._held if other != marker for one in self._live(other)} - self._live(
            marker
        )

    def _live(self, marker: str) -> set[int]:
        oldest = self._clock() - LAPSES_AFTER
        return {one for held, since in self._held[marker].values() if since > oldest for one in held}
