"""Where the stages of marking run, and where their results are kept."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from markbook.grading.reader import Reader

Done = TypeVar("Done")


class Runner:
    """Here, and in memory. Those in `markbook.bulk` keep results on disk, or send the work to a cluster."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    def each(self, stage: str, count: int, work: Callable[[int], Done]) -> Sequence[Done]:
        """`work` on each of `count` parts."""
        return [work(part) for part in range(count)]

    def reading(
        self, stage: str, count: int, work: Callable[..., Done], arguments: Callable[[int], tuple[Any, ...]]
    ) -> Sequence[Done]:
        """A stage that runs the model, as `work(reader, *arguments(part))`. It may be run anywhere."""
        return self.each(stage, count, lambda part: work(self.reader, *arguments(part)))
