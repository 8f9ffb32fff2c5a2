"""What a person typed into an output is never written over.

The cache remembers, as hashes alone, the bytes last written to each path and the results given to each set of rows.
A file that still has those bytes is replaced. Any other is compared, cell by cell, with what would replace it.
"""

import hashlib
import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from markbook.encoders.cache import cache_folder
from markbook.errors import InputError
from markbook.files import atomic_path, is_same
from markbook.formats.opening import open_file
from markbook.formats.reading import Reading
from markbook.formats.sheet import Sheet
from markbook.formats.streaming import streams_of
from markbook.notices import Notice, Remedy
from markbook.tables.headers import earlier_output
from markbook.tables.wording import listing

_WORK = ("score", "criteria_given", "comment", "difficulty", "reference", "scheme")
# Results that people type over, each with the column that is meant for it.
_MEANT_FOR = {
    "mark": "score",
    "criteria_met": "criteria_given",
    "student_feedback": "comment",
    "predicted": "difficulty",
}
# Together these tell a row of one run from any other, however the file was sorted, saved or renamed since.
_ANCHORS = ("question_id", "student_id", "answer_group", "estimate", "confidence", "low", "high")
_MOST_ROWS = 200_000  # Nobody types over the results in a longer table.
_MOST_RECORDS = 1000

_TYPED = (
    "This cell may have been typed in, and the new output would not have it. In all, {cells:,} such cells would"
    " be lost."
)
_REMEDY = Remedy("Give this file as the input, choose another name with -o, or delete the file.")


class Overwriting:
    """One writing of `path`. Show it each frame, `check` before the old file goes, and then `record` the new one."""

    def __init__(self, path: Path, inputs: Iterable[Path] = ()) -> None:
        self._path, self._record = path, _record_of(os.path.realpath(path))
        self._is_input = any(is_same(path, one.expanduser()) for one in inputs)
        self._results: list[pl.DataFrame] = []
        self._rows = 0
        self._old: Sheet | None = None
        self._new: list[pl.DataFrame] = []
        self._keys: list[str] = []
        self._is_ours = self._record.exists()
        if path.is_file() and path.stat().st_size and not self._is_untouched():
            check_results(path, _MEANT_FOR)
            if not self._is_input:  # An input's cells are all written back.
                self._old = self._opened()

    def show(self, frame: pl.DataFrame) -> pl.DataFrame:
        self._rows += frame.height
        if self._rows <= _MOST_ROWS:
            self._results.append(_result_hashes(frame))
        if self._old:
            self._keys = _keys([name for name in self._old.headers if name in frame.columns])
            self._new.append(_hashes(frame, self._keys, self._typable(self._old)))
        return frame

    def check(self) -> None:
        if (old := self._old) is None:
            return
        if old.unread and self._is_ours:
            template = "This file has gained what the new output would not have: {parts}."
            raise InputError(
                Notice("typed_work", template, _REMEDY, parts=listing(old.unread)), file=self._path
            )
        cells, new = _hashes(_cells(old), self._keys, self._typable(old)), pl.concat(self._new)
        lost = {
            one.name: (
                one.is_not_null() & ~one.is_in(new.get_column(one.name, default=one.clear()).implode())
            )
            for one in cells
        }
        if name := next((name for name, rows in lost.items() if rows.any()), None):
            notice = Notice("typed_work", _TYPED, _REMEDY, cells=sum(rows.sum() for rows in lost.values()))
            raise InputError(notice, file=self._path, row=old.rows[lost[name].arg_true()[0]], column=name)

    def record(self) -> None:
        """A file that was written over its own input holds the only copy of that, and so never counts as untouched."""
        with suppress(OSError, InputError):
            _keep(self._record, b"" if self._is_input else _digest(self._path))
            results = pl.concat(self._results)
            if self._rows <= _MOST_ROWS and results.width:
                known = _recorded(results).append(results.drop("anchor").unpivot()["value"]).unique()
                _keep(_run_record(results), known.drop_nulls().to_numpy().tobytes())
            records = sorted(self._record.parent.iterdir(), key=os.path.getmtime)
            for stale in records[:-_MOST_RECORDS]:
                stale.unlink()

    def _is_untouched(self) -> bool:
        with suppress(OSError):
            return self._record.read_bytes() == _digest(self._path)
        return False

    def _opened(self) -> Sheet | None:
        old = _sheet(self._path)
        if old is None and self._is_ours:
            template = "This file has changed since Markbook wrote it, and cannot be read to see how."
            remedy = Remedy("Choose another name with -o, or delete the file.")
            raise InputError(Notice("changed_output", template, remedy), file=self._path)
        return old

    def _typable(self, old: Sheet) -> list[str]:
        """Of a file that is not known to have changed, only the columns that people fill in or add."""
        results = {*earlier_output(old.headers), "state"}
        if "facility" not in results:  # Else `difficulty` was measured.
            results.discard("difficulty")
        # Results come last, so a column after one of them was added by hand.
        first = next((at for at, name in enumerate(old.headers) if name in results & {*_MEANT_FOR}), None)
        others = old.headers if self._is_ours else old.headers[first:] if first is not None else []
        return [
            name for name in dict.fromkeys([*_WORK, *others]) if name in old.headers and name not in results
        ]


def check_results(path: Path, names: Collection[str] = ("mark",)) -> None:
    """Refuse an earlier output in which one of these results was typed over, since a new run works them out again."""
    with suppress(InputError):  # A look at the headers spares most files a second reading.
        for stream in streams_of(path):
            if stream.expected_rows > 2 * _MOST_ROWS or not {*names} & {*stream.headers}:
                return
    if not path.is_file() or (sheet := _sheet(path)) is None:
        return
    cells, ours = _cells(sheet), earlier_output(sheet.headers)
    results = _result_hashes(cells)
    known = _recorded(results)
    for name in (name for name in names if name in ours and name in results.columns):
        if len(known):
            typed = ~results[name].is_in(known.implode())
        else:
            typed = _is_far_from_estimate(cells) if name == "mark" else pl.Series([False])
        if (meant := _MEANT_FOR[name]) in cells.columns and len(typed) == cells.height:
            typed &= cells.select(_plain(name).ne_missing(_plain(meant))).to_series()
        if typed.any():
            template = (
                "This cell was changed by hand, but '{name}' is worked out again on each run. Move what you typed"
                " to '{meant}', and leave this cell empty. Cells like it: {cells:,}."
            )
            notice = Notice("typed_over_result", template, name=name, meant=meant, cells=typed.sum())
            raise InputError(notice, file=path, row=sheet.rows[typed.arg_true()[0]], column=name)


def _is_far_from_estimate(cells: pl.DataFrame) -> pl.Series:
    """For a file from another computer. A mark is its estimate rounded, so neither end of the scale is nearer, and nor
    is a whole mark that the model gave another answer to the question."""
    mark, estimate, maximum, confidence = (
        _plain(name).cast(pl.Float64, strict=False) if name in cells.columns else pl.lit(None, pl.Float64)
        for name in ("mark", "estimate", "max_score", "confidence")
    )
    is_suggested = _plain("status") != "teacher" if "status" in cells.columns else pl.lit(False)
    question = _row([name for name in ("assessment", "question_id") if name in cells.columns])
    rows = cells.with_columns(question=question, mark=mark, estimate=estimate, max_score=maximum)
    is_rounded = is_suggested & ~confidence.is_in([0.0, 0.5, 1.0]) & (mark % 1 == 0)  # No rule gave it.
    distances = [estimate.abs(), (maximum - estimate).abs()]
    for whole in rows.filter(is_rounded)["mark"].unique().head(101):
        is_given = (is_rounded & (mark == whole)).any().over("question")
        distances.append(pl.when(is_given).then((estimate - whole).abs()))
    return rows.select(
        ((mark - estimate).abs() > pl.min_horizontal(distances) + 0.011) & is_suggested
    ).to_series()


def _sheet(path: Path) -> Sheet | None:
    for reading in (Reading(), Reading(header_row=1)):  # A doubt about the header must not hide the cells.
        with suppress(InputError):
            if isinstance(opened := open_file(path, reading), Sheet):
                return opened
    return None


def _cells(sheet: Sheet) -> pl.DataFrame:
    named = {header: sheet.cells.to_series(at) for at, header in enumerate(sheet.headers) if header}
    return pl.DataFrame(named)


def _keys(names: Sequence[str]) -> list[str]:
    """The columns that say which row a cell is in."""
    keys = [name for name in ("assessment", "student_id", "attempt") if name in names]
    keys += [name for name in ("question_id", "question") if name in names][:1]
    keys += ["answer"] * ("answer" in names and "student_id" not in names)
    return keys or list(names[:1])


def _plain(name: str) -> pl.Expr:
    """A cell less what a spreadsheet changes on saving it."""
    text = pl.col(name).cast(pl.String).str.replace_all("\r", "", literal=True).str.strip_chars()
    number = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).round(6)
    return pl.coalesce(number.cast(pl.String), text.str.to_lowercase().replace("", None))


def _row(keys: Sequence[str]) -> pl.Expr:
    return pl.concat_str([_plain(key).fill_null("") for key in keys] or [pl.lit("")], separator="\x1f")


def _hashes(frame: pl.DataFrame, keys: Sequence[str], names: Iterable[str]) -> pl.DataFrame:
    """For each filled cell of these columns, a hash of its row, its column and its value."""
    cells = {name: _row(keys) + f"\x1f{name}\x1f" + _plain(name) for name in names if name in frame.columns}
    return frame.select(
        pl.when(cell.is_not_null()).then(cell.hash()).alias(name) for name, cell in cells.items()
    )


def _result_hashes(frame: pl.DataFrame) -> pl.DataFrame:
    keys = [name for name in _ANCHORS if name in frame.columns]
    hashes = _hashes(frame, keys, _MEANT_FOR)
    if not (keys and hashes.width):
        return pl.DataFrame()
    return hashes.with_columns(frame.select(anchor=_row(keys).hash()).to_series())


def _run_record(results: pl.DataFrame) -> Path:
    return _record_of(hashlib.sha256(results["anchor"].sort().to_numpy().tobytes()).hexdigest())


def _recorded(results: pl.DataFrame) -> pl.Series:
    kept = b""
    with suppress(OSError):
        kept = _run_record(results).read_bytes() if results.width else b""
    return pl.Series(memoryview(kept[: len(kept) // 8 * 8]).cast("Q").tolist(), dtype=pl.UInt64)


def _record_of(name: str) -> Path:
    return cache_folder() / "outputs" / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


def _keep(record: Path, content: bytes) -> None:
    with atomic_path(record) as temporary:
        temporary.write_bytes(content)


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
