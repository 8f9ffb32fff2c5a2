import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest


class Server:
    """`markbook review`, in a process of its own."""

    def __init__(self, *arguments):
        command = [sys.executable, "-m", "markbook", "review", *map(str, arguments), "--no-browser"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        parts = urlsplit(self.url)
        self.origin = f"http://{parts.netloc}"
        self.client = httpx.Client(
            base_url=self.origin, params=dict(parse_qsl(parts.query)), timeout=120, trust_env=False
        )

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture(scope="module")
def start():
    with ExitStack() as stack:

        def start(*arguments):
            server = Server(*arguments)
            stack.callback(server.client.close)
            stack.callback(server.kill)
            return server

        yield start
