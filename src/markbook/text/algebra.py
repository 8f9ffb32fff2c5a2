"""Whether two formulas are equal. SymPy does the mathematics, and is imported only when two have been read.

SymPy is never given text. A parser of school notation builds a small tree, and SymPy works out its value to fifty
digits at a few fixed points. Nothing is expanded or simplified, so the time taken is bounded by the tree's size.
"""

import re
from fractions import Fraction
from typing import Any, NamedTuple
from zlib import crc32

from markbook.text.memos import memoised

LONGEST_FORMULA = 200  # characters
_DEEPEST = 12  # brackets within brackets
_LARGEST = 10**300
_LARGEST_POWER = 1000
_DIGITS = 50
_POINTS = 8

# Each function as written, and SymPy's name for it.
_FUNCTIONS = (
    {name: name for name in "sinh cosh tanh asin acos atan sin cos tan sec csc cot sqrt exp".split()}
    | {"arcsin": "asin", "arccos": "acos", "arctan": "atan", "cosec": "csc", "abs": "Abs", "√": "sqrt"}
    | {"ln": "log", "log": "log10", "lg": "log10"}
)
_NAME = "|".join(sorted([*_FUNCTIONS, "pi"], key=len, reverse=True))
_TOKEN = re.compile(rf"\d{{1,30}}(?:\.\d{{1,30}})?|\.\d{{1,30}}|{_NAME}|[A-Za-zα-ωΑ-Ω](?:_\w)?|[<>]=|\S")
_SPELLINGS = {"**": "^", "×": "*", "·": "*", "⋅": "*", "÷": "/", "≤": "<=", "≥": ">=", "π": "pi"}
_LATEX = re.compile(r"\\[dt]?frac ?\{([^{}]*)\}\{([^{}]*)\}")
_MIRRORED = {"=": "=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}

Tree = tuple[
    Any, ...
]  # An operator or a function, and then its arguments; or "number" or "letter", and which.


class Formula(NamedTuple):
    sides: tuple[Tree, ...]  # One, or the two of an equation or inequality.
    relation: str
    tokens: tuple[str, ...]

    @property
    def is_worked(self) -> bool:
        """Whether it is more than a lone number or letter."""
        return len(self.tokens) > 1 + (self.tokens[0] == "-")


class _Unreadable(Exception):
    pass


@memoised(65536)
def read_formula(text: str) -> Formula | None:
    """None for prose, for chemistry, and for what is too large to work out, such as 9^9^9^9."""
    if len(text) > LONGEST_FORMULA:
        return None
    for _ in range(3):
        text = _LATEX.sub(r"((\1)/(\2))", re.sub(r"(\^|sqrt)\{([^{}]*)\}", r"\1(\2)", text))
    text = re.sub(r"\\(?:cdot|times)", "*", re.sub(r"\\left|\\right|\\[()]|\$", "", text)).replace("\\", "")
    for written, meant in _SPELLINGS.items():
        text = text.replace(written, meant)
    text = re.sub(r"(?<=\d) [xX] (?=\d)", "*", text).translate(str.maketrans("[]{}", "()()"))
    # Letters side by side are a product, but more than a few are a word.
    longest = 3 if re.search(r"[=^]|\d[a-z]", text) else 2
    runs = re.findall("[A-Za-z]+", re.sub(_NAME, " ", text))
    if any(len(run) > longest or run in ("or", "and", "is", "to", "of", "no", "not", "the") for run in runs):
        return None
    parser = _Parser(_TOKEN.findall(text))
    try:
        sides, relation = [parser.sum()], ""
        if parser.next in _MIRRORED:
            relation = parser.take()
            sides.append(parser.sum())
    except _Unreadable:
        return None
    return None if parser.next else Formula(tuple(sides), relation, tuple(parser.tokens))


def are_equal(wanted: Formula, given: Formula) -> bool | None:
    """Whether they say the same, side for side. None if either cannot be worked out."""
    if wanted.relation == "=" and not given.relation and wanted.sides[0][0] == "letter":
        return _are_equal(wanted.sides[1], given.sides[0])
    if given.relation == "=" and not wanted.relation:
        return _are_equal(wanted.sides[0], given.sides[1])
    if len(wanted.sides) != len(given.sides):
        return False
    orders = [given.sides] * (wanted.relation == given.relation)
    orders += [given.sides[::-1]] * (wanted.relation == _MIRRORED.get(given.relation))
    found = [[_are_equal(*pair) for pair in zip(wanted.sides, sides, strict=True)] for sides in orders]
    return any(map(all, found)) or (None if any(None in sides for sides in found) else False)


def are_rearranged(wanted: Formula, given: Formula) -> bool:
    """Whether one equation is the other with terms moved across, or multiplied through by a number."""
    if not wanted.relation == given.relation == "=":
        return False
    ratio = ("/", ("-", *wanted.sides), ("-", *given.sides))
    values = [value for point in range(_POINTS) if (value := _value_at(ratio, point)) is not None]
    return len(values) >= 3 and values[0] != 0 and all(_is_near(values[0], value) for value in values)


def _are_equal(one: Tree, other: Tree) -> bool | None:
    compared = 0
    for point in range(_POINTS):
        first, second = _value_at(one, point), _value_at(other, point)
        if first is not None and second is not None:
            if not _is_near(first, second):
                return False
            compared += 1
    return True if compared >= 3 else None


def _is_near(one: Any, other: Any) -> bool:
    size = abs(one) + abs(other)
    return bool(abs(one - other) * 10**35 <= size or (not (one and other) and size * 10**45 <= 1))


@memoised(4096)
def _value_at(tree: Tree, point: int) -> Any:
    try:
        return _value(tree, point)
    except (_Unreadable, ZeroDivisionError):
        return None


def _value(tree: Tree, point: int) -> Any:
    import sympy

    kind, *parts = tree
    if kind == "letter" and parts[0] in ("pi", "e"):
        return (sympy.pi if parts[0] == "pi" else sympy.E).evalf(_DIGITS)
    if kind in ("number", "letter"):
        exact = Fraction(parts[0]) if kind == "number" else _letter_at(parts[0], point)
        return sympy.Float(sympy.Rational(exact.numerator, exact.denominator), _DIGITS)
    values = [_value(part, point) for part in parts]
    x, y = values[0], values[-1]
    if (kind == "^" and abs(y) > _LARGEST_POWER) or (
        kind in ("exp", "sinh", "cosh") and abs(x) > _LARGEST_POWER
    ):
        raise _Unreadable
    if kind in ("+", "-"):
        value = x + y if kind == "+" else x - y
    elif kind in ("*", "/"):
        value = x * y if kind == "*" else x / y
    elif kind == "^":
        value = x ** (int(y) if (y - int(y)).is_zero else y)
    else:
        value = sympy.log(x, 10) if kind == "log10" else getattr(sympy, kind)(x)
    value = value.evalf(_DIGITS)
    if not (value.is_Number and value.is_finite) or abs(value) > _LARGEST or 0 < abs(value) * _LARGEST < 1:
        raise _Unreadable
    return value


def _letter_at(letter: str, point: int) -> Fraction:
    """Small and large, and negative too, since the root of x² is not x."""
    seed = crc32(f"{point * 7919} {letter} {ord(letter[0]) ** 3 * (point + 1)}".encode())
    size = Fraction(seed % 9973 + 500, 10_501) * (1 if point < 3 else 13)
    return -size if point >= _POINTS - 2 and (point == _POINTS - 1 or seed & 64) else size


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens, self._at, self._depth = tokens, 0, 0

    @property
    def next(self) -> str:
        return self.tokens[self._at] if self._at < len(self.tokens) else ""

    def take(self) -> str:
        token = self.next
        self._at += 1
        return token

    def sum(self) -> Tree:
        tree = self._product()
        while self.next in ("+", "-"):
            tree = (self.take(), tree, self._product())
        return tree

    def _product(self) -> Tree:
        tree = self._signed()
        while self.next in ("*", "/") or self._is_factor_next():
            tree = (self.take(), tree, self._signed()) if self.next in "*/" else ("*", tree, self._power())
        return tree

    def _is_factor_next(self) -> bool:
        """A number never follows without a sign: H2O and 3 4 are not products."""
        return self.next in ("(", "√") or self.next[:1].isalpha()

    def _signed(self) -> Tree:
        if self.next in ("+", "-"):
            return (self.take(), ("number", "0"), self._power())
        return self._power()

    def _power(self) -> Tree:
        tree = self._atom()
        if self.next != "^":
            return tree
        self.take()
        exponent = (self.take(), ("number", "0"), self._atom()) if self.next in ("+", "-") else self._atom()
        if self.next == "^" or (exponent[0] == "number" and Fraction(exponent[1]) > _LARGEST_POWER):
            raise _Unreadable
        return ("^", tree, exponent)

    def _atom(self) -> Tree:
        self._depth += 1
        token = self.take()
        if self._depth > _DEEPEST:
            raise _Unreadable
        if token == "(":
            tree = self.sum()
            if self.take() != ")":
                raise _Unreadable
        elif token in _FUNCTIONS:
            tree = self._call(token)
        elif re.fullmatch(r"[0-9.]*[0-9]", token):
            tree = ("number", token)
        elif token == "pi" or re.fullmatch(r"[A-Za-zα-ωΑ-Ω](?:_\w)?", token):
            tree = ("letter", token)
        else:
            raise _Unreadable
        self._depth -= 1
        return tree

    def _call(self, name: str) -> Tree:
        """sin(x), sin x, sin 2x and sin^2(x)."""
        power = self._atom() if self.next == "^" and self.take() else None
        is_bare = self.next != "(" and name != "√"
        argument = self._power() if is_bare else self._atom()
        while is_bare and self.next[:1].isalpha() and self.next not in _FUNCTIONS:
            argument = ("*", argument, self._power())
        call = (_FUNCTIONS[name], argument)
        return ("^", call, power) if power else call
