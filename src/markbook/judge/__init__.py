"""A language model's opinion of answers and questions, from an OpenAI-compatible endpoint."""

from markbook.judge.cache import forget
from markbook.judge.consulting import Judge, JudgeReplies, judge_of
from markbook.judge.endpoint import JudgeError
from markbook.judge.marking import JudgeMark
from markbook.judge.prompt import object_schema

__all__ = ["Judge", "JudgeError", "JudgeMark", "JudgeReplies", "forget", "judge_of", "object_schema"]
