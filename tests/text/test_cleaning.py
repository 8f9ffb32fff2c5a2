import pytest
from hypothesis import given
from hypothesis import strategies as st

from markbook.text.cleaning import clean, fold, html_to_text
from markbook.text.language import is_english
from markbook.text.tokens import is_chinese, replace_formulas, sentences, tokens


@pytest.mark.parametrize(
    "text",
    [
        "x<y and y>z",
        "List<int>",
        "a<b and c>d",
        "It costs $5. Why?",
        "use the <p> tag",
        "<br>",
        "R&D",
        "None",
    ],
)
def test_text_that_only_looks_like_markup_keeps_every_character(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<b>less</b>&nbsp;dense", "less dense"),
        ('<p dir="ltr">one</p><p>x<y</p>', "one\nx<y"),
        ("10<sup>3</sup> m", "10^3 m"),
        ("<p><br></p>", ""),
        ("p-&gt;next", "p->next"),
    ],
)
def test_an_editors_markup_is_removed(markup, text):
    assert clean(markup) == text


def test_html_keeps_a_formula_image_and_drops_scripts():
    assert html_to_text('<div>Solve <img alt="x^2=4"><script>go()</script><!-- no --></div>') == "Solve x^2=4"


@pytest.mark.parametrize(
    ("one", "other"), [("Less  Dense.", "less dense"), ("ＡＢ１", "ab1"), ("光 速。", "光速")]
)
def test_equal_answers(one, other):
    assert fold(one) == fold(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("It is a conductor", "It is not a conductor"),
        ("25", "-25"),
        ("2.5", "25"),
        ("10²", "102"),
        ("5!", "5"),
    ],
)
def test_unequal_answers(one, other):
    assert fold(one) != fold(other)


def test_a_lone_dollar_opens_no_formula():
    assert replace_formulas("From $5 to $6, find $x+1$.", "F") == "From $5 to $6, find F."


def test_sentences_spare_decimals_abbreviations_and_formulas():
    text = "Use 2.5 g, e.g. salt. Then $a. b$ holds! 它溶解了。对吗？"
    assert sentences(text) == ["Use 2.5 g, e.g. salt.", "Then $a. b$ holds!", "它溶解了。", "对吗？"]


def test_tokens_of_mixed_text():
    assert tokens("链表的 Head isn't 2.5") == ["链表", "的", "head", "isn't", "2.5"]


def test_languages():
    assert is_english("Define osmosis") and is_english("What is λ in $x^2$?")
    assert not any(
        map(is_english, ["Warum ist der Himmel blau?", "¿Por qué flota el hielo?", "Что это?", "什么是 DNA"])
    )
    assert is_chinese("什么是 DNA？") and not is_chinese("What does the character 水 mean in this sentence?")


@given(st.text(alphabet=st.sampled_from(list("ab <>/&;$.!。水\n1")), max_size=60))
def test_splitting_loses_only_space(text):
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())


@given(st.text(alphabet="abc XY.,", max_size=30))
def test_folding_ignores_case_and_outer_space(text):
    assert fold(f"  {text.upper()} ") == fold(text)
