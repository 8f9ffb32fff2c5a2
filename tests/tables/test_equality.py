"""Which answers are one answer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markbook.tables.equality import equality_of, is_lost
from markbook.tables.questions import Question
from markbook.text.cleaning import fold

LOOP = "for n in ns:\n    total += n\nprint(total)"
PROSE = st.lists(
    st.sampled_from("the leaves take in light and make sugar 叶子 吸收".split()), min_size=1, max_size=8
)


def are_equal(one, other, text="", reference=None, **fields):
    equality = equality_of(Question(text=text, references=(reference,) if reference else (), **fields))
    return equality.key(one) == equality.key(other)


@pytest.mark.parametrize(
    ("text", "reference", "other"),
    [
        ("What is the offspring?", "rr", "RR"),
        ("", "AaBb", "aabb"),
        ("Which gamete is it?", "abd", "ABD"),
        ("子代是什么？", "子代都是 dd", "子代都是 Dd"),
        ("Which gas?", "NO", "No"),
        ("Which element is lighter than air?", "He", "HE"),
        ("Explain.", "The lamp draws 5 mW when it is lit", "The lamp draws 5 MW when it is lit"),
        ("Solve for R.", "R = V/I", "r = V/I"),
        ("What does Python call nothing?", "None", "none"),
        ("Greet the user.", 'print("Hi")', 'print("hi")'),
        ("Write this properly: rome", "Rome", "rome"),
        ("Finish it off: We ran home", "We ran home.", "We ran home"),
        ("给句子加上标点：下雨了", "下雨了。", "下雨了"),
        ("Which HTML stresses a word?", "<em>word</em>", "<strong>word</strong>"),
        ("Add them up.", LOOP, LOOP.replace("\nprint", "\n    print")),
        ("What is printed?", "1\n2", "1 2"),
        ("", "3ˣ", "3x"),
        ("", "2<sup>n+1</sup>", "2<sup>n</sup>+1"),
        ("", "aₙ₊₁", "aₙ+1"),
        ("", "11₂", "112"),
        ("", "0.66...", "0.66"),
        ("", "It is <s>not</s> alive", "It is not alive"),
        ("", 'See <img src="a.png">', 'See <img src="b.png">'),
        ("", "Maße", "Masse"),
    ],
)
def test_what_may_matter_keeps_answers_apart(text, reference, other):
    assert not are_equal(reference, other, text, reference)


@pytest.mark.parametrize(("one", "other"), [("Gg", "gg"), ("CO", "Co"), (LOOP, LOOP.replace("    ", ""))])
def test_with_no_reference_the_answers_own_shape_counts(one, other):
    assert not are_equal(one, other)


@pytest.mark.parametrize(
    ("text", "reference", "other"),
    [
        ("Name the green pigment.", "chlorophyll", "Chlorophyll."),
        ("What is the capital of Peru?", "Lima", "<p>LIMA</p>"),
        ("What carries the genes?", "DNA", "dna"),
        ("Does it float?", "No", "NO."),
        ("What prevents scurvy?", "Vitamin C", "vitamin c"),
        ("Give the formula of water.", "H2O", "H<sub>2</sub>O"),
        ("", "x^2", "x²"),
        ("Add them up.", LOOP, LOOP.replace("    ", "\t")),
        ("Add them up.", LOOP, "<p>for n in ns:</p><p>&nbsp;&nbsp;total += n</p><p>print(total)</p>"),
    ],
)
def test_what_cannot_matter_does_not(text, reference, other):
    assert are_equal(reference, other, text, reference)


@pytest.mark.parametrize("distractor", ["polish", "Polish.", "<i>Polish</i>"])
def test_what_tells_two_options_apart_counts(distractor):
    assert not are_equal("Polish", distractor, reference="Polish", type="choice", distractors=(distractor,))


@given(
    PROSE,
    st.sampled_from([str.upper, str.title, str.capitalize]),
    st.sampled_from(["{}.", " {} ", "<p>{}</p>"]),
)
def test_prose_is_one_answer_however_it_is_typed_and_the_encoders_read_it_folded(words, recase, dress):
    text, equality = (
        " ".join(words),
        equality_of(Question(text="What do leaves do?", references=("Make sugar",))),
    )
    assert equality.key(dress.format(recase(text))) == fold(text)


@given(st.lists(st.sampled_from("abdrty"), min_size=1, max_size=3, unique=True), st.data())
def test_genotypes_are_equal_only_letter_for_letter(genes, data):
    alleles = st.tuples(*(st.sampled_from([gene, gene.upper()]) for gene in genes for _ in "12")).map("".join)
    one, other = data.draw(alleles), data.draw(alleles)
    assert are_equal(one, other, "What is the cross?", one) == (one == other)


@given(
    st.lists(st.integers(1, 2), min_size=3, max_size=3), st.lists(st.integers(1, 2), min_size=3, max_size=3)
)
def test_code_is_equal_only_depth_for_depth(one, other):
    def code(depths, step):
        body = (
            step * depth + line for depth, line in zip(depths, ["a += 1", "b += a", "return b"], strict=True)
        )
        return "\n".join(["def f(a, b):", step + "while a:", *body])

    assert are_equal(code(one, "    "), code(other, "\t")) == (one == other)


@given(st.text(alphabet="aB2 .\n\t<>/s&;²ⁿ₂水ß", max_size=30), st.booleans())
def test_only_a_blank_has_an_empty_key(text, is_code):
    equality = equality_of(Question(references=(LOOP,) if is_code else ()))
    assert bool(equality.key(text)) == bool(fold(text))


def test_a_spreadsheets_errors():
    key = equality_of(Question()).key
    assert all(is_lost(key(text)) for text in ["#NAME?", "#DIV/0!", "#N/A", "#WERT!", "Err:509", "######"])
    assert not any(is_lost(key(text)) for text in ["#include", "#1", "name?", ""])
