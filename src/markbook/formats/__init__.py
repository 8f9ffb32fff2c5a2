"""Files to tables and back: one module a format."""

from markbook.formats.loading import Source, combine, load, load_each
from markbook.formats.reading import Reading
from markbook.formats.writing import check_output, write_table

__all__ = ["Reading", "Source", "check_output", "combine", "load", "load_each", "write_table"]
