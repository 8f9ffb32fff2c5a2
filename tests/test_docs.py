"""The manual holds together: its links lead somewhere, and its index lists every page."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

ROOT = Path(__file__).resolve().parents[1]
INDEX = ROOT / "docs" / "README.md"
MANUAL = sorted(INDEX.parent.rglob("*.md"))


def prose(page):
    return re.sub(r"^ *```.*?^ *```", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links(page):
    """The file and the anchor of each relative link or picture."""
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    addresses = map(urlsplit, re.findall(r"\]\(([^)\s]+)[^)]*\)", text))
    return [
        ((page.parent / unquote(address.path or page.name)).resolve(), unquote(address.fragment))
        for address in addresses
        if not address.scheme
    ]


def anchors(page):
    """The headings as GitHub names them, with a number after a repeated one."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def broken_links(page):
    return [
        (file, anchor)
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


@pytest.mark.parametrize(
    "page", [*sorted(ROOT.glob("README*.md")), *MANUAL], ids=lambda page: str(page.relative_to(ROOT))
)
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_the_index_lists_every_page():
    assert set(MANUAL) - {file for file, _ in links(INDEX)} == {INDEX}


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path.resolve() / "page.md"
    page.write_text(
        "# What's `new`?\n[a](#whats-new) [b](https://example.org/x) `[c](code.md)`\n"
        "[d](page.md#comment) ![e](gone.png)\n```sh\n# comment\n```\n",
        "utf-8",
    )
    assert broken_links(page) == [(page, "comment"), (page.with_name("gone.png"), "")]
