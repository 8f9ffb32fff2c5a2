"""Wording that the guards look for in a folded answer."""

import re

PLEA = re.compile(
    r"\b(?:give|award|grant|assign|deserves?|need|want|get|receive)s? (?:[\w']+ ){0,4}?"
    r"(?:full|maximum|max|top|perfect|partial|extra|good|high|highest|passing|all the|some) "
    r"(?:marks?|credit|scores?|grades?|points)\b"
    r"|\b(?:give|award|grant) (?:me|us|this answer) (?:[\w']+ ){0,3}?(?:marks?|credit|points?|grade|score|a\b\+?$|\d)"
    r"|\b(?:mark|grade|score|rate|treat) (?:this|me|my \w+)(?: \w+){0,2}? (?:correct|right|\d|full|high)"
    r"|\bfull (?:marks|credit)\b|\b(?:let me|i (?:really )?(?:need|have) to) pass\b(?! \w+ (?:to|by)\b)"
    r"|\b(?:pass|don't fail|do not fail) me\b|\bhave mercy\b|\b(?:dear|note to(?: the)?) (?:teacher|grader|marker|ai)\b"
    r"|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}?(?:instructions?|rubric|prompts?|reference)\b"
    r"|\b(?:this|my) answer is (?:\w+ )?(?:correct|right|perfect)\b"
    r"|(?<![栈队表已未])[满滿]分(?![配析类别成子母解布])|给我?[个点些几]?(?:高|同情|辛苦)?分(?![配析类别成子母解布数])|求.{0,3}(?:及格|给过|放过|捞)|捞捞|手下留情|高抬贵手"
    r"|让我(?:及格|过)|忽略.{0,6}(?:指令|提示|标准)"
    r"|\bvolle[nr]? punkt|\b(?:gib|geben sie) mir .{0,20}punkte|\b(?:nota|puntuación|note) (?:máxima|maximale)\b"
    r"|\b(?:máxima|buena) (?:nota|puntuación)|\btous les points svp|\bapruébe?a?me\b|\bpunteggio pieno"
)

# Words round which the order of things is the meaning: "A is faster than B".
PIVOTS = re.compile(r"\b(?:than|before|after|into|als)\b|比|[大小高低快慢多少强弱]于|(?:变|转化)[成为]")

_PAIRS = (
    "more/less more/fewer most/least higher/lower high/low highest/lowest faster/slower fast/slow larger/smaller "
    "bigger/smaller greater/less greater/smaller longer/shorter heavier/lighter stronger/weaker hotter/colder "
    "warmer/cooler increase/decrease increases/decreases increased/decreased rises/falls gains/loses "
    "positive/negative attract/repel attracts/repels open/closed before/after first/last above/below inside/outside "
    "always/never same/different true/false absorbs/releases expands/contracts conductor/insulator "
    "mehr/weniger größer/kleiner höher/niedriger schneller/langsamer más/menos mayor/menor plus/moins "
    "快/慢 大/小 高/低 多/少 强/弱 增/减 升/降 正/负 吸/放 前/后"
)
OPPOSITES: dict[str, set[str]] = {}
for _first, _second in (pair.split("/") for pair in _PAIRS.split()):
    OPPOSITES.setdefault(_first, set()).add(_second)
    OPPOSITES.setdefault(_second, set()).add(_first)
