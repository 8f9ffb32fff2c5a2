"""What embeddings take for a scheme's words and markers do not: another formula, a sister term, the reverse."""

import re
from collections.abc import Sequence

from markbook.schemes.terms import SchemeTerm, direction_of, stem
from markbook.text.words import slips

# A student may write the formula where a scheme has the name.
SUBSTANCES = {
    formula: (english, chinese)
    for formula, english, chinese in (
        entry.split(":")
        for entry in (
            "h2o:water:水,co2:carbon dioxide:二氧化碳,co:carbon monoxide:一氧化碳,o2:oxygen:氧气,h2:hydrogen:氢气,"
            "n2:nitrogen:氮气,cl2:chlorine:氯气,o3:ozone:臭氧,ch4:methane:甲烷,nh3:ammonia:氨气,"
            "so2:sulfur dioxide:二氧化硫,no2:nitrogen dioxide:二氧化氮,c6h12o6:glucose:葡萄糖,"
            "nacl:sodium chloride:氯化钠,naoh:sodium hydroxide:氢氧化钠,hcl:hydrochloric acid:盐酸,"
            "h2so4:sulfuric acid:硫酸,hno3:nitric acid:硝酸,caco3:calcium carbonate:碳酸钙"
        ).split(",")
    )
}
NAMES = {word for names in SUBSTANCES.values() for name in names for word in name.split()} - {"acid"}
_FORMULA = re.compile(r"(?:[a-z]{1,4}\d{1,2})+[a-z]{0,3}")
_SYMBOL = re.compile(r"(?<![A-Za-z])(?:[A-Z][a-z]?\d*){2,}(?![a-z])|^[A-Z][a-z]$")
# With one of these after it, a Chinese word names much the same thing.
_SUFFIXES = frozenset("分 份 子 儿 量 性 法 句 式 了 的 地 成 为 作用 现象 反应 元素 手法".split())

_TOWARDS = re.compile(r"\b(?:in)?to\b|→|-+>|变[为成]?|转[化换][为成]|到")
_THAN = re.compile(r"\b(?:than|before)\b|比|[大小高低]于")
_TURNS = frozenset(map(stem, ("less", "not", "不")))
_BOTH_WAYS = re.compile(
    r"\b(?:equa|similar|connect|attach|attract|next|close|join|add|link|relat|proportion|bond|parallel|perpend|oppos)"
    r"\w* $"
)


def symbols_in(text: str) -> set[str]:
    """The formulas and abbreviations in a text that has kept its capitals, folded."""
    return {found.casefold() for found in _SYMBOL.findall(text) if not re.fullmatch("[A-Z]{5,}", found)}


def is_formula(word: str) -> bool:
    return word in SUBSTANCES or bool(_FORMULA.fullmatch(word))


def is_another(word: str, wanted: str, *, is_symbol: bool, is_alone: bool) -> bool:
    """Whether a word names something else than a scheme's word, which may be a symbol, or a phrase by itself."""
    if stem(word) == stem(wanted):
        return False
    if is_symbol:
        return is_formula(word) or (len(word) == len(wanted) and slips(word, wanted) <= len(wanted) // 2)
    if wanted in NAMES and (word in NAMES or word in SUBSTANCES):
        return True
    if not is_alone or wanted < "\u3400" or direction_of(wanted):
        return False
    if word.endswith(wanted):  # 雨水 is a kind of 水.
        return word.startswith("非")
    if wanted in word:  # 水银 is not 水.
        return word.rpartition(wanted)[2] not in _SUFFIXES
    return len(word) == len(wanted) and word[-1] == wanted[-1] and slips(word, wanted) == 1  # 动脉 and 静脉


def is_reversed(phrase: str, wanted: Sequence[SchemeTerm], answer: str, given: Sequence[SchemeTerm]) -> bool:
    """Whether the phrase goes from one thing to another, or compares them, and the answer only has them swapped."""
    for links in (_TOWARDS, _THAN):
        found = list(links.finditer(phrase))
        if len(found) != 1 or _BOTH_WAYS.search(phrase[: found[0].start()]):
            continue
        first, second = _sides(found[0], wanted)
        orders = set()
        for link in links.finditer(answer):
            sentence = next((one.sentence for one in given if one.end > link.start()), 0)
            before, after = _sides(link, [one for one in given if one.sentence == sentence])
            # With another word of comparison, the other order may say the same.
            is_same = first | second <= before | after if links is _THAN else not second & after
            is_same &= links is _TOWARDS or not _TURNS & (before | after) - first - second
            if is_same and first & after and second & before:
                orders.add("swapped")
            elif first & before and second & after:
                orders.add("kept")
        if orders == {"swapped"}:
            return True
    return False


def _sides(link: re.Match[str], terms: Sequence[SchemeTerm]) -> tuple[set[str], set[str]]:
    """The stems that stand only before a link, and only after it."""
    before = {stem(one.word) for one in terms if one.end <= link.start()}
    after = {stem(one.word) for one in terms if one.start >= link.end()}
    return before - after, after - before
