"""Recognising a question bank, alone or in a zip, and handing it to its reader."""

import re
import zipfile
from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

from markbook.errors import InputError
from markbook.formats import limits
from markbook.formats.archives import check_size, chunks
from markbook.formats.banks import aiken, qti1
from markbook.formats.banks.bank import BankFile, TextBankFormat, XmlBankFormat
from markbook.formats.banks.xml_tree import MalformedError, check_elements, parse_xml
from markbook.formats.decoding import decode
from markbook.formats.delimited import looks_like_table
from markbook.formats.registry import formats_of
from markbook.notices import Notice
from markbook.tables.table import Table


def is_xml(text: str) -> bool:
    roots = "|".join(one.root for one in formats_of(XmlBankFormat))
    return bool(re.match(rf"\s*<(?:\?xml|!|(?:\w+:)?(?:{roots})\b)", text[:2000]))


def read_bank(text: str, file: str) -> Table | None:
    """None if the text is no question bank."""
    bank = BankFile(file)
    if is_xml(text):
        _check_length(text, file)
        check_elements([text], file)
        root = parse_xml(text, file)
        if not _read_xml([("", root)], bank):
            raise InputError(
                Notice(
                    "unknown_xml",
                    "This XML is not Moodle XML or QTI 1.2 or 2.x: it begins with <{tag}>.",
                    tag=root.tag,
                ),
                file=file,
            )
    elif not _read_text(text, file, bank):
        return None
    return bank.to_table()


def _check_length(text: str, file: str) -> None:
    if len(text) > limits.BANK_BYTES:
        limit = limits.BANK_BYTES // limits.MEGABYTE
        raise InputError(
            Notice(
                "bank_too_large", "The question bank is larger than the limit of {limit} MB.", limit=limit
            ),
            file=file,
        )


def _read_text(text: str, name: str, bank: BankFile) -> bool:
    """A table may quote code with braces, so a file is a bank only if it does not look like a table."""
    sample = re.sub(r"\r\n?", "\n", text[:200_000])
    suffixes = PurePosixPath(name.lower()).suffixes[-2:]
    known = formats_of(TextBankFormat)
    named = next((one for one in known if one.suffix in suffixes), None)
    reader = named or next((one for one in known if one.recognises(sample)), None)
    certain = named or (reader is aiken.FORMAT and suffixes[-1:] == [".txt"])
    if reader is None or (not certain and looks_like_table(re.sub(r"(?m)^//.*", "", sample))):
        return False
    _check_length(text, name)
    reader.read(re.sub(r"\r\n?", "\n", text), bank)
    return True


def read_package(archive: zipfile.ZipFile, file: str, encoding: str | None) -> Table:
    """Every question file in a zip. Its manifest is not followed, so it can point nowhere else."""
    entries = [entry for entry in archive.infolist() if _may_hold_questions(entry.filename)]
    check_size(entries, limits.BANK_BYTES, file)
    bank, texts, roots = BankFile(file), {}, []
    for entry in sorted(entries, key=lambda entry: _natural(entry.filename)):
        try:
            texts[entry.filename] = decode(b"".join(chunks(archive, entry)), file, encoding, [])
        except InputError as error:
            bank.warnings.append(_left_out(entry.filename, error))
    check_elements([text for text in texts.values() if is_xml(text)], file)
    for bank.member, text in texts.items():
        try:
            if is_xml(text):
                roots.append((bank.member, parse_xml(text, f"{file} ({bank.member})")))
            else:
                _read_text(text, bank.member, bank)
        except MalformedError as error:
            bank.warnings.append(_left_out(bank.member, error))
    _read_xml(roots, bank)
    if not bank.formats and not bank.warnings:
        raise InputError(
            Notice(
                "no_bank_in_zip",
                "The zip holds no question bank. If it holds several tables, unpack it first.",
            ),
            file=file,
        )
    return bank.to_table()


def _left_out(member: str, error: InputError) -> Notice:
    return Notice("member_left_out", "Left out {member}. {why}", member=member, why=error.message)


def _may_hold_questions(name: str) -> bool:
    path = PurePosixPath(name)
    hidden = path.name.startswith(".") or {"__MACOSX", "web_resources"} & set(path.parts)
    suffixes = (".xml", ".qti", ".txt", *(one.suffix for one in formats_of(TextBankFormat)))
    return path.suffix.lower() in suffixes and not hidden


def _natural(name: str) -> str:
    """item2 before item10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)


def _read_xml(roots: list[tuple[str, Element]], bank: BankFile) -> bool:
    readers = {one.root: one.read for one in formats_of(XmlBankFormat)}
    present: set[str] = set()
    named: set[str] = set()
    # A cartridge stores each quiz twice. Canvas's own copy has every type of question, and the points.
    for bank.member, root in sorted(roots, key=lambda pair: "non_cc_assessments" not in pair[0]):
        if root.tag == "quiz" and bank.member and root.find("question") is None:
            continue  # Canvas keeps a quiz's settings under this tag.
        if root.tag == qti1.FORMAT.root:
            held = {one.get("ident", "") for one in root if one.tag in ("assessment", "objectbank")} - {""}
            if held and held <= present and any("non_cc_assessments" in name for name, _ in roots):
                continue
            present, named = present | held, named | qti1.banks_named(root)
        if root.tag in readers:
            readers[root.tag](root, bank)
    if absent := named - present:
        template = (
            "The quiz draws on question banks that the file does not hold ({banks:,})."
            " Export the whole course to include those questions."
        )
        bank.warnings.append(Notice("absent_banks", template, banks=len(absent)))
    return bool(bank.formats)
