"""Sizes, the queue, slow clients, stopping, and what is logged."""

import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from markbook.encoders.embedder import ENGLISH, Embedder
from markbook.encoders.pretrained import ModelError
from markbook.server.service import limits, work
from markbook.server.service.routes import ANALYZE

BODY = json.dumps(ANALYZE.example).encode()


def status(connection):
    with connection:
        return int(connection.recv(1000).split()[1])


def test_a_large_body_is_refused_before_it_is_sent(service):
    assert status(service.begin(f"Content-Length: {limits.BODY_BYTES + 1}")) == 413


def test_a_chunked_body_is_counted_as_it_comes(service, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", len(BODY))
    chunk = b"%x\r\n%b\r\n" % (len(BODY), BODY)
    assert status(service.begin("Transfer-Encoding: chunked", body=chunk + b"0\r\n\r\n")) == 200
    assert status(service.begin("Transfer-Encoding: chunked", body=chunk * 2)) == 413


def test_a_client_that_sends_everything_first_still_gets_the_refusal(service):
    size = limits.BODY_BYTES + 1
    assert status(service.begin(f"Content-Length: {size}", "Connection: close", body=b" " * size)) == 413


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (lambda: [{"answer": "a"}] * (limits.ROWS + 1), "50,001 rows"),
        (lambda: [{f"key {n}": 1} for n in range(limits.COLUMNS + 1)], "different keys"),
        (lambda: [{f"key {n % limits.COLUMNS}": 1} for n in range(5001)], "Rows times"),
        (lambda: ["," * limits.CELLS], "values"),
    ],
)
def test_too_many_rows_columns_or_cells(service, rows, words):
    assert words in service.ask("grade", {"rows": rows()}, 413)["error"]


def test_a_small_request_cannot_ask_for_a_huge_reply(service, monkeypatch):
    monkeypatch.setattr(limits, "REPLY_BYTES", 100_000)
    question = {"question_id": "q1", "type": "other", "question": "Draw it. " * 200}
    body = {"rows": [{"question_id": "q1", "answer": "a"}] * 100, "questions": [question]}
    assert "reply" in service.ask("grade", body, 413)["error"]


@pytest.mark.parametrize("limit", ["SILENT_SECONDS", "BODY_SECONDS"])
def test_a_slow_body_gives_up_its_place(service, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0.05)
    assert status(service.begin("Content-Length: 100", body=b"{")) == 408
    service.wait_for_queue(0)


def test_a_full_queue_refuses_and_those_who_left_it_are_not_worked_for(service, held):
    def join():
        return service.begin(f"Content-Length: {len(BODY)}", body=BODY)

    staying = [join(), join()]
    service.wait_for_queue(2)
    service.ask("analyze", {"rows": [[]]}, 422)  # It does not wait for the worker.
    leaving = [join() for _ in range(limits.REQUESTS - 2)]
    service.wait_for_queue(limits.REQUESTS)
    reply = service.post("/v1/analyze", json=ANALYZE.example)
    assert limits.REQUESTS >= 32 and (reply.status_code, reply.headers["Retry-After"]) == (429, "5")

    for connection in leaving:
        connection.close()
    service.wait_for_queue(2)
    held.set()
    assert list(map(status, staying)) == [200, 200]
    service.ask("analyze", ANALYZE.example)
    assert len(held.tasks) == 3


def test_a_small_request_passes_larger_ones(service, monkeypatch):
    begun, release, analyze = threading.Semaphore(0), threading.Event(), work.analyze

    def slow_if_large(rows, **options):
        if rows.cells.height > 100:
            begun.release()
            release.wait(60)
        return analyze(rows, **options)

    monkeypatch.setattr(work, "analyze", slow_if_large)
    with ThreadPoolExecutor(2) as callers:
        larger = []
        for count in (30_000, 2_000):
            rows = [{"question_id": "q", "student_id": n, "score": 1} for n in range(count)]
            larger.append(callers.submit(service.ask, "analyze", {"rows": rows}))
            assert begun.acquire(timeout=30)
        assert service.ask("analyze", ANALYZE.example)["rows"] and not any(one.done() for one in larger)
        release.set()
        assert [one.result()["rows"][0]["n"] for one in larger] == [30_000, 2_000]


def test_past_the_time_limit_a_request_is_refused_and_its_encoding_stops(serving, monkeypatch):
    refused, ended, encoded = threading.Event(), threading.Event(), []

    def late(rows, **options):
        refused.wait(60)
        try:
            encoded.append(Embedder(ENGLISH).embed(["A text that nobody waits for."]))
        finally:
            ended.set()

    monkeypatch.setattr(work, "analyze", late)
    with serving(seconds=0.05) as client:
        assert "0.05 seconds" in client.ask("analyze", ANALYZE.example, 504)["error"]
        refused.set()
        assert ended.wait(60) and not encoded


@pytest.mark.parametrize(("in_time", "expected"), [(True, 200), (False, 503)])
def test_on_stopping_work_in_hand_is_finished_or_else_refused(serving, held, monkeypatch, in_time, expected):
    monkeypatch.setattr(limits, "SECONDS_TO_STOP", 60 if in_time else 0.05)
    with serving() as client, ThreadPoolExecutor(1) as caller:
        reply = caller.submit(client.post, "/v1/analyze", json=ANALYZE.example)
        client.wait_for_queue(1)
        client.server.should_exit = True
        while in_time and client.server.servers[0].is_serving():
            held.wait(0.01)
        if in_time:
            held.set()
        assert reply.result().status_code == expected


@pytest.mark.parametrize("kind", [KeyError, BaseException])
def test_a_failure_is_logged_without_its_message(serving, monkeypatch, caplog, kind):
    def failing(rows, **options):
        try:
            int(rows.cells[0, 0])
        except ValueError as error:
            raise kind(rows.cells[0, 0]) from error

    monkeypatch.setattr(work, "analyze", failing)
    caplog.set_level(logging.INFO, "markbook.service")
    with serving() as client:
        assert "zebrafish" not in str(client.ask("analyze", {"rows": [{"answer": "zebrafish"}]}, 500))
        client.request("ZEBRAFISH", "/zebrafish?answer=zebrafish")
    logged = caplog.text
    assert all(
        part in logged for part in ("in failing", kind.__name__, "ValueError", "analyze 500", "? ? 404")
    )
    assert "zebrafish" not in logged.lower()


def test_a_missing_model_is_not_the_clients_fault(service, monkeypatch, caplog):
    def failing(rows, **options):
        raise ModelError("holds no model.", file="shelf/encoder")

    monkeypatch.setattr(work, "analyze", failing)
    assert "shelf" not in service.ask("analyze", ANALYZE.example, 503)["error"] and "shelf" in caplog.text
