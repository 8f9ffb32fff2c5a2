"""When two answers to a question are equal, and so take one mark.

They are equal only where no reasonable teacher would tell them apart. Capitals, a final full stop, layout and
markup are ignored in prose. Each counts where the question, its references or its options show that it may, and
where the answer's own shape does: `Bb`, `5 mW`, indented code.
"""

import re
from dataclasses import dataclass, replace
from hashlib import blake2b

from markbook.schemes.parser import rubric_of
from markbook.tables.questions import Question
from markbook.text.cleaning import clean, fold, is_indented_code, one_line, plain
from markbook.text.memos import memoised
from markbook.text.words import words_of

_SHORT = 3  # words

_ASKS_FOR_SYMBOLS = re.compile(
    r"\b(?:genot[yi]p|allel|symbol|formula|formel|formule|fórmula|símbolo|notation|abbreviation|units?\b"
    r"|isotope|element"
    r"|(?:hetero|homo)zyg|gamete|punnett|chord)|基因型|等位基因|配子|元素|化学式|分子式|符号|单位|方程式|字母"
)
_ASKS_FOR_CAPITALS = re.compile(
    r"capitali[sz]|\bcapitals?\b(?! (?:of|city|cities|is|was)\b)(?= letter|[:.]| in\b| where| and)"
    r"|\b(?:upper|lower|title|camel|snake|sentence|correct|right|proper)[- ]?case|case[- ]sensitive|exactly as"
    r"|punctuat|proof-?read|大写|小写|标点|gro(?:ss|ß)-? ?(?:schreib|buchst|und klein)|majuscule|mayúscula"
)
_ASKS_FOR_STOPS = re.compile(
    r"punctuat|proof-?read|full stop|end mark|abbreviat|exactly as|标点|句号|zeichensetzung|satzzeichen|ponctu|puntuaci"
)
_ASKS_TO_EDIT = re.compile(r"\b(?:correct|re-?write|edit|fix|mistakes?|errors?|copy)\b|改正|改错|改写|修改")
_ASKS_FOR_MARKUP = re.compile(
    r"\b(?:x?html5?|xml|jsx|svg|css|markup|tags?|entity|bold|italic\w*|underlin\w+)\b|标签|加粗|斜体|下划线|超链接"
)
_ASKS_FOR_CODE = re.compile(
    r"(?<![a-z])(?:python|java(?:script)?|c\+\+|c#|kotlin|php|ruby|bash|shell|linux|unix|git|regex|regular expression"
    r"|(?:this|the|following) (?:code|program|snippet)|command|identifier|password|base64|ascii)(?![a-z])"
    r"|print\w*\(|\w\.\w+\(|代码|程序|命令|正则"
)
_ASKS_FOR_OUTPUT = re.compile(r"print\w*\(|cout ?<<|console\.log|\becho ")
_CODE = re.compile(
    r"""[A-Za-z_]\w*\(["']|[A-Za-z_]{2}\.[A-Za-z_]\w+\(|[a-z]{2}_[a-z]{2}|==|!=|\+=|&&|[)\]];|#include"""
    r"""|^[a-z]+ --?[A-Za-z]+\b|\\[dDwWsS]\b|\[[aA]-[zZ]|^(?:def|return|import|int|var|let|const) .*[=(;]"""
)
# Tags that an editor does not put round everything that is typed in it.
_CHOSEN_TAG = re.compile(
    r"</?(?!(?:p|div|span|br|su[bp]|font|img|o:p)\b)[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]*+)?/?>"
)
_STRUCK = re.compile(r"<(/?)(?:s|strike|del)>", re.IGNORECASE)
_IMAGE = re.compile(
    r"<img\b(?![^<>]*\b(?:alt|data-equation-content)\s*=\s*[\"'][^\"'])[^<>]*+>", re.IGNORECASE
)
_LOST = re.compile(
    r"#(?:name|nom|nome|naam|¿nombre)\?|#n/[adv]|#nv|#getting_data|#{4,}|err:5\d\d"
    r"|#¡?(?:value|ref|div/0|num|null|spill|calc|error|field|blocked|wert|bezug|zahl|valeur|valore?|nombre)!",
    re.IGNORECASE,
)

_TOKEN = re.compile(r"[A-Za-zÀ-ɏͰ-Ͽ]+")
_AFTER_NUMBER = re.compile(r"(?:\d ?|[/·^_°])$")
_ELEMENTS = (
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr"
    " Nb Mo Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po Rn Ra Th U Pu"
)
_FORMULA = re.compile(f"(?:{'|'.join(_ELEMENTS.split())}){{2,12}}")
_GENOTYPE = re.compile(r"(?:([a-z])\1){1,6}|(?:[xy][a-z]?){2}|i[ab]i[ab]?", re.IGNORECASE)
_ORDINARY = frozenset(
    "a i am an as at be by do go he hi if in is it me my no of oh ok on or ox so to tv uk up us we "
    "da de du el en er es et il im ja je la le lo ne ni ou se si sí um un zu".split()
)


@dataclass(frozen=True)
class Equality:
    """Which differences between two answers count on one question."""

    case: bool = False  # Every capital.
    stop: bool = False  # A final full stop.
    layout: bool = False  # Line breaks and indentation.
    markup: bool = False
    is_about_symbols: bool = False  # The capitals of anything that could be a symbol.
    symbols: frozenset[str] = frozenset()  # In lower case: the words whose capitals count.

    def key(self, answer: str) -> str:
        """Answers are equal when their keys are. A key is still the answer, tidied; a blank's is empty."""
        return _key(self, answer)

    def counts_case_in(self, key: str) -> bool:
        """Whether this answer with other capitals might be another answer."""
        is_short = len(words_of(key)) <= _SHORT
        return self.case or any(
            token[0].lower() in self.symbols or (is_short and _keeps_case(self, token, is_short))
            for token in _TOKEN.finditer(key)
        )


def is_lost(key: str) -> bool:
    """Whether a spreadsheet took the answer for a formula and left its error, such as `#NAME?`."""
    return key[:1] in "#eE" and _LOST.fullmatch(key) is not None


@memoised(16384)
def equality_of(question: Question) -> Equality:
    if rubric := rubric_of(question):  # Its phrases show what matters, as references do.
        phrases = [text for one in rubric.criteria if not one.is_described for text in one.phrases]
        question = replace(question, scheme="", references=(*rubric.references, *phrases))
    asked, written = fold(question.text), (*question.references, *question.distractors)
    references = [plain(reference) for reference in question.references]
    is_picked = question.type == "choice" and bool(references)
    # What a program prints, or a keyword: no sentence, and no full stop.
    is_brief = all(
        re.fullmatch(r"[!-~]*[!-\-/-~]|[^A-Za-z\u3400-\u9fff]+", clean(text)) for text in question.references
    )
    is_code = not is_picked and (
        any(map(_is_code, question.references))
        or (bool(references) and is_brief and _ASKS_FOR_CODE.search(asked) is not None)
    )
    is_exercise = not is_picked and any(_is_exercise(question.text, text) for text in question.references)
    is_edit = not is_picked and any(_is_edit(question.text, text) for text in question.references)
    has_tags = any(_CHOSEN_TAG.search(text) for text in written)
    is_about_markup = _ASKS_FOR_MARKUP.search(asked) is not None
    if is_picked:  # Only what tells two options apart counts.
        has_tags = _are_confused(question, [one_line(clean(text)) for text in written], written)
        is_about_markup = is_about_markup and has_tags
    is_about_symbols = _ASKS_FOR_SYMBOLS.search(asked) is not None
    typed = [one_line(clean(text)) for text in written]
    stripped = [plain(text) for text in written]
    return Equality(
        case=question.case_sensitive
        or is_code
        or is_exercise
        or is_edit
        or (not is_picked and bool(references) and _ASKS_FOR_OUTPUT.search(asked) is not None)
        or shows_case(question)
        or (not is_picked and _ASKS_FOR_CAPITALS.search(asked) is not None)
        or _are_confused(question, [text.lower() for text in stripped], stripped),
        stop=is_code
        or is_exercise
        or (not is_picked and _ASKS_FOR_STOPS.search(asked) is not None)
        or _are_confused(question, stripped, typed),
        layout=is_code or any("\n" in clean(text) and not _TOKEN.search(text) for text in written),
        markup=has_tags
        or (is_about_markup and (not written or any(re.search("[<&]", text) for text in written))),
        is_about_symbols=is_about_symbols and not is_picked,
        symbols=frozenset(
            symbol
            for reference in references
            if not (is_picked and re.fullmatch(r"[A-J]+|[A-Ja-j](?:\W+[A-Ja-j])*", reference))
            for symbol in _symbols_in(reference, plain(question.text), is_about_symbols)
        ),
    )


@memoised(4096)
def shows_case(question: Question) -> bool:
    """Whether a reference is a symbol, or only capitals tell it from an option or from the question's words.

    Model folders hash answers by it, so it never changes.
    """
    wrong = {fold(option) for option in question.distractors}
    for reference in map(plain, question.references):
        short = len(words_of(reference)) <= 3
        symbols = re.sub(r"\b(?:No|It|In|On|To|Up|Is|An|By|Of|He|We|If|Ja|OK)\b(?![\d(])", "", reference)
        is_symbol = short and re.search(r"[a-z][A-Z]|(?<![A-Za-z])[A-Z][A-Za-z](?![A-Za-z])", symbols)
        is_held = fold(reference) in fold(question.text) and reference[1:] not in plain(question.text)
        if (is_symbol and question.type != "choice") or (is_held and not short) or fold(reference) in wrong:
            return True
    return False


@memoised(65536)
def _key(equality: Equality, answer: str) -> str:
    text = clean(answer)
    if "<" in answer and text:
        text = _with_markup(answer, text, equality.markup)
    elif equality.markup:
        text = answer
    is_code = is_indented_code(text)
    text = _laid_out(text) if is_code or equality.layout else one_line(text)
    if not (equality.stop or is_code or re.search(r"\d\.\.\.$", text)):  # 0.333... recurs.
        text = text.rstrip(". ") or text
    if equality.case or is_code or text.islower():
        return text
    is_short = text.count(" ") < _SHORT
    pieces, at = [], 0
    for token in _TOKEN.finditer(text):
        if not token[0].islower() and _keeps_case(equality, token, is_short):
            pieces += [text[at : token.start()].lower(), token[0]]
            at = token.end()
    return "".join([*pieces, text[at:].lower()])


def _keeps_case(equality: Equality, token: re.Match[str], is_short: bool) -> bool:
    word, text, start = token[0], token.string, token.start()
    if word.lower() in equality.symbols:
        return True
    is_attached = (
        bool(_AFTER_NUMBER.search(text[max(0, start - 2) : start]))
        or text[token.end() : token.end() + 1].isdigit()
    )
    if word.lower() in _ORDINARY and not is_attached:
        return is_short and equality.is_about_symbols and not re.search("[A-Za-z]{3}", text)
    if len(word) == 1:
        return is_attached or equality.is_about_symbols or word > "z"
    if len(word) == 2 or _GENOTYPE.fullmatch(word) or (len(word) == 3 and is_attached):
        return True
    if word.isupper() and is_short and equality.is_about_symbols and len(word) <= 4:
        return True
    if word.isupper():
        return (is_attached or equality.is_about_symbols) and _FORMULA.fullmatch(word) is not None
    return not (word.istitle() or word.islower()) and (len(word) <= 4 or _FORMULA.fullmatch(word) is not None)


def _symbols_in(reference: str, asked: str, is_about_symbols: bool) -> list[str]:
    """The reference's words whose capitals may carry meaning: `tt`, `Co`, `NaCl`, `mW`, but not `DNA`."""
    tokens = list(_TOKEN.finditer(reference))
    is_short = len(words_of(reference)) <= _SHORT
    is_formula = all(len(token[0]) <= 3 for token in tokens) and bool(re.search(r"[=^*/+(]", reference))
    in_view = set(_TOKEN.findall(f"{asked} {reference}"))
    found = []
    for token in tokens:
        word = token[0]
        is_ordinary = word.lower() in _ORDINARY
        is_cased = _keeps_case(Equality(is_about_symbols=is_about_symbols), token, is_short)
        if (
            (is_cased and not (word.islower() and len(word) > 2 and not _GENOTYPE.fullmatch(word)))
            or (is_short and word.isupper() and _FORMULA.fullmatch(word) and word != "OK")
            or (is_formula and not is_ordinary)
            or (len(word) == 1 and not is_ordinary and word.swapcase() in in_view)
            or (len(tokens) == 1 and word == reference and len(word) == 1 and word.lower() > "e")
        ):
            found.append(word.lower())
    return found


def _is_code(reference: str) -> bool:
    """Code, and not a sentence that mentions some."""
    text = clean(reference)
    if is_indented_code(text):
        return True
    return _CODE.search(text) is not None and not re.search(r"(?:\b[a-z]+ ){5}|[\u3400-\u9fff]{5}", text)


def _is_exercise(text: str, reference: str) -> bool:
    """Whether the question holds its own answer, but for capitals or punctuation."""
    wanted, asked = words_of(plain(reference)), words_of(plain(text))
    set_off = [words_of(part) for part in re.split(r"""[:"]|(?<!\w)'|'(?!\w)""", plain(text))[1:]]
    is_held = len(wanted) >= _SHORT and f" {' '.join(wanted)} " in f" {' '.join(asked)} "
    is_held |= bool(wanted) and wanted in set_off and not wanted[0].isdigit()
    return is_held and one_line(clean(reference)) not in one_line(clean(text))


def _is_edit(text: str, reference: str) -> bool:
    """Whether the question gives a sentence to be put right."""
    wanted, asked = words_of(plain(reference)), words_of(plain(text))
    is_asked = _ASKS_TO_EDIT.search(re.sub(r"\b(?:is|are) correct", "", fold(text))) is not None
    is_sentence = len(wanted) >= _SHORT and reference[:1].isupper()
    return is_asked and is_sentence and sum(word in asked for word in wanted) >= len(wanted) / 2


def _are_confused(question: Question, coarse: list[str], fine: list[str] | tuple[str, ...]) -> bool:
    """Whether a right and a wrong option, which `fine` tells apart, are the same in `coarse`."""
    right = len(question.references)
    return any(
        coarse[one] == coarse[other] and fine[one] != fine[other]
        for one in range(right)
        for other in range(right, len(coarse))
    )


def _with_markup(answer: str, cleaned: str, is_all_kept: bool) -> str:
    """Words that are struck out are not said, and two pictures are not one: that much markup always counts."""
    if is_all_kept:
        return answer
    if cleaned == "[image]" or not (_STRUCK.search(answer) or _IMAGE.search(answer)):
        return cleaned

    def named(image: re.Match[str]) -> str:
        return (
            f"&lt;img src={blake2b(image[0].encode(errors='replace'), digest_size=6).hexdigest()}&gt;<b></b>"
        )

    return clean(_IMAGE.sub(named, _STRUCK.sub(r"&lt;\1s&gt;", answer)))


def _laid_out(text: str) -> str:
    """Each line at its depth. Whether a level is a tab, two spaces or four makes no difference."""
    lines = [line.expandtabs(4) for line in text.splitlines() if line.strip()]
    widths = [len(line) - len(line.lstrip()) for line in lines]
    depths = {width: depth for depth, width in enumerate(sorted(set(widths)))}
    return "\n".join(
        "    " * min(depths[width], 40) + (line.strip() if re.search("[\"']", line) else one_line(line))
        for width, line in zip(widths, lines, strict=True)
    )
