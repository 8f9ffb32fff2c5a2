"""Text that is too long for one of Excel's cells goes on in further columns, and is joined again when it is read."""

import re

import polars as pl

_CHARACTERS = 32_767  # Excel counts UTF-16 units, of which an emoji or a rare Chinese character takes two.
_PIECE = 16_000
_CONTINUED = re.compile(r"(.*) \(continued \d+\)", re.DOTALL)


def split_long_cells(frame: pl.DataFrame) -> pl.DataFrame:
    for column in frame.select(pl.col(pl.String)):
        lengths = column.str.len_chars()
        is_long = (lengths + column.str.count_matches(r"[\x{10000}-\x{10FFFF}]") >= _CHARACTERS).fill_null(
            False
        )
        if is_long.any():
            long, starts = (
                column.set(~is_long, None),
                range(_PIECE, lengths.sort(nulls_last=False)[-1], _PIECE),
            )
            frame = frame.with_columns(
                column.str.head(_PIECE).zip_with(is_long, column),
                *(
                    long.str.slice(start, _PIECE).replace("", None).alias(f"{column.name} (continued {at})")
                    for at, start in enumerate(starts, start=1)
                ),
            )
    return frame


def join_long_cells(grid: pl.DataFrame) -> pl.DataFrame:
    """`grid` is a worksheet's text, with the headers in its first row."""
    headers = dict(zip(grid.columns, grid.row(0), strict=True))
    named = {header: name for name, header in headers.items()}
    for name, header in headers.items():
        if (found := _CONTINUED.fullmatch(header or "")) and (start := named.get(found[1])):
            rest = grid[name].clone().scatter(0, None).fill_null("")
            grid = grid.drop(name).with_columns(grid[start] + rest)
    return grid
