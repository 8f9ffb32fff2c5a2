"""The libraries of `markbook[train]`, and what to say where they are not installed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from markbook.errors import InputError
from markbook.notices import Notice, Remedy

# As in pyproject.toml. The command names them, since Markbook itself is not to be had from a package index.
REQUIREMENTS = ("gensim>=4.3", "sentence-transformers>=6.0", "torch>=2.6,<3", "transformers>=5.0,<6")
_MODULES = ("gensim", "sentence_transformers", "torch", "transformers")


class MissingExtraError(InputError):
    """No fault of the table or the model that is being read."""


@contextmanager
def train_extra() -> Iterator[None]:
    """For a block that imports any of them."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _MODULES:
            raise
        template = "Trained models, other encoders and the GPU need markbook[train], which is not installed."
        remedy = Remedy("Run: {command}", "Run this in a terminal, and start Markbook again: {command}")
        raise MissingExtraError(Notice("needs_train_extra", template, remedy, command=_command())) from error


def _command() -> str:
    """For this very environment, whether pip, pipx or uv made it. Those that uv makes have no pip."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return " ".join([install, *(f'"{requirement}"' for requirement in REQUIREMENTS)])
