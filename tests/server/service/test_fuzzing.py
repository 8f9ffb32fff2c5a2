"""No request gives a 500. For a longer search, set MARKBOOK_FUZZ to a number of examples."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from markbook.server.service.routes import ROUTES
from markbook.tables import columns

EXAMPLES = int(os.environ.get("MARKBOOK_FUZZ", 0))
search = settings(
    max_examples=EXAMPLES or 6, derandomize=not EXAMPLES, suppress_health_check=list(HealthCheck)
)
each_route = pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.verb)

NUMBERS = st.sampled_from(
    [
        0,
        1,
        2,
        0.5,
        -1,
        -0.0,
        1e-9,
        1e-320,
        1e9,
        1e15,
        1e200,
        1.7e308,
        10**30,
        float("nan"),
        "1/2",
        "50%",
        "1,5",
    ]
)
TEXTS = st.sampled_from(
    [
        "",
        " ",
        ".",
        "\0",
        "\ud83d",
        "<p></p>",
        "$x^2$",
        "水",
        "A",
        "A; B",
        "1e999 cm",
        "1 ± 0",
        "1/0",
        "ice",
        "*",
    ]
)
WORDS = {
    "type": columns.TYPES,
    "state": columns.STATES,
    "status": columns.STATUSES,
    "match": ["any", "all"],
    "time": ["2024-01-31 10:00", "31/01/2024", "0000-00-00", 1.7e9, 1e18],
    "sampled": [True, False],
}
NUMERIC = (*columns.NUMERIC_COLUMNS, "attempt", "tolerance", "platform_score", "mark", "estimate", "facility")
OTHERS = ("reference_2", "distractor_1", "distractor_2", "response_template", "flags", "question", "Q1", "A")
CELLS = {
    **dict.fromkeys((*columns.QUESTION_COLUMNS, *columns.RESPONSE_COLUMNS, *OTHERS), TEXTS | NUMBERS),
    **dict.fromkeys(NUMERIC, NUMBERS),
    **{name: st.sampled_from(words) for name, words in WORDS.items()},
}
OPTIONS = {
    "max_error": st.sampled_from([0, 1e-320, 0.5, 1]),
    "seed": st.sampled_from([0, 2**32 - 1]),
    "trust": st.sampled_from(["estimate", "none"]),
    "opinion": st.sampled_from(["score", "A"]),
    "attempt": st.sampled_from(["last", "best", "all"]),
    "irt": st.sampled_from(["rasch", "2pl", "gpcm"]),
    "min_responses": st.sampled_from([0, 2**32 - 1]),
    "include_review": st.booleans(),
}


@st.composite
def changed_examples(draw, route):
    """Requests drawn from the schema seldom get past the reader, and these mostly reach the verb."""
    body = {name: [*map(dict, rows)] for name, rows in route.example.items() if name != "options"}
    copies = draw(st.sampled_from([1, 1, 4, 32] if EXAMPLES else [1, 2]))
    body["rows"] = [
        row | {"question_id": f"{row.get('question_id', at)}{n % 4 or ''}", "student_id": f"{at} {n // 4}"}
        if route.takes_questions
        else row | {"question": row["question"] + " Why?" * n, "difficulty": n / 32 if at == 0 else None}
        for n in range(copies)
        for at, row in enumerate(body["rows"])
    ]
    for _ in range(draw(st.integers(1, 4))):
        rows, name = body[draw(st.sampled_from(sorted(body)))], draw(st.sampled_from(sorted(CELLS)))
        cell = draw(CELLS[name] | st.none())
        for row in rows[draw(st.integers(0, 2)) % len(rows) :: draw(st.sampled_from([1, 2, 1000]))]:
            row[name] = cell
    known = {name: values for name, values in OPTIONS.items() if name in route.options.model_fields}
    needed = {"count": 1} if route.needs_options else {}
    return body | {"options": needed | draw(st.fixed_dictionaries({}, optional=known))}


@each_route
def test_schemathesis_finds_no_fault(service, route):
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json").json())
    operation, url = schema[route.path]["POST"], str(service.base_url)
    checks = [not_a_server_error, status_code_conformance, response_schema_conformance]

    def check(case):
        response = case.call(base_url=url, timeout=300)
        case.validate_response(response, checks=checks)
        return response.status_code

    schema.validate()
    assert check(operation.Case(body=route.example, media_type="application/json")) == 200

    @search
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]))
    def fuzz(case):
        check(case)

    fuzz()


@each_route
def test_odd_cells_are_marked_or_refused(service, route):
    results = []

    @search
    @given(changed_examples(route))
    def fuzz(body):
        results.append("rows" in service.ask(route.verb, body, [200, 422]))

    fuzz()
    assert any(results)
