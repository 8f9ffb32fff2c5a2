"""The service gives what the command line gives, whatever it was asked before."""

import inspect
import json
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import polars as pl
import pytest

import markbook
from markbook.encoders import backend
from markbook.server.service.routes import GRADE, ROUTES
from markbook.text.cleaning import fold

EXAMPLE = Path(str(files("markbook") / "example"))


def example(name, **only):
    """Ragged rows, as a program would build them: an empty cell has no key."""
    rows = pl.read_csv(EXAMPLE / f"{name}.csv").to_dicts()
    kept = [row for row in rows if all(row[key] in values for key, values in only.items())]
    return [{key: cell for key, cell in row.items() if cell is not None} for row in kept]


@pytest.fixture
def command(cli, tmp_path):
    """What the command gives for a request's tables, saved as CSV files."""

    def run(verb, body, *flags):
        for name in {"rows", "questions"} & set(body):
            pl.DataFrame(body[name], infer_schema_length=None).write_csv(tmp_path / f"{name}.csv")
        if "questions" in body:
            flags = (*flags, "--questions", tmp_path / "questions.csv")
        done = cli(verb, tmp_path / "rows.csv", *flags, "-o", tmp_path / "out.json", "--json")
        assert done.code == 0, done.err
        return {"rows": json.loads((tmp_path / "out.json").read_bytes()), "summary": json.loads(done.out)}

    return run


@pytest.fixture(scope="module")
def ice():
    return {
        name: example(file, question_id=["ice"]) for name, file in (("rows", "answers"), ("questions",) * 2)
    }


def test_marks_and_their_analysis_are_the_command_lines(service, command, ice):
    marked = service.ask("grade", ice | {"options": {"max_error": 0.3, "seed": 3}})
    assert marked == command("grade", ice, "--max-error", 0.3, "--seed", 3)
    assert {"teacher", "auto"} <= {row["status"] for row in marked["rows"]}
    assert [row["student_id"] for row in marked["rows"]] == [row["student_id"] for row in ice["rows"]]

    again = {"rows": marked["rows"]}
    measured = service.ask("analyze", again | {"options": {"include_review": True}})
    assert measured == command("analyze", again, "--include-review")
    assert measured["rows"][0]["n"] == len(ice["rows"])


def test_irt_is_the_command_lines(service, command):
    body = {"rows": example("answers"), "questions": example("questions")}
    measured = service.ask("analyze", body | {"options": {"irt": "rasch", "min_responses": 2}})
    assert measured == command("analyze", body, "--irt", "rasch", "--min-responses", 2)
    assert any(row["irt_b"] is not None for row in measured["rows"])


def test_predictions_are_the_command_lines(service, command):
    rows = example("question_bank")[:8]
    body = {"rows": [row | {"difficulty": None} for row in rows[:4]] + rows[4:]}
    predicted = service.ask("predict", body)
    assert predicted == command("predict", body)
    assert [row["predicted"] is not None for row in predicted["rows"]] == [True] * 4 + [False] * 4


def test_an_assembled_test_is_the_command_lines(service, command):
    body = {"rows": example("question_bank")[:30]}
    chosen = service.ask(
        "assemble", body | {"options": {"count": 4, "topics": {"*": "0-4"}, "difficulty": 0.4}}
    )
    assert chosen == command("assemble", body, "--count", 4, "--difficulty", 0.4) and len(chosen["rows"]) == 4
    assert "options.count" in service.ask("assemble", body, 422)["error"]


def test_saved_models_are_read_once_and_give_the_command_lines_results(serving, command, ice, tmp_path):
    grader, predictor, moved = tmp_path / "grader", tmp_path / "predictor", tmp_path / "moved"
    markbook.Grader().fit(pl.DataFrame(ice["rows"]), questions=pl.DataFrame(ice["questions"])).save(grader)
    markbook.DifficultyPredictor(method="length").fit(EXAMPLE / "question_bank.csv").save(predictor)
    unmarked = ice | {"rows": [row | {"score": None} for row in ice["rows"][:5]]}
    contrary = ice | {"rows": [row | {"score": 0.5} for row in ice["rows"]]}
    new = {"rows": [{"course": "biology", "question": "Define osmosis."}]}
    marks, predictions = (
        command("grade", unmarked, "--model", grader),
        command("predict", new, "--model", predictor),
    )
    with serving(predictor, grader) as client:
        moved.mkdir()
        for folder in (grader, predictor):
            folder.rename(moved / folder.name)
        client.ask("grade", contrary | {"options": {"seed": 5}})
        client.ask("predict", {"rows": [new["rows"][0] | {"difficulty": 0.9}] * 40})
        assert client.ask("grade", unmarked) == marks
        assert client.ask("predict", new) == predictions and predictions["summary"]["method"] == "length"


def test_clients_at_once_each_get_their_own_marks(service, ice, monkeypatch):
    """The same answers to the same question, which each teacher marked in their own way."""
    rows = ice["rows"][:6]
    bodies = [ice | {"rows": [row | {"score": n / 4} for row in rows[:3]] + rows[3:]} for n in range(4)]
    alone = [service.ask("grade", body) for body in bodies]
    monkeypatch.setattr(backend, "Graph", lambda model, *_: pytest.fail(f"{model.name} was loaded again"))
    with ThreadPoolExecutor(4) as clients:
        assert list(clients.map(lambda body: service.ask("grade", body), bodies[::-1])) == alone[::-1]
    assert [reply["rows"][0]["mark"] for reply in alone] == [n / 4 for n in range(4)]


def test_no_text_stays_in_the_librarys_memos(service, memos_alive):
    service.ask("grade", GRADE.example)
    assert memos_alive(fold) == 0


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.verb)
def test_the_examples_run_and_the_options_are_the_verbs(service, route):
    assert service.ask(route.verb, route.example)["summary"]["command"] == route.verb
    keywords = inspect.signature(getattr(markbook, route.verb)).parameters
    for name, option in route.options.model_fields.items():
        if option.is_required():
            assert keywords[name].default is inspect.Parameter.empty
        else:
            assert (option.default or None) == (keywords[name].default or None)
