"""Moodle XML, with its embedded answers: gaps written in the text as `{1:SHORTANSWER:=Paris~%50%Lyon}`."""

import html
import re
from dataclasses import replace
from xml.etree.ElementTree import Element

from markbook.formats import limits
from markbook.formats.banks.bank import (
    GAP,
    NO_TEXT,
    TOO_MANY,
    Answer,
    BadQuestionError,
    BankFile,
    XmlBankFormat,
    choice,
    number,
    number_as_text,
    numerical,
    positive,
    short_answer,
    unmarkable,
    within,
)
from markbook.formats.banks.markup import mixed_text, pictures, readable
from markbook.formats.banks.xml_tree import line_of
from markbook.notices import Notice
from markbook.tables import caveats
from markbook.tables.questions import Question

_GAP = re.compile(
    r"\{(\d{0,4}):((?:NUMERICAL|NM|SHORTANSWER|SAC?|MWC?|MULTICHOICE|MULTIRESPONSE|M[CR][VH]?S?)(?:_[A-Z]{1,2})?)"
    r"(?::((?:\\.|(?!\{\d{0,4}:[A-Z])[^\\}]){0,20000}+))?\}",
    re.DOTALL,
)
_SHARE = re.compile(r"=|%(-?\d{1,3}(?:[.,]\d+)?)%|")


def read(root: Element, bank: BankFile) -> None:
    bank.formats["Moodle XML"] = None
    category = None
    for element in root.findall("question"):
        kind = element.get("type", "")
        if kind == "category":
            category = element.findtext("category/text", "").strip() or None
        elif kind in ("description", "random"):
            bank.skipped += 1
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
                    pictures=pictures(element.find("questiontext")),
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
        raise BadQuestionError(NO_TEXT)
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
        question, tolerance = numerical(
            text, [(one if one == "*" else f"{one}:{margin}", share) for (one, share), margin in answers]
        )
        return _with_units(question, tolerance, element), tolerance
    if kind == "shortanswer":
        is_cased = element.findtext("usecase", "").strip().lower() in ("1", "true")
        return short_answer(text, _answers(element, "plain"), case_sensitive=is_cased), None
    if kind == "essay":
        guide = _text(element.find("graderinfo"))
        return Question(type="open", text=text, references=(guide,) if guide else (), scheme=guide), None
    pairs = [(_text(part), _text(part.find("answer"))) for part in element.findall("subquestion")]
    return unmarkable(text, (f"{left} -> {right}" for left, right in pairs if left)), None


def _with_units(question: Question, tolerance: str | None, element: Element) -> Question:
    """Each right answer again in each unit. A unit's multiplier says how many of it make one of the first."""
    units = [
        (name, factor)
        for unit in element.findall("units/unit")
        if (name := unit.findtext("unit_name", "").strip())
        and (factor := positive(unit.findtext("multiplier", "1")))
    ]
    if len(units) * len(question.references) > limits.OPTIONS:
        raise BadQuestionError(TOO_MANY)
    references = list(question.references)
    for at, reference in enumerate(question.references):
        value, _, margin = reference.partition(" ± ")
        size, width = number(value) or 0, number(margin if at else tolerance) or 0
        for name, factor in units:
            amount = within(number_as_text(size * factor), width * factor)
            references.append(
                f"{name}{amount}" if element.findtext("unitsleft", "").strip() == "1" else f"{amount} {name}"
            )
    if units and number(element.findtext("unitgradingtype")):
        question = replace(question, caveat=caveats.UNIT_PENALTY)
    return replace(question, references=tuple(dict.fromkeys(references)))


def cloze(markup: str, style: str) -> Question:
    text = readable(_GAP.sub(GAP, markup), style)
    gaps = list(_GAP.finditer(markup))
    if not gaps:
        raise BadQuestionError(Notice("no_gap", "A cloze question needs at least one gap."))
    parts = [_gap(text, gap[2], _gap_answers(gap[3] or "", style)) for gap in gaps]
    question = parts[0] if len(parts) == 1 else unmarkable(text, (part.references[0] for part in parts))
    return replace(question, max_score=float(sum(int(gap[1] or 1) for gap in gaps)) or None)


def _gap_answers(body: str, style: str) -> list[Answer]:
    answers = []
    for part in filter(str.strip, re.split(r"(?<!\\)~", body)):
        part = part.strip()
        if share := _SHARE.match(part):
            wording = re.split(r"(?<![\\&])#", part[share.end() :])[0]
            wording = readable(re.sub(r'\\([}#~/"\\])', r"\1", wording), style)
            answers.append(
                (html.unescape(wording), 1.0 if share[0] == "=" else (number(share[1]) or 0) / 100)
            )
    return answers


def _gap(text: str, kind: str, answers: list[Answer]) -> Question:
    several = kind.startswith(("MULTIRESPONSE", "MR"))
    if not any(wording and (share >= 1 or (several and share > 0)) for wording, share in answers):
        raise BadQuestionError(Notice("gap_without_answer", "A gap has no answer that earns full marks."))
    if kind in ("NUMERICAL", "NM"):
        question, tolerance = numerical(text, answers)
        first, *others = question.references
        return replace(question, references=(within(first, number(tolerance) or 0), *others))
    if kind.startswith(("S", "MW")):
        return short_answer(text, answers, case_sensitive=kind in ("SAC", "MWC", "SHORTANSWER_C"))
    return choice(text, answers, several=several)


FORMAT = XmlBankFormat(root="quiz", read=read)
