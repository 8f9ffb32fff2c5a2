"""The languages that Markbook speaks, and which one is in use. Each is a gettext catalogue in `locale/`."""

import gettext
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

ENGLISH = "en"

_language = ContextVar("language", default=ENGLISH)


def languages() -> list[str]:
    return [ENGLISH, *_catalogue_files()]


def current_language() -> str:
    return _language.get()


def language_tag() -> str:
    """The language in use, as HTML spells it."""
    return current_language().replace("_", "-")


@contextmanager
def speaking(language: str) -> Iterator[None]:
    """Phrases are worded in this language within the block. A new thread starts in English."""
    before = _language.set(language)
    try:
        yield
    finally:
        _language.reset(before)


def best_language(*wanted: str | None) -> str:
    """The first of these tags, such as `zh-CN`, that there is a catalogue for."""
    known = {language.lower().replace("_", "-"): language for language in languages()}
    tags = (tag.strip().lower().replace("_", "-") for tag in wanted if tag)
    return next((known[one] for tag in tags for one in (tag, tag.partition("-")[0]) if one in known), ENGLISH)


def catalogue() -> gettext.NullTranslations:
    return _compiled(current_language())


def messages() -> dict[str, tuple[str, ...]]:
    """Each template's translation, or its plural forms, for a page's scripts."""
    return _read(current_language())[1] if current_language() != ENGLISH else {}


@cache
def _catalogue_files() -> dict[str, Path]:
    own = Path(__file__).with_name("locale")
    folders = own, Path(os.environ.get("MARKBOOK_CATALOGUES") or own)
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.po"))}


@cache
def _compiled(language: str) -> gettext.NullTranslations:
    if language == ENGLISH:
        return gettext.NullTranslations()
    return gettext.GNUTranslations(io.BytesIO(_read(language)[0]))


@cache
def _read(language: str) -> tuple[bytes, dict[str, tuple[str, ...]]]:
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    with _catalogue_files()[language].open("rb") as file:
        entries = read_po(file)
    entries.fuzzy = False  # Otherwise its header, with the rule for plurals, is left out.
    for one in list(entries)[1:]:
        if one.fuzzy or not all(_forms(one.string)):  # It stays English, with English plurals.
            entries.delete(one.id)
    write_mo(compiled := io.BytesIO(), entries)
    return compiled.getvalue(), {_forms(one.id)[0]: _forms(one.string) for one in entries if one.id}


def _forms(text: str | tuple[str, ...] | list[str] | None) -> tuple[str, ...]:
    return tuple(text) if isinstance(text, tuple | list) else (text or "",)
