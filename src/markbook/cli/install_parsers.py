"""`markbook install-parsers`."""

import subprocess
import sys
from importlib import invalidate_caches, metadata
from importlib.util import find_spec

from markbook.cli.output import show, tell
from markbook.errors import InputError
from markbook.notices import Notice, Phrase

_MODULES = ("spacy", "spacy_pkuseg")


def install_parsers() -> None:
    """Download what STAN needs into this Python environment: spaCy and its two parser models."""
    from markbook.text.parser import MODELS, find_model, parser

    if not all(map(find_spec, _MODULES)):
        # Named one by one: asking an index for markbook[stan] could fetch someone else's package.
        wanted = [line.partition(";") for line in metadata.requires("markbook") or []]
        packages = [name.strip() for name, _, marker in wanted if "stan" in marker]
        _run(
            ["pip", "install", *packages],
            Phrase("Install these with your package manager: {packages}.", packages=" ".join(packages)),
        )
    for language, name in MODELS.items():
        if find_model(language) is None:
            advice = Phrase(
                "Copy {name} from another computer into a folder, and name that in MARKBOOK_PARSERS.",
                name=name,
            )
            _run(["spacy", "download", name], advice)
        parser(language)
    show(Phrase("The English and Chinese parsers are ready. Try: markbook predict FILE --method stan"))


def _run(arguments: list[str], advice: str) -> None:
    tell(Phrase("Running python -m {arguments}", arguments=" ".join(arguments)))
    finished = subprocess.run(
        [sys.executable, "-m", *arguments], capture_output=True, text=True, errors="replace"
    )
    if finished.returncode:
        said = (finished.stderr.strip() or finished.stdout.strip()).splitlines()
        reason = said[-1][:300] if said else Phrase("no reason given")
        raise InputError(
            Notice("install_failed", "That failed ({reason}). {advice}", reason=reason, advice=advice)
        )
    invalidate_caches()
