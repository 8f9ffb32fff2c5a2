"""`markbook grade` from files to a file: in memory for a class, and through a checkpoint for a platform."""

import inspect
import os
import socket
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from markbook import formats
from markbook.api.grade import Graded, grade, pipeline_for, summary_of
from markbook.bulk import fingerprints
from markbook.bulk.checkpoint import Checkpoint, checkpoint_for, is_unfinished
from markbook.bulk.executor import ResumingExecutor
from markbook.bulk.packing import Survey
from markbook.bulk.reading import is_read, read_loaded, read_streams
from markbook.bulk.writing import write_marks
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.formats.responses import read_answers, read_questions
from markbook.formats.streaming import IrregularError, TableStream, streams_of
from markbook.formats.workbook import check_rows_fit
from markbook.grading.acceptance.policy import AcceptancePolicy
from markbook.grading.consulting import check_sources, consult
from markbook.grading.fitting.config import policy_for
from markbook.notices import Notice, Remedy
from markbook.progress import say
from markbook.tables.responses import prepare_responses
from markbook.tables.table import Table
from markbook.training.folder import MANIFEST, WEIGHTS
from markbook.training.settings import check_seed

if TYPE_CHECKING:
    from markbook.bulk.cluster import Cluster

FEWEST_ROWS = 10_000
MOST_ROWS_LOADED = 2_000_000


class Job:
    """`options` are the keywords of `markbook.grade`. The rest say where the marks go and where the work is done."""

    def __init__(
        self,
        *,
        files: Sequence[Path],
        output: Path | None = None,
        scheduler: str | None = None,
        **options: Any,
    ) -> None:
        self.files, self.output, self.scheduler = [file.expanduser() for file in files], output, scheduler
        bound = inspect.signature(grade).bind_partial(**options)
        bound.apply_defaults()
        self.options: dict[str, Any] = bound.kwargs

    def run(self) -> Graded:
        """Write the output. Of a large table, the result has only the rows that a report shows."""
        options = self.options
        policy = policy_for(options["trust"], options["max_error"])
        has_judge = check_sources(options["opinion"], options["judge"], options["judge_model"]) is not None
        if has_judge and self.scheduler:
            template = "A judge is asked from this computer alone."
            remedy = Remedy("So --judge cannot go with --scheduler.")
            raise InputError(Notice("judge_with_scheduler", template, remedy))
        check_seed(options["seed"])
        with self._connected() as cluster:
            streams = streams_of(self.files, self._reading())
            is_large = sum(stream.expected_rows for stream in streams) >= FEWEST_ROWS
            table = None if is_large and not has_judge and options["opinion"] is None else self._load()
            # A judge's replies are cached, so that run resumes without a checkpoint.
            if not has_judge and (
                table is None or table.frame.height >= FEWEST_ROWS or cluster or is_unfinished(self.output)
            ):
                return self._in_shards(table, streams, cluster, policy)
        result = cast(Graded, grade(table or self.files, **options))
        if self.output:
            formats.write_table(result.table, self.output, self.files)
        return result

    def _in_shards(
        self,
        table: Table | None,
        streams: list[TableStream],
        cluster: "Cluster | None",
        policy: AcceptancePolicy,
    ) -> Graded:
        """`table` is the input, unless it is to be read from `streams`."""
        options = self.options
        pipeline = pipeline_for(options["model"], options["encoder"], options["nli"])
        bank = read_questions(options["questions"], options["encoding"])
        stamps, encoders = self._stamps(), fingerprints.of_encoders(pipeline.scorer)
        name = fingerprints.job_name(
            fingerprints.of_table(table) if table else [fingerprints.of_file(file) for file in self.files],
            bank and fingerprints.of_table(bank),
            [fingerprints.of_file(path) for path in self._model_files()],
            encoders,
            {name: value for name, value in options.items() if name not in ("questions", "model")},
        )
        with ExitStack() as stack:
            checkpoint = stack.enter_context(checkpoint_for(self.output, name))
            if not is_read(checkpoint):
                survey = self._read(table, streams, bank, checkpoint)
                if table is None and stamps != self._stamps():
                    template = "The file changed while it was being read."
                    raise InputError(Notice("file_changed", template), file=self.files[0])
                if self.output and self.output.suffix.lower() == ".xlsx":
                    check_rows_fit(sum(survey.batches), self.output)
                checkpoint.put("survey", 0, survey)
            survey = checkpoint.get("survey")
            if cluster:
                stack.enter_context(self._model_on(cluster, encoders, checkpoint))
            executor = ResumingExecutor(pipeline.scorer, checkpoint, cluster)
            shards = checkpoint.shelf("shards", survey.shards)
            outcome = pipeline.run(survey.questions, shards, executor, policy, options["seed"])
            shown = write_marks(survey, outcome, checkpoint, self.output, self.files)
        missing = survey.missing_references
        return Graded(shown.frame, summary_of(pipeline, outcome, survey.questions, shown, missing), missing)

    def _read(
        self, table: Table | None, streams: list[TableStream], bank: Table | None, checkpoint: Checkpoint
    ) -> Survey:
        if table is None:
            try:
                return read_streams(streams, bank, checkpoint)
            except IrregularError as error:
                if sum(stream.expected_rows for stream in streams) > MOST_ROWS_LOADED:
                    template = "{cause} Over {most:,} rows, a table must be plain and regular."
                    message = Notice(
                        "too_large_to_load", template, cause=error.message, most=MOST_ROWS_LOADED
                    )
                    raise InputError(message, file=error.file, row=error.row, column=error.column) from None
                template = (
                    "The input is not one plain, regular table, so it is read whole. That takes more memory."
                )
                say(Notice("reading_whole", template))
        responses = prepare_responses(table or self._load(), bank)
        return read_loaded(consult(responses, self.options["opinion"], None).responses, checkpoint)

    def _load(self) -> Table:
        return read_answers(self.files, self._reading())

    def _reading(self) -> Reading:
        return Reading(*(self.options[one.name] for one in fields(Reading)))

    def _stamps(self) -> list[tuple[int, int]]:
        found = (file.stat() for file in self.files if file.is_file())
        return [(status.st_size, status.st_mtime_ns) for status in found]

    def _model_files(self) -> list[Path]:
        return [Path(model, name) for name in (MANIFEST, WEIGHTS)] if (model := self.options["model"]) else []

    def _connected(self) -> AbstractContextManager["Cluster | None"]:
        if self.scheduler is None:
            return nullcontext()
        if find_spec("distributed") is None:
            # Named as itself: asking an index for markbook[dask] could fetch someone else's package.
            template = "A cluster needs the extra markbook[dask]."
            remedy = Remedy('Add it with: pip install "distributed>=2025.1"')
            raise InputError(Notice("needs_dask_extra", template, remedy))
        from markbook.bulk.cluster import connect

        return connect(self.scheduler)

    def _model_on(
        self, cluster: "Cluster", encoders: dict[str, str], checkpoint: Checkpoint
    ) -> AbstractContextManager[None]:
        from markbook.bulk.worker import SentModel

        files = {path.name: path.read_bytes() for path in self._model_files()}
        name = fingerprints.job_name(socket.gethostname(), os.fspath(checkpoint.folder))
        sent = SentModel(fingerprints.code(), files, self.options["encoder"], self.options["nli"], encoders)
        return cluster.using(sent, f"markbook-{name}")
