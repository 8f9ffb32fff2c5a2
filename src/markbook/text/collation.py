"""The order in which people look for names in a list."""

import re

from anyascii import anyascii

# Characters that sound alike are told apart one by one, so that each family name keeps together.
_PARTS = re.compile(r"(\d{1,18})|([^\W\d\u3400-\U0010ffff]+)|(.)")
# A count, as in 第二单元, 七年级, 三班 or 高一（2）班. In a person's name, such a character goes by its sound.
_DIGITS = "一二三四五六七八九"
_COUNT = rf"[{_DIGITS}]?十[{_DIGITS}]?|[{_DIGITS}]"
_COUNTED = re.compile(rf"(?<=[第初（(])(?:{_COUNT})|(?:{_COUNT})(?=班|年级|单元|[（(].{{1,3}}[）)]班)")


def _in_figures(count: re.Match[str]) -> str:
    tens, ten, units = count[0].rpartition("十")
    return str(10 * (_DIGITS.index(tens) + 1) * bool(ten) + (_DIGITS.index(units) + 1) * bool(units))


def name_key(name: str) -> list[tuple[str, int, str]]:
    """For `sorted`: Chinese by pinyin, letters without regard to accents or case, and 9 before 10."""
    return [
        ("", int(number), "") if number else (anyascii(word or other).lower(), 0, other)
        for number, word, other in _PARTS.findall(_COUNTED.sub(_in_figures, name))
    ]
