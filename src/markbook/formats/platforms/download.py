"""What the platforms' readers share: who answered and when, and from a row an attempt to a row a response."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import polars as pl

from markbook.formats.sheet import Sheet
from markbook.notices import Notice, Phrase, Plural, Remedy
from markbook.tables.cells import as_text, full_name, number_text, parse_numbers
from markbook.tables.columns import (
    GRADE_COLUMNS,
    PLATFORM_COLUMNS,
    SETTING_COLUMNS,
    literal_name,
    question_columns,
    set_aside,
)
from markbook.tables.headers import (
    IDENTITY,
    STUDENT_ROLES,
    chosen_positions,
    meaning,
    sheet_role,
    student_role,
)
from markbook.tables.identifiers import id_from_text
from markbook.tables.states import rounding
from markbook.tables.table import Origin, Table
from markbook.tables.times import readings, time_order
from markbook.tables.wording import column_words, listing, tallied

# One question's columns: a Series with a cell for each attempt, or one value for them all.
Slot = Mapping[str, pl.Series | str | float | None]

_FIRST = ("assessment", "student_id", "student_name", "email", "platform_id", "attempt", "time")
_UPLOAD = r"^https://(?:drive\.google\.com|[\w.-]+\.sharepoint\.com)/\S+(?:[;,]\s*https://\S+)*$"
_PERSON = ("student", "pupil", "learner", "candidate", "学生", "schüler", "élève")  # May head names, or ids.
_RESERVED = (*GRADE_COLUMNS, *PLATFORM_COLUMNS, *SETTING_COLUMNS, "row", "attachments")


@dataclass
class Download:
    """`people` has a row for each of `sheet`'s. A slot without a `state` has it derived."""

    platform: str
    sheet: Sheet
    people: pl.DataFrame
    slots: list[Slot]
    totals: pl.Series | None = None  # each attempt's, as the file states it
    decimals: int = 2  # to which the file rounds marks
    has_fudge_points: bool = False  # the platform lets a teacher add to a total, or take from it
    is_own_sheet: bool = False  # the marks are the teacher's, and no platform's

    def to_table(self, assessment: str) -> Table:
        sheet, attempts = self.sheet, self.people.height
        if not attempts or not self.slots:
            template = (
                "This {platform} holds no questions that carry marks."
                if attempts
                else "This {platform} holds no attempts."
            )
            raise sheet.error(Notice("empty_download", template, platform=self.platform))
        people = _numbered_attempts(self.people, sheet.warnings)
        slots = [
            one if self.is_own_sheet else {"platform_score": one.get("score"), **one} for one in self.slots
        ]
        people = people.with_columns(as_text(column) for column in self._reconciled(slots))
        long = pl.concat([_slot_frame(slot, attempts) for slot in slots], how="diagonal")
        long = long.filter(pl.col("question_id").is_not_null()).sort("row", maintain_order=True)
        # A wording such as "Explain" may be used twice in one quiz.
        repeat = pl.col("row").cum_count().over("row", "question_id")
        name = pl.col("question_id")
        long = long.with_columns(pl.when(repeat == 1).then(name).otherwise(pl.format("{}-{}", name, repeat)))
        rows = long["row"]
        frame = people[rows].hstack(long.drop("row")).with_columns(assessment=pl.lit(assessment))
        sittings = people.select("student_id", "attempt").n_unique()
        students, questions = people["student_id"].n_unique(), frame["question_id"].n_unique()
        sheet.notes.append(
            Notice(
                "download_read",
                "Read {file} as a {platform}: {attempts} by {students}, {questions}; {states}.",
                file=sheet.name,
                platform=self.platform,
                attempts=Phrase(Plural("{number:,} attempt", "{number:,} attempts"), number=sittings),
                students=Phrase(Plural("{number:,} student", "{number:,} students"), number=students),
                questions=Phrase(Plural("{number:,} question", "{number:,} questions"), number=questions),
                states=describe_states(frame["state"]),
            )
        )
        others = Phrase("the other columns of a {platform}", platform=self.platform)
        unread = sheet.unread if self.is_own_sheet else [others]
        origins = [Origin(sheet.file, sheet.rows.gather(rows), unread=unread)]
        return Table(_in_order(frame), "responses", origins, sheet.notes, sheet.warnings)

    def _reconciled(self, slots: list[Slot]) -> list[pl.Series]:
        """Check the marks that were read against the file's own totals, and give the columns that `export` needs."""
        if self.totals is None:
            return []
        columns = [] if self.is_own_sheet else [self.totals.alias("platform_total")]
        scores = [one.get("score" if self.is_own_sheet else "platform_score") for one in slots]
        marks = pl.DataFrame({str(at): one for at, one in enumerate(scores) if isinstance(one, pl.Series)})
        if not marks.width:
            return columns
        read = marks.select(pl.sum_horizontal(pl.all().is_not_null())).to_series()
        difference = (self.totals - marks.sum_horizontal().set(read == 0, None)).round(4)
        # Where every total is 0, the platform has not added up yet.
        is_carried = self.has_fudge_points and (self.totals != 0).any()
        differs = (
            difference.abs() > (0.005 if is_carried else rounding(self.decimals) * (read + 1))
        ).fill_null(False)
        if not differs.any():
            return columns
        who = self.people["student_name"].fill_null(self.people["student_id"]).filter(differs)
        named = listing(
            (f"{name} ({by:+g})" for name, by in zip(who, difference.filter(differs), strict=True)), 200
        )
        if not is_carried:
            self.sheet.warnings.append(
                Notice(
                    "total_unexplained",
                    "The total in {file} is not the sum of the marks that were read, for: {named}."
                    " Nothing explains this, so check that no column is missing or was edited.",
                    file=self.sheet.name,
                    named=named,
                )
            )
            return columns
        self.sheet.warnings.append(
            Notice(
                "fudge_points",
                "The total in {file} is not the sum of the marks that were read, for: {named}. Fudge"
                " points do this. The difference is kept as an adjustment, and counts in the total.",
                file=self.sheet.name,
                named=named,
            )
        )
        return [*columns, difference.set(~differs, None).alias("adjustment")]


@dataclass(frozen=True, kw_only=True)
class PlatformFormat:
    """The layout of a platform's download. `read` also gets the user's `--column` choices."""

    recognises: Callable[[Sheet], bool]
    read: Callable[[Sheet, Mapping[str, str] | None], Download]


def describe_states(states: pl.Series) -> str:
    return tallied(
        [
            Phrase("{number:,} marked", number=(states == "marked").sum()),
            Phrase("{number:,} awaiting", number=(states == "awaiting").sum()),
            Phrase("{number:,} blank", number=(states == "blank").sum()),
            Phrase("{number:,} not shown", number=(states == "not_shown").sum()),
            Phrase("{number:,} unfinished", number=(states == "unfinished").sum()),
        ]
    )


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
            warnings.append(
                Notice(
                    "attempts_in_file_order",
                    "There are no readable times, so attempts are numbered in the file's order.",
                )
            )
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


def find_roles(sheet: Sheet, positions: Iterable[int], columns: Mapping[str, str] | None) -> dict[str, int]:
    """For each role the user's choice, or else the first of `positions` that has it and is filled."""
    roles: dict[str, int] = {}
    named = {position: student_role(sheet.headers[position]) for position in positions}
    for position, role in named.items():
        if sheet.keys[position] in _PERSON and "student_name" not in named.values():
            role = id_or_name(sheet.column(position))
        # `ID` is often the row's number, so `Student ID` after it is the better choice.
        free = role not in roles or sheet.keys[roles[role]] == "id"
        if role and free and _stated(sheet.column(position)).count():
            roles[role] = position
    chosen = chosen_positions(sheet.headers, columns, file=sheet.file)
    roles = {role: at for role, at in roles.items() if at not in chosen}
    if {"first_name", "last_name"} & set(chosen.values()):
        roles.pop("student_name", None)
    return roles | {name: at for at, name in chosen.items() if name in STUDENT_ROLES}


def id_or_name(cells: pl.Series) -> str:
    """The role of a column of students whose header does not say. Two students may share a name, but not an id."""
    is_code = cells.str.contains(r"^[!-~]*[0-9@][!-~]*$").all()
    return "student_id" if is_code else "student_name"


def refuse_other_choices(sheet: Sheet, columns: Mapping[str, str] | None) -> None:
    """A platform's layout settles all but who answered and when. A choice that cannot count is not passed over."""
    for at, name in chosen_positions(sheet.headers, columns, file=sheet.file).items():
        if name not in STUDENT_ROLES and sheet_role(name) != "keep":
            template = "This is a platform's download, in which no column can be chosen as {name}."
            remedy = Remedy("Convert it to a plain table first, with `markbook convert`.")
            raise sheet.error(Notice("fixed_columns", template, remedy, name=column_words(name)), at=at)


def _stated(cells: pl.Series) -> pl.Series:
    return cells.replace(["anonymous", "(空)", "(跳过)"], None)


def people_of(sheet: Sheet, roles: dict[str, int], others: Iterable[int] = ()) -> pl.DataFrame:
    """Each row's student. The columns at `others` are carried along, for a teacher's own use."""
    cells = {role: _stated(sheet.column(roles.get(role))) for role in STUDENT_ROLES}
    name = cells["student_name"].fill_null(full_name(cells["first_name"], cells["last_name"]))
    given, email = cells["student_id"], cells["email"]
    if email.null_count() == len(email) and given.str.contains(r"^\S+@\S+$").all():
        email = given  # Google calls the address `Username`
    others = [at for at in others if at not in roles.values()]
    if not email.count():  # under a header in a language that is not known
        columns = (_stated(sheet.column(at)) for at in others)
        email = next(
            (one for one in columns if one.count() and one.str.contains(r"^\S+@\S+\.\w+$").all()), email
        )
    known = given.fill_null(email.str.to_lowercase()).fill_null(cells["platform_id"])
    nameless = known.is_null() & name.is_null()
    if nameless.any() and not nameless.all():
        sheet.warnings.append(
            Notice(
                "nameless_rows",
                "These rows do not say whose they are: {rows}.",
                rows=listing(sheet.rows.filter(nameless)),
            )
        )
    if not {"time", "attempt"} & roles.keys():
        known = known.set(_is_shared(known, name), None)
    unknown = told_apart(name.set(known.is_not_null(), None), sheet)
    people = pl.DataFrame({role: cells[role] for role in IDENTITY})
    people = people.with_columns(student_id=known.fill_null(unknown), student_name=name, email=email)
    return with_others(people, sheet, others)


def _is_shared(ids: pl.Series, names: pl.Series) -> pl.Series:
    """Twins may give one address, and `0` may stand for everyone who has no number yet."""
    plain = names.str.to_lowercase().str.replace_all(r"\W", "")
    rows = pl.DataFrame({"id": ids, "name": plain})
    return (
        rows.select(pl.col("name").drop_nulls().n_unique().over("id") > 1).to_series() & names.is_not_null()
    )


def told_apart(names: pl.Series, sheet: Sheet) -> pl.Series:
    """Two rows of one name may be two students. Merging them would lose one's marks."""
    by_row = "row " + sheet.rows.cast(pl.String)
    shared = names.is_duplicated() & names.is_not_null()
    if shared.any():
        sheet.warnings.append(
            Notice(
                "namesakes",
                "With no id or e-mail address of their own, rows of the same name are taken as different"
                " students: {names}.",
                names=listing(names.filter(shared).unique().sort()),
            )
        )
    return (names + " (" + by_row + ")").zip_with(shared, names).fill_null(by_row)


def with_others(people: pl.DataFrame, sheet: Sheet, positions: Iterable[int]) -> pl.DataFrame:
    for position in positions:
        name = literal_name(sheet.headers[position]) or f"column_{position + 1}"
        if name in people.columns or name.lower() in _RESERVED or meaning(name, "responses"):
            name = set_aside(name, people.columns)
        people = people.with_columns(sheet.column(position).alias(name))
    return people


def stated_totals(sheet: Sheet, position: int | None) -> pl.Series | None:
    """Null where a total is a word, such as `Not yet graded`. Of `3 / 5` it is the 3."""
    if position is None:
        return None
    return parse_numbers(sheet.column(position).str.replace(r"\s*/.*", ""))[0]
