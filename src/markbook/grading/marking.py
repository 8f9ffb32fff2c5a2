"""The last stage of marking: a verdict on every answer in a part that she has not marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from markbook.grading.classwork import Classwork, read_piles
from markbook.grading.columns import result_columns
from markbook.grading.marker import Marker
from markbook.grading.parts import Part
from markbook.grading.priority import Candidate, standings
from markbook.grading.reader import Reader
from markbook.grading.tally import Tally, tally_of
from markbook.grading.verdicts import Verdict, with_model, without_model


@dataclass(frozen=True)
class Marked:
    """A part's results, all but those that depend on the other parts' answers: `priority` and a new `sampled`."""

    columns: pl.DataFrame  # With `row`, the number in the whole table.
    standings: np.ndarray  # An entry for each set of equal, unmarked answers.
    candidate: np.ndarray  # Each row's place in `standings`, or -1.
    nth: np.ndarray  # Each row's place among its equals.
    tally: Tally


def mark(reader: Reader, part: Part, markers: Mapping[str, Marker], seed: int) -> Marked:
    work = Classwork(part)
    verdicts: list[dict[str, Verdict]] = []
    for pile in work.piles:
        lesson = markers[pile.name].lesson
        settled = ((key, without_model(pile.question, lesson, key)) for key in pile.unmarked)
        verdicts.append({key: verdict for key, verdict in settled if verdict})
    wanted = [
        sorted(pile.unmarked.keys() - done.keys()) for pile, done in zip(work.piles, verdicts, strict=True)
    ]
    for at, keys, readings in read_piles(reader, work.piles, wanted):
        pile = work.piles[at]
        verdicts[at].update(
            zip(keys, with_model(markers[pile.name], pile.question, keys, readings), strict=True)
        )
    columns = result_columns(work, markers, verdicts)
    ranked = _rank(work, markers, verdicts, seed)
    return Marked(columns.with_columns(part.rows["row"]), *ranked, tally_of(part, work, markers, columns))


def _rank(
    work: Classwork, markers: Mapping[str, Marker], verdicts: Sequence[Mapping[str, Verdict]], seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    candidate, nth = [-1] * len(work.answers), [0] * len(work.answers)
    found, count = [], 0
    for pile, given in sorted(zip(work.piles, verdicts, strict=True), key=lambda pair: f"{pair[0].name}\x1f"):
        candidates = []
        for key, rows in sorted(pile.unmarked.items()):
            verdict, was_sampled = given[key], any(work.sampled[row] for row in rows)
            facts = (len(rows), verdict.confidence, not verdict.is_automatic, verdict.can_check, was_sampled)
            candidates.append(Candidate(f"{pile.name}\x1f{key}", *facts))
            for place, row in enumerate(rows):
                candidate[row], nth[row] = count, place
            count += 1
        found.append(standings(candidates, len(markers[pile.name].lesson.learnt), seed))
    return np.concatenate(found), np.array(candidate, np.int32), np.array(nth, np.int32)
