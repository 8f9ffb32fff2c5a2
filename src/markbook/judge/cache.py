"""The judge's replies on disk, so that a rerun is free and an interrupted run resumes.

A reply quotes its answer. Each is a file in a folder named by that answer's hash, so that a deleted student's can be
removed whatever question, model or address they came from.
"""

import hashlib
import json
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from markbook.encoders.cache import cache_folder
from markbook.errors import InputError
from markbook.files import atomic_path
from markbook.judge.prompt import Completion, Prompt
from markbook.notices import Notice
from markbook.text.cleaning import fold

# A reply of no use was paid for too, but the user may go on to mend the server's settings.
SECONDS_TO_KEEP_UNUSABLE = 3600
_SHORTEST_TELLING = 24  # bytes. A shorter answer, such as `oxygen`, could be anyone's.


def replies_folder() -> Path:
    return cache_folder() / "judge-1"


def reply_files() -> list[Path]:
    return [path for path in replies_folder().glob("*/*") if path.parent.name != "trials"]


def reply_path(url: str, model: str, prompt: Prompt[Any]) -> Path:
    return (
        replies_folder() / _digest(fold(prompt.subject)) / _digest(url, model, prompt.messages, prompt.schema)
    )


def trial_path(url: str, model: str) -> Path:
    """Where the way of asking that the trial chose is kept, as if it were a reply."""
    return replies_folder() / "trials" / _digest(url, model)


def load_reply(path: Path) -> Completion | None:
    """A damaged reply is no reply."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        entry = json.loads(path.read_bytes())
        text, ending, until = entry["text"], entry["ending"], entry["until"]
        if entry["check"] == _digest(path.name, text, ending, until) and (not until or time.time() < until):
            return Completion(text, ending)
    return None


def store_reply(path: Path, completion: Completion, *, is_usable: bool) -> None:
    """A cache that cannot be written costs requests, never the result."""
    until = None if is_usable else time.time() + SECONDS_TO_KEEP_UNUSABLE
    entry = {"text": completion.text, "ending": completion.ending, "until": until}
    with suppress(OSError, InputError):
        for folder in (cache_folder(), replies_folder()):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_path(path) as temporary:
            temporary.write_text(json.dumps(entry | {"check": _digest(path.name, *entry.values())}))


def forget(answers: Iterable[str]) -> None:
    """Remove every reply about these answers, and any other that repeats one, as it may once that is a reference."""
    texts = {fold(answer) for answer in answers}
    _delete({replies_folder() / _digest(text) for text in texts})
    telling = [text for text in texts if len(text.encode()) >= _SHORTEST_TELLING]
    # A reply is JSON, in which a server may or may not have escaped the letters.
    forms = {json.dumps(text, ensure_ascii=escapes)[1:-1] for text in telling for escapes in (True, False)}
    _delete({path.parent for path in (reply_files() if forms else ()) if _holds(path, forms)})


def _holds(path: Path, texts: Iterable[str]) -> bool:
    with suppress(OSError, ValueError, KeyError, TypeError):
        reply = fold(json.loads(path.read_bytes())["text"])
        return any(text in reply for text in texts)
    return False


def forget_all() -> None:
    _delete([replies_folder()])


def _delete(folders: Iterable[Path]) -> None:
    for folder in folders:
        try:
            shutil.rmtree(folder)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError as error:
            notice = Notice(
                "judge_replies_kept", "The judge's replies cannot be deleted: {why}.", why=error.strerror
            )
            raise InputError(notice, file=folder) from error


def _digest(*parts: object) -> str:
    return hashlib.blake2b(json.dumps(parts).encode(), digest_size=16).hexdigest()
