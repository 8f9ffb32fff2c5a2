"""`markbook install-parsers`."""

import subprocess
import sys
from importlib import invalidate_caches, metadata
from importlib.util import find_spec

from markbook.errors import InputError

_MODULES = ("spacy", "spacy_pkuseg")


def install_parsers() -> None:
    """Download what STAN needs into this Python environment: spaCy and its two parser models."""
    from markbook.text.parser import MODELS, find_model, parser

    if not all(map(find_spec, _MODULES)):
        # Named one by one: asking an index for markbook[stan] could fetch someone else's package.
        wanted = [line.partition(";") for line in metadata.requires("markbook") or []]
        packages = [name.strip() for name, _, marker in wanted if "stan" in marker]
        _run(["pip", "install", *packages], f"Install these with your package manager: {' '.join(packages)}")
    for language, name in MODELS.items():
        if find_model(language) is None:
            advice = f"Copy {name} from another computer into a folder, and name that in MARKBOOK_PARSERS"
            _run(["spacy", "download", name], advice)
        parser(language)
    print("The English and Chinese parsers are ready. Try: markbook predict FILE --method stan")


def _run(arguments: list[str], advice: str) -> None:
    print(f"Running python -m {' '.join(arguments)}", file=sys.stderr, flush=True)
    finished = subprocess.run(
        [sys.executable, "-m", *arguments], capture_output=True, text=True, errors="replace"
    )
    if finished.returncode:
        reason = (finished.stderr.strip() or finished.stdout.strip() or "no reason given").splitlines()[-1][
            :300
        ]
        raise InputError(f"That failed ({reason}). {advice}.")
    invalidate_caches()
