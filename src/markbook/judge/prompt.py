"""What is asked in one request, what comes back, and the ways in which that can fail."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from typing import Any, Generic, TypeVar

from markbook.notices import Notice, Remedy

Value = TypeVar("Value")
Json = dict[str, Any]

LONGEST_PROMPT = 40_000  # characters
_MOST_BRACES = 50  # Places in a reply where the object may begin.


class Failure(Enum):
    """Why there is no opinion. The names are keys of the summary."""

    refused = Notice("judge_refused", "The model declined to reply.")
    cut_off = Notice("judge_cut_off", "The model's replies ran past their limit of length.")
    malformed = Notice("judge_malformed", "The replies were not in the form asked for. Try a larger model.")
    unsupported = Notice("judge_unsupported", "The model gave marks for words that are not in the answer.")
    too_long = Notice("judge_too_long", "The text is too long to send.")
    past_context = Notice(
        "judge_past_context",
        "The server dropped a part of the text. Raise the model's context length in the server's settings.",
    )
    timed_out = Notice(
        "judge_timed_out",
        "The server took too long.",
        Remedy("Raise MARKBOOK_JUDGE_TIMEOUT, or try a smaller model.", "Try a smaller model."),
    )
    rate_limited = Notice("judge_rate_limited", "The server's rate limit or quota was reached.")
    rejected = Notice("judge_rejected", "The server rejected the requests.")
    server_error = Notice("judge_server_error", "The server reported a fault of its own.")
    unreachable = Notice(
        "judge_connection_lost", "The server could not be reached. Check that it is running."
    )
    not_sent = Notice("judge_not_sent", "The requests kept failing, so the rest were not sent.")


class NoOpinion(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.value)
        self.failure = failure


@dataclass(frozen=True)
class Prompt(Generic[Value]):
    instructions: str  # The teacher's text and ours. A student's is never part of it.
    material: str
    schema: Json | None  # Without one, the reply is one token, and `read` is given the chance of each.
    tokens: int  # Room for the reply.
    subject: str  # The reply is filed under this text, and is removed with it.
    read: Callable[[Json], Value]  # May raise `NoOpinion`.

    @property
    def messages(self) -> list[Json]:
        return [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.material}]

    @property
    def length(self) -> int:
        return len(self.instructions) + len(self.material)


Ask = Callable[
    [Sequence[Prompt[Any]]], list[Any]
]  # What each prompt reads in its reply. May raise `NoOpinion`.
# The requests about one answer or question. Later ones may depend on earlier ones.
Enquiry = Callable[[Ask], Value]


@dataclass(frozen=True)
class Completion:
    text: str  # For one token, a JSON object of the likeliest tokens' chances.
    ending: str  # "stop", "length" or "refusal"


def interpret(prompt: Prompt[Value], completion: Completion) -> Value | Failure:
    if completion.ending != "stop":
        return Failure.cut_off if completion.ending == "length" else Failure.refused
    try:
        if prompt.schema is None:
            return prompt.read(json.loads(completion.text))
        return prompt.read(_object_in(completion.text, prompt.schema["required"]))
    except NoOpinion as error:
        return error.failure


def _object_in(text: str, keys: list[str]) -> Json:
    """Without structured output, a model puts its JSON in a code fence, or after its thoughts.

    Two different objects are no reply: one may be a student's, which the model repeated.
    """
    text, found = text.rpartition("</think>")[2], []
    for brace in islice(re.finditer("{", text), _MOST_BRACES):
        try:
            value, _ = json.JSONDecoder(strict=False).raw_decode(text, brace.start())
        except (ValueError, RecursionError):
            continue
        if value.keys() & keys and value not in found:
            found.append(value)
    if len(found) != 1:
        raise NoOpinion(Failure.malformed)
    return found[0]


def number_in(reply: Json, key: str, most: float) -> float:
    """From 0 to `most`. It may be in quotation marks."""
    try:
        number = float(str(reply.get(key)).removesuffix("%"))
    except ValueError:
        number = math.nan
    if not 0 <= number <= most:
        raise NoOpinion(Failure.malformed)
    return number


def object_schema(**properties: Json | str) -> Json:
    """As OpenAI's strict mode needs it: every key is required, and no other is allowed."""
    return {
        "type": "object",
        "properties": {name: {"type": of} if isinstance(of, str) else of for name, of in properties.items()},
        "required": list(properties),
        "additionalProperties": False,
    }
