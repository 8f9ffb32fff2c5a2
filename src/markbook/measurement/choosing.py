"""From a bank and what is asked of a test to its questions: those that may be chosen, the limits, the figures."""

import re
from collections import Counter
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from markbook.errors import InputError
from markbook.measurement.assembly import ON_TARGET, Assembly, Limit, NearDuplicates, SumLimit
from markbook.measurement.flags import LABELS
from markbook.measurement.item_pool import ItemPool, spelling_vectors
from markbook.measurement.log import find_column, group_column
from markbook.notices import Notice, Phrase, Plural, Remedy
from markbook.result import Result, new_summary
from markbook.tables import wording
from markbook.tables.questions import Question, prepare_questions
from markbook.tables.table import Table

# A number, a pair of the least and the most, or text such as "3", "2-4", "2-" and "-4".
Range = float | tuple[float | None, float | None] | str

MOST_QUESTIONS, MOST_TOPICS = 100_000, 1_000
EVERY_TOPIC = "*"
_RANGE = re.compile(r"(\d+(?:\.\d+)?)?\s*([-–]\s*(\d+(?:\.\d+)?)?)?")


def choose_test(
    table: Table,
    count: int,
    difficulty: float | None,
    pass_mark: float | None,
    marks: Range | None,
    topics: Mapping[str, Range] | None,
    topic_header: str | None,
    max_similarity: float,
) -> Result:
    if table.frame.height > MOST_QUESTIONS:
        template = "There are {found:,} questions; the most is {most:,}."
        raise table.error(Notice("bank_too_large", template, found=table.frame.height, most=MOST_QUESTIONS))
    prepared = prepare_questions(table)
    table, pool = prepared.table, ItemPool.of(prepared.table)
    rows = _eligible(table, prepared.items, pool, count)
    pool, questions = pool.take(rows), [prepared.items[row] for row in rows]
    topic = _topic_column(table, topic_header, is_needed=bool(topics)).gather(rows)

    limits = _topic_limits(table, topic, topics or {})
    if marks is not None:
        limits.append(SumLimit("", pool.marks, *_bounds(marks, Phrase("marks"))))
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
        template = "The search ran out of time. This test meets every limit, but a better one may exist."
        table.warnings.append(Notice("search_timed_out", template))

    figures = _figures(test, difficulty, table)
    _warn_of_flags(table, rows[chosen], prepared.items)
    table.frame = table.frame[rows[chosen]]
    output = table.with_results(pl.DataFrame({"expected_score": test.marks * (1 - test.difficulty), **added}))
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


def _bounds(limit: Any, name: str) -> tuple[float, float]:
    ends: Any = limit if isinstance(limit, tuple | list) else (limit, limit)
    if isinstance(limit, str) and (found := _RANGE.fullmatch(limit.strip())) and (found[1] or found[3]):
        ends = [text and float(text) for text in (found[1], found[3] if found[2] else found[1])]
    if len(ends) == 2 and all(end is None or isinstance(end, Real) for end in ends):
        low, high = float(ends[0] or 0), np.inf if ends[1] is None else float(ends[1])
        if 0 <= low <= high and np.isfinite(low):
            return low, high
    template = "The limit on {name} is a number or a range, such as 4, 2-4, 2- or -4, not {limit!r}."
    raise InputError(Notice("bad_limit", template, name=name, limit=limit))


def _eligible(table: Table, questions: list[Question], pool: ItemPool, count: int) -> np.ndarray:
    """The rows that may be chosen. What is left out is said in the table's notes."""
    if np.isnan(pool.difficulty).all():
        remedy = Remedy("Run `markbook analyze` or `markbook predict` first.")
        raise table.error(Notice("no_difficulty", "No question has a difficulty.", remedy))
    left = np.ones(len(questions), bool)

    def leave_out(rows: np.ndarray) -> dict[str, Any]:
        names = [questions[row].title for row in np.flatnonzero(rows & left)]
        left[rows] = False
        return {"number": len(names), "names": wording.listing(names)}

    template: str = Plural(
        "Left out {number:,} question with no difficulty: {names}.",
        "Left out {number:,} questions with no difficulty: {names}.",
    )
    remedy = Remedy("`markbook predict` gives one.")
    notices = [Notice("unknown_left_out", template, remedy, **leave_out(np.isnan(pool.difficulty)))]
    template = Plural(
        "Left out {number:,} question that nothing places as hard or easy yet: {names}.",
        "Left out {number:,} questions that nothing places as hard or easy yet: {names}.",
    )
    remedy = Remedy("`predict` needs 30 difficulties, or responses.")
    notices.append(Notice("unplaced_left_out", template, remedy, **leave_out(_unplaced(table))))
    template = Plural(
        "Left out {number:,} question worth no marks: {names}.",
        "Left out {number:,} questions worth no marks: {names}.",
    )
    notices.append(Notice("no_marks_left_out", template, **leave_out(pool.marks == 0)))
    template = Plural(
        "Left out {number:,} question whose key is probably wrong: {names}.",
        "Left out {number:,} questions whose key is probably wrong: {names}.",
    )
    notices.append(Notice("miskeyed_left_out", template, **leave_out(_flagged(table, "probably_miskeyed"))))
    table.notes += [notice for notice in notices if notice.parameters["names"]]
    if left.sum() < count:
        template = "The count of {count} cannot be met: only {left:,} can be chosen. {why}"
        why = "" if left.all() else table.notes[-1]
        raise table.error(Notice("count_unmet", template, count=count, left=left.sum(), why=why))
    if unmarked := table.numbers("max_score").filter(left).null_count():
        template = Plural(
            "Counted 1 mark each for {number:,} question with no max_score.",
            "Counted 1 mark each for {number:,} questions with no max_score.",
        )
        notice = Notice("counted_one_mark", template, number=unmarked)
        table.notes.append(notice)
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
            template = (
                "The limit on topic '{name}' cannot be met: no question that can be chosen has it. The "
                "topics are: {topics}."
            )
            notice = Notice("unknown_topic", template, name=name, topics=wording.listing(known.values(), 30))
            raise table.error(notice)
    if EVERY_TOPIC in ranges:
        ranges = dict.fromkeys(known, ranges.pop(EVERY_TOPIC)) | ranges
    if len(ranges) > MOST_TOPICS:
        template = "There are limits on {found:,} topics; the most is {most:,}."
        raise table.error(Notice("too_many_topics", template, found=len(ranges), most=MOST_TOPICS))
    keys = topic.str.to_lowercase()
    return [
        SumLimit(known[key], keys.eq_missing(key).to_numpy() * 1.0, *_bounds(limit, known[key]))
        for key, limit in ranges.items()
    ]


def _figures(test: ItemPool, target: float | None, table: Table) -> dict[str, Any]:
    """The test as a whole. What its figures cannot say goes to the table's notes and warnings."""
    (score, low, high), total = test.expected_score(), test.marks.sum()
    difficulty = 1 - score / total
    if target is not None and abs(difficulty - target) > ON_TARGET + 1e-6:
        template = (
            "A difficulty of {target:g} cannot be met with these questions and limits. The nearest is "
            "{nearest:.3f}."
        )
        notice = Notice("off_target", template, target=target, nearest=difficulty)
        (table.warnings if abs(difficulty - target) > 10 * ON_TARGET else table.notes).append(notice)
    if low is None:
        template = (
            "The expected score has no interval, as some difficulties come without one and without `n`, "
            "their number of responses."
        )
        table.notes.append(Notice("no_score_interval", template))
    unpiloted = (test.source == "predicted").sum()
    if unpiloted:
        template = Plural(
            "The difficulty of {number:,} chosen question is only predicted.",
            "The difficulty of {number:,} chosen questions is only predicted.",
        )
        notice = Notice("only_predicted", template, number=int(unpiloted))
        table.notes.append(notice)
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
            template = "Read these again, as they are flagged “{flag}”: {names}."
            notice = Notice("chosen_flagged", template, flag=LABELS[code], names=wording.listing(names))
            table.warnings.append(notice)
