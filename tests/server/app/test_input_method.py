"""Marking in Chinese with an input method on, in Chromium. Each test has its own question."""

import re

import pytest
from playwright.sync_api import expect

from .pages import SMALL_MODEL, caught_up, given, read, stored, write_class

OPEN = {"question": "盐到哪里去了？", "reference": "盐留在蒸发皿里", "type": "open", "max_score": 4}
THREE = [f"盐在{day}留在蒸发皿里" for day in ("今天", "明天", "昨天")]
QUESTIONS = dict.fromkeys(("card", "batch", "editor"), (OPEN, THREE))


@pytest.fixture(scope="module")
def server(start, tmp_path_factory):
    path = write_class(tmp_path_factory.mktemp("composed") / "class.csv", QUESTIONS)
    server = start(path, "--model", SMALL_MODEL, "--trust", "none")
    server.book = path.with_suffix(".markbook")
    return server


class InputMethod:
    def __init__(self, page):
        self._page, self._browser = page, page.context.new_cdp_session(page)

    def press(self, code, key="Process"):
        for kind in ("rawKeyDown", "keyUp"):
            event = {"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": 229}
            self._browser.send("Input.dispatchKeyEvent", event)

    def compose(self, text):
        place = {"selectionStart": len(text), "selectionEnd": len(text)}
        self._browser.send("Input.imeSetComposition", {"text": text, **place})

    def write(self, text):
        """First a composition that Escape drops, then one that Enter ends, in each way that browsers report those."""
        for key, result in (("Escape", ""), ("Enter", text)):
            self.compose(text)
            self.press(key)
            self._page.keyboard.press(key)
            self._browser.send("Input.insertText", {"text": result})
            self.press(key, key)  # Safari's comes after the composition's end.


def test_keys_mark_on_the_card_and_ending_a_composition_does_not(open_tab, server):
    page = open_tab("card", locale="zh-CN")
    typist = InputMethod(page)
    read(page)
    typist.press("KeyC")
    typist.write("写得好")
    expect(page.locator("#comment")).to_be_focused()
    expect(page.locator("#comment")).to_have_value("写得好")
    page.locator("#typed").focus()
    typist.write("２。５")
    expect(page.locator("#typed")).to_have_value("２。５")
    expect(page.locator("#saved")).to_have_text("评语已保存。")
    assert given(server, "card") == []
    page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_contain_text("已保存 2.5 / 4")
    read(page)
    typist.press("Digit3")
    expect(page.locator("#saved")).to_contain_text("已保存 3 / 4")
    assert given(server, "card") == [2.5, 3]
    assert "写得好" in stored(server, "card", "comment")

    english = open_tab("card")
    caught_up(english)
    expect(english.locator("#suggestion")).to_contain_text("that you marked")
    expect(page.locator("#suggestion")).to_contain_text("那份作答")
    expect(page.locator("#suggestion")).not_to_contain_text(re.compile("[a-z]"))


def test_a_group_is_confirmed_only_by_an_enter_of_her_own(open_tab, server):
    page = open_tab("batch", locale="zh-CN")
    typist = InputMethod(page)
    expect(page.locator("#activity")).to_have_text("已学习您的全部评分。")
    page.get_by_role("button", name="按组").click()
    expect(page.locator("#batch li")).to_have_count(3)
    assert sorted(page.locator("#batch mark").all_text_contents()) == ["今天", "明天", "昨天"]
    read(page)
    page.locator("#comment").focus()
    typist.write("再想想")
    page.locator("#typed").focus()
    typist.write("１．５")
    expect(page.locator("#accept")).to_contain_text("3 份都给 1.5 分")
    assert given(server, "batch") == []
    for _ in range(2):  # The first ends the number.
        page.keyboard.press("Enter")
    expect(page.locator("#saved")).to_have_text("已保存 3 份作答的得分。")
    assert given(server, "batch") == [1.5] * 3
    assert stored(server, "batch", "comment") == ["再想想"] * 3


def test_the_editor_and_the_scheme_table_stay_open_and_read_full_width_numbers(open_tab, server):
    page = open_tab("editor", locale="zh-CN")
    typist, sent = InputMethod(page), []
    page.on("request", lambda request: re.search(r"/questions/\d+\?", request.url) and sent.append(request))
    page.get_by_role("button", name="编辑题目").click()
    page.locator("#scheme").fill("水蒸发了（2分）\n盐留下（2分）")
    for box, text in (
        (page.get_by_label("第 1 个得分点的分值"), "１。５"),
        (page.get_by_label("未答出第 1 个得分点时的评语"), "想想水"),
        (page.locator("#maximum"), "３。５"),
    ):
        box.select_text()
        typist.write(text)
        expect(box).to_have_value(text)
    expect(page.locator("#editor .sum")).to_contain_text("合计 3.5 分，本题满分 3.5 分")
    page.locator("[name=step]").fill("半")
    page.keyboard.press("Enter")
    assert page.locator("[name=step]").evaluate("box => box.validationMessage") == "请输入数字，如 2 或 2.5。"
    assert not sent
    page.locator("[name=step]").fill("０．５")
    page.keyboard.press("Enter")
    expect(page.locator("#question .caption")).to_contain_text("3.5")
    expect(page.locator("#criterion-1")).to_contain_text("+1.5")
    assert [request.post_data_json["step"] for request in sent] == [0.5]
