"""Filling a report's template. Everything put into a page is escaped unless it is one of our own plots."""

from functools import cache
from typing import Any

import jinja2

from markbook import __version__
from markbook.reports.templating import environment


def _number(value: float | None, digits: int = 2) -> str:
    return "–" if value is None or value != value else f"{value:z.{digits}f}"


def _percent(value: float | None, digits: int = 0) -> str:
    return "–" if value is None or value != value else f"{value:z.{digits}%}"


@cache
def _environment() -> jinja2.Environment:
    made = environment(
        jinja2.PackageLoader("markbook.reports"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters.update(number=_number, percent=_percent)
    made.globals["version"] = __version__
    return made


def render_page(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)
