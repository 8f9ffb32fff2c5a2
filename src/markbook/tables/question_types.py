"""A question's type: from what people call it, or from its parts."""

import re
from functools import lru_cache

from markbook.tables.spellings import header_key

_NAMES = {
    "choice": "mc mcq multiplechoice multichoice singlechoice multipleanswer multipleanswers"
    " multipleresponse truefalse tf 选择 选择题 单选 单选题 多选 多选题 判断 判断题",
    "blank": "fillin fillintheblank fillintheblanks fillblank fib gap gapfill cloze 填空 填空题",
    "numeric": "numerical number 数值题",
    "open": "essay openended freetext freeresponse text written short shortanswer longanswer"
    " constructedresponse 简答 简答题 问答题 论述题 主观题 解答题",
    "other": "matching ordering fileupload",
}
_TYPES = {word: name for name, words in _NAMES.items() for word in (name, *words.split())}
_NUMBER = re.compile(r"[+−-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


@lru_cache(maxsize=256)
def named_type(name: str) -> str | None:
    return _TYPES.get(header_key(name))


def derive_type(text: str, references: tuple[str, ...], distractors: tuple[str, ...]) -> str:
    if distractors:
        return "choice"
    if references and all(_NUMBER.fullmatch(reference) for reference in references):
        return "numeric"
    # A line to write a sentence on is no gap to fill.
    if "___" in text and all(len(reference.split()) <= 4 for reference in references):
        return "blank"
    return "open"
