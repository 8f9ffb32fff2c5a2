import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markbook.errors import InputError
from markbook.formats import load
from markbook.formats.banks import aiken, gift
from markbook.formats.banks.bank import BankFile
from markbook.tables.questions import prepare_questions


def questions(path):
    return prepare_questions(load(path)).items


@pytest.mark.parametrize(
    ("source", "kind", "text", "references", "distractors"),
    [
        (r"::Q:: 1+1\=2 {T}", "choice", "1+1=2", ("True",), ("False",)),
        ("::Q:: 1+1=2 {T}", "choice", "1+1=2", ("True",), ("False",)),
        ("Why?{####Think}", "open", "Why?", (), ()),
        ("Root of 2? {#1.41:0.01 ~#No}", "numeric", "Root of 2?", ("1.41 ± 0.01",), ()),
        ("Pick one. {#2..4}.", "numeric", "Pick one.", ("3 ± 1",), ()),
        ("Gas?{=a -> b#yes ~%50%c ~d}", "choice", "Gas?", ("a -> b",), ("c", "d")),
        ("Gases?{~%50%a ~%50%b ~%-100%c}", "choice", "Gases?", ("a", "b"), ("c",)),
        ("Pair{=a -> 1 =b -> 2}", "other", "Pair", ("a -> 1", "b -> 2"), ()),
        ("Ice is {=cold =%50%wet =icy} today", "blank", "Ice is _____ today", ("cold", "icy"), ()),
        (r"[html]<p>Is \\(a<b\\) or \\(c>d\\)?</p>{}", "open", r"Is \(a<b\) or \(c>d\)?", (), ()),
        (r"\{x\} \~ \#1\:\nList<int>{}", "open", "{x} ~ #1:\nList<int>", (), ()),
    ],
)
def test_gift_questions(saved, source, kind, text, references, distractors):
    (one,) = questions(saved(source, "bank.txt"))
    assert (one.type, one.text, one.references, one.distractors) == (kind, text, references, distractors)


def test_gift_reports_a_bad_question_by_line_and_reads_the_rest(saved):
    text = "$CATEGORY: a/b\n\nJust a note.\n\n::Q::One{T}\n\n// two\nTwo {=a\n\n::Q::Three{#x}\n\n::Q::Four{}"
    table = load(saved(text.replace("\n", "\r\n"), "bank.txt", "utf-16"))
    assert table.frame.select("question_id", "category").rows() == [("Q", "a/b"), ("Q-2", "a/b")]
    assert ["line 8" in table.warnings[0], "line 10" in table.warnings[1]] == [True, True]
    assert [note.parameters["items"] for note in table.notes if note.code == "items_left_out"] == [1]


def test_aiken_stems_that_look_like_options_and_literal_markup(saved):
    text = "E. coli is <b> & what?\nA. a germ\nB) a fish\nANSWER: A\n"
    text += "A. thaliana is\nA) a cat\nB) a plant\nANSWER: B"
    one, two = questions(saved(text, "bank.txt"))
    assert (one.text, one.references, one.distractors) == ("E. coli is <b> & what?", ("a germ",), ("a fish",))
    assert (two.text, two.references) == ("A. thaliana is", ("a plant",))


def test_aiken_reports_a_bad_question_by_line_and_reads_the_rest(saved):
    text = "One\nA. a\nB. b\nANSWER: C\n\nTwo\nA. a\nB. b\n\nThree\nA. a\nB. b\nANSWER: B\n\nFour\nA. a"
    table = load(saved(text, "bank.txt"))
    assert table.frame["question"].to_list() == ["Three"]
    assert [warning.split("line ")[1].split(":")[0] for warning in table.warnings] == ["4", "10", "15"]


@pytest.mark.parametrize(
    "text",
    ["// name, question\n::a::Is it a name, time, key {T}", "A name, type, key\nA. name\nB. key\nANSWER: A"],
)
def test_a_bank_with_commas_and_column_names_is_no_table(saved, text):
    assert [question.type for question in questions(saved(text, "bank.txt"))] == ["choice"]


def test_a_bank_is_no_responses_table(saved):
    with pytest.raises(InputError, match="--questions"):
        load(saved("Why?{}", "bank.gift"), kind="responses")


PIECES = [
    *"{}=~#:\\%\n. ",
    "::",
    "->",
    "..",
    "####",
    "\n\n",
    "%50%",
    "%-9%",
    "T",
    "1",
    "a",
    "//",
    "[html]",
    "<p",
]
PIECES += [
    "$CATEGORY:",
    "\nA. ",
    "\nB) ",
    "\nC. ",
    "\nANSWER: ",
    "A",
    "B",
    "nan",
    "1e999",
    "冰",
    "<math>",
    "\\(",
]


@pytest.mark.parametrize("reader", [gift, aiken])
@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_no_text_crashes_a_parser_or_loses_the_question_after_it(reader, text):
    bank = BankFile("fuzz")
    last = "Last{=a ~b}" if reader is gift else "Last\nA. a\nB. b\nANSWER: A"
    reader.read(f"{text}\n\n{last}", bank)
    assert bank.to_table().frame["question"][-1] == "Last"


@pytest.mark.parametrize("piece", ["{", "\\", "::", "=a ", "~", "A. a\n", "<math>", "\\(", " ", "%1"])
def test_long_runs_of_one_sign_end(piece):
    for reader in (gift, aiken):
        bank = BankFile("long")
        reader.read(f"[html]Q{piece * 20_000}{{={piece * 5_000}}}", bank)
        assert len(bank.entries) + len(bank.problems) >= 1
