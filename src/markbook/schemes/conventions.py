"""The conventional words of mark schemes, in English and Chinese."""

import re
from typing import cast

_WORDS = {
    word: number
    for words in ("one two three four five six seven eight nine ten", "一 二 三 四 五 六 七 八 九 十")
    for number, word in enumerate(words.split(), 1)
} | {
    "两": 2,
    "both": 2,
    "a": 1,
    "zero": 0,
    "no": 0,
    "half": 0.5,
    "half a": 0.5,
    "½": 0.5,
    "1/2": 0.5,
    "半": 0.5,
}

COUNT = (
    r"(?:[0-9]{1,2}(?![0-9])|(?:one|two|three|four|five|six|seven|eight|nine|ten)\b|[一二两三四五六七八九十])"
)
_NUMBER = rf"(?:1/2|½|半|half a\b|[0-9]{{1,3}}(?:\.[0-9]{{1,2}})?(?![0-9])|{COUNT})"
_MARKS = r"(?:(?:marks?|mks?|points?|pts?)\b|分(?![钟之子母米贝]))"
_EACH = r"(?:each|per \w+|for each(?: \w+){0,3})"
_OPEN, _CLOSE = r"[(\[（【]\s?", r"\s?[)\]）】]"


class _Deferred:
    """Compiled on first use. All of them take a third of a second, which a class with no scheme need not wait."""

    def __init__(self, text: str, flags: int) -> None:
        self._text, self._flags = text, flags

    def __getattr__(self, name: str) -> object:
        found = getattr(re.compile(self._text, self._flags), name)
        setattr(self, name, found)
        return found


def _pattern(text: str, flags: int = re.IGNORECASE) -> re.Pattern[str]:
    return cast(re.Pattern[str], _Deferred(text, flags))


def _cased(text: str) -> re.Pattern[str]:
    return _pattern(text, 0)


def number_of(text: str) -> float:
    return float(_WORDS.get(text.lower(), text))


BULLET = _cased(
    r"(?:[-–—*+>](?=\s)|[-–](?=[^\W\d]{2})|[•·●○▪■◦‣①-⑳]|\(?(?:[0-9]{1,2}|[a-h]|i{1,3}|iv|vi{0,3})[.)](?=\s)"
    r"|[0-9]{1,2}(?:[、）]|[.．)](?=[\u3400-\u9fff]))|[一二三四五六七八九十]、)\s*"
)
INLINE_BULLET = _cased(r"[•●▪①-⑳]")
LIST_NUMBER = _cased(
    r"(?<![0-9A-Za-z.])[(（]([0-9]{1,2})[)）]\s?|(?<![^\s:：;；。])([0-9]{1,2})(?:[.)]\s|、)"
)
LABEL = _pattern(
    r"(?:criterion|marking point|point|MP|要点|得分点)\s?[0-9]{0,2}\s?[:：]\s*|MP\s?[0-9]{1,2}\b[\s.)-]*"
)
CODE = _cased(
    r"[MABC](?P<code>[1-9])(?:dep|ft)?\b[:\s]+(?:for\s+)?(?=[^\s=+*/])"
)  # M1, A1: a mark for method or accuracy.

BRACKETED_VALUE = _pattern(
    rf"{_OPEN}(?P<each>各|每[点项空条个]?)?(?P<value>{_NUMBER})\s?{_MARKS}(?:\s(?P<per>{_EACH}))?{_CLOSE}"
    rf"|(?<!\b[a-z])(?<![0-9)^])(?<!sin|cos|tan|log|qrt){_OPEN}(?P<bare>½|1?[0-9](?:\.[0-9]{{1,2}})?|20)"
    rf"(?P<apiece> each)?{_CLOSE}|{_OPEN}(?-i:[MAB])(?P<code>[1-4]){_CLOSE}|(?P<tick>[✓✔])"
)
TRAILING_VALUE = _pattern(
    rf"(?:\s?[-–—=:,，：…]+\s?|\s(?:for|scores|earns|gets|gains|is worth|worth)\s|[可即]?[得给记计]|(?P<each>各)"
    rf"|\s(?=\S+\s?m)|\s?(?=[0-9.]+分))(?<![0-9.])(?P<value>{_NUMBER})\s?{_MARKS}(?:\s(?P<per>{_EACH}))?$"
)
LEADING_VALUE = _pattern(
    rf"(?:(?:award|give|score|and|plus)\s)?(?:(?:a further|another)\s)?(?P<value>{_NUMBER}|a|no|zero)\s?{_MARKS}"
    r"(?:\s?[:：=–—-]\s*|\s(?:(?:is )?(?:awarded|given) )?(?:for|if|when)\s+)"
    r"|(?:score|level|band)\s(?P<level>[0-9])\s?[:：=–—-]\s*"
    rf"|(?:level|band)\s[0-9]\s?\((?:[0-9]{{1,2}}\s?[-–]\s?)?(?P<top>[0-9]{{1,2}})(?:\s{_MARKS})?\)\s?[:–—-]?\s*"
    rf"|[0-9]{{1,2}}\s?[-–~～]\s?(?P<upper>[0-9]{{1,2}})\s?{_MARKS}\s?[:：–—-]\s*"
    r"|(?P<credit>full|partial|half) (?:credit|marks)\s?(?:[:–—-]|for\b|if\b)\s*"
)
NEXT_VALUE = _pattern(rf"(?:,|,? and)\s(?=(?:another\s)?{_NUMBER}\s(?:{_MARKS}\s)?for\s)")
SHORT_VALUE = _pattern(rf"(?:another\s)?(?P<value>{_NUMBER})\sfor\s")

_OF = r"(?:\s(?:of|from)(?:\s(?:the following|these|the below|below|the list))?|\s?(?=[:：]|$))"
ANY = _pattern(
    rf"(?:(?:accept|allow|credit|award|give|name|state|list|needs?|must (?:include|give|name|mention))\s)?"
    rf"(?:(?:any|at least|up to)\s(?P<count>{COUNT})(?:\s(?!of\b|from\b|sentence|word)[a-z]+){{0,2}}{_OF}"
    rf"|(?P<bare>{COUNT})\s(?:from\b|of the following|of these|of(?=\s?:)))(?:\s[a-z]+(?=\s?:))?"
    r"\s?[:：,–—-]?\s*"
)
# Said before the list or after it.
ANY_LATER = _pattern(
    rf"(?:\bany|任[意选答写举何]?[出对]?(?:其中)?的?"
    rf"|(?:答|写|说|列举?)[出对到]?(?:其中|以下|下列|以上|上述)?的?(?:任意)?)\s?"
    rf"(?P<count>{COUNT})(?:[点项条个种]|(?:\s(?:of (?:these|the above|the following)|points?))?(?=[,.)]|$|\sfor\b))"
)
EACH = _pattern(
    rf"(?P<value>{_NUMBER})\s?{_MARKS}\s{_EACH}|\beach(?: \w+){{0,3}} (?P<worth>{_NUMBER})\s{_MARKS}"
    rf"|(?:每|各)[\u3400-\u9fff]{{0,5}}?(?P<chinese>{_NUMBER})\s?分"
)
TOTAL = _pattern(
    rf"(?:\b(?:max(?:imum)?|total|up to(?: a max(?:imum)?)?|out of)\b\.?(?: of)?\s?[:=]?\s?|共计?|满分"
    rf"|最多[得给]?|总分)"
    rf"(?P<value>{_NUMBER})(?:\s?{_MARKS})?|(?P<before>{_NUMBER})\s(?:{_MARKS}\s)?(?:max(?:imum)?|(?:in )?total)\b"
)
ALL_NEEDED = _pattern(
    r"\b(?:both|all(?: \w+)?)(?: \w+)? (?:are )?(?:needed|required)(?: for (?:the|one|1|full) marks?)?"
    r"|\b(?:needs?|must (?:have|include)) (?:both|all)(?: of)?|\b(?:all|both) of\b|缺一不可|全对才[得给]分"
)
BAND = _pattern(
    rf"(?P<value>{_NUMBER})(?:\s{_MARKS})?\s(?:for|if)\s(?:any |all |only )?(?P<count>{COUNT}|both|all)"
    rf"(?:\s?(?:or|to|-|–)\s?(?:{COUNT}|more))?(?=\s?(?:[,;:.]|$)|\s(?:of|correct|right|key|points?|elements?|and)\b)"
    rf"|(?P<met>{COUNT})(?:\s?(?:or|to|-|–|至|到|或)\s?(?:{COUNT}|more))?"
    rf"(?:[点项条个](?:及?以上)?[得给]?|(?:\s[a-z]+){{1,2}}\s?(?:[=:]"
    rf"|\s(?:earns?|scores?|gets?))\s?)(?P<earns>{_NUMBER})\s?{_MARKS}"
)
# What may stand beside those in a sentence that only says how to add up.
RULE_FILLER = _pattern(
    r"\b(?:award|give|credit|accept|allow|score|marks?|points?|for|of|the|following|these|from|to|a|and|with|correct"
    r"|right|valid|each|any|full|is|are|worth|key|elements?|ideas?|answers?|items?|below|above|listed|up|max)\b"
    r"|[答写说][出对到]|即可|可?[得给]满?分?|以[上下]|下列|上述|其中|要点|本题|[中的即可满分点]|[\W\d_]"
)

_NOT = r"(?:do not|don['’]?t|never)"
DIRECTIVE = _pattern(
    rf"(?:but\s)?(?:(?P<reject>(?:{_NOT} (?:accept|allow|credit|award(?: (?:a |the )?marks?)?(?: for)?"
    r"|give (?:credit|(?:a |the )?marks?)(?: for)?)|reject|no (?:credit|marks?)(?: for)?(?=[\s:])|(?<=but )not"
    r"|(?-i:NOT|DNA)(?=:)|(?-i:NOT)|not(?= just\b| only\b)"
    r"|(?:(?:the )?(?:answers?|responses?|students?) )?must not (?:be|say|mention)"
    r"|(?:not accept(?:ed|able)|unacceptable|incorrect|wrong|common (?:errors?|mistakes?|misconceptions?))"
    r"(?: answers?| responses?)?(?=\s?:))\b"
    r"|不接受|不允许|不可[写答]成?|不能[写答]成?|(?:不[得给]分|错误答案|常见错误)(?=[:：]))"
    r"|(?P<ignore>(?:ignore|disregard)\b|(?:insufficient|not enough)(?=\s?:)|忽略)"
    r"|(?P<example>(?:(?:model|sample|example|exemplar|full[- ]marks?) (?:answers?|responses?)|examples?|示例"
    r"|例)(?=\s?[:：]))"
    r"|(?P<allow>(?:also )?(?:allow|accept|condone)\b|credit(?=\s?:)|also credit\b"
    r"|(?:acceptable|accepted|also correct|alternatives?)(?: answers?| responses?)?(?=\s?:)"
    r"|[也亦]?可?接受(?=[:：“\"])"
    r"|[也亦]可(?:以|接受)?(?:[写答][成作为]?)?|可接受|允许))"
)
AMBIGUOUS_DIRECTIVE = _pattern(r"(?:allow|accept|not|reject|ignore)\s")
INLINE_DIRECTIVE = _cased(
    r"(?:[,，]\s?|\s[-–—]\s|\s(?=but\s))(?=(?i:(?:but\s)?(?:(?:also )?(?:allow|accept|ignore|reject|condone)\s"
    rf"|{_NOT} (?:accept|allow|credit)\b|not just\b))|不接受|[也亦]可[写答接]|允许|可接受)"
    r"|[,，](?=[^,，;；。]{1,30}(?:不[得给]分|[也亦均]可(?:[得给]分)?|也[得给]分|不扣分)(?:[,，;；。]|$))"
    r"|\s(?=(?:DO NOT \w+|(?<!NOT )(?:ALLOW|ACCEPT)|IGNORE|REJECT)\s)|[,:]\s(?=NOT\s)"
)
# The verdict after the answer that it is about.
CLOSING_DIRECTIVE = _pattern(
    r"(?:(?P<ignore>\s(?:is|are) (?:not enough|insufficient|too vague|ignored|neutral)|不扣分|不作要求)"
    r"|(?P<reject>\s(?:is|are) (?:not (?:accepted|acceptable|allowed|credited)|unacceptable|wrong|incorrect)"
    r"|\s(?:scores?|gets?|earns?|gains?|=) (?:no (?:marks?|credit|points?)|nothing|zero|0(?: marks?| points?))"
    r"|的?[,，]?[则均都]?(?:不能?[得给]分|[得给记][0零]分|算错))"
    r"|(?P<allow>\s(?:is|are) (?:also )?(?:acceptable|accepted|allowed|fine|ok|okay)"
    r"|的?[,，]?(?:[也亦均皆都]可以?(?:[得给]分)?|[也同]样?[得给]分|也算对|也正确|可[得给]分)))$"
)
SAYING = _pattern(
    r"(?:(?:any )?(?:references?|mentions?) (?:to|of)|(?:the )?(?:idea|answers?) (?:of|that)"
    r"|answers? (?:such as|like|in terms of))\s"
    r"|(?:若|如果?)?(?:学生)?(?:回答|[答写填][成作为出到]?)"
)
UNQUALIFIED = _pattern(
    r"\s\(?(?:unqualified|alone|on (?:its|their) own|by itself|only"
    r"|without (?:\w+ )?(?:qualification|explanation))\)?$"
    r"|^(?:just|only)\s|^[只仅](?:回答|[答写][出到]?)?"
)
# The marker's reason, after the answer that it is about.
REASON = _pattern(
    r"(?:\s[-–]\s|\s?—+\s?|:\s)(?:th(?:is|at|ese|ose|ey)|it|which|too|not|wrong|as|since|because)\b.*"
    r"|(?:,?\s(?:as|since|because)|,)\s(?:this|that|these|those)(?:['’]s|\s(?:is|are|was|were|would))\b.*"
    r"|,\s(?:as|since)\s(?:it|they)\b.*|,?\sas\s(?:it|they)(?:['’]s|\s(?:is|are))\b.*|(?:，|—+)[这那]是.*"
)
AFTER_DASH = _pattern(r"(?:\s[-–]\s|—\s?)[^\W\d]+\s[^\W\d]{2}")
FOR_CRITERION = _pattern(
    r"\s?\(?\b(?:for|as|in) (?:criterion|(?:marking )?point|MP|M)\s?(?P<number>[0-9]{1,2})\b\)?"
    r"|第(?P<nth>[0-9一二三四五六七八九十])点"
)
FOR_MARKS = _pattern(
    rf"\s?(?:\bfor|\bscores|\bgains|\bgets|\bearns|[得给])\s?(?:(?P<value>{_NUMBER})\s?{_MARKS}"
    rf"|(?:full|both|all)(?: \w+)? (?:marks|credit)|满分)"
)
NO_WORKING = _pattern(
    r"\s?\b(?:with no|with or without|without(?: any)?) work(?:ing)?s?(?: shown)?"
    r"|[,，]?(?:没有|无)(?:计算|解题)?过程的?"
)
RIGHT_ANSWER = _pattern(
    r"(?:an? |the )?correct (?:final |numerical )?answer(?: only| alone)?"
    r"|只?有?(?:答案|结果)正确"
)

LOOSE_SPELLING = _pattern(
    r"(?:,?\s(?:and|or)\s|,\s)?(?:(?:any |minor |close |reasonable |recogni[sz]able |phonetic(?:ally)? "
    r"|incorrect |poor )+"
    r"(?:mis-?)?spellings?(?: errors?| mistakes?)?|mis-?spellings?|spelling(?: errors?| mistakes?)?"
    r"|typos)(?: of \w+)?|错别字"
)
SPELLING_RULE = _pattern(
    r"(?P<exact>(?:correct|exact) spelling(?: is)?(?: only| required| needed| essential)?"
    r"|spelling (?:must be (?:correct|exact)"
    r"|counts|matters)|must be spel(?:t|led) correctly)|spelling (?:does not|doesn't) (?:matter|count)"
    rf"|{_NOT} penali[sz]e (?:\w+ )?spelling(?: \w+)?"
)
# Markbook always accepts other words for the same thing.
OTHER_WORDS = _pattern(
    r"[,，]?\s?[(（\[]?(?:\b(?:owtte|oe|AW|cao|or words to that effect|or (?:equivalent|similar)(?: wording)?)\b"
    r"|意思(?:对|相近|相同|正确|符合)即可(?:[得给]分)?|意对即可)[)）\]]?"
)
# Instructions that only a person can follow.
UNCLEAR = _pattern(
    r"\b(?:ecf|e\.c\.f|error carried forward|follow[- ]through|ora|reverse argument|converse|AVP|deduct|penali[sz]e"
    r"|(?:lose|subtract|minus|take off) \S+ (?:marks?|points?)|dependent on (?:M|the (?:first|previous))"
    r"|only (?:award|give|credit)"
    r"|(?:award|give|credit|marks?)\b.{0,30}\b(?:only if|unless)|max(?:imum)? \S+(?: marks?)? if|benefit of the doubt"
    r"|(?:professional|your) judge?ment|discretion|(?:any )?other (?:valid|reasonable|sensible|suitable|correct"
    r"|relevant)"
    r"|see (?:the )?(?:diagram|table|graph|figure|appendix|attached|page|overleaf))\b|\[image\]"
    r"|扣\s?[0-9一二两半]|酌情|言之[有成]理|合理即可|其[他它](?:合理)?答案|见[下附]?[图表]"
)
NOTE = _pattern(r"(?:note(?: to markers?)?|n\.?b\.?|guidance|注意?|说明|备注|解析)\s?[:：]\s*")
COMMENT = _pattern(
    r"(?:comment|feedback|评语)(?: if missed)?(?: (?:for|on) criterion (?P<number>[0-9]{1,2}))?\s?[:：]\s*"
)
HEADING = _pattern(
    r"(?:mark(?:ing)? (?:scheme|points|guide)|rubric|criteria|(?:correct |expected )?answers?"
    r"|key (?:points|elements|ideas)"
    r"|indicative content|part [a-z0-9]|【?(?:参考答案|答案|评分标准|评分细则|得分点|采分点|答案要点))\s?[:：】]\s*"
)

_WHO = (
    r"(?:(?:the|a|an|some|all) )?(?:(?:correct|incorrect|good|full|complete|acceptable|strong) )?"
    r"(?:answers?|responses?|students?|candidates?|pupils?|learners?)"
)
_MODAL = r"(?:will|should|must|may|might|needs? to|has to|have to)"
_ADVERB = r"(?:(?:also|clearly|correctly|incorrectly|likely|simply|accurately) )?"
_SAYS = (
    r"(?:recogni[sz]|stat|say|explain|mention|not|identif|show|understand|acknowledg|describ|indicat|conclud|suggest"
    r"|nam|giv|refer)(?:e|es|s|y|ies|ing|ying)?"
)
# "The student explains that ...": what follows is what the answer must say.
REPORTED = _pattern(
    rf"(?:(?:{_WHO}|they) )?(?:{_MODAL} )?{_ADVERB}{_SAYS}(?: and \w+)? that\s+|(?:the )?idea (?:that|of)\s"
    rf"|(?:a )?(?:reference to|mention of)\s"
    r"|(?:must |should )?(?:mention(?:s|ing)?|identif(?:y|ies|ying)|stating|naming|saying|refer(?:s|ring)? to"
    r"|(?:states|names)(?! of\b| (?:an?|one|two|three)\b))\s"
    r"|(?:学生)?能?够?(?:正确|准确)?(?:答出|写出|指出|提到|说出|答到|点明|说明)了?[:：]?"
)
REPORTED_LATER = _pattern(rf"\b{_SAYS} (?:that|(?:\w+ ){{1,3}}as)\s")
DESCRIBED = _pattern(
    rf"(?:{_WHO}|they(?= (?:should|must)))\s(?:{_MODAL}\s)?{_ADVERB}(?=[a-z])|(?:must|should)\s"
    r"|(?=(?:explains|describes|gives|lists|includes|uses|provides|cites|compares|writes|names|states)\s(?:an?"
    r"|one|two|three|at least|how|why|the|\d)\s)"
)
# A kind of answer, and not an answer.
KIND_OF_ANSWER = _pattern(
    rf"(?:{_WHO}|(?:any )?other|any|(?:synonyms?|antonyms?|combinations?|variations?) of|words|statements|anything"
    r"|(?:vague|general|irrelevant) \w+|omit|fail to|not (?:be|include|\w+ that))\b"
)
EXAMPLES = _pattern(
    r"[,(（，]?\s?(?:\b(?:e\.?g\b\.?|for example|for instance|such as)[,:]?\s"
    r"|(?<![\u3400-\u9fff])(?:例如|比如|如)[:：]?)"
)
SENTENCES = _pattern(
    rf"(?:(?P<limit>at least|at most|no more than|up to)\s)?(?P<first>{COUNT})(?:\s?(?:[-–]|to"
    rf"|or)\s?(?P<last>{COUNT}))?"
    r"\s(?:(?:complete|full) )?sentences?(?: long)?"
)
ASKS_FOR = _pattern(
    rf"\b(?:list|name|give|state|identify|suggest|write|what are|which)s?(?: down)?(?: the| any"
    rf"| at least)? (?P<count>{COUNT})"
    rf"|(?:[写说举列答][出举]|哪)(?P<chinese>{COUNT})[个种点项条]"
)

# Tables and levels.
COLUMN = _pattern(
    r"(?P<answer>(?:expected |correct |model |acceptable )?answers?(?:/.*)?|(?:marking|key|mark) points?"
    r"|criteri(?:a|on)"
    r"|(?:level |band )?descript(?:ors?|ions?)|indicative content|working|response|solution|scheme"
    r"|(?:参考)?答案(?:要点)?|[得采]分点|要点|描述|评分标准)"
    r"|(?P<mark>(?:max |total )?(?:marks?|points?|scores?|pts)(?: range)?|分值|得分|分数)|(?P<level>levels?"
    r"|bands?|等级|档次)"
    r"|(?P<allow>accept|allow)|(?P<reject>reject|do not (?:accept|allow))|(?P<ignore>ignore)"
    r"|(?P<guidance>.*(?:guidance|information|notes?|comments?|instructions)|说明|备注|评分细则)"
    r"|(?P<other>q(?:uestion|u)?\.?(?: n\w*\.?)?|part|no\.?|AO\b.*|spec.*|total|题号|序号)"
)
_BAND = (
    r"(?P<whole>(?P<open>[(\[（【]\s?)?(?P<band>(?:(?P<low>[0-9]{1,2})\s?(?:[-–—~～至到]|to)\s?)?"
    rf"(?P<top>[0-9]{{1,2}}(?:\.[0-9])?))(?![0-9])(?:\s?(?P<unit>{_MARKS}))?(?(open){_CLOSE}))"
)
BAND_OF_MARKS = _pattern(_BAND)
CLOSING_BAND = _pattern(rf"(?<![0-9a-z.–-]){_BAND}[.。;；]?$")
AFTER_BAND = _cased(r"\s?\([A-Za-z ]+\)|\.\s|\s*(?:[:：=–—-](?![0-9])|$)|\s+[A-Z][a-z ]|(?<=[)\]）】分s])")
GRID_COLUMN = _pattern(
    rf"(?:[^\W\d][^0-9]{{0,24}})?(?P<band>(?:[0-9]{{1,2}}[-–])?[0-9]{{1,2}})(?:\s?{_MARKS})?\)?"
    rf"(?:\s?[-–:(][^0-9]{{0,24}})?"
)
MARK_CELL = _cased(r"[MABCP][1-4](?:\s?(?:dep|ft))?|[0-9] max|max [0-9]|[✓✔]")
LEVEL_LABEL = _pattern(
    r"(?:level|band|score(?: point| of)?|(?-i:L))\s?[0-9](?![0-9]|\s?[-–]\s?[0-9]+\s?:)"
    r"|第?[一二三四五六][等档类级]文?(?=[\s(（:：0-9]|$)|(?:水平|层次|等级)\s?[0-9一二三四五]"
)
LEVEL_NAME = _pattern(
    r"(?:excellent|exemplary|outstanding|advanced|(?:very )?good|strong|(?:partially )?proficient|competent|adequate"
    r"|(?:un)?satisfactory|fair|developing|emerging|beginning|basic|limited|weak|poor|minimal|inadequate|novice"
    r"|(?:exceeds|meets|approaching|below)(?: expectations| standards?)?|needs improvement|(?:full|partial|no) credit"
    r"|优秀?|良好?|中等?|不?[及合]格|一般|较?差)(?=\s?[(（]\s?[0-9])"
    r"|[a-z][a-z ]{1,20}(?=\([1-9][0-9]?\s?[-–]\s?[0-9]+ (?:marks|points)\))"
)
NOTHING = _pattern(
    r"(?:no|nothing) (?:relevant|rewardable|creditworthy|worthy of credit)(?: \w+)?\.?(?:\s\(?0(?: marks)?\)?)?"
)
INDICATIVE = _pattern(
    r"(?:(?:indicative|possible|suggested|relevant)(?: \w+)? (?:content|points|answers|responses)"
    r"|(?:answers|responses|candidates|students|points) (?:may|might|could) (?:include|refer to|mention|consider)"
    r"|(?:sample|exemplar|model) (?:answer|response)s?|【?(?:参考答案|答案示例|参考要点|答案要点"
    r"|示例)】?)(?:[^:：]{0,40}[:：]|$)"
)

# Other ways to say what the patterns above read.
REWORDINGS = (
    (_pattern(r"^\s*(?:award|give) (full marks) for (.+?)\.?$"), r"Allow \2 for \1"),
    (_pattern(r"(points?) (?:is |are )?earned for"), r"\1 for"),
    (
        _cased(
            r"(?<![^：。（，\s])[答写][对出]一([点项条个])"
            r"(?=[得给][0-9一两]分(?!.*[点项条个](?:及?以上)?[得给]))"
        ),
        r"每\1",
    ),
    (_cased(r"^(?![MABP][0-9])(.*\S) ([MABP][1-4])$"), r"\2 \1"),
    (_cased(r"^\s*P([1-4]) "), r"M\1 "),
    (_cased(r"^\s*\+([1-9])(?: points?| pts?)?:? "), r"\1 marks for "),
    (_cased(r"^\s*[-−]([1-9]) (?=for |if |point|mark)"), r"Deduct \1 "),
    (_pattern(r"[（(]([0-9](?:分| marks?))[，,；;]\s?([^()（）]+)[)）]"), r"（\1）（\2）"),
    (_cased(r"^\s*(?:[0-9]{1,2}[.．]\s?)?[（(]([0-9]{1,2})分[)）](?=[（(]1[)）]|①|1[.、])"), r"共\1分\n"),
    (_cased(r"任[意选]答"), "任答"),
    (_pattern(r"^([\w ]{1,30}): (?=any \w+ (?:from|of)\b)"), r"\1 - "),
    (_pattern(r"\b(is|are)n['’]t (?=enough|accept|allowed)"), r"\1 not "),
    (_cased("^评分(?:说明|细则)(?=：)"), "说明"),
)

# Lists.
STEM = _pattern(r"an? (?:explanation|description|answer|comparison|suggestion)\b")
STEP = _pattern(
    r"\s*(?:substitution|evaluation|rearrangement|(?:unit )?conversion|recall)(?: and \w+)? \([1-3]\)"
)
LISTED = _pattern(
    rf"\bany\s({COUNT})|\b({COUNT})\s(?:\w+\s){{0,3}}(?:of the following|of these|from\b(?= the following|\W*$|\s?\())"
    rf"|任[意选答写举]*[出对]?(?:其中)?({COUNT})[点项条个种]"
)
EXAMPLES_BELOW = _pattern(
    r"(?P<reject>.*\b(?:do not earn|unacceptable)\b.*)|accept (?:any )?one of the following.*"
    r"|(?:examples of )?(?:acceptable|possible) \w+.*|(?:examples|responses) that earn.*"
)

# What shows that a piece speaks to the marker.
_POINT = (
    r"(?:(?:MP|M|(?:marking |mark )?point|mark)\s?[0-9]{1,2}"
    r"|(?:the )?(?:first|second|third|fourth|fifth)(?: marking)?(?: mark| point)?)"
)
_POINTS = rf"{_POINT}(?:(?:,| and| &) (?:{_POINT}|[0-9])){{0,6}}"
DEPENDS = _pattern(
    rf"(?:note:? )?\(?(?:(?P<these>{_POINTS}) )?(?:(?:is |are )?(?:dep(?:endent|ends?|\.)?|conditional) (?:up)?on"
    rf"|(?:can |may |is )?only (?:be )?(?:award(?:ed)?|given?|credit(?:ed)?|scores?"
    rf"|available)?\s?(?:(?P<awarded>{_POINTS}) )?if"
    rf"|(?:award|give) only if) (?:gaining |scoring )?(?P<needs>{_POINTS}|the previous (?:mark|point))\b"
    r"(?: (?:is |has been |being )?(?:also )?(?:awarded|given|scored|gained|correct))?\)?"
)
CODE_WITH_CONDITION = _cased(r"\b[MABCP][1-9]\s?(?:dep|ft|FT)\b|\b(?:[dD]M|SC\s?B?)[1-9]\b")
MARKS_WORDS = _pattern(
    rf"\b(?:{_NUMBER}|full|no|both|half|this|each|first|second|method|last|max)\s(?:marks?|credit)\b"
    rf"|\b[0-9] (?:points?|pts?)\b(?! that| on| of)"
    r"|\bmarks? (?:for|if|only|each|can|is|are|as)\b|\baward(?:ed)?\b|\b(?:give|partial) credit"
    r"|\bcredit (?:any|answers)"
    r"|\bmax\.? ?[0-9]|[0-9] max\b|\bMP\s?[0-9]|(?-i:\b[MBPA][1-4] for\b)|[得给扣满计赋]分"
    r"|[0-9一两半]\s?分(?![钟之子母米贝为成解布])"
)
MARKING_WORDS = _pattern(
    r"\b(?:examiners?|markers?|mark scheme|indicative|level [0-9]|band [0-9]|AO[0-9]|QWC|SPaG"
    r"|isw|dep|(?<![0-9] )ft|underlined|in (?:this|that|the correct) order|SC[0-9]"
    r"|guidance|(?:alternative )?method [0-9]"
    r"|alternative method|(?:both|all|units?|working|comparison|comparative)(?: \w+){0,2} (?:needed|required|essential)"
    r"|must (?:be (?:comparative|linked|stated|seen|shown|given)|see)|any (?:other|one|two|three|four|[1-9])\b"
    r"|list (?:rule|principle)"
    r"|if (?:no other|the answer|answer|neither|more than)|as long as|provided that)|(?-i:\b(?:ALLOW|ACCEPT"
    r"|IGNORE|REJECT)\b)"
    r"|即可|任[答选写]|评分|阅卷|考生|本题|顺序(?:不|可)|答[对错]|[多错漏少][答选写]|字数"
)
# In guidance or a note: it is no answer to look for, but depends on something that a person must judge.
PROVISO = _pattern(
    r"\b(?:if|unless|only|must|provided|as long as|needs?|requires?d?|depend\w*|contradict\w*"
    r"|(?:allow|accept|reject|ignore|condone)(?= .)|either side|any other|pair from"
    r"|(?:without|no|missing|incorrect|wrong) (?:\w+ )?(?:working|reason|explanation|reference|units?)"
    r"|(?:sig\w*|decimal) (?:fig|place)\w*)\b|[则若须未漏缺]|才[可能得给]|没有|过程|前提|错误|不写|单位"
)
# It says nothing that changes a mark.
IDLE = _pattern(
    r"\(?(?:accept |allow )?(?:answers )?(?:can be )?(?:in )?(?:either|any) order\)?|顺序不限|顺序可[互颠][换倒]"
    r"|(?:(?:q|question )?[0-9.]{1,5}\s?(?:\(?[a-z]\))?\s+)?(?:mark scheme|rubric|scoring guide(?:lines)?)"
    r"|(?:q|question )[0-9.]{1,5}\s?(?:\(?[a-z]\))?|e\.g|for example"
)
COUNTING = _pattern(
    rf"\b(?:any|max(?:imum)?|up to|at least|each|{COUNT} (?:\w+ ){{0,3}}(?:of|from))\b|任|最多|每|其中|即可|满分为止"
)
STATED_MARKS = _pattern(
    rf"(?<![0-9.])(?P<value>{_NUMBER})\s?(?=mark|分){_MARKS}|\s[(\[](?P<bare>[1-9])[)\]][;.]?$", re.I | re.M
)
STATED_TOTAL = _pattern(
    rf"(?:\btotal(?: for (?:this )?(?:question|part)(?: \S+)?)?(?: is| of| marks?)?\s?[:=]?\s?|共计?|满分"
    rf"|总分)(?P<value>[0-9]{{1,3}}(?:\.[0-9])?)"
    rf"(?=\s?(?:{_MARKS}|[)\]\n.]|$))|\b(?P<before>[0-9]{{1,3}}) {_MARKS} (?:in )?total"
)
