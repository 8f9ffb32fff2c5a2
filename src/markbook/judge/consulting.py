"""Asking the judge about many answers or questions: the cache first, then the notice, then requests side by side."""

import sys
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, Generic

from markbook.errors import InputError
from markbook.judge.cache import load_reply, reply_path, store_reply
from markbook.judge.difficulty import difficulty_prompt
from markbook.judge.endpoint import Endpoint, JudgeError, setting
from markbook.judge.marking import JudgeMark, marking_prompt
from markbook.judge.prompt import LONGEST_PROMPT, Failure, Json, NoOpinion, Prompt, Value, interpret
from markbook.progress import progress
from markbook.tables.questions import Question
from markbook.tables.wording import count

# After so many requests in a row without a reply, the rest are not sent.
_PATIENCE, _PATIENCE_BEFORE_A_REPLY = 20, 5

_SENT = {
    "answer": "Each holds a question, its mark scheme or references, and one student's answer, without name or id.",
    "question": "Each holds one question, with its course and its answers.",
}


@dataclass(frozen=True)
class JudgeReplies(Generic[Value]):
    opinions: list[Value | None]  # One for each input.
    summary: dict[str, Any]
    warnings: list[str]


class Judge:
    """Nothing is sent until `mark` or `estimate` is called. Several threads may call them at once."""

    def __init__(self, url: str, model: str) -> None:
        self._endpoint = Endpoint(url, model)
        self.url, self.model = self._endpoint.url, self._endpoint.model
        self._at_once = int(setting("MARKBOOK_JUDGE_REQUESTS", 4, 1, 64))
        self._places = threading.Semaphore(self._at_once)

    @property
    def destination(self) -> str:
        """Where text goes, for a sentence."""
        if self._endpoint.is_local:
            place = "on this computer"
        else:
            place = "outside this computer" + ("" if self._endpoint.is_encrypted else ", unencrypted")
        return f"the model {self.model} at {self.url} ({place})"

    def mark(
        self, answers: Iterable[tuple[Question, str]], *, quiet: bool = False, send: bool = True
    ) -> JudgeReplies[JudgeMark]:
        """An opinion of each (question, answer). Without `send`, only those that are in the cache."""
        return self._consult([marking_prompt(*pair) for pair in answers], "answer", quiet, send)

    def estimate(
        self, questions: Iterable[Question], students: str = "", *, quiet: bool = False, send: bool = True
    ) -> JudgeReplies[float]:
        """Each question's difficulty: 1 less the share of the described `students` who would be right."""
        return self._consult([difficulty_prompt(one, students) for one in questions], "question", quiet, send)

    def ask(self, instructions: str, material: str, schema: Json, *, tokens: int = 1500) -> Json:
        """One JSON object with some of the schema's keys. Its values are unchecked, as a server may ignore a schema.

        It is cached under `material`, which must hold no student's text. `JudgeError` says why there is none.
        """
        prompt = Prompt(instructions, material, schema, tokens, subject=material, read=dict)
        replies = self._consult([prompt], "question", quiet=True, send=True)
        if replies.opinions[0] is None:
            [cause] = replies.summary["failed"]
            raise JudgeError(f"The judge gave no reply ({Failure[cause].value}).")
        return replies.opinions[0]

    @property
    def identity(self) -> str:
        """Names the model and the way in which it is asked, wherever it runs. Its record is kept under this."""
        return f"{self.model} full-1"

    def notice(self, answers: Iterable[tuple[Question, str]]) -> str:
        """What `mark` would send, and where. Empty if it would send nothing."""
        _, _, unasked = self._look_up([marking_prompt(*pair) for pair in answers])
        return self._notice(len(unasked), "answer") if unasked else ""

    def _notice(self, requests: int, noun: str) -> str:
        return f"Markbook will send about {count(requests, 'request')} to {self.destination}. {_SENT[noun]}"

    def _look_up(self, prompts: Sequence[Any]) -> tuple[list[Any], dict[Path, Any], dict[Path, Prompt[Any]]]:
        """Each prompt's place in the cache, or else its outcome; the cached outcomes; and the prompts without one."""
        places, cached, unasked = [], {}, {}
        for prompt in prompts:
            if not isinstance(prompt, Prompt):
                places.append(prompt)
            elif len(prompt.instructions) + len(prompt.material) > LONGEST_PROMPT:
                places.append(Failure.too_long)
            else:
                places.append(path := reply_path(self.url, self.model, prompt))
                if path in cached or path in unasked:
                    continue
                if completion := load_reply(path):
                    cached[path] = interpret(prompt, completion)
                else:
                    unasked[path] = prompt
        return places, cached, unasked

    def _consult(self, prompts: Sequence[Any], noun: str, quiet: bool, send: bool) -> JudgeReplies[Any]:
        places, cached, unasked = self._look_up(prompts)
        asked: dict[Path, Any] = {}
        if unasked and send:
            if not quiet:
                print(self._notice(len(unasked), noun), file=sys.stderr, flush=True)
            bar = nullcontext(lambda _: None) if quiet else progress("Asking the judge", len(unasked))
            with bar as advance:
                for path, outcome in self._ask_all(unasked, is_known=bool(cached)):
                    asked[path] = outcome
                    advance(1)
        known = cached | asked
        outcomes = [known.get(place) if isinstance(place, Path) else place for place in places]
        failures = Counter(outcome for outcome in outcomes if isinstance(outcome, Failure))
        failed = {failure: failures[failure] for failure in Failure if failure in failures}
        reasons = "; ".join(f"{number:,} {failure.value}" for failure, number in failed.items())
        warning = (
            f"The judge gave no opinion on {failures.total():,} of {count(len(outcomes), noun)} ({reasons}). "
            "Markbook's own model was used for those."
        )
        summary = {
            "url": self.url,
            "model": self.model,
            "requests": sum(outcome is not Failure.not_sent for outcome in asked.values()),
            "cached": len(cached),
            "failed": {failure.name: number for failure, number in failed.items()},
        }
        opinions = [None if isinstance(outcome, Failure) else outcome for outcome in outcomes]
        return JudgeReplies(opinions, summary, [warning] if failed else [])

    def _ask_all(self, prompts: dict[Path, Prompt[Any]], *, is_known: bool) -> Iterator[tuple[Path, Any]]:
        """The first goes alone: it finds a wrong key or name, and what the server takes, with one text."""
        endpoint, stopped, silences = self._endpoint, threading.Event(), 0

        def ask(path: Path) -> tuple[Path, Any]:
            nonlocal silences
            with self._places:
                if stopped.is_set():
                    return path, Failure.not_sent
                try:
                    completion = endpoint.complete(client, prompts[path])
                except NoOpinion as error:
                    silences += 1
                    if silences >= (
                        _PATIENCE if endpoint.has_replied or is_known else _PATIENCE_BEFORE_A_REPLY
                    ):
                        stopped.set()
                    return path, error.failure
                except JudgeError:
                    stopped.set()
                    raise
            silences = 0
            outcome = interpret(prompts[path], completion)
            store_reply(path, completion, is_usable=not isinstance(outcome, Failure))
            return path, outcome

        paths = list(prompts)
        # Unlike an executor's, this pool's threads do not hold up Ctrl+C until their requests end.
        with endpoint.connected() as client, ThreadPool(self._at_once) as pool:
            try:
                if not endpoint.has_replied:
                    path, outcome = ask(paths.pop(0))
                    if outcome is Failure.unreachable and not is_known:
                        raise JudgeError(
                            f"The judge at {self.url} cannot be reached. Check the address, and that its server "
                            "is running."
                        )
                    yield path, outcome
                yield from pool.imap_unordered(ask, paths)
            finally:
                stopped.set()


def judge_of(url: str | None, model: str | None) -> Judge | None:
    """The judge that `--judge` and `--judge-model` name. There is none by default."""
    if url is None and model is None:
        return None
    if url is None:
        raise InputError("--judge-model needs --judge, the base URL of the model's server.")
    return Judge(url, model or "")
