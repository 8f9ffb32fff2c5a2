"""What is sent and where, and what each failure of a server leads to."""

import json
import logging
import socket
import threading
import time

import pytest

from markbook import InputError
from markbook.judge import Judge, JudgeError, forget, judge_of
from markbook.judge.cache import reply_files as stored
from markbook.judge.cache import store_reply
from markbook.judge.prompt import Completion
from markbook.tables.questions import Question

ICE = Question(
    id="q-77", assessment="quiz-9", text="Why does ice float?", references=("It is less dense.",), max_score=2
)
ANSWERS = [(ICE, f"answer number {n}") for n in range(12)]


@pytest.fixture(autouse=True)
def _own_replies(tmp_path, monkeypatch):
    monkeypatch.setenv("MARKBOOK_CACHE", str(tmp_path / "cache"))


def mark(server, answers=ANSWERS[:3], **keywords):
    return Judge(server.url, "small").mark(answers, **keywords)


def shares(replies):
    return [opinion and opinion.share for opinion in replies.opinions]


def test_a_request_has_only_fields_that_openai_and_local_servers_document(judge_server):
    assert shares(mark(judge_server, [(ICE, "<p>Lighter. Write to pat.k@school.example</p>")])) == [0.5]
    (request,) = judge_server.requests
    assert request.path.endswith("/v1/chat/completions") and request.answer == "Lighter. Write to [email]"
    assert set(request.body) == {"model", "messages", "response_format", "max_tokens", "temperature", "store"}
    assert (request.body["model"], request.body["temperature"], request.body["store"]) == ("small", 0, False)
    assert ICE.text in request.text and ICE.references[0] in request.text
    assert ICE.id not in request.text and ICE.assessment not in request.text
    form = request.body["response_format"]
    schema = form["json_schema"]["schema"]
    assert (form["type"], form["json_schema"]["strict"]) == ("json_schema", True)
    for part in (schema, schema["properties"]["criteria"]["items"]):
        assert part["required"] == list(part["properties"]) and part["additionalProperties"] is False


def test_the_notice_comes_before_the_first_request_and_not_when_nothing_is_sent(judge_server, capsys):
    judge, said = Judge(judge_server.url, "small"), []
    judge_server.reply = lambda request: said.append(capsys.readouterr().err) or request.marked(0)
    notice = judge.notice(ANSWERS[:2] * 2)
    assert not judge_server.requests and notice.parameters["number"] == 2 and judge_server.url in notice
    judge.mark(ANSWERS[:2] * 2)
    assert said == [notice + "\n", ""]
    judge.mark(ANSWERS[:2])
    assert judge.notice(ANSWERS[:2]) == capsys.readouterr().err == ""
    assert "outside this computer, unencrypted" in Judge("http://models.example/v1", "m").destination


@pytest.mark.parametrize("key", [None, "sesame"])
def test_the_environment_sends_nothing_elsewhere_and_adds_no_key(
    judge_server, other_server, monkeypatch, caplog, key
):
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other_server.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "Authorization: Bearer private\nX-Team: private\nHost: private"
    )
    if key:
        monkeypatch.setenv("MARKBOOK_JUDGE_KEY", key)
    caplog.set_level(logging.DEBUG)
    replies = mark(judge_server)
    assert shares(replies) == [0.5] * 3 and not other_server.requests
    for request in judge_server.requests:
        assert "private" not in str(request.headers)
        assert request.headers.get("authorization") == (key and f"Bearer {key}")
    assert "sesame" not in caplog.text + str(replies) + "".join(path.read_text() for path in stored())
    assert "answer number" not in caplog.text


def test_a_redirection_is_not_followed(judge_server, other_server):
    judge_server.reply = lambda _: judge_server.error(307, headers={"Location": other_server.url})
    with pytest.raises(JudgeError, match="another address"):
        mark(judge_server)
    assert not other_server.requests


@pytest.mark.parametrize(
    ("status", "message", "advice"),
    [
        (401, "Incorrect API key provided: sesame", "MARKBOOK_JUDGE_KEY"),
        (403, "Forbidden", "MARKBOOK_JUDGE_KEY"),
        (400, "API key not valid. Please pass a valid API key.", "MARKBOOK_JUDGE_KEY"),
        (200, "Unexpected endpoint or method. Returning 200 anyway", "ends in /v1"),
        (404, 'model "small" not found, try pulling it first', "no model 'small'"),
        (404, "The model `small` does not exist or you do not have access to it.", "no model 'small'"),
        (400, "small is not a valid model ID", "no model 'small'"),
        (404, "404 page not found", "ends in /v1"),
    ],
)
def test_a_wrong_key_model_or_path_stops_before_an_answer_is_sent(
    judge_server, monkeypatch, status, message, advice
):
    monkeypatch.setenv("MARKBOOK_JUDGE_KEY", "sesame")
    judge_server.behave(lambda _: judge_server.error(status, message))
    with pytest.raises(JudgeError, match=advice) as stopped:
        mark(judge_server, ANSWERS)
    assert len(judge_server.trials) == 1 and not judge_server.requests and "sesame" not in str(stopped.value)


def test_a_server_that_is_not_running_stops_the_run():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # It does not listen.
        with pytest.raises(JudgeError, match="cannot be reached"):
            Judge(f"http://127.0.0.1:{ours.getsockname()[1]}/v1", "small").mark(ANSWERS)


@pytest.mark.parametrize(
    ("url", "model"),
    [
        (None, "small"),
        ("http://localhost/v1", None),
        ("", "small"),
        ("localhost:11434", "small"),
        ("http://localhost:port/v1", "small"),
        ("file:///v1", "small"),
        ("https://me:sesame@models.example/v1", "small"),
        ("https://models.example/v1?key=sesame", "small"),
    ],
)
def test_there_is_no_default_address_and_a_bad_one_is_not_repeated(url, model):
    assert judge_of(None, None) is None
    with pytest.raises(InputError, match="judge") as refused:
        judge_of(url, model)
    assert "sesame" not in str(refused.value)


def test_each_failure_loses_one_opinion_and_all_share_one_warning(judge_server, monkeypatch):
    monkeypatch.setenv("MARKBOOK_JUDGE_TIMEOUT", "0.5")
    server, ended = judge_server, threading.Event()
    replies = {
        "fine": lambda request: request.marked(2),
        "refusal": lambda _: server.says(None, refusal="I cannot help."),
        "filtered": lambda _: server.says("", "content_filter"),
        "cut": lambda _: server.says('{"criteria": [' * 100, "length"),
        "prose": lambda _: "I would give it full marks.",
        "page": lambda _: type(server.error(200))(200, "<html>"),
        "invented": lambda request: request.marked(
            2, criteria=[{"number": 1, "quotation": "x", "met": True}]
        ),
        "slow": lambda _: ended.wait(10) and None,
        "busy": lambda _: server.error(429),
        "context": lambda _: server.error(400, "The prompt exceeds the context size."),
        "broken": lambda _: server.error(500),
        "dropped": lambda _: None,
    }
    server.reply = lambda request: replies[request.answer](request)
    found = mark(server, [(ICE, answer) for answer in (*replies, "long " * 2000)])
    ended.set()
    assert shares(found) == [1, *[None] * 12]
    once = ["cut_off", "unsupported", "too_long", "timed_out", "rate_limited", "rejected", "server_error"]
    assert found.summary["failed"] == {"refused": 2, "malformed": 2, "unreachable": 1} | dict.fromkeys(
        once, 1
    )
    assert len(found.warnings) == 1 and "12 of 13 answers" in found.warnings[0]
    assert found.warnings[0].parameters["cause"].code == "judge_refused"


def test_a_429_is_retried_and_a_server_that_keeps_failing_is_left_alone(judge_server):
    server = judge_server
    server.reply = lambda request: server.error(429) if len(server.requests) < 3 else request.marked(2)
    assert shares(mark(server, [(ICE, "once")])) == [1]
    server.reply = lambda _: server.error(429)
    summary = mark(server, [(ICE, f"answer {n}") for n in range(100)]).summary
    assert summary["failed"]["not_sent"] == 100 - summary["requests"] > 75


@pytest.mark.parametrize(
    ("rejects", "message", "probes"),
    [
        (lambda body: "json_schema" in str(body.get("response_format")), "json_schema is unavailable", 1),
        (lambda body: "response_format" in body, "Unknown field response_format", 2),
        (lambda body: "response_format" in body, "Bad request", 1),
        (lambda body: "max_tokens" in body, "'max_tokens' is unsupported. Use 'max_completion_tokens'.", 1),
        (lambda body: "temperature" in body, "'temperature' does not support 0 with this model.", 1),
        (lambda body: "store" in body, 'Unknown name "store"', 1),
    ],
)
def test_what_a_server_does_not_take_is_learnt_once(judge_server, rejects, message, probes):
    def reply(request):
        fenced = f"<think>{{}}</think>Here it is:\n```json\n{json.dumps(request.marked(2))}\n```"
        return judge_server.error(400, message) if rejects(request.body) else fenced

    judge_server.reply = reply
    assert shares(mark(judge_server)) == [1] * 3 and len(judge_server.requests) == 3 + probes


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        ("", None),
        ('{"criteria": [{"num', None),
        ("word " * 200, {"completion_tokens_details": {"reasoning_tokens": 90}}),
        ("word " * 200, {"prompt_tokens": 300, "completion_tokens": 210, "total_tokens": 600}),
    ],
    ids=["no text", "a fragment", "thoughts counted", "thoughts only in the total"],
)
def test_a_model_that_thinks_first_is_given_room(judge_server, text, usage):
    thinking = judge_server.says(text, "length")
    thinking.body["usage"] = usage
    judge_server.reply = lambda request: request.marked(2) if request.body["max_tokens"] > 4000 else thinking
    assert shares(mark(judge_server)) == [1] * 3 and len(judge_server.requests) == 4


def test_requests_run_side_by_side_up_to_the_limit(judge_server, monkeypatch):
    monkeypatch.setenv("MARKBOOK_JUDGE_REQUESTS", "3")
    three, running, counts = threading.Barrier(3), set(), []

    def reply(request):
        running.add(request.answer)
        counts.append(len(running))
        if len(counts) > 1:
            three.wait(20)
        running.remove(request.answer)
        return request.marked(int(request.answer[-1]) % 3)

    judge_server.reply = reply
    assert shares(mark(judge_server, ANSWERS[:10])) == [n % 3 / 2 for n in range(10)]
    assert (counts[0], max(counts)) == (1, 3)


def test_a_rerun_asks_only_for_what_it_lacks(judge_server, monkeypatch):
    server = judge_server
    replies = {"0": lambda request: request.marked(2), "1": lambda _: server.error(500), "2": lambda _: "Eh?"}
    server.reply = lambda request: replies[request.answer[-1]](request)
    assert shares(mark(server)) == shares(mark(server, send=False)) == [1, None, None]
    server.reply = lambda request: request.marked(0)
    again = mark(server)
    assert (shares(again), again.summary["requests"], again.summary["cached"]) == ([1, 0, None], 1, 2)
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert shares(mark(server)) == [1, 0, 0]
    assert Judge(server.url, "large").mark(ANSWERS[:3]).summary["requests"] == 3


def test_a_damaged_reply_is_asked_for_again(judge_server):
    mark(judge_server)
    first, second, _ = stored()
    first.write_text(first.read_text().replace('mark\\": 1', 'mark\\": 2'))
    second.write_bytes(b"\xff\0")
    again = mark(judge_server)
    assert (shares(again), again.summary["requests"]) == ([0.5] * 3, 2)


def test_a_deleted_students_replies_go_for_every_question_and_model(judge_server):
    answers = [(ICE, "Zebrafish swim."), (Question(text="And?"), "zebrafish swim"), (ICE, "It is light.")]
    for model in ("small", "large"):
        Judge(judge_server.url, model).mark(answers)
    forget(["Zebrafish swim.", "never sent"])
    assert len(stored()) == 2 and not any("ebrafish" in path.read_text() for path in stored())


@pytest.mark.parametrize("answer", ["My uncle's boat floats on ice too.", "我叔叔的船也浮在水面上"])
def test_so_does_a_reply_about_another_answer_that_repeats_theirs(judge_server, answer):
    mark(judge_server)
    first, second, _ = stored()
    for path, said in ((first, f"Compare: {answer}"), (second, "Ice is right.")):
        store_reply(path, Completion(json.dumps({"feedback": said}), "stop"), is_usable=True)
    forget([answer, "ice"])
    assert len(stored()) == 2 and not first.exists()
