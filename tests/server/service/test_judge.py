"""The service's judge is the one that it was started with. A request can name no other."""

import pytest

from markbook.judge import Judge
from markbook.server.service.routes import GRADE, PREDICT

each_route = pytest.mark.parametrize("route", [GRADE, PREDICT], ids=lambda route: route.verb)


@each_route
def test_the_judge_is_asked_unless_the_request_declines(serving, judge_server, other_server, route):
    with serving(judge=Judge(judge_server.url, "small")) as client:
        for options in ({"judge": other_server.url}, {"judge_model": "large"}):
            client.ask(route.verb, route.example | {"options": options}, 422)
        client.ask(route.verb, route.example | {"options": {"judge": False}})
        assert not judge_server.requests
        asked = client.ask(route.verb, route.example)["summary"]["judge"]
    assert asked["requests"] == len(judge_server.requests) > 0 and not other_server.requests


@each_route
def test_a_judge_that_is_missing_or_refuses_its_key(serving, service, judge_server, caplog, route):
    assert "no judge" in service.ask(route.verb, route.example | {"options": {"judge": True}}, 422)["error"]
    judge_server.reply = lambda _: judge_server.error(401)
    with serving(judge=Judge(judge_server.url, "small")) as client:
        assert judge_server.url not in client.ask(route.verb, route.example, 502)["error"]
    assert "MARKBOOK_JUDGE_KEY" in caplog.text
