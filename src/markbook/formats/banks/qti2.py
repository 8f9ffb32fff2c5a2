"""QTI 2.x: an item a file, its stem written round its interactions."""

import html
from collections.abc import Mapping
from dataclasses import replace
from xml.etree.ElementTree import Element

from markbook.formats.banks.bank import (
    GAP,
    Answer,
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
)
from markbook.formats.banks.markup import mixed_text, pictures
from markbook.formats.banks.xml_tree import line_of
from markbook.notices import Notice
from markbook.tables import caveats
from markbook.tables.questions import Question

_OPTIONS = ("simpleChoice", "inlineChoice", "simpleAssociableChoice", "gapText", "simpleMatchSet", "gapImg")
_GAPS = ("textEntryInteraction", "inlineChoiceInteraction", "gap")
_OTHER_TESTS = ("equalRounded", "patternMatch", "substring", "customOperator", "gt", "gte", "lt", "lte")
_NOT_QUESTIONS = ("endAttemptInteraction", "mediaInteraction")


def read(root: Element, bank: BankFile) -> None:
    bank.formats["QTI 2"] = None
    with bank.question_at(line_of(root)):
        body = root.find("itemBody")
        if body is None:
            raise BadQuestionError(Notice("no_element", "It has no <{tag}>.", tag="itemBody"))
        interactions = [
            one for one in body.iter() if one.tag.endswith("Interaction") and one.tag not in _NOT_QUESTIONS
        ]
        if not interactions:
            bank.skipped += 1
            return
        question, tolerance = _with_processing(_question(root, body, interactions), root)
        question = replace(question, id=root.get("identifier", ""), max_score=_maximum(root))
        details = {"title": root.get("title"), "source_type": interactions[0].tag, "pictures": pictures(body)}
        bank.add(line_of(root), question, tolerance=tolerance, **details)


def _with_processing(question: Question, root: Element) -> tuple[Question, str | None]:
    """The question as its response processing marks it, and its first reference's tolerance."""
    if question.type in ("open", "other"):
        return question, None
    tests = [one for part in root.findall("responseProcessing") for one in part.iter()]
    equals = [one for one in tests if one.tag == "equal" and one.get("toleranceMode", "exact") != "exact"]
    if any(one.tag == "stringMatch" and one.get("caseSensitive") == "true" for one in tests):
        question = replace(question, case_sensitive=True)
    is_other = any(one.tag in _OTHER_TESTS or one.get("substring") == "true" for one in tests)
    if not equals and not is_other:
        return question, None
    margins = {number(part) for one in equals for part in one.get("tolerance", "").split()}
    is_plain = len(equals) == 1 and equals[0].find("correct") is not None and len(margins) == 1
    if is_other or not is_plain or None in margins or question.type != "numeric":
        return replace(question, caveat=caveats.OWN_CONDITIONS), None
    return question, number_as_text(margins.pop() or 0) + "%" * (equals[0].get("toleranceMode") == "relative")


def _weights(declaration: Element, labels: Mapping[str, str]) -> tuple[Answer, ...]:
    gains = [
        (one.get("mapKey", ""), number(one.get("mappedValue")) or 0) for one in declaration.iter("mapEntry")
    ]
    top = max((gain for _, gain in gains), default=0)
    if top <= 0 or declaration.get("cardinality", "single") != "single":
        return ()
    least = next((number(one.get("lowerBound")) for one in declaration.iter("mapping")), None)
    return partial(
        (labels.get(key, key), max(gain, gain if least is None else least) / top) for key, gain in gains
    )


def _is_for_scorers(element: Element) -> bool:
    return element.tag == "rubricBlock" and "candidate" not in element.get("view", "")


def _in_stem(element: Element) -> str | None:
    if element.tag in _GAPS:
        return GAP
    if element.tag == "printedVariable":
        return html.escape(f"[{element.get('identifier', '')}]")
    hidden = element.tag in _OPTIONS or element.tag.startswith("feedback") or _is_for_scorers(element)
    return "" if hidden else None


def _maximum(root: Element) -> float | None:
    outcomes = {one.get("identifier"): one for one in root.findall("outcomeDeclaration")}
    stated = outcomes["MAXSCORE"].findtext("defaultValue/value") if "MAXSCORE" in outcomes else None
    usual = outcomes["SCORE"].get("normalMaximum") if "SCORE" in outcomes else None
    mappings = root.findall("responseDeclaration/mapping")
    return (
        positive(stated)
        or positive(usual)
        or (positive(mappings[0].get("upperBound")) if len(mappings) == 1 else None)
    )


def _question(root: Element, body: Element, interactions: list[Element]) -> Question:
    text = mixed_text(body, _in_stem)
    declared = {one.get("identifier"): one for one in root.findall("responseDeclaration")}
    declarations = [declared.get(one.get("responseIdentifier"), Element("none")) for one in interactions]
    interaction, declaration = interactions[0], declarations[0]
    keys, labels = _keys(declaration), _labels(interaction)
    if len(interactions) > 1:
        firsts = (
            (_labels(one), _keys(stated)[:1]) for one, stated in zip(interactions, declarations, strict=True)
        )
        return unmarkable(text, (names.get(key, key) for names, first in firsts for key in first))
    if root.find("templateProcessing") is not None:
        return unmarkable(text)  # its numbers, and so its answer, differ for each student
    if interaction.tag in ("choiceInteraction", "inlineChoiceInteraction"):
        options = [(wording, float(name in keys)) for name, wording in labels.items()]
        question = choice(text, options, several=declaration.get("cardinality") == "multiple")
        return replace(question, weights=_weights(declaration, labels))
    if interaction.tag == "textEntryInteraction":
        is_number = declaration.get("baseType") in ("float", "integer")
        is_cased = not is_number and any(
            one.get("caseSensitive") == "true" for one in declaration.iter("mapEntry")
        )
        kind, weights = "numeric" if is_number else "blank", _weights(declaration, {})
        return Question(type=kind, text=text, references=keys, case_sensitive=is_cased, weights=weights)
    if interaction.tag == "extendedTextInteraction":
        rubrics = tuple(filter(None, (mixed_text(one) for one in body.iter() if _is_for_scorers(one))))
        return Question(type="open", text=text, references=keys or rubrics, scheme="\n".join(rubrics))
    return unmarkable(text, (" -> ".join(filter(None, map(labels.get, key.split()))) for key in keys))


def _labels(interaction: Element) -> dict[str, str]:
    options = (
        one for one in interaction.iter() if one.tag in (*_OPTIONS, "hottext") and one.get("identifier")
    )
    return {option.get("identifier", ""): mixed_text(option, _in_stem) for option in options}


def _keys(declaration: Element) -> tuple[str, ...]:
    """The correct response, and any other that the mapping rewards as well."""
    stated = [(value.text or "").strip() for value in declaration.findall("correctResponse/value")]
    mapped = [
        (one.get("mapKey", ""), number(one.get("mappedValue")) or 0) for one in declaration.iter("mapEntry")
    ]
    if declaration.get("cardinality", "single") == "single":
        stated += best(mapped)
    return tuple(dict.fromkeys(filter(None, stated or [key for key, gain in mapped if gain > 0])))


FORMAT = XmlBankFormat(root="assessmentItem", read=read)
