"""`markbook assemble`."""

from typing import Annotated

import typer

from markbook.cli import options
from markbook.cli.output import aligned, check_outputs, figure, finish
from markbook.notices import Phrase, Plural
from markbook.result import Result

_QUESTIONS_PRINTED = 60


@options.reads_files
def assemble(
    files: options.Files,
    count: Annotated[
        int, typer.Option(metavar="N", help="How many questions to choose.", show_default=False)
    ],
    output: options.Output = None,
    difficulty: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="The share of the marks that students should lose. 0.5 by default."
        ),
    ] = None,
    pass_mark: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Instead, tell the most about students who earn this share of the bank."
        ),
    ] = None,
    marks: Annotated[str | None, typer.Option(metavar="RANGE", help="The total marks: 50, or 48-52.")] = None,
    topic: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=RANGE", help='Questions on a topic: Algebra=2-4. "*=1-" is at least 1 on each.'
        ),
    ] = None,
    max_similarity: Annotated[
        float, typer.Option(metavar="SHARE", help="How alike two questions' wording may be. 1 allows any.")
    ] = 0.8,
    as_json: options.Json = False,
    *,
    reading: options.ReadingFlags,
) -> None:
    """Choose the questions of a test from the output of analyze or predict."""
    from markbook.api.assemble import assemble as run

    check_outputs(output, inputs=files)
    result = run(
        files,
        count=count,
        difficulty=difficulty,
        pass_mark=pass_mark,
        marks=marks,
        topics=dict(map(_topic_limit, topic or [])),
        max_similarity=max_similarity,
        **reading,
    )
    finish(result, _lines(result), output=output, as_json=as_json)


def _topic_limit(text: str) -> tuple[str, str]:
    name, _, limit = text.rpartition("=")  # A topic's name may hold an equals sign.
    if not name.strip():
        raise options.misused(Phrase("--topic takes NAME=RANGE, such as Algebra=2-4"), text)
    return name, limit


def _lines(result: Result) -> list[str]:
    from markbook.tables.cells import shorten
    from markbook.tables.wording import listing

    summary, table = result.summary, result.table
    chosen = Plural(
        "Chose {number:,} question of {eligible:,}, worth {marks:g} marks, with a difficulty of "
        "{difficulty:.2f}.",
        "Chose {number:,} questions of {eligible:,}, worth {marks:g} marks, with a difficulty of "
        "{difficulty:.2f}.",
    )
    expected = (
        "The expected average score is {expected_score:.1f}."
        if summary["expected_score_low"] is None
        else "The expected average score is {expected_score:.1f} "
        "(80% interval {expected_score_low:.1f} to {expected_score_high:.1f})."
    )
    lines: list[str] = [Phrase(chosen, number=summary["questions"], **summary), Phrase(expected, **summary)]
    if cut := summary["pass_mark"]:
        template = (
            "A student who would earn {share_of_bank:.0%} of the whole bank is expected to score"
            " {score:.1f} here, so that is this test's pass mark."
        )
        lines.append(Phrase(template, **cut))
    if summary["topics"]:
        topics = listing((f"{name} {n}" for name, n in summary["topics"].items()), 20)
        lines.append(Phrase("Topics: {topics}.", topics=topics))
    rows = [
        [
            shorten(row["question_id"], 20),
            f"{(marks := row.get('max_score') or 1):g}",
            figure(1 - row["expected_score"] / marks),
            shorten(" ".join((row.get("question") or "").split()), 60),
        ]
        for row in table.head(_QUESTIONS_PRINTED).iter_rows(named=True)
    ]
    lines += ["", *aligned([Phrase("id"), Phrase("marks"), Phrase("difficulty"), Phrase("question")], rows)]
    if table.height > len(rows):
        lines.append(
            Phrase("These are the first {shown}. -o writes all {all:,}.", shown=len(rows), all=table.height)
        )
    return lines
