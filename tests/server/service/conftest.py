import json
import socket
import sys
import threading
import time
from contextlib import contextmanager

import httpx
import pytest

from markbook.server.listener import bind, url_of
from markbook.server.service import work
from markbook.server.service.app import make_server
from markbook.server.service.work import load_models


def _no_constant(name):
    raise AssertionError(f"{name} is not JSON")


class Client(httpx.Client):
    def ask(self, verb, body, status=200):
        """The reply, which must be strict JSON. `body` is an object, or the very text to send."""
        content = body if isinstance(body, str | bytes) else json.dumps(body)
        reply = self.post(f"/v1/{verb}", content=content, headers={"Content-Type": "application/json"})
        assert reply.status_code in ([status] if isinstance(status, int) else status), reply.text
        return json.loads(reply.content.decode(), parse_constant=_no_constant)

    def begin(self, *headers, body=b""):
        """A bare connection, on which a request to analyze has been sent as far as `body`."""
        lines = ["POST /v1/analyze HTTP/1.1", "Host: localhost", "Content-Type: application/json", *headers]
        connection = socket.create_connection((self.base_url.host, self.base_url.port), timeout=60)
        connection.sendall("\r\n".join([*lines, "", ""]).encode() + body)
        return connection

    def wait_for_queue(self, length):
        for _ in range(3000):
            if self.get("/health").json()["queue"] == length:
                return
            time.sleep(0.01)
        pytest.fail(f"the queue never held {length}")


@pytest.fixture(scope="session")
def serving():
    """The real server, on loopback, in a thread: it then shares the other tests' loaded encoders."""

    @contextmanager
    def serve(*folders, key=None, judge=None, seconds=None):
        interval = sys.getswitchinterval()
        with bind(0) as listener, Client(base_url=url_of(listener), timeout=300, trust_env=False) as client:
            client.server = make_server(load_models(folders, judge), key, seconds)
            sys.setswitchinterval(interval)
            thread = threading.Thread(target=client.server.run, args=([listener],), daemon=True)
            thread.start()
            try:
                yield client
            finally:
                client.server.should_exit = True
                thread.join()

    return serve


@pytest.fixture(scope="module")
def service(serving):
    with serving() as client:
        yield client


@pytest.fixture
def held(monkeypatch):
    """The worker waits until `held.set()`. `held.tasks` are those that it has begun."""
    gate, work_on = threading.Event(), work.work_on
    gate.tasks = []

    def waiting(task, models):
        gate.tasks.append(task)
        gate.wait(60)
        return work_on(task, models)

    monkeypatch.setattr(work, "work_on", waiting)
    yield gate
    gate.set()
