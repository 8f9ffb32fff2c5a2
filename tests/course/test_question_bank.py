"""The question bank: which questions are one, what counts towards a difficulty, and the next test."""

from contextlib import closing

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import markbook
from markbook.api.bank import choose, predictions, totals_expected
from markbook.api.review import add_files, open_book
from markbook.book.doubts import Undecided
from markbook.book.imports import add_responses
from markbook.book.store import Book
from markbook.course import bank_drafts
from markbook.course.bank_entries import course_bank, facts_in, rewritten
from markbook.course.folder import Course
from markbook.errors import InputError
from markbook.formats import load
from markbook.formats.responses import read_responses
from markbook.grading.question import prepare
from markbook.grading.rules.settling import rule_on
from markbook.measurement.pooling import question_numbers
from markbook.reports.question_paper import paper_questions
from markbook.tables.questions import Question

ICE, TIDES, RUST = "Why does ice float?", "What causes the tides?", "Why does iron rust?"


def add_book(path, scores, who="s", **columns):
    """`scores` has each question's marks out of 1, a student each. Its id is its place."""
    rows = [
        {"student_id": f"{who}{100 + student}", "question_id": f"Q{at + 1}", "question": text, "score": score}
        for at, (text, marks) in enumerate(scores.items())
        for student, score in enumerate(marks)
    ]
    frame = pl.DataFrame(rows).with_columns(answer=pl.format("Said {}", "student_id"), max_score=1, **columns)
    with closing(Book(path.with_suffix(".markbook"), create=True)) as book:
        add_responses(book, read_responses(frame))


def lost(share, students=10):
    return [int(at >= share * students) for at in range(students)]


def by_text(result, column):
    return dict(result.table.select("question", column).rows())


def typed(question, was=None, **given):
    fields = {"marks": 2, "topic": "", "reference": "", "scheme": "", "distractors": ""}
    return rewritten(was, question=question, **fields | given)


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ({"text": ICE, "id": "Q1"}, {"text": " why does ice  float", "id": "7"}, True),
        ({"text": ICE}, {"text": TIDES}, False),
        ({"text": "Q1"}, {"text": "Q1"}, False),
        ({"text": "Part A"}, {"text": "Part A"}, False),
        ({"text": "Q1", "assessment": "Mock"}, {"text": "Q1", "assessment": "Mock"}, True),
        ({"text": "2 + 2", "references": ("4",)}, {"text": "2+2", "references": ("4", "four")}, True),
        (
            {"text": ICE, "references": ("It is less dense",)},
            {"text": ICE, "references": ("Ice is less dense",)},
            True,
        ),
        ({"text": ICE, "references": ("Mars",)}, {"text": ICE, "references": ("Venus",)}, False),
        ({"text": ICE, "distractors": ("a", "b")}, {"text": ICE, "distractors": ("a", "c")}, False),
    ],
)
def test_a_question_is_known_by_its_content(first, second, is_same):
    tests = [[Question(type="open", **one)] for one in (first, second)]
    assert question_numbers(tests) == [[0], [0 if is_same else 1]]


def test_a_question_set_again_is_pooled_and_ten_students_are_ten(tmp_path, cli):
    add_book(tmp_path / "one", {ICE: lost(0.2), TIDES: lost(0.5)})
    add_book(tmp_path / "two", {RUST: lost(0.7), ICE: lost(0.4)})
    before = [path.read_bytes() for path in sorted(tmp_path.iterdir())]
    for source in (tmp_path, sorted(tmp_path.iterdir())):
        result = markbook.analyze(source)
        assert result.summary["students"] == 10 and by_text(result, "n") == {ICE: 20, TIDES: 10, RUST: 10}
        assert by_text(result, "difficulty") == pytest.approx({ICE: 0.3, TIDES: 0.5, RUST: 0.7})
    assert by_text(result, "tests")[ICE] == "one; two" and result.table["linked"].all()
    assert [test["questions"] for test in result.summary["assessments"]] == [2, 2]
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == before
    run = cli("analyze", tmp_path, "--report", tmp_path / "report.html")
    assert "3 questions, 40 marked responses." in run.out and RUST in (tmp_path / "report.html").read_text()
    abilities = markbook.analyze(tmp_path, irt="rasch").abilities
    assert sorted(abilities["student_id"]) == [f"s{100 + at}" for at in range(10)]


def test_ten_students_are_ten_in_a_file_of_two_assessments():
    rows = [
        {"assessment": test, "student_id": f"s{at}", "question_id": "Q1", "score": at % 2}
        for test in "ab"
        for at in range(10)
    ]
    assert markbook.analyze(rows).summary["students"] == 10


def test_unfinished_marking_counts_towards_no_difficulty(tmp_path):
    add_book(tmp_path / "one", {ICE: lost(0.5), TIDES: lost(0.5)})
    add_book(tmp_path / "two", {ICE: [1] * 6 + [None] * 4, RUST: [1] * 6 + [None] * 4})
    bank = course_bank(Course(tmp_path))
    assert {one.question.text: one.figures["difficulty"] for one in bank.distinct} == {
        ICE: 0.5,
        TIDES: 0.5,
        RUST: None,
    }
    assert [(one.code, one.parameters["number"]) for one in bank.notices] == [("uses_unfinished", 2)]


def test_a_book_with_no_marks_still_lists_its_questions(tmp_path):
    add_book(tmp_path / "one", {ICE: [None] * 3})
    assert [(one.question.text, one.is_measured) for one in course_bank(Course(tmp_path)).distinct] == [
        (ICE, False)
    ]


@pytest.mark.parametrize("shared", [0, 4])
def test_a_weak_and_a_strong_class_are_compared_only_through_what_they_share(tmp_path, shared):
    random = np.random.default_rng(0)
    for name, mean in (("weak", -1), ("strong", 1)):  # Every question is equally hard.
        texts = [
            *(f"Shared question number {at}" for at in range(shared)),
            *(f"The {name} class's {at}" for at in range(4)),
        ]
        chances = expit(random.normal(mean, 0.7, 40))
        add_book(
            tmp_path / name,
            {text: (random.random(40) < chances).astype(int).tolist() for text in texts},
            name,
        )
    result = markbook.analyze(tmp_path)
    own = result.table.filter(pl.col("question").str.starts_with("The"))
    error, raw = ((share - 0.5).abs().mean() for share in (own["difficulty"], own["facility"]))
    assert error < raw / 2 if shared else error == pytest.approx(raw)
    assert any("do not allow for" in one for one in result.summary["warnings"]) == (not shared)
    assert result.table["linked"].all() == bool(shared)


def test_new_questions_take_her_level_and_never_an_old_question_by_its_id(tmp_path, cli):
    add_book(tmp_path / "one", {f"What is 3 times {at}?": lost(0.9) for at in range(1, 7)})
    new = pl.DataFrame(
        {
            "question_id": ["Q1", "Q2"],
            "course": "Year 8",
            "question": ["What is 3 times 9?", "What is 3 times 5?"],
        }
    )
    fresh, old = markbook.predict([new, tmp_path]).table.head(2).to_dicts()
    assert fresh["n"] is None and fresh["rank"] is None and fresh["low"] < fresh["predicted"] > 0.75
    assert (old["n"], float(old["difficulty"])) == ("10", pytest.approx(0.9))
    new.write_csv(path := tmp_path / "new.csv")
    assert (
        "cannot tell"
        in cli("predict", tmp_path, path, "-o", path.with_stem("out"), "--report", tmp_path / "out.html").out
    )


@pytest.fixture
def draft(tmp_path):
    shares = {ICE: 0.2, TIDES: 0.4, RUST: 0.6, "Name the parts of a cell.": 0.9}
    add_book(tmp_path / "one", {text: lost(share) for text, share in shares.items()})
    Book(path := tmp_path / "next.markbook", create=True).close()
    return path


def test_a_test_is_chosen_by_difficulty_and_its_totals_are_foreseen(draft):
    bank = course_bank(Course(draft.parent))
    taken = [one for one in bank.distinct if one.question.text == ICE]
    chosen, _ = choose(bank, taken, 2, 0.5, ())
    assert [one.question.text for one in chosen] == [TIDES, RUST]
    totals = totals_expected(bank, chosen, predictions(bank))
    assert (totals.marks, totals.mean, sum(totals.bands)) == pytest.approx((2, 1, 1))
    assert 0 < totals.low < totals.mean_low < 1 < totals.mean_high < totals.high < 2
    with pytest.raises(InputError, match="Only 3 more questions"):
        choose(bank, taken, 4, 0.5, ())


def test_what_she_typed_is_kept_when_taken_out_and_her_answers_land_on_the_rest(draft, tmp_path):
    course = Course(tmp_path)
    bank_drafts.pick(course, draft, course_bank(course).distinct[:1])
    with bank_drafts.drafting(course, draft) as plan:
        plan.put([typed("Define osmosis.", reference="Water moves", topic="Cells"), typed("Define a gene.")])
    bank = course_bank(course)
    ice, osmosis, gene = bank.test_in(bank.drafts[0])
    with bank_drafts.drafting(course, draft) as plan:
        plan.take_out(gene)
        plan.move(osmosis.key, -1)
    (answers := tmp_path / "answers.csv").write_text(
        "student_id,question_id,answer,score\ns100,Q1,Water,1\ns100,Q2,Air,0\n"
    )
    open_book([answers], draft)[0].close()

    bank = course_bank(Course(tmp_path))
    found = {one.question.text: one for one in bank.entries.values()}
    assert len(bank.entries) == 6 and not bank.drafts and len(found[ice.question.text].uses) == 2
    assert found["Define osmosis."].figures["facility"] == 0.5
    assert found["Define osmosis."].facts.items() >= osmosis.facts.items()
    assert found["Define a gene."].book == draft
    with pytest.raises(InputError, match="has answers now"), bank_drafts.drafting(course, draft):
        pass


def test_a_question_bank_is_imported_with_its_keys_and_categories(tmp_path):
    (path := tmp_path / "bank.gift").write_text(
        "$CATEGORY: Metals\n\nWhich is magnetic? {=Iron ~Tin ~Lead}\n"
    )
    [facts] = facts_in(load(path, kind="questions"))
    assert (
        facts.items()
        >= {"topic": "Metals", "reference": "Iron", "distractor_2": "Lead", "max_score": "1"}.items()
    )
    worded = pl.DataFrame(
        {"question": [ICE], "difficulty": "hard", "scheme": "Less dense (1)\nOpen lattice (2)"}
    )
    assert facts_in(load(worded, kind="questions"))[0]["max_score"] == "3"


def assembled(draft, *questions):
    with bank_drafts.drafting(Course(draft.parent), draft) as plan:
        plan.put(questions)


def keys_after(draft, rows, **decide):
    (answers := draft.with_name("answers.csv")).write_text(f"student_id,question_id,question,answer\n{rows}")
    with closing(Book(draft)) as book:
        add_files(book, [answers], decide=decide)
        return {one.id: (one.text, one.references) for one in book.layout.questions.values()}


@pytest.mark.parametrize(
    ("choice", "first"), [("new", ("Name a river.", ())), ("same", (ICE, ("Less dense",)))]
)
def test_another_wording_under_a_planned_number_is_asked_about(draft, choice, first):
    assembled(draft, typed(ICE, reference="Less dense"), typed(TIDES, reference="The Moon"))
    rows = f"s1,Q1,Name a river.,Nile\ns1,Q2,Name a sea.,Red\ns1,Q3,{TIDES},Wind\n"
    with pytest.raises(Undecided, match=r"Question 1 is .* but “Name a river") as asked:
        keys_after(draft, rows)
    assert len(asked.value.doubts) == 1  # Question 2 is known by its wording to be the file's third.
    found = keys_after(draft, rows, question=choice)
    assert found == {"Q1": first, "Q2": ("Name a sea.", ()), "Q3": (TIDES, ("The Moon",))}


def test_a_later_file_lands_on_the_planned_questions_that_the_first_lacked(draft):
    assembled(draft, typed(ICE, reference="Less dense"), typed(TIDES, reference="The Moon"))
    keys_after(draft, "s1,Q1,,It is light\n")
    found = keys_after(draft, "s1,Q1,,It is light\ns1,Q2,,Wind\n")
    assert found == {"Q1": (ICE, ("Less dense",)), "Q2": (TIDES, ("The Moon",))}


def test_a_letter_is_marked_as_the_option_that_was_printed_beside_it(draft):
    gases = {"reference": "Neon", "reference_2": "Argon", "match": "all", "distractor_1": "Tin"}
    assembled(
        draft,
        typed("Which is largest?", reference="Jupiter", distractors="Mars\nVenus\nEarth"),
        {"question": "Which are gases?", "max_score": "1"} | gases,
        typed("Which vitamin prevents scurvy?", reference="C", distractors="D\nK"),
    )
    bank = course_bank(Course(draft.parent))
    planet, gas, vitamin = paper_questions([one.question for one in bank.test_in(bank.drafts[0])])
    assert (planet.is_lettered, gas.needs_several, vitamin.is_lettered) == (True, True, False)
    letter = {option: "ABCD"[at] for one in (planet, gas) for at, option in enumerate(one.options)}
    keys_after(draft, "s1,1,,A\ns1,2,,A\ns1,3,,A\n")
    with closing(Book(draft)) as book:
        asked = list(book.layout.questions.values())
    for at, answer, share, is_sure in (
        (0, letter["Jupiter"], 1, True),
        (0, f"({letter['Mars'].lower()})", 0, True),
        (0, "Jupiter", 1, True),
        (0, "E", 0, False),
        (1, f"{letter['Argon']} and {letter['Neon']}", 1, True),
        (1, letter["Neon"], 0.5, False),
        (2, "C", 1, True),
    ):
        prepared = prepare(asked[at])
        assert rule_on(asked[at], prepared, prepared.key(answer))[:2] == (share, is_sure), answer


def test_a_matching_question_is_printed_with_both_its_lists():
    [one] = paper_questions([Question(type="other", text="Match", references=("cat -> mew", "cow -> moo"))])
    assert (one.prompts, sorted(one.options)) == (["cat", "cow"], ["mew", "moo"])
