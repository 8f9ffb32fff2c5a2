"""Jinja as the reports and the app's pages use it: everything is escaped, and in the reader's language."""

from typing import Any

import jinja2
from markupsafe import Markup, escape

from markbook.notices import Plural, on_page, translated
from markbook.translation import language_tag


def environment(loader: jinja2.BaseLoader, **options: Any) -> jinja2.Environment:
    made = jinja2.Environment(loader=loader, autoescape=True, finalize=_finalized, **options)
    made.globals.update(t=_sentence, tn=_counted, language_tag=language_tag)
    return made


@jinja2.pass_context  # Or Jinja would word a constant once, when it compiles the template.
def _finalized(context: object, value: Any) -> Any:
    return on_page(value)


def _sentence(template: str, /, **parameters: Any) -> Markup:
    """A parameter that is markup, such as a `set` block, stays markup. A catalogue holds none."""
    return escape(translated(template, parameters)).format(**on_page(parameters))


def _counted(one: str, many: str, /, **parameters: Any) -> Markup:
    return _sentence(Plural(one, many), **parameters)
