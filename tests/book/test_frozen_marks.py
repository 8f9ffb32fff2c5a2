"""What has left the book stays as it left."""

import os
from contextlib import contextmanager

import pytest

import markbook
from markbook.book.questions import remove_question
from markbook.errors import InputError
from markbook.files import output_path
from markbook.review import export


def total(teacher):
    return teacher.export("moodle").table[0, -1]


@pytest.mark.parametrize(("accept", "after"), [(True, 2), (False, 3)])
def test_removing_a_question_after_an_export_is_a_change_to_accept(teacher, accept, after):
    teacher.add({"a": "Iron"}, score=2)
    teacher.add({"a": "Wood"}, score=1, question_id="q2", question="Which one floats?")
    assert total(teacher) == 3
    remove_question(teacher.book, 2)
    assert total(teacher.reopened()) == 3 and teacher.export("table").summary["changes_waiting"] == 1
    [change] = export.later_changes(teacher.session)
    export.decide(teacher.session, {change.answer.id: None}, accept=accept)
    assert total(teacher) == after and not export.later_changes(teacher.session)


@pytest.mark.parametrize(("name", "options"), [("out.csv", {"to": "moodle"}), ("out.html", {})])
def test_a_file_appears_only_once_its_marks_are_frozen(teacher, tmp_path, monkeypatch, name, options):
    teacher.add({"a": "Iron"}, score=2)
    teacher.book.path.chmod(0o640)
    seen = []

    @contextmanager
    def watched(*arguments, **keywords):
        with output_path(*arguments, **keywords) as temporary:
            yield temporary
            seen.append((teacher.reopened().answer("a").exported["mark"], (tmp_path / name).exists()))

    for module in ("markbook.formats.writing", "markbook.api.feedback"):
        monkeypatch.setattr(f"{module}.output_path", watched)
    (markbook.export if options else markbook.feedback)(teacher.book.path, output=tmp_path / name, **options)
    assert seen == [(2, False)]
    assert os.name == "nt" or (tmp_path / name).stat().st_mode & 0o777 == 0o640


def test_no_mark_is_frozen_for_a_file_that_is_refused(teacher, tmp_path):
    teacher.add({"a": "Iron"}, score=2)
    (tmp_path / "out.csv").write_text("student_id,question_id,score\nb,q1,1\n")
    with pytest.raises(InputError, match='row 2, column "score"'):
        markbook.export(teacher.book.path, to="table", output=tmp_path / "out.csv")
    assert teacher.reopened().answer("a").exported is None


def test_sheets_made_a_second_time_keep_their_criteria(teacher):
    from markbook.api.feedback import handing_back

    scheme = "Names iron (1)\nSays that it conducts (1)"
    teacher.add({"a": "Iron"}, scheme=scheme, reference=None, distractor_1=None, criteria_given="1")
    for _ in range(2):
        with handing_back(teacher.reopened().session) as (sheets, _):
            assert sheets.students[0].text.endswith("Met: Names iron.\nMissed: Says that it conducts.")


def test_the_question_report_takes_no_difficulty_from_suggestions(teacher):
    from markbook.server.app.finish_routes import analysis

    answers = {f"s{at}": f"It is less dense, reason {at}" for at in range(8)}
    teacher.add(answers, question="Why does ice float?", reference="It is less dense", distractor_1=None)
    teacher.learn()
    teacher.mark("s0", 2)
    teacher.learn()
    assert analysis(teacher.session).table["n"].to_list() == [1]
