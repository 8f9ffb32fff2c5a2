"""QTI 2.x: an item a file, its stem written round its interactions."""

import html
from dataclasses import replace
from xml.etree.ElementTree import Element

from markbook.formats.banks.bank import (
    GAP,
    BadQuestionError,
    BankFile,
    best,
    choice,
    number,
    positive,
    unmarkable,
)
from markbook.formats.banks.markup import mixed_text
from markbook.formats.banks.xml_tree import line_of
from markbook.formats.registry import XmlBankFormat
from markbook.tables.questions import Question

_OPTIONS = ("simpleChoice", "inlineChoice", "simpleAssociableChoice", "gapText", "simpleMatchSet", "gapImg")
_GAPS = ("textEntryInteraction", "inlineChoiceInteraction", "gap")
_NOT_QUESTIONS = ("endAttemptInteraction", "mediaInteraction")


def read(root: Element, bank: BankFile) -> None:
    bank.formats["QTI 2"] = None
    with bank.question_at(line_of(root)):
        body = root.find("itemBody")
        if body is None:
            raise BadQuestionError("it has no <itemBody>")
        interactions = [
            one for one in body.iter() if one.tag.endswith("Interaction") and one.tag not in _NOT_QUESTIONS
        ]
        if not interactions:
            bank.skipped["text item"] += 1
            return
        question = replace(
            _question(root, body, interactions), id=root.get("identifier", ""), max_score=_maximum(root)
        )
        bank.add(line_of(root), question, title=root.get("title"), source_type=interactions[0].tag)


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
        return choice(text, options, several=declaration.get("cardinality") == "multiple")
    if interaction.tag == "textEntryInteraction":
        is_number = declaration.get("baseType") in ("float", "integer")
        return Question(type="numeric" if is_number else "blank", text=text, references=keys)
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
