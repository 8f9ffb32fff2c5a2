"""The rules for a reference that is a quantity or a formula: is the value right, and is its form?"""

import re
from fractions import Fraction
from math import gcd
from typing import NamedTuple

from markbook.grading.question import PreparedQuestion
from markbook.grading.rules.findings import Interpretation, Ruling
from markbook.notices import Notice
from markbook.tables.cells import shorten
from markbook.tables.questions import Question
from markbook.text.algebra import Formula, are_equal, are_rearranged, read_formula
from markbook.text.cleaning import plain
from markbook.text.memos import memoised
from markbook.text.negation import denials
from markbook.text.quantities import Quantity, lone_quantity, placed
from markbook.text.units import Unit, conversion, could_be, has_two_meanings, in_binary, leading_unit
from markbook.text.words import words_of

_RANGE = re.compile(r"\(?(.+?) ?(?:±|\+/-) ?([^()]+)(?:\)(.*))?")
_NAMED = re.compile(r"[^\W\d]\w{0,11} ?= ?(?=.)")
_ASKS_FOR_FORM = re.compile(
    r"\b(?:convert|simpl[ie]|reduc|lowest terms|express|re-?writ|writ\w* .{0,60}\b(?:as|in|using|with)\b|round|nearest"
    r"|sig(?:nificant)?\.? ?(?:fig|dig)|s\.?f\b|d\.?p\b|decimal|fraction|mixed n|percent"
    r"|in (?:words|figures|digits|terms)"
    r"|numeral|spell|form\b|notation|exact|precis|accura|correct to|binary|octal|hex|base \d|factor|expand|multiply out"
    r"|(?:answer|result)s? (?:\w+ ){0,2}(?:as|in|to)\b|(?:change|turn|put) .{0,40}\b(?:in)?to\b|equivalent|translat"
    r"|complet\w+ the square|rationali[sz]|the subject|rearrange|\w+-digit|\d-bit|how do you (?:say|write))"
    r"|化[简为成作]|换算|转[换化]|改写|写[成作]|读作|表示|约分|通分|最简|保留|精确|四舍五入|有效数字"
    r"|科学[记计]数|[分小]数|百分"
    r"|大写|汉字|进制|因式|展开|配方|形式"
)
_HEDGE = re.compile(r"\b(?:or|than|between|over|under|least|most)\b|[<>≠≤≥]|或|[大小]于|以[上下]")
# All that has one reading. Any other way of writing a number is an interpretation.
_DIGITS = r"(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+| ?[xX×*·] ?10 ?(?:\^|\*\*) ?[({]?[-+]?\d+[)}]?)?"
_PLAIN_KEY = re.compile(rf"[-+]?[$£€¥]? ?{_DIGITS}")
_PLAIN_ANSWER = re.compile(
    rf"[-+]?[$£€¥]? ?(?:{_DIGITS}|\d{{1,3}}(?:[ ,]\d{{3}})+(?:\.\d+)?|(?:\d+ )?\d+ ?/ ?\d+)"
)
_LONGEST_WORKING = 1000  # characters that are read, from the end
_QUOTED = 40  # characters of a formula


class _Wanted(NamedTuple):
    text: str
    quantity: Quantity
    margin: Fraction
    is_named: bool  # As in "x = 5".


def rule_on_value(question: Question, prepared: PreparedQuestion, answer: str) -> Ruling | None:
    """The best that the answer does against a reference that is a value. It is wrong only if all of them are values."""
    wanted = [_wanted(reference, prepared.language) for reference in question.references]
    numbers = [one for one in wanted if one]
    is_complete = len(numbers) == len(wanted)
    ruling = _on_quantity(question, prepared, numbers, answer) if numbers else None
    if ruling is None or not (is_complete or ruling.share):
        formulas = [(text, read_formula(text)) for text in map(prepared.key, question.references)]
        is_complete = all(formula for _, formula in formulas)
        rulings = [_on_formula(prepared, text, formula, answer) for text, formula in formulas if formula]
        ruling = max(filter(None, rulings), default=None)
        is_complete &= all(rulings)
    return ruling if ruling and (is_complete or ruling.share) else None


def key_interpretations(question: Question, prepared: PreparedQuestion) -> list[Interpretation]:
    """What was guessed in reading the references as values."""
    wanted = filter(None, (_wanted(reference, prepared.language) for reference in question.references))
    return [guess for one in wanted if not one.is_named for guess in _interpretations(question, one)]


def _interpretations(
    question: Question, wanted: _Wanted, given: Quantity | None = None
) -> tuple[Interpretation, ...]:
    """What comparing these two takes for granted. Nothing, only if both are plain or they are written alike."""
    target, key = wanted.quantity, wanted.text
    if given and re.sub(r"(?<=\d) (?!\d)", "", given.text) == re.sub(r"(?<=\d) (?!\d)", "", key):
        return ()
    found = []
    number, unit = _parts_of(target)
    is_plain = _PLAIN_KEY.fullmatch(number) and not _RANGE.fullmatch(key) and _is_plain_unit(question, unit)
    if not (is_plain or question.has_tolerance):
        value, name = target.values[0], target.unit.name
        if wanted.margin:
            low, high = (f"{float(end):.10g}" for end in (value - wanted.margin, value + wanted.margin))
            meaning = f"{low} to {high} {name}"
            template = "The key {key} was read as any value from {low} to {high}."
            notice = Notice("read_as_range", template, key=key, low=low, high=f"{high} {name}".strip())
        else:
            meaning = f"{value if value.denominator == 1 else format(float(value), '.10g')} {name}"
            template = "The key {key} was read as the single value {value}."
            notice = Notice("read_as_value", template, key=key, value=meaning.strip())
        found.append(Interpretation(f"value: {key} = {meaning}".strip(), notice))
    if given and not _PLAIN_ANSWER.fullmatch(_parts_of(given)[0]):
        template = "For the key {key}, numbers in words or with a decimal comma were read as their values."
        found.append(Interpretation(f"any numeral: {key}", Notice("read_numerals", template, key=key)))
    return tuple(found)


def _is_plain_unit(question: Question, unit: str) -> bool:
    """Letters may be variables if they touch the number or the question uses them, and some names are two units'."""
    if re.fullmatch(r" [A-Za-z]", unit):
        return bool(question.text) and not re.search(rf"(?<![A-Za-z']){unit[1]}(?![A-Za-z])", question.text)
    variables = re.findall(r"(?<![\w'/])(?<!\d )[b-zB-HJ-Z](?![\w/])", question.text)
    is_algebra = re.match("[A-Za-z]", unit) or (len(unit) == 3 and not set(unit).isdisjoint(variables))
    return not is_algebra and not has_two_meanings(unit)


def _parts_of(quantity: Quantity) -> tuple[str, str]:
    """The number and the unit as written, the unit with any space before it."""
    at = len(quantity.text) - quantity.unit_length
    return quantity.text[:at], quantity.text[at:]


def is_plainly_stated(prepared: PreparedQuestion, reference: str, answer: str) -> bool:
    """Whether prose holds the reference once, as a value or letter for letter, with no other symbol and no hedge."""
    wanted, found = _wanted(reference, prepared.language), placed(answer)
    if wanted and len(found) == 1:
        start, given = found[0]
        is_alike = _is_written_alike(wanted, given) or not _ASKS_FOR_FORM.search(prepared.question)
        if not (
            is_alike and given.unit == wanted.quantity.unit and wanted.quantity.agrees(given, wanted.margin)
        ):
            return False
        around = f"{answer[:start]} {answer[start + len(given.text) :]}"
    else:
        spelt = " ?".join(map(re.escape, reference.replace(" ", "")))
        around, count = re.subn(rf"(?<![A-Za-z]){spelt}(?![A-Za-z])", " ", answer)
        if not count:
            return False
    is_prose = re.search(r"[^\W\d_]{2}|[\u3400-\u9fff]", around) and not re.search(
        r"[^\w\s.,:;!'()]|\d", around
    )
    return bool(is_prose) and not _HEDGE.search(around) and not denials(around.lower())


@memoised(16384)
def _wanted(reference: str, language: str) -> _Wanted | None:
    if reference.endswith(("...", "…")):  # It recurs.
        return None
    written = plain(reference)
    name = _NAMED.match(written)
    text = written[name.end() :] if name else written
    spread = _RANGE.fullmatch(text)
    centre = _read(spread[1] + (spread[3] or "") if spread else text, language)
    margin = _read(spread[2], language) if spread else None
    if centre is None or margin is None:
        return _Wanted(written, centre, Fraction(0), bool(name)) if centre and not spread else None
    width = abs(margin.values[0])
    mantissa = lone_quantity(margin.digits) if re.search(r"10 ?[*^]", margin.text) else None
    if mantissa and centre.notation == "decimal" and 0 < mantissa.values[0] < abs(centre.values[0]):
        power = width / mantissa.values[0]  # In 3.0 ± 0.1 × 10^8 it is the value's too.
        centre = centre._replace(values=(centre.values[0] * power,), notation="scientific")
    if margin.text.endswith("%") and margin.unit != centre.unit:
        width *= abs(centre.values[0]) / 100
    elif not centre.unit:
        centre = centre._replace(unit=margin.unit)
    elif margin.unit and margin.unit != centre.unit:
        found = conversion(margin.unit, centre.unit)
        if found is None:
            return None
        width *= Fraction(f"{found.factor:.12g}")
    return _Wanted(written, centre, width, bool(name))


def _read(text: str, language: str) -> Quantity | None:
    """English and Chinese put commas between thousands. Elsewhere 1,500 may be one and a half."""
    text = re.sub(
        r"^\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", re.sub(r"^\$(.+)\$$|^\\\((.+)\\\)$", r"\1\2", text)
    )
    found = lone_quantity(text.strip())
    if found is None or language != "other":
        return found and found.read_in_english()
    is_grouped = re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", found.digits)
    return found._replace(values=(*found.values, found.values[0] * 1000)) if is_grouped else found


def _on_quantity(
    question: Question, prepared: PreparedQuestion, numbers: list[_Wanted], answer: str
) -> Ruling | None:
    given = _read(answer, prepared.language)
    is_final = given is None
    given = given or _final_value(answer, prepared.language)
    if given is None:
        return None
    if given.unit and any(
        one.quantity.unit for one in numbers
    ):  # A bare 2 beside 2 m does not make 2 cm right.
        numbers = [one for one in numbers if one.quantity.unit]
    # A reference that is written as the answer is needs no conversion, and so no Pint.
    numbers = sorted(numbers, key=lambda one: one.quantity.unit != given.unit)
    rulings = []
    for wanted in numbers:
        rests_on = _interpretations(question, wanted, given)
        rulings.append(_compare(question, prepared, wanted, given)._replace(rests_on=rests_on))
        if rulings[-1].is_sure and not rests_on:
            break
    ruling = max(rulings, key=lambda one: (one.share, one.is_sure, not one.rests_on))
    if not is_final:
        return ruling
    if ruling.is_sure:
        notice = Notice(
            "ends_rightly",
            "It ends with {given}, which is right. Its working is not checked.",
            given=given.text,
        )
        return Ruling(1.0, False, notice, "number", ruling.rests_on)
    is_elsewhere = any(
        one.quantity.agrees(found, one.margin)
        for one in numbers
        for _, found in placed(answer[-_LONGEST_WORKING:])
    )
    return None if ruling.share == 0 and is_elsewhere else ruling


def _final_value(answer: str, language: str) -> Quantity | None:
    """The value at the end of some working, as in "P = VI = 0.005 W"."""
    answer = answer[-_LONGEST_WORKING:]
    found = placed(answer) if re.search("[=≈]", answer) else []
    if not found or _HEDGE.search(answer) or denials(answer.lower()):
        return None
    start, last = found[-1]
    is_led_up_to = re.search(r"(?:[=≈:为是得]|\b(?:is|so|answer|gives|equals)) ?$", answer[:start])
    return _read(last.text, language) if is_led_up_to and answer[start:] == last.text else None


def _compare(question: Question, prepared: PreparedQuestion, wanted: _Wanted, given: Quantity) -> Ruling:
    target, texts = wanted.quantity, {"given": given.text, "key": wanted.text}

    def doubt(share: float, notice: Notice) -> Ruling:
        return Ruling(share, False, notice, "number")

    asks_for_form = _ASKS_FOR_FORM.search(prepared.question) is not None
    if given.text.endswith("%") != target.text.endswith("%") and not (given.unit and target.unit):
        one, other = (found.values[0] / (100 if found.unit else 1) for found in (given, target))
        if one == other and (given.unit or target.unit) == Unit((("percent", 1),)):
            return _in_another_form(question, wanted, given, asks_for_form)
    if not target.agrees(given, wanted.margin):
        if not wanted.margin and _is_rounded(target, given):
            notice = Notice("rounded", "{given} and {key} differ only by rounding.", **texts)
            return doubt(0.5 if asks_for_form else 1.0, notice)
        if given.values[0] * in_binary(given.unit) == target.values[0] * in_binary(target.unit) != 0:
            return doubt(1.0, Notice("binary", "{given} equals {key} if a kilobyte is 1,024 bytes.", **texts))
        return doubt(0.0, Notice("other_value", "It has {given} where the reference has {key}.", **texts))
    is_named = _names_a_unit(question)
    if target.unit and not given.unit:
        notice = Notice("no_unit", "The number is right, but the unit of {key} is missing.", **texts)
        return doubt(1.0 if is_named else 0.5, notice)
    if given.unit and not target.unit:
        is_percentage = given.text.endswith("%") and not re.search("percent|%|百分", prepared.question)
        notice = Notice("extra_unit", "It has {given}; the reference, {key}, gives no unit.", **texts)
        return doubt(0.0 if is_percentage else 1.0, notice)
    if could_be(target.unit, given.unit) or any(name[0] == "?" for name, _ in given.unit.terms):
        return doubt(
            1.0,
            Notice(
                "unclear_unit", "The number is right, but {given} leaves the unit of {key} in doubt.", **texts
            ),
        )
    is_known = bool(prepared.question) and prepared.language != "other"
    if not is_known and any(
        re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", found.digits) for found in (given, target)
    ):
        return doubt(
            1.0,
            Notice(
                "separator", "{given} equals {key} if its comma or point is read in one of two ways.", **texts
            ),
        )
    if wanted.is_named:
        return doubt(1.0, Notice("named_value", "It has the value in {key}.", **texts))
    change = conversion(given.unit, target.unit)
    is_safe = (change == (1, 0, True) and _is_written_alike(wanted, given)) or (
        is_known
        and not asks_for_form
        and not _is_held(question, given)
        and not _is_unfinished(given)
        and not _zeros_may_count(wanted, given)
        and (given.unit == target.unit or (change is not None and change.is_plain and not is_named))
    )
    if not is_safe:
        return _in_another_form(question, wanted, given, asks_for_form)
    if wanted.margin:
        return Ruling(1.0, True, Notice("within", "It is within {key}.", key=wanted.text))
    return Ruling(1.0, True, Notice("same_value", "It equals the reference, {key}.", key=wanted.text))


def _in_another_form(question: Question, wanted: _Wanted, given: Quantity, asks_for_form: bool) -> Ruling:
    if any(found[1:] == given[1:] for _, found in placed(plain(question.text))):
        return Ruling(0.0, False, _repeats_question(wanted.text), "form")
    if asks_for_form:
        return Ruling(0.5, False, _form_asked_for(wanted.text), "form")
    notice = Notice("other_form", "It has the value of {key}, in another form.", key=wanted.text)
    return Ruling(1.0, False, notice, "form")


def _repeats_question(key: str) -> Notice:
    return Notice("value_in_question", "It has the value of {key}, but only repeats the question.", key=key)


def _form_asked_for(key: str) -> Notice:
    return Notice(
        "form_asked_for", "It has the value of {key}, but the question may ask for that form.", key=key
    )


def _is_written_alike(wanted: _Wanted, given: Quantity) -> bool:
    """The same digits in the same notation, separators apart. A tolerance allows other digits."""
    target = wanted.quantity
    if given.notation != target.notation:
        return False
    if wanted.margin:
        return not _is_unfinished(given) and _places(given) == _places(target)
    one, other = (re.sub(r"^0(?=[.,])|[ ',.]", "", found.digits) for found in (given, target))
    is_same_script = not given.in_words or given.text.isascii() == target.text.isascii()  # 七 is not "seven".
    return one == other and given.values[0] == target.values[0] and is_same_script


def _places(quantity: Quantity) -> int:
    return len(quantity.digits.partition(".")[2])


def _is_unfinished(given: Quantity) -> bool:
    """6/8, 12/1 and 45 x 10^3 have something left to do."""
    top, _, bottom = given.digits.partition("/")
    if bottom:
        is_whole = top.isdecimal()
        return not is_whole or bottom == "1" or gcd(int(top), int(bottom)) > 1
    is_standard_form = given.notation == "scientific" and re.search(r"10 ?[*^]", given.text) is not None
    return is_standard_form and not re.fullmatch(r"[1-9](?:[.,]\d+)?", top)


def _zeros_may_count(wanted: _Wanted, given: Quantity) -> bool:
    """A reference of 2.50 shows a precision, and one of 0101 a width."""
    if any(re.match(r"0\d", found.digits) for found in (wanted.quantity, given)):
        return True
    return not wanted.margin and re.search(r"\.\d*0$|,\d?0$", wanted.quantity.digits) is not None


def _is_held(question: Question, given: Quantity) -> bool:
    """Whether the question already has this value, or the two numbers of this fraction."""
    held = [found for _, found in placed(plain(question.text))]
    parts = given.digits.split("/")
    if len(parts) == 2 and {found.digits for found in held} >= set(parts):
        return True
    return any(bool(found.unit) == bool(given.unit) and found.agrees(given) for found in held)


@memoised(4096)
def _names_a_unit(question: Question) -> bool:
    """As in "How long is it in metres?", "___ cm" and "How many grams?"."""
    text = plain(question.text)
    for start, found in reversed(placed(text)):
        text = text[:start] + "#" + text[start + len(found.text) :]
    places = re.finditer(r"\b(?:in|to|into|of|many|[Uu]nits?:?) |[_(\[)/] ?|多少|[几用以为成]|=", text)
    return "percent" in text.lower() or any(
        leading_unit(text[place.end() : place.end() + 40])[0] for place in places
    )


def _is_rounded(target: Quantity, given: Quantity) -> bool:
    """Whether the shorter of the two, with two figures or more after rounding, is the other rounded."""
    if target.unit != given.unit:
        return False
    for short, full in ((target, given), (given, target)):
        is_precise = _places(short) and len(short.digits.replace(".", "").lstrip("0")) >= 2
        is_near = abs(short.values[0] - full.values[0]) * 2 * 10 ** _places(short) <= 1
        if short.notation == "decimal" and is_precise and is_near:
            return True
    return False


def _on_formula(prepared: PreparedQuestion, text: str, wanted: Formula, answer: str) -> Ruling | None:
    is_algebra = wanted.is_worked and re.search(r"[\d+^=<>*(]|\b[a-z][-/][a-z]\b", text) is not None
    if not (is_algebra or text[-1].isdigit()) or (lone_quantity(text) and re.search(r"\d [A-Za-z]", text)):
        return None
    given = read_formula(answer)
    if given is None and answer.count("=") > 1 and not _HEDGE.search(answer):
        given = read_formula(answer.rpartition("=")[2])
    # A lone word of two letters, or a quantity, is more likely not meant as algebra.
    if given is None or not re.search(r"[-\d+^=<>*/(√]", answer):
        return None
    shown, is_equal = shorten(text, _QUOTED), are_equal(wanted, given)
    if not is_equal and not are_rearranged(wanted, given):
        is_comparable = is_equal is not None and _letters(given) <= _letters(wanted)
        notice = Notice("other_formula", "It is not equal to {key}.", key=shown)
        return Ruling(0.0, False, notice, "algebra") if is_comparable else None
    equal = Ruling(
        1.0, False, Notice("same_formula", "It is algebraically equal to {key}.", key=shown), "algebra"
    )
    terms = [sorted(token for token in one.tokens if token not in "*") for one in (wanted, given)]
    if terms[0] == terms[1] or (is_equal and len(wanted.sides) != len(given.sides) and _is_within(*terms)):
        return equal
    if answer.lower().replace(" ", "") in prepared.question.replace(" ", ""):
        return Ruling(0.0, False, _repeats_question(shown), "form")
    if _ASKS_FOR_FORM.search(prepared.question) or (not is_equal and "solve" in words_of(prepared.question)):
        return Ruling(0.5, False, _form_asked_for(shown), "form")
    return equal


def _letters(formula: Formula) -> set[str]:
    return {token.lower() for token in formula.tokens if len(token) == 1 and token.isalpha()}


def _is_within(one: list[str], other: list[str]) -> bool:
    """Whether two formulas differ only by a name and an equals sign."""
    return abs(len(one) - len(other)) == 2
