"""How much of a very long answer the encoders read, so that no answer holds up its class."""

from bisect import bisect_right
from itertools import accumulate
from string import digits

# In UTF-8, as that follows the cost in any script: about 500 words of English, or 1,000 characters of Chinese.
BYTES_READ = 3_000
WORDS_READ = 600  # However short a word is, it is at least one token.
_DIGIT = 3  # bytes. Like a Chinese character, it is often a token by itself.


def is_read_in_part(text: str) -> bool:
    return _cost(text) > BYTES_READ or text.count(" ") >= WORDS_READ


def abridged(text: str) -> str:
    """Its beginning and its end, where an answer and its conclusion usually are."""
    if not is_read_in_part(text):
        return text
    if _cost(text) > BYTES_READ:
        end = BYTES_READ // 3
        text = f"{_beginning(text, BYTES_READ - end - 1)} {_beginning(text[::-1], end)[::-1]}"
    words = text.split(" ")
    del words[2 * WORDS_READ // 3 : -WORDS_READ // 3]
    return " ".join(words)


def _cost(text: str) -> int:
    return len(text.encode(errors="replace")) + (_DIGIT - 1) * sum(map(text.count, digits))


def _beginning(text: str, room: int) -> str:
    return text[: bisect_right(list(accumulate(map(_cost, text[:room]))), room)]
