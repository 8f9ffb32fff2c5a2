"""Learning from her marks on all the questions together, with only one part's answers in memory at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from markbook.grading import confidence
from markbook.grading.adaptation import MOST_TO_TUNE_ON, Belief, Block, Process, Related, Solved, tune
from markbook.grading.estimates import Check, Estimates, tested
from markbook.grading.lessons import Lesson, Outline
from markbook.grading.marker import Marker, Standard
from markbook.grading.policy import FEWEST_MARKS, choose_policy
from markbook.grading.prior import Habits
from markbook.grading.record import Track, is_contradicted, tracks_for
from markbook.grading.runner import Runner
from markbook.grading.scales import Scale, scales_of

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Pooled:
    """The sequences have an entry for each part. All the dictionaries go by the questions' names."""

    standard: Standard
    lessons: Sequence[dict[str, Lesson]]
    solved: Sequence[dict[str, Solved]]
    scales: dict[str, Scale]
    checks: dict[str, Check]
    tracks: dict[str, Track]
    contradicts_record: bool

    def markers(self, part: int) -> dict[str, Marker]:
        solved, checks, tracks = self.solved[part], self.checks, self.tracks
        return {
            name: Marker(
                self.standard, lesson, self.scales[name], solved.get(name), checks.get(name), tracks.get(name)
            )
            for name, lesson in self.lessons[part].items()
        }


def pool(lessons: Sequence[dict[str, Lesson]], runner: Runner, max_error: float) -> Pooled:
    """`lessons` has an entry for every question to be marked, with or without marks."""
    outlines = {name: lesson.outline() for name, lesson in _by_name(lessons)}
    scales = scales_of(outlines)
    solved, process = _adapt(lessons, outlines, scales, runner)
    weights, weights_if_unmarked, checks = _calibrate(solved, process, outlines, scales, runner.reader.habits)
    standard = Standard(
        process, weights, weights_if_unmarked, choose_policy(*tested(checks.values()), max_error)
    )
    tracks = tracks_for(runner.reader.record, outlines, scales, max_error)
    contradicts = is_contradicted(tracks, checks, max_error)
    return Pooled(standard, lessons, solved, scales, checks, {} if contradicts else tracks, contradicts)


def _adapt(
    lessons: Sequence[dict[str, Lesson]],
    outlines: Mapping[str, Outline],
    scales: Mapping[str, Scale],
    runner: Runner,
) -> tuple[Sequence[dict[str, Solved]], Process]:
    usual = runner.reader.habits.variances
    if not any(outline.learnt for outline in outlines.values()):
        return [{}] * len(lessons), Process(usual)

    def blocks(part: int) -> dict[str, Block]:
        return {
            name: Block(scales[name].kind(lesson.has_reference), lesson.views, lesson.column("share"))
            for name, lesson in lessons[part].items()
            if lesson.views is not None
        }

    def relate(part: int) -> dict[str, Related]:
        return {name: Related.of(block, MOST_TO_TUNE_ON) for name, block in blocks(part).items()}

    def solve(part: int) -> dict[str, Solved]:
        first = related[part]
        whole = blocks(part) if any(outlines[name].learnt > MOST_TO_TUNE_ON for name in first) else None
        return {name: (Related.of(whole[name]) if whole else first[name]).solved(variances) for name in first}

    related = runner.each("related", len(lessons), relate)
    [variances] = runner.each(
        "tuned", 1, lambda _: tune(lambda: (one for _, one in _by_name(related)), usual)
    )
    solved = runner.each("solved", len(lessons), solve)
    return solved, Process.of((question for _, question in _by_name(solved)), variances)


def _calibrate(
    solved: Sequence[dict[str, Solved]],
    process: Process,
    outlines: Mapping[str, Outline],
    scales: Mapping[str, Scale],
    habits: Habits,
) -> tuple[list[np.ndarray], list[np.ndarray], dict[str, Check]]:
    """The weights that turn a belief into chances, fitted on her left-out marks, and those marks' checks."""
    marks: dict[str, tuple[np.ndarray, np.ndarray]] = {}
    beliefs: dict[str, Belief] = {}
    unseen: dict[str, Belief] = {}
    # The model is less right about a question with no marks, and that shows only with one left out whole.
    is_any_unmarked = not all(outline.learnt for outline in outlines.values())
    for name, question in _by_name(solved):
        marks[name], beliefs[name] = (question.shares, question.prior), process.left_out(question)
        if is_any_unmarked:
            unseen[name] = process.question_left_out(question)

    def fit(beliefs: Mapping[str, Belief]) -> list[np.ndarray]:
        cases: list[list[confidence.Case]] = [[], []]
        for name, belief in beliefs.items():
            cases[scales[name].is_partial].append((belief, scales[name].levels, marks[name][0]))
        return [confidence.fit_weights(*pair) for pair in zip(cases, habits.level_weights, strict=True)]

    weights, checks = fit(beliefs), {}
    for name, (truth, prior) in marks.items():
        found, outline = Estimates.of(beliefs[name], scales[name], weights), outlines[name]
        counts = outline.is_fair_test & (outline.learnt >= FEWEST_MARKS)
        sureness = found.confidence_in(found.marks)
        checks[name] = Check(scales[name], truth, found.expected, found.marks, sureness, prior, counts)
    return weights, fit(unseen) if is_any_unmarked else weights, checks


def _by_name(parts: Sequence[dict[str, _Item]]) -> Iterator[tuple[str, _Item]]:
    """In an order that owes nothing to that of the rows, so that neither does the rounding of a sum."""
    for part in parts:
        yield from sorted(part.items())
