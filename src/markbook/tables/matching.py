"""Matching a questions table to the questions that were answered, by id or by text."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from markbook.notices import Notice, Phrase, Plural
from markbook.tables.columns import SETTING_COLUMNS, TOPIC_HEADERS, numbered
from markbook.tables.headers import header_key
from markbook.tables.identifiers import name_to_show, plain_wording, text_key, wording_key
from markbook.tables.questions import Question, prepare_questions, question_facts, to_questions
from markbook.tables.table import Table
from markbook.tables.wording import listing


def _flattened(text: str) -> str:
    """Without what a platform's report adds to a wording or loses from it: bullets, pictures, raised figures."""
    text = re.sub(r"(?m)^\s*(?:[*•]|\d{1,2}\.)\s|\[[^\[\]]*[^\W\d_]{3}[^\[\]]*\]|\^\(([^()]*)\)", r"\1", text)
    return plain_wording(text.replace("^", ""))


def _as_reported(text: str, pictures: Iterable[str]) -> set[str]:
    """The ways that a bank's wording may stand in a download. Canvas drops &lt;, &gt; and &amp; altogether."""
    bare = text
    for description in pictures:
        bare = bare.replace(description, "", 1)
    return {_flattened(one) for each in (text, bare) for one in (each, re.sub("[<>&]", "", each))} - {""}


def _number(question_id: str) -> str:
    """`Q3`, `q3`, `Question 3` and `3` are one id."""
    return re.sub(r"^(?:q|question)[ ._]*(?=\d)", "", question_id.casefold())


class QuestionFinder:
    def __init__(self, table: Table) -> None:
        # As part of a responses table, so that a difficulty in words does not stop the marking.
        prepared = prepare_questions(replace(table, kind="responses", notes=[], warnings=[]))
        self.table, self.items = prepared.table, prepared.items
        self.by_id: dict[str, list[int]] = defaultdict(list)
        self.by_number: dict[str, list[int]] = defaultdict(list)
        self.by_text: dict[str, list[int]] = defaultdict(list)
        self.by_report: dict[str, list[int]] = defaultdict(list)
        for index, (item, pictures) in enumerate(zip(self.items, self.table.text("pictures"), strict=True)):
            self.by_id[item.id].append(index)
            self.by_number[_number(item.id)].append(index)
            if wording := wording_key(item.text):
                self.by_text[wording].append(index)
                for reported in _as_reported(item.text, (pictures or "").splitlines()):
                    self.by_report[reported].append(index)

    def same_wording(self, asked: Question) -> list[int]:
        return self.by_text.get(wording_key(asked.text)) or self.by_report.get(_flattened(asked.text), [])

    def find(self, asked: Question) -> int | None:
        scopes = (asked.assessment, "")
        same_id = [
            index
            for index in self.by_id.get(asked.id) or self.by_number.get(_number(asked.id), [])
            if not asked.assessment or self.items[index].assessment in scopes
        ]
        same_text = self.same_wording(asked)
        both = [index for index in same_text if self.items[index].id == asked.id]
        # Numbers such as Q1 shift between a quiz and its bank, so the text outranks the id.
        found = both or same_text or same_id
        found = [i for i in found if self.items[i].assessment == asked.assessment] or found
        if len(found) > 1 and asked.distractors:
            options = _options(asked)
            found = [i for i in found if _options(self.items[i]) == options] or found
        if len({_content(self.items[index]) for index in found}) > 1:
            if len({(self.items[i].assessment, self.items[i].id) for i in found}) == 1:
                template = "Question {title} is listed twice, differently."
                notice = Notice("question_listed_twice", template, title=self.items[found[1]].title)
                raise self.table.error(notice, found[1], "question_id")
            return None
        return found[0] if found else None


def _content(question: Question) -> Question:
    return replace(question, id="", assessment="", course="", difficulty=None)


def _options(question: Question) -> set[str]:
    return {text_key(option) for option in (*question.references, *question.distractors)}


def bank_rows(asked: list[Question], questions: Table) -> list[int | None]:
    """For each question that was answered, the row of `questions` that surely stands for it."""
    return list(map(QuestionFinder(questions).find, asked))


def add_question_table(facts: pl.DataFrame, questions: Table, table: Table) -> pl.DataFrame:
    """`facts`, a row an answered question, completed from `questions`.

    The questions table wins, as that is where a teacher corrects a reference. The maximum is the
    exception: the scores beside it were given on that scale, and quizzes rescale a bank's marks.
    """
    bank = QuestionFinder(questions)
    table.notes.extend(questions.notes)
    table.warnings.extend([*questions.warnings, *bank.table.warnings])
    asked = to_questions(facts, Table(facts))
    found = [bank.find(question) for question in asked]
    _report(asked, found, bank, table)
    stated = question_facts(bank.table).with_columns(questions.text("type"))
    theirs = stated.select(pl.all().gather(pl.Series(found, dtype=pl.UInt32)))
    for name in set(theirs.columns) - set(facts.columns):
        facts = facts.with_columns(pl.lit(None, pl.String).alias(name))
    merged = {
        name: theirs[name].fill_null(facts[name])
        for name in ("course", "type", "question", "match", "scheme", "step", "difficulty", *SETTING_COLUMNS)
    }
    headers = [name for name in questions.frame.columns if header_key(name) in TOPIC_HEADERS]
    for header in headers[:1]:
        topics = questions.text(header).gather(pl.Series(found, dtype=pl.UInt32))
        merged["topic"] = topics.fill_null(facts["topic"]) if "topic" in facts.columns else topics
    merged["max_score"] = facts["max_score"].fill_null(theirs["max_score"])
    nothing = pl.repeat(None, facts.height, dtype=pl.String, eager=True)
    for stem in ("reference", "distractor"):
        if names := numbered(theirs.columns, stem):
            given = theirs.select(pl.any_horizontal(pl.col(names).is_not_null())).to_series()
            for name in numbered(facts.columns, stem):
                merged[name] = theirs.get_column(name, default=nothing).zip_with(given, facts[name])
    return facts.with_columns(**merged)


def _report(asked: list[Question], found: list[int | None], finder: QuestionFinder, table: Table) -> None:
    bank = finder.items
    pairs = [(one, bank[index]) for one, index in zip(asked, found, strict=True) if index is not None]
    template = "Matched {number} of {questions} to those given."
    questions = Phrase(Plural("{number:,} question", "{number:,} questions"), number=len(asked))
    notice = Notice("questions_matched", template, number=len(pairs), questions=questions)
    table.notes.append(notice)
    missed = [one for one, index in zip(asked, found, strict=True) if index is None]
    # A table that only adds the references which a download lacked, as `grade` offers one, is no mistake.
    is_supplement = len(set(found) - {None}) == len(bank) and all(
        one.references or one.scheme for one in missed
    )
    if missed:
        template = "No single match among the questions given, by id or by text, for: {missed}."
        notice = Notice("questions_unmatched", template, missed=listing(map(_name, missed), 30))
        (table.notes if is_supplement else table.warnings).append(notice)
    used = set(found)
    if unused := [_name(item) for index, item in enumerate(bank) if index not in used]:
        template = "No response matched these questions: {unused}."
        table.notes.append(Notice("questions_unused", template, unused=listing(unused, 30)))
    reworded = [
        one.title
        for one, index in zip(asked, found, strict=True)
        if index is not None
        and wording_key(one.text)
        and wording_key(bank[index].text)
        and index not in finder.same_wording(one)
    ]
    if reworded:
        template = "Matched by id although the text differs: {reworded}."
        table.warnings.append(Notice("matched_by_id", template, reworded=listing(reworded)))
    rescaled = [
        one.title
        for one, other in pairs
        if one.max_score and other.max_score and one.max_score != other.max_score
    ]
    if rescaled:
        template = "The two tables give different maxima for {rescaled}; the responses' is used."
        table.notes.append(Notice("maxima_differ", template, rescaled=listing(rescaled)))


def _name(question: Question) -> str:
    if name_to_show(question.id, question.text) != question.id:
        return question.text
    return f"{question.id} ({question.text})" if wording_key(question.text) else question.id
