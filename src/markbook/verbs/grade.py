"""`grade`: mark the answers that the teacher has not."""

import os
from collections.abc import Mapping

from markbook import formats
from markbook.result import Result
from markbook.training.settings import check_seed
from markbook.verbs.grader import Grader, check_max_error, examiner_for, graded, read_responses


def grade(
    responses: formats.Source,
    /,
    *,
    questions: formats.Source | None = None,
    model: Grader | str | os.PathLike[str] | None = None,
    max_error: float = 0.05,
    encoder: str | os.PathLike[str] | None = None,
    nli: str | os.PathLike[str] | None = None,
    seed: int = 0,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Result:
    """Mark the rows that have no `score`, learning from those that have one.

    `responses` is a path, a polars or pandas frame, or a list of them. The table has the input rows, in order,
    with `mark`, `estimate`, `confidence`, `status`, `reason`, `priority` and `sampled`; `score` is never written.
    `max_error` bounds the share of automatic marks that are off by more than a fifth of the maximum.
    `model` is a `Grader` or its saved folder. `encoder` and `nli` replace the default pretrained models.
    `seed` chooses the random sample that is put forward, and changes no mark.
    """
    check_max_error(max_error)
    seed, examiner = check_seed(seed), examiner_for(model, encoder, nli)
    read = read_responses(responses, questions, columns, encoding, sheet)
    return graded(examiner, read, float(max_error), seed)
