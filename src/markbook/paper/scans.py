"""The pages in PDFs, pictures, zips and folders: listed quickly, then opened one at a time."""

import shutil
import struct
import tempfile
import threading
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PurePath
from typing import IO

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageOps

from markbook.errors import InputError
from markbook.formats.archives import check_size
from markbook.formats.limits import FILE_BYTES, MEGABYTE, ZIP_ENTRIES
from markbook.notices import Notice
from markbook.paper.kinds import SIGNATURES, files_in, is_zip, shown

PAGES = 5_000  # At one time.
PIXELS = 120_000_000  # In one picture. A4 at 600 dots an inch is 35 million.
SIDE = 1_600  # The length in pixels at which a page is read and kept.

PDFIUM = threading.RLock()  # The library is not safe in two threads.
_UNREADABLE = (
    pdfium.PdfiumError,
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    LookupError,
    struct.error,
    zlib.error,
    zipfile.BadZipFile,
)
_TOO_LARGE = Notice(
    "too_many_pixels", "A picture has more than the limit of {pixels:,} pixels.", pixels=PIXELS
)


@dataclass(frozen=True)
class Scan:
    """Where one page is."""

    path: Path
    member: str | None  # Its file within a zip.
    index: int
    name: str  # Its file's name without the suffix, and with its folder if another file has that name.


@dataclass(frozen=True)
class Listing:
    scans: list[Scan]
    warnings: list[Notice]  # One for each file that was left out.


def list_scans(paths: Iterable[Path]) -> Listing:
    """Every page, in an order that depends on the files alone. A bad file is left out, unless all are bad."""
    scans: list[Scan] = []
    errors: list[InputError] = []
    for path in dict.fromkeys(file for given in paths for file in files_in(given)):
        members: list[str | None] = []
        with _noted(errors, path):
            members = [*_members(path)] if is_zip(path) else [None]
        for member in members:
            with _noted(errors, path / (member or "")):
                count = _count_pages(path, member)
                stem = PurePath(member or path).stem
                scans += [Scan(path, member, index, stem) for index in range(min(count, PAGES + 1))]
            if len(scans) > PAGES:
                template = "These scans have more than the limit of {pages:,} pages. Add them in parts."
                raise InputError(Notice("too_many_pages", template, pages=PAGES), file=path)
    if not scans:
        raise errors[0] if errors else InputError(Notice("no_scans", "There are no pages to read."))
    left_out = [
        Notice(
            "scan_left_out", "{file} was left out. {why}", file=Path(error.file or "").name, why=error.message
        )
        for error in errors
    ]
    files = Counter(scan.name for scan in scans if scan.index == 0)
    return Listing([scan if files[scan.name] == 1 else _with_folder(scan) for scan in scans], left_out)


def open_scan(scan: Scan) -> np.ndarray:
    """The page in grey, `SIDE` pixels long."""
    with _explained(scan.path), _opened(scan.path, scan.member) as stream:
        if _is_pdf(stream):
            with open_pdf(stream, str(scan.path)) as document:
                return np.array(render(document[scan.index]).to_numpy())
        picture = _picture_in(stream)
        picture.draft("L", (SIDE, SIDE))
        if picture.mode.startswith("I"):
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        picture = ImageOps.exif_transpose(picture)
        if picture.has_transparency_data:
            picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
        size = [max(1, round(side * SIDE / max(picture.size))) for side in picture.size]
        return np.array(picture.convert("L").resize((size[0], size[1]), Image.Resampling.LANCZOS))


@contextmanager
def open_pdf(data: IO[bytes] | bytes, name: str) -> Iterator[pdfium.PdfDocument]:
    with PDFIUM, _explained(name), closing(pdfium.PdfDocument(data)) as document:
        yield document


def render(page: pdfium.PdfPage) -> pdfium.PdfBitmap:
    for picture in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]):
        width, height = picture.get_px_size()
        if width * height > PIXELS:
            raise InputError(_TOO_LARGE)
    return page.render(scale=(SIDE - 0.01) / max(page.get_size()), grayscale=True)


def _with_folder(scan: Scan) -> Scan:
    file = scan.path / (scan.member or "")
    return replace(scan, name=f"{file.parent.name}/{file.name}")


def _is_pdf(stream: IO[bytes]) -> bool:
    stream.seek(0)
    start = stream.read(1024)
    stream.seek(0)
    return b"%PDF-" in start and not start.startswith(SIGNATURES[1:])


def _members(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        if len(archive.infolist()) > ZIP_ENTRIES:
            template = "The zip holds more than the limit of {zip_entries:,} files."
            raise InputError(Notice("zip_too_many_files", template, zip_entries=ZIP_ENTRIES), file=path)
        check_size(archive.infolist(), FILE_BYTES, str(path))
        return shown(set(archive.namelist()))


def _count_pages(path: Path, member: str | None) -> int:
    if path.stat().st_size > FILE_BYTES:
        template = "The file is larger than the limit of {limit:,} MB."
        raise InputError(Notice("scan_too_large", template, limit=FILE_BYTES // MEGABYTE))
    with _opened(path, member) as stream:
        if _is_pdf(stream):
            with open_pdf(stream, str(path)) as document:
                return len(document)
        _picture_in(stream)
        return 1


def _picture_in(stream: IO[bytes]) -> Image.Image:
    """Only its header is read."""
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            picture = Image.open(stream, formats=["JPEG", "PNG"])
    except Image.DecompressionBombError:
        raise InputError(_TOO_LARGE) from None
    if picture.width * picture.height > PIXELS:
        raise InputError(_TOO_LARGE)
    return picture


@contextmanager
def _opened(path: Path, member: str | None) -> Iterator[IO[bytes]]:
    if member is None:
        with path.open("rb") as stream:
            yield stream
    else:
        with PDFIUM:
            yield _unpacked(path, path.stat().st_mtime_ns, member).stream


class _Unpacked:
    """A zip's file, on disk but nameless. A PDF is read out of order, and its next page is usually wanted next."""

    def __init__(self, path: Path, _modified: int, member: str) -> None:
        self.stream = tempfile.TemporaryFile()  # noqa: SIM115
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile  # Other methods unpack without a bound.
            with archive.open(member) as packed:
                shutil.copyfileobj(packed, self.stream)

    def __del__(self) -> None:
        self.stream.close()


_unpacked = lru_cache(maxsize=1)(_Unpacked)


@contextmanager
def _explained(file: str | Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.message, file=file) from None
    except FileNotFoundError:
        raise InputError(Notice("scan_not_found", "There is no such file."), file=file) from None
    except _UNREADABLE as error:
        if getattr(error, "err_code", None) in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            why = Notice(
                "pdf_locked", "This PDF is locked with a password. Open it and save a copy without one."
            )
        else:
            why = Notice(
                "scan_damaged", "This is damaged, or is not a PDF, JPEG or PNG. Scan or save it again."
            )
        raise InputError(why, file=file) from None


@contextmanager
def _noted(errors: list[InputError], file: Path) -> Iterator[None]:
    try:
        with _explained(file):
            yield
    except InputError as error:
        errors.append(error)
