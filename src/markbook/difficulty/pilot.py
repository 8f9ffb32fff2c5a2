"""What students' responses say of each question, and joining that to the question's row in a bank.

Responses come as a log, as `analyze`'s table, or as `n` beside a difficulty. Each gives a frame of _MEASURED.
"""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import IntEnum
from itertools import accumulate

import numpy as np
import polars as pl
from scipy.special import betaincinv

from markbook.difficulty.estimates import dispersion
from markbook.difficulty.validation import COVERAGE
from markbook.formats import combine, load
from markbook.measurement.aggregate import aggregate
from markbook.measurement.irt.pilot import adjust_for_ability
from markbook.measurement.log import LoadedLog
from markbook.measurement.pooling import is_same_question
from markbook.notices import Notice, Plural
from markbook.tables.cells import as_text, parse_numbers
from markbook.tables.columns import is_contract_column, set_aside
from markbook.tables.identifiers import LABEL, text_key
from markbook.tables.matching import QuestionFinder
from markbook.tables.questions import Question, prepare_questions
from markbook.tables.table import Table
from markbook.tables.wording import listing

# `facility` is as counted, and `difficulty` allows for who sat the question. `responses` is the number of
# right-or-wrong responses that would say as much as these `n`.
_MEASURED = dict.fromkeys(("n", "facility", "difficulty", "responses", "shared_variance"), pl.Float64)
_MOST_RESPONSES = 1e12
# Under one id, two wordings less alike than this are two questions.
_SAME_WORDING = 0.8


class SourceKind(IntEnum):
    """A question's row is that of the lowest kind that lists it. Its figures are those of the highest."""

    BANK = 0
    BANK_WITH_COUNTS = 1
    ANALYSIS = 2
    LOG = 3


@dataclass(frozen=True)
class _QuestionSource:
    kind: SourceKind
    table: Table
    measured: pl.DataFrame


def join_sources(parts: list[Table]) -> tuple[Table, pl.DataFrame, bool]:
    """One table of questions, _MEASURED for each of its rows, and whether a log gave any of that."""
    logs = [replace(part, kind="responses") for part in parts if is_log(part)]
    sources = [_from_table(part) for part in parts if not is_log(part)]
    if logs:
        log = combine(logs)
        sources.append(_QuestionSource(SourceKind.LOG, load(log, kind="questions"), pl.DataFrame()))
    homes = _find_homes(sources)
    kept = homes == np.arange(len(homes))
    ends = np.cumsum([source.table.frame.height for source in sources])
    table = combine(list(map(_without_joined_text, sources, np.split(kept, ends[:-1]))))
    kinds = np.repeat([source.kind for source in sources], [source.table.frame.height for source in sources])
    if logs:
        maxima = table.numbers("max_score").gather(homes[kinds == SourceKind.LOG])
        sources[-1] = replace(sources[-1], measured=_measure_log(log, sources[-1].table, maxima, table))
    measured = pl.concat([source.measured for source in sources])
    has_log = bool((measured["n"].filter(kinds == SourceKind.LOG) > 0).any())
    if len(sources) > 1:
        nameless = kept & (kinds == SourceKind.LOG) & table.text("question").is_null().to_numpy()
        if nameless.any():
            template = Plural(
                "The responses to {number:,} question were left out, as the bank has no such id: {names}.",
                "The responses to {number:,} questions were left out, as the bank has no such id: {names}.",
            )
            names = listing(table.text("question_id").filter(nameless))
            notice = Notice("responses_without_question", template, number=int(nameless.sum()), names=names)
            table.warnings.append(notice)
        kept &= ~nameless
    if not kept.all():
        measured = _merge(table, measured, homes, kinds).filter(kept)
        _keep_rows(table, kept)
    return table, measured, has_log


def _without_joined_text(source: _QuestionSource, kept: np.ndarray) -> Table:
    """A copy in which a joined row's wording cannot make its id seem to clash with the bank's."""
    table = source.table.copy()
    if not kept.all():
        table.frame = table.frame.with_columns(
            pl.when(pl.Series(kept)).then(pl.col("^(question|reference)$"))
        )
    return table


def is_log(table: Table) -> bool:
    """A table that scores one id again and again is a log too, though it names no students."""
    ids = pl.DataFrame([table.text("assessment"), table.text("question_id")]).drop_nulls("question_id")
    return table.kind == "responses" or ("score" in table.frame.columns and ids.is_duplicated().any())


def has_counts_from_a_log(table: Table) -> bool:
    """Whether `predict` wrote this table's `n` and `facility`, as it puts them after its estimates."""
    names = table.frame.columns
    return "estimate_high" in table.earlier & {*names} and {"n", "facility"} <= {
        *names[names.index("estimate_high") :]
    }


def _unmeasured(rows: int) -> pl.DataFrame:
    return pl.DataFrame(schema=_MEASURED).clear(rows)


def _from_table(table: Table) -> _QuestionSource:
    if "N" in table.frame.columns and "n" not in table.frame.columns and table.text("difficulty").count():
        table.frame = table.frame.rename({"N": "n"})
        template = "Read 'N' as n, the number of responses behind each difficulty."
        table.notes.append(Notice("read_as_n", template))
    if not parse_numbers(table.text("n"))[0].count():  # A column `n` without numbers is something else.
        return _QuestionSource(SourceKind.BANK, table, _unmeasured(table.frame.height))
    n, is_analysis = table.numbers("n"), "facility" in table.earlier
    # 1.000 may be one or a thousand.
    if (
        wrong := (n % 1 != 0) | ~n.is_between(0, _MOST_RESPONSES) | table.text("n").str.contains(r"\.000$")
    ).any():
        row = wrong.arg_true()[0]
        template = "Write the number of responses in digits alone, not as '{text}'."
        raise table.error(Notice("bad_number_of_responses", template, text=table.text("n")[row]), row, "n")
    difficulty = table.numbers("difficulty")
    if is_analysis:  # Extra credit can take a share past the end of the scale.
        difficulty = difficulty.clip(0, 1) if difficulty.is_between(-0.5, 1.5).all() else difficulty
    elif has_counts_from_a_log(table):
        difficulty = (1 - table.numbers("facility")).clip(0, 1).fill_null(difficulty)
    rows = pl.DataFrame({"n": n, "difficulty": difficulty}).select(
        "difficulty", n=pl.when(pl.col("difficulty").is_not_null() | (pl.col("n") == 0)).then("n")
    )
    responses, sampled = rows["n"].to_numpy().copy(), (rows["n"] > 0).fill_null(False).to_numpy()
    if is_analysis and "sd" in table.frame.columns:
        size, mean = responses[sampled], difficulty.clip(0, 1).to_numpy()[sampled]
        variance = table.numbers("sd").to_numpy()[sampled] ** 2 * (size - 1) / size
        responses[sampled] /= dispersion(
            size, mean, np.where(np.isnan(variance), mean * (1 - mean), variance)
        )
    measured = rows.with_columns(facility=1 - difficulty, responses=responses, shared_variance=0.0)
    stands_alone = not is_analysis and table.text("question").count()
    kind = SourceKind.BANK_WITH_COUNTS if stands_alone else SourceKind.ANALYSIS
    return _QuestionSource(kind, table, measured.select(list(_MEASURED)))


def _measure_log(log: Table, asked: Table, maxima: pl.Series, joined: Table) -> pl.DataFrame:
    """_MEASURED for each of the log's questions, `asked`. `maxima` stand in where the log gives none."""
    if not (log.text("score").count() or "mark" in log.earlier):
        return _unmeasured(asked.frame.height)
    facts = Table(
        pl.DataFrame([asked.text("assessment"), asked.text("question_id"), as_text(maxima)]), "questions"
    )
    loaded = LoadedLog(log, facts if maxima.count() else None, name_students=True)
    found = aggregate(loaded, "first", False)
    joined.warnings += loaded.warnings
    if waiting := found.stats.counts["in_review"] + found.stats.counts["unmarked"]:
        template = Plural(
            "{number:,} answer had no final mark, and did not count. If those are not like the rest, their questions"
            " look easier or harder than they are.",
            "{number:,} answers had no final mark, and did not count. If those are not like the rest, their"
            " questions look easier or harder than they are.",
        )
        joined.warnings.append(Notice("answers_not_counted", template, number=waiting))
    if found.marks is None:
        return _unmeasured(asked.frame.height)
    # By id, since a question that is worth no marks is not among those found.
    ids = [
        pl.DataFrame([table.text("assessment"), table.text("question_id")])
        for table in (asked, Table(found.questions))
    ]
    measured = ids[1].hstack(measured_shares(found.marks, found.questions.height))
    return (
        ids[0]
        .join(measured, on=ids[0].columns, how="left", nulls_equal=True, maintain_order="left")
        .select(list(_MEASURED))
    )


def measured_shares(marks: pl.DataFrame, questions: int) -> pl.DataFrame:
    """_MEASURED for each of so many questions, from marks as `adjust_for_ability` takes them."""
    question, share = marks["question"].to_numpy(), marks["share"].to_numpy()
    n, earned, squares = (np.bincount(question, terms, questions) for terms in (None, share, share**2))
    if not (rows := n > 0).any():
        return _unmeasured(questions)
    n, ability = n[rows], adjust_for_ability(marks, questions)
    facility = earned[rows] / n
    variance = np.maximum(squares[rows] / n - facility**2, 0)
    adjusted = np.clip(facility + ability.shift[rows], 0, 1)
    total = dispersion(n, np.clip(facility, 0, 1), variance)
    smoothed = (n * adjusted + 2) / (n + 4)
    left = np.maximum(total - ability.explained[rows] / (smoothed * (1 - smoothed)), total / 2)
    shared = (total - left) * smoothed * (1 - smoothed) / ability.linked[rows]
    values = np.full((questions, len(_MEASURED)), np.nan)
    values[rows] = np.column_stack([n, facility, 1 - adjusted, n / left, shared])
    return pl.DataFrame(values, _MEASURED, orient="row").fill_nan(None)


def measured_range(measured: pl.DataFrame) -> list[pl.Series]:
    """The ends of Jeffreys' 80% interval round each difficulty of `measured_shares`. The text plays no part."""
    share, responses, shared = measured.select("difficulty", "responses", "shared_variance").to_numpy().T
    size = 1 / (1 / responses + shared / np.maximum(share * (1 - share), 0.01))
    lost, earned, tail = size * share + 0.5, size * (1 - share) + 0.5, (1 - COVERAGE) / 2
    ends = (
        np.minimum(betaincinv(lost, earned, tail), share),
        np.maximum(betaincinv(lost, earned, 1 - tail), share),
    )
    return [pl.Series(end, nan_to_null=True) for end in ends]


def is_from_books(table: Table) -> bool:
    """Whether it holds a course's question bank, whose ids mean nothing outside their own tests."""
    return "linked" in table.earlier


def _find_homes(sources: list[_QuestionSource]) -> np.ndarray:
    """For each row of all the sources, the row that stands for its question."""
    starts = list(accumulate((source.table.frame.height for source in sources), initial=0))
    homes = np.arange(starts[-1])
    if len({source.kind for source in sources}) == 1:
        return homes
    ordered = sorted(zip(sources, starts, strict=False), key=lambda pair: pair[0].kind)
    finders = [
        QuestionFinder(source.table) if source.kind < SourceKind.LOG else None for source, _ in ordered
    ]
    for source, start in ordered:
        if source.kind < SourceKind.ANALYSIS:
            continue
        taken, reworded, different = set(), [], []
        for row, asked in enumerate(prepare_questions(source.table).items):
            for (other, first), finder in zip(ordered, finders, strict=True):
                if finder is None or other.kind >= source.kind or (place := finder.find(asked)) is None:
                    continue
                if is_from_books(source.table) and not is_same_question(asked, finder.items[place]):
                    continue
                likeness = _likeness(asked, finder.items[place])
                if likeness < _SAME_WORDING:
                    different.append(asked.label)
                elif (asked.assessment, first + place) not in taken:
                    taken.add((asked.assessment, first + place))
                    homes[start + row] = homes[first + place]
                    reworded += [asked.label] * (likeness < 1)
                    break
        if reworded:
            template = "Matched by id although the text differs: {names}."
            source.table.warnings.append(Notice("matched_by_id", template, names=listing(reworded)))
        if different:
            template = "Not joined to the bank, whose question differs in text, options or course: {names}."
            source.table.notes.append(Notice("not_joined", template, names=listing(different)))
    return homes


def _likeness(first: Question, second: Question) -> float:
    """From 0 to 1. What either leaves unsaid is no difference."""
    options = [set(map(text_key, one.distractors)) for one in (first, second)]
    courses = {first.course, second.course} - {""}
    if first.id != second.id and (len(courses) > 1 or (all(options) and options[0] != options[1])):
        return 0
    texts = [text_key(one.text)[:2000] for one in (first, second) if not LABEL.fullmatch(one.text)]
    if len(set(texts) - {""}) < 2:
        return 1
    return SequenceMatcher(None, texts[0], texts[1], autojunk=False).ratio()


def _merge(table: Table, measured: pl.DataFrame, homes: np.ndarray, kinds: np.ndarray) -> pl.DataFrame:
    """Move each row's figures to its home, pooling those of one kind. An analysis brings its columns too."""
    rows = measured.with_columns(home=homes, kind=kinds).with_row_index("row")
    counted = rows.filter(pl.col("n") > 0).filter(pl.col("kind") == pl.col("kind").max().over("home"))
    pooled = counted.group_by("home").agg(
        pl.col("n", "responses").sum(),
        facility=pl.col("facility").dot("n") / pl.col("n").sum(),
        difficulty=pl.col("difficulty").dot("responses") / pl.col("responses").sum(),
        shared_variance=pl.col("shared_variance").mean() / pl.len(),
    )
    merged = rows.select(home=pl.int_range(pl.len())).join(
        pooled, on="home", how="left", maintain_order="left"
    )
    merged = merged.select(pl.col(name).fill_null(measured[name]) for name in _MEASURED)

    moved = rows.filter(pl.col("row") != pl.col("home"))
    updated = moved.filter(pl.col("n") > 0)["home"].unique()
    if given := table.text("difficulty").gather(updated).count():
        template = Plural(
            "{number:,} question had a difficulty in the bank as well as responses. The responses were used.",
            "{number:,} questions had a difficulty in the bank as well as responses. The responses were used.",
        )
        table.notes.append(Notice("responses_over_bank", template, number=given))
    template = Plural(
        "Joined the responses to {number:,} question of the bank.",
        "Joined the responses to {number:,} questions of the bank.",
    )
    table.notes.append(Notice("responses_joined", template, number=len(updated)))
    analysed = moved.filter(pl.col("kind") == SourceKind.ANALYSIS).unique("home", keep="first")
    if analysed.height:
        donors = pl.repeat(None, len(homes), dtype=pl.UInt32, eager=True).scatter(
            analysed["home"], analysed["row"]
        )
        _take_columns(table, donors, merged)
    return merged


def _take_columns(table: Table, donors: pl.Series, merged: pl.DataFrame) -> None:
    """Fill each row from its donor, a row of an analysis. The bank's own difficulty is kept beside the measured one."""
    frame, has_figures = table.frame, donors.is_not_null() & (merged["n"] > 0).fill_null(False)
    if (replaced := has_figures & table.text("difficulty").is_not_null()).any():
        aside = set_aside("difficulty", frame.columns)
        frame = frame.with_columns(pl.when(replaced).then(frame["difficulty"]).alias(aside))
        template = "The bank's own difficulties of those questions are kept as '{aside}'."
        table.notes.append(Notice("bank_difficulty_set_aside", template, aside=aside))
    brought = [name for name in table.frame.columns if not is_contract_column(name) or name == "max_score"]
    frame = frame.with_columns(frame[name].fill_null(frame[name].gather(donors)) for name in brought)
    figures = merged.with_columns(pl.col("n").round().cast(pl.Int64))
    table.frame = frame.with_columns(
        as_text(figures[name]).zip_with(has_figures, frame[name])
        for name in ("n", "facility", "difficulty")
        if name in frame.columns
    )


def _keep_rows(table: Table, kept: np.ndarray) -> None:
    starts = accumulate((len(origin.rows) for origin in table.origins), initial=0)
    table.origins = [
        replace(origin, rows=origin.rows.filter(kept[start : start + len(origin.rows)]))
        for origin, start in zip(table.origins, starts, strict=False)
    ]
    table.frame = table.frame.filter(kept)
