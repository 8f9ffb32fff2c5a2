"""The little that the app keeps outside any course: the last folder, and where models come from."""

import json
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from markbook.errors import InputError
from markbook.files import atomic_path, explained


def own_folder() -> Path:
    """It also holds the example, the icon, and the addresses of the apps that are running."""
    folder = Path(os.environ.get("MARKBOOK_DATA") or platformdirs.user_data_path("markbook", appauthor=False))
    with explained(folder):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    return folder.resolve()


def preferences() -> dict[str, str]:
    with suppress(InputError, OSError, ValueError, AttributeError):
        stored = json.loads((own_folder() / "preferences.json").read_bytes())
        return {name: value for name, value in stored.items() if isinstance(value, str)}
    return {}


def remember(**given: str) -> None:
    with atomic_path(own_folder() / "preferences.json") as temporary:
        temporary.write_text(json.dumps(preferences() | given), encoding="utf-8")


def usual_folder() -> Path:
    return Path(preferences().get("folder") or platformdirs.user_documents_path() / "Markbook")
