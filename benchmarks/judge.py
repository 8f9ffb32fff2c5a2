"""What a language model does with Markbook's own prompt, on Khan's answers and their mark schemes.

    python benchmarks/judge.py URL MODEL [all]

Without `all` it takes 12 answers to every fourth question: 60 of the 800. Replies are cached, so a run resumes.
"""

import json
import sys

import numpy as np
import polars as pl
from harness import data_set, remembered

from markbook.judge import Judge
from markbook.progress import show_progress
from markbook.tables.questions import Question


def measure(judge: Judge, *, whole: bool) -> dict[str, object]:
    rows = data_set("answers/khan").sort("question_id", "answer_id")
    if not whole:
        questions = rows["question_id"].unique().sort()[::4].to_list()
        rows = rows.filter(pl.col("question_id").is_in(questions), pl.col("draw").cast(int) <= 12)
    replies = judge.mark(
        (Question(text=row["question"], scheme=row["scheme"], max_score=1), row["answer"] or "")
        for row in rows.iter_rows(named=True)
    )
    shares = np.array([opinion and opinion.share for opinion in replies.opinions], dtype=float)
    has_mark, is_right = ~np.isnan(shares), rows["score"].cast(float).to_numpy() == 1
    return {
        "answers": rows.height,
        "failed": replies.summary["failed"],
        "said to hold instructions": sum(bool(one and one.has_instructions) for one in replies.opinions),
        "with a mark": int(has_mark.sum()),
        "of those, as the raters marked": int((np.abs(shares - is_right) <= 0.2).sum()),
        "of those, given full marks": int((shares == 1).sum()),
        "of those, right by the raters": int(is_right[has_mark].sum()),
    }


if __name__ == "__main__":
    url, model, part = (*sys.argv[1:], "some")[:3]
    show_progress()
    name = f"judge-{model.replace('/', '-').replace(':', '-')}-{part}"
    print(json.dumps(remembered(name, lambda: measure(Judge(url, model), whole=part == "all")), indent=1))
