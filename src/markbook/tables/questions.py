"""The questions table: checked, completed and turned into `Question` records."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import polars as pl

from markbook.notices import Notice, Phrase
from markbook.tables import caveats
from markbook.tables.cells import SPREADSHEET_ERRORS, says_yes, shorten
from markbook.tables.columns import (
    NUMERIC_COLUMNS,
    QUESTION_COLUMNS,
    SETTING_COLUMNS,
    numbered,
    numbered_name,
    question_columns,
)
from markbook.tables.headers import header_key
from markbook.tables.identifiers import id_from_text, name_to_show
from markbook.tables.table import Table
from markbook.tables.wording import listing, tallied

_NAMES = {
    "choice": "mc mcq multiplechoice multichoice singlechoice multipleanswer multipleanswers"
    " multipleresponse truefalse tf 选择 选择题 单选 单选题 多选 多选题 判断 判断题",
    "blank": "fillin fillintheblank fillintheblanks fillblank fib gap gapfill cloze 填空 填空题",
    "numeric": "numerical number 数值题",
    "open": "essay openended freetext freeresponse text written short shortanswer longanswer"
    " constructedresponse 简答 简答题 问答题 论述题 主观题 解答题",
    "other": "matching ordering fileupload",
}
_TYPES = {word: name for name, words in _NAMES.items() for word in (name, *words.split())}
_ANY_SEVERAL = re.compile(
    r"(?:any|at least|任意|任选|任答)[ _-]?(\d{1,3}|[a-z]+|\w)(?: of| from| points|[个点项条])?"
)
_NUMBER_WORDS = {"两": 2} | {
    word: number
    for words in (
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
        "一二三四五六七八九十",
    )
    for number, word in enumerate(words, start=1)
}
_WEIGHT = re.compile(r"\s*(-?(?:100|\d{1,2})(?:\.\d+)?)%:\s*(\S.*)")
_NUMBER = re.compile(r"[+−-]?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?")


@dataclass(frozen=True)
class Question:
    id: str = ""
    assessment: str = ""
    course: str = ""
    type: str = ""
    text: str = ""
    references: tuple[str, ...] = ()
    match: str = "any"  # of the references: "any", "all" or a number of them, as in "any 2"
    distractors: tuple[str, ...] = ()
    max_score: float | None = None
    step: float | None = None
    difficulty: float | None = None
    scheme: str = ""
    case_sensitive: bool = False
    wildcards: bool = False  # `*` in a reference matches anything, and `\*` is a star
    weights: tuple[tuple[str, float], ...] = ()  # answers worth neither nothing nor all, with their shares
    caveat: str = ""  # a sentence on a setting of the bank's that cannot be honoured
    key_reading: str = ""  # how the teacher has confirmed that the references are read
    scheme_reading: str = ""  # the scheme as the structure that the teacher has confirmed
    lettered: tuple[str, ...] = ()  # the options as they were printed, from A on
    has_tolerance: bool = False  # A column or a bank stated one, so that ± in a reference is no guess.

    @property
    def readings(self) -> list[str]:
        """The lines of `key_reading`."""
        return [" ".join(line.split()) for line in self.key_reading.splitlines() if line.strip()]

    @property
    def label(self) -> str:
        """Tells the question from all others."""
        return f"{self.id} ({self.assessment})" if self.assessment else self.id

    @property
    def title(self) -> str:
        """How a page or a message names the question."""
        name = name_to_show(self.id, self.text)
        return f"{name} ({self.assessment})" if self.assessment else name

    @property
    def opening(self) -> str:
        """How a student, or a teacher with no table at hand, knows the question: a platform's id means nothing."""
        return shorten(self.text, 40) if self.text else self.id


@dataclass(frozen=True)
class Questions:
    table: Table
    items: list[Question]


def prepare_questions(table: Table) -> Questions:
    """A `Question` for each row. Derived ids and types are written into the returned table."""
    table = table.copy()
    table.require("question", "question_id")
    _derive_ids(table)
    facts = question_facts(table)
    items = to_questions(facts, table)
    if facts["type"].has_nulls():
        derived = pl.Series([item.type for item in items], dtype=pl.String)
        table.frame = table.frame.with_columns(type=table.text("type").fill_null(derived))
    return Questions(table, items)


def question_facts(table: Table) -> pl.DataFrame:
    """Each row's question columns: text stripped, numbers checked, absent columns null."""
    names = question_columns({*table.frame.columns, *QUESTION_COLUMNS, *SETTING_COLUMNS})
    numeric = ("max_score", "step", "difficulty")
    facts = pl.DataFrame([table.text(name) for name in names if name not in numeric])
    for name in ("max_score", "step"):
        numbers = table.numbers(name)
        if (low := numbers <= 0 if name == "step" else numbers < 0).any():
            value = numbers[index := low.arg_true()[0]]
            notice = (
                Notice("not_above_zero", "This must be above 0, not {value:g}.", value=value)
                if name == "step"
                else Notice("below_zero", "This must be 0 or above, not {value:g}.", value=value)
            )
            raise table.error(notice, index, name)
        facts = facts.with_columns(numbers)
    for text in facts["answer_weights"].drop_nulls().unique(maintain_order=True):
        if not all(map(_WEIGHT.fullmatch, text.splitlines())):
            index = (facts["answer_weights"] == text).arg_true()[0]
            template = "Write a line for each answer, such as '-50%: iron'."
            raise table.error(Notice("bad_weights", template), index, "answer_weights")
    return facts.with_columns(_matches(table), _difficulty(table))


def _matches(table: Table) -> pl.Series:
    cells = table.text("match")
    read = {cell: read_match(cell) for cell in cells.drop_nulls().unique()}
    matches = cells.replace_strict(read, default=None, return_dtype=pl.String)
    if (unknown := cells.is_not_null() & matches.is_null()).any():
        index = unknown.arg_true()[0]
        template = "Write 'any', 'all' or a number such as 'any 2', not '{cell}'."
        raise table.error(Notice("bad_match", template, cell=cells[index]), index, "match")
    return matches


def read_match(cell: str) -> str | None:
    """`Any two of` is "any 2". None if the cell says no such thing."""
    cell = " ".join(cell.lower().split())
    if cell in ("any", "all"):
        return cell
    found = _ANY_SEVERAL.fullmatch(cell)
    word = found[1] if found else ""
    number = int(word) if word.isdecimal() else _NUMBER_WORDS.get(word)
    return "any" if number == 1 else f"any {number}" if number else None


def _difficulty(table: Table) -> pl.Series:
    """Marking never needs the difficulty, so there a word such as `hard` is no error."""
    if table.kind == "questions":
        return table.numbers("difficulty")
    text = table.text("difficulty").str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False).fill_nan(None)


def to_questions(facts: pl.DataFrame, table: Table) -> list[Question]:
    """A record for each row of `facts`. What was derived is said in `table`'s notes."""
    references = numbered(facts.columns, "reference")
    distractors = numbered(facts.columns, "distractor")
    items = [_question(row, references, distractors) for row in facts.iter_rows(named=True)]
    derived = Counter(item.type for item, given in zip(items, facts["type"], strict=True) if given is None)
    if set(derived) - {"open"}:
        types = tallied(
            [
                Phrase("{number:,} fill-in", number=derived["blank"]),
                Phrase("{number:,} choice", number=derived["choice"]),
                Phrase("{number:,} numeric", number=derived["numeric"]),
                Phrase("{number:,} open", number=derived["open"]),
            ]
        )
        template = "Each question's type was derived from its distractors and references: {types}."
        table.notes.append(Notice("types_derived", template, types=types))
    unknown = [name for name in facts["type"].drop_nulls().unique().sort() if not named_type(name)]
    if unknown:
        template = "Unknown question types were ignored: {types}. The types are choice, blank, numeric, open and other."
        table.warnings.append(Notice("unknown_types", template, types=listing(unknown)))
    return items


def _question(row: dict[str, Any], references: list[str], distractors: list[str]) -> Question:
    right = tuple(row[name] for name in references if row[name] not in (None, *SPREADSHEET_ERRORS[:3]))
    wrong = tuple(row[name] for name in distractors if row[name] is not None)
    text = row["question"] or ""
    kind = named_type(row["type"] or "") or derive_type(text, right, wrong)
    if right and row["tolerance"] and kind != "choice":
        right = (with_tolerance(right[0], row["tolerance"]), *right[1:])
    weights = filter(None, map(_WEIGHT.fullmatch, (row["answer_weights"] or "").splitlines()))
    return Question(
        id=row["question_id"] or "",
        assessment=row["assessment"] or "",
        course=row["course"] or "",
        type=kind,
        text=text,
        references=right,
        match=row["match"] or "any",
        distractors=wrong,
        max_score=row["max_score"],
        step=row["step"],
        difficulty=row["difficulty"],
        scheme=row["scheme"] or "",
        case_sensitive=says_yes(row["case_sensitive"]),
        wildcards=says_yes(row["wildcards"]),
        weights=tuple((found[2].strip(), float(found[1]) / 100) for found in weights),
        caveat=caveats.in_cell(row["marking_caveat"]),
        has_tolerance=bool(row["tolerance"]),
        key_reading=row["key_reading"] or "",
        scheme_reading=row["scheme_reading"] or "",
        lettered=tuple((row["lettered_options"] or "").splitlines()),
    )


def with_tolerance(reference: str, tolerance: str) -> str:
    """`2 m` becomes `2 ± 0.1 m`. What is not a number, with or without a unit, stays as it is."""
    found = re.fullmatch(r"([+−-]?[\d.,]*\d(?:[eE][+-]?\d+)?)\s*((?:[^\W\d]|[°%])\S*)?", reference)
    if not found or "±" in reference or tolerance == "0":
        return reference
    tolerance, unit = tolerance.lstrip("±+/- "), found[2] or ""
    return f"{found[1]} ± {tolerance} {'' if tolerance.endswith(unit) else unit}".rstrip()


def _derive_ids(table: Table) -> None:
    given, texts = table.text("question_id"), table.text("question")
    if not given.has_nulls():
        return
    ids = given.to_list()
    seen = Counter(name for name in ids if name)
    for index in given.is_null().arg_true():
        if texts[index] is None:
            raise table.error(
                Notice("no_question", "This row has neither a question nor its id."), index, "question"
            )
        name = id_from_text(texts[index])
        seen[name] += 1
        # Stems such as "Which is true?" repeat with other options.
        ids[index] = name if seen[name] == 1 else f"{name}-{seen[name]}"
    put_ids(table, pl.Series(ids, dtype=pl.String))
    template = "Questions whose id was made from their text: {questions:,}."
    table.notes.append(Notice("ids_derived", template, questions=given.null_count()))


def put_ids(table: Table, ids: pl.Series) -> None:
    if "question_id" in table.frame.columns:
        table.frame = table.frame.with_columns(question_id=ids)
    else:
        table.frame = table.frame.select(ids.alias("question_id"), pl.all())


def questions_frame(items: list[Question]) -> pl.DataFrame:
    """The records as a questions table, without the columns that none of them fills."""
    data: dict[str, list[Any]] = {
        "assessment": [item.assessment or None for item in items],
        "question_id": [item.id or None for item in items],
        "course": [item.course or None for item in items],
        "type": [item.type or None for item in items],
        "question": [item.text or None for item in items],
        "match": [None if item.match == "any" else item.match for item in items],
        "scheme": [item.scheme or None for item in items],
        "case_sensitive": ["true" if item.case_sensitive else None for item in items],
        "wildcards": ["true" if item.wildcards else None for item in items],
        "answer_weights": [_weights_text(item) for item in items],
        "tolerance": ["0" if item.has_tolerance else None for item in items],  # The references have theirs.
        "marking_caveat": [item.caveat or None for item in items],
        "key_reading": [item.key_reading or None for item in items],
        "scheme_reading": [item.scheme_reading or None for item in items],
        "lettered_options": ["\n".join(item.lettered) or None for item in items],
        "max_score": [item.max_score for item in items],
        "step": [item.step for item in items],
        "difficulty": [item.difficulty for item in items],
    }
    for index, item in enumerate(items):
        for stem, texts in (("reference", item.references), ("distractor", item.distractors)):
            for number, text in enumerate(texts, start=1):
                name = numbered_name(stem, number)
                if name not in data:
                    data[name] = [None] * len(items)
                data[name][index] = text
    used = [name for name, values in data.items() if any(value is not None for value in values)]
    return pl.DataFrame(
        pl.Series(name, data[name], pl.Float64 if name in NUMERIC_COLUMNS else pl.String)
        for name in question_columns([*used, "question_id"])
    )


def _weights_text(question: Question) -> str | None:
    return (
        "\n".join(f"{100 * share:.7g}%: {' '.join(text.split())}" for text, share in question.weights) or None
    )


@lru_cache(maxsize=256)
def named_type(name: str) -> str | None:
    return _TYPES.get(header_key(name))


def derive_type(text: str, references: tuple[str, ...], distractors: tuple[str, ...]) -> str:
    if distractors:
        return "choice"
    if references and all(_NUMBER.fullmatch(reference) for reference in references):
        return "numeric"
    # A line to write a sentence on is no gap to fill.
    if "___" in text and all(len(reference.split()) <= 4 for reference in references):
        return "blank"
    return "open"
