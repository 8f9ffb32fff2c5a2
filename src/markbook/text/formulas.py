"""Finding TeX formulas in text."""

import re

# The lengths are bounded so that an unclosed delimiter costs little. A single dollar follows the rule of
# Markdown editors: no space just inside either dollar and no digit after the second, so prices stay prices.
FORMULA = re.compile(
    r"\$\$.{1,1000}?\$\$"
    r"|\\\(.{1,1000}?\\\)"
    r"|\\\[.{1,1000}?\\\]"
    r"|(?<!\\)\$(?![\s$])[^$\n]{1,300}(?<![\s\\])\$(?!\d)",
    re.DOTALL,
)


def replace_formulas(text: str, placeholder: str) -> str:
    return FORMULA.sub(lambda _: placeholder, text)
