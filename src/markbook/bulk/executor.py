"""Running the stages of marking with each shard's result kept on disk, so that a run can resume."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from markbook.bulk.checkpoint import Checkpoint
from markbook.bulk.packing import pack
from markbook.grading.scorer import Scorer
from markbook.grading.shards import Done, LocalExecutor
from markbook.notices import Notice, Phrase
from markbook.progress import progress, say, silenced
from markbook.text.memos import memoising

if TYPE_CHECKING:
    from markbook.bulk.cluster import Cluster

_LABELS = {"training": Phrase("Reading your marks, part by part"), "marked": Phrase("Marking, part by part")}


class ResumingExecutor(LocalExecutor):
    def __init__(self, scorer: Scorer, checkpoint: Checkpoint, cluster: "Cluster | None") -> None:
        super().__init__(scorer)
        self._checkpoint, self._cluster = checkpoint, cluster

    def map(self, stage: str, count: int, work: Callable[[int], Done]) -> Sequence[Done]:
        def here(shards: list[int]) -> Iterator[tuple[int, bytes]]:
            for shard in shards:
                with silenced(), memoising():
                    done = work(shard)
                yield shard, pack(done)

        return self._keep(stage, count, here)

    def map_with_scorer(
        self, stage: str, count: int, work: Callable[..., Done], arguments: Callable[[int], tuple[Any, ...]]
    ) -> Sequence[Done]:
        if (cluster := self._cluster) is None:
            return super().map_with_scorer(stage, count, work, arguments)
        return self._keep(stage, count, lambda shards: cluster.map(work, arguments, shards))

    def _keep(
        self, stage: str, count: int, run: Callable[[list[int]], Iterator[tuple[int, bytes]]]
    ) -> Sequence[Any]:
        """A shard has one place for its result, so one that a cluster runs twice still counts once."""
        shards = [shard for shard in range(count) if not self._checkpoint.has(stage, shard)]
        if stage == "marked" and len(shards) < count:
            template = "Resuming: {done:,} of {count:,} parts were already marked."
            say(Notice("resuming", template, done=count - len(shards), count=count))
        with progress(_LABELS.get(stage, Phrase("Learning from your marks")), len(shards)) as advance:
            for shard, packed in run(shards):
                self._checkpoint.put_packed(stage, shard, packed)
                advance(1)
        return self._checkpoint.shelf(stage, count)
