"""Doing the work of requests, with the functions that the command line calls, and keeping nothing of it."""

import asyncio
import ctypes
import platform
import threading
import time
from bisect import bisect
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
from starlette.requests import ClientDisconnect, Request

from markbook.api.analyze import analyze
from markbook.api.assemble import assemble
from markbook.api.feedback import feedback
from markbook.api.grade import Grader, grade
from markbook.api.predict import DifficultyPredictor, predict
from markbook.api.results import results
from markbook.errors import InputError
from markbook.judge import Judge
from markbook.notices import Notice
from markbook.result import Result
from markbook.server.service import limits
from markbook.server.service.reading import Call, check_headers, read_call, receive_body
from markbook.server.service.refusal import Refusal, strict_json
from markbook.server.service.routes import GRADE, Route
from markbook.stopping import Stopped, check_stop, stopping_on
from markbook.training import folder as model_folder

_SECONDS_BETWEEN_TRIMS = 3  # The next request has to ask for the pages again.
_trimmed = 0.0


@dataclass(frozen=True)
class Models:
    """What the service was started with. A request reads them, and never changes them.

    Without a saved predictor, one is fitted on each request's labelled rows.
    """

    grader: Grader = field(default_factory=Grader)
    predictor: DifficultyPredictor | None = None
    judge: Judge | None = None


def load_models(folders: Sequence[Path], judge: Judge | None = None) -> Models:
    loaded: dict[str, Any] = {}
    for folder in folders:
        kind = model_folder.kind_of(folder)
        if kind in loaded:
            template = "This is a second {kind}. Run a service for each."
            raise InputError(Notice("second_model", template, kind=kind), file=folder)
        loaded[kind] = (DifficultyPredictor if kind == "predictor" else Grader).load(folder)
    return Models(**loaded, judge=judge)


class RequestQueue:
    """Small, middling and large requests each have a worker, so none waits behind one far larger than itself.

    More would only take memory, as the networks and polars use every core for each. Reading has threads of its
    own, so that a malformed request is refused without waiting for its turn.
    """

    def __init__(self, models: Models, seconds: float | None) -> None:
        self.length = 0
        self._models, self._seconds = models, seconds
        self._readers, self._workers = (
            [ThreadPoolExecutor(1, name) for _ in range(len(limits.LANES) + 1)]
            for name in ("reader", "worker")
        )

    async def answer(self, route: Route, request: Request) -> bytes:
        check_headers(request.headers)
        # The place is taken before the body is read, so the limit also bounds the memory that bodies take.
        if self.length >= limits.REQUESTS:
            template = "The queue is full, with {most} requests. Try again shortly."
            raise Refusal(429, Notice("queue_full", template, most=limits.REQUESTS))
        self.length += 1
        try:
            body = await receive_body(request)
            reader = self._readers[bisect(limits.LANES, len(body))]
            call = await asyncio.wrap_future(reader.submit(read_call, route, body))
            del body
            return await self._in_turn(call, request)
        finally:
            self.length -= 1

    async def _in_turn(self, call: Call, request: Request) -> bytes:
        """When the client leaves or the time is up, the call is dropped, or else stops at its next step."""
        stop = threading.Event()
        worker = self._workers[bisect(limits.LANES, call.size)]
        reply = asyncio.wrap_future(worker.submit(self._work_until, stop, call))
        # After the body, the only message is a disconnect.
        left: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait({reply, left}, timeout=self._seconds, return_when=asyncio.FIRST_COMPLETED)
            if reply.done():
                return reply.result()
            if left.done():
                raise ClientDisconnect
            template = (
                "The request was not done within the limit of {seconds:g} seconds. Send fewer rows at a "
                "time, or send it again: the texts that were read are cached."
            )
            raise Refusal(
                504,
                Notice("request_timed_out", template, seconds=self._seconds),
            )
        finally:
            stop.set()
            left.cancel()
            reply.cancel()

    def _work_until(self, stop: threading.Event, call: Call) -> bytes:
        with stopping_on(stop), suppress(Stopped):
            check_stop()
            return work_on(call, self._models)
        return b""


def work_on(call: Call, models: Models) -> bytes:
    """The reply's body."""
    try:
        plain: dict[str, Callable[..., Result]] = {
            "analyze": analyze,
            "assemble": assemble,
            "feedback": feedback,
            "results": results,
        }
        if function := plain.get(call.route.verb):
            return _reply(function(call.rows, **call.keywords))
        keywords = _with_judge(call.keywords, models.judge)
        if call.route is GRADE:
            return _reply(grade(call.rows, model=models.grader, **keywords))
        return _reply(predict(call.rows, model=models.predictor, **keywords))
    finally:
        _tidy_up()


def _with_judge(options: dict[str, Any], judge: Judge | None) -> dict[str, Any]:
    """A request can only decline the service's judge, or insist on it."""
    keywords = dict(options)
    if not keywords.pop("judge", judge is not None and "opinion" not in options):
        return keywords
    if judge is None:
        raise InputError(Notice("service_has_no_judge", "options.judge: This service has no judge."))
    return keywords | {"judge": judge.url, "judge_model": judge.model}


def _reply(result: Result) -> bytes:
    table = result.table
    texts = (column.str.len_bytes().cast(pl.Int64).sum() for column in table if column.dtype == pl.String)
    if sum(texts) + table.height * len("".join(table.columns).encode()) > limits.REPLY_BYTES:
        template = (
            "The reply would be past the limit of {most} MB, since each row repeats its question. Send fewer"
            " rows at a time."
        )
        raise Refusal(
            413,
            Notice("reply_too_large", template, most=limits.REPLY_BYTES // limits.MEGABYTE),
        )
    rows = BytesIO()
    table.write_json(rows)  # It writes NaN and infinity as null.
    return b'{"rows":%b,"summary":%b}' % (rows.getvalue(), strict_json(result.summary))


def _tidy_up() -> None:
    """Keeps memory flat from one request to the next."""
    global _trimmed
    if time.monotonic() - _trimmed > _SECONDS_BETWEEN_TRIMS and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)  # Left alone, glibc keeps the gaps that tensors of many sizes leave.
        _trimmed = time.monotonic()
