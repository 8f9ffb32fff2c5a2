"""A language model's opinion of answers and questions, from an OpenAI-compatible server.

`trial` chooses between two ways of asking for a mark, `one_token` and `full_reply`. `consulting` asks about many
answers through the `cache`, and `endpoint` sends each request in the server's `dialect`.
"""

from markbook.judge.cache import forget
from markbook.judge.consulting import TWO_OPINIONS, Judge, JudgeReplies, judge_of, models_at
from markbook.judge.endpoint import JudgeError
from markbook.judge.marking import JudgeMark
from markbook.judge.prompt import object_schema

__all__ = [
    "TWO_OPINIONS",
    "Judge",
    "JudgeError",
    "JudgeMark",
    "JudgeReplies",
    "forget",
    "judge_of",
    "models_at",
    "object_schema",
]
