"""What a rule or a guard finds about an answer. `code` is stable, and is counted in the summary."""

from typing import NamedTuple

from markbook.notices import Notice

_OF_SIMILARITY = frozenset(
    "near_miss negation reversed number spelling language notation missing_part other_question unrelated".split()
)


class Interpretation(NamedTuple):
    """One way to read a key, where another may fit. `text` is the line of `key_reading` that confirms it."""

    text: str
    notice: Notice


class Ruling(NamedTuple):
    """The key's mark, in place of the model's. Unless it is sure, it is a suggestion."""

    share: float
    is_sure: bool
    notice: Notice
    code: str = "key"
    rests_on: tuple[Interpretation, ...] = ()  # It is only as good as these.

    @property
    def confidence(self) -> float:
        is_plainly_wrong = self.share == 0 and self.code in ("number", "algebra") and not self.rests_on
        return 1.0 if self.is_sure else 0.9 if is_plainly_wrong else 0.5


class Suspicion(NamedTuple):
    """Why the model's mark goes to the teacher, however sure the model is."""

    code: str
    notice: Notice
    at_most: float = 1.0  # The largest share worth suggesting.
    at_least: float = 0.0

    @property
    def is_of_similarity(self) -> bool:
        """Whether it fools only a measure of similarity, so that a reader who is known to be good may overrule it."""
        return self.code in _OF_SIMILARITY
