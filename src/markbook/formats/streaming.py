"""Large plain logs, read a batch at a time by polars' streaming engine instead of whole."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from markbook.errors import InputError
from markbook.formats.delimited import find_separator
from markbook.formats.escaping import restore_all
from markbook.formats.loading import Source, load
from markbook.tables.table import Table

# Smaller logs go through `load`, which forgives more.
FEWEST_ROWS = 200_000
ROWS_A_BATCH = 1_000_000
_BYTES_A_BATCH = 64 << 20
_SAMPLE_BYTES = 500_000
_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Stream:
    """One log. `head` is its first rows as `load` reads them, which settles what each column means."""

    file: str | None
    head: Table
    expected_rows: int
    scan: pl.LazyFrame
    is_text: bool

    @property
    def first_row(self) -> int:
        """The number that messages give to the first row of data."""
        return 2 if self.is_text else 1

    def batches(self, names: list[str]) -> Iterator[pl.DataFrame]:
        """These columns, under our names for them. Parquet's keep their types."""
        headers = self.head.origins[0].headers
        scan = self.scan.select(pl.selectors.by_name(headers.get(name, name)).alias(name) for name in names)
        row_bytes = self.head.frame.select(names).estimated_size() / max(1, self.head.frame.height)
        size = min(ROWS_A_BATCH, int(_BYTES_A_BATCH / (1 + row_bytes)) + 1)
        try:
            for batch in scan.collect_batches(chunk_size=size, engine="streaming"):
                yield restore_all(batch) if self.is_text else batch
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise InputError(
                f"The file cannot be read to its end ({str(error).strip().splitlines()[0][:200]}). A log this"
                " large must be whole Parquet, or UTF-8 CSV with quotes doubled and as many cells in each row"
                " as in the header.",
                file=self.file,
            ) from None


def open_streams(
    source: Source, *, columns: Mapping[str, str] | None = None, encoding: str | None = None
) -> list[Stream] | None:
    """A stream for each source if together they are large and each is a plain table; else None."""
    if not is_utf8(encoding):
        return None
    streams = []
    try:
        scans = [scan_source(one) for one in (source if isinstance(source, list | tuple) else [source])]
        plain = [scan for scan in scans if scan is not None]
        if len(plain) < len(scans) or sum(scan[2] for scan in plain) < FEWEST_ROWS:
            return None
        for file, scan, rows, is_text in plain:
            scan = scan.rename(str.strip)
            sample = scan.head(_SAMPLE_ROWS).collect()
            head = load(sample, kind="responses", columns=columns)
            if not is_plain(head, sample.columns, sample.height) or "response_template" in head.frame.columns:
                return None
            if "score" not in head.frame.columns and "mark" not in head.earlier:
                return None
            streams.append(Stream(file, head, rows, scan, is_text))
    except (InputError, OSError, UnicodeError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None  # `load` will say what is wrong, and where
    return streams or None


def is_utf8(encoding: str | None) -> bool:
    return encoding is None or encoding.lower().replace("-", "").replace("_", "") in ("utf8", "utf8sig")


def is_plain(table: Table, headers: list[str], rows: int) -> bool:
    """Whether `load` read a sheet of these headers and rows as it stood, with a `question_id`."""
    theirs, names = table.origins[0].headers, table.frame.columns
    if theirs.get("question_id") not in headers or table.frame.height > rows:
        return False
    # Other columns come from a platform's layout, and what its scores mean depends on the question.
    return all(theirs.get(name, name) in headers for name in names) and "platform_score" not in names


def scan_source(source: object) -> tuple[str | None, pl.LazyFrame, int, bool] | None:
    """The file's name, its cells, about how many rows it has, and whether it is text."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return None, source.lazy(), source.lazy().select(pl.len()).collect().item(), False
    if not isinstance(source, str | os.PathLike) or not (path := Path(source).expanduser()).is_file():
        return None
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if sample.startswith(b"PAR1"):
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        return str(path), scan, scan.select(pl.len()).collect().item(), False
    lines = sample.count(b"\n")
    if not lines or b"\0" in sample or sample.lstrip().startswith((b"{", b"[", b"<")):
        return None
    separator = find_separator(sample[: sample.rindex(b"\n")].decode("utf-8-sig"))
    scan = pl.scan_csv(path.resolve(), separator=separator, infer_schema=False, glob=False)
    return str(path), scan, path.stat().st_size * lines // len(sample), True
