"""Opening a zip only after checking what it would unpack to. Nothing is ever written to disk."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO

from markbook.errors import InputError
from markbook.formats import limits
from markbook.notices import Notice, Phrase


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def leaves_archive(name: str) -> bool:
    return bool(re.match(r"[/\\]|[A-Za-z]:", name)) or ".." in re.split(r"[/\\]", name)


@contextmanager
def open_archive(data: bytes, file: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            entries = archive.infolist()
            if len(entries) > limits.ZIP_ENTRIES:
                raise InputError(
                    Notice(
                        "zip_too_many_files",
                        "The zip holds more than the limit of {zip_entries:,} files.",
                        zip_entries=limits.ZIP_ENTRIES,
                    ),
                    file=file,
                )
            for entry in entries:
                if leaves_archive(entry.filename):
                    raise InputError(
                        Notice(
                            "zip_path_escapes",
                            "The path '{filename}' leaves the archive.",
                            filename=entry.filename,
                        ),
                        file=file,
                    )
            check_size(entries, limits.WORKBOOK_BYTES, file)
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        raise InputError(
            Notice(
                "damaged_zip",
                "The zip or workbook is damaged or locked with a password ({reason}).",
                reason=next((one for one in error.args if isinstance(one, Phrase)), str(error)),
            ),
            file=file,
        ) from None


def check_size(entries: Iterable[zipfile.ZipInfo], limit: int, file: str) -> None:
    sizes = [(entry.file_size, entry.compress_size) for entry in entries]
    unpacked, packed = sum(size for size, _ in sizes), sum(size for _, size in sizes)
    if unpacked > limit or unpacked > max(limits.ZIP_RATIO_FROM, limits.ZIP_RATIO * packed):
        raise InputError(
            Notice(
                "zip_too_large",
                "The zip would expand to {unpacked:,} MB. The limit is {limit:,} MB, and {zip_ratio}"
                " times its packed size.",
                unpacked=unpacked // limits.MEGABYTE,
                limit=limit // limits.MEGABYTE,
                zip_ratio=limits.ZIP_RATIO,
            ),
            file=file,
        )


def chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """Read in pieces, zipfile stops at the declared size, so a false one cannot fill memory."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(Phrase("its compression method is not supported"))
    with archive.open(entry) as stream:
        while chunk := stream.read(limits.MEGABYTE):
            yield chunk
