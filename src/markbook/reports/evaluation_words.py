"""How an evaluation was made, as the terminal and the report both say it."""

from typing import Any

from markbook.notices import Phrase


def marks_held_out(summary: dict[str, Any]) -> str:
    if summary["hold_out"] == "answers":
        return Phrase("{marks:,} marks in {folds} folds, with answers held out.", **summary)
    return Phrase("{marks:,} marks in {folds} folds, with questions held out.", **summary)


def labels_held_out(summary: dict[str, Any]) -> str:
    if summary["hold_out"] == "courses":
        return Phrase("{labelled:,} labels in {folds} folds, with courses held out.", **summary)
    return Phrase("{labelled:,} labels in {folds} folds, with questions held out.", **summary)


def error_scale(summary: dict[str, Any]) -> str:
    if summary["max_score"]:
        return Phrase("Errors are in points out of {max_score:g}, with 95% intervals.", **summary)
    return Phrase("Errors are in shares of the maximum, with 95% intervals.")
