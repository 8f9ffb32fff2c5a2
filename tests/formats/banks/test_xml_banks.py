import tracemalloc

import pytest

from markbook.errors import InputError
from markbook.formats import limits, load
from markbook.tables.questions import prepare_questions


def questions(path):
    return prepare_questions(load(path)).items


def moodle(kind, text, rest=""):
    return (
        f'<question type="{kind}"><name><text>{kind}</text></name>'
        f'<questiontext format="html"><text><![CDATA[{text}]]></text></questiontext>{rest}</question>\n'
    )


def answers(**fractions):
    return "".join(
        f'<answer fraction="{share}"><text>{text}</text></answer>' for text, share in fractions.items()
    )


def test_moodle_xml(saved):
    essay = "<graderinfo><text>Less dense</text></graderinfo>"
    essay += "<responsetemplate><text>Because</text></responsetemplate>"
    bank = [
        '<quiz><question type="category"><category><text>Top</text></category></question>\n',
        moodle("description", "Read this"),
        moodle("essay", r"<p>Why&nbsp;is \(x^2\) <b>so</b>?</p>", f"<defaultgrade>2.5</defaultgrade>{essay}"),
        moodle("multichoice", "Gases", "<single>false</single>" + answers(air=50, neon=50, iron=-100)),
        moodle("multichoice", "Lonely", answers(air=100)),
        moodle("shortanswer", "Gas", answers(neon=100, nion=50)),
        moodle("cloze", "Ice is {2:SA:=cold#Yes~hot}."),
        moodle("ddmarker", "Point at it"),
    ]
    table = load(saved("".join(bank) + "</quiz>", "bank.xml"))
    found = prepare_questions(table).items
    assert [(one.type, one.text, one.references, one.max_score) for one in found] == [
        ("open", r"Why is \(x^2\) so?", ("Less dense",), 2.5),
        ("choice", "Gases", ("air", "neon"), None),
        ("blank", "Gas", ("neon",), None),
        ("blank", "Ice is _____.", ("cold",), 2),
        ("other", "Point at it", (), None),
    ]
    assert (found[1].match, table.frame["response_template"][0]) == ("all", "Because")
    assert "line 5" in table.warnings[0] and "ddmarker" in table.warnings[1]


def qti1(quiz="quiz", item="i1"):
    labels = "".join(
        f'<response_label ident="{name[0]}"><material><mattext>{name}</mattext></material></response_label>'
        for name in ("air", "neon", "iron")
    )
    return f"""<questestinterop xmlns="urn:example"><assessment ident="{quiz}" title="{quiz}"><section>
    <item ident="{item}"><presentation>
      <material><mattext texttype="text/html">&lt;p&gt;Gases &amp;amp; more&lt;/p&gt;</mattext></material>
      <response_lid ident="r" rcardinality="Multiple"><render_choice>{labels}</render_choice></response_lid>
    </presentation><resprocessing>
      <respcondition><conditionvar><varequal respident="r">i</varequal></conditionvar>
        <setvar action="Add">0</setvar></respcondition>
      <respcondition><conditionvar><and><varequal respident="r">a</varequal>
        <varequal respident="r">n</varequal>
        <not><varequal respident="r">i</varequal></not></and></conditionvar>
        <setvar>100</setvar></respcondition>
    </resprocessing></item></section></assessment></questestinterop>"""


QTI2 = """<assessmentItem identifier="half" xmlns:m="urn:math">
  <responseDeclaration identifier="R" cardinality="single"><correctResponse><value>b</value></correctResponse>
  </responseDeclaration><itemBody><rubricBlock view="scorer">Secret</rubricBlock>
  <p>Is <m:math><m:mfrac><m:mn>1</m:mn><m:mn>2</m:mn></m:mfrac></m:math> &lt;&nbsp;1?</p>
  <choiceInteraction responseIdentifier="R"><prompt>Choose.</prompt>
  <simpleChoice identifier="a">No</simpleChoice>
  <simpleChoice identifier="b">Yes<feedbackInline>Right</feedbackInline></simpleChoice></choiceInteraction>
  </itemBody></assessmentItem>"""


def test_qti_1_keys_mind_not_and_zero(saved):
    (one,) = questions(saved(qti1(), "quiz.xml"))
    assert (one.text, one.references, one.distractors) == ("Gases & more", ("air", "neon"), ("iron",))


def test_qti_2_stem_keeps_formulas_and_drops_the_rubric(saved):
    (one,) = questions(saved(QTI2, "item.xml"))
    assert (one.text, one.references) == ("Is \\(\\frac{1}{2}\\) < 1?\nChoose.", ("Yes",))


def test_a_zip_skips_copies_and_reports_a_broken_file(zipped):
    members = {
        "quiz/assessment_qti.xml": qti1(item="copy"),
        "non_cc_assessments/quiz.xml.qti": qti1(),
        "item.xml": QTI2,
        "broken.xml": "<assessmentItem>\n<a></b>",
        "__MACOSX/._item.xml": b"\0\5\x16\7",
        "imsmanifest.xml": "<?xml version='1.0'?><manifest/>",
    }
    table = load(zipped(members))
    assert table.frame["question_id"].to_list() == ["i1", "half"]
    assert len(table.warnings) == 1 and "broken.xml" in table.warnings[0] and "line 2" in table.warnings[0]


def test_the_declared_encoding_is_used(saved):
    text = '<?xml version="1.0" encoding="Shift_JIS"?><quiz>' + moodle("essay", "氷はなぜ浮く") + "</quiz>"
    assert questions(saved(text, "bank.xml", "shift_jis"))[0].text == "氷はなぜ浮く"


def test_entities_are_refused_alone_and_in_a_zip(saved, zipped):
    private = saved("private words", "private.txt")
    nested = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 10))
    for declarations in (f'<!ENTITY e0 "ha">{nested}', f'<!ENTITY e9 SYSTEM "{private.as_uri()}">'):
        text = f"<!DOCTYPE quiz [{declarations}]><quiz>&e9;</quiz>"
        for path in (saved(text, "bank.xml"), saved(text, "wide.xml", "utf-16"), zipped({"a.xml": text})):
            with pytest.raises(InputError, match="declares entities"):
                load(path)


def test_an_external_dtd_is_named_but_never_read(saved):
    dtd = saved('<!ENTITY word "private">', "qti.dtd")
    text = f'<!DOCTYPE questestinterop SYSTEM "{dtd.as_uri()}">' + qti1().replace("Gases", "&word;")
    assert "private" not in questions(saved(text, "quiz.xml"))[0].text


def test_deep_nesting_is_refused(saved):
    with pytest.raises(InputError, match="100 levels"):
        load(saved("<quiz>" + "<a>" * 5000, "bank.xml"))


@pytest.mark.parametrize("name", ["../out.xml", "/abs.xml", "a\\..\\..\\out.xml", "C:/out.xml"])
def test_paths_that_leave_the_archive_are_refused(zipped, name):
    with pytest.raises(InputError, match="leaves the archive"):
        load(zipped({"item.xml": QTI2, name: QTI2}))


@pytest.mark.parametrize("name", ["big.xml", "xl/workbook.xml"])
def test_a_zip_that_expands_too_far_is_refused(zipped, name):
    with pytest.raises(InputError, match="would expand to 20 MB"):
        load(zipped({name: b" " * 20 * 2**20}))


def numeric(rest, value="3", margin="0"):
    return moodle(
        "numerical",
        "How far?",
        f'<answer fraction="100"><text>{value}</text><tolerance>{margin}</tolerance></answer>{rest}',
    )


UNITS = "".join(
    f"<unit><multiplier>{factor}</multiplier><unit_name>{name}</unit_name></unit>"
    for name, factor in (("km", 1), ("m", 1000))
)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        (moodle("shortanswer", "?", "<usecase>1</usecase>" + answers(Sn=100)), {"case_sensitive": True}),
        (
            moodle("shortanswer", "?", answers(**{"tin*": 100, "*": 0})),
            {"references": ("tin*",), "wildcards": True},
        ),
        (
            moodle("shortanswer", "?", answers(tin=100, tim=25)),
            {"weights": (("tim", 0.25),), "wildcards": False},
        ),
        (moodle("multichoice", "?", answers(tin=100, ice=-25, air=0)), {"weights": (("ice", -0.25),)}),
        (
            numeric(f"<units>{UNITS}</units>", margin="0.5"),
            {"references": ("3 ± 0.5", "3 ± 0.5 km", "3000 ± 500 m")},
        ),
        (moodle("cloze", "{1:NM:=3:0.5}"), {"references": ("3 ± 0.5",)}),
        (moodle("cloze", "{1:SAC:=Sn}"), {"case_sensitive": True}),
        (moodle("essay", "?", "<graderinfo><text>Light (1)</text></graderinfo>"), {"scheme": "Light (1)"}),
    ],
)
def test_a_banks_settings_reach_the_question(saved, question, expected):
    table = load(saved(f"<quiz>{question}</quiz>", "bank.xml"))
    [found] = prepare_questions(table).items
    assert {name: getattr(found, name) for name in expected} == expected
    assert not found.caveat and not table.warnings


@pytest.mark.parametrize(
    ("question", "words"),
    [
        (moodle("shortanswer", "?", answers(**{"*not*": 0, "*tin*": 100})), "pattern"),
        (moodle("shortanswer", "?", answers(**{"tin": 100, "*": 20})), "any other answer"),
        (
            numeric('<answer fraction="50"><text>3</text><tolerance>1</tolerance></answer>'),
            "range of numbers",
        ),
        (numeric(f"<units>{UNITS}</units><unitgradingtype>1</unitgradingtype>"), "wrong unit"),
    ],
)
def test_a_setting_that_is_not_honoured_is_named(saved, question, words):
    table = load(saved(f"<quiz>{question}</quiz>", "bank.xml"))
    assert words in prepare_questions(table).items[0].caveat and words in table.warnings[0]


@pytest.mark.parametrize(
    ("test", "reference", "has_caveat"),
    [
        ('equal toleranceMode="absolute" tolerance="0.2"', "9.8 ± 0.2", False),
        ('equal toleranceMode="relative" tolerance="5 5"', "9.8 ± 5%", False),
        ('equal toleranceMode="absolute" tolerance="0 0.2"', "9.8", True),
        ('equalRounded figures="1"', "9.8", True),
    ],
)
def test_qti_2_tolerance(saved, test, reference, has_caveat):
    item = f"""<assessmentItem identifier="g"><responseDeclaration identifier="R" baseType="float"><correctResponse>
    <value>9.8</value></correctResponse></responseDeclaration><itemBody>g is <textEntryInteraction
    responseIdentifier="R"/></itemBody><responseProcessing><{test}><variable identifier="R"/><correct identifier="R"/>
    </{test.split()[0]}></responseProcessing></assessmentItem>"""
    [found] = questions(saved(item, "item.xml"))
    assert (found.references, bool(found.caveat)) == ((reference,), has_caveat)


def test_too_many_elements_are_refused_before_a_tree_is_built(saved, zipped, monkeypatch):
    monkeypatch.setattr(limits, "XML_ELEMENTS", 20_000)
    half = "<quiz>" + "<a/>" * 15_000 + "</quiz>"
    paths = [
        saved("<quiz>" + "<a/>" * 100_000 + "</quiz>", "bank.xml"),
        zipped({"a.xml": half, "b.xml": half}),
    ]
    in_text = saved("<quiz>" + moodle("essay", "Why?" + "<br>" * 30_000) + "</quiz>", "text.xml")
    assert len(questions(in_text)) == 1
    for path in paths:
        tracemalloc.start()
        with pytest.raises(InputError, match="20,000 elements"):
            load(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 4_000_000
