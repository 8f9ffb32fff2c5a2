"""Who may do what in a team, and what a marker is sent."""

import re
import ssl
from contextlib import closing

import httpx
import pytest
import trustme

from markbook.book.store import Book
from markbook.cli.app import main
from markbook.server.app.address import TeamHosting, listen
from markbook.server.app.app import make_app
from markbook.server.app.state import AppState

from .teams import TeamServer, invite, look, mark_next, secret_of, write_test

MARKERS = {
    *(("GET", path) for path in ("/", "/static/{name}", "/api/screen", "/api/answers/{number}")),
    ("GET", "/api/questions/{number}/points"),
    ("GET", "/api/paper/answers/{number}"),
    *(("POST", f"/api/{name}") for name in ("mark", "comment", "flag", "undo")),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = write_test(tmp_path_factory.mktemp("team") / "test.csv")
    server = TeamServer(path)
    server.book, server.lead = path.with_suffix(".markbook"), server.client(server.url)
    yield server
    assert "Traceback" not in server.kill()


def apps(tmp_path, team):
    address = listen(0, team)
    with address.listener, closing(Book(tmp_path / "empty.markbook", create=True)) as book:
        return make_app(AppState(book, []), address)._app, address


def routes_of(app):
    return {(method.upper(), path) for path, found in app.openapi()["paths"].items() for method in found}


def test_every_route_with_a_markers_link_a_revoked_one_and_none(server, tmp_path):
    gate, _ = apps(tmp_path, TeamHosting())
    assert routes_of(gate._for_markers) == MARKERS
    routes = routes_of(gate._for_lead) | MARKERS
    assert {("POST", "/api/student/delete"), ("POST", "/api/export"), ("GET", "/api/team")} < routes
    link = invite(server.lead, "Rev")
    marker, revoked, nobody = server.client(invite(server.lead, "Kit")), server.client(link), server.client()
    server.lead.post("api/team/revoke", json={"name": "Rev"}).raise_for_status()
    logged, other_port = server.client(), server.client()  # Each has one of the two halves.
    logged.params, other_port.cookies = server.lead.params, server.lead.cookies
    for method, route in routes:
        path = re.sub("{.*?}", "page.js" if "static" in route else "1", route)
        for prefix in ("", "/blind"):
            status = marker.request(method, prefix + path, json={}).status_code
            assert (status != 403) == ((method, route) in MARKERS and not prefix), route
            for client in (revoked, nobody, logged, other_port):
                reply = client.request(method, prefix + path, json={})
                assert reply.status_code == 403 or prefix + path == "/", route
                assert "Open your personal link" in reply.text and "start.js" not in reply.text
    assert nobody.post("enter", headers={"Markbook-Link": secret_of(link)}).status_code == 403
    server.lead.post("api/team/revoke", json={"name": "Kit"}).raise_for_status()


def test_a_marker_is_sent_no_name_and_when_blind_no_other_mark_or_comment(server):
    lead = server.lead
    ann, bob = (server.client(invite(lead, name)) for name in ("Ann", "Bob"))
    lead.post("api/team/settings", json={"double": 1, "standards": 1, "by": None}).raise_for_status()
    standard, _ = mark_next(lead, 3.125, 1, comment="Well done, Zqname", then={"question": 2})
    replies = [mark_next(ann, 0, 1)[1]]
    assert replies[0].json()["lesson"]["lead"]["score"] == 3.125
    first, _ = mark_next(ann, 2.375, 1, comment="Ann's secret")

    def everything():
        for answer in range(1, 18):
            for listing in ("next", "auto", "teacher", "unlike", "class"):
                looking = {
                    "answer": answer,
                    "listing": listing,
                    "names": True,
                    "checking": True,
                    "question": 1,
                }
                yield look(bob, **looking, in_batches=True)
            yield bob.get(f"api/answers/{answer}")

    blind = list(everything())
    cards = [reply.json()["card"] for reply in blind if reply.url.path.endswith("screen")]
    assert {standard["id"], first["id"]} <= {card["id"] for card in cards}
    assert {(card["suggestion"], card["score"], card["criteria"], card["reason"]) for card in cards} == {
        (None, None, None, "")
    }
    second = next(card for card in cards if card["id"] == first["id"])
    blind.append(
        bob.post("api/mark", json={"seen": second["seen"], "score": 1, "then": {"answer": first["id"]}})
    )
    assert blind[-1].json()["card"]["score"] == 1
    assert not re.search(r"3\.125|2\.375|secret|Ann", "".join(reply.text for reply in blind))
    assert "Zq" not in "".join(reply.text for reply in [*blind, *replies, bob.get("")])
    [case] = lead.get("api/team").json()["queue"]
    assert [(one["marker"], one["score"]) for one in case["marks"]] == [("Ann", 2.375), ("Bob", 1)]
    assert "Ann" in lead.get("reports/agreement").text


def test_a_teacher_alone_is_served_nothing_of_a_team(tmp_path):
    from starlette.testclient import TestClient

    guard, address = apps(tmp_path, None)
    assert not [path for _, path in routes_of(guard._app) if "team" in path or "flag" in path]
    with closing(TestClient(guard, base_url=f"http://127.0.0.1:{guard._port}")) as client:
        page = client.get("/", params={"token": address.token}).text
    assert "Results" in page and "team" not in page.lower()


def test_links_outlast_a_kill_and_are_in_neither_the_book_nor_the_log(tmp_path):
    authority, trusting = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trusting)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(
        pem := tmp_path / "own.pem"
    )
    path, tls = write_test(tmp_path / "test.csv"), ("--host", "127.0.0.1", "--certificate", pem, "--key", pem)
    first = TeamServer(path, *tls, verify=trusting)
    try:
        link = invite(first.client(first.url), "Ann")
        assert link.startswith("https://127.0.0.1:")
        ann = first.client(link)
        assert all(cookie.secure for cookie in ann.cookies.jar)
        card, reply = mark_next(ann, 2)
        assert reply.headers["referrer-policy"] == "no-referrer"
        with pytest.raises(httpx.TransportError):
            ann.get(link.replace("https", "http"))
    finally:
        log = first.kill()
    book = path.with_suffix(".markbook")
    assert secret_of(link) not in log and secret_of(link).encode() not in book.read_bytes()
    second = TeamServer(book, *tls, verify=trusting)
    try:
        assert second.url.partition("#")[0] == link.partition("#")[0]
        ann = second.client(link)
        assert look(ann, answer=card["id"]).json()["card"]["score"] == 2
        assert ann.post("enter", headers={"Markbook-Link": secret_of(first.url)}).status_code == 403
    finally:
        second.kill()


@pytest.mark.parametrize(
    ("peer", "headers", "status"),
    [
        ("127.0.0.1", {"Origin": "https://marks.example.org"}, 200),
        ("127.0.0.1", {"Origin": "http://marks.example.org"}, 403),
        ("127.0.0.1", {"X-Forwarded-Proto": "http"}, 403),
        ("192.0.2.1", {}, 403),
        ("192.0.2.1", {"X-Forwarded-Proto": "https"}, 200),
        ("192.0.2.1", {"X-Forwarded-Proto": "https", "Origin": "https://other.example.org"}, 403),
    ],
)
def test_behind_a_proxy_only_what_came_over_https_is_answered(tmp_path, peer, headers, status):
    """The gate is called directly, with no network."""
    from starlette.testclient import TestClient

    gate, _ = apps(tmp_path, TeamHosting(public_url="https://Marks.example.org:443"))
    with closing(TestClient(gate, client=(peer, 1))) as client:
        assert client.get("/", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--team --host 0.0.0.0", "only over HTTPS"),
        ("--team --public-url http://marks.example.org", "must be an HTTPS one"),
        ("--team --certificate a.pem", "both --certificate and --key"),
        ("--team --certificate a.pem --key b.pem", "a.pem: This certificate"),
        ("--host 127.0.0.1", "need --team"),
    ],
)
def test_unsafe_hosting_is_refused_before_a_port_or_a_book_is_taken(
    flags, words, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("markbook.server.app.address.bind", pytest.fail)
    with pytest.raises(SystemExit, match="2"):
        main(["review", *flags.split()])
    assert words in capsys.readouterr().err and not list(tmp_path.iterdir())
