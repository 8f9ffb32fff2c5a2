"""Estimates from text and responses together, and opinions. The students and questions are simulated."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import markbook
from markbook import InputError
from markbook.metrics import rmse, spearman

# The length method on a tiny encoder takes milliseconds, and goes through the same joins and updates.
QUICK = {
    "method": "length",
    "encoder": Path(__file__).parents[1] / "samples" / "encoders" / "tiny-random-bert",
}
ESTIMATES = ["estimate_low", "estimate", "estimate_high"]


def bank_of(size, seed=0, courses=("a",)):
    """Longer questions are harder."""
    random = np.random.default_rng(seed)
    words = random.integers(2, 30, size)
    truth = np.clip(0.5 + 0.12 * np.log(words / 13) + 0.13 * random.normal(size=size), 0.02, 0.98)
    return pl.DataFrame(
        {
            "question_id": [f"k{row}" for row in range(size)],
            "course": np.resize(courses, size),
            "question": [f"{row} " + "why " * length for row, length in enumerate(words)],
            "difficulty": truth,
        }
    )


def log_of(chances, ids, seed=0):
    """`chances` has a row a student, and NaN where a question was not set."""
    student, question = np.nonzero(~np.isnan(chances))
    right = np.random.default_rng(seed).random(len(student)) < chances[student, question]
    names = {"student_id": [f"s{one}" for one in student], "question_id": np.array(ids)[question]}
    return pl.DataFrame(names | {"score": right.astype(int), "max_score": 1})


def with_rows(bank, **columns):
    """The bank, and then more questions of one length."""
    more = pl.DataFrame(columns).with_columns(course=pl.lit("a"), question=pl.lit("What " * 12))
    return pl.concat([bank, more], how="diagonal_relaxed")


def test_a_few_responses_move_the_estimate_and_more_narrow_it():
    n, lost = [7, 7, 70, 7000, 0], [1 / 7, 1, 1 / 7, 1 / 7, None]
    result = markbook.predict(with_rows(bank_of(60), n=n, difficulty=lost), **QUICK)
    low, found, high = result.table[60:].select(ESTIMATES).to_numpy().T
    prior, worth = found[4], result.summary["estimates"]["text_worth"]
    assert found[:2] == pytest.approx((worth * prior + np.array([1, 7])) / (worth + 7), abs=1e-3)
    assert found[3] == pytest.approx(1 / 7, abs=1e-3)
    assert np.all(np.diff((high - low)[[4, 0, 2, 3]]) < 0)
    assert result.table.row(-1, named=True)["predicted"] == prior and result.table["predicted"].count() == 1
    assert np.all(
        result.table["difficulty"][:60].to_numpy() == result.table[:60].select(ESTIMATES).to_numpy().T
    )
    assert [row["n"] for row in result.summary["estimates"]["most_to_gain"]] == [0, 7, 7, 70, 7000]
    json.dumps(result.summary, allow_nan=False)


@pytest.mark.parametrize("method", ["default", "length"])
def test_estimates_beat_shrinking_to_the_mean_and_their_intervals_cover(method):
    bank = bank_of(400)
    truth = bank["difficulty"].to_numpy()
    raw = np.random.default_rng(1).binomial(5, truth) / 5
    result = markbook.predict(bank.with_columns(difficulty=raw, n=5), **QUICK | {"method": method})
    low, found, high = result.table.select(ESTIMATES).to_numpy().T
    assert rmse(truth, found) < rmse(truth, (5 * raw + 8 * raw.mean()) / 13)
    assert 0.74 <= np.mean((low <= truth) & (truth <= high)) <= 0.86


@pytest.mark.parametrize("method", ["default", "length"])
def test_a_label_teaches_by_its_precision(method):
    def predicted(n):
        bank = with_rows(bank_of(40), difficulty=[1.0, None], n=[n, None])
        return markbook.predict(bank, **QUICK | {"method": method}).table["predicted"][-1]

    assert predicted(0) < predicted(1) < predicted(1000)
    assert predicted(1) - predicted(0) < (predicted(1000) - predicted(0)) / 2


def test_a_bank_and_its_log_or_its_analysis_give_a_row_a_question():
    bank = bank_of(12).with_columns(topic=pl.lit("cells"))
    log = log_of(np.tile(1 - bank["difficulty"].to_numpy()[:9], (8, 1)), bank["question_id"][:9])
    bank = bank.drop("difficulty")
    analysis = markbook.analyze(log).table
    tables = [
        markbook.predict(sources, **QUICK).table for sources in ([bank, log], [log, bank], [analysis, bank])
    ]
    for table in tables:
        assert table.select(bank.columns).equals(bank)
        assert table["n"].cast(float).to_list() == [8] * 9 + [None] * 3
        assert table["facility"].cast(float)[:9].to_list() == analysis["facility"].to_list()
        assert table["estimate"].to_numpy() == pytest.approx(tables[0]["estimate"].to_numpy(), abs=0.04)
    assert tables[2]["discrimination"].count() == analysis["discrimination"].count()
    again = markbook.predict([tables[0], log], **QUICK).table
    assert again.columns == tables[0].columns and again["estimate"].equals(tables[0]["estimate"])
    alone = markbook.predict(tables[0], **QUICK).table
    assert alone["estimate"].to_numpy() == pytest.approx(tables[2]["estimate"].to_numpy())


def test_two_classes_analyses_are_pooled():
    bank = bank_of(3).drop("difficulty")
    classes = [np.tile([1.0, 0, 1], (10, 1)), np.tile([0.0, 0, 1], (30, 1))]
    analyses = [markbook.analyze(log_of(marks, bank["question_id"])).table for marks in classes]
    table = markbook.predict([bank, *analyses], **QUICK).table
    assert table["n"].cast(int).to_list() == [40] * 3 and table["difficulty"].to_list() == [0.75, 1, 0]


def test_another_question_under_the_same_id_is_not_joined():
    old = pl.DataFrame({"question_id": ["Q1", "Q2"], "question": ["Name a gas.", "Why does ice float?"]})
    log = log_of(np.tile([1.0, 0.0], (12, 1)), ["Q1", "Q2"]).join(old, on="question_id")
    new = pl.DataFrame({"question_id": ["Q1"], "question": ["Explain osmosis in plant roots."]})
    for measured in (log, markbook.analyze(log).table):
        table = markbook.predict([new, measured], **QUICK).table
        assert table["n"].cast(float).to_list() == [None, 12, 12]


def test_a_slightly_reworded_question_is_joined_with_a_warning():
    bank = pl.DataFrame(
        {"question_id": ["Q1", "Q2"], "question": ["Name a gas.", "Why does ice float on water?"]}
    )
    asked = bank.with_columns(pl.col("question").str.replace("on water", "in water"))
    result = markbook.predict(
        [bank, log_of(np.tile([1.0, 0], (4, 1)), ["Q1", "Q2"]).join(asked, on="question_id")], **QUICK
    )
    assert result.table.select(bank.columns).equals(bank) and "assessment" not in result.table.columns
    assert result.table["n"].to_list() == [4, 4] and "text differs: Q2" in result.summary["warnings"][0]


def test_responses_to_an_unknown_id_are_named():
    log = log_of(np.tile([1.0, 0, 1], (5, 1)), ["k0", "k1", "stray"]).drop("student_id")
    result = markbook.predict([bank_of(2).drop("difficulty"), log], **QUICK)
    assert result.table["n"].to_list() == [5, 5] and "stray" in result.summary["warnings"][0]


def test_a_question_worth_no_marks_does_not_displace_the_others():
    log = log_of(np.tile([0.0, 1, 0], (5, 1)), ["k0", "k1", "k2"]).with_columns(
        max_score=pl.Series([0, 1, 1] * 5)
    )
    assert markbook.predict([bank_of(3).drop("difficulty"), log], **QUICK).table["facility"].to_list() == [
        None,
        1,
        0,
    ]


def test_a_question_that_only_strong_students_sat_is_not_taken_for_easy():
    ability = np.repeat([1.5, -1.5], 100)[:, None] + np.zeros(12)
    ability[100:, 10], ability[:100, 11] = np.nan, np.nan  # All twelve are equally hard.
    bank = bank_of(12).drop("difficulty")
    table = markbook.predict([bank, log_of(1 / (1 + np.exp(-ability)), bank["question_id"])], **QUICK).table
    assert table["facility"][10] - table["facility"][11] > 0.5
    assert table["estimate"][10:].to_numpy() == pytest.approx([0.5, 0.5], abs=0.1)


def test_part_marks_count_as_shares_and_say_more_than_right_or_wrong():
    def found(scores):
        ids = np.repeat(["k0", "k1", "k2"], 10)
        log = pl.DataFrame(
            {"question_id": ids, "student_id": [f"s{row}" for row in range(30)], "score": scores * 15}
        )
        bank = bank_of(3).drop("difficulty").with_columns(max_score=10)
        analysis = markbook.analyze(log, questions=bank).table
        return [
            markbook.predict(source, method="default", encoder=QUICK["encoder"]).table
            for source in ([bank, log], analysis)
        ]

    for part, whole in zip(found([4, 6]), found([0, 10]), strict=True):
        assert part["facility"].cast(float).to_list() == pytest.approx([0.5] * 3)
        assert (part["estimate_high"] - part["estimate_low"]).max() < (
            whole["estimate_high"] - whole["estimate_low"]
        ).min() / 2


def test_a_class_with_no_course_sets_the_level_of_a_bank_that_has_one():
    sat = pl.DataFrame(
        {
            "question": [f"Explain idea {n}." for n in range(5)],
            "difficulty": [0.9, 0.93, 0.86, 0.9, 0.93],
            "n": 14,
        }
    )
    new = pl.DataFrame({"course": "Science 7", "question": ["What is a cell?", "Name a gas."]})
    assert markbook.predict([new, sat]).table["predicted"][:2].min() > 0.8


def test_counts_are_checked_and_need_shares():
    bank = bank_of(40)
    for wrong in ("-3", "many", "1.200", "1.000"):
        with pytest.raises(InputError, match=r'row 41, column "n"'):
            markbook.predict(
                with_rows(bank.with_columns(n=pl.lit("5")), difficulty=[0.5], n=[wrong]), **QUICK
            )
    result = markbook.predict(
        with_rows(bank, difficulty=[None]).with_columns(pl.col("difficulty") * 100, n=5), **QUICK
    )
    assert "0 to 1" in result.summary["warnings"][0] and result.summary["estimates"] is None
    assert result.table["estimate"][0] == result.table["difficulty"][0]


def test_a_count_may_be_headed_with_a_capital():
    assert markbook.predict(bank_of(40).with_columns(N=5), **QUICK).summary["estimates"]["responses"] == 200


def test_a_saved_model_takes_responses_too(tmp_path):
    markbook.DifficultyPredictor(**QUICK).fit(bank_of(60).with_columns(n=20)).save(tmp_path / "model")
    piloted = with_rows(bank_of(0), difficulty=[0.0, 1.0], n=[7, 7])
    loaded = markbook.DifficultyPredictor.load(tmp_path / "model")
    for result in (markbook.predict(piloted, model=loaded), loaded.predict(piloted)):
        worth = result.summary["estimates"]["text_worth"]
        assert result.table["estimate"].diff()[1] == pytest.approx(7 / (worth + 7))


def new_course(guess):
    bank = bank_of(240, courses=("a", "b", "c"))
    truth, new = bank["difficulty"].to_numpy(), (bank["course"] == "c").to_numpy()
    bank = bank.with_columns(difficulty=pl.Series(np.where(new, np.nan, truth), nan_to_null=True))
    if guess is not None:
        bank = bank.with_columns(
            pl.Series("My guess", guess(truth, np.random.default_rng(2)), nan_to_null=True)
        )
    result = markbook.predict(bank, opinion=guess and "My guess", **QUICK)
    return spearman(truth[new], result.table["predicted"].filter(new)), result


@pytest.mark.parametrize(("times", "plus"), [(1, 0), (100, 7), (-1, 1)])
def test_a_good_opinion_counts_on_any_scale_and_narrows_the_intervals(times, plus):
    alone, without = new_course(None)
    both, result = new_course(lambda truth, random: (truth + 0.08 * random.normal(size=240)) * times + plus)
    assert both > 0.85 > alone + 0.1
    opinion = result.summary["opinion"]
    assert opinion["tested"] == 160 and opinion["spearman"] * np.sign(times) > 0.8 and opinion["has_skill"]
    widths = [(one.table["high"] - one.table["low"]).mean() for one in (result, without)]
    assert widths[0] < 0.75 * widths[1] and "opinion " in result.table["drivers"].drop_nulls()[0]
    assert result.summary["labelled"] == 160 and result.table["difficulty"].count() == 160


def test_a_random_opinion_is_ignored_and_a_missing_one_changes_nothing():
    alone, without = new_course(None)
    both, result = new_course(lambda _, random: random.random(240))
    assert both > alone - 0.03 and not result.summary["opinion"]["has_skill"]
    _, result = new_course(lambda truth, _: np.where(np.arange(240) % 2, truth, np.nan))
    columns = ["predicted", "low", "high"]
    assert result.table[::2].select(columns).equals(without.table[::2].select(columns))


def test_a_bad_opinion_is_explained():
    bank = bank_of(5).with_columns(guess=pl.Series(["0.2", "hard", "", "", ""]))
    for options, words in [
        ({"opinion": "guess"}, 'row 2, column "guess"'),
        ({"opinion": "other"}, "no column 'other'"),
        ({"opinion": "difficulty"}, "labels"),
        ({"students": "Year 8"}, "needs --judge"),
    ]:
        with pytest.raises(InputError, match=words):
            markbook.predict(bank, **options, **QUICK)


def test_a_judge_without_labels_gives_the_order_and_says_what_it_rests_on(cli, judge_server, tmp_path):
    (tmp_path / "bank.csv").write_text("question\nWhat is iron?\nWhat is gold?\nWhat is lead?\n")
    right = {"iron": {"percent_right": 90}, "gold": {"percent_right": 10}, "lead": "I cannot say."}
    judge_server.reply = lambda request: next(right[word] for word in right if f"is {word}" in request.text)
    flags = ["--judge", judge_server.url, "--judge-model", "m", "--students", "Year 8 in Wales"]
    run = cli("predict", tmp_path / "bank.csv", *flags, "-o", tmp_path / "out.csv")
    table = pl.read_csv(tmp_path / "out.csv")
    assert run.code == 0 and "rests on no labels" in run.err
    assert table["rank"].to_list() == [2, 1, None] and table["opinion"].round(2).to_list() == [0.1, 0.9, None]
    assert all("Year 8 in Wales" in request.text for request in judge_server.requests)


def test_evaluate_compares_the_judge_alone_markbook_alone_and_both(cli, judge_server, tmp_path):
    bank = bank_of(45, courses=("a", "b", "c"))
    bank.write_csv(tmp_path / "bank.csv")
    guesses = np.clip(bank["difficulty"] + 0.08 * np.random.default_rng(3).normal(size=45), 0, 1)

    def reply(request):
        return {"percent_right": 100 - 100 * guesses[int(request.text.split("Question:\n")[1].split()[0])]}

    judge_server.reply = reply
    flags = [
        "--judge",
        judge_server.url,
        "--judge-model",
        "m",
        "--method",
        "length",
        "--encoder",
        QUICK["encoder"],
    ]
    run = cli(
        "evaluate", "predictor", tmp_path / "bank.csv", *flags, "--json", "--report", tmp_path / "page.html"
    )
    errors = {row["method"]: row["rmse"] for row in json.loads(run.out)["methods"]}
    assert list(errors) == ["judge", "length", "length+judge", "constant"]
    assert errors["judge"] == pytest.approx(rmse(bank["difficulty"], guesses))
    assert errors["length+judge"] < 0.8 * errors["length"]


def test_the_command_shows_estimates_and_never_writes_over_the_log(cli, tmp_path):
    bank, log = tmp_path / "bank.csv", tmp_path / "log.csv"
    bank_of(4).drop("difficulty").write_csv(bank)
    log_of(np.tile([1.0, 0, 1], (1, 1)), ["k0", "k1", "k2"]).write_csv(log)
    flags = ["--method", "length", "--encoder", QUICK["encoder"]]
    run = cli("predict", bank, log, *flags, "--report", tmp_path / "page.html", "-o", bank)
    assert "3 had responses" in run.out and "would gain most" in run.out
    assert "Where more responses would help most" in (tmp_path / "page.html").read_text("utf-8")
    assert "This is an input" in cli("predict", bank, log, *flags, "-o", log).err
