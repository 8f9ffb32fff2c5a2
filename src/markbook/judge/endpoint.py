"""Requests to an OpenAI-compatible server, through the openai library, which retries and keeps the time limit.

Text goes to the address that the user gave and nowhere else, with no key but theirs. What a server says in an error
may quote an answer, so it is repeated only for a request that held nothing of the user's.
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
from markbook.judge.dialect import FOR_JSON, FOR_ONE_TOKEN, Dialect, Reply, read_reply
from markbook.judge.prompt import Completion, Failure, NoOpinion, Prompt
from markbook.notices import Notice, Remedy

_RETRIES = 2
_SMALLEST_CONTEXT = 500  # tokens
_GREETING: Prompt[Any] = Prompt("Reply with one word.", "Hello.", None, tokens=16, subject="", read=dict)
_BAD_KEY = re.compile(
    r"api[ _-]?key.{0,30}(not valid|invalid|expired)|(invalid|incorrect|valid|missing) api[ _-]?key"
)
_NO_SUCH_PATH = re.compile(r"(unexpected|unknown) (endpoint|path|route)")
_NO_SUCH_MODEL = re.compile(
    r"model_not_found|(invalid|unknown|no such|not a valid) model|is pinned to"
    r"|model\b[^\n]{0,200}?\b(not found|not exist)"
)
_FAILURES = {
    200: Failure.malformed,
    402: Failure.rate_limited,
    408: Failure.timed_out,
    429: Failure.rate_limited,
    504: Failure.timed_out,
}


class JudgeError(InputError):
    """The address, the key or the model's name is wrong, so no request can succeed."""


@dataclass(frozen=True)
class _Complaint:
    status: int
    words: str


class Endpoint:
    def __init__(self, url: str, model: str = "") -> None:
        self.url, self.model = _base_url(url), model.strip()
        self._key = os.environ.get("MARKBOOK_JUDGE_KEY", "").strip()
        if not re.fullmatch(r"[ -~]*", self._key):
            raise InputError(
                Notice(
                    "judge_key_form",
                    "MARKBOOK_JUDGE_KEY must hold only ASCII letters, digits and punctuation.",
                )
            )
        self._seconds = setting("MARKBOOK_JUDGE_TIMEOUT", 120, 0.01, 3600)
        self._dialects = {True: FOR_ONE_TOKEN, False: FOR_JSON}
        self._known: set[bool] = set()  # The dialects that have brought a reply.
        self._read_whole = 0, 0  # The characters and tokens of a prompt that is known to have fitted.
        self.has_replied = False

    @property
    def is_local(self) -> bool:
        """Ollama passes requests for a model tagged `cloud` on to its maker's servers."""
        return self._is_loopback and not re.search(r"[:-]cloud$", self.model, re.IGNORECASE)

    @property
    def is_exposed(self) -> bool:
        """Whether text crosses a network unencrypted."""
        return not self._is_loopback and urlsplit(self.url).scheme != "https"

    @property
    def _is_loopback(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        try:
            return host == "localhost" or ipaddress.ip_address(host).is_loopback
        except ValueError:
            return False

    @contextmanager
    def connected(self) -> Iterator[Any]:
        """A client for `complete`, which threads may share."""
        import openai

        try:
            http = openai.DefaultHttpxClient(
                follow_redirects=False,
                # A proxy from the environment can only pass an encrypted request on, but could read any other.
                trust_env=not (self.is_exposed or self._is_loopback),
                event_hooks={"request": [self._own_headers]},
            )
        except ValueError:
            raise JudgeError(
                Notice(
                    "judge_proxy",
                    "The proxy in HTTPS_PROXY or ALL_PROXY cannot be used. Its address must begin with http://, "
                    "https:// or socks5://.",
                )
            ) from None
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

    def models(self) -> list[str]:
        """The names that the server lists."""
        try:
            with self.connected() as client:
                body = _send(client.with_options(timeout=10, max_retries=0).get, "/models")
        except NoOpinion:
            raise self.unreachable() from None
        if isinstance(body, _Complaint):
            self._stop_if_hopeless(body)
            raise self._quoting(body)
        try:
            return sorted({str(one["id"])[:500] for one in (body["data"] or [])[:1000]})
        except (LookupError, TypeError):
            raise self._wrong_path() from None

    def complete(self, client: Any, prompt: Prompt[Any]) -> Completion:
        """Raises `NoOpinion` if this request failed, and `JudgeError` if every one would."""
        is_one_token = prompt.schema is None
        dialect = self._dialects[is_one_token]
        while True:
            reply = self._post(client, prompt, dialect)
            if isinstance(reply, _Complaint):
                dialect = self._after(reply, client, dialect, is_known=is_one_token in self._known)
            elif reply.was_thinking and not dialect.thinks:
                dialect = replace(dialect, thinks=True)
            else:
                self._dialects[is_one_token], self.has_replied = dialect, True
                self._known.add(is_one_token)
                if self._was_truncated(client, prompt, reply.prompt_tokens, dialect):
                    raise NoOpinion(Failure.past_context)
                return reply.completion

    def _post(self, client: Any, prompt: Prompt[Any], dialect: Dialect) -> Reply | _Complaint:
        request = {"model": self.model, "messages": prompt.messages, **dialect.keywords(prompt)}
        body = _send(client.post, "/chat/completions", body=request)
        return body if isinstance(body, _Complaint) else read_reply(body, prompt) or _Complaint(200, "")

    def _was_truncated(self, client: Any, prompt: Prompt[Any], tokens: int, dialect: Dialect) -> bool:
        """Some servers silently cut a prompt to fit. Their count of its tokens then stays put when it grows."""
        longest, most_tokens = self._read_whole
        if tokens < _SMALLEST_CONTEXT or (prompt.length <= longest and tokens <= most_tokens):
            return False

        def is_counted_alike(other: Prompt[Any]) -> bool:
            reply = self._post(client, replace(other, tokens=1), replace(dialect, thinks=False))
            return isinstance(reply, Reply) and reply.prompt_tokens == tokens

        if is_counted_alike(replace(prompt, material=prompt.material + " . ." * 4)):
            return not is_counted_alike(
                replace(_GREETING, schema=prompt.schema)
            )  # Or else it counts nothing.
        self._read_whole = max(longest, prompt.length), max(most_tokens, tokens)
        return False

    def _after(self, complaint: _Complaint, client: Any, dialect: Dialect, *, is_known: bool) -> Dialect:
        """The dialect to try next."""
        status = complaint.status
        if status in (400, 422, 500, 501) and (simpler := dialect.without(complaint.words.lower())):
            return simpler
        self._stop_if_hopeless(complaint)
        if status in (400, 422) and not is_known and (simpler := dialect.plainer()):
            return simpler
        failure = _FAILURES.get(status, Failure.server_error if status >= 500 else Failure.rejected)
        if not self.has_replied and (status == 500 or failure in (Failure.rejected, Failure.malformed)):
            # If the plainest request fails too, the fault is not in this one's text.
            if isinstance(
                greeted := self._post(client, _GREETING, Dialect(length_key=dialect.length_key)), _Complaint
            ):
                raise self._quoting(greeted)
            self.has_replied = True
        raise NoOpinion(failure)

    def _stop_if_hopeless(self, complaint: _Complaint) -> None:
        status, words = complaint.status, complaint.words.lower()
        # Later, a 403 is some hosts' way to refuse one text, and an error may quote an answer.
        if status == 401 or (not self.has_replied and (status == 403 or _BAD_KEY.search(words))):
            raise JudgeError(
                Notice(
                    "judge_key",
                    "The server at {url} refused access ({status}). Put a valid key in the variable "
                    "MARKBOOK_JUDGE_KEY before you start Markbook.",
                    url=self.url,
                    status=status,
                )
            )
        if 300 <= status < 400:
            raise JudgeError(
                Notice(
                    "judge_redirects",
                    "The server at {url} points to another address ({status}), and nothing was sent there.",
                    Remedy(
                        "Give that address with --judge, if you trust it.",
                        "Enter that address, if you trust it.",
                    ),
                    url=self.url,
                    status=status,
                )
            )
        if status in (400, 404, 422, 500) and not self.has_replied and _NO_SUCH_MODEL.search(words):
            raise JudgeError(
                Notice(
                    "judge_model_unknown",
                    "The server at {url} has no model '{model}'.",
                    Remedy(
                        "Give --judge-model a name that it lists.", "Choose one of the models that it lists."
                    ),
                    url=self.url,
                    model=self.model,
                )
            )
        if status in (404, 405) or (not self.has_replied and _NO_SUCH_PATH.search(words)):
            raise self._wrong_path()

    def _quoting(self, complaint: _Complaint) -> JudgeError:
        if complaint.status == 200:
            return self._wrong_path()
        words = complaint.words.replace(self._key, "…") if self._key else complaint.words
        return JudgeError(
            Notice(
                "judge_rejects_all",
                "The server at {url} rejects even the simplest request ({status}). It says: {words}",
                url=self.url,
                status=complaint.status,
                words="".join(filter(str.isprintable, words[:300])),
            )
        )

    def _wrong_path(self) -> JudgeError:
        return JudgeError(
            Notice(
                "judge_path",
                "No language model of that name answers at {url}. A server's base URL usually ends in /v1.",
                Remedy("Check --judge and --judge-model.", "Check the address and the model."),
                url=self.url,
            )
        )

    def unreachable(self) -> JudgeError:
        return JudgeError(
            Notice(
                "judge_unreachable",
                "The server at {url} cannot be reached. Check the address, and that its server is running.",
                url=self.url,
            )
        )


def _send(method: Any, path: str, **keywords: Any) -> Any:
    """The reply's JSON, or a complaint. Some servers send an error as a success."""
    import openai

    try:
        body = json.loads(method(path, cast_to=bytes, **keywords))
    except openai.APITimeoutError:
        raise NoOpinion(Failure.timed_out) from None
    except openai.APIConnectionError:
        raise NoOpinion(Failure.unreachable) from None
    except openai.APIStatusError as error:
        return _Complaint(error.status_code, _words(error.body))
    except (ValueError, RecursionError):
        return _Complaint(200, "")
    if isinstance(body, dict) and (fault := body.get("error")) and not body.get("choices"):
        code = fault.get("code") if isinstance(fault, dict) else None
        return _Complaint(code if isinstance(code, int) and code >= 400 else 400, _words(fault))
    return body


def _words(error: object) -> str:
    """The texts in an error, however they are nested."""
    if isinstance(error, dict | list):
        return " ".join(filter(None, map(_words, error.values() if isinstance(error, dict) else error)))[
            :2000
        ]
    return error[:2000] if isinstance(error, str) else ""


def _base_url(url: str) -> str:
    """The messages leave the URL out, since a wrong one may hold a key."""
    url = url.strip()
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not re.fullmatch(r"[!-~]+", url):
        raise InputError(
            Notice(
                "judge_url",
                "The language model's address is a server's base URL, such as http://localhost:11434/v1 for Ollama.",
                Remedy(command="Give one with --judge."),
            )
        )
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise InputError(
            Notice(
                "judge_url_secret",
                "The judge's URL may hold no password, '?' or '#'. A key goes in the variable MARKBOOK_JUDGE_KEY.",
            )
        )
    return parts.geturl().rstrip("/").removesuffix("/chat/completions")


def setting(variable: str, default: float, least: float, most: float) -> float:
    try:
        if least <= (value := float(os.environ.get(variable) or default)) <= most:
            return value
    except ValueError:
        pass
    raise InputError(
        Notice(
            "variable_range",
            "{variable} must hold a number from {least:g} to {most:g}.",
            variable=variable,
            least=least,
            most=most,
        )
    )
