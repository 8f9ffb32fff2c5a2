"""Finding and loading spaCy's tagger and dependency parser for English and Chinese."""

import os
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Remedy

MODELS = {"en": "en_core_web_sm", "zh": "zh_core_web_sm"}
_INSTALL = Remedy(
    "Run `markbook install-parsers` (in a copy of the source, `make stan`), or name a folder of models in"
    " MARKBOOK_PARSERS. The default method needs no parser."
)


def find_model(language: str) -> Path | None:
    """The model: in MARKBOOK_PARSERS, in the environment's `parsers` folder, or an installed package."""
    name = MODELS[language]
    homes = [Path(sys.prefix, "parsers", name)]
    if chosen := os.environ.get("MARKBOOK_PARSERS"):
        homes.insert(0, Path(chosen, name).expanduser())
    if (package := find_spec(name)) and package.origin:
        homes.append(Path(package.origin).parent)
    folders = (folder for home in homes for folder in [home, *sorted(home.glob(f"{name}-*"), reverse=True)])
    return next((folder for folder in folders if (folder / "config.cfg").is_file()), None)


def parser(language: str) -> Any:
    """The loaded pipeline, or an error that says how to get it."""
    folder = find_model(language)
    if folder is None or find_spec("spacy") is None:
        missing = Phrase("the parser model {name}", name=MODELS[language]) if folder is None else "spaCy"
        template = "Readability features need {missing}, which is not installed."
        raise InputError(Notice("parser_missing", template, _INSTALL, missing=missing))
    return _load(folder)


@cache
def _load(folder: Path) -> Any:
    try:
        import spacy

        return spacy.load(folder, exclude=["ner", "lemmatizer", "senter"])
    except (ImportError, OSError, ValueError) as error:
        notice = Notice(
            "parser_damaged", "This parser could not be loaded ({cause}).", _INSTALL, cause=str(error)
        )
        raise InputError(notice, file=folder) from error
