"""Files to tables and back: one module a format."""

from markbook.formats.loading import Source, load
from markbook.formats.writing import check_output, write_table

__all__ = ["Source", "check_output", "load", "write_table"]
