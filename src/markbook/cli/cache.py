"""`markbook cache`."""

from typing import Annotated

import typer

from markbook.errors import InputError


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the cached features.")] = False,
) -> None:
    """Show where the encoders' outputs are cached, or clear them. No mark depends on the cache."""
    from markbook.encoders.cache import cache_files, cache_folder

    files = cache_files()
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    for path in files if clear else ():
        try:
            path.unlink()
        except OSError as error:
            raise InputError(f"This cannot be deleted: {error.strerror}.", file=path) from error
    print(f"{'Cleared' if clear else 'Cached:'} {megabytes:.1f} MB in {cache_folder()}")
