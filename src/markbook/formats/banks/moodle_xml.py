"""Moodle XML."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from markbook.formats.banks.bank import (
    Answer,
    BadQuestionError,
    Bank,
    best,
    choice,
    number,
    positive,
    unmarkable,
)
from markbook.formats.banks.cloze import cloze
from markbook.formats.banks.markup import mixed_text, readable
from markbook.formats.banks.numerical import numerical
from markbook.formats.banks.xml_tree import line_of
from markbook.tables.questions import Question


def read(root: Element, bank: Bank) -> None:
    bank.formats["Moodle XML"] = None
    category = None
    for element in root.findall("question"):
        kind = element.get("type", "")
        if kind == "category":
            category = element.findtext("category/text", "").strip() or None
        elif kind in ("description", "random"):
            bank.skipped["description" if kind == "description" else "random slot"] += 1
        else:
            with bank.question_at(line_of(element)):
                question, tolerance = _question(element, kind)
                name = element.findtext("name/text", "").strip()
                question = replace(
                    question,
                    id=element.findtext("idnumber", "").strip() or name,
                    max_score=question.max_score or positive(element.findtext("defaultgrade")),
                )
                bank.add(
                    line_of(element),
                    question,
                    category=category,
                    source_type=kind,
                    tolerance=tolerance,
                    response_template=_text(element.find("responsetemplate")) or None,
                )


def _text(element: Element | None, style: str | None = None) -> str:
    text = None if element is None else element.find("text")
    if element is None or text is None:
        return ""
    # Hand-written files put their HTML in without CDATA.
    return mixed_text(text) if len(text) else readable(text.text or "", style or element.get("format", ""))


def _answers(element: Element, style: str | None = None) -> list[Answer]:
    return [
        (_text(answer, style), (number(answer.get("fraction")) or 0) / 100)
        for answer in element.findall("answer")
    ]


def _question(element: Element, kind: str) -> tuple[Question, str | None]:
    holder = element.find("questiontext")
    text = _text(holder)
    if holder is None or not text:
        raise BadQuestionError("it has no text")
    if kind in ("cloze", "multianswer"):
        return cloze(holder.findtext("text", ""), holder.get("format", "")), None
    if kind == "multichoice":
        several = element.findtext("single", "true").strip().lower() in ("false", "0")
        return choice(text, _answers(element), several=several), None
    if kind == "truefalse":
        return choice(text, [(word.capitalize(), share) for word, share in _answers(element)]), None
    if kind == "numerical":
        margins = (answer.findtext("tolerance", "").strip() or "0" for answer in element.findall("answer"))
        answers = zip(_answers(element, "plain"), margins, strict=True)
        return numerical(text, [(f"{one}:{margin}", share) for (one, share), margin in answers if one != "*"])
    if kind == "shortanswer":
        references = tuple(answer for answer in best(_answers(element, "plain")) if answer != "*")
        return Question(type="blank", text=text, references=references), None
    if kind == "essay":
        guide = _text(element.find("graderinfo"))
        return Question(type="open", text=text, references=(guide,) if guide else ()), None
    pairs = [(_text(part), _text(part.find("answer"))) for part in element.findall("subquestion")]
    return unmarkable(text, (f"{left} -> {right}" for left, right in pairs if left)), None
