"""Asking the judge about many answers or questions: the cache first, then the notice, then requests side by side."""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any, Generic

from markbook.errors import InputError
from markbook.judge import trial
from markbook.judge.cache import load_reply, reply_path, store_reply, trial_path
from markbook.judge.difficulty import difficulty_prompt
from markbook.judge.endpoint import Endpoint, JudgeError, setting
from markbook.judge.marking import JudgeMark, brief_of, mark
from markbook.judge.prompt import (
    LONGEST_PROMPT,
    Ask,
    Completion,
    Enquiry,
    Failure,
    Json,
    NoOpinion,
    Prompt,
    Value,
    interpret,
)
from markbook.notices import Notice, Phrase, Remedy
from markbook.progress import progress
from markbook.tables.questions import Question

# After so many failures in a row, the rest are not sent.
_PATIENCE, _PATIENCE_BEFORE_A_REPLY = 20, 5

TWO_OPINIONS = Notice(
    "two_opinions",
    "Give one second opinion: either a column or a language model.",
    Remedy("Give --opinion or --judge, not both."),
)

Pair = tuple[Question, str]  # A question, and an answer to it.


@dataclass(frozen=True)
class JudgeReplies(Generic[Value]):
    opinions: list[Value | None]  # One for each input.
    summary: dict[str, Any]
    warnings: list[str]


@dataclass(frozen=True)
class Sample:
    """One reply, and the time that the answers which have none would take."""

    question: Question
    answer: str
    mark: JudgeMark
    seconds: float


class _Unasked(Exception):
    def __init__(self, prompts: dict[Path, Prompt[Any]]) -> None:
        self.prompts = prompts  # By their places in the cache.


class Judge:
    """Nothing is sent until a method that asks is called. Several threads may call them at once."""

    def __init__(self, url: str, model: str) -> None:
        self._endpoint = Endpoint(url, model)
        self.url, self.model, self.is_local = (
            self._endpoint.url,
            self._endpoint.model,
            self._endpoint.is_local,
        )
        if not self.model or not self.model.isprintable():
            remedy = Remedy("Name it with --judge-model, as its server lists it.", "Choose one.")
            raise InputError(Notice("judge_model_missing", "Name the language model to ask.", remedy))
        # On this computer, requests side by side would only wait, and push each other out of the server's cache.
        self._at_once = int(setting("MARKBOOK_JUDGE_REQUESTS", 1 if self.is_local else 4, 1, 64))
        self._places = threading.Semaphore(self._at_once)
        self._failures_in_a_row = 0
        chosen = load_reply(trial_path(self.url, self.model))
        self._way = chosen.text if chosen and chosen.text in trial.WAYS else None

    @property
    def identity(self) -> str:
        """Names the model and the way in which it is asked, wherever it runs. Its record is kept under this."""
        return f"{self.model} {self.way}"

    @property
    def way(self) -> str:
        return self._way or trial.FULL

    @property
    def destination(self) -> Notice:
        """Where text goes, for a sentence."""
        names = {"model": self.model, "url": self.url}
        if self.is_local:
            return Notice("judge_here", "the model {model} at {url} (on this computer)", **names)
        if self._endpoint.is_exposed:
            return Notice(
                "judge_exposed", "the model {model} at {url} (outside this computer, unencrypted)", **names
            )
        return Notice("judge_elsewhere", "the model {model} at {url} (outside this computer)", **names)

    def mark(
        self, answers: Iterable[Pair], *, quiet: bool = False, send: bool = True, again: bool = False
    ) -> JudgeReplies[JudgeMark]:
        """An opinion of each answer. Without `send`, only those in the cache; with `again`, no failure from it."""
        pairs = list(answers)
        if send and self._way is None and (notice := self.notice(pairs)):
            if not quiet:
                print(notice, file=sys.stderr, flush=True)
            self._hold_trial()
            return self._consult(self._enquiries(pairs), None, no_opinion_on_answers, quiet, send, again)
        return self._consult(
            self._enquiries(pairs), self._answers_notice, no_opinion_on_answers, quiet, send, again
        )

    def estimate(
        self, questions: Iterable[Question], students: str = "", *, quiet: bool = False, send: bool = True
    ) -> JudgeReplies[float]:
        """Each question's difficulty: 1 less the share of the described `students` who would be right."""
        enquiries = [partial(_just, difficulty_prompt(one, students)) for one in questions]
        return self._consult(enquiries, self._questions_notice, _no_opinion_on_questions, quiet, send)

    def ask(self, instructions: str, material: str, schema: Json, *, tokens: int = 1500) -> Json:
        """One JSON object with some of the schema's keys. Its values are unchecked, as a server may ignore a schema.

        It is cached under `material`, which must hold no student's text. `JudgeError` says why there is none.
        """
        enquiry = partial(_just, Prompt(instructions, material, schema, tokens, subject=material, read=dict))
        replies = self._consult([enquiry], None, _no_opinion_on_questions, quiet=True, send=True, again=True)
        if replies.opinions[0] is None:
            raise _no_reply(Failure[next(iter(replies.summary["failed"]))])
        return replies.opinions[0]

    def notice(self, answers: Iterable[Pair]) -> str:
        """What `mark` would send, and where. Empty if it would send nothing."""
        unasked = self._unasked(list(answers))
        return self._answers_notice(len(unasked)) if unasked else ""

    def sample(self, answers: Iterable[Pair]) -> Sample:
        """Time two answers to one question, since the server's cache speeds the second. Neither reply is kept.

        Students' answers are used only if they stay on this computer.
        """
        self._hold_trial()
        waiting = self._unasked(list(answers))
        own = [pair for pair in waiting if pair[0] == waiting[0][0]] if self.is_local else []
        own.sort(key=lambda pair: len(pair[1]))
        pairs = (
            own[len(own) // 2 - 1 :][:2]
            if len(own) > 1
            else [(trial.QUESTION, one) for one in trial.ANSWERS][:2]
        )
        known: dict[Path, Any] = {}
        seconds, enquiries = [0.0, 0.0], self._enquiries(pairs)
        look_up = partial(self._recall, known, lambda *_: None)
        with self._endpoint.connected() as client:
            while lacks := [
                (at, lack)
                for at, one in enumerate(enquiries)
                if isinstance(lack := _outcome(one, look_up), _Unasked)
            ]:
                for at, lack in lacks:
                    start = time.monotonic()
                    for path, prompt in lack.prompts.items():
                        known[path] = _outcome(partial(_just, prompt), partial(self._ask_afresh, client))
                    seconds[at] += time.monotonic() - start
        if isinstance(outcome := _outcome(enquiries[1], look_up), Failure):
            raise self._endpoint.unreachable() if outcome is Failure.unreachable else _no_reply(outcome)
        questions = len({question for question, _ in waiting})
        total = questions * max(seconds) + (len(waiting) - questions) * seconds[1]
        return Sample(*pairs[1], outcome, total / self._at_once)

    def _answers_notice(self, number: int) -> Notice:
        return Notice(
            "judge_sends_answers",
            "Markbook will send answers to {destination}: {number:,} in all, each in one request or a few very short "
            "ones. Each goes with its question and its mark scheme or references, and without name or id.",
            number=number,
            destination=self.destination,
        )

    def _questions_notice(self, number: int) -> Notice:
        return Notice(
            "judge_sends_questions",
            "Markbook will send questions to {destination}: {number:,} in all. Each request holds one, with its "
            "course and its answers.",
            number=number,
            destination=self.destination,
        )

    def _hold_trial(self) -> None:
        if self._way is None:
            with self._endpoint.connected() as client:
                way = _outcome(trial.choose_way, partial(self._ask_afresh, client))
            self._way = trial.FULL if isinstance(way, Failure) else way
            if not isinstance(way, Failure):
                store_reply(trial_path(self.url, self.model), Completion(way, "stop"), is_usable=True)

    def _enquiries(self, pairs: Sequence[Pair]) -> list[Enquiry[JudgeMark]]:
        brief = cache(brief_of)
        return [partial(mark, trial.WAYS[self.way], brief(question), answer) for question, answer in pairs]

    def _unasked(self, pairs: Sequence[Pair]) -> list[Pair]:
        """One of each that would be sent."""
        recall = partial(self._recall, {}, _cached)
        outcomes = [_outcome(one, recall) for one in self._enquiries(pairs)]
        lacking = zip(outcomes, pairs, strict=True)
        return list(
            {min(lack.prompts): pair for lack, pair in lacking if isinstance(lack, _Unasked)}.values()
        )

    def _recall(
        self,
        known: dict[Path, Any],
        find: Callable[[Path, Prompt[Any]], Any],
        prompts: Sequence[Prompt[Value]],
    ) -> list[Value]:
        """From `known`, or else from `find` into it."""
        if any(prompt.length > LONGEST_PROMPT for prompt in prompts):
            raise NoOpinion(Failure.too_long)
        placed = [(reply_path(self.url, self.model, prompt), prompt) for prompt in prompts]
        for path, prompt in placed:
            if path not in known and (outcome := find(path, prompt)) is not None:
                known[path] = outcome
        if lacking := {path: prompt for path, prompt in placed if path not in known}:
            raise _Unasked(lacking)
        return [_usable(known[path]) for path, _ in placed]

    def _ask_afresh(self, client: Any, prompts: Sequence[Prompt[Value]]) -> list[Value]:
        return [_usable(interpret(prompt, self._endpoint.complete(client, prompt))) for prompt in prompts]

    def _consult(
        self,
        enquiries: Sequence[Enquiry[Value]],
        notice: Callable[[int], Notice] | None,
        warning: Callable[[Counter[Failure], int], Notice],
        quiet: bool,
        send: bool,
        again: bool = False,
    ) -> JudgeReplies[Value]:
        """In rounds: all first requests, and then those that follow from them. Like prompts then stay together."""
        known: dict[Path, Any] = {}
        asked: dict[Path, Any] = {}
        while True:
            outcomes = [
                _outcome(enquiry, partial(self._recall, known, _cached_if_usable if again else _cached))
                for enquiry in enquiries
            ]
            lacks = [one.prompts for one in outcomes if isinstance(one, _Unasked)]
            if not (lacks and send):
                break
            if notice and not (quiet or asked):
                print(notice(len(set(map(min, lacks)))), file=sys.stderr, flush=True)
            prompts = {path: prompt for lack in lacks for path, prompt in lack.items()}
            with (
                nullcontext(lambda _: None)
                if quiet
                else progress(Phrase("Asking the language model"), len(prompts)) as advance
            ):
                for path, outcome in self._ask_all(prompts, is_known=bool(known)):
                    known[path] = asked[path] = outcome
                    advance(1)
        failures = Counter(outcome for outcome in outcomes if isinstance(outcome, Failure))
        summary = {
            "url": self.url,
            "model": self.model,
            "requests": sum(outcome is not Failure.not_sent for outcome in asked.values()),
            "cached": len(known) - len(asked),
            "failed": {failure.name: failures[failure] for failure in Failure if failure in failures},
        }
        opinions = [None if isinstance(outcome, Failure | _Unasked) else outcome for outcome in outcomes]
        return JudgeReplies(opinions, summary, [warning(failures, len(outcomes))] if failures else [])

    def _ask_all(self, prompts: dict[Path, Prompt[Any]], *, is_known: bool) -> Iterator[tuple[Path, Any]]:
        """The first goes alone: it finds a wrong key or name, and what the server takes, with one text."""
        endpoint, stopped = self._endpoint, threading.Event()

        def ask(path: Path) -> tuple[Path, Any]:
            with self._places:
                if stopped.is_set():
                    return path, Failure.not_sent
                try:
                    completion = endpoint.complete(client, prompts[path])
                    outcome = interpret(prompts[path], completion)
                    store_reply(path, completion, is_usable=not isinstance(outcome, Failure))
                except NoOpinion as error:
                    outcome = error.failure
                except JudgeError:
                    stopped.set()
                    raise
                self._failures_in_a_row = self._failures_in_a_row + 1 if isinstance(outcome, Failure) else 0
                if self._failures_in_a_row >= (
                    _PATIENCE if endpoint.has_replied or is_known else _PATIENCE_BEFORE_A_REPLY
                ):
                    stopped.set()
                return path, outcome

        first, *others = prompts
        # Unlike an executor's, this pool's threads do not hold up Ctrl+C until their requests end.
        with endpoint.connected() as client, ThreadPool(self._at_once) as pool:
            try:
                _, outcome = ask(first)
                if outcome is Failure.unreachable and not (is_known or endpoint.has_replied):
                    raise endpoint.unreachable()
                yield first, outcome
                yield from pool.imap_unordered(ask, others)
            finally:
                stopped.set()


def judge_of(url: str | None, model: str | None) -> Judge | None:
    """The judge that `--judge` and `--judge-model` name. There is none by default."""
    if url is None and model is None:
        return None
    if url is None:
        remedy = Remedy("Give its server's base URL with --judge.", "Enter its server's address.")
        raise InputError(Notice("judge_url_missing", "The language model needs an address.", remedy))
    return Judge(url, model or "")


def models_at(url: str) -> list[str]:
    """The models that a server lists."""
    return Endpoint(url).models()


def no_opinion_on_answers(failures: Counter[Failure], total: int) -> Notice:
    return Notice(
        "judge_no_opinion_on_answers",
        "The language model gave no opinion on {number:,} of {total:,} answers, so Markbook's own model was used "
        "for those. {cause}",
        number=failures.total(),
        total=total,
        cause=_commonest(failures),
    )


def _no_opinion_on_questions(failures: Counter[Failure], total: int) -> Notice:
    return Notice(
        "judge_no_opinion_on_questions",
        "The language model gave no opinion on {number:,} of {total:,} questions, so Markbook's own model was used "
        "for those. {cause}",
        number=failures.total(),
        total=total,
        cause=_commonest(failures),
    )


def _commonest(failures: Counter[Failure]) -> Notice:
    return max(failures, key=lambda one: (one is not Failure.not_sent, failures[one])).value


def _no_reply(failure: Failure) -> JudgeError:
    return JudgeError(
        Notice("judge_no_reply", "The language model gave no usable reply. {cause}", cause=failure.value)
    )


def _cached(path: Path, prompt: Prompt[Value]) -> Value | Failure | None:
    completion = load_reply(path)
    return interpret(prompt, completion) if completion else None


def _cached_if_usable(path: Path, prompt: Prompt[Value]) -> Value | None:
    outcome = _cached(path, prompt)
    return None if isinstance(outcome, Failure) else outcome


def _just(prompt: Prompt[Value], ask: Ask) -> Value:
    return ask([prompt])[0]


def _usable(outcome: Value | Failure) -> Value:
    if isinstance(outcome, Failure):
        raise NoOpinion(outcome)
    return outcome


def _outcome(enquiry: Enquiry[Any], ask: Ask) -> Any:
    """Its value, its `Failure`, or the replies that it lacks."""
    try:
        return enquiry(ask)
    except NoOpinion as error:
        return error.failure
    except _Unasked as lack:
        return lack.with_traceback(None)
