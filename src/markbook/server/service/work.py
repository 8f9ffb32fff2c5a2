"""Doing the work of requests, with the functions that the command line calls, and keeping nothing of it."""

import asyncio
import ctypes
import platform
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl
from starlette.requests import ClientDisconnect, Request

from markbook.api.analyze import analyze
from markbook.api.grade import Grader, grade
from markbook.api.predict import DifficultyPredictor, predict
from markbook.errors import InputError
from markbook.result import Result
from markbook.server.service import limits
from markbook.server.service.reading import Call, check_headers, read_call, receive_body
from markbook.server.service.refusal import Refusal, strict_json
from markbook.server.service.routes import ANALYZE, GRADE, Route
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


def load_models(folders: Sequence[Path]) -> Models:
    loaded: dict[str, Any] = {}
    for folder in folders:
        kind = model_folder.kind_of(folder)
        if kind in loaded:
            raise InputError(f"This is a second {kind}. Run a service for each.", file=folder)
        loaded[kind] = (DifficultyPredictor if kind == "predictor" else Grader).load(folder)
    return Models(**loaded)


class RequestQueue:
    """One worker is enough, as the networks and polars use every core for it, and it keeps memory flat.

    Reading has its own thread, so that a malformed request is refused without waiting for its turn.
    """

    def __init__(self, models: Models) -> None:
        self.length = 0
        self._models = models
        self._reader = ThreadPoolExecutor(1, "reader")
        self._worker = ThreadPoolExecutor(1, "worker")

    async def answer(self, route: Route, request: Request) -> bytes:
        check_headers(request.headers)
        # The place is taken before the body is read, so the limit also bounds the memory that bodies take.
        if self.length >= limits.REQUESTS:
            raise Refusal(429, f"The queue is full, with {limits.REQUESTS} requests. Try again shortly.")
        self.length += 1
        try:
            call = await asyncio.wrap_future(
                self._reader.submit(read_call, route, await receive_body(request))
            )
            return await self._in_turn(call, request)
        finally:
            self.length -= 1

    async def _in_turn(self, call: Call, request: Request) -> bytes:
        """A client that gave up will try again, so its call is dropped unless work on it has begun."""
        turn = self._worker.submit(work_on, call, self._models)
        reply = asyncio.wrap_future(turn)
        # After the body, the only message is a disconnect.
        left: asyncio.Future[Any] = asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait({reply, left}, return_when=asyncio.FIRST_COMPLETED)
            if turn.cancel():
                raise ClientDisconnect
            return await reply
        finally:
            left.cancel()
            reply.cancel()


def work_on(call: Call, models: Models) -> bytes:
    """The reply's body."""
    try:
        if call.route is GRADE:
            return _reply(grade(call.rows, model=models.grader, **call.keywords))
        if call.route is ANALYZE:
            return _reply(analyze(call.rows, **call.keywords))
        return _reply(predict(call.rows, model=models.predictor, **call.keywords))
    finally:
        _tidy_up()


def _reply(result: Result) -> bytes:
    table = result.table
    texts = (column.str.len_bytes().cast(pl.Int64).sum() for column in table if column.dtype == pl.String)
    if sum(texts) + table.height * len("".join(table.columns).encode()) > limits.REPLY_BYTES:
        raise Refusal(
            413,
            f"The reply would be past the limit of {limits.REPLY_BYTES // limits.MEGABYTE} MB, since each row "
            "repeats its question. Send fewer rows at a time.",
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
