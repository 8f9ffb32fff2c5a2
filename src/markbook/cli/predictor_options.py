"""Flags that the three difficulty commands share."""

from typing import Annotated

import typer

from markbook.errors import InputError

METHOD_HELP = (
    "default, stan, or a baseline: lstm, acnn, bert, dann, adda, dan, jan, cdan, mdd, constant, length."
)

Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="NAME=VALUE",
        help="A setting of STAN or a baseline network: steps=2000, sampler=off.",
    ),
]
Encoder = Annotated[
    str | None,
    typer.Option("--encoder", metavar="NAME", help="Hub name or folder of another pretrained encoder."),
]


def settings_map(pairs: list[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or []:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f'--set takes NAME=VALUE, such as steps=2000, not "{pair}".')
        settings[name] = value
    return settings
