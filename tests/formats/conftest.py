import csv
import io
import zipfile

import pytest


@pytest.fixture
def saved(tmp_path):
    """Write text, bytes or rows of cells to a file, and give its path."""

    def save(content, name="answers.csv", encoding="utf-8", separator=","):
        if isinstance(content, list):
            text = io.StringIO()
            csv.writer(text, delimiter=separator).writerows(content)
            content = text.getvalue()
        path = tmp_path / name
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def zipped(tmp_path):
    def pack(members, name="bank.zip"):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in members.items():
                archive.writestr(member, content)
        return tmp_path / name

    return pack


@pytest.fixture
def workbook(tmp_path):
    """Save rows as a spreadsheet would, a list of rows for each sheet."""
    import xlsxwriter

    def save(name="answers.xlsx", **sheets):
        with xlsxwriter.Workbook(tmp_path / name, {"strings_to_formulas": False}) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for number, row in enumerate(rows):
                    sheet.write_row(number, 0, row)
        return tmp_path / name

    return save
