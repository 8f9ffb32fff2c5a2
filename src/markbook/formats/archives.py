"""Opening a zip only after checking what it would unpack to. Nothing is ever written to disk."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO

from markbook.errors import InputError
from markbook.formats import limits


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
                message = f"The zip holds more than the limit of {limits.ZIP_ENTRIES:,} files."
                raise InputError(message, file=file)
            for entry in entries:
                if leaves_archive(entry.filename):
                    message = f"The path '{entry.filename}' leaves the archive."
                    raise InputError(message, file=file)
            check_size(entries, limits.WORKBOOK_BYTES, file)
            yield archive
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        message = f"The zip or workbook is damaged or locked with a password ({error})."
        raise InputError(message, file=file) from None


def check_size(entries: Iterable[zipfile.ZipInfo], limit: int, file: str) -> None:
    sizes = [(entry.file_size, entry.compress_size) for entry in entries]
    unpacked, packed = sum(size for size, _ in sizes), sum(size for _, size in sizes)
    if unpacked > limit or unpacked > max(limits.ZIP_RATIO_FROM, limits.ZIP_RATIO * packed):
        raise InputError(
            f"The zip would expand to {unpacked // limits.MEGABYTE:,} MB. The limit is"
            f" {limit // limits.MEGABYTE:,} MB, and {limits.ZIP_RATIO} times its packed size.",
            file=file,
        )


def chunks(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    """Read in pieces, zipfile stops at the declared size, so a false one cannot fill memory."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile("its compression method is not supported")
    with archive.open(entry) as stream:
        while chunk := stream.read(limits.MEGABYTE):
            yield chunk
