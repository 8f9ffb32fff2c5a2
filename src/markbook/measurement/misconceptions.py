"""What a class got wrong: the share who met each criterion, and the wrong ideas that several students hold.

A wrong idea is one that the scheme names, or else a word that recurs in poor answers and is in neither the question,
the key nor the good answers. No encoder is used, so ideas that share no word are counted apart.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from markbook.schemes.chances import likeliest
from markbook.schemes.parser import rubric_of
from markbook.schemes.phrases import HELD, finder_for, span_of
from markbook.schemes.rubric import Rubric, write_numbers
from markbook.schemes.terms import rarity, root, terms_of
from markbook.tables.feedback import agreeing, as_shown, criteria_of, language_of
from markbook.tables.questions import Question
from markbook.tables.responses import Responses
from markbook.tables.totals import settled_marks
from markbook.text.cleaning import fold
from markbook.text.language import is_english
from markbook.text.memos import memoising

MOST_ROWS = 20_000  # Past this it is no class, and a report goes without.

_MOST_IDEAS = 5
_POOR = 0.5  # of the marks, or less
_TELLING = 0.5  # rarity
_QUOTED = 200  # characters
_EMPTY_WORDS = "gets goes makes takes gives comes puts uses turns becomes happens causes means things stuff"
_NO_IDEA = re.compile(
    r"\W*(?:idk|dunno|(?:i )?(?:do ?n[o']?t know|have no idea|no idea|not sure|forgot)"
    r"|not answered|no answer|n/a|不知道|不会)\W*"
)


@dataclass(frozen=True)
class _Answer:
    text: str
    folded: str
    share: float
    met: tuple[int, ...] | None
    is_by_hand: bool  # A person gave its mark.


def class_summaries(responses: Responses, *, include_review: bool = False) -> list[dict[str, Any]]:
    """`class_summary` of each question that has something to show, with its `question_id`, `assessment` and text."""
    if responses.rows.height > MOST_ROWS or "answer" not in responses.table.frame.columns:
        return []
    results = settled_marks(responses)
    marks = results["mark"]
    if include_review and "mark" in responses.table.earlier:
        marks = marks.fill_null(responses.table.numbers("mark"))
    rows = responses.rows.select(
        "question",
        "answer",
        criteria_of(responses, results),
        by_hand=pl.col("score").is_not_null(),
        share=marks / pl.col("max_score"),
    )
    found = []
    for (at,), some in sorted(rows.partition_by("question", as_dict=True).items()):
        question = responses.questions[at]
        summary = class_summary(
            question, *(some[name].to_list() for name in ("answer", "share", "criteria", "by_hand"))
        )
        if summary["criteria"] or summary["wrong_ideas"]:
            names = {"question_id": question.id, "assessment": question.assessment, "title": question.title}
            found.append({**names, "question": question.text, **summary})
    return found


def class_summary(
    question: Question,
    answers: Sequence[str],
    shares: Sequence[float | None],
    criteria: Sequence[str | Sequence[int] | None],
    by_hand: Sequence[bool] | None = None,
) -> dict[str, Any]:
    """An answer whose share is None has no mark yet, and is not counted. Its criteria may be unknown.

    `by_hand` says which marks a person gave, if not all. Only those can show that an idea is wrong.
    """
    with memoising():
        rubric = rubric_of(question)
        marked = []
        for text, share, numbers, is_by_hand in zip(
            answers, shares, criteria, by_hand or [True] * len(answers), strict=True
        ):
            if share is not None and np.isfinite(share):
                cell = numbers if numbers is None or isinstance(numbers, str) else write_numbers(numbers)
                marked.append(
                    _Answer(
                        as_shown(text),
                        fold(text),
                        share,
                        agreeing(rubric, share, cell) if rubric else None,
                        is_by_hand,
                    )
                )
        named: dict[str, list[_Answer]] = {}
        if rubric:
            marked = _with_criteria(rubric, marked)
            named = _named_ideas(rubric, marked)
        taken = {answer.folded for holders in named.values() for answer in holders}
        others = _recurring_ideas(question, rubric, marked, taken) if question.type != "choice" else {}
    counts = Counter(number for answer in marked for number in answer.met or ())
    ideas = sorted({**others, **named}.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    return {
        "answers": len(marked),
        "criteria": [
            {
                "number": one.number,
                "text": one.text,
                "met": counts[one.number],
                "share": counts[one.number] / len(marked),
            }
            for one in (rubric.criteria if rubric and marked else ())
        ],
        "wrong_ideas": [
            {"idea": idea, "count": len(holders), "quotation": _quotation(idea, holders)}
            for idea, holders in ideas[:_MOST_IDEAS]
            if len(holders) > 1
        ],
    }


def _with_criteria(rubric: Rubric, answers: list[_Answer]) -> list[_Answer]:
    """Behind a plain total are taken to be the criteria whose words the answer has most of."""
    finder, unknown = finder_for(rubric), [answer for answer in answers if answer.met is None]
    if not unknown:
        return answers
    held = np.array([finder.cover(finder.spelt(answer.folded)).whole.max(1) for answer in unknown])
    chances = 0.1 + 0.8 * (held[:, None] * (finder.about & finder.earns)).max(2, initial=0.0)
    marks = np.array([answer.share * rubric.maximum for answer in unknown])
    found = dict(zip(unknown, likeliest(rubric, chances, marks), strict=True))
    return [replace(one, met=found.get(one, one.met)) for one in answers]


def _named_ideas(rubric: Rubric, answers: list[_Answer]) -> dict[str, list[_Answer]]:
    finder, found = finder_for(rubric), defaultdict(list)
    for answer in (answer for answer in answers if answer.share < 1 and answer.folded):
        held = finder.cover(finder.spelt(answer.folded)).whole.max(1) >= HELD
        for source in {finder.phrases[at].source for at in np.flatnonzero(held & ~finder.earns)}:
            guidance = finder.guidance[source]
            # What is too little by itself is no fault beside the point that it is part of.
            if not (
                guidance.kind == "ignore" and answer.met and _is_part(guidance.phrases, rubric, answer.met)
            ):
                found[guidance.text.strip('“”"')].append(answer)
    return found


def _is_part(phrases: tuple[str, ...], rubric: Rubric, met: tuple[int, ...]) -> bool:
    said = _roots(" ".join(text for number in met for text in rubric.criterion(number).phrases))
    return any(_roots(phrase) <= said for phrase in phrases)


def _recurring_ideas(
    question: Question, rubric: Rubric | None, answers: list[_Answer], taken: set[str]
) -> dict[str, list[_Answer]]:
    right = [text for one in rubric.criteria for text in one.phrases] if rubric else question.references
    allowed = (
        [text for one in rubric.guidance if one.kind == "allow" for text in one.phrases] if rubric else []
    )
    known = _roots(" ".join([_EMPTY_WORDS, question.text, *right, *allowed]))
    language = "zh" if language_of(question) == "zh" else "en" if is_english(question.text) else "other"
    good = [_roots(answer.folded) for answer in answers if answer.share > _POOR]
    in_good = Counter(word for words in good for word in words)
    poor = [
        one
        for one in answers
        if one.share <= _POOR and one.folded not in taken and not _NO_IDEA.fullmatch(one.folded)
    ]
    holders: dict[str, dict[int, str]] = defaultdict(
        dict
    )  # For each word: the answers, each with its clause.
    for at, answer in enumerate(poor):
        terms = terms_of(answer.folded)
        for term in terms:
            if (
                root(term.word) not in known
                and not term.is_negation
                and rarity(term.word, language) > _TELLING
            ):
                beside = [other for other in terms if other.clause == term.clause]
                holders[root(term.word)].setdefault(at, answer.folded[beside[0].start : beside[-1].end])
    fewest, found = max(2, len(poor) / 15), dict[str, list[_Answer]]()
    holders = {
        word: some for word, some in holders.items() if in_good[word] * len(poor) * 4 <= len(some) * len(good)
    }
    while holders and len(found) < _MOST_IDEAS:
        some = holders.pop(max(sorted(holders), key=lambda word: len(holders[word])))
        worthless = {at: clause for at, clause in some.items() if not poor[at].share}
        # Words in an answer that earned some marks may be right ones, in other words than the scheme's.
        shown = {
            at: clause
            for at, clause in worthless.items()
            if poor[at].is_by_hand and not _is_said_in(clause, good, language)
        }
        if len(some) >= fewest and 3 * len(worthless) >= len(some) and shown:
            at, clause = _commonest(shown)
            span = span_of(poor[at].text, clause)
            found[poor[at].text[span[0] : span[1]] if span else clause] = [poor[at] for at in some]
            holders = {
                word: {at: text for at, text in rest.items() if at not in some}
                for word, rest in holders.items()
            }
        elif len(some) < fewest:
            break
    return found


def _is_said_in(clause: str, answers: list[set[str]], language: str) -> bool:
    telling = {
        root(term.word)
        for term in terms_of(clause)
        if term.is_negation or rarity(term.word, language) > _TELLING
    }
    return any(telling <= words for words in answers)


def _commonest(clauses: dict[int, str]) -> tuple[int, str]:
    """The clause whose words the others share most."""
    words = {at: _roots(clause) for at, clause in clauses.items()}
    counts = Counter(word for some in words.values() for word in some)
    return min(
        clauses.items(), key=lambda pair: (-np.mean([counts[word] for word in words[pair[0]]]), pair[1])
    )


def _roots(text: str) -> set[str]:
    return {root(term.word) for term in terms_of(fold(text))}


def _quotation(idea: str, holders: list[_Answer]) -> str:
    """An answer to which a person gave nothing, and if possible one that says more than the idea does."""
    sure = [one for one in holders if one.is_by_hand and not one.share]
    text = (
        min(sure, key=lambda one: (one.folded == fold(idea), len(one.text), one.text)).text if sure else idea
    )
    return text if len(text) <= _QUOTED else f"{text[: _QUOTED - 1]}…"
