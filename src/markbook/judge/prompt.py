"""What is asked in one request, what comes back, and the ways in which that can fail."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from itertools import islice
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")
Json = dict[str, Any]

LONGEST_PROMPT = 40_000  # characters
_MOST_BRACES = 50  # Places in a reply where the object may begin.


class Failure(Enum):
    """Why there is no opinion. The names are keys of the summary, and the values go in the warning."""

    refused = "refused by the model"
    cut_off = "cut off"
    malformed = "not in the form asked for"
    unsupported = "marked without a quotation that is in the answer"
    too_long = "too long to send"
    timed_out = "timed out"
    rate_limited = "over the server's rate limit or quota"
    rejected = "rejected by the server"
    server_error = "met a fault in the server"
    unreachable = "could not reach the server"
    not_sent = "not sent, as the server kept failing"


class NoOpinion(Exception):
    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.value)
        self.failure = failure


@dataclass(frozen=True)
class Prompt(Generic[Value]):
    instructions: str  # The teacher's text and ours. A student's is never part of it.
    material: str
    schema: Json
    tokens: int  # Room for the reply.
    subject: str  # The reply is filed under this text, and is removed with it.
    read: Callable[[Json], Value]  # May raise `NoOpinion`.

    @property
    def messages(self) -> list[Json]:
        return [{"role": "system", "content": self.instructions}, {"role": "user", "content": self.material}]


@dataclass(frozen=True)
class Completion:
    text: str
    ending: str  # "stop", "length" or "refusal"


def interpret(prompt: Prompt[Value], completion: Completion) -> Value | Failure:
    if completion.ending != "stop":
        return Failure.cut_off if completion.ending == "length" else Failure.refused
    try:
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
