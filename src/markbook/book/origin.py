"""What tells a book, and its copies, from all others, whatever its file is called."""

import json
from hashlib import blake2b

from markbook.book.store import Book

# Format 3 gives each action a random stamp. In older books the files' names and the questions must serve.
_ORIGIN = """
SELECT id, time, who, stamp, (SELECT group_concat(new) FROM changes WHERE action = id AND answer IS NULL)
FROM actions WHERE kind IN ('import', 'scans') AND NOT undone ORDER BY id LIMIT 1
"""


def origin_of(book: Book) -> str | None:
    """A digest of its first import."""
    first = book.query(_ORIGIN)
    return blake2b(json.dumps(first).encode(), digest_size=8).hexdigest() if first else None
