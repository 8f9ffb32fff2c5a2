"""`markbook cache`."""

from typing import Annotated

import typer

from markbook.cli.output import show
from markbook.errors import InputError
from markbook.notices import Notice, Phrase, Remedy


def cache(
    clear: Annotated[bool, typer.Option("--clear", help="Delete the encoders' cached outputs.")] = False,
    replies: Annotated[
        bool,
        typer.Option(
            "--replies", help="With --clear, also delete a judge's replies, which may have cost money."
        ),
    ] = False,
) -> None:
    """Show where the encoders' outputs and a judge's replies are cached, or clear them."""
    from markbook.encoders.cache import cache_files, cache_folder, erase_features
    from markbook.judge.cache import forget_all, reply_files

    if replies and not clear:
        raise InputError(
            Notice("replies_without_clear", "Nothing was deleted.", Remedy("--replies goes with --clear."))
        )
    judged = reply_files()
    counted = [*cache_files(), *(judged if replies or not clear else ())]
    megabytes = sum(path.stat().st_size for path in counted) / 1e6
    if clear:
        erase_features()
    if replies:
        forget_all()
    if clear and judged and not replies:
        template = (
            "Cleared {size:.1f} MB in {folder}. "
            "Kept {replies:,} of a judge's replies, which --clear --replies deletes."
        )
    elif clear:
        template = (
            "Cleared {size:.1f} MB in {folder}, with {replies:,} of a judge's replies"
            if judged
            else "Cleared {size:.1f} MB in {folder}"
        )
    else:
        template = (
            "Cached: {size:.1f} MB in {folder}, with {replies:,} of a judge's replies"
            if judged
            else "Cached: {size:.1f} MB in {folder}"
        )
    show(Phrase(template, size=megabytes, folder=cache_folder(), replies=len(judged)))
