import re

import pytest

from markbook.server.listener import is_loopback
from markbook.server.service.routes import ANALYZE, ROUTES


@pytest.fixture(scope="module")
def locked(serving):
    with serving(key="open sesame") as client:
        yield client


def status(client, headers):
    return client.post("/v1/analyze", json=ANALYZE.example, headers=headers).status_code


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000", "Origin": "http://[::1]:9000"}, 200),
        ({"Content-Type": "Application/JSON; charset=utf-8"}, 200),
        ({"Host": "example.org"}, 403),
        ({"Host": "127.0.0.1.example.org"}, 403),
        ({"Origin": "http://example.org"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": "application/x-www-form-urlencoded"}, 415),
        ({"Content-Encoding": "gzip"}, 415),
    ],
)
def test_another_sites_page_cannot_drive_it(service, headers, expected):
    assert status(service, headers) == expected


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Authorization": "Bearer open sesame"}, 200),
        ({"Authorization": "bearer open sesame", "Host": "marks.example.org"}, 200),
        ({"X-API-Key": "open sesame", "Authorization": "Basic for-a-proxy"}, 200),
        ({"Authorization": "Bearer open"}, 401),
        ({"Authorization": "open sesame"}, 401),
        ({"X-API-Key": "sésame".encode()}, 401),
        ({"X-API-Key": ""}, 401),
    ],
)
def test_the_key_goes_in_either_header(locked, headers, expected):
    assert status(locked, headers) == expected


def test_every_verb_needs_the_key_and_health_does_not(locked):
    for route in ROUTES:
        reply = locked.post(route.path, json=route.example)
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert locked.get("/health").json()["status"] == "ok"
    assert locked.get("/openapi.json").json()["security"] and "Bearer" in locked.get("/docs").text


def test_only_what_is_spelt_as_loopback_is_loopback():
    assert all(map(is_loopback, ["127.0.0.1", "127.0.0.2", "::1", "LocalHost"]))
    assert not any(map(is_loopback, ["", "0", "0.0.0.0", "::", "192.0.2.1", "localhost.example.org"]))


def test_the_docs_page_loads_nothing(service):
    page = service.get("/", follow_redirects=True)
    assert page.url.path == "/docs" and "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert re.findall(r'(?:src|href)="([^"]*)"', page.text) == ["openapi.json"]
    assert all(f"POST {route.path}" in page.text for route in ROUTES)


def test_a_wrong_route_or_method_is_refused_in_the_usual_shape(service):
    assert service.ask("mark", {}, 404)["row"] is None
    reply = service.get("/v1/grade")
    assert (reply.status_code, reply.headers["Allow"], reply.json()["row"]) == (405, "POST", None)
