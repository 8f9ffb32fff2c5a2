"""CSV and TSV, with whichever separator the file uses."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile

import polars as pl

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.escaping import escape
from markbook.formats.grid import below_header
from markbook.formats.header_rows import TITLE_ROWS, header_positions, known_headers
from markbook.formats.reading import AS_GUESSED, Reading
from markbook.formats.registry import FileFormat, InputFile, OutputFile
from markbook.formats.sheet import Sheet
from markbook.notices import Notice
from markbook.tables.cells import number_text

_NO_SEPARATOR = "\x1f"
_BATCH = 20_000
_OPEN_QUOTE = Notice(
    "open_quote",
    'A double quote opens a cell here and is not closed properly. Write a quote inside a cell twice (""), with the'
    " whole cell in quotes.",
)


def read(source: InputFile) -> Sheet:
    text, file, reading = source.text, source.name, source.reading
    if not re.search(r'[^\s,;"]', text):
        raise InputError(Notice("empty_file", "The file is empty."), file=file)
    if declared := re.match(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = find_separator(text[:500_000], reading)
    parts, widths = zip(*grids(_lines(text), separator, file, _BATCH, limits.CELLS), strict=True)
    return below_header(pl.concat(parts, how="diagonal", rechunk=True), file, reading, pl.concat(widths))


def grids(
    source: Iterator[str], separator: str, file: str, size: int, most_cells: float = math.inf
) -> Iterator[tuple[pl.DataFrame, pl.Series]]:
    """A text's lines as cells, `size` rows at a time, with each row's number of cells."""
    done, is_padded = 0, None
    while lines := list(islice(source, size)):
        is_padded = _is_padded(lines[0], separator) if is_padded is None else is_padded
        plain = None if is_padded else _plain_cells(lines, separator)
        records = list(
            islice(_records(chain(lines, source), separator, is_padded, file, done), size * (plain is None))
        )
        widths = (pl.Series(list(map(len, records))) if plain is None else plain.list.len()).cast(pl.Int64)
        width, done = max(1, widths.to_numpy().max()), done + len(widths)
        if width > limits.COLUMNS or width * done > most_cells:
            template = "The table is too large. The limit is {columns:,} columns and {cells:,} cells."
            raise InputError(
                Notice("table_too_large", template, columns=limits.COLUMNS, cells=limits.CELLS), file=file
            )
        names = list(map(str, range(width)))
        if plain is None:
            rows = [row if len(row) == width else row + [""] * (width - len(row)) for row in records]
            grid = pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
        else:
            grid = plain.list.to_struct(fields=names).struct.unnest()
        yield grid.select(pl.all().replace("", None)), widths


def _plain_cells(lines: list[str], separator: str) -> pl.Series | None:
    """Each line's cells, if no quote hides a separator, a line break or a quote. Most large files are so."""
    text, other = pl.Series(lines).str.strip_chars_end("\r\n"), rf'[^"\x{{{ord(separator):x}}}]*'
    if text.str.len_bytes().to_numpy().max() > limits.CELL_CHARACTERS:
        return None
    if text.str.contains('"', literal=True).any():
        cell = f'(?:{other}|"{other}")'
        if not text.str.contains(rf"^{cell}(?:\x{{{ord(separator):x}}}{cell})*$").all():
            return None
        text = text.str.replace_all('"', "", literal=True)
    return text.str.split(separator)


def find_separator(sample: str, reading: Reading = AS_GUESSED) -> str:
    """The separator under which the header has known names and the rows are as wide as it."""
    _allow_long_cells()

    def fit(separator: str) -> tuple[int, float, int]:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator)
        rows = list(islice((row for row in reader if any(map(str.strip, row))), TITLE_ROWS + 20))
        if not rows:
            return 0, 0.0, 0
        at = header_positions([row[:200] for row in rows[:TITLE_ROWS]], reading)[0] if _any(rows) else 0
        width = len(rows[at])
        if width == 1 and separator != _NO_SEPARATOR:
            return 0, 0.0, 0
        even = Counter(map(len, rows[at:]))[width] / len(rows[at:])
        # A lone known word on a line is a one-column table only if nothing else makes a table.
        known = known_headers(rows[at][:200], reading)
        if separator == _NO_SEPARATOR:
            return known * (at == 0), 0.5, 1
        return known, round(even, 1), width

    return max((",", ";", "\t", "|", _NO_SEPARATOR), key=fit)


def looks_like_table(sample: str) -> bool:
    """Whether the text begins with a header: one with known names, or as wide as the rows below."""
    _allow_long_cells()
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=find_separator(sample))
    rows = list(islice((row for row in reader if any(map(str.strip, row))), TITLE_ROWS))
    # Past the first brace, known words are more likely a question's than a header's.
    titles = takewhile(lambda row: not re.search(r"\{\s*(?:$|[=~#}TF])", row[0]), rows)
    if any(
        known_headers(row[:200]) >= 2 and not re.search(r"\{[=~#}TF]|^::", "".join(row)) for row in titles
    ):
        return True
    even = len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 1
    return (
        bool(rows)
        and (even or known_headers(rows[0][:200]) > 0)
        and not re.search("[{}]|::|^//", "".join(rows[0]))
    )


def _allow_long_cells() -> None:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))


def _any(rows: list[list[str]]) -> bool:
    return any(cell.strip() for row in rows[:TITLE_ROWS] for cell in row[:200])


def _lines(text: str) -> Iterator[str]:
    """As a file gives them. StringIO would copy the text at four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")


def _records(
    source: Iterable[str], separator: str, is_padded: bool, file: str, row: int
) -> Iterator[list[str]]:
    """Polars' reader takes a stray quote as the start of one enormous cell. `row` rows come before these."""
    _allow_long_cells()
    last = ""

    def lines() -> Iterator[str]:
        nonlocal last
        for line in source:
            last = line
            yield line

    reader = csv.reader(lines(), delimiter=separator, strict=True, skipinitialspace=is_padded)
    done = 0
    while True:
        try:
            for record in reader:
                row, done = row + 1, reader.line_num
                yield record
            return
        except csv.Error as error:
            row += 1
            if "expected after" not in str(error) or reader.line_num > done + 1:
                message = _OPEN_QUOTE
                if "limit" in str(error):
                    template = "A cell is longer than the limit of {limit:,} characters."
                    message = Notice("cell_too_long", template, limit=limits.CELL_CHARACTERS)
                raise InputError(message, file=file, row=row) from None
            done = reader.line_num
            yield _with_stray_quotes(last.rstrip("\r\n"), separator)


def _is_padded(first: str, separator: str) -> bool:
    """Typed by hand as `a, b, c`: every separator in the first line is followed by a space."""
    return first.count(separator) == first.count(separator + " ") > 0


def _with_stray_quotes(line: str, separator: str) -> list[str]:
    """One line in which a cell only begins with a quotation, as in `"Dense" means heavy`."""
    end = re.escape(separator)
    cell = re.compile(rf' *"((?:[^"]|"")*+)" *(?={end}|$)|([^{end}]*)')
    cells, start = [], 0
    while start <= len(line) and (match := cell.match(line, start)):
        cells.append(match[2] if match[1] is None else match[1].replace('""', '"'))
        start = match.end() + 1
    return cells


def write(frames: Iterator[pl.DataFrame], output: OutputFile) -> None:
    """With a byte order mark, without which Excel takes UTF-8 for the local code page."""
    frame, columns, separator = next(frames), [], "\t" if output.suffix == ".tsv" else ","
    for position, dtype in enumerate(frame.dtypes):
        cell = pl.nth(position)
        cell = number_text(cell) if dtype.is_float() else cell.cast(pl.String)
        columns.append((cell if dtype.is_numeric() else escape(cell)).alias(str(position)))
    header = pl.DataFrame({str(i): [name] for i, name in enumerate(frame.columns)})
    header = header.select(escape(pl.col(name)).alias(name) for name in header.columns)
    with output.temporary.open("wb") as out:
        out.write(b"\xef\xbb\xbf")
        _write_rows(header, out, separator)
        for part in (part for rows in chain([frame], frames) for part in rows.iter_slices(100_000)):
            _write_rows(part.select(columns), out, separator)


def _write_rows(rows: pl.DataFrame, out: io.BufferedWriter, separator: str) -> None:
    """Any separator is quoted, as Excel may split on its own: `a;=1+1` must stay one cell."""
    cell = pl.all()
    quoted = '"' + cell.str.replace_all('"', '""', literal=True) + '"'
    rows = rows.select(pl.when(cell.str.contains('[",;\t\r\n]|^ ')).then(quoted).otherwise(cell).name.keep())
    rows.write_csv(
        out, separator=separator, include_header=False, quote_style="never", line_terminator="\r\n"
    )


# Nothing marks text as delimited: it is what is left when no other format recognises it.
FORMAT = FileFormat(
    recognises=lambda _: False, read=read, is_text=True, suffixes=(".csv", ".tsv"), write=write
)
