import http.client
import signal
import sqlite3
import sys
import threading
from contextlib import closing

import httpx
import pytest

from markbook.book.store import Book
from markbook.server.app import (
    finish_routes,
    import_routes,
    marking_routes,
    scheme_routes,
    settings_routes,
    student_routes,
)
from markbook.server.app.guard import UPLOAD_MEGABYTES

ROUTES = [
    ("GET", "/"),
    ("GET", "/static/page.js"),
    ("GET", "/static/marking/card.js"),
    *(
        (method, route.path.replace("{number}", "1"))
        for module in (
            finish_routes,
            import_routes,
            marking_routes,
            scheme_routes,
            settings_routes,
            student_routes,
        )
        for route in module.router.routes
        for method in route.methods
    ),
]


def write_class(folder):
    """Of a type that only the teacher can mark, so that no encoder is loaded."""
    path = folder / "class.csv"
    rows = (f"q1,other,student-{at},drawing {at},5\n" for at in range(200))
    path.write_text("question_id,type,student_id,answer,max_score\n" + "".join(rows))
    return path


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    path = write_class(tmp_path_factory.mktemp("class"))
    server = start(path)
    server.book = path.with_suffix(".markbook")
    return server


def mark_next(server, score, **more):
    card = server.client.get("/api/screen").json()["card"]
    return card["id"], server.client.post("/api/mark", json={"seen": card["seen"], "score": score, **more})


def test_every_route_needs_the_token(server):
    assert server.url.startswith("http://127.0.0.1:") and server.client.get("/").status_code == 200
    with httpx.Client(base_url=server.origin, trust_env=False) as stranger:
        for method, path in ROUTES:
            for query in ({}, {"token": "wrong é"}):
                assert stranger.request(method, path, params=query).status_code == 403, path


@pytest.mark.parametrize(
    "header", [{"Host": "example.org"}, {"Origin": "http://example.org"}, {"Origin": "null"}]
)
def test_another_host_or_origin_is_refused_even_with_the_token(server, header):
    assert server.client.get("/api/screen", headers=header).status_code == 403


def test_an_upload_past_the_limit_is_refused_before_it_is_read(server):
    with closing(http.client.HTTPConnection(server.origin.removeprefix("http://"))) as connection:
        connection.putrequest("POST", f"/api/import?{server.client.params}")
        connection.putheader("Content-Length", str(UPLOAD_MEGABYTES * 2**20 + 1))
        connection.endheaders()
        response = connection.getresponse()
        assert response.status == 413 and f"{UPLOAD_MEGABYTES} MB" in response.read().decode()


def test_names_are_not_even_sent_unless_asked_for(server):
    assert "student-" not in server.client.get("/api/screen").text
    assert "student-" in server.client.get("/api/screen", params={"names": True}).text


@pytest.mark.parametrize("claim", [{}, {"sampled": True}])
def test_the_server_knows_why_it_showed_an_answer_whatever_the_page_claims(server, claim):
    number, response = mark_next(server, 1, **claim)
    with closing(Book(server.book)) as book:
        assert response.status_code == 200 and book.answers[number].sampled is False


def test_a_bad_upload_is_explained_by_its_own_name(server):
    response = server.client.post(
        "/api/import", files={"files": ("folder/marks.csv", b"question,answer,score\nq,a,x\n")}
    )
    assert response.status_code == 400 and response.json()["error"].startswith(
        'marks.csv, row 2, column "score"'
    )


def test_a_locked_book_is_still_shown_and_a_mark_is_refused(server):
    with closing(sqlite3.connect(server.book)) as other:
        other.execute("BEGIN EXCLUSIVE")
        _, response = mark_next(server, 1)
    assert response.status_code == 503 and "locked" in response.json()["error"]
    assert mark_next(server, 1)[1].status_code == 200


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's files")
def test_a_disk_that_takes_no_more_gives_a_clear_error(server):
    import resource

    usual = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (server.book.stat().st_size, usual[1]))
    number, response = mark_next(server, 1, comment="x" * 5000)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, usual)
    assert response.status_code == 503 and "full" in response.json()["error"]
    with closing(Book(server.book)) as book:
        assert book.query("PRAGMA integrity_check") == [("ok",)] and book.answers[number].score is None


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl+C as a signal")
def test_a_kill_during_marking_loses_no_acknowledged_mark(start, tmp_path):
    path = write_class(tmp_path)
    server, acknowledged = start(path), {}
    with pytest.raises(httpx.TransportError):
        for count in range(200):
            if count == 10:
                threading.Timer(0.03, server.process.kill).start()
            number, response = mark_next(server, count % 6)
            assert response.status_code == 200
            acknowledged[number] = count % 6
    server.process.wait()
    again = start(path)
    assert again.client.get("/api/screen").json()["meter"]["teacher"] >= len(acknowledged) >= 10
    again.process.send_signal(signal.SIGINT)
    assert again.process.wait(60) == 0
    with closing(Book(path.with_suffix(".markbook"))) as book:
        assert book.query("PRAGMA integrity_check") == [("ok",)] and len(book.answers) == 200
        assert {number: book.answers[number].score for number in acknowledged} == acknowledged
