"""Running the stages of marking with each part's result kept on disk, so that a run can resume."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from markbook.bulk.checkpoint import Checkpoint
from markbook.bulk.packing import pack
from markbook.grading.reader import Reader
from markbook.grading.runner import Done, Runner
from markbook.progress import progress, say, silenced
from markbook.text.memos import forget_texts

if TYPE_CHECKING:
    from markbook.bulk.cluster import Cluster

_LABELS = {"lessons": "Reading your marks, part by part", "marked": "Marking, part by part"}


class ResumingRunner(Runner):
    def __init__(self, reader: Reader, checkpoint: Checkpoint, cluster: "Cluster | None") -> None:
        super().__init__(reader)
        self._checkpoint, self._cluster = checkpoint, cluster

    def each(self, stage: str, count: int, work: Callable[[int], Done]) -> Sequence[Done]:
        def here(parts: list[int]) -> Iterator[tuple[int, bytes]]:
            for part in parts:
                with silenced():
                    done = work(part)
                forget_texts()
                yield part, pack(done)

        return self._keep(stage, count, here)

    def reading(
        self, stage: str, count: int, work: Callable[..., Done], arguments: Callable[[int], tuple[Any, ...]]
    ) -> Sequence[Done]:
        if (cluster := self._cluster) is None:
            return super().reading(stage, count, work, arguments)
        return self._keep(stage, count, lambda parts: cluster.map(work, arguments, parts))

    def _keep(
        self, stage: str, count: int, run: Callable[[list[int]], Iterator[tuple[int, bytes]]]
    ) -> Sequence[Any]:
        """A part has one place for its result, so one that a cluster runs twice still counts once."""
        parts = [part for part in range(count) if not self._checkpoint.has(stage, part)]
        if stage == "marked" and len(parts) < count:
            say(f"Resuming: {count - len(parts):,} of {count:,} parts were already marked.")
        with progress(_LABELS.get(stage, "Learning from your marks"), len(parts)) as advance:
            for part, packed in run(parts):
                self._checkpoint.put_packed(stage, part, packed)
                advance(1)
        return self._checkpoint.shelf(stage, count)
