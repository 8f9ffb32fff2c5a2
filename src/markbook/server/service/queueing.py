"""The queue: requests are read as they come, and worked on one at a time, in order."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.requests import ClientDisconnect, Request

from markbook.server.service import limits
from markbook.server.service.models import Models
from markbook.server.service.reading import Task, read_task
from markbook.server.service.receiving import check_headers, receive_body
from markbook.server.service.refusal import Refusal
from markbook.server.service.routes import Route
from markbook.server.service.working import work_on


class Queue:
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
            task = await asyncio.wrap_future(
                self._reader.submit(read_task, route, await receive_body(request))
            )
            return await self._in_turn(task, request)
        finally:
            self.length -= 1

    async def _in_turn(self, task: Task, request: Request) -> bytes:
        """A client that gave up will try again, so its task is dropped unless work on it has begun."""
        turn = self._worker.submit(work_on, task, self._models)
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
