"""Running one task with the verb that the command line would call, and keeping nothing of it."""

from io import BytesIO

import polars as pl

from markbook.api.analyze import analyze
from markbook.api.grade import grade
from markbook.api.predict import predict
from markbook.result import Result
from markbook.server.service import limits
from markbook.server.service.models import Models
from markbook.server.service.reading import Task
from markbook.server.service.refusal import Refusal, strict_json
from markbook.server.service.routes import ANALYZE, GRADE
from markbook.server.service.tidying import tidy_up


def work_on(task: Task, models: Models) -> bytes:
    """The reply's body."""
    try:
        if task.route is GRADE:
            return _reply(grade(task.rows, model=models.grader, **task.keywords))
        if task.route is ANALYZE:
            return _reply(analyze(task.rows, **task.keywords))
        return _reply(predict(task.rows, model=models.predictor, **task.keywords))
    finally:
        tidy_up()


def _reply(result: Result) -> bytes:
    table = result.table
    texts = (column.str.len_bytes().cast(pl.Int64).sum() for column in table if column.dtype == pl.String)
    if sum(texts) + table.height * len("".join(table.columns).encode()) > limits.REPLY_BYTES:
        raise Refusal(
            413,
            f"The reply would be past the limit of {limits.REPLY_BYTES // limits.MEGABYTE} MB, since each row "
            "repeats its question. Send fewer rows at a time.",
        )
    rows = BytesIO()
    table.write_json(rows)  # It writes NaN and infinity as null.
    return b'{"rows":%b,"summary":%b}' % (rows.getvalue(), strict_json(result.summary))
