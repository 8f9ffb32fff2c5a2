"""What a reader is told: flags and advice for each question, and remarks on the marks behind the figures."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from markbook.measurement.aggregate import SufficientStatistics
from markbook.measurement.attempts import Attempt
from markbook.notices import Notice, Phrase, Plural, Remedy, on_command, sentences
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.tables.wording import listing

TOO_EASY, TOO_HARD = 0.9, 0.2
LOW_DISCRIMINATION = 0.15
# Marks left out can move a facility by at most their share.
REVIEW_SHARE = 0.05

# Stable codes, worst first, and what a page calls them.
LABELS = {
    "probably_miskeyed": Phrase("probably mis-keyed"),
    "negative_discrimination": Phrase("negative discrimination"),
    "differs_by_group": Phrase("differs by group"),
    "too_hard": Phrase("too hard"),
    "low_discrimination": Phrase("low discrimination"),
    "too_easy": Phrase("too easy"),
    "review_pending": Phrase("marks in review"),
    "too_few_responses": Phrase("too few responses"),
}

_ATTEMPTS = {"first": Phrase("first attempt"), "last": Phrase("last attempt"), "best": Phrase("best attempt")}

_NAMED = 8
_NO_ADVICE = Phrase("Nothing to change.")
_CELL = "{}"  # Where a row's own value goes into a sentence.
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
    advice = [
        (
            n.eq(0) & raised["review_pending"],
            in_cells(Phrase("All its marks are still in review. Mark some, then analyze again.")),
        ),
        (n.eq(0), in_cells(Phrase("Nobody has a mark on it yet."))),
        (
            ~enough,
            in_cells(
                Phrase(
                    "Too few responses to judge it: {n} of the {needed} needed. Collect more first.",
                    n=_CELL,
                    needed=min_responses,
                ),
                n,
            ),
        ),
        (
            disputed,
            in_cells(
                Phrase(
                    "Check the key: students who answered “{option}” earned less for it, "
                    "yet did best on the other questions. If they are right, mark it again.",
                    option=_CELL,
                ),
                pl.col("disputed_option"),
            ),
        ),
        (
            surely_negative,
            in_cells(
                Phrase(
                    "Stronger students did worse on it than weaker ones. "
                    "Check the key, the marking and the wording."
                )
            ),
        ),
        (
            raised["differs_by_group"],
            in_cells(
                Phrase(
                    "It was harder for group “{group}” than for others with the same total. "
                    "Look for wording or background knowledge that the test is not meant to measure.",
                    group=_CELL,
                ),
                pl.col("harder_for"),
            ),
        ),
        (
            raised["too_hard"],
            in_cells(
                Phrase(
                    "Students earned only {percent}% of its marks. Check the key, and that it was taught.",
                    percent=_CELL,
                ),
                percent,
            ),
        ),
        (
            raised["too_easy"],
            in_cells(
                Phrase(
                    "Students earned {percent}% of its marks. Keep it as a warm-up, or make it harder.",
                    percent=_CELL,
                ),
                percent,
            ),
        ),
        (
            raised["low_discrimination"],
            in_cells(
                Phrase(
                    "It was not seen to separate strong students from weak. "
                    "Look for unclear wording or an easy guess."
                )
            ),
        ),
        (
            raised["review_pending"],
            in_cells(Phrase("Finish the marks in review before you rely on its figures.")),
        ),
        (
            r.is_null(),
            in_cells(
                Phrase("Its difficulty is reasonable; whether it separates strong from weak cannot be told.")
            ),
        ),
    ]
    return figures.select(
        flags=pl.concat_str(
            [pl.when(raised[code]).then(pl.lit(code)) for code in LABELS], separator=";", ignore_nulls=True
        ),
        advice=pl.coalesce(*(pl.when(case).then(text) for case, text in advice), in_cells(_NO_ADVICE)),
    )


def in_cells(phrase: str, value: pl.Expr | None = None) -> pl.Expr:
    """A column cannot hold a phrase, so it is worded now. Each row's `value` takes the place of `_CELL`."""
    words = str(on_command(phrase))
    return pl.lit(words) if value is None else pl.format(words, *[value] * words.count(_CELL))


def with_wrong_ideas(
    figures: pl.DataFrame, questions: pl.DataFrame, summaries: list[dict[str, Any]]
) -> pl.DataFrame:
    """The advice also names each question's commonest wrong idea, if several students hold it."""
    template = "{holders:,} students shared a wrong idea, “{idea}”. Go over it with the class."
    said = {
        (one["assessment"] or None, one["question_id"]): Phrase(
            template, holders=idea["count"], idea=shorten(idea["idea"], 80)
        )
        for one in summaries
        for idea in one["wrong_ideas"][:1]
        if idea["count"] >= _FEWEST_HOLDERS
    }
    if not said:
        return figures
    ideas = (said.get((row.get("assessment"), row["question_id"])) for row in questions.to_dicts())
    nothing = on_command(_NO_ADVICE)
    advice = [
        str(on_command(idea if idea and one == nothing else sentences([one, idea])))
        for one, idea in zip(figures["advice"], ideas, strict=True)
    ]
    return figures.with_columns(advice=pl.Series(advice))


def labels_of(row: Mapping[str, Any]) -> list[str]:
    """A question's flags, as a page or the terminal shows them."""
    harder = Phrase("harder for {group}", group=shorten(row.get("harder_for") or "", 30))
    return [
        harder if code == "differs_by_group" else LABELS[code] for code in row["flags"].split(";") if code
    ]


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
    names = listing(labels, _NAMED)
    if questions.height > _NAMED:
        names = Phrase("{items} and {others:,} more", items=names, others=questions.height - _NAMED)
    return Phrase(
        Plural("{number:,} question: {names}", "{number:,} questions: {names}"),
        number=questions.height,
        names=names,
    )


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
    template: str
    if counts["other_attempts"]:
        template = Plural(
            "Used each student's {attempt}, and left out {number:,} other.",
            "Used each student's {attempt}, and left out {number:,} others.",
        )
        notes.append(
            Notice(
                "other_attempts_left_out",
                template,
                attempt=_ATTEMPTS[attempt],
                number=counts["other_attempts"],
            )
        )
    if counts["unmarked"]:
        template = Plural(
            "Left out {number:,} unmarked response; none counts as zero.",
            "Left out {number:,} unmarked responses; none counts as zero.",
        )
        notes.append(Notice("unmarked_left_out", template, number=counts["unmarked"]))
        if counts["blanks"]:
            template = (
                "Blank answers count as zero while some written ones are still unmarked, so questions may "
                "look harder than they are. Finish the marking first."
            )
            warnings.append(Notice("blanks_before_marking", template))
    if counts["absent"]:
        template = Plural(
            "Left out {number:,} blank of students who answered nothing, and so are taken as absent. Give "
            "them a score of 0 if they should count.",
            "Left out {number:,} blanks of students who answered nothing, and so are taken as absent. Give "
            "them a score of 0 if they should count.",
        )
        notes.append(Notice("absent_left_out", template, number=counts["absent"]))
    if machine:
        template = Plural(
            "Markbook gave {machine:,} of the {number:,} mark used ({share:.0%}).",
            "Markbook gave {machine:,} of the {number:,} marks used ({share:.0%}).",
        )
        remedy, share = Remedy("machine_share has each question's share."), machine / marks
        notes.append(
            Notice("machine_marks_used", template, remedy, machine=machine, number=marks, share=share)
        )
    if counts["in_review"]:
        template = Plural(
            "Left out {number:,} mark still in review.", "Left out {number:,} marks still in review."
        )
        remedy = Remedy("--include-review uses them.")
        notes.append(Notice("review_left_out", template, remedy, number=counts["in_review"]))
        warnings += _review_bias(stats, figures, questions)
    if included:
        template = Plural(
            "The figures include {number:,} suggested mark that nobody has reviewed.",
            "The figures include {number:,} suggested marks that nobody has reviewed.",
        )
        warnings.append(Notice("suggestions_included", template, number=included))
    if counts["ties"]:
        template = Plural(
            "In {number:,} case a student's attempts at a question have different marks but the same attempt "
            "number and time. {used}",
            "In {number:,} cases a student's attempts at a question have different marks but the same attempt"
            " number and time. {used}",
        )
        used = Phrase(
            "The first in the file was used." if attempt == "first" else "The last in the file was used."
        )
        warnings.append(Notice("attempts_tied", template, number=counts["ties"], used=used))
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
