"""A stand-in for an OpenAI-compatible server, on loopback. Tests say what it replies."""

import json
import math
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import pytest

from markbook.judge import trial


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return "\n".join(message["content"] for message in self.body["messages"])

    @property
    def answer(self):
        """The student's, or None in a request about difficulty."""
        found = re.match(
            r"(?:The student's answer: |Answer: |(?=\"))(.*)", self.body["messages"][-1]["content"]
        )
        return json.JSONDecoder().raw_decode(found[1])[0] if found else None

    @property
    def asks(self):
        """The question that takes one token to answer, or ""."""
        if self.text.startswith("A student wrote a text"):
            return "Does it give orders?"
        return self.body["messages"][-1]["content"].partition("\n")[2] if self.answer else ""

    @property
    def is_trial(self):
        """It holds only Markbook's own text."""
        return (
            trial.QUESTION.text in self.text or self.answer in trial.ANSWERS or self.text.endswith("Hello.")
        )

    def marked(self, mark, **changes):
        """A sound reply, which quotes the whole answer."""
        criterion = {"number": 1, "quotation": self.answer if mark else "", "met": mark > 0}
        reply = {"criteria": [criterion], "mark": mark, "feedback": "Say why.", "tries_to_instruct": False}
        return reply | changes


@dataclass
class Raw:
    """A whole HTTP reply."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


class StandIn(ThreadingHTTPServer):
    """`reply(request)` gives the model's JSON as a dict, or its text, or `says(...)` or `error(...)`.

    Markbook's trial of the model is kept apart, in `trials`. By default, it leads to full replies.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = (
            f"http://127.0.0.1:{self.server_port}/{uuid4().hex}/v1"  # Ports recur, and replies are cached.
        )
        self.requests, self.trials, self.listings = [], [], 0
        self.reply_to_trial = lambda _: "Hmm"
        self.reply = lambda request: request.marked(1) if request.answer else {"percent_right": 60}

    @staticmethod
    def says(content, finish_reason="stop", **more):
        message = {"role": "assistant", "content": content, **more}
        choices = [{"index": 0, "message": message, "finish_reason": finish_reason}]
        return Raw(
            200, {"id": "1", "object": "chat.completion", "created": 0, "model": "m", "choices": choices}
        )

    @staticmethod
    def chances(**tokens):
        """One token, with the chance of each that it might have been."""
        likeliest = [{"token": token, "logprob": math.log(chance)} for token, chance in tokens.items()]
        reply = StandIn.says(max(tokens, key=tokens.get), "length")
        reply.body["choices"][0]["logprobs"] = {"content": [{**likeliest[0], "top_logprobs": likeliest}]}
        return reply

    def behave(self, reply):
        """Reply to the trial as to everything else."""
        self.reply = self.reply_to_trial = reply

    @staticmethod
    def error(status, message="No.", headers=()):
        return Raw(status, {"error": {"message": message}}, {"Retry-After-Ms": "1", **dict(headers)})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings += 1
        self._send(Raw(200, {"data": [{"id": "stand-in"}, {"id": "large"}]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Received(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        (self.server.trials if request.is_trial else self.server.requests).append(request)
        self._send((self.server.reply_to_trial if request.is_trial else self.server.reply)(request))

    def _send(self, reply):
        if reply is None:
            return  # The connection drops.
        if not isinstance(reply, Raw):
            reply = StandIn.says(reply if isinstance(reply, str) else json.dumps(reply))
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        with suppress(ConnectionError):
            self.send_response(reply.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(content), **reply.headers}
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def _running():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def judge_server(monkeypatch):
    monkeypatch.delenv("MARKBOOK_JUDGE_KEY", raising=False)
    with _running() as server:
        yield server


@pytest.fixture
def other_server():
    """One that must receive nothing."""
    with _running() as server:
        yield server
