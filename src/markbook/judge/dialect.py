"""How OpenAI-compatible servers differ: the fields that they take, and where they put their replies."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from markbook.judge.prompt import Completion, Json, Prompt

_TOKENS_TO_THINK = 8_000
_LONGEST_REPLY = 100_000  # characters
_FORMAT_WORDS = re.compile(r"response_format|json_schema|json_object|structured|grammar|guided|json mode")

# Fields that a request can do without, and the words by which a server complains of each.
_OPTIONS: dict[str, tuple[Json, str]] = {
    "temperature": ({"temperature": 0}, "temperature"),
    "store": ({"store": False}, r"\bstore\b"),  # Left out, an OpenAI project's own setting may keep the text.
    "chances": ({"logprobs": True, "top_logprobs": 5}, "logprob"),
    "no_thinking": ({"reasoning_effort": "none"}, "reasoning|think"),
}


@dataclass(frozen=True)
class Dialect:
    """The optional parts of a request that a server takes. They are learnt from what it rejects."""

    response_format: str | None = None
    options: frozenset[str] = frozenset()
    length_key: str | None = "max_tokens"  # Ollama knows only this, and OpenAI's reasoning models refuse it.
    thinks: bool = False

    def keywords(self, prompt: Prompt[Any]) -> Json:
        keywords: Json = {key: value for name in self.options for key, value in _OPTIONS[name][0].items()}
        if self.response_format:
            keywords["response_format"] = {"type": self.response_format}
        if self.response_format == "json_schema":
            keywords["response_format"]["json_schema"] = {
                "name": "reply",
                "strict": True,
                "schema": prompt.schema,
            }
        if self.length_key:
            keywords[self.length_key] = prompt.tokens + _TOKENS_TO_THINK * (
                self.thinks and bool(prompt.schema)
            )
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
        named = {name for name in self.options if re.search(_OPTIONS[name][1], complaint)}
        return replace(self, options=self.options - named) if named else None

    def plainer(self) -> "Dialect | None":
        """The next to try, if the server did not say what it dislikes."""
        for rare in ({"store", "no_thinking"}, {"chances"}):
            if self.response_format or self.options & rare:
                return replace(self, response_format=None, options=self.options - rare)
        return None


FOR_JSON = Dialect("json_schema", frozenset({"temperature", "store"}))
FOR_ONE_TOKEN = Dialect(None, frozenset(_OPTIONS))


@dataclass(frozen=True)
class Reply:
    completion: Completion
    was_thinking: bool  # Its room went on thoughts, shown or hidden.
    prompt_tokens: int  # As many as the server says that it read, or 0.


def read_reply(body: Any, prompt: Prompt[Any]) -> Reply | None:
    """None if the body is no chat completion."""
    try:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message, reason = choice["message"], choice.get("finish_reason")
        text = message.get("content") or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        text, thoughts = (
            text.strip(),
            (message.get("reasoning_content") or message.get("reasoning") or "").strip(),
        )
        read, written, total = (
            int(usage.get(f"{of}_tokens") or 0) for of in ("prompt", "completion", "total")
        )
        if message.get("refusal") or reason == "content_filter":
            return Reply(Completion("", "refusal"), False, read)
        if prompt.schema is None:
            return Reply(Completion(json.dumps(_chances(choice, text)), "stop"), False, read)
        if reason == "length" or len(text) > _LONGEST_REPLY:
            hidden = (usage.get("completion_tokens_details") or {}).get(
                "reasoning_tokens"
            ) or total > read + written
            is_short = (
                len(text.encode(errors="replace")) < 2 * prompt.tokens
            )  # Too short to have filled its room.
            return Reply(
                Completion("", "length"), bool(thoughts or hidden or is_short or "<think>" in text), read
            )
        # Under a schema, some servers take the whole reply for thought.
        return Reply(Completion(text or thoughts[-_LONGEST_REPLY:], "stop"), False, read)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
        return None


def _chances(choice: Json, text: str) -> dict[str, float]:
    """Of the first token, without case or punctuation. If the server gives none, its word counts as certain."""
    tokens = (choice.get("logprobs") or {}).get("content") or [{}]
    chances: dict[str, float] = defaultdict(float)
    for one in tokens[0].get("top_logprobs") or [{"token": text[:50], "logprob": 0}]:
        if one["logprob"] is not None and one["logprob"] <= 1e-3:
            word = re.search(r"[^\W_Ġ]+", one["token"])
            chances[word[0].lower() if word else ""] += math.exp(one["logprob"])
    return chances
