"""The order in which people look for names in a list."""

import re

from anyascii import anyascii

# Characters that sound alike are told apart one by one, so that each family name keeps together.
_PARTS = re.compile(r"(\d{1,18})|([^\W\d\u3400-\U0010ffff]+)|(.)")


def name_key(name: str) -> list[tuple[str, int, str]]:
    """For `sorted`: Chinese by pinyin, letters without regard to accents or case, and 9 before 10."""
    return [
        ("", int(number), "") if number else (anyascii(word or other).lower(), 0, other)
        for number, word, other in _PARTS.findall(name)
    ]
