import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from markbook.server.app.rich_text import is_code, rich_text


def formulas(text):
    return [piece["text"] for piece in rich_text(text)["pieces"] if "math" in piece]


def nodes(tree):
    yield tree
    for child in tree[2:]:
        if isinstance(child, list):
            yield from nodes(child)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (r"So $x^2$, \(y\), \[z\] and $$w$$.", ["$x^2$", r"\(y\)", r"\[z\]", "$$w$$"]),
        (r"x = \frac{-b}{2a}", [r"x = \frac{-b}{2a}"]),
        (r"I think it is \frac{1}{2} of them", [r"\frac{1}{2}"]),
        (r"答案是\frac{1}{2}。", [r"\frac{1}{2}"]),
        (r"速度是$v^2$米", ["$v^2$"]),
        ("It costs $5 and then $6", []),
        ("From $5-$6", []),
        (r"It is in C:\text\pi", []),
        ('print("$a$b")', []),
        # Each of these would hide or lose something that the student wrote.
        (r"$\phantom{not} 2$", []),
        (r"$\frac{1}$", []),
        (r"$\href{x}{y}$", []),
        (r"$\newcommand{\a}{\a\a}\a$", []),
        ("$" + "{" * 499 + "x" + "}" * 499 + "$", []),
    ],
)
def test_what_is_set_as_a_formula(text, found):
    assert formulas(text) == found


def test_a_formula_keeps_every_symbol_in_sight():
    (piece,) = rich_text(r"$\color{white} 5% \hspace{-9em} \text{<b>} < 7$")["pieces"]
    tree = list(nodes(piece["math"]))
    assert "".join(node[2] for node in tree if isinstance(node[2], str)) == "5%<b><7"
    assert {name for node in tree for name in node[1]} == {"displaystyle"}


PARTS = st.sampled_from(
    [*"${}^_&%\n 水x2", r"\(", r"\)", r"\frac", r"\text", r"\left", r"\begin{matrix}", "<a>"]
)


@settings(derandomize=True, deadline=None)
@given(st.lists(PARTS, max_size=14).map("".join), st.integers(0, 9), st.integers(0, 9))
def test_the_pieces_are_the_whole_text_and_only_mathml(text, start, length):
    pieces = rich_text(text, [(min(start, len(text)), min(start + length, len(text)), "1")])["pieces"]
    assert "".join(piece["text"] for piece in pieces) == text
    for node in (node for piece in pieces if "math" in piece for node in nodes(piece["math"])):
        assert node[0].startswith("m") and not {"href", "style", "class"} & node[1].keys()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("for x in xs:\n    total += x", True),
        ("int n = 0;", True),
        ("SELECT name FROM pupils", True),
        ("if it is hot (very): it melts", False),
        ("It melts; then it boils (at 100).", False),
    ],
)
def test_code_is_told_from_prose(text, expected):
    assert is_code(text) is expected
