import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import accuracy_score, cohen_kappa_score
from statsmodels.stats.proportion import proportion_confint

import markbook
from markbook.cli.app import main
from markbook.measurement.agreement import LEAD, Rated, markers_of, out_of_line, surely_out_of_line


@pytest.mark.parametrize(("name", "raters"), [("mohler", 2), ("khan", 3)])
def test_each_pair_equals_scikit_learns(shared, name, raters):
    rows = pl.read_csv(shared / "data" / "answers" / f"{name}.csv", infer_schema=False)
    names = [f"rater_{at + 1}" for at in range(raters)]
    long = (
        rows.drop("score")
        .with_columns(student_id="s" + pl.col("draw"))
        .unpivot(
            names,
            index=["student_id", "question_id", "answer", "max_score"],
            variable_name="marker",
            value_name="score",
        )
    )
    table = markbook.agreement(long.sample(fraction=1, shuffle=True, seed=0)).table
    assert table.columns == ["marker_a", "marker_b", "n", "exact", "difference", "qwk"]
    assert table.height == raters * (raters - 1) / 2
    for a, b, *figures in table.iter_rows():
        both, quarters = rows.drop_nulls([a, b]), 4 * int(float(rows["max_score"][0]))
        x, y = ((4 * both[one].cast(float)).cast(int).to_numpy() for one in (a, b))
        kappa = cohen_kappa_score(x, y, labels=range(quarters + 1), weights="quadratic")
        assert figures == pytest.approx([len(x), accuracy_score(x, y), (x - y).mean() / quarters, kappa])


def marks(harshness, random, count=30):
    truth = random.uniform(0.3, 0.9, count)
    return [
        Rated(at, {name: share + random.normal(0, 0.12) - less for name, less in harshness.items()})
        for at, share in enumerate(truth)
    ]


def test_a_harsh_marker_is_soon_flagged_and_a_fair_one_seldom_however_often_we_look():
    random = np.random.default_rng(0)

    def share(less):
        runs = (marks({LEAD: 0, "Ann": less}, random) for _ in range(200))
        return np.mean([any(out_of_line(run[:size]) for size in range(31)) for run in runs])

    assert share(0.2) >= 0.9 and share(0) <= 0.05


def test_a_harsh_markers_partners_are_not_taken_for_lenient():
    random = np.random.default_rng(0)
    rated = [*marks({"Ann": 0, "Cy": 0.25}, random), *marks({"Bob": 0, "Cy": 0.25}, random)]
    assert [one.flag for one in markers_of(rated)] == [None, None, "harsh"]
    assert surely_out_of_line(rated) == {"Cy"}
    # Of two alone, either may be the one who is right.
    assert [one.flag for one in markers_of(rated[:30])] == ["lenient", "harsh"]
    assert not surely_out_of_line(rated[:30])


def test_equal_answers_are_one_piece_of_evidence():
    rated = [Rated("same", {LEAD: 1, "Ann": 0})] * 50 + [Rated(at, {LEAD: 1, "Ann": 1}) for at in range(9)]
    ann = markers_of(rated)[1]
    assert (ann.n, ann.flag) == (10, None)
    assert ann.exact == pytest.approx((0.9, *proportion_confint(9, 10, 0.01, "wilson")))


def test_the_command_takes_a_file_for_each_marker_and_writes_a_table_and_a_report(tmp_path, capsys):
    for name, scores in {"<b>ann": [2, 1, 0], "bob": [2, 0, None]}.items():
        rows = {"question_id": "q", "answer": ["a", "b", "c"], "score": scores, "max_score": 2}
        pl.DataFrame(rows).write_csv(tmp_path / f"{name}.csv")
    files, out, report = sorted(tmp_path.iterdir()), tmp_path / "out.csv", tmp_path / "report.html"
    for flags in (["--json"], []):
        with pytest.raises(SystemExit, match="0"):
            main(["agreement", *map(str, [*files, "-o", out, "--report", report]), *flags])
        said = capsys.readouterr().out
        assert (json.loads(said)["command"] == "agreement") if flags else ("leniency" in said)
    assert pl.read_csv(out).row(0) == pytest.approx(("<b>ann.csv", "bob.csv", 2, 0.5, 0.25, 2 / 3), abs=1e-3)
    assert "&lt;b&gt;ann.csv" in report.read_text("utf-8")
    with pytest.raises(markbook.InputError, match=r"bob\.csv: No answer has marks from two"):
        markbook.agreement(files[1])
