"""`markbook cache`."""

import shutil
from typing import Annotated

import typer

from markbook.errors import InputError


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the cached features and replies.")] = False,
) -> None:
    """Show where the encoders' outputs and a judge's replies are cached, or clear them."""
    from markbook.encoders.cache import cache_files, cache_folder
    from markbook.judge.cache import replies_folder

    features, replies = cache_files(), [path for path in replies_folder().rglob("*") if path.is_file()]
    megabytes = sum(path.stat().st_size for path in [*features, *replies]) / 1e6
    try:
        for path in features if clear else ():
            path.unlink(missing_ok=True)
        if clear and replies_folder().is_dir():
            shutil.rmtree(replies_folder())
    except OSError as error:
        raise InputError(f"This cannot be deleted: {error.strerror}.", file=error.filename) from error
    judged = f", with {len(replies):,} of a judge's replies" if replies else ""
    print(f"{'Cleared' if clear else 'Cached:'} {megabytes:.1f} MB in {cache_folder()}{judged}")
