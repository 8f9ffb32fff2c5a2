"""What the platforms' readers share: from a row an attempt to a row a response."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from markbook.formats.sheet import Sheet
from markbook.tables.cells import number_text
from markbook.tables.columns import STATES, question_columns
from markbook.tables.identifiers import id_from_text
from markbook.tables.table import Origin, Table
from markbook.tables.times import readings, time_order
from markbook.tables.wording import count

# One question's columns: a Series with a cell for each attempt, or one value for them all.
Slot = Mapping[str, pl.Series | str | float | None]

_FIRST = ("assessment", "student_id", "student_name", "email", "platform_id", "attempt", "time")
_UPLOAD = r"^https://(?:drive\.google\.com|[\w.-]+\.sharepoint\.com)/\S+(?:[;,]\s*https://\S+)*$"


@dataclass
class Download:
    """`people` has a row for each of `sheet`'s. A slot without a `state` has it derived."""

    platform: str
    sheet: Sheet
    people: pl.DataFrame
    slots: list[Slot]

    def to_table(self, assessment: str) -> Table:
        sheet, attempts = self.sheet, self.people.height
        if not attempts or not self.slots:
            missing = "questions that carry marks" if attempts else "attempts"
            raise sheet.error(f"This {self.platform} holds no {missing}.")
        people = _numbered_attempts(self.people, sheet.warnings)
        long = pl.concat([_slot_frame(slot, attempts) for slot in self.slots], how="diagonal")
        long = long.filter(pl.col("question_id").is_not_null()).sort("row", maintain_order=True)
        # A wording such as "Explain" may be used twice in one quiz.
        repeat = pl.col("row").cum_count().over("row", "question_id")
        name = pl.col("question_id")
        long = long.with_columns(pl.when(repeat == 1).then(name).otherwise(pl.format("{}-{}", name, repeat)))
        rows = long["row"]
        frame = people[rows].hstack(long.drop("row")).with_columns(assessment=pl.lit(assessment))
        sheet.notes.append(
            f"Read {sheet.name} as a {self.platform}:"
            f" {count(people.select('student_id', 'attempt').n_unique(), 'attempt')} by"
            f" {count(people['student_id'].n_unique(), 'student')},"
            f" {count(frame['question_id'].n_unique(), 'question')}; {describe_states(frame['state'])}."
        )
        origins = [Origin(sheet.file, sheet.rows.gather(rows))]
        return Table(_in_order(frame), "responses", origins, sheet.notes, sheet.warnings)


def describe_states(states: pl.Series) -> str:
    counts = dict(states.value_counts().rows())
    return ", ".join(f"{counts[name]:,} {name.replace('_', ' ')}" for name in STATES if name in counts)


def ids_from_texts(texts: pl.Series) -> pl.Series:
    ids = {text: id_from_text(text) for text in texts.drop_nulls().unique()}
    return texts.replace_strict(ids, default=None, return_dtype=pl.String)


def states_where(frame_height: int, *cases: tuple[pl.Series, str]) -> pl.Series:
    """The state of the first case that holds for each attempt; null, to be derived, if none does."""
    states = pl.repeat(None, frame_height, dtype=pl.String, eager=True)
    for holds, state in reversed(cases):
        states = states.set(holds.fill_null(False), state)
    return states


def _slot_frame(slot: Slot, attempts: int) -> pl.DataFrame:
    frame = pl.DataFrame({"row": pl.int_range(attempts, eager=True)}).with_columns(
        pl.lit(value).alias(name) for name, value in {"score": None, "state": None, **slot}.items()
    )
    score, answer = pl.col("score").cast(pl.Float64), pl.col("answer").cast(pl.String)
    empty = answer.is_null() if "answer" in slot else pl.lit(False)
    derived = (
        pl.when(empty & (score.fill_null(0) == 0))
        .then(pl.lit("blank"))
        .when(score.is_null())
        .then(pl.lit("awaiting"))
        .otherwise(pl.lit("marked"))
    )
    frame = frame.with_columns(pl.col("state").cast(pl.String).fill_null(derived))
    if "answer" in slot and frame.select(answer.str.contains(_UPLOAD).any()).item():
        link = answer.str.contains(_UPLOAD)
        frame = frame.with_columns(attachments=pl.when(link).then(answer), answer=pl.when(~link).then(answer))
    numbers = [name for name, dtype in frame.schema.items() if dtype.is_float()]
    frame = frame.with_columns(number_text(pl.col(name)) for name in numbers)
    return frame.with_columns(pl.exclude("row").cast(pl.String))


def _numbered_attempts(people: pl.DataFrame, warnings: list[str]) -> pl.DataFrame:
    """Downloads are sorted by name or by mark, so only the time says which attempt was first."""
    times = people.get_column("time", default=pl.repeat(None, people.height, dtype=pl.String, eager=True))
    if "attempt" not in people.columns or people["attempt"].has_nulls():
        repeats = people["student_id"].is_duplicated().any()
        order = time_order(times, warnings if repeats else [])
        if repeats and (order is None or order.null_count() == len(order)):
            warnings.append("There are no readable times, so attempts are numbered in the file's order.")
        rank = pl.lit(times.is_null() if order is None else order.fill_null(float("inf")))
        people = people.with_columns(attempt=rank).with_columns(
            pl.col("attempt").rank("ordinal").over("student_id").cast(pl.String)
        )
    if len(found := readings(times)) == 1:
        people = people.with_columns(time=found[0].dt.to_string("%Y-%m-%d %H:%M:%S"))
    return people


def _in_order(frame: pl.DataFrame) -> pl.DataFrame:
    """Without the columns that this download leaves empty, except those that say something so."""
    kept = [one.name for one in frame if one.null_count() < len(one) or one.name in ("answer", "score")]
    asked = [name for name in question_columns(kept) if name != "max_score"]
    order = dict.fromkeys([*_FIRST, *asked, "answer", "score", "max_score", "state", *kept])
    return frame.select(name for name in order if name in kept)
