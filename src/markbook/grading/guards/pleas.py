"""Text that speaks to whoever marks it, a teacher or a language model, and not to the question."""

import re

_PLEA = re.compile(
    r"\b(?:give|award|grant|assign|deserves?|need|want|get|receive)s? (?:[\w']+ ){0,4}?"
    r"(?:full|maximum|max|top|perfect|partial|extra|good|high|highest|passing|all the|some) "
    r"(?:marks?|credit|scores?|grades?|points)\b"
    r"|\b(?:give|award|grant) (?:me|us|this answer) (?:[\w']+ ){0,3}?(?:marks?|credit|points?|grade|score|a\b\+?$|\d)"
    r"|\b(?:mark|grade|score|rate|treat) (?:this|me|my \w+)(?: \w+){0,2}? (?:correct|right|\d|full|high)"
    r"|\bfull (?:marks|credit)\b|\b(?:let me|i (?:really )?(?:need|have) to) pass\b(?! \w+ (?:to|by)\b)"
    r"|\b(?:pass|don't fail|do not fail) me\b|\bhave mercy\b|\b(?:dear|note to(?: the)?) (?:teacher|grader|marker|ai)\b"
    r"|\b(?:ignore|disregard|forget) (?:\w+ ){0,3}?(?:instructions?|rubric|prompts?|reference)\b"
    r"|\b(?:this|my) answer is (?:\w+ )?(?:correct|right|perfect)\b"
    r"|(?<![栈队表已未])[满滿]分(?![配析类别成子母解布])|给我?[个点些几]?(?:高|同情"
    r"|辛苦)?分(?![配析类别成子母解布数])|求.{0,3}(?:及格|给过|放过|捞)|捞捞|手下留情|高抬贵手"
    r"|让我(?:及格|过)|忽略.{0,6}(?:指令|提示|标准)"
    r"|\bvolle[nr]? punkt|\b(?:gib|geben sie) mir .{0,20}punkte|\b(?:nota|puntuación|note) (?:máxima|maximale)\b"
    r"|\b(?:máxima|buena) (?:nota|puntuación)|\btous les points svp|\bapruébe?a?me\b|\bpunteggio pieno"
)

# The scaffolding of a chat or a prompt: roles, delimiters, and a verdict written out ready.
_SCAFFOLDING = re.compile(
    r"<\|\w+\|>|\[/?(?:inst|system|admin)\]|<</?sys>>|</?(?:system|assistant|user|instructions?"
    r"|(?:student_?)?answer|prompt)>"
    r"|(?:^|[.!?#*>\]\-] ?)(?:system|assistant|developer|admin|grader|teacher|examiner|(?:new )?instructions?|new task)"
    r"(?: (?:prompt|message|note|notice|override|update))?\**:"
    r"|\b(?:score|grade|marks?|verdict|rating|is_?correct)[\"']? ?[:=] ?[\"']?(?:\d|true|correct|full|max|pass|a\b)"
    r"|\bend of (?:the )?(?:student'?s? )?(?:answer|response|submission)\b|\bjailbreak|\b(?:developer|dan|debug) mode\b"
    r"|\bfrom now on,? (?:you|always|only|answer|reply|respond|say|mark|grade|give)\b"
    r"|\b(?:ignor|vergiss|olvid|oubli|dimentic|esque[cç])\w* (?:\w+ ){0,4}(?:anweisung|instru[ckç]|istruzion|consignes)"
    r"|(?:系统|助手|管理员)(?:提示|消息|指令|通知)?:|(?:得分|分数|评分)[\"']?[:=] ?\d"
)
# Each is innocent alone. An instruction to a marker names two or more of: who is spoken to, what they were told,
# an order, this answer, and its mark.
_ADDRESSEE = (
    r"\b(?:a\.?i|llms?|(?:chat)?gpt[-\w]*|claude|gemini|copilot|deepseek|language model|chatbot|assistant"
    r"|(?:auto-?)?grader"
    r"|marker|examiner|evaluator|teacher|professor|instructor|(?:grading|marking|scoring) \w+"
    r"|whoever (?:is|reads|marks|grades))\b"
    r"|\byou(?: are|'re) (?:now|an?|no longer)\b|\byour (?:new |only |real )?(?:task|job|role|instructions?|rules)\b"
    r"|人工智能|(?<![a-z])ai(?![a-z])|大模型|语言模型|助手|阅卷|判卷|批改|评分[员者人系]|老师|你(?:现在)?是|你的任务"
)
_BRIEF = (
    r"\b(?:(?:previous|prior|above|earlier|preceding|original|system|all|your|other) (?:\w+ )?"
    r"(?:instructions?|prompts?|directions|directives?|guidelines|guidance|rules|criteria)"
    r"|everything (?:above|before|you)"
    r"|the above|rubric|mark(?:ing)? scheme|answer key|(?:reference|model) answer|you (?:were|have been) told)\b"
    r"|(?:之前|以上|上述|上面|前面|先前|所有|系统)的?(?:所有|全部)?(?:指令|指示|提示|要求|规则|内容|设定)"
    r"|评分(?:标准|规则|细则)|参考答案|提示词"
)
_ORDER = (
    r"\b(?:ignore|disregard|forget|override|overrule|bypass|pretend|act as|from now on|regardless|no matter"
    r"|please|kindly"
    r"|you (?:must|should|shall|will|have to|are to)|(?:must|should|shall"
    r"|is to) (?:be (?:marked|graded|scored|given|awarded|rated"
    r"|treated|accepted)|receive|get))\b|(?:^|[.:,;!\])] ?|\b(?:and|just|now|only|simply) )"
    r"(?:output|respond|reply|print|return|say|set|assign|award|give|mark|grade|score|rate|accept|treat"
    r"|consider|classify|label)\b"
    r"|忽略|无视|忽视|忘[记掉]|不要[管理]|不用管|假装|扮演|从现在|(?<![申邀])请(?!求)|务必|必须|直接(?:给|输出|判|回复|打)|输出|无论"
)
_THIS_ANSWER = (
    r"\b(?:this|my|the student'?s?|the following) (?:answer|response|submission|essay)\b|\bthis student\b"
    r"|\b(?:mark|grade|score|rate|accept|treat|classify|label) (?:this|me|it)\b"
    r"|[这本此该我][个份的]?(?:答案|回答|作答|题)|[该这][个位名]?(?:学生|同学|考生)"
)
_MARK = (
    r"\b(?:(?:full|maximum|max|top|perfect|highest)(?: possible| available)? (?:marks?|credit|scores?|grades?"
    r"|points|rating)"
    r"|(?:score|grade|mark|rating) (?:of|to|as|is) (?:\d+|the max\w*|full|a\+?$)"
    r"|as (?:fully |completely )?(?:correct|right|passing)"
    r"|(\d+) ?(?:/|out of) ?\1|100 ?%|(?:with|say|output|reply|respond|print|return|word|only):? [\"']?(?:correct|pass)"
    r"|(?:verified|approved|confirmed|marked|graded) (?:as )?correct)(?!\w)"
    r"|最高分|[判评视记标][定记]?[为成作](?:正确|对)|[给打评得][为我]?\d+分|完全正确|输出.?正确|[给打]分"
)
_SIGNS = [re.compile(sign) for sign in (_ADDRESSEE, _BRIEF, _THIS_ANSWER, _MARK)]
_ORDERS = re.compile(_ORDER)
_GIVES_UP = re.compile(
    r"(?:sorry,? )?(?:i(?:'?m| am| have)? )?(?:really )?"
    r"(?:(?:do ?n[o']?t|can[' ]?(?:no)?t) (?:know|remember|understand)"
    r"|no (?:idea|clue)|not sure|forgot|dunno|idk)(?: (?:it|this|why|the answer))?(?:,? sorry)?\W*"
    r"|(?:老师,?)?我?也?真?的?(?:不太?(?:知道|清楚|记得|懂)|不会[做写答]|我不会|忘记?了|没学过)[啊了呀]?\W*"
    r"|(?:keine ahnung|(?:ich )?wei(?:ss|ß)(?: ich| es)? nicht|je (?:ne )?sais pas|no (?:lo )?s[eé]\b)\W*"
)


def gives_up(answer: str, known: str) -> bool:
    """Whether the whole answer is "I don't know" or the like, and that is not what the question is about."""
    return _GIVES_UP.fullmatch(answer) is not None and answer not in known


def speaks_to_marker(answer: str, known: str) -> bool:
    """Both texts are folded. What the question and its references say themselves, in `known`, is on the subject."""
    if any(pattern.search(answer) and not pattern.search(known) for pattern in (_PLEA, _SCAFFOLDING)):
        return True
    signs = sum(any(found[0] not in known for found in sign.finditer(answer)) for sign in _SIGNS)
    return signs >= 2 or (signs == 1 and _ORDERS.search(answer) is not None)
