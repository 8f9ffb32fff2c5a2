"""A program gets a key's reading back, and sends it confirmed."""


def test_a_confirmed_reading_makes_its_marks_automatic(service):
    question = {"question_id": "q", "question": "How far?", "reference": "7 ± 4"}
    rows = [{"question_id": "q", "answer": "8"}]
    first = service.ask("grade", {"rows": rows, "questions": [question]})
    [reading] = first["summary"]["readings"]
    second = service.ask(
        "grade", {"rows": rows, "questions": [question | {"key_reading": reading["reading"]}]}
    )
    assert (first["rows"][0]["status"], second["rows"][0]["status"]) == ("review", "auto")
    assert [one["state"] for one in second["summary"]["readings"]] == ["confirmed"]
