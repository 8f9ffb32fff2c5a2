"""Which question a student met in a slot. Slots may be random, and options are shuffled."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

import polars as pl

from markbook.formats.platforms.download import Slot
from markbook.notices import Notice
from markbook.tables.identifiers import id_from_text
from markbook.tables.questions import Question, questions_frame

_MATCHING = re.compile(r"(.*?)\s*\{([^{}]*)\} -> \{[^{}]*\}", re.DOTALL)
_TRUTH = {"True": "False", "False": "True", "Wahr": "Falsch", "Falsch": "Wahr", "对": "错", "错": "对"}
_MOST_COLONS = 50


def identify(seen: list[pl.DataFrame], notes: list[str]) -> list[Slot]:
    """The question columns of each slot, from its `label`, `text`, `right` and `answer` in each attempt."""
    if not seen:
        return []
    key = ["label", "text", "right"]
    cells = pl.concat(seen)
    distinct = cells.group_by(key, maintain_order=True).agg(pl.col("answer").drop_nulls().head(20))
    if (distinct["text"] == "").all():
        notes.append(
            Notice(
                "no_question_text",
                "The download has no question text, so each column is taken as one question. If the quiz"
                " has random questions, download it again with 'question text' ticked.",
            )
        )
    questions = questions_frame(_questions(distinct.rows()))
    which = cells.join(distinct.select(key).with_row_index(), on=key, how="left", maintain_order="left")
    return [questions[rows].to_dict() for rows in which["index"].reshape((len(seen), -1)).to_list()]


def _questions(variants: list[tuple[str, str, str, list[str]]]) -> list[Question]:
    # Shuffling options leaves a text's letters the same, which finds its other orders.
    orders: dict[str, set[str]] = defaultdict(set)
    answers: dict[str, set[str]] = defaultdict(set)
    letters = ["".join(sorted("".join(text.split()))) for _, text, _, _ in variants]
    for key, (_, text, _, given) in zip(letters, variants, strict=True):
        orders[key].add(text)
        answers[key].update(given)
    splits = {text: _splits(text) for texts in orders.values() for text in texts}
    support = Counter(split for found in splits.values() for split in found)
    questions = [
        _question(text, right, splits[text], support, answers[key])
        for key, (_, text, right, _) in zip(letters, variants, strict=True)
    ]
    names = [question.id or label for question, (label, *_) in zip(questions, variants, strict=True)]
    keys: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for name, question in zip(names, questions, strict=True):
        keys[name].add(question.references)
    # One wording with several right answers is several questions, say with different pictures.
    return [
        replace(question, id=name if len(keys[name]) == 1 else _with_key(name, question))
        for name, question in zip(names, questions, strict=True)
    ]


def _with_key(name: str, question: Question) -> str:
    return f"{name}-{id_from_text(repr(question.references))[1:]}"


def _parts(text: str) -> tuple[str, ...]:
    return tuple(sorted(" ".join(part.split()) for part in re.split(r";\s", text)))


def _splits(text: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each way to read the text as `stem: option; option`, the likeliest first."""
    colons = [match.start() for match in re.finditer(r":\s", text)][-_MOST_COLONS:]
    colons.sort(key=lambda at: (text[at - 1 : at] != "\n", "; " in text[:at].partition(": ")[2], -at))
    found = [(text[:at].strip(), _parts(text[at + 1 :])) for at in colons]
    return [(stem, options) for stem, options in found if stem and len(options) > 1 and all(options)]


def _question(
    text: str,
    right: str,
    splits: list[tuple[str, tuple[str, ...]]],
    support: Counter[tuple[str, tuple[str, ...]]],
    answers: set[str],
) -> Question:
    if "} -> {" in text and len(text) < 20_000 and (matching := _MATCHING.fullmatch(text)):
        name = id_from_text(f"{matching[1]} {_parts(matching[2])}")
        return Question(name, type="other", text=matching[1], references=_parts(right) if right else ())
    for stem, options in sorted(splits, key=lambda split: -support[split]):
        keys = _parts(right) if right else ()
        chosen = sum(set(_parts(answer)) <= set(options) for answer in answers)
        shuffled = support[stem, options] > 1
        if set(keys) <= set(options) and (keys or shuffled or chosen > len(answers) / 2):
            return Question(
                id_from_text(f"{stem} {options}"),
                type="choice",
                text=stem,
                references=keys,
                match="all" if len(keys) > 1 else "any",
                distractors=tuple(option for option in options if option not in keys) if keys else (),
            )
    question = Question(text and id_from_text(text), text=text, references=(right,) if right else ())
    if right in _TRUTH and answers <= {right, _TRUTH[right]}:
        return replace(question, type="choice", distractors=(_TRUTH[right],))
    return question
