"""How much of a very long answer the encoders read, so that no answer holds up its class."""

# In UTF-8, as that follows the cost in any script: about 500 words of English, or 1,000 characters of Chinese.
BYTES_READ = 3_000


def is_read_in_part(text: str) -> bool:
    return len(text.encode(errors="replace")) > BYTES_READ


def abridged(text: str) -> str:
    """Its beginning and its end, where an answer and its conclusion usually are."""
    if not is_read_in_part(text):
        return text
    encoded, end = text.encode(errors="replace"), BYTES_READ // 3
    return (encoded[: BYTES_READ - end - 1] + b" " + encoded[-end:]).decode(errors="ignore")
