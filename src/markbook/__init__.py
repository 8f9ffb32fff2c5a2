"""Mark short written answers, measure how hard questions were, and predict how hard new ones will be.

The names in ``__all__`` are the whole public API. Every submodule is private and may change in any release.
"""

import os as _os
from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

if _TYPE_CHECKING:
    from markbook.api.agreement import agreement
    from markbook.api.analyze import analyze
    from markbook.api.assemble import assemble
    from markbook.api.export import export
    from markbook.api.feedback import feedback
    from markbook.api.grade import Grader, grade
    from markbook.api.predict import DifficultyPredictor, predict
    from markbook.api.read import read, restore_types
    from markbook.api.results import results
    from markbook.errors import InputError
    from markbook.result import Result

__version__ = "0.2.0"

# ONNX Runtime would report to Microsoft from the moment that anything imports it.
_os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
__all__ = [
    "DifficultyPredictor",
    "Grader",
    "InputError",
    "Result",
    "agreement",
    "analyze",
    "assemble",
    "export",
    "feedback",
    "grade",
    "predict",
    "read",
    "restore_types",
    "results",
]

# Names are imported on first use, so that `markbook --help` and `analyze` start quickly.
_HOMES = {
    "DifficultyPredictor": "api.predict",
    "Grader": "api.grade",
    "InputError": "errors",
    "Result": "result",
    "agreement": "api.agreement",
    "analyze": "api.analyze",
    "assemble": "api.assemble",
    "export": "api.export",
    "feedback": "api.feedback",
    "grade": "api.grade",
    "predict": "api.predict",
    "read": "api.read",
    "restore_types": "api.read",
    "results": "api.results",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'markbook' has no attribute {name!r}")
    return getattr(_import_module(f"markbook.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
