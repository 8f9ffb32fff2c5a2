"""QTI 1.2, as Canvas and Common Cartridge write it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from markbook.formats.banks.bank import (
    GAP,
    BadQuestionError,
    BankFile,
    XmlBankFormat,
    best,
    choice,
    number,
    number_as_text,
    partial,
    positive,
    unmarkable,
    within,
)
from markbook.formats.banks.markup import formula, mixed_text, pictures, readable
from markbook.formats.banks.xml_tree import line_of
from markbook.notices import Notice
from markbook.tables import caveats
from markbook.tables.questions import Question

_RESPONSES = ("response_lid", "response_str", "response_num", "response_xy", "response_grp")
_UNMARKABLE = re.compile("calculated|matching|file_upload|ordering|categorization|hot_?spot")


def read(root: Element, bank: BankFile) -> None:
    bank.formats["QTI 1.2"] = None
    for holder in [one for one in root if one.tag in ("assessment", "objectbank")] or [root]:
        title = holder.get("title") or _metadata(holder, "qtimetadata").get("bank_title", "")
        # A group may set the points for each of its questions.
        points = {
            item: positive(
                section.findtext("selection_ordering/selection/selection_extension/points_per_item")
            )
            for section in holder.iter("section")
            for item in section.findall("item")
        }
        for item in holder.iter("item"):
            details = _metadata(item, "itemmetadata/qtimetadata")
            kind = details.get("question_type") or details.get("cc_profile", "")
            if kind == "text_only_question" or not (kind or _responses(item)):
                bank.skipped += 1
                continue
            with bank.question_at(line_of(item)):
                question, tolerance = _question(item, kind)
                maximum = points.get(item) or positive(
                    details.get("points_possible") or details.get("cc_weighting")
                )
                question = replace(
                    question, id=item.get("ident", ""), assessment=title.strip(), max_score=maximum
                )
                bank.add(
                    line_of(item),
                    question,
                    title=item.get("title"),
                    source_type=kind or None,
                    tolerance=tolerance,
                    pictures=pictures(item.find("presentation")),
                )


def banks_named(root: Element) -> set[str]:
    named = {(one.text or "").strip() for one in root.iter("sourcebank_ref")}
    return (named | {one.get("sourcebank_ref", "") for one in root.iter("bankentry_item")}) - {""}


def _metadata(element: Element, path: str) -> dict[str, str]:
    fields = element.findall(f"{path}/qtimetadatafield")
    return {one.findtext("fieldlabel", "").strip(): one.findtext("fieldentry", "").strip() for one in fields}


def _responses(item: Element) -> list[Element]:
    return [element for element in item.iter() if element.tag in _RESPONSES]


def _pieces(element: Element) -> Iterator[str]:
    """The material in document order, with a gap for each response."""
    for child in element:
        if child.tag in ("mattext", "matemtext", "mat_formattedtext"):
            is_html = "html" in child.get("texttype", "") or child.tag == "mat_formattedtext"
            yield mixed_text(child) if len(child) else readable(child.text or "", "html" if is_html else "")
        elif child.tag == "math":
            yield formula(child)
        elif child.tag == "matimage":
            yield "[image]"
        elif child.tag in _RESPONSES:
            yield GAP
        else:
            yield from _pieces(child)


def _material(element: Element | None) -> str:
    pieces = [] if element is None else [piece for piece in _pieces(element) if piece]
    while pieces and pieces[-1] == GAP:
        pieces.pop()
    return " ".join(pieces)


def _required(condition: Element) -> Iterator[Element]:
    """The tests that a response must pass. Those under <not> name wrong answers."""
    for child in condition:
        if child.tag in ("and", "or", "conditionvar"):
            yield from _required(child)
        elif child.tag.startswith("var"):
            yield child


def _scoring(item: Element) -> list[tuple[list[Element], float]]:
    rules = []
    for rule in item.iter("respcondition"):
        changes = [
            one for one in rule.findall("setvar") if one.get("action", "Set").lower() in ("set", "add")
        ]
        if (gain := max((number(change.text) or 0 for change in changes), default=0)) > 0:
            rules.append((list(_required(rule)), gain))
    return rules


def _question(item: Element, kind: str) -> tuple[Question, str | None]:
    responses, rules = _responses(item), _scoring(item)
    if item.find("presentation") is None:
        raise BadQuestionError(Notice("no_element", "It has no <{tag}>.", tag="presentation"))
    text = _material(item.find("presentation"))
    if not text and responses:
        text = _material(responses[0].find("material"))
    gains: dict[str, dict[str, float]] = defaultdict(dict)
    for tests, gain in rules:
        for test in tests:
            if test.tag == "varequal":
                owner = test.get("respident", "") if len(responses) > 1 else ""
                gains[owner].setdefault((test.text or "").strip(), gain)
    if "blanks" in kind or "dropdowns" in kind:
        for response in responses:
            text = text.replace(f"[{response.get('ident', '').removeprefix('response_')}]", GAP)
    if len(responses) != 1 or _UNMARKABLE.search(kind) or responses[0].get("rcardinality") == "Ordered":
        return unmarkable(text, (_key(one, gains[one.get("ident", "")], kind) for one in responses)), None
    response, earned = responses[0], gains[""]
    if response.tag == "response_lid":
        options = [(wording, earned.get(name, 0.0)) for name, wording in _labels(response).items()]
        if "blanks" in kind:
            return Question(type="blank", text=text, references=tuple(one for one, _ in options if one)), None
        top, several = (
            max((gain for _, gain in options), default=0) or 1,
            response.get("rcardinality") == "Multiple",
        )
        question = choice(text, [(wording, gain / top) for wording, gain in options], several=several)
        # A condition may need several options together, so its gain is no one option's.
        question = replace(question, weights=()) if several else question
        changes = ((one.get("action", "").lower(), number(one.text) or 0) for one in item.iter("setvar"))
        if not several and any(by < 0 or (by and action == "subtract") for action, by in changes):
            question = replace(question, caveat=caveats.PENALTY)
        return question, None
    field = response.find("render_fib")
    is_number = field is not None and field.get("fibtype") in ("Decimal", "Integer", "Scientific")
    if rules and (is_number or response.tag == "response_num" or "numerical" in kind):
        return _numeric(text, rules)
    if references := best(earned.items()):
        is_cased = any(test.get("case", "").lower() == "yes" for tests, _ in rules for test in tests)
        top = max(earned.values())
        weights = partial((answer, gain / top) for answer, gain in earned.items())
        question = Question(
            type="blank", text=text, references=references, case_sensitive=is_cased, weights=weights
        )
        if any(test.tag != "varequal" for tests, _ in rules for test in tests):
            question = replace(question, caveat=caveats.OWN_CONDITIONS)
        return question, None
    solution = _material(next(item.iter("solution"), None))
    return Question(type="open", text=text, references=(solution,) if solution else ()), None


def _labels(response: Element) -> dict[str, str]:
    return {label.get("ident", ""): _material(label) for label in response.iter("response_label")}


def _key(response: Element, earned: dict[str, float], kind: str) -> str:
    labels = _labels(response)
    right = next((labels.get(value) or value for value in best(earned.items())), "")
    if "matching" not in kind:
        return right
    left = _material(response.find("material"))
    return f"{left} -> {right}" if left and right else ""


def _numeric(text: str, rules: list[tuple[list[Element], float]]) -> tuple[Question, str | None]:
    answers = []
    margins: dict[str, float] = {}
    for tests, gain in rules:
        values = {test.tag[:5]: value for test in tests if (value := number(test.text)) is not None}
        low, high, exact = values.get("vargt"), values.get("varlt"), values.get("vareq")
        if low is not None and high is not None:
            exact = (low + high) / 2 if exact is None else exact
            margins[number_as_text(exact)] = (high - low) / 2
        if exact is not None:
            answers.append((number_as_text(exact), gain))
    if not answers:
        return unmarkable(text), None
    references = best(answers)
    margin = margins.get(references[0])
    references = (references[0], *(within(one, margins.get(one, 0)) for one in references[1:]))
    caveat = (
        caveats.OWN_CONDITIONS if len(answers) < len(rules) or len({gain for _, gain in answers}) > 1 else ""
    )
    return Question(
        type="numeric", text=text, references=references, caveat=caveat
    ), f"{margin:.6g}" if margin else None


FORMAT = XmlBankFormat(root="questestinterop", read=read)
