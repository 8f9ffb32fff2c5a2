"""Which sentences of each answer an attention model weighed most."""

import polars as pl

from markbook.grading.trained import TrainedScorer
from markbook.tables.responses import Responses

_SCHEMA = {
    "row": pl.Int64,
    "question_id": pl.String,
    "student_id": pl.String,
    "sentence": pl.String,
    "weight": pl.Float64,
}


def attention_weights(scorer: TrainedScorer, responses: Responses) -> pl.DataFrame:
    """A row a sentence. `row` is its answer's position in the table, from 0; an answer's weights sum to 1."""
    written = responses.rows.with_row_index().filter(pl.col("answer").str.strip_chars() != "")
    questions = [responses.questions[number] for number in written["question"]]
    weighed = scorer.attention(questions, written["answer"].to_list())
    rows = [
        (row, question.id, student, sentence, weight)
        for row, question, student, sentences in zip(
            written["index"], questions, written["student_id"], weighed, strict=True
        )
        for sentence, weight in sentences
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row")
