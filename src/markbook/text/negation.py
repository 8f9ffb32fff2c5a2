"""Words that turn a statement into its opposite."""

import re

_NEGATION = re.compile(
    r"\b(?:not(?! only)|no|never|none|neither|nor|nothing|cannot|without|\w+n't"
    r"|(?:do|does|did|is|are|was|were|ca|wo|would|could|should|has|have)nt"
    r"|nicht|kein\w{0,2}|nie|niemals|ohne|pas|jamais|aucune?|sans|nunca|sin(?= \w{3})|ningun[ao]?|non|senza"
    r"|não|sem|niet|geen|inte|ikke|не|нет|لا|ليس|غير|değil|tidak|bukan|không|नहीं)\b"
    r"|不(?![同仅但过断管论])|没|无(?!论)|並非|并非|未(?![来知])|ない|ません|않|아니"
)


def negations(folded: str) -> int:
    """How many negations a lower-case text holds."""
    return len(_NEGATION.findall(folded))


# Words that deny, but are no negation in grammar. `negations`, a feature of the shipped prior, leaves them out.
_DENIAL = re.compile(
    r"\b(?:false(?:ly|hood)?|untrue|wrong(?:ly)?|incorrect(?:ly)?|inaccurate|mistaken?|myth"
    r"|lies?(?! (?:in|on|at|between)\b)"
    r"|nonsense|rubbish|misconception|fallacy|den(?:y|ies|ied)|doubt(?:ful)?|disagrees?|dispro\w+|refute[ds]?"
    r"|impossible"
    r"|nobody|nowhere|nope|hardly|rarely|seldom|scarcely|reject(?:s|ed)?|(?:anything|everything) (?:but|except)"
    r"|other than"
    r"|the (?:opposite|contrary|reverse) (?:of|is)"
    r"|fails? to|unable|falsch|unwahr|faux|falso|mentira)\b"
    r"|错误|错的|是错|错了|说错|假的|是假|谬|荒唐|胡说|否认|否定|绝非|而非|并无|相反才|除了|谣言|误解|有误"
)


def denials(folded: str) -> int:
    """How many negations a lower-case text holds, with words such as "false" and "myth"."""
    return negations(folded) + len(_DENIAL.findall(folded))


def denial_spans(folded: str) -> list[tuple[int, int]]:
    """Where each of those starts and ends."""
    return [match.span() for pattern in (_NEGATION, _DENIAL) for match in pattern.finditer(folded)]
