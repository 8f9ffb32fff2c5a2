"""What a reader must know about the marks behind the figures."""

import polars as pl

from markbook.measurement.attempts import Attempt
from markbook.measurement.tally import Tally
from markbook.tables.questions import Question
from markbook.tables.wording import count, listing

_NAMED = 8


def warning_about(text: str, questions: pl.DataFrame) -> str:
    """`text`, which ends where its object begins, followed by the questions' names."""
    labels = [
        Question(row["question_id"], row["assessment"] or "", text=row.get("question") or "").title
        for row in questions.head(_NAMED).to_dicts()
    ]
    more = f" and {questions.height - _NAMED:,} more" if questions.height > _NAMED else ""
    return f"{text} {count(questions.height, 'question')}: {listing(labels, _NAMED)}{more}."


def remarks_on_marks(
    tally: Tally, figures: pl.DataFrame, questions: pl.DataFrame, attempt: Attempt, min_responses: int
) -> tuple[list[str], list[str]]:
    """Notes, and warnings."""
    counts, marks, machine = tally.counts, int(figures["n"].sum()), int(tally.sums["machine"].sum())
    included = int(tally.sums["review_included"].sum())
    notes, warnings = [], []
    if counts["other_attempts"]:
        notes.append(
            f"Used each student's {attempt} attempt, and left out {count(counts['other_attempts'], 'other')}."
        )
    if counts["unmarked"]:
        notes.append(f"Left out {count(counts['unmarked'], 'unmarked response')}; none counts as zero.")
        if counts["blanks"]:
            warnings.append(
                "Blank answers count as zero while some written ones are still unmarked, so questions may"
                " look harder than they are. Finish the marking first."
            )
    if counts["absent"]:
        notes.append(
            f"Left out {count(counts['absent'], 'blank')} of students who answered nothing, and so"
            " are taken as absent. Give them a score of 0 if they should count."
        )
    if machine:
        notes.append(
            f"Markbook gave {machine:,} of the {count(marks, 'mark')} used ({machine / marks:.0%});"
            " machine_share has each question's share."
        )
    if counts["in_review"]:
        notes.append(
            f"Left out {count(counts['in_review'], 'mark')} still in review; --include-review uses them."
        )
        warnings += _review_bias(tally, figures, questions)
    if included:
        warnings.append(f"The figures include {count(included, 'suggested mark')} that nobody has reviewed.")
    if counts["ties"]:
        warnings.append(
            f"In {count(counts['ties'], 'case')} a student's attempts at a question have different marks"
            f" but the same attempt number and time. The {attempt} in the file was used."
        )
    if marks and not tally.sums["paired_n"].any():
        notes.append("Discrimination needs a student_id column, and students who answered several questions.")
    few = figures["flags"].str.contains("too_few_responses")
    if few.any():
        text = f"Too few responses (under {max(1, min_responses)}) to judge, or for predict to learn from, on"
        warnings.append(warning_about(text, questions.filter(few)))
    return notes, warnings


def _review_bias(tally: Tally, figures: pl.DataFrame, questions: pl.DataFrame) -> list[str]:
    pending = figures["flags"].str.contains("review_pending")
    if not pending.any():
        return []
    earned = pl.Series(tally.overall("x") + tally.sums["review_x"])
    shift = (earned / (figures["n"] + figures["n_review"]) - figures["facility"]).filter(pending).abs().max()
    text = "Answers in review are the doubtful ones, not a random sample, so leaving them out may bias"
    effect = (
        f" With the suggested marks, a facility would move by up to {shift:.2f}."
        if isinstance(shift, float)
        else ""
    )
    return [warning_about(text, questions.filter(pending)) + effect]
