"""The order in which people look for names in a list."""

import re

from anyascii import anyascii


def name_key(name: str) -> list[tuple[str, int, str]]:
    """For `sorted`: Chinese by pinyin, letters without regard to accents or case, and 9 before 10."""
    return [
        ("", int(part), "")
        if part.isdecimal()
        else (anyascii(part).lower(), 0, part if part >= "\u3400" else "")
        for part in re.findall(r"\d{1,18}|.", name)
    ]
