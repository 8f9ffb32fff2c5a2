"""The keyword `language`, which every public function and every command takes."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, Protocol, TypeVar, cast, overload

from markbook.errors import InputError
from markbook.notices import Notice, on_command, series
from markbook.result import Result
from markbook.translation import current_language, languages, speaking

_Given = ParamSpec("_Given")
_Returned_co = TypeVar("_Returned_co", covariant=True)


class _WithLanguage(Protocol[_Given, _Returned_co]):
    @overload
    def __call__(self, *args: _Given.args, **kwargs: _Given.kwargs) -> _Returned_co: ...
    @overload
    def __call__(self, *args: Any, language: str | None, **kwargs: Any) -> _Returned_co: ...


def checked_language(language: str | None) -> str:
    """None is the language in use."""
    if language is not None and language not in languages():
        template = 'Markbook does not speak "{language}". Choose one of: {known}.'
        raise InputError(Notice("unknown_language", template, language=language, known=series(languages())))
    return language or current_language()


def takes_language(function: Callable[_Given, _Returned_co]) -> _WithLanguage[_Given, _Returned_co]:
    """Give a function the keyword `language`: of what it writes for people, its summary's sentences and its errors.

    Without it they stay phrases, which the command line and the app word for themselves.
    """

    @functools.wraps(function)
    def run(*args: Any, language: str | None = None, **kwargs: Any) -> Any:
        if language is None:
            return function(*args, **kwargs)
        with speaking(checked_language(language)):
            try:
                result = function(*args, **kwargs)
            except InputError as error:
                error.message, error.args = on_command((error.message, (error.placed(),)))
                raise
            if isinstance(result, Result):
                result.summary.update(on_command(result.summary))
            return result

    signature = inspect.signature(function)
    keyword = inspect.Parameter(
        "language", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=str | None
    )
    run.__signature__ = signature.replace(parameters=[*signature.parameters.values(), keyword])  # type: ignore[attr-defined]
    return cast(_WithLanguage[_Given, _Returned_co], run)
