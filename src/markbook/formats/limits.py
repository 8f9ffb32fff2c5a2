"""The sizes past which a file is refused. docs/reference/tables.md states them."""

MEGABYTE = 2**20

FILE_BYTES = 2048 * MEGABYTE
COLUMNS = 16_384  # as wide as a spreadsheet can be
CELLS = 200_000_000
CELL_CHARACTERS = 10_000_000

BANK_BYTES = 256 * MEGABYTE  # a question bank, or all the question files in a zip once unpacked
WORKBOOK_BYTES = 1024 * MEGABYTE  # a workbook once unpacked
ZIP_ENTRIES = 50_000
ZIP_RATIO = 200  # ordinary XML packs 5 to 50 times; applies above ZIP_RATIO_FROM
ZIP_RATIO_FROM = 16 * MEGABYTE
XML_DEPTH = 100
XML_ELEMENTS = 2_000_000  # in a bank, or in all of a zip; a question takes 30 to 150
OPTIONS = 500  # right and wrong answers of one question
