"""`markbook serve`."""

import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from markbook.cli import options
from markbook.errors import InputError
from markbook.notices import Notice, Remedy
from markbook.progress import show_progress

Port = Annotated[int, typer.Option("--port", metavar="N", min=0, max=65535, help="0 is any free one.")]
Host = Annotated[
    str, typer.Option("--host", metavar="ADDRESS", help="Where to listen. Any but loopback needs an API key.")
]
ApiKey = Annotated[
    str | None,
    typer.Option(
        "--api-key",
        metavar="KEY",
        envvar="MARKBOOK_API_KEY",
        help="The key that callers must send. Prefer the variable: other users can see a flag.",
    ),
]
Models = Annotated[
    list[Path] | None,
    typer.Option(
        "--model",
        metavar="DIR",
        help="A folder made by `markbook train`. Give it twice for a grader and a predictor.",
    ),
]
TimeLimit = Annotated[
    float,
    typer.Option(
        "--time-limit",
        metavar="SECONDS",
        min=0,
        max=10**6,
        help="For one request, waiting included. 0 is none.",
    ),
]


def serve(
    port: Port = 8000,
    host: Host = "127.0.0.1",
    api_key: ApiKey = None,
    model: Models = None,
    time_limit: TimeLimit = 600,
    judge: options.Judge = None,
    judge_model: options.JudgeModel = None,
) -> None:
    """Offer grade, feedback, results, analyze, predict and assemble to other programs, over HTTP."""
    from markbook.server.listener import bind, is_loopback, url_of

    key = None if api_key is None else api_key.strip()
    if key is not None and not re.fullmatch(r"[ -~]+", key):
        template = "An API key must fit in a header: use ASCII letters, digits and punctuation."
        raise InputError(Notice("api_key_not_ascii", template))
    if key is None and not is_loopback(host):
        template = 'Other computers could reach "{host}", so it needs an API key.'
        remedy = Remedy("Set MARKBOOK_API_KEY to a long random text, or leave --host out.")
        raise InputError(Notice("api_key_needed", template, remedy, host=host))
    # torch keeps a compiled kernel for each shape of batch. Its usual 1,024 take hundreds of megabytes.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
    with bind(port, host) as listener, suppress(KeyboardInterrupt):
        from markbook.judge import judge_of
        from markbook.server.service.app import make_server
        from markbook.server.service.gate import take_over_stderr
        from markbook.server.service.work import load_models

        models = load_models(model or [], judge_of(judge, judge_model))
        server = make_server(models, key, time_limit if time_limit > 0 else None)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(url_of(listener), flush=True)
        print(f"{url_of(listener)}/docs describes the routes. Press Ctrl+C to stop.", file=sys.stderr)
        if models.judge:
            print(
                f"Questions and answers will go to {models.judge.destination}: one request for each new answer to "
                "mark or question to predict, without names or ids.",
                file=sys.stderr,
            )
        show_progress(False)
        take_over_stderr()
        server.run([listener])
    # The worker's thread may be inside a network, and tearing Python down around it can abort.
    os._exit(0)
