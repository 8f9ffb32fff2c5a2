"""Bytes to text."""

import re
from pathlib import Path

import chardet

from markbook.errors import InputError
from markbook.notices import Notice, Remedy

# Those that spreadsheets and platforms write. Among all that exist, a short file is misjudged more often.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "mac_roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "cp949"),
)


def decode(data: bytes, file: str, encoding: str | None, notes: list[str]) -> str:
    """The text of a file. A guessed encoding is named in `notes`."""
    name = (
        encoding
        or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_USUAL, compat_names=False)[
            "encoding"
        ]
        or "utf-8"
    )
    if not encoding and not name.startswith(("ascii", "utf")):
        _refuse_damaged_utf8(data, file)
        notes.append(
            Notice(
                "encoding_guessed",
                "Read {file} as {name}. Check that the letters look right.",
                Remedy(
                    "If not, set --encoding.",
                    "If not, set the encoding under 'Wrong sheet, or garbled letters?'.",
                ),
                file=Path(file).name,
                name=name,
            )
        )
    try:
        text = data.decode(name)
    except UnicodeError as error:
        raise _unreadable(data, getattr(error, "start", 0), name, file) from None
    except (LookupError, ValueError):
        raise InputError(
            Notice("unknown_encoding", "'{name}' is not an encoding. Try utf-8, gbk or cp1252.", name=name)
        ) from None
    if len(re.findall(r"[\x00-\x08]", text[:4096])) > 1 + min(len(text), 4096) // 100:
        raise InputError(
            Notice("not_text", "This is neither a table nor a question bank: it is not text."), file=file
        )
    return text.lstrip("\ufeff")


def _refuse_damaged_utf8(data: bytes, file: str) -> None:
    """For one bad byte in UTF-8 text, chardet names another encoding, which would garble every sound letter."""
    sound = data.decode(errors="ignore").encode()
    if len(sound) - len(data.decode("ascii", "ignore")) > 8 * (len(data) - len(sound)):
        raise _unreadable(
            data, len(data.decode(errors="replace").partition("\ufffd")[0].encode()), "UTF-8", file
        )


def _unreadable(data: bytes, start: int, name: str, file: str) -> InputError:
    line = data.count(b"\n", 0, start) + 1
    return InputError(
        Notice(
            "unreadable_text",
            "The file is not readable as {name} text (line {line}). Save it as 'CSV UTF-8' or xlsx.",
            Remedy(
                "Or name its encoding with --encoding.",
                "Or name its encoding under 'Wrong sheet, or garbled letters?'.",
            ),
            name=name,
            line=line,
        ),
        file=file,
    )
