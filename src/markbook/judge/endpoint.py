"""Requests to an OpenAI-compatible server, through the openai library, which retries and keeps the time limit.

Text goes to the address that the user gave and nowhere else, with no key but theirs. What a server says in an error
is never repeated, as it may quote the key or an answer.
"""

import ipaddress
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

from markbook.errors import InputError
from markbook.judge.prompt import Completion, Failure, Json, NoOpinion, Prompt

_RETRIES = 2
_TOKENS_TO_THINK = 8_000
_LONGEST_REPLY = 100_000  # characters
_FORMAT_WORDS = re.compile(r"response_format|json_schema|json_object|structured|grammar|guided|json mode")
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such|not a valid) model|is pinned to"
    r"|model\b[^\n]{0,200}?\b(not found|not exist)"
)


class JudgeError(InputError):
    """The address, the key or the model's name is wrong, so no request can succeed."""


@dataclass(frozen=True)
class Dialect:
    """The optional parts of a request that a server takes. They are learnt from what it rejects."""

    response_format: str | None = "json_schema"
    length_key: str | None = (
        "max_tokens"  # Ollama knows only this one, and OpenAI's reasoning models refuse it.
    )
    temperature: bool = True
    store: bool = True
    thinks: bool = False

    def keywords(self, prompt: Prompt[Any]) -> Json:
        keywords: Json = {}
        if self.response_format:
            keywords["response_format"] = {"type": self.response_format}
        if self.response_format == "json_schema":
            keywords["response_format"]["json_schema"] = {
                "name": "reply",
                "strict": True,
                "schema": prompt.schema,
            }
        if self.length_key:
            keywords[self.length_key] = prompt.tokens + _TOKENS_TO_THINK * self.thinks
        if self.temperature:
            keywords["temperature"] = 0
        if self.store:
            keywords["store"] = False  # Left out, an OpenAI project's own setting may keep the text.
        return keywords

    def without(self, complaint: str) -> "Dialect | None":
        """The next to try, if the server named a part of this one."""
        if self.response_format and _FORMAT_WORDS.search(complaint):
            return replace(
                self, response_format="json_object" if self.response_format == "json_schema" else None
            )
        if self.length_key == "max_tokens" and self.length_key in complaint:
            return replace(self, length_key="max_completion_tokens", thinks=True)
        if self.length_key and self.length_key in complaint:
            return replace(self, length_key=None)
        if self.temperature and "temperature" in complaint:
            return replace(self, temperature=False)
        return replace(self, store=False) if self.store and re.search(r"\bstore\b", complaint) else None


class Endpoint:
    def __init__(self, url: str, model: str) -> None:
        self.url, self.model = _base_url(url), model.strip()
        if not self.model or not self.model.isprintable():
            raise InputError("Name the judge's model with --judge-model, as its server lists it.")
        self._key = os.environ.get("MARKBOOK_JUDGE_KEY", "").strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise InputError("MARKBOOK_JUDGE_KEY must hold only ASCII letters, digits and punctuation.")
        self._seconds = setting("MARKBOOK_JUDGE_TIMEOUT", 120, 0.01, 3600)
        self._dialect = Dialect()
        self.has_replied = False

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False

    @property
    def is_encrypted(self) -> bool:
        return urlsplit(self.url).scheme == "https"

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """A client for `complete`, which threads may share."""
        import openai

        http = openai.DefaultHttpxClient(
            follow_redirects=False,
            # A proxy from the environment can only pass an encrypted request on, but could read any other.
            trust_env=self.is_encrypted and not self.is_local,
            event_hooks={"request": [self._own_headers]},
        )
        timeout = openai.Timeout(self._seconds, connect=min(10, self._seconds))
        with openai.OpenAI(
            base_url=self.url, api_key="unused", http_client=http, timeout=timeout, max_retries=_RETRIES
        ) as client:
            yield client

    def _own_headers(self, request: Any) -> None:
        """The library adds keys, account ids and any other headers that it finds in OPENAI_ variables."""
        request.headers.clear()
        request.headers.update(
            {
                "Host": request.url.netloc.decode(),
                "User-Agent": "markbook",
                "Accept": "application/json",
                "Content-Type": "application/json",
                "Content-Length": str(len(request.content)),
                **({"Authorization": f"Bearer {self._key}"} if self._key else {}),
            }
        )

    def complete(self, client: Any, prompt: Prompt[Any]) -> Completion:
        """Raises `NoOpinion` if this request failed, and `JudgeError` if every one would."""
        import openai

        dialect = self._dialect
        while True:
            request = {"model": self.model, "messages": prompt.messages, **dialect.keywords(prompt)}
            try:
                body = client.post("/chat/completions", body=request, cast_to=bytes)
            except openai.APITimeoutError:
                raise NoOpinion(Failure.timed_out) from None
            except openai.APIConnectionError:
                raise NoOpinion(Failure.unreachable) from None
            except openai.APIStatusError as error:
                status, complaint = error.status_code, str(error.body)[:2000].lower()
            else:
                completion, was_thinking = _completion(body)
                if was_thinking and not dialect.thinks:
                    dialect = replace(dialect, thinks=True)
                    continue
                self._dialect, self.has_replied = dialect, True
                return completion
            dialect = self._after_error(status, complaint, dialect)

    def _after_error(self, status: int, complaint: str, dialect: Dialect) -> Dialect:
        # Later, a 403 is some hosts' way to refuse one text.
        if status == 401 or (status == 403 and not self.has_replied):
            advice = (
                "Check the key in MARKBOOK_JUDGE_KEY" if self._key else "Put its key in MARKBOOK_JUDGE_KEY"
            )
            raise JudgeError(f"The judge at {self.url} refused access ({status}). {advice}.")
        if status < 400:
            raise JudgeError(
                f"The judge at {self.url} points to another address ({status}), and nothing was sent there. "
                "Give that address with --judge, if you trust it."
            )
        if status in (400, 422, 500, 501) and (simpler := dialect.without(complaint)):
            return simpler
        if status in (400, 404, 422, 500) and not self.has_replied and _NO_SUCH_MODEL.search(complaint):
            raise JudgeError(
                f"The judge at {self.url} has no model '{self.model}'. Give --judge-model a name that it lists."
            )
        if status in (404, 405):
            raise JudgeError(
                f"Nothing at {self.url} answers for the model '{self.model}' ({status}). Check --judge-model, "
                "and that --judge is the server's base URL, which usually ends in /v1."
            )
        if status in (400, 422) and not self.has_replied and (dialect.response_format or dialect.store):
            return replace(dialect, response_format=None, store=False)
        if status in (402, 429):
            raise NoOpinion(Failure.rate_limited)
        if status in (408, 504):
            raise NoOpinion(Failure.timed_out)
        raise NoOpinion(Failure.server_error if status >= 500 else Failure.rejected)


def _completion(body: bytes) -> tuple[Completion, bool]:
    """And whether the model used up its room on thinking, before it began to reply."""
    try:
        choice = json.loads(body)["choices"][0]
        message, reason = choice["message"], choice.get("finish_reason")
        text = message.get("content") or ""
        is_thought = not text.strip() or "<think>" in text
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NoOpinion(Failure.malformed) from None
    if message.get("refusal") or reason == "content_filter":
        return Completion("", "refusal"), False
    if reason == "length" or len(text) > _LONGEST_REPLY:
        return Completion("", "length"), is_thought
    return Completion(text, "stop"), False


def _base_url(url: str) -> str:
    """The messages leave the URL out, since a wrong one may hold a key."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not re.fullmatch(r"[!-~]+", url):
        raise InputError("--judge takes a server's base URL, such as http://localhost:11434/v1 for Ollama.")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(
            "The judge's URL may hold no password, '?' or '#'. A key goes in the variable MARKBOOK_JUDGE_KEY."
        )
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def setting(variable: str, default: float, least: float, most: float) -> float:
    try:
        if least <= (value := float(os.environ.get(variable) or default)) <= most:
            return value
    except ValueError:
        pass
    raise InputError(f"{variable} must be a number from {least:g} to {most:g}.")
