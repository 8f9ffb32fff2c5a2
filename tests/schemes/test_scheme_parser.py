import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markbook.errors import InputError
from markbook.schemes.parser import LONGEST_SCHEME, parse_scheme
from markbook.schemes.reading import MOST_CRITERIA, read_reading, write_reading
from markbook.schemes.rubric import read_numbers


def read(text, maximum=None, question=""):
    return [(one.phrases[0], one.value) for one in parse_scheme(text, maximum, question).criteria]


def guidance(text, maximum=None):
    return [(one.kind, one.phrases, one.criteria) for one in parse_scheme(text, maximum).guidance]


@pytest.mark.parametrize(
    "text",
    [
        "high demand (1); low supply (2).",
        "high demand (1) low supply (2)",
        "• high demand [1 mark]\n• low supply [2 marks]",
        "1. high demand - 1 mark\r\n2. low supply - 2 marks\r\nTotal: 3 marks",
        "a) high demand (1 pt)\nb) low supply (2 pts)",
        "[1] high demand\n[2] low supply",
        "Award 1 mark for high demand and 2 marks for low supply.",
        "One point for high demand; two points for low supply",
        "Mark scheme: (1) high demand (1 mark) (2) low supply (2 marks)",
        "<ul><li>high demand (1)</li><li>low supply (2)</li></ul>",
    ],
)
def test_criteria_and_values_in_any_style(text):
    assert read(text) == [("high demand", 1), ("low supply", 2)]
    assert parse_scheme(text).maximum == 3
    assert not parse_scheme(text).doubts


@pytest.mark.parametrize(
    "text",
    [
        "(1)地形平坦（1分）；(2)水源充足（2分）。",
        "①地形平坦（1分）②水源充足（2分）",
        "评分标准：1、地形平坦 1分 2、水源充足 2分",
        "答出地形平坦得1分，答出水源充足得2分",
        "地形平坦，得1分；水源充足，得2分。",
    ],
)
def test_chinese_criteria_and_values(text):
    assert read(text) == [("地形平坦", 1), ("水源充足", 2)]


@pytest.mark.parametrize(
    "text",
    [
        "Any two from: coal; oil; gas",
        "Any 2 of: coal, oil, gas (2)",
        "any two from coal / oil / gas",
        "Any two from:\ncoal\noil\ngas\n[2 marks]",
        "Award 1 mark for each of the following, up to a maximum of 2:\n1. coal\n2. oil\n3. gas",
        "coal; oil; gas. Max 2 marks.",
        "One mark per point: coal; oil; gas. Any two.",
        "答出任意两点即可，每点1分：①煤；②石油；③天然气。",
        "煤（1分）；石油（1分）；天然气（1分）（任答两点得2分）",
    ],
)
def test_any_two_of_three(text):
    rubric = parse_scheme(text)
    assert [rubric.points(met) for met in ((), (3,), (1, 3), (1, 2, 3))] == [0, 1, 2, 2]
    assert (rubric.missed((3,)), rubric.missed((1, 3))) == ((1, 2), ())


@pytest.mark.parametrize(
    ("text", "maximum", "question", "marks"),
    [
        ("1 mark for one or two of these, 2 for three: ice; wind; rain", 2, "", [0, 1, 1, 2]),
        ("答出一点得1分，答出两点得3分：热量充足；降水丰富；光照强", 3, "", [0, 1, 3, 3]),
        ("Any two from: ice; wind; rain", 4, "", [0, 2, 4, 4]),
        ("Any two from: ice; wind; rain", 1, "", [0, 0, 1, 1]),
        ("ice; wind; rain", 1, "Name two causes of erosion.", [0, 0, 1, 1]),
        ("ice; wind; rain", 1, "", [0, 1, 1, 1]),
        ("ice, wind and rain", 3, "", [0, 1, 2, 3]),
        ("ice; wind; rain (1). All three needed.", 1, "", [0, 0, 0, 1]),
        ("ice (1); wind (1); rain (1)", 6, "", [0, 2, 4, 6]),
        ("Any two from:\n- ice\n- wind\nRock wears away (2)", 4, "", [0, 1, 2, 4]),
        (
            "Answers must name a force. They should give its size. They should give a unit.",
            1,
            "",
            [0, 0, 0, 1],
        ),
        ("1 point: names a cause\n2 points: explains it\n3 points: weighs two causes", 3, "", [0, 1, 2, 3]),
    ],
)
def test_how_criteria_add_up(text, maximum, question, marks):
    rubric = parse_scheme(text, maximum, question)
    assert [rubric.points(range(1, count + 1)) for count in range(4)] == marks


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("thin walls / short distance (for diffusion)", ("thin walls", "short distance")),
        ("lit/burning splint", ("lit splint", "burning splint")),
        ("raises / increases the pressure", ("raises the pressure", "increases the pressure")),
        ("a fuel, e.g. coal, oil or gas", ("a fuel", "coal", "oil", "gas")),
        ("pulmonary artery / vein", ("pulmonary artery", "pulmonary vein")),
        ("burning / lit splint", ("burning splint", "lit splint")),
        ("blue to brick red / orange", ("blue to brick red", "blue to orange")),
        ("water AND oxygen / air", ("water AND oxygen", "water AND air")),
        ("carbon dioxide / CO2", ("carbon dioxide", "CO2")),
        ("oxygen / fresh air", ("oxygen", "fresh air")),
        ("large surface area / folded", ("large surface area", "folded")),
        ("米/秒", ("米/秒",)),
        ("水/潮湿", ("水", "潮湿")),
        ("x = 3 or x = -3", ("x = 3 or x = -3",)),
        ("135 000 (J) (1)", ("135000", "135000 J")),
        ("240 / 8", ("240 / 8",)),
        ("30 km/h", ("30 km/h",)),
        ("f(2) = 3(x + 1)", ("f(2) = 3(x + 1)",)),
        ("The student explains that prices rise, owtte", ("prices rise",)),
        ("水源充足/靠近河流", ("水源充足", "靠近河流")),
    ],
)
def test_alternatives(text, phrases):
    assert [one.phrases for one in parse_scheme(text, 1).criteria] == [phrases]


def test_guidance_goes_to_the_criterion_that_it_is_about():
    scheme = (
        "warm air rises (1), allow goes up; vapour condenses (1). Allow clouds form. Ignore rain."
        " Do not accept vapour freezes or melts. Do not accept it cools unqualified."
    )
    assert guidance(scheme) == [
        ("allow", ("goes up",), (1,)),
        ("allow", ("clouds form",), ()),
        ("ignore", ("rain",), ()),
        ("reject", ("vapour freezes", "melts"), (2,)),
        ("ignore", ("it cools",), ()),
    ]
    assert guidance("6 x 7 (1); 42 (1); cm (1). Allow 42 with no working for 2 marks.") == [
        ("allow", ("42",), (1, 2))
    ]
    assert guidance("线粒体。写“粒线体”也可。答叶绿体不得分。") == [
        ("allow", ("粒线体",), (1,)),
        ("reject", ("叶绿体",), (1,)),
    ]


def test_prose_with_examples():
    scheme = (
        "Correct answers will recognize that the narrator is lonely. They must include at least two sentences.\n"
        "Accept:\nShe has nobody to talk to. That makes her sad.\n\nSynonyms of lonely, e.g., isolated, alone\n"
        "Do not accept:\n- Students may conclude that she is angry.\n- Answers that retell the plot"
    )
    rubric = parse_scheme(scheme, 1)
    assert [(one.phrases[0], one.sentences) for one in rubric.criteria] == [
        ("the narrator is lonely", None),
        ("include at least two sentences", (2, LONGEST_SCHEME)),
    ]
    assert [(one.kind, one.phrases) for one in rubric.guidance] == [
        ("allow", ("She has nobody to talk to. That makes her sad",)),
        ("allow", ("isolated", "alone")),
        ("reject", ("she is angry",)),
    ]
    assert "Do not accept: Answers that retell the plot." in rubric.remarks
    assert rubric.is_holistic
    assert not rubric.doubts


def test_spelling_is_a_rule_and_no_answer():
    rubric = parse_scheme("Chlorophyll. Allow chlorophyl and phonetic spelling.", 1)
    assert (rubric.spelling, rubric.guidance[0].phrases) == ("phonetic", ("chlorophyl",))
    assert parse_scheme("Chlorophyll. Do not accept misspellings.", 1).spelling == "exact"


def test_what_is_not_understood_is_said():
    rubric = parse_scheme("3x = 12 (1); x = 4 (ecf) (1). Deduct 1 mark for wrong units. 其他答案酌情给分。")
    unclear = [doubt.parameters["text"] for doubt in rubric.doubts]
    assert unclear == ["(ecf)", "Deduct 1 mark for wrong units", "其他答案酌情给分"]
    assert len(rubric.criteria) == 2


def test_limits():
    assert len(read("; ".join(f"point {at}x" for at in range(MOST_CRITERIA)))) == MOST_CRITERIA
    with pytest.raises(InputError, match=f"{MOST_CRITERIA} criteria"):
        read("; ".join(f"point {at}x" for at in range(MOST_CRITERIA + 1)))
    with pytest.raises(InputError, match="20,000 characters"):
        read("x" * (LONGEST_SCHEME + 1))
    with pytest.raises(InputError, match="1,000 brackets"):
        read("(" * 18_000)


@pytest.mark.parametrize(
    ("cell", "numbers"),
    [
        ("1;3", (1, 3)),
        ("3, 1", (1, 3)),
        ("2.0", (2,)),
        ("0", ()),
        ("1；2", (1, 2)),
        ("1.3", None),
        ("a", None),
    ],
)
def test_numbers(cell, numbers):
    assert read_numbers(cell) == numbers


_PARTS = (
    "Any two from:|any 0 of|allow |Do not accept |ignore |Accept:|(1)|[2 marks]|(0)|(½)|; |. |, |\n|\n- "
    "|\n  - |/| or |(|)|“|”"
    '|"|e.g. |Note: |Comment: |1 mark for |max 2|0 for one, 0 for two:|each'
    "|both needed|OR "
    "|salt|sea water|12.5|m/s|：|。"
    "|①|（1分）|任答两点|不得分|水|Students will say that |for 2 marks|for criterion 9|Partial credit: "
    "|Level 1: |<br>|$| |\t|\t1\n|\n2\n|Level 2 (3-4 marks): |1-2|Answer\tMark\n|\nR |MP2 is dependent on MP1|M1 "
    "|Indicative content\n|（每点2分，任答两点）|\nOR\n|B2 "
).split("|")


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(_PARTS) | st.text(max_size=3), max_size=14), st.sampled_from([None, 1, 2.5, 6])
)
def test_any_text_is_read_whole(parts, maximum):
    rubric = parse_scheme("".join(parts), maximum)
    assert read_reading(write_reading(rubric.reading)) == rubric.reading
    assert all(one.phrases and one.value > 0 for one in rubric.criteria)
    assert all(set(one.criteria) <= set(rubric.numbers) for one in rubric.guidance)
    if rubric.criteria:
        assert rubric.points(()) == 0
        assert rubric.doubts or rubric.points(rubric.numbers) == pytest.approx(rubric.maximum)
