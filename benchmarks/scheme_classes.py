"""Classes with mark schemes, for benchmarks/mark_schemes.py: model-labelled ones, and ones built from SciEntsBank."""

import random
import tomllib
from pathlib import Path

import polars as pl
from harness import DATA, data_set

from markbook.schemes.parser import parse_scheme
from markbook.schemes.rubric import read_numbers

COLUMNS = ["question_id", "question", "scheme", "max_score", "answer", "score", "criteria", "draw"]


def _table(rows: list[tuple]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=COLUMNS, orient="row").cast(
        {"score": pl.Float64, "max_score": pl.Float64}
    )


def model_labelled(name: str) -> pl.DataFrame:
    """benchmarks/classes/NAME.toml. `criteria` holds the right ones, and `draw` a fixed random order."""
    text = (Path(__file__).with_name("classes") / f"{name}.toml").read_text(encoding="utf-8")
    rows = []
    for at, question in enumerate(tomllib.loads(text)["question"]):
        facts = (
            f"{at + 1:02} {question['subject']}",
            question["text"],
            question["scheme"],
            question["max_score"],
        )
        rubric = parse_scheme(question["scheme"], question["max_score"], question["text"])
        answers = random.Random(at).sample(question["answers"], len(question["answers"]))
        for draw, (criteria, answer) in enumerate((line.split(" | ") for line in answers), 1):
            rows.append((*facts, answer, rubric.points(read_numbers(criteria)), criteria, draw))
    return _table(rows)


def science() -> pl.DataFrame:
    folder = DATA.parent / "cases" / "marking"
    schemes = pl.read_csv(
        folder / "science.schemes.csv", new_columns=["question_id", "question", "max_score", "scheme"]
    )
    answers = pl.read_csv(folder / "science.answers.csv").join(
        schemes, on="question_id", maintain_order="left"
    )
    return answers.with_columns(draw=pl.int_range(1, pl.len() + 1).shuffle(0).over("question_id"))


def scientsbank() -> list[pl.DataFrame]:
    rows = data_set("answers/scientsbank").filter(pl.col("split") == "train", pl.col("answer").is_not_null())
    return rows.sort("question_id", pl.col("draw").cast(int)).partition_by("question_id")


def joined(count: int = 24) -> pl.DataFrame:
    """Three questions on one topic as one: their references are its criteria, and their answers are strung together."""
    questions, rows, chance = scientsbank(), [], random.Random(0)
    for at in range(count):
        start = at * (len(questions) - 3) // count
        parts = [part.to_dicts() for part in questions[start : start + 3]]
        scheme = "\n".join(f"- {part[0]['reference'].replace(';', ',')} (1)" for part in parts)
        text = " ".join(part[0]["question"] for part in parts)
        for draw in range(1, 17):
            said = [(number, part[draw]) for number, part in enumerate(parts, 1) if chance.random() < 0.8]
            met = [str(number) for number, row in said if row["score"] == "1"]
            answer = " ".join(row["answer"] for _, row in said)
            rows.append((f"joined {at:02}", text, scheme, 3, answer, len(met), ";".join(met) or "0", draw))
    return _table(rows)


def pooled(count: int = 10) -> pl.DataFrame:
    """Any four of eight references on one topic. An answer takes up none to five of them, and some other matter."""
    questions, rows, chance = scientsbank(), [], random.Random(0)
    for at in range(count):
        start = at * (len(questions) - 10) // count
        parts = [part.to_dicts() for part in questions[start : start + 10]]
        scheme = "\n".join(
            ["Any four from:", *(f"- {part[0]['reference'].replace(';', ',')}" for part in parts[:8])]
        )
        for draw in range(1, 21):
            said = []
            for number in chance.sample(range(1, 11), chance.randint(1, 5)):
                right = [row for row in parts[number - 1] if row["score"] == "1"]
                said.append(
                    (number, chance.choice(right if right and chance.random() < 0.4 else parts[number - 1]))
                )
            met = sorted(number for number, row in said if row["score"] == "1" and number <= 8)[:4]
            facts = f"pooled {at:02}", "Say what you found in this topic's investigations.", scheme, 4
            answer = " ".join(row["answer"] for _, row in said)
            rows.append((*facts, answer, len(met), ";".join(map(str, met)) or "0", draw))
    return _table(rows)


def long_answers(name: str) -> pl.DataFrame:
    """A public set's references, taken as schemes that state no values, so that their sentences are the criteria."""
    rows = data_set(f"answers/{name}").cast({"draw": pl.Int64, "score": pl.Float64, "max_score": pl.Float64})
    rows = rows.filter(pl.col("split") == "train") if "split" in rows.columns else rows
    rows = rows.with_columns(draw=pl.col("draw").rank("ordinal").over("question_id"), scheme="reference")
    rows = rows if "question" in rows.columns else rows.with_columns(question=pl.lit(None, pl.String))
    return rows.filter(pl.col("draw") <= 25).select(name for name in COLUMNS if name != "criteria")


def with_examples(step: int = 2, *, is_balanced: bool = True) -> pl.DataFrame:
    """The reference as prose, with two right and two wrong answers as its examples. Half the rest are right,
    or else they are drawn as they come."""
    rows = []
    for part in scientsbank()[::step]:
        first = part.row(0, named=True)
        right, wrong = (
            part.filter(pl.col("score") == mark)["answer"].unique(maintain_order=True) for mark in "10"
        )
        if min(len(right), len(wrong)) >= 10:
            scheme = "\n".join(
                [
                    f"Correct answers will say that {first['reference']}",
                    "Accept:",
                    *right[:2],
                    "Do not accept:",
                    *wrong[:2],
                ]
            )
            answers = [*((text, 1) for text in right[2:10]), *((text, 0) for text in wrong[2:10])]
            if not is_balanced:
                answers = [*((text, 1) for text in right[2:]), *((text, 0) for text in wrong[2:])]
            for draw, (answer, score) in enumerate(random.Random(len(rows)).sample(answers, 16), 1):
                rows.append((first["question_id"], first["question"], scheme, 1, answer, score, None, draw))
    return _table(rows)
