"""Moved to `markbook.tables.feedback`."""

from markbook.tables.feedback import agreeing, as_shown, criteria_of, language_of, with_comments

__all__ = ["agreeing", "as_shown", "criteria_of", "language_of", "with_comments"]
