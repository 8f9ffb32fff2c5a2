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
