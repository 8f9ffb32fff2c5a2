"""What runs on a Dask worker. The scheduler imports this too, so it imports little until there is work."""

import pickle
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from distributed import WorkerPlugin, get_worker

from markbook.errors import InputError
from markbook.notices import Notice, series
from markbook.text.memos import memoising

if TYPE_CHECKING:
    from markbook.grading.scorer import Scorer

_LOADING = threading.Lock()


@dataclass
class SentModel(WorkerPlugin):
    """The scheduler gives this to every worker, those that join later too. None needs the client's disk."""

    code: str
    files: dict[str, bytes] = field(repr=False)  # A model folder's; none for the default grader.
    encoder: str | None
    nli: str | None
    encoders: dict[str, str]  # Those named, which are not sent, with their weights' fingerprints.
    _scorer: "Scorer | None" = field(default=None, repr=False)

    def scorer(self) -> "Scorer":
        with _LOADING:
            self._scorer = self._scorer or self.load()
            return self._scorer

    def load(self) -> "Scorer":
        from markbook.api.grade import pipeline_for
        from markbook.bulk import fingerprints

        if fingerprints.code() != self.code:
            template = "It has Markbook {found}, not {wanted}. Install the same everywhere."
            raise InputError(
                Notice("worker_other_version", template, found=fingerprints.code(), wanted=self.code)
            )
        with tempfile.TemporaryDirectory(prefix="markbook-") as folder:
            for name, content in self.files.items():
                Path(folder, name).write_bytes(content)
            scorer = pipeline_for(folder if self.files else None, self.encoder, self.nli).scorer
        if fingerprints.of_encoders(scorer) != self.encoders:
            template = "Its copy of {names} has other weights than the one here."
            raise InputError(Notice("worker_other_weights", template, names=series(self.encoders)))
        return scorer


@dataclass(frozen=True)
class ShardTask:
    """Dask logs the arguments of a task that fails, and these hold students' answers."""

    model: str
    call: bytes = field(repr=False)


def run(task: ShardTask) -> bytes | InputError:
    """A stage's packed result for one shard."""
    from markbook.bulk.packing import pack

    worker = get_worker()
    try:
        model = worker.plugins[task.model]
        assert isinstance(model, SentModel)
        scorer = model.scorer()
        work, arguments = pickle.loads(task.call)  # As Dask does with any task.
        with memoising():
            return pack(work(scorer, *arguments))
    except InputError as error:
        template = "The worker at {address} cannot mark: {cause}"
        return InputError(Notice("worker_failed", template, address=worker.address, cause=error.placed()))
