"""The grading methods, found by their file names.

A method is one module here, named as the method is, with `_` for `-`. It has:

- `restore(saved)`, which makes its `Scorer` from what that scorer's `stored` returned;
- either `create(encoder, nli)`, if it needs no training, or `fit(job)`, which `trained.base` describes.
"""

import pkgutil
from importlib import import_module
from types import ModuleType

from markbook.errors import InputError
from markbook.notices import Notice
from markbook.tables.wording import listing
from markbook.training.extra import train_extra


def methods() -> list[str]:
    return list(_modules())


def _modules() -> dict[str, str]:
    """A method that needs several files is a package, with its `scorer` module. `trained` holds shared code."""
    found = (module for module in pkgutil.iter_modules(__path__) if module.name != "trained")
    return {one.name.replace("_", "-"): one.name + (".scorer" if one.ispkg else "") for one in found}


def module_of(method: str) -> ModuleType:
    """Imported on demand, because most methods need torch."""
    if method not in methods():
        template = "There is no method '{method}'. The methods are: {methods}."
        raise InputError(Notice("unknown_method", template, method=method, methods=listing(methods())))
    with train_extra():
        return import_module(f"{__name__}.{_modules()[method]}")


def needs_training(method: str) -> bool:
    return not hasattr(module_of(method), "create")
