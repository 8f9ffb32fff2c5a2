"""Servers that put a reply, an error or a limit where OpenAI's does not."""

import json
import socket
import threading

import pytest

from markbook.judge import Judge, JudgeError, models_at
from markbook.judge.cache import reply_files

from .stand_in import Raw
from .test_requests import ANSWERS, ICE, _own_replies, mark, shares  # noqa: F401


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_a_reply_that_the_server_took_for_thought_is_read(judge_server, field):
    judge_server.reply = lambda request: judge_server.says("", **{field: json.dumps(request.marked(2))})
    assert shares(mark(judge_server)) == [1] * 3


def test_thoughts_beside_a_reply_are_not_read(judge_server):
    def reply(request):
        parts = [{"type": "thinking"}, {"type": "text", "text": json.dumps(request.marked(1))}]
        return judge_server.says(parts, reasoning_content=json.dumps(request.marked(2)))

    judge_server.reply = reply
    assert shares(mark(judge_server)) == [0.5] * 3


def test_a_model_whose_replies_are_of_no_use_is_not_paid_for_the_whole_class(judge_server):
    judge_server.reply = lambda _: judge_server.says("{", "length")
    found = mark(judge_server, [(ICE, f"answer {n}") for n in range(200)])
    assert len(judge_server.requests) == 21 and found.warnings[0].parameters["cause"].code == "judge_cut_off"


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (
            Raw(400, [{"error": {"code": 400, "message": "No billing for sesame here."}}]),
            "No billing for … here",
        ),
        (Raw(200, {"error": "No models loaded."}), "No models loaded"),
        (Raw(200, {"error": {"code": 401, "message": "Who?"}}), "MARKBOOK_JUDGE_KEY"),
        (Raw(200, "<html>A chat window</html>"), "ends in /v1"),
        (Raw(500, {"error": "It needs more memory."}, {"Retry-After-Ms": "1"}), "It needs more memory"),
    ],
)
def test_a_server_that_rejects_everything_stops_the_run_with_its_cause(
    judge_server, monkeypatch, reply, said
):
    monkeypatch.setenv("MARKBOOK_JUDGE_KEY", "sesame")
    judge_server.behave(lambda _: reply)
    with pytest.raises(JudgeError, match=said):
        mark(judge_server)
    assert not judge_server.requests


def test_an_error_about_an_answer_is_never_repeated(judge_server):
    judge_server.reply = lambda request: Raw(200, {"error": f"Cannot read {request.answer}"})
    found = mark(judge_server)
    assert found.summary["failed"] == {"rejected": 3} and "answer number" not in str(found)


@pytest.mark.parametrize("kept", [1024, 514], ids=["cut to the context", "cut to half of it"])
def test_a_reply_to_a_prompt_that_the_server_cut_is_neither_used_nor_kept(judge_server, kept):
    def reply(request):
        found, tokens = (
            judge_server.says(json.dumps(request.answer and request.marked(2))),
            len(request.text) // 4,
        )
        found.body["usage"] = {"prompt_tokens": tokens if tokens <= 1024 else kept}
        return found

    judge_server.behave(reply)
    found = mark(
        judge_server, [(ICE, "It is " + "very " * times + "light.") for times in (1, 500, 700, 400, 900)]
    )
    assert shares(found) == [1, 1, None, 1, None]
    assert found.summary["failed"] == {"past_context": 2} and len(reply_files()) == 3


def test_a_server_that_always_gives_the_same_count_is_not_taken_to_cut(judge_server):
    def reply(request):
        found = judge_server.says(json.dumps(request.answer and request.marked(2)))
        found.body["usage"] = {"prompt_tokens": 1000}
        return found

    judge_server.behave(reply)
    assert shares(mark(judge_server)) == [1] * 3


@pytest.fixture
def no_proxies(monkeypatch):
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


def test_a_socks_proxy_is_used_for_an_encrypted_request(no_proxies, monkeypatch):
    """The proxy is ours, and declines, so nothing goes further."""
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        heard = []

        def decline():
            with proxy.accept()[0] as connection:
                heard.append(connection.recv(1))
                connection.sendall(b"\x05\xff")

        threading.Thread(target=decline, daemon=True).start()
        monkeypatch.setenv("all_proxy", f"socks5://127.0.0.1:{proxy.getsockname()[1]}")
        with pytest.raises(JudgeError, match="cannot be reached"):
            models_at("https://models.invalid/v1")
    assert heard == [b"\x05"]


def test_a_proxy_of_an_unknown_kind_is_named_and_does_not_matter_on_this_computer(
    no_proxies, monkeypatch, judge_server
):
    monkeypatch.setenv("all_proxy", f"socks4://127.0.0.1:{judge_server.server_port}")
    with pytest.raises(JudgeError, match="ALL_PROXY"):
        Judge("https://models.invalid/v1", "m").mark(ANSWERS)
    assert models_at(judge_server.url) == ["large", "stand-in"]


def test_a_model_that_a_local_server_passes_on_is_outside_this_computer(judge_server):
    places = [Judge(judge_server.url, name).destination.code for name in ("m:3b", "m:120b-cloud", "m:cloud")]
    assert places == ["judge_here", "judge_elsewhere", "judge_elsewhere"]
