"""The app in Chinese with an input method on, and in a pseudo-language in which any plain Latin word was missed."""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from string import ascii_lowercase, ascii_uppercase
from types import SimpleNamespace

import numpy as np
import openpyxl
import pytest
from playwright.sync_api import expect

from markbook.api.review import open_book
from markbook.paper import example

from ...book.downloads import write
from .pages import LAPTOP, PHONE, SMALL_MODEL, given, read, stored
from .teams import TeamServer

HEADER = ["题号", "题目", "参考答案", "评分标准", "满分", "学号", "姓名", "班级", "作答"]
NAMES = ["张伟", "李娜", "安然", "王芳", "刘洋", "陈静"]
SALT = ["盐到哪里去了？", "盐留在蒸发皿里", "", 4]
THREE = [f"盐在{day}留在蒸发皿里" for day in ("今天", "明天", "昨天")]

CIRCLED = {ord(letter): ord("Ⓐ") + at for at, letter in enumerate(ascii_uppercase + ascii_lowercase)}
NAMED = [
    "Markbook|^English$|^Enter$|^Ollama$|^LM Studio$",
    r"lsa|paraphrase-[\w-]+|[0-9a-f]{8}|\w+Error",  # Models, and a failure's code.
    r"\(recovered\)|\.(csv|xlsx|html|pdf|markbook)|[\w.:-]*/[!-~]+",  # Files and addresses.
    r"[A-Z][a-z]{2} \d+, \d{4}|[AP]M$|[AP]M\.",  # The browser words dates.
]
NO_WORDS = re.compile("|".join(NAMED), re.ASCII)
# It tells of every text that the page ever holds, shown or not, and of each dialog that it has or opens.
WATCH = """
const [told, news] = [new Set(), []];
const tell = (kind, text) => text && !told.has(kind + text) && told.add(kind + text) && news.push([kind, text]);
function look(node) {
  if (node.nodeType === 3 && !node.parentElement?.closest("script, style, code")) tell("text", node.data);
  if (node.nodeType !== 1) return;
  for (const name of ["title", "placeholder", "alt", "aria-label"]) tell("text", node.getAttribute(name));
  if (node.localName === "dialog") tell(node.open ? "opened" : "dialog", node.id);
  node.childNodes.forEach(look);
}
new MutationObserver((changes) => {
  for (const one of changes) (one.type === "childList" ? one.addedNodes : [one.target]).forEach(look);
  if (news.length) seen(news.splice(0));
}).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
"""


def sheet(path, questions):
    rows = [
        [number, *asked, 101 + at, NAMES[at], "一二"[at % 2] + "班", answer]
        for number, (asked, answers) in enumerate(questions, 1)
        for at, answer in enumerate(answers)
    ]
    return write(path, HEADER, rows)


@pytest.fixture(scope="module")
def course(tmp_path_factory, pseudo_language):
    """With one test, whose small model the later ones inherit, and a team on a copy. No model can be downloaded."""
    folder = tmp_path_factory.mktemp("languages") / "物理"
    folder.mkdir()
    rain = ["雨是怎样形成的？", "水蒸发后再液化", "水蒸发（1分）\n水蒸气液化（1分）", 2]
    questions = [
        (rain, ["水蒸发了", "水蒸气液化", "云太重了", "天冷了", "不知道", ""]),
        (["铁钉能导电吗？", "能", "", 1], ["能"] * 5 + ["不能"]),
        (["冰为什么浮在水面上？", "冰的密度小", "", ""], ["冰的密度小"] * 5 + ["冰很轻"]),
    ]
    answers, book = sheet(folder.parent / "作答.csv", questions), folder / "第一单元.markbook"
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        for name, value in {"LOGNAME": "王老师", "HF_HOME": folder.parent, "HF_HUB_OFFLINE": 1}.items():
            patch.setenv(name, str(value))
        patch.delenv("MARKBOOK_MODELS", raising=False)
        open_book([answers], book, model=str(SMALL_MODEL))[0].close()
        shared = shutil.copy(book, folder.parent / "阅卷组.markbook")
        team = pool.submit(TeamServer, shared)
        command = [sys.executable, "-m", "markbook", "open", folder, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            url = server.stdout.readline().strip()
            yield SimpleNamespace(folder=folder, url=url, team=team, shared=shared)
            server.kill()
        team.result().kill()


@pytest.fixture
def open_page(browser):
    pages, faults = [], []

    def open_page(locale, viewport):
        pages.append(page := browser.new_page(locale=locale, viewport=viewport))
        page.set_default_timeout(120_000)
        page.on("pageerror", faults.append)
        page.add_init_script("if (window === top) sessionStorage.in_batches ??= false")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults


def click(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def go(page, section):
    page.locator(f'.top a[href="#{section}"]').click()
    expect(page.locator(f"#page-{section}")).to_be_visible()
    if (
        page.locator("html").get_attribute("lang") == "zh"
    ):  # Circled letters are twice as wide as any real ones.
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def question(page, number):
    page.locator("#questions button").nth(number - 1).click()
    expect(page.locator("#question .caption")).to_have_text(re.compile(f"^{number} "))
    read(page)


def mark(page, key):
    read(page)
    with page.expect_response("**/api/mark?*"):
        page.locator("#work").press(key)


def start_test(page, name, *files):
    page.locator("#new-test input").fill(name)
    page.keyboard.press("Enter")
    page.locator("#page-files:visible [name=files]").set_input_files(files)


def saved_by(page, button):
    with page.expect_download() as download:
        click(page, button)
    return download.value


class InputMethod:
    def __init__(self, page):
        self._page, self._browser = page, page.context.new_cdp_session(page)

    def press(self, code, key="Process"):
        for kind in ("rawKeyDown", "keyUp"):
            event = {"type": kind, "key": key, "code": code, "windowsVirtualKeyCode": 229}
            self._browser.send("Input.dispatchKeyEvent", event)

    def write(self, text, box=None):
        """First a composition that Escape drops, then one that Enter ends, in each way that browsers report those."""
        if box:
            box.select_text()
        for key, result in (("Escape", ""), ("Enter", text)):
            place = {"selectionStart": len(text), "selectionEnd": len(text)}
            self._browser.send("Input.imeSetComposition", {"text": text, **place})
            self.press(key)
            self._page.keyboard.press(key)
            self._browser.send("Input.insertText", {"text": result})
            self.press(key, key)  # Safari's comes after the composition's end.
        expect(self._page.locator(":focus")).to_have_value(text)


def test_in_chinese_from_the_home_page_to_results_and_sheets(course, open_page, tmp_path):
    page, book = open_page("zh-CN", PHONE), SimpleNamespace(book=course.folder / "第二单元.markbook")
    typist, saved = InputMethod(page), page.locator("#saved")
    page.goto(course.url)
    typist.write("第二单元", page.get_by_label("新测验"))
    click(page, "新建测验")
    page.locator("#page-files:visible [name=files]").set_input_files(
        sheet(tmp_path / "作答.csv", [([f"{SALT[0]}（{at}）", *SALT[1:]], THREE) for at in "甲乙丙"])
    )
    expect(page.locator("#preview")).to_contain_text("3 名学生，3 道题，共 9 份作答")
    expect(page.locator("#preview")).not_to_contain_text("“题号”→题号")
    click(page, "添加并开始阅卷")

    click(page, "更改阅卷方式")
    page.get_by_label("每份都过目").check()
    click(page, "保存")
    expect(saved).to_have_text("阅卷方式已保存。")
    click(page, "逐份")

    # Keys mark on the card, and the Enter that ends a composition does not.
    question(page, 1)
    typist.press("KeyC")
    typist.write("写得好")
    typist.write("２。５", page.locator("#typed"))
    expect(saved).to_have_text("评语已保存。")
    assert given(book, "1") == []
    page.keyboard.press("Enter")
    expect(saved).to_contain_text("已保存 2.5 / 4")
    expect(page.locator("#suggestion")).to_contain_text("那份作答")
    for left in (7, 6):
        read(page)
        typist.press("Digit3")
        expect(page.locator("#remaining")).to_have_text(str(left))
    assert given(book, "1") == [2.5, 3, 3]

    # The editor and its table stay open, and read full-width numbers.
    question(page, 2)
    click(page, "编辑题目")
    page.locator("#scheme").fill("水蒸发了（2分）\n盐留下（2分）")
    typist.write("１。５", page.get_by_label("第 1 个得分点的分值"))
    typist.write("３。５", page.locator("#maximum"))
    expect(page.locator("#editor .sum")).to_contain_text("合计 3.5 分，本题满分 3.5 分")
    for step, fault in (("半", "请输入数字，如 2 或 2.5。"), ("０．５", "")):
        page.locator("[name=step]").fill(step)
        assert page.locator("[name=step]").evaluate("box => box.validationMessage") == fault
        page.keyboard.press("Enter")
    expect(page.locator("#criterion-1")).to_contain_text("+1.5")
    for left in (5, 4, 3):
        mark(page, "1")
        expect(page.locator("#remaining")).to_have_text(str(left))

    # A group is confirmed only by an Enter of her own.
    question(page, 3)
    expect(page.locator("#activity")).to_have_text("模型已学习您的全部评分。")
    click(page, "按组")
    expect(page.locator("#batch li")).to_have_count(3)
    assert sorted(page.locator("#batch mark").all_text_contents()) == ["今天", "明天", "昨天"]
    read(page)
    typist.write("再想想", page.locator("#comment"))
    typist.write("１．５", page.locator("#typed"))
    expect(page.locator("#accept")).to_contain_text("3 份都给 1.5 分")
    assert given(book, "3") == []
    page.keyboard.type("\n\n")  # The first ends the number.
    expect(saved).to_have_text("已保存 3 份作答的得分。")
    assert stored(book, "3", "comment") == ["再想想"] * 3

    go(page, "results")
    expect(page.locator("#student option")).to_contain_text(["全体学生", "安然", "李娜", "张伟"])
    assert sorted(page.locator("#record tbody .sum").all_inner_texts()) == ["5 / 11.5", *["5.5 / 11.5"] * 2]
    go(page, "paper")
    go(page, "finish")
    table, sheets = saved_by(page, "导出"), saved_by(page, "生成反馈单")
    assert (table.suggested_filename, sheets.suggested_filename) == (
        "第二单元-得分明细.xlsx",
        "第二单元-反馈单.html",
    )
    with table.path().open("rb") as file:
        header, *rows = openpyxl.load_workbook(file)["Markbook"].values
    assert {row[header.index("reason")] for row in rows} == {"您的评分。"}
    assert all(one in sheets.path().read_text("utf-8") for one in ("总分：5.5 分（满分 11.5 分）", "写得好"))

    page.locator("#home").click()
    go(page, "bank")
    click(page, "输入新题")
    typist.write("什么是蒸发？", page.locator("#bank-typed [name=question]"))
    typist.write("２。５", page.locator("#bank-typed [name=marks]"))
    click(page, "保存")
    expect(page.locator("#draft-questions")).to_contain_text("2.5 分")
    for language, title in (("en", "Question bank"), ("zh", "题库")):
        page.locator("#language").select_option(language)
        expect(page.locator("#page-bank:visible h1")).to_have_text(title)


def circled(english):
    return english.translate(CIRCLED)


def use(page, *buttons):
    for english in buttons:
        page.get_by_role("button", name=circled(english)).first.click()


def shows(page, english):
    expect(page.get_by_text(circled(english)).locator("visible=true").first).to_be_visible()


def visit_a_book(page, files):
    question(page, 2)
    page.locator("#list-auto").click()
    page.locator("#listing .listed").first.click()
    shows(page, "5 students wrote this")
    mark(page, "0")
    use(page, "No, go back")
    question(page, 3)
    use(page, "Set the maximum")
    shows(page, "Saved the maximum")
    question(page, 1)
    use(page, "Add from this answer", "Cancel")
    mark(page, "1")
    use(page, "Edit question")
    page.locator("#scheme").fill("任答两点：蒸发；液化；降温。不接受：融化")
    page.locator("#editor .scheme-table").get_by_text(circled("The scheme comes to")).wait_for()
    use(page, "Save")
    expect(page.locator("#reopened")).to_be_visible()
    for tab in page.locator("#listing [id^=list-]").all():
        with page.expect_response("**/api/screen?*"):
            tab.click()
    use(page, "Change how this is marked", "Cancel", "By groups", "One by one")

    go(page, "finish")
    for button in ("Export", "Make feedback sheets"):
        saved_by(page, circled(button))
    use(page, "Show the question report")
    shows(page, "Save this report")
    go(page, "results")
    use(page, "Name and date", "Cancel", "Topics", "Cancel", "Classes", "Cancel", "Grade boundaries")
    use(page, "Distinction", "Save")
    shows(page, "Students at each grade")
    page.locator("#student").select_option(index=1)
    page.locator("#record .appeal input").first.fill("9")
    page.keyboard.press("Enter")
    shows(page, "A mark here is from")
    use(page, "Delete")

    go(page, "files")
    wide = ["姓名", "1.为什么叶子会萎蔫？（3分）", "得分"]
    (files / "空.csv").touch()
    for chosen, said in (
        ([files / "空.csv"], "is empty"),
        ([write(files / "名单.csv", ["学号", "姓名"], [[101, "张伟"]])], "What each row and column is"),
        ([write(files / "等级.csv", ["题号", "作答", "得分"], [[1, "水", "优"]])], "is not a number"),
        (
            [write(files / f"{name}.csv", wide, [["赵磊", "失水", at]]) for at, name in enumerate("甲乙")],
            "Marks on which markers differ",
        ),
    ):
        page.locator("#upload [name=files]").set_input_files(chosen)
        shows(page, said)
    use(page, "Add to this book")
    shows(page, "Undo this import")
    go(page, "finish")
    expect(page.locator("#conflicts")).to_be_visible()


def visit_the_course(page):
    use(page, "Rename", "Cancel", "Change folder", "Cancel")
    go(page, "results")
    use(page, "Classes", "Cancel", "Pages for parents", "Back to the results")
    go(page, "bank")
    use(page, "Type a question", "Cancel", "Choose for me", "Add them")
    expect(page.locator("#draft-said, #bank-wanted-error").locator(".notice").first).to_be_visible()
    page.keyboard.press("Escape")
    shows(page, "could not be downloaded")
    use(page, "Use a mirror or a folder")
    page.get_by_label(circled("A mirror of")).check()
    page.locator("#models-mirror input").press("Enter")
    shows(page, "Give the mirror's whole address")
    use(page, "Cancel")
    go(page, "tests")


def visit_paper(page, files):
    blank = example.blank_paper([("1", "6 x 7 =")])
    script = example.as_pdf(example.compose(blank, "101", ["42"], np.random.default_rng(0)))
    (files / "空白.pdf").write_bytes(blank)
    (files / "答卷.pdf").write_bytes(script)
    start_test(page, "口算", files / "答卷.pdf")
    page.locator("#scans [name=paper]").set_input_files(files / "空白.pdf")
    page.get_by_label(circled("One stack")).first.check()
    page.locator("#scans [name=pages]").fill("１")
    page.locator("[data-name=question]").fill("六七得几？")
    page.locator("[data-name=max_score]").fill("２。５")
    use(page, "Add and read them")
    shows(page, "Scripts ready to mark: 1")
    use(page, "Check the boxes", "Use these boxes", "Match the names")
    page.locator("#class-list").fill("张伟\n李娜\n安然")
    page.locator("#add-students").click()
    expect(page.locator("#owner-1 option")).to_have_count(4)
    assert page.locator("#owner-1").bounding_box()["width"] > 200
    page.locator("#owners td button").first.click()
    page.locator("#pages-done").click()
    use(page, "Cancel", "Remove these scans", "Keep them")
    go(page, "mark")
    expect(page.locator("#question .caption")).to_contain_text("2.5")
    use(page, "Correct the text")
    go(page, "results")


def visit_a_team(lead, marker, course):
    lead.goto(course.team.result().url)
    question(lead, 1)
    older = course.shared.read_bytes()
    mark(lead, "2")
    go(lead, "team")
    lead.locator("#team-name").fill("李老师")
    use(lead, "Add and make a link")
    marker.goto(lead.locator("#new-link").input_value())
    shows(marker, "Practice: you will see")
    mark(marker, "0")
    shows(marker, "The lead gave another mark")
    read(marker)
    use(marker, "Flag for the lead")
    marker.get_by_label(circled("Your note")).fill("请看看")
    use(marker, "Send to the lead")
    shows(lead, "flagged this")

    link = marker.url
    marker.goto(f"{link.partition('?')[0]}#link=0")
    shows(marker, "Open your personal link")
    course.shared.write_bytes(older)
    shows(lead, "Marking has stopped")


def test_no_word_on_any_screen_is_outside_the_catalogue(course, open_page, tmp_path):
    seen = {"text": set(), "dialog": set(), "opened": set()}

    def watched(viewport):
        page = open_page("en-XA", viewport)
        page.expose_function("seen", lambda news: [seen[kind].add(text) for kind, text in news])
        page.add_init_script(WATCH)
        page.on("dialog", lambda dialog: (seen["text"].add(dialog.message), dialog.dismiss()))
        return page

    page = watched(LAPTOP)
    page.goto(course.url)
    page.get_by_role("link", name="第一单元").click()
    visit_a_book(page, tmp_path)
    page.locator("#home").click()
    visit_the_course(page)
    page.set_viewport_size(PHONE)
    visit_paper(page, tmp_path)
    visit_a_team(page, watched(PHONE), course)
    assert seen["dialog"] == seen["opened"]
    assert [text for text in seen["text"] if re.search("[A-Za-z]{2}", NO_WORDS.sub("", text))] == []
