"""Telling English from other languages, which decides the encoders."""

import re

from markbook.text.tokens import replace_formulas

_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH = frozenset(
    (
        "the of and to is are what why how which that with for it does do you this from by be when there "
        "will would or not has have they its than explain describe name give define "
    ).split()
)
# Common words of other languages in the Latin alphabet that are not also English words.
_FOREIGN = frozenset(
    (
        "der das und ist ein eine nicht wie warum mit von zu den dem sie wird werden sind bei auf welche "
        "le la les est une des du que qui pour dans pourquoi quel quelle et sont el los las es una por "
        "qué cómo cuál del se para con porque il di che è perché della sono gli cosa um uma não são qual "
        "da em het een wat waarom niet zijn och är att vad og er hva hvad ikke jest się nie co czy jak je "
        "na bir ve nedir neden yang dan apa adalah là của và mikä ja "
    ).split()
)


def is_english(text: str, *, slack: int = 0) -> bool:
    """Whether `text` reads as English. Text with no clue, such as a bare formula, counts as English.

    `slack` foreign words more than English ones are forgiven.
    """
    words = _WORD.findall(replace_formulas(text, " ").lower())
    words = [word for word in words if len(word) > 1 or word > "\u2e80"]  # A lone Greek letter is a symbol.
    other_script = sum(len(word) for word in words if not word.isascii() and max(word) > "\u036f")
    if other_script > 0.1 * sum(map(len, words)):
        return False
    english = sum(word in _ENGLISH for word in words)
    foreign = sum(word in _FOREIGN or not word.isascii() for word in words)
    return english + slack >= foreign
