"""What a reader is told: flags and advice for each question, and remarks on the marks behind the figures."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from markbook.measurement.aggregate import SufficientStatistics
from markbook.measurement.attempts import Attempt
from markbook.notices import Notice, Remedy
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.tables.wording import count, listing

TOO_EASY, TOO_HARD = 0.9, 0.2
LOW_DISCRIMINATION = 0.15
# Marks left out can move a facility by at most their share.
REVIEW_SHARE = 0.05

# Stable codes, worst first, and what a page calls them.
LABELS = {
    "probably_miskeyed": "probably mis-keyed",
    "negative_discrimination": "negative discrimination",
    "differs_by_group": "differs by group",
    "too_hard": "too hard",
    "low_discrimination": "low discrimination",
    "too_easy": "too easy",
    "review_pending": "marks in review",
    "too_few_responses": "too few responses",
}

_NAMED = 8
_NO_ADVICE = "Nothing to change."
_FEWEST_HOLDERS = 3  # of a wrong idea that is worth teaching again


def flag_questions(figures: pl.DataFrame, min_responses: int) -> pl.DataFrame:
    """`flags` and `advice` from the classical statistics, the question's `type`, `disputed_option` and `harder_for`."""
    n, facility, r = pl.col("n"), pl.col("facility").round(9), pl.col("discrimination")
    enough = n >= max(min_responses, 1)
    surely_negative = pl.col("discrimination_high") < 0
    disputed = pl.col("disputed_option").is_not_null()
    raised = {
        "probably_miskeyed": enough & (disputed | (surely_negative & (pl.col("type") == "choice"))),
        "negative_discrimination": enough & surely_negative,
        "differs_by_group": pl.col("harder_for").is_not_null(),
        "too_hard": enough & (facility < TOO_HARD),
        "low_discrimination": enough & ~surely_negative.fill_null(False) & (r < LOW_DISCRIMINATION),
        "too_easy": enough & (facility > TOO_EASY),
        "review_pending": (pl.col("n_review") > 0) & (pl.col("n_review") >= REVIEW_SHARE * n),
        "too_few_responses": ~enough,
    }
    percent = (100 * facility).round().cast(pl.Int64)
    advice: list[tuple[pl.Expr, pl.Expr | str]] = [
        (
            n.eq(0) & raised["review_pending"],
            "All its marks are still in review. Mark some, then analyze again.",
        ),
        (n.eq(0), "Nobody has a mark on it yet."),
        (
            ~enough,
            pl.format(
                f"Too few responses to judge it: {{}} of the {min_responses} needed. Collect more first.", n
            ),
        ),
        (
            disputed,
            pl.format(
                "Check the key: students who answered “{}” earned less for it, "
                "yet did best on the other questions. If they are right, mark it again.",
                "disputed_option",
            ),
        ),
        (
            surely_negative,
            "Stronger students did worse on it than weaker ones. Check the key, the marking and the wording.",
        ),
        (
            raised["differs_by_group"],
            pl.format(
                "It was harder for group “{}” than for others with the same total. "
                "Look for wording or background knowledge that the test is not meant to measure.",
                "harder_for",
            ),
        ),
        (
            raised["too_hard"],
            pl.format(
                "Students earned only {}% of its marks. Check the key, and that it was taught.", percent
            ),
        ),
        (
            raised["too_easy"],
            pl.format("Students earned {}% of its marks. Keep it as a warm-up, or make it harder.", percent),
        ),
        (
            raised["low_discrimination"],
            "It was not seen to separate strong students from weak. Look for unclear wording or an easy guess.",
        ),
        (raised["review_pending"], "Finish the marks in review before you rely on its figures."),
        (r.is_null(), "Its difficulty is reasonable; whether it separates strong from weak cannot be told."),
    ]
    return figures.select(
        flags=pl.concat_str(
            [pl.when(raised[code]).then(pl.lit(code)) for code in LABELS], separator=";", ignore_nulls=True
        ),
        advice=pl.coalesce(
            *(pl.when(case).then(pl.lit(text) if isinstance(text, str) else text) for case, text in advice),
            pl.lit(_NO_ADVICE),
        ),
    )


def with_wrong_ideas(
    figures: pl.DataFrame, questions: pl.DataFrame, summaries: list[dict[str, Any]]
) -> pl.DataFrame:
    """The advice also names each question's commonest wrong idea, if several students hold it."""
    said = {
        (one["assessment"] or None, one["question_id"]): (
            f"{idea['count']:,} students shared a wrong idea, “{shorten(idea['idea'], 80)}”. Go over it with the class."
        )
        for one in summaries
        for idea in one["wrong_ideas"][:1]
        if idea["count"] >= _FEWEST_HOLDERS
    }
    if not said:
        return figures
    ideas = pl.Series([said.get((row.get("assessment"), row["question_id"])) for row in questions.to_dicts()])
    advice = pl.when(ideas.is_null() | (pl.col("advice") != _NO_ADVICE)).then("advice")
    return figures.with_columns(advice=pl.concat_str(advice, pl.lit(ideas), separator=" ", ignore_nulls=True))


def labels_of(row: Mapping[str, Any]) -> list[str]:
    """A question's flags, as a page or the terminal shows them."""
    named = LABELS | {"differs_by_group": f"harder for {shorten(row.get('harder_for') or '', 30)}"}
    return [named[code] for code in row["flags"].split(";") if code]


def worst_first(table: pl.DataFrame) -> list[int]:
    """Row positions by gravest flag, then by discrimination."""
    gravity = (
        pl.col("flags")
        .str.extract("^([a-z_]+)")
        .replace_strict(list(LABELS), range(len(LABELS)), default=len(LABELS))
    )
    order = pl.arg_sort_by(gravity, "discrimination", nulls_last=True, maintain_order=True)
    return table.select(order).to_series().to_list()


def named(questions: pl.DataFrame) -> str:
    """How many they are, and the first few by name."""
    labels = [
        Question(row["question_id"], row["assessment"] or "", text=row.get("question") or "").title
        for row in questions.head(_NAMED).to_dicts()
    ]
    more = f" and {questions.height - _NAMED:,} more" if questions.height > _NAMED else ""
    return f"{count(questions.height, 'question')}: {listing(labels, _NAMED)}{more}"


def remarks_on_marks(
    stats: SufficientStatistics,
    figures: pl.DataFrame,
    questions: pl.DataFrame,
    attempt: Attempt,
    min_responses: int,
) -> tuple[list[str], list[str]]:
    """Notes, and warnings."""
    counts, marks, machine = stats.counts, int(figures["n"].sum()), int(stats.sums["machine"].sum())
    included = int(stats.sums["review_included"].sum())
    notes: list[str] = []
    warnings: list[str] = []
    if counts["other_attempts"]:
        template = "Used each student's {attempt} attempt, and left out {others}."
        others = count(counts["other_attempts"], "other")
        notes.append(Notice("other_attempts_left_out", template, attempt=attempt, others=others))
    if counts["unmarked"]:
        template = "Left out {responses}; none counts as zero."
        notes.append(
            Notice("unmarked_left_out", template, responses=count(counts["unmarked"], "unmarked response"))
        )
        if counts["blanks"]:
            template = (
                "Blank answers count as zero while some written ones are still unmarked, so questions may "
                "look harder than they are. Finish the marking first."
            )
            warnings.append(Notice("blanks_before_marking", template))
    if counts["absent"]:
        template = (
            "Left out {blanks} of students who answered nothing, and so are taken as absent. Give them a score of 0"
            " if they should count."
        )
        notes.append(Notice("absent_left_out", template, blanks=count(counts["absent"], "blank")))
    if machine:
        template = "Markbook gave {machine:,} of the {marks} used ({share:.0%})."
        remedy = Remedy("machine_share has each question's share.")
        used, share = count(marks, "mark"), machine / marks
        notes.append(Notice("machine_marks_used", template, remedy, machine=machine, marks=used, share=share))
    if counts["in_review"]:
        remedy, waiting = Remedy("--include-review uses them."), count(counts["in_review"], "mark")
        notes.append(Notice("review_left_out", "Left out {marks} still in review.", remedy, marks=waiting))
        warnings += _review_bias(stats, figures, questions)
    if included:
        template = "The figures include {marks} that nobody has reviewed."
        warnings.append(Notice("suggestions_included", template, marks=count(included, "suggested mark")))
    if counts["ties"]:
        template = (
            "In {cases} a student's attempts at a question have different marks but the same attempt number "
            "and time. The {attempt} in the file was used."
        )
        notice = Notice("attempts_tied", template, cases=count(counts["ties"], "case"), attempt=attempt)
        warnings.append(notice)
    if marks and not stats.sums["paired_n"].any():
        template = "Discrimination needs a student_id column, and students who answered several questions."
        notes.append(Notice("discrimination_needs_students", template))
    few = figures["flags"].str.contains("too_few_responses")
    if few.any():
        template = (
            "Too few responses (under {fewest}) to judge, or for predict to learn from, on {questions}."
        )
        fewest, thin = max(1, min_responses), named(questions.filter(few))
        warnings.append(Notice("too_few_responses", template, fewest=fewest, questions=thin))
    return notes, warnings


def _review_bias(stats: SufficientStatistics, figures: pl.DataFrame, questions: pl.DataFrame) -> list[str]:
    pending = figures["flags"].str.contains("review_pending")
    if not pending.any():
        return []
    earned = pl.Series(stats.overall("x") + stats.sums["review_x"])
    shift = (earned / (figures["n"] + figures["n_review"]) - figures["facility"]).filter(pending).abs().max()
    template = "Answers in review are the doubtful ones, not a random sample, so leaving them out may bias {questions}."
    bias = Notice("review_bias", template, questions=named(questions.filter(pending)))
    template = "{bias} With the suggested marks, a facility would move by up to {shift:.2f}."
    return [Notice("review_shift", template, bias=bias, shift=shift) if isinstance(shift, float) else bias]
