import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from markbook.difficulty.bank import Item, QuestionBank
from markbook.difficulty.validation import course_folds, question_folds

rows = st.tuples(st.sampled_from("abc"), st.integers(0, 40), st.booleans())


@given(st.lists(rows, min_size=1, max_size=60), st.integers(2, 6))
def test_question_folds_share_out_the_labels_and_keep_twins_together(rows, count):
    items = [Item(course, "open", f"Question {stem}" + "." * labelled) for course, stem, labelled in rows]
    bank = QuestionBank(items, np.array([0.5 if labelled else np.nan for *_, labelled in rows]))
    folds = question_folds(bank, count, seed=0)
    assert sorted(row for fold in folds for row in fold) == bank.labelled.tolist()
    stems = [{items[row].stem for row in fold} for fold in folds]
    assert sum(map(len, stems)) == len(set().union(*stems))


def test_one_stem_with_many_answers_can_still_be_split():
    bank = QuestionBank(
        [Item("", "choice", "Which is true?", (str(key),)) for key in range(20)], np.arange(20.0)
    )
    assert [len(fold) for fold in question_folds(bank, 4, seed=0)] == [5, 5, 5, 5]


def test_course_folds_hold_whole_courses_and_skip_tiny_ones(make_bank):
    bank = make_bank(dict.fromkeys(["biology", "botany", "history", "law"], 0.5), size=20).hiding(
        np.arange(15)
    )
    assert [set(bank.courses[fold]) for fold in course_folds(bank, 2)] == [{1, 3}, {2}]
