import json
from importlib.resources import files
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import markbook
from markbook.bulk import job, reading
from markbook.formats import streaming, write_table
from markbook.grading import shards

FACTS = ["salt stays", "water boils", "ice floats", "wire glows", "roots drink", "light bends"]
FILLER = ["i think so", "we saw it", 'a 5" nail', "no idea", "=1+1", "it is\nhot, very", "冰会浮"]


@pytest.fixture(scope="session")
def platform():
    """Twelve questions' answers, shuffled, with equal answers, blanks and absences. A third are marked."""
    random, rows = np.random.default_rng(0), []
    for number in range(600):
        at, is_right = int(random.integers(12)), random.random() < 0.5
        fact = FACTS[at % 6]
        answer = ". ".join(random.permutation([fact] * is_right + [*random.choice(FILLER, 2)]))
        answer, state = {0: (None, None), 1: (None, "awaiting"), 2: ("", "not_shown")}.get(
            number % 60, (answer, None)
        )
        score = 2.0 * is_right if number % 3 == 0 and answer and at < 11 else None
        rows.append(
            (f"q{at}", f"What about {fact.split()[0]}, {at}?", fact, f"{number:05}", answer, score, 2, state)
        )
    names = ["question_id", "question", "reference", "student_id", "answer", "score", "max_score", "state"]
    return pl.DataFrame(rows, schema=names, orient="row", infer_schema_length=None)


@pytest.fixture(scope="session")
def model(platform, tmp_path_factory):
    """One that needs no torch, so that another process starts quickly."""
    folder = tmp_path_factory.mktemp("models") / "lsa"
    markbook.Grader(method="lsa").fit(platform.filter(pl.col("question_id") < "q4")).save(folder)
    return folder


@pytest.fixture(scope="session")
def example():
    return Path(str(files("markbook") / "example"))


@pytest.fixture
def small_class(example, tmp_path, monkeypatch):
    """A few of the example's answers to each of two English questions, in two shards: the encoders are slow."""
    monkeypatch.setattr(job, "FEWEST_ROWS", 5)
    monkeypatch.setattr(shards, "ROWS_A_SHARD", 12)
    rows = pl.read_csv(example / "answers.csv")
    rows = rows.filter(
        pl.col("question_id").is_in(rows["question_id"].unique(maintain_order=True)[:2].to_list())
    )
    rows.filter(pl.int_range(pl.len()).over("question_id", pl.col("score").is_null()) < 5).write_csv(
        tmp_path / "class.csv"
    )
    return tmp_path / "class.csv"


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    """So low that a few hundred rows take the path of a few million."""
    monkeypatch.setattr(job, "FEWEST_ROWS", 100)
    monkeypatch.setattr(shards, "ROWS_A_SHARD", 120)
    monkeypatch.setattr(streaming, "ROWS_A_TABLE", 170)
    monkeypatch.setattr(reading, "ROWS_A_BUCKET", 300)
    monkeypatch.setattr(reading, "MOST_BYTES_HELD", 20_000)


@pytest.fixture
def agrees(cli, tmp_path):
    """Run the command, check its file and summary against `markbook.grade`'s, and return how it went."""

    def check(*files, output="out.parquet", flags=(), **options):
        output, expected = tmp_path / output, tmp_path / f"expected-{output}"
        result = markbook.grade(list(files), **options)
        write_table(result.table, expected)
        named = [word for name, value in options.items() for word in (f"--{name.replace('_', '-')}", value)]
        done = cli("grade", *files, "-o", output, "--json", *named, *flags)
        assert done.code == 0, done.err
        assert json.loads(done.out) == result.summary
        if output.suffix == ".parquet":
            written = pl.read_parquet(output)
            assert written.schema == result.table.schema and written.equals(result.table)
        else:
            assert output.read_bytes() == expected.read_bytes()
        assert not list(tmp_path.glob("*.checkpoint")) and not list(tmp_path.glob(".*"))
        return done

    return check
