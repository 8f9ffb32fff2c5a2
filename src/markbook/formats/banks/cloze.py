"""Moodle's embedded answers: gaps written in the text as `{1:SHORTANSWER:=Paris~%50%Lyon}`."""

import html
import re
from dataclasses import replace

from markbook.formats.banks.bank import GAP, Answer, BadQuestionError, best, choice, number, unmarkable
from markbook.formats.banks.markup import readable
from markbook.formats.banks.numerical import numerical
from markbook.tables.questions import Question

_GAP = re.compile(
    r"\{(\d{0,4}):(NUMERICAL|NM|SHORTANSWER|SAC?|MWC?|MULTICHOICE|MULTIRESPONSE|M[CR][VH]?S?)(?:_[A-Z]{1,2})?"
    r"(?::((?:\\.|(?!\{\d{0,4}:[A-Z])[^\\}]){0,20000}+))?\}",
    re.DOTALL,
)
_SHARE = re.compile(r"=|%(-?\d{1,3}(?:[.,]\d+)?)%|")


def cloze(markup: str, style: str) -> Question:
    text = readable(_GAP.sub(GAP, markup), style)
    gaps = list(_GAP.finditer(markup))
    if not gaps:
        raise BadQuestionError("a cloze question needs at least one gap")
    parts = [_part(text, gap[2], _answers(gap[3] or "", style)) for gap in gaps]
    question = parts[0] if len(parts) == 1 else unmarkable(text, (part.references[0] for part in parts))
    return replace(question, max_score=float(sum(int(gap[1] or 1) for gap in gaps)) or None)


def _answers(body: str, style: str) -> list[Answer]:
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


def _part(text: str, kind: str, answers: list[Answer]) -> Question:
    several = kind.startswith(("MULTIRESPONSE", "MR"))
    if not any(wording and (share >= 1 or (several and share > 0)) for wording, share in answers):
        raise BadQuestionError("a gap has no answer that earns full marks")
    if kind in ("NUMERICAL", "NM"):
        return numerical(text, answers)[0]
    if kind.startswith(("S", "MW")):
        return Question(type="blank", text=text, references=best(answers))
    return choice(text, answers, several=several)
