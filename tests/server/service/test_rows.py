"""How a body is read, and how a bad one is refused."""

import json

import pytest

import markbook

ROW = {"question_id": "q1", "type": "other", "answer": "a drawing", "max_score": 2}  # It needs no encoder.


def place(error):
    assert set(error) == {"error", "table", "row", "column"}
    return error["table"], error["row"], error["column"]


def test_odd_cells_are_read_as_a_json_files_are(service, tmp_path):
    usual = '"type": "other", "max_score": 2'
    rows = f"""[
        {{{usual}, "question_id": 11.10, "student_id": "00123", "answer": "None", "score": "1,5"}},
        {{{usual}, "question_id": 11.1, "student_id": {"9" * 5000}, "answer": true, "score": NaN, "late": false}},
        {{{usual}, "question_id": "11.10", "answer": "cut \\ud83d", "score": 0, "score": 2, "\\udc00": 1e999}},
        {{{usual}, "question_id": "问", "answer": "a\\u0000b", "note": -Infinity, "": "=1+1"}},
        {{{usual}, "question_id": "问", "answer": ""}}
    ]"""
    (tmp_path / "rows.json").write_text(rows, encoding="utf-8")
    reply = service.ask("grade", f'\ufeff{{"rows": {rows}, "questions": null, "options": {{"seed": null}}}}')
    assert reply["rows"] == json.loads(markbook.grade(tmp_path / "rows.json").table.write_json())
    assert [row["question_id"] for row in reply["rows"]] == ["11.10", "11.1", "11.10", "问", "问"]
    assert [row["score"] for row in reply["rows"]] == [1.5, None, 2, None, None]
    assert reply["rows"][0]["student_id"] == "00123" and reply["rows"][4]["mark"] == 0


def test_an_undefined_figure_is_null(service):
    rows = [{"question_id": "q1", "student_id": n, "score": 1} for n in range(12)]
    (question,) = service.ask("analyze", {"rows": rows})["rows"]
    assert (question["facility"], question["discrimination"]) == (1, None)


def test_keys_can_be_named(service):
    body = {"rows": [{"q": "q1", "got": 1}], "options": {"columns": {"question_id": "q", "score": "got"}}}
    assert service.ask("analyze", body)["rows"][0]["n"] == 1
    assert '"columns": {"answer": ' in service.ask("grade", {"rows": body["rows"]}, 422)["error"]


@pytest.mark.parametrize(
    ("body", "where"),
    [
        ({"rows": [ROW, ROW | {"score": "lots"}]}, ("rows", 2, "score")),
        ({"rows": [ROW | {"Score": 3}]}, ("rows", 1, "Score")),
        ({"rows": [ROW | {"score": float("inf")}]}, ("rows", 1, "score")),
        ({"rows": [ROW | {"score": 10**400}]}, ("rows", 1, "score")),
        ({"rows": [ROW, ROW, ROW | {"answer": ["a", "b"]}]}, ("rows", 3, "answer")),
        ({"rows": [ROW | {"\ud83d": {}}]}, ("rows", 1, "?")),
        ({"rows": [ROW, "text"]}, ("rows", 2, None)),
        ({"rows": [ROW, {"answer": ""}, ROW]}, ("rows", 2, None)),
        ({"rows": [ROW], "questions": [{}, {"question_id": "q1", "step": "x"}]}, ("questions", 2, "step")),
        ({"rows": [{"question_id": "q1"}]}, ("rows", None, None)),
        ({"rows": []}, ("rows", None, None)),
        ({"rows": "answers.csv"}, ("rows", None, None)),
        ({"rows": [ROW], "questions": "questions.csv"}, ("questions", None, None)),
        ({"rows": [ROW], "option": {}}, (None, None, None)),
        ([ROW], (None, None, None)),
    ],
)
def test_a_bad_row_is_named(service, body, where):
    assert place(service.ask("grade", body, 422)) == where


def test_predict_takes_its_questions_as_rows(service):
    rows = [{"question": "Define osmosis.", "difficulty": "hard?"}]
    assert place(service.ask("predict", {"rows": rows}, 422)) == ("rows", 1, "difficulty")
    assert place(service.ask("predict", {"rows": rows, "questions": rows}, 422)) == ("questions", None, None)


@pytest.mark.parametrize(
    ("verb", "option", "value"),
    [
        *((verb, name, "folder") for verb in ("grade", "predict") for name in ("model", "encoder", "nli")),
        ("grade", "scheduler", "tcp://127.0.0.1:1"),
        ("predict", "settings", {}),
        ("grade", "max_error", 2),
        ("grade", "max_error", "0.1"),
        ("grade", "seed", 10**400),
        ("grade", "seed", 1.5),
        ("grade", "columns", {"answer": ["a"]}),
        ("analyze", "irt", "3pl"),
        ("analyze", "include_review", 1),
    ],
)
def test_a_bad_option_is_named(service, verb, option, value):
    assert option in service.ask(verb, {"rows": [ROW], "options": {option: value}}, 422)["error"]


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b'{"rows": [', 400), (b'{"rows": "\xe9"}', 400), (b'{"rows": ' + b"[" * 100_000, 422)],
    ids=["empty", "cut short", "not UTF-8", "deep"],
)
def test_a_body_that_cannot_be_decoded(service, body, status):
    assert place(service.ask("grade", body, status)) == (None, None, None)
