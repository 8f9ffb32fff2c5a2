"""Bytes to text: a byte order mark, then strict UTF-8, and only then a guess."""

import codecs
import re
from pathlib import Path

from markbook.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 200_000
_USUAL = "[àáâãäåçèéêíñóôöúüßÄÖÜÉ‘’“”–…°]"


def decode(data: bytes, file: str, encoding: str | None, notes: list[str]) -> str:
    """The text of a file. A guessed encoding is named in `notes`."""
    if encoding is not None and not _is_encoding(encoding):
        raise InputError(f"'{encoding}' is not an encoding. Try utf-8, gbk or cp1252.")
    name = next((name for mark, name in _MARKS if data.startswith(mark)), encoding)
    name = name or _unmarked_utf16(data) or _declared(data)
    try:
        text = data.decode(name or "utf-8")
    except UnicodeError as error:
        guess = None if name else _guess(data)
        if guess is None:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise InputError(
                f"The file is not readable as {name or 'UTF-8'} text (line {line}). Save it as"
                " 'CSV UTF-8' or xlsx, or name its encoding with --encoding.",
                file=file,
            ) from None
        text = data.decode(guess)
        notes.append(f"Read {Path(file).name} as {guess}. If letters look wrong, set --encoding.")
    if len(re.findall(r"[\x00-\x08]", text[:4096])) > 1 + min(len(text), 4096) // 100:
        raise InputError("This is neither a table nor a question bank: it is not text.", file=file)
    return text.lstrip("\ufeff")


def _is_encoding(name: str) -> bool:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        return False
    return True


def _unmarked_utf16(data: bytes) -> str | None:
    even, odd = data[0:2000:2].count(0), data[1:2000:2].count(0)
    if max(even, odd) < max(2, min(len(data), 2000) // 40) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-be" if even > odd else "utf-16-le"


def _declared(data: bytes) -> str | None:
    """XML names its encoding, though an editor may since have saved it as UTF-8."""
    match = re.match(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["']([\w-]+)""", data[:300])
    if not match or _decodes(data, "utf-8"):
        return None
    name = "cp1252" if match[1].lower() == b"iso-8859-1" else match[1].decode()
    return name if not name.lower().startswith("utf") and _decodes(data, name) else None


def _decodes(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except (UnicodeError, LookupError):
        return False
    return True


def _guess(data: bytes) -> str | None:
    """Statistical detectors misjudge short files, so the usual cases are settled first."""
    runs = re.findall(rb"[\x80-\xff]+", _lines_beyond_ascii(data))
    whole = sum(len(run) for run in runs if _decodes(run, "utf-8"))
    total = sum(map(len, runs))
    if whole > total / 2 and whole > 4:
        return None  # UTF-8 with damaged bytes: any guess would garble all the rest
    if _is_chinese(data):
        return "gb18030"
    sample = _lines_beyond_ascii(data)
    if _decodes(data, "cp932") and _matches("[ぁ-ヶ]{2}", sample, "cp932") * 20 > total:
        return "cp932"
    # In Western text accented letters stand alone among plain ones.
    if sum(len(run) for run in runs if len(run) <= 2) >= 0.8 * total:
        if _matches(_USUAL, sample, "mac_roman") > 2 * _matches(_USUAL, sample, "cp1252") + 1:
            return "mac_roman"  # Excel for Mac's plain CSV
        # Traditional Chinese puts an ASCII letter in many a second byte.
        if _decodes(data, "cp1252") and _matches("[‚ƒ†‡ˆ‰‹¤¥¦¨ª¬¯¸]", sample, "cp1252") <= max(2, total // 5):
            return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample).best()
    if best and not best.encoding.startswith("utf") and _decodes(data, best.encoding):
        return best.encoding
    return "cp1252" if _decodes(data, "cp1252") else None


def _lines_beyond_ascii(data: bytes) -> bytes:
    first = re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, first.start()) + 1 if first else 0
    lines = data[start : start + _SAMPLE].split(b"\n")
    return b"\n".join(line for line in lines if not line.isascii())


def _is_chinese(data: bytes) -> bool:
    if not _decodes(data, "gb18030"):
        return False
    text = _lines_beyond_ascii(data).decode("gb18030", errors="ignore")
    letters = [letter.encode("gb2312", errors="ignore") for letter in text if not letter.isascii()]
    # Other scripts decode to rare characters: outside GB2312, or in its second part, from row 0xD8.
    leads = [code[0] for code in letters if code]
    everyday = sum(lead < 0xD8 for lead in leads)
    korean = len(leads) > 30 and max(leads) <= 0xC8
    return len(leads) >= 0.8 * len(letters) > 0 and everyday > len(letters) / 2 and not korean


def _matches(pattern: str, data: bytes, encoding: str) -> int:
    return len(re.findall(pattern, data.decode(encoding, errors="ignore")))
