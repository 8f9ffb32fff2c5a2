"""Where each answer begins on plain paper, and whose it is.

Each row may go on with an answer or begin another. The evidence is its number, which may be misread or lost, its
place on the page, and its words. All of it is in rough log odds, and a beam search finds the best reading of the whole
script, in which a question is seldom answered twice.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from markbook.paper.rows import TextRow, keys_of, label_in, squashed
from markbook.tables.questions import Question

_EXACT, _NEAR, _ANY_NUMBER, _NO_NUMBER, _UNLISTED = 6.0, 1.5, -2.0, -4.5, 1.0
_AGAIN, _IN_ORDER, _IN_A_RUN = -7.0, 1.5, 4.0
_TERSE = -3.0  # A letter or two, where the reference is a sentence.
_BEAM = 60
_AS_DIGITS = str.maketrans("oOlI|!zZsSbgqB", "00111122556998")
_COMMON = set(
    "the and for are was what why how which who when where does that this with from its their them can not but has have"
    " give two three one any name list define describe explain state example between into only will used".split()
)


@dataclass(frozen=True)
class Start:
    row: int
    question: int | None  # Its place in the list, or None where the number is not in it.
    sure: bool


class _Path(NamedTuple):
    score: float
    starts: tuple[tuple[int, str], ...]  # Each one's row and key.


def find_starts(pages: Sequence[Sequence[TextRow]], questions: Sequence[Question]) -> list[Start]:
    """Rows are counted through the whole script."""
    rows = [row for page in pages for row in page]
    places = {key: place for place, key in enumerate(keys_of(questions))}
    layout = [odds for page in pages for odds in _layout(page)]
    topics = _topics(rows, questions)
    wordy = [min(map(len, question.references), default=0) > 20 for question in questions]
    offers = []
    for at, row in enumerate(rows):
        offer = {key: layout[at] + odds for key, odds in _numbers(row, [*places]).items()}
        following = rows[at + 1] if at + 1 < len(rows) and not rows[at + 1].label else None
        terse = len(row.text) < 8 and not (following and len(following.text) >= 8)
        opening = topics[at + 1] if following and len(row.text) < 8 else topics[at]
        for key, place in places.items():
            offer[key] += min(opening[place], 8.0) + _TERSE * (terse and wordy[place])
        offers.append(offer)
    best = _best_path(offers, np.minimum(0.3 * topics, 2.0), places)
    counts = Counter(key for _, key in best)
    starts = []
    for order, (at, key) in enumerate(best):
        before = best[order - 1][1] if order else ""
        end, after = best[order + 1] if order + 1 < len(best) else (len(rows), "")
        if key not in places:
            starts.append(Start(at, None, bool(_order(key, before, places) or _order(after, key, places))))
            continue
        rivals = [odds + _AGAIN / 2 * (other in counts) for other, odds in offers[at].items() if other != key]
        lead = offers[at][key] + _order(key, before, places) - max([0, *rivals])
        # An answer that was not found may be hiding in this one.
        missing = places.keys() - counts.keys()
        hidden = any(inner[other] > -0.5 for inner in offers[at + 1 : end] for other in missing)
        starts.append(Start(at, places[key], bool(lead >= 2.5 and counts[key] == 1 and not hidden)))
    return starts


def _best_path(
    offers: list[dict[str, float]], within: np.ndarray, places: dict[str, int]
) -> tuple[tuple[int, str], ...]:
    """`offers` are each row's odds of beginning each answer, and `within` its odds of going on with each."""
    later = np.array([[offer[key] for key in places] for offer in offers[1:]] + [[0] * len(places)])
    to_come = np.maximum.accumulate(later[::-1])[::-1].clip(0, -_AGAIN)
    beam = {(frozenset[str](), ""): _Path(0.0, ())}
    for at, offer in enumerate(offers):
        likely = sorted((key for key in offer if offer[key] > -4), key=lambda key: -offer[key])[:12]
        grown: dict[tuple[frozenset[str], str], _Path] = {}
        for (used, current), path in beam.items():
            staying = within[at, places[current]] if current in places else 0
            steps = [(current, _Path(path.score + staying, path.starts))]
            for key in likely:
                odds = offer[key] + _AGAIN * (key in used) + _order(key, current, places)
                if key != current and odds > -4:
                    steps.append((key, _Path(path.score + odds, (*path.starts, (at, key)))))
            for key, step in steps:
                state = (used | {key}, key)
                if state not in grown or step.score > grown[state].score:
                    grown[state] = step
        # A path that has spent a question whose real answer is still to come will pay for it, so it pays now.
        owed = dict(zip(places, to_come[at].tolist(), strict=True))
        ranked = sorted(
            grown, key=lambda state: sum(owed.get(key, 0) for key in state[0]) - grown[state].score
        )
        beam = {state: grown[state] for state in ranked[:_BEAM]}
    return max(beam.values(), key=lambda path: path.score).starts


def _order(key: str, before: str, places: dict[str, int]) -> float:
    """Listed questions are often answered in order. Only by a run of numbers are unlisted ones known at all."""
    step = int(key) - int(before or 0) if key.isdecimal() and (before.isdecimal() or not before) else 0
    if key not in places:
        return _IN_A_RUN * (1 <= step <= 3) - 0.5 * (1 < step <= 3)
    return _IN_ORDER * (step == 1 or places[key] == (places.get(before, -2) if before else -1) + 1)


def _layout(rows: Sequence[TextRow]) -> list[float]:
    """An answer begins at the margin, to the left of the rows about it, and after a gap."""
    middles = [row.box.middle for row in rows]
    pitch = max(median(np.diff(middles)), 0.01) if len(rows) > 3 else 0.04
    odds = []
    for at, row in enumerate(rows):
        near = [other.box.left for other in rows if abs(other.box.middle - row.box.middle) < 0.2]
        indent = row.box.left - min(near)
        hanging = max(other.box.left for other in rows[max(0, at - 1) : at + 2]) - row.box.left
        gap = np.clip(4 * ((middles[at] - middles[at - 1]) / pitch - 1.1), -1, 2) if at else 1.0
        bullet = row.text[0] in "-–—+*•·>→=" and row.label is None
        odds.append(
            float(np.interp(indent, (0.012, 0.05), (0.5, -2.5)) + (hanging > 0.02) + gap - 3 * bullet)
        )
    return odds


def _numbers(row: TextRow, keys: list[str]) -> dict[str, float]:
    """The odds that the row's number gives each question, and a question that is not listed."""
    label, first = label_in(row.text, keys), re.split(r"[\s.,)]", row.text.lstrip("(.-"))[0]
    if label and not label.key[0].isdigit():
        return {
            key: _EXACT - 1 if re.sub(r"^[\d.]+", "", key).endswith(label.key) else _NO_NUMBER for key in keys
        }
    apart = len(row.lines) > 1 and len(row.lines[0].text) <= 4
    guess = first.translate(_AS_DIGITS) if len(first) <= 3 and (apart or re.search(r"\d", first)) else ""
    if not (label or guess):
        return dict.fromkeys(keys, _NO_NUMBER)
    doubt = 0 if apart or (label and label.marked) else 2
    readings = {guess, label.key if label else ""} - {""}
    # A stop or the margin's line is often read as one more character.
    stems = {reading[:-1] for reading in readings if reading[-1] == "1"} - {""}
    odds = {}
    for key in keys:
        if label and label.key == key:
            odds[key] = _EXACT - doubt
        elif guess == key or (label and re.fullmatch(re.escape(label.key) + "(a|i|ai)", key)):
            odds[key] = _EXACT - 1.5 - doubt
        elif key in stems:
            odds[key] = (_EXACT + _NEAR) / 2 - doubt
        elif any(
            Levenshtein.distance(reading, key) == 1 and max(len(reading), len(key)) > 1
            for reading in readings
        ):
            odds[key] = _NEAR - doubt
        else:
            odds[key] = _ANY_NUMBER - doubt
    if label and label.key not in keys:
        odds |= {key: _UNLISTED - doubt for key in readings | stems if key not in keys}
    return odds


def _terms(text: str) -> set[str]:
    words = {squashed(word) for word in re.findall(r"[^\W\u3400-\u9fff]+(?:-\w{1,5}\b)?", text)}
    pairs = set(re.findall(r"(?=([\u3400-\u9fff]{2}))", text))
    return {word for word in words if len(word) > 2 or re.fullmatch(r"[a-z]\d", word)} - _COMMON | pairs


def _topics(rows: list[TextRow], questions: Sequence[Question]) -> np.ndarray:
    """For each row and question, the weight of that question's rarer words in the row, however they are spelt."""
    asked = [_terms(question.text) for question in questions]
    keyed = [_terms(" ".join((*question.references, question.scheme))) for question in questions]
    shared = Counter(term for own, other in zip(asked, keyed, strict=True) for term in own | other)
    terms = sorted(shared)
    weights = np.array(
        [
            [
                (term in own or 0.4 * (term in other))
                * 2.5
                * (1 - math.log(shared[term]) / math.log(len(questions) + 1)) ** 2
                for term in terms
            ]
            for own, other in zip(asked, keyed, strict=True)
        ]
    ).reshape(len(questions), len(terms))
    present = np.zeros((len(rows), len(terms)))
    for at, row in enumerate(rows):
        words = re.findall(r"\w+", row.text.casefold())
        written = [*_terms(row.text), *(one + two for one, two in pairwise(words))]
        if written and terms:
            likeness = process.cdist(terms, written, scorer=fuzz.ratio).max(1)
            present[at] = np.interp(likeness, (72, 88), (0, 1)) * (
                (likeness == 100) | (np.char.str_len(terms) > 4)
            )
    return present @ weights.T
