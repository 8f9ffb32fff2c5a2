"""Sending shards to a Dask cluster. The client alone touches the input, the checkpoint and the output."""

import asyncio
import logging
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker, Security, comm, wait

from markbook.bulk import worker
from markbook.errors import InputError
from markbook.notices import Notice, Remedy

SECONDS_TO_CONNECT = 10.0
SECONDS_FOR_A_WORKER = 15.0
SECONDS_FOR_A_NEW_WORKER = 60.0
# The next shard waits on the worker while one runs. More would only fill the scheduler's memory.
_SHARDS_A_THREAD = 2
_SECONDS_BETWEEN_LOOKS = 1.0


class Cluster:
    def __init__(self, client: Client, address: str) -> None:
        self._client, self._address, self._model = client, address, ""
        self._seen_workers = time.monotonic()

    @contextmanager
    def using(self, model: worker.SentModel, name: str) -> Iterator[None]:
        """A resumed run has the same `name`, and so replaces what a killed one left on the workers."""
        self._model = name
        with self._explained():
            self._client.register_plugin(model, name=name)
        self._seen_workers = time.monotonic()
        try:
            yield
        finally:
            with suppress(Exception):  # The scheduler may be gone.
                if self._client.status == "running":
                    self._client.unregister_worker_plugin(name)

    def map(
        self, work: Callable[..., Any], arguments: Callable[[int], tuple[Any, ...]], shards: list[int]
    ) -> Iterator[tuple[int, bytes]]:
        """Each shard with its packed result, as they finish. Dask runs a lost worker's shards again elsewhere."""
        waiting, left = iter(shards), len(shards)
        running: dict[Future, int] = {}
        while left:
            room = _SHARDS_A_THREAD * self.threads(SECONDS_FOR_A_NEW_WORKER) - len(running)
            for shard in islice(waiting, max(0, room)):
                task = worker.ShardTask(self._model, pickle.dumps((work, arguments(shard))))
                key = f"{work.__name__}-{uuid4().hex}"
                # Dask warns of a task's size.
                with self._explained(), warnings.catch_warnings(action="ignore", category=UserWarning):
                    running[self._client.submit(worker.run, task, key=key)] = shard
            for future, result in self._finished(list(running)):
                if isinstance(result, InputError):
                    raise result
                left -= 1
                yield running.pop(future), result

    def threads(self, patience: float) -> int:
        """How many the workers have. If there has been no worker for `patience` seconds, that is an error."""
        with self._explained():
            count = sum(self._client.nthreads().values())
        if count:
            self._seen_workers = time.monotonic()
        elif time.monotonic() - self._seen_workers > patience:
            template = "The scheduler at {address} has no workers."
            remedy = Remedy("Start one with: dask worker {address}")
            raise InputError(Notice("cluster_no_workers", template, remedy, address=self._address))
        return count

    def _finished(self, futures: list[Future]) -> list[tuple[Future, Any]]:
        finished = []
        # A result can be lost with its worker before it is fetched, so nothing here waits for good.
        with self._explained(), self._client.as_current():
            with suppress(TimeoutError):
                if futures:
                    wait(futures, timeout=_SECONDS_BETWEEN_LOOKS, return_when="FIRST_COMPLETED")
                else:
                    time.sleep(_SECONDS_BETWEEN_LOOKS)
            for future in filter(Future.done, futures):
                with suppress(TimeoutError):
                    finished.append((future, future.result(timeout=SECONDS_FOR_A_NEW_WORKER)))
        return finished

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except KilledWorker:
            template = "Several workers died on the same part. Give them more memory."
            raise InputError(Notice("cluster_workers_died", template)) from None
        except (Exception, CancelledError) as error:  # Whatever a worker or the network raised.
            if isinstance(error, OSError | CancelledError) or self._client.status != "running":
                template = "The connection to the scheduler at {address} was lost."
                raise InputError(Notice("cluster_lost", template, address=self._address)) from None
            reason = " ".join(str(error).split())[:300]
            template = (
                "The cluster failed with {kind}: {cause} The scheduler and each worker need the same Python, "
                "Markbook and Dask as here."
            )
            raise InputError(
                Notice("cluster_failed", template, kind=type(error).__name__, cause=reason)
            ) from None


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    # Dask would log a traceback for a lost connection, which is reported here in a sentence.
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        with closing(_client_of(address)) as client:
            cluster = Cluster(client, address)
            while not cluster.threads(SECONDS_FOR_A_WORKER):
                time.sleep(0.2)
            yield cluster
    finally:
        log.setLevel(level)


def _client_of(address: str) -> Client:
    try:
        if not address.strip():
            raise ConnectionError  # Dask would look for another address, or start a cluster.
        asyncio.run(_greet(address))
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except Exception as error:  # Each kind of wrong address fails in its own way.
        reason = "" if isinstance(error, OSError) else f" ({str(error)[:200]})"
        template = "No Dask scheduler answers at '{address}'{cause}."
        remedy = Remedy("`dask scheduler` prints its address, such as tcp://127.0.0.1:8786.")
        raise InputError(
            Notice("cluster_not_found", template, remedy, address=address, cause=reason)
        ) from None


async def _greet(address: str) -> None:
    """Dask's own timeout does not cover its handshake, for which a dashboard's port would keep it waiting for good."""
    async with asyncio.timeout(SECONDS_TO_CONNECT):
        (await comm.connect(address, **Security().get_connection_args("client"))).abort()
