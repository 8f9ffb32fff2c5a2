"""`assemble`: choose the questions of a test from a bank whose difficulties are known."""

import re
from collections import Counter
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from markbook import formats
from markbook.errors import InputError
from markbook.formats.reading import Reading
from markbook.measurement.assembly import ON_TARGET, Assembly, Limit, NearDuplicates, SumLimit
from markbook.measurement.flags import LABELS
from markbook.measurement.item_pool import ItemPool, spelling_vectors
from markbook.measurement.log import find_column, group_column
from markbook.result import Result, new_summary
from markbook.tables import wording
from markbook.tables.questions import Question, prepare_questions
from markbook.tables.table import Table

# A number, a pair of the least and the most, or text such as "3", "2-4", "2-" and "-4".
Range = float | tuple[float | None, float | None] | str

MOST_QUESTIONS, MOST_CHOSEN, MOST_TOPICS = 100_000, 1_000, 1_000
EVERY_TOPIC = "*"
_RANGE = re.compile(r"(\d+(?:\.\d+)?)?\s*([-–]\s*(\d+(?:\.\d+)?)?)?")


def assemble(
    bank: formats.Source,
    /,
    *,
    count: int,
    difficulty: float | None = None,
    pass_mark: float | None = None,
    marks: Range | None = None,
    topics: Mapping[str, Range] | None = None,
    max_similarity: float = 0.8,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    row_roles: Mapping[int, str] | None = None,
) -> Result:
    """Choose `count` questions from the output of `analyze` or `predict`. The table has their rows.

    The test has the `difficulty` asked for (0.5 by default), or tells the most about a student at `pass_mark`,
    a share of the whole bank's marks. `marks` limits its total, and `topics` its questions on each topic, where
    "*" stands for each topic not named. A limit is a number or a pair (least, most). Topics are read from the
    column `topic`, or else `course`. No two questions' wording is more alike than `max_similarity`.
    """
    _check_options(count, difficulty, pass_mark, topics, max_similarity)
    columns = dict(columns or {})
    topic_header = columns.pop("topic", None)
    table = formats.load(bank, Reading(columns, encoding, sheet, header_row, row_roles), kind="questions")
    if table.frame.height > MOST_QUESTIONS:
        raise table.error(f"There are {table.frame.height:,} questions; the most is {MOST_QUESTIONS:,}.")
    prepared = prepare_questions(table)
    table, pool = prepared.table, ItemPool.of(prepared.table)
    rows = _eligible(table, prepared.items, pool, count)
    pool, questions = pool.take(rows), [prepared.items[row] for row in rows]
    topic = _topic_column(table, topic_header, is_needed=bool(topics)).gather(rows)

    limits = _topic_limits(table, topic, topics or {})
    if marks is not None:
        limits.append(SumLimit("marks", pool.marks, *_bounds(marks, "marks")))
    if max_similarity < 1:
        limits.append(NearDuplicates(spelling_vectors(questions), max_similarity))
    assembly, added, at_pass_mark = Assembly(len(rows), int(count), limits), {}, None
    if pass_mark is None:
        difficulty = 0.5 if difficulty is None else difficulty
        chosen = assembly.nearest_to(difficulty, pool.difficulty, np.nan_to_num(pool.error) ** 2, pool.marks)
        test = pool.take(np.flatnonzero(chosen))
    else:
        ability = pool.ability_earning(pass_mark)
        information = pool.information_at(ability)
        chosen = assembly.most_informative(information)
        test, added["information"] = pool.take(np.flatnonzero(chosen)), information[chosen]
        at_pass_mark = {
            "share_of_bank": pass_mark,
            "ability": ability,
            "score": test.score_at(ability),
            "information": information[chosen].sum(),
        }
    if not assembly.proven:
        table.warnings.append(
            "The search ran out of time. This test meets every limit, but a better one may exist."
        )

    figures = _figures(test, difficulty, table)
    _warn_of_flags(table, rows[chosen], prepared.items)
    output = _with_results(
        table, rows[chosen], {"expected_score": test.marks * (1 - test.difficulty), **added}
    )
    summary = new_summary(
        "assemble",
        questions=int(count),
        eligible=len(rows),
        **figures,
        pass_mark=at_pass_mark,
        topics=Counter(topic.filter(chosen).drop_nulls()),
        notes=table.notes,
        warnings=table.warnings,
    )
    return Result(output, summary)


def _check_options(count: Any, difficulty: Any, pass_mark: Any, topics: Any, max_similarity: Any) -> None:
    if not isinstance(count, Integral) or not 1 <= int(count) <= MOST_CHOSEN:
        raise InputError(f"count is a whole number from 1 to {MOST_CHOSEN:,}, not {count!r}.")
    if difficulty is not None and pass_mark is not None:
        raise InputError("Give a difficulty or a pass mark, not both.")
    shares = {"difficulty": difficulty, "pass_mark": pass_mark, "max_similarity": max_similarity}
    for name, share in shares.items():
        is_needed = share is not None or name == "max_similarity"
        if is_needed and not (isinstance(share, Real) and 0 <= float(share) <= 1):
            raise InputError(f"{name} is a share from 0 to 1, such as 0.6, not {share!r}.")
    if not isinstance(topics, Mapping | None):
        raise InputError(f'topics maps names to limits, as in {{"Algebra": (2, 4)}}, and is not {topics!r}.')


def _bounds(limit: Any, name: str) -> tuple[float, float]:
    ends: Any = limit if isinstance(limit, tuple | list) else (limit, limit)
    if isinstance(limit, str) and (found := _RANGE.fullmatch(limit.strip())) and (found[1] or found[3]):
        ends = [text and float(text) for text in (found[1], found[3] if found[2] else found[1])]
    if len(ends) == 2 and all(end is None or isinstance(end, Real) for end in ends):
        low, high = float(ends[0] or 0), np.inf if ends[1] is None else float(ends[1])
        if 0 <= low <= high and np.isfinite(low):
            return low, high
    raise InputError(f"The limit on {name} is a number or a range, such as 4, 2-4, 2- or -4, not {limit!r}.")


def _eligible(table: Table, questions: list[Question], pool: ItemPool, count: int) -> np.ndarray:
    """The rows that may be chosen. What is left out is said in the table's notes."""
    if np.isnan(pool.difficulty).all():
        raise table.error("No question has a difficulty. Run `markbook analyze` or `markbook predict` first.")
    left = np.ones(len(questions), bool)
    for why, rows in {
        "with no difficulty (`markbook predict` gives one)": np.isnan(pool.difficulty),
        "that nothing places as hard or easy yet (`predict` needs 30 difficulties, or responses)": _unplaced(
            table
        ),
        "worth no marks": pool.marks == 0,
        "whose key is probably wrong": _flagged(table, "probably_miskeyed"),
    }.items():
        if names := [questions[row].title for row in np.flatnonzero(rows & left)]:
            table.notes.append(
                f"Left out {wording.count(len(names), 'question')} {why}: {wording.listing(names)}."
            )
        left &= ~rows
    if left.sum() < count:
        why = "" if left.all() else f" {table.notes[-1]}"
        raise table.error(f"The count of {count} cannot be met: only {left.sum():,} can be chosen.{why}")
    if unmarked := table.numbers("max_score").filter(left).null_count():
        table.notes.append(
            f"Counted 1 mark each for {wording.count(unmarked, 'question')} with no max_score."
        )
    return np.flatnonzero(left)


def _unplaced(table: Table) -> np.ndarray:
    """`predict` gave these no rank, and no student has answered them."""
    if "rank" not in table.frame.columns:
        return np.zeros(table.frame.height, bool)
    is_unranked = table.text("predicted").is_not_null() & table.text("rank").is_null()
    return (is_unranked & (table.numbers("n").fill_null(0) == 0)).to_numpy()


def _topic_column(table: Table, header: str | None, *, is_needed: bool) -> pl.Series:
    if header is not None:
        return table.text(group_column(table, header))
    named = find_column(table, "topic")
    if is_needed and not named:
        table.require("topic", "course")
    return table.text(named or "course")


def _topic_limits(table: Table, topic: pl.Series, wanted: Mapping[str, Range]) -> list[Limit]:
    if not wanted:
        return []
    known = {name.lower(): name for name in topic.drop_nulls().unique(maintain_order=True)}
    ranges = {str(name).strip().lower(): limit for name, limit in wanted.items()}
    for name in wanted:
        if str(name).strip().lower() not in (*known, EVERY_TOPIC):
            raise table.error(
                f"The limit on topic '{name}' cannot be met: no question that can be chosen has it."
                f" The topics are: {wording.listing(known.values(), 30)}."
            )
    if EVERY_TOPIC in ranges:
        ranges = dict.fromkeys(known, ranges.pop(EVERY_TOPIC)) | ranges
    if len(ranges) > MOST_TOPICS:
        raise table.error(f"There are limits on {len(ranges):,} topics; the most is {MOST_TOPICS:,}.")
    keys = topic.str.to_lowercase()
    return [
        SumLimit(
            f"on topic '{known[key]}'", keys.eq_missing(key).to_numpy() * 1.0, *_bounds(limit, known[key])
        )
        for key, limit in ranges.items()
    ]


def _figures(test: ItemPool, target: float | None, table: Table) -> dict[str, Any]:
    """The test as a whole. What its figures cannot say goes to the table's notes and warnings."""
    (score, low, high), total = test.expected_score(), test.marks.sum()
    difficulty = 1 - score / total
    if target is not None and abs(difficulty - target) > ON_TARGET + 1e-6:
        (table.warnings if abs(difficulty - target) > 10 * ON_TARGET else table.notes).append(
            f"A difficulty of {target:g} cannot be met with these questions and limits."
            f" The nearest is {difficulty:.3f}."
        )
    if low is None:
        table.notes.append(
            "The expected score has no interval, as some difficulties come without one and without `n`, their"
            " number of responses."
        )
    unpiloted = (test.source == "predicted").sum()
    if unpiloted:
        table.notes.append(
            f"The difficulty of {wording.count(unpiloted, 'chosen question')} is only predicted."
        )
    return {
        "marks": total,
        "target_difficulty": target,
        "difficulty": difficulty,
        "expected_score": score,
        "expected_score_low": low,
        "expected_score_high": high,
    }


def _flagged(table: Table, code: str) -> np.ndarray:
    return table.text("flags").str.contains(code, literal=True).fill_null(False).to_numpy()


def _warn_of_flags(table: Table, rows: np.ndarray, questions: list[Question]) -> None:
    for code in ("negative_discrimination", "differs_by_group"):
        if names := [questions[row].title for row in rows[_flagged(table, code)[rows]]]:
            table.warnings.append(
                f"Read these again, as they are flagged “{LABELS[code]}”: {wording.listing(names)}."
            )


def _with_results(table: Table, rows: np.ndarray, results: dict[str, np.ndarray]) -> pl.DataFrame:
    table.frame = table.frame[rows]
    return table.with_results(pl.DataFrame(results))
