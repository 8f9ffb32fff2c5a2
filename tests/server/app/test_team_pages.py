"""A lead and two markers at once, in browsers, through nginx with TLS."""

import re
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
import trustme
from playwright.sync_api import expect

from .pages import LAPTOP, go_to, press, read
from .teams import TeamServer, secret_of, write_test

HOW_TO = Path(__file__).parents[3] / "docs" / "how-to" / "mark-as-a-team.md"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log error.log info;
events {{}}
http {{
  access_log access.log;
  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
  server {{ listen 127.0.0.1:{port} ssl; ssl_certificate own.pem; ssl_certificate_key own.pem; {location} }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def server(program, tmp_path):
    """Behind nginx, set up as the manual says."""
    inner, outer = free_port(), free_port()
    location = re.search(r"```nginx\n(.*?)```", HOW_TO.read_text("utf-8"), re.DOTALL)[1]
    (tmp_path / "nginx.conf").write_text(
        NGINX.format(port=outer, location=location.replace("8750", str(inner)))
    )
    trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    with ExitStack() as stack:
        command = [
            program("nginx", "/usr/sbin/nginx"),
            "-p",
            tmp_path,
            "-c",
            tmp_path / "nginx.conf",
            "-e",
            tmp_path / "error.log",
        ]
        stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        public = f"https://127.0.0.1:{outer}/marking/"
        server = TeamServer(write_test(tmp_path / "test.csv", 4), "--port", inner, "--public-url", public)
        stack.callback(server.kill)
        for _ in range(600):
            with suppress(OSError), socket.create_connection(("127.0.0.1", outer)):
                break
            time.sleep(0.1)
        yield server


@pytest.fixture
def open_link(browser):
    faults = []
    with ExitStack() as stack:

        def open_link(link):
            page = browser.new_page(ignore_https_errors=True, viewport=LAPTOP)
            stack.callback(page.close)
            page.on("pageerror", faults.append)
            page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
            page.add_init_script("if (window === top) sessionStorage.in_batches ??= false")
            page.goto(link)
            return page

        yield open_link
    assert not faults


def invite(lead, name):
    lead.get_by_label("A new marker's name").fill(name)
    lead.get_by_role("button", name="Add and make a link").click()
    expect(lead.locator("#team-link")).to_contain_text(name)
    return lead.locator("#new-link").input_value()


def test_a_lead_and_two_markers(server, open_link, tmp_path):
    lead = open_link(server.url)
    go_to(lead, "ice")
    standard = press(lead, "4")
    go_to(lead, "rain")
    lead.get_by_role("link", name="Team").click()
    lead.get_by_label("Percentage marked twice").fill("100")
    lead.get_by_label("Your reason, for markers").fill("Density is <b>enough</b>")
    links = [invite(lead, name) for name in ("Ann", "Bob")]
    ann, bob = map(open_link, links)

    # Ann practises on the lead's answer, and only then sees her mark and reason.
    expect(ann.locator("#answer")).to_have_text(standard)
    expect(ann.locator("#suggestion")).to_contain_text("Hidden")
    assert "enough" not in ann.locator("body").inner_text() and "link=" not in ann.url
    expect(ann.get_by_role("button", name="Edit question")).to_be_hidden()
    press(ann, "2")
    expect(ann.locator("#lesson")).to_contain_text(re.compile("2 / 4.*4 / 4.*Density is <b>enough</b>"))
    read(ann)
    ann.locator("#comment").fill("Say why")
    ann.locator("#work").focus()
    disputed = press(ann, "3")

    # Bob has the other question. He ticks its criteria, undoes, and flags.
    expect(bob.locator("#question")).to_contain_text("How does rain form?")
    read(bob)
    bob.locator("#criterion-1").click()
    expect(bob.locator("#accept")).to_contain_text("Give 1")
    ticked = press(bob, "Enter")
    bob.locator("#undo").click()
    expect(bob.locator("#answer")).to_have_text(ticked)
    bob.get_by_role("button", name="Flag for the lead").click()
    bob.get_by_label("Your note").fill("Copied?")
    bob.get_by_role("button", name="Send to the lead").click()
    expect(lead.locator("#team-queue")).to_contain_text("Bob flagged this: Copied?")

    # His second mark is blind, and differs.
    go_to(bob, "ice")
    press(bob, "4")
    expect(bob.locator("#answer")).to_have_text(disputed)
    assert "Say why" not in bob.content()
    press(bob, "1")
    case = lead.locator("#team-queue .case", has_text=disputed)
    expect(case.locator(".side-by-side")).to_contain_text(re.compile("Ann3 / 4Say why.*Bob1 / 4"))
    expect(lead.locator("#team-figures")).to_contain_text("Bob")
    case.get_by_role("button", name="Give 3").click()
    expect(case).to_have_count(0)

    again = press(ann, "0")
    lead.get_by_label("What to look for").fill("Too low")
    lead.get_by_role("button", name="Send back").click()
    expect(lead.locator("#team-sent")).to_contain_text("Ann")
    press(ann, "1")
    expect(ann.locator("#answer")).to_have_text(again)
    expect(ann.locator("#about")).to_contain_text("Too low")

    with lead.expect_popup() as opened:
        lead.locator("#blind").click()
    expect(opened.value.locator("#suggestion")).to_contain_text("Hidden")

    # A changed question reaches an open page unasked, and so does a revoked link.
    lead.get_by_role("link", name="Mark", exact=True).click()
    go_to(lead, "ice")
    lead.get_by_role("button", name="Edit question").click()
    lead.get_by_role("textbox", name="Question").fill("Why does ice float on water?")
    lead.get_by_role("button", name="Save", exact=True).click()
    expect(ann.locator("#question")).to_contain_text("float on water?")
    lead.get_by_role("link", name="Team").click()
    lead.get_by_role("row", name="Bob").get_by_role("button", name="Revoke").click()
    expect(bob.locator("#alert")).to_contain_text("ask the lead for a new one")
    bob.goto(links[1])
    expect(bob.locator("main")).to_contain_text("Open your personal link")

    logged = "".join(path.read_text() for path in tmp_path.glob("*.log")) + server.kill()
    assert "/marking/api/mark" in logged and "Traceback" not in logged
    assert not any(secret_of(link) in logged for link in [*links, server.url])
