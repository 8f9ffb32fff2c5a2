"""How much of each of a scheme's phrases an answer holds, and where. Embeddings help if given, but are not needed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np

from markbook.schemes.lookalikes import NAMES, SUBSTANCES, is_another, is_formula, is_reversed, symbols_in
from markbook.schemes.rubric import Rubric
from markbook.schemes.symbols import Span, find_symbols, is_symbolic
from markbook.schemes.terms import (
    SchemeTerm,
    direction_of,
    is_direction,
    meant_by,
    rarity,
    root,
    stem,
    terms_of,
)
from markbook.text.cleaning import fold
from markbook.text.language import is_english
from markbook.text.memos import memoised
from markbook.text.tokens import is_chinese

# For each pair of the first words and the second, from 0 (unrelated) to 1.
Nearness = Callable[[Sequence[str], Sequence[str]], np.ndarray]

HELD = 0.8  # An answer with this share of a phrase holds it.

_GRAMMAR = 0.27  # A word with less rarity than this is not looked for.
_UNCOMMON, _TECHNICAL = 0.85, 1.0  # rarities
_MOST_TERMS = 1500  # of an answer
_MOST_OVERLAPS = 2000
_ENOUGH = 0.6  # of the words that tell a phrase from its rival
_HALF = 0.55  # of a term, which is too little for a whole answer
_WIDEST = 3  # clauses in a passage, unless it is a whole sentence
_AND = re.compile(r"(?:[\s,;、/&+]|and|or|和|或者?|以及|还有)+")
_PLAINLY = 2.0  # `Coverage.explained`, where no reading could make the passage say the phrase.


@dataclass(frozen=True)
class SoughtPhrase:
    text: str  # Folded.
    kind: str  # criterion, allow, ignore or reject
    criteria: tuple[int, ...]
    source: int  # Phrases that are alternatives share one.

    @property
    def earns(self) -> bool:
        return self.kind in ("criterion", "allow")


@dataclass(frozen=True)
class SpeltAnswer:
    """An answer's terms, with misspellings of the scheme's words put right, and the passages to look in."""

    text: str
    terms: list[SchemeTerm]
    clauses: list[tuple[int, int]]  # Each one's first term, and the one after its last.
    passages: list[tuple[int, int]]  # Likewise, in clauses.

    def span(self, passage: int) -> Span:
        first, last = self.passages[passage]
        return self.terms[self.clauses[first][0]].start, self.terms[self.clauses[last - 1][1] - 1].end

    def corrected(self, start: int, end: int) -> str:
        parts = []
        for term in self.terms:
            if start <= term.start < end:
                parts += [self.text[start : term.start], term.word, " " * (term.start == term.end)]
                start = term.end
        return "".join(parts)

    def items(self) -> list[int]:
        """The passage of each item, if the answer is a bare list of three or more. Words may lead up to the first."""
        gaps = [self.text[self.terms[at - 1].end : self.terms[at].start] for at, _ in self.clauses[1:]]
        sizes = [last - first for first, last in self.clauses]
        if len(gaps) < 2 or sizes[0] > 8 or max(sizes[1:]) > 3 or not all(map(_AND.fullmatch, gaps)):
            return []
        return [at for at, (first, last) in enumerate(self.passages) if last - first == 1]


@dataclass(frozen=True)
class Coverage:
    """Each array is (phrase, passage). Shares are of the phrase's telling words."""

    exact: np.ndarray  # Those that the passage has.
    near: np.ndarray  # Those that it has, or has a like word for.
    key: np.ndarray  # How well it meets the most telling one.
    relevant: np.ndarray  # The share of the passage's own telling words that are the phrase's.
    # How far it says a neighbouring thing: "heart rate" for "breathing rate", or "sodium" for "potassium".
    explained: np.ndarray
    opposed: np.ndarray  # Whether it denies them, or has "less" for "more".
    spread: np.ndarray  # The clauses that it takes beyond the phrase's own.
    spans: dict[int, Span]  # Of the symbolic phrases that were found.

    @cached_property
    def whole(self) -> np.ndarray:
        """`exact`, where the words stand together and are not denied."""
        return self.exact * ~self.opposed * (self.spread == 0)


@memoised(1024)
def finder_for(rubric: Rubric) -> "PhraseFinder":
    return PhraseFinder(rubric)


class PhraseFinder:
    def __init__(self, rubric: Rubric) -> None:
        self.rubric = rubric
        sources: list[tuple[str, tuple[str, ...], tuple[int, ...]]]
        sources = [("criterion", one.phrases, (one.number,)) for one in rubric.criteria if not one.sentences]
        self.guidance = dict(enumerate(rubric.guidance, len(sources)))  # By `SoughtPhrase.source`.
        sources += [(one.kind, one.phrases, one.criteria) for one in rubric.guidance]
        self.phrases = [
            SoughtPhrase(fold(text), kind, criteria, source)
            for source, (kind, texts, criteria) in enumerate(sources)
            for text in texts
        ]
        known = " ".join([rubric.question, *(phrase.text for phrase in self.phrases)])
        self.language = "zh" if is_chinese(known) else "en" if is_english(known) else "other"
        self.earns = np.array([phrase.earns for phrase in self.phrases], bool)
        self.about = np.array(
            [[number in one.criteria for one in self.phrases] for number in rubric.numbers], bool
        )
        self.is_symbolic = np.array([is_symbolic(phrase.text) for phrase in self.phrases], bool)
        terms = [[] if is_symbolic(phrase.text) else terms_of(phrase.text) for phrase in self.phrases]
        telling = [self._telling(some) for some in terms]
        self.words = sorted({word for some in telling for word in some})
        self.sizes = np.array([len(some) for some in telling])
        self._telling_terms = [
            [one for one in some if one.word in words] for some, words in zip(terms, telling, strict=True)
        ]
        self._symbols = {found for _, texts, _ in sources for text in texts for found in symbols_in(text)}
        self._alone = {some[0] for some in telling if len(some) == 1}
        self._has_formulas = any(map(is_formula, self._symbols))
        self._weights = self._weigh(telling)
        # A sister term may be a synonym, but another substance or symbol is not.
        self._if_replaced = np.array(
            [(_PLAINLY if {*some} & (NAMES | self._symbols) else 1.0) * (len(some) <= 3) for some in telling]
        )
        self._overlaps, self._beyond = self._find_overlaps()
        self._is_technical = np.array([rarity(word, self.language) > _TECHNICAL for word in self.words], bool)
        self._is_technical &= self.language == "en" and not rubric.is_holistic
        self._clauses = np.array([some[-1].clause + 1 if some else 1 for some in terms])
        # So that each item of a list is one try at one criterion.
        self.asks_for_terms = rubric.is_exact and not rubric.is_holistic
        self.asks_for_terms &= bool(((self.sizes <= 3) & (self._clauses == 1))[self.earns].all())
        asked = fold(rubric.question)
        self._is_term = np.array(
            [len(some) <= 3 and not any(one in asked for one in some) for some in telling], bool
        )
        self._is_negated = np.array([any(term.is_negation for term in some) for some in terms], bool)
        directions = [{direction_of(word) for word in some} - {0} for some in telling]
        self._direction = np.array([sum(some) for some in directions])
        self._known = {
            stem(word): word for word in [*(one.word for one in terms_of(fold(rubric.question))), *self.words]
        }
        self._initials = {
            first.word[0] + second.word[0]: (first.word, second.word)
            for some in terms
            for first, second in pairwise(some)
            if {first.word, second.word} <= set(self.words) and self.language == "en"
        }
        self._meant: dict[str, str] = {}
        self._likeness: dict[str, np.ndarray] = {}

    def _telling(self, terms: list[SchemeTerm]) -> list[str]:
        words = list(dict.fromkeys(term.word for term in terms if not term.is_negation))
        return [
            word for word in words if is_direction(word) or rarity(word, self.language) > _GRAMMAR
        ] or words

    def _weigh(self, telling: list[list[str]]) -> np.ndarray:
        """A word tells less if the question gave it away, or if another criterion or a wrong answer has it too."""
        asked = {stem(term.word) for term in terms_of(fold(self.rubric.question))}
        sides = [
            (phrase.criteria or -phrase.source - 1) if phrase.earns else phrase.source
            for phrase in self.phrases
        ]
        holders: dict[str, set[object]] = {}
        for side, some in zip(sides, telling, strict=True):
            for word in some:
                holders.setdefault(stem(word), set()).add(side)
        weights = np.zeros((len(telling), len(self.words)))
        for row, some in enumerate(telling):
            for word in some:
                weight = 0.4 if is_direction(word) else rarity(word, self.language) ** 1.5
                shared = 1 if is_direction(word) else len(holders[stem(word)]) + (stem(word) in asked)
                if not self.phrases[row].earns and stem(word) in asked:
                    shared += 20  # "It is killed" is "the enzyme is killed".
                weights[row, self.words.index(word)] = weight / (1 + 0.8 * (shared - 1))
        return weights / np.maximum(weights.sum(1, keepdims=True), 1e-9)

    def _find_overlaps(self) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of a phrase that earns and a rival with a word in common, and the weights of the former's others."""
        stems = np.unique([stem(word) for word in self.words], return_inverse=True)[1]
        holds = (self._weights > 0) @ (stems[:, None] == stems)
        is_plain = np.array([not is_direction(word) for word in self.words], bool)
        is_rival = ~self.earns | ~(self.about.T @ self.about)
        pairs = np.argwhere(self.earns[:, None] & is_rival & ((holds & is_plain) @ holds.T))[
            :_MOST_OVERLAPS
        ].T
        beyond = self._weights[pairs[0]] * ~holds[pairs[1]]
        pairs, beyond = pairs[:, beyond.any(1)], beyond[beyond.any(1)]
        return pairs, beyond / beyond.sum(1, keepdims=True)

    def spelt(self, answer: str) -> SpeltAnswer:
        """`answer` is folded."""
        terms = self._corrected(terms_of(answer)[:_MOST_TERMS]) or [
            SchemeTerm(answer or " ", 0, len(answer), 0, 0, False, False)
        ]
        clauses, passages = [], []
        for _, some in groupby(range(len(terms)), lambda at: terms[at].clause):
            places = list(some)
            clauses.append((places[0], places[-1] + 1))
        for _, some in groupby(range(len(clauses)), lambda at: terms[clauses[at][0]].sentence):
            first, *_, last = [*(places := list(some)), places[-1] + 1]
            passages += [(at, end) for at in places for end in range(at + 1, min(at + _WIDEST, last) + 1)]
            passages += [(first, last)] * (last - first > _WIDEST)
        return SpeltAnswer(answer, terms, clauses, passages)

    def _corrected(self, terms: list[SchemeTerm]) -> list[SchemeTerm]:
        found: list[SchemeTerm] = []
        for term in terms:
            word = term.word
            if (
                found
                and term.start - found[-1].end == 1
                and word.isascii()
                and stem(found[-1].word + word) in self._known
            ):
                found[-1] = found[-1]._replace(word=found[-1].word + word, end=term.end)  # "geo thermal"
            elif word in self._initials and rarity(word, "en") > 0.7 and stem(word) not in self._known:
                first, second = self._initials[word]
                found += [term._replace(word=first, end=term.start), term._replace(word=second)]
            elif name := self._name_of(word):
                found += [term._replace(word=one, end=term.start) for one in name[:-1]]
                found.append(term._replace(word=name[-1]))
            else:
                if word not in self._meant:
                    may_slip = (
                        self.language == "en"
                        and self.rubric.spelling != "exact"
                        and stem(word) not in self._known
                    )
                    meant = may_slip and meant_by(
                        word, self._known.values(), self.rubric.spelling == "phonetic"
                    )
                    self._meant[word] = meant if meant and meant not in self._symbols else word
                found.append(term._replace(word=self._meant[word]))
        return found

    def _name_of(self, formula: str) -> list[str]:
        """The scheme's words for a substance, if it names it and does not give its formula."""
        names = SUBSTANCES.get(formula, ()) if formula not in self._symbols else ()
        said = " ".join(phrase.text for phrase in self.phrases) if names else ""
        return next((name.split() for name in names if name in said), [])

    def cover(self, answer: SpeltAnswer, nearness: Nearness | None = None) -> Coverage:
        terms, starts = answer.terms, [first for first, _ in answer.clauses]
        same = np.array([self._like(term.word) for term in terms]).reshape(len(terms), -1)
        is_other = same < 0
        same = (np.maximum(same, self._within(answer)) if self.language == "zh" else same) * ~is_other
        near = same
        telling = np.array([rarity(term.word, self.language) * (not term.is_negation) for term in terms])
        is_telling = telling > _GRAMMAR
        # A word that is all of a phrase stands for nothing else, nor does a formula where the scheme lists them.
        is_spent = np.array(
            [(self._has_formulas and is_formula(term.word)) or term.word in self._alone for term in terms]
        )
        if nearness and self.words:
            is_plain = np.array([not is_direction(word) and not word[0].isdigit() for word in self.words])
            # A word that the scheme has elsewhere, as "simile" beside "metaphor", stands for no other.
            is_free = is_telling & (same.max(1) < 1) & ~is_spent
            like = nearness([term.word for term in terms], self.words)
            near = np.maximum(same, like * is_plain * is_free[:, None] * ~is_other)

        def by_passage(values: np.ndarray) -> np.ndarray:
            by_clause = np.maximum.reduceat(values, starts)
            return np.array([by_clause[first:last].max(0) for first, last in answer.passages]).T

        signs = np.array([direction_of(term.word) for term in terms])
        flags = [[term.is_negation for term in terms], signs > 0, signs < 0]
        has_negation, has_more, has_less = by_passage(np.array(flags, float).T) > 0
        met, is_negated = by_passage(near), np.array([term.is_negated for term in terms])
        exact, total = self._weights @ by_passage(same), self._weights @ met
        is_denied = self._weights @ by_passage(near * ~is_negated[:, None]) < 0.6 * total
        spread = np.maximum(0, np.diff(answer.passages)[:, 0] - self._clauses[:, None])
        is_turned = self._direction[:, None] * (has_more.astype(int) - has_less) < 0
        is_turned |= (self._direction != 0)[:, None] & has_more & has_less & (spread > 0)
        is_denied = np.where(self._is_negated[:, None], ~(has_negation | is_turned), is_denied)
        opposed = (is_denied | (is_turned & ~self._is_negated[:, None])) & (self.sizes <= 8)[:, None]
        key = met[self._weights.argmax(1)] if self.words else np.zeros_like(total)
        used = (near[:, None] * (self._weights > 0)).max(2, initial=0.0) * (telling * is_telling)[:, None]
        sums = np.cumsum(np.vstack([np.zeros(used.shape[1] + 1), np.c_[used, telling * is_telling]]), axis=0)
        said = np.array(
            [sums[answer.clauses[last - 1][1]] - sums[starts[first]] for first, last in answer.passages]
        ).T
        relevant = said[:-1] / np.maximum(said[-1], 1e-9)
        explained = np.zeros_like(total)
        lacks = (1 - self._beyond @ met / _ENOUGH).clip(0, 1)
        np.maximum.at(
            explained, self._overlaps[0], total[self._overlaps[1]] * ~opposed[self._overlaps[1]] * lacks
        )
        is_other_term = (telling > _UNCOMMON)[:, None] & self._is_technical & (near > 0.15)
        swapped = (self._weights > 0) @ (by_passage(is_other_term) & (by_passage(same) == 0))
        explained = np.maximum(explained, swapped * (self.sizes <= 2)[:, None])
        # Another thing counts against a phrase unless the phrase has it too: "carbon", in "carbon dioxide".
        is_foreign = (is_other @ (self._weights > 0).T) & (same @ self._weights.T == 0)
        is_replaced = by_passage(is_foreign) & (
            (self._weights > 0) @ (by_passage(is_other) & (by_passage(same) < 0.9))
        )
        explained = np.maximum(explained, is_replaced * self._if_replaced[:, None])
        has_spent, has_more_words = by_passage(np.c_[is_spent, is_telling & ~is_spent])
        explained[(exact == 0) & has_spent & ~has_more_words] = _PLAINLY
        is_half = (relevant > 0.99) & (total < _HALF) & self._is_term[:, None]  # "Vein", of "pulmonary vein".
        explained = np.maximum(explained, is_half & (len(answer.clauses) == 1))
        turned = self._reversed(answer)
        explained[turned], opposed[turned] = _PLAINLY, True
        spans = {}
        for row in np.flatnonzero(self.is_symbolic).tolist():
            if span := find_symbols(self.phrases[row].text, answer.text):
                spans[row] = span
            exact[row] = total[row] = key[row] = span is not None
            opposed[row] = any(one.is_negated and one.start == span[0] for one in terms) if span else False
            spread[row] = 0
        return Coverage(exact, total, key, relevant, explained, opposed, spread, spans)

    def _reversed(self, answer: SpeltAnswer) -> np.ndarray:
        """Whether the answer has each phrase, or an alternative to it, the wrong way round."""
        sources = [
            phrase.source
            for phrase, terms in zip(self.phrases, self._telling_terms, strict=True)
            if 2 <= len(terms) <= 8 and is_reversed(phrase.text, terms, answer.text, answer.terms)
        ]
        return np.isin([phrase.source for phrase in self.phrases], sources)

    def cancelling(self, coverage: Coverage, place: int, row: int, fits: np.ndarray) -> str:
        """The forbidden answer, if any, that cancels a criterion. `row` is its phrase that `fits` best."""
        held = coverage.whole.max(1)
        for at in np.flatnonzero(self.about[place] & (held >= HELD)).tolist():
            wrong, right = self.phrases[at], self.phrases[row]
            # "Energy" does not cancel "kinetic energy", nor does a wrong example cancel a like one that fits better.
            is_part = wrong.text != right.text and wrong.text in right.text and held[row] >= HELD
            is_term = self.sizes[at] <= (1 if self.rubric.is_holistic else 3)
            is_it = (coverage.whole[at] * coverage.relevant[at]).max() >= HELD and fits[at] > fits[row] + 1
            if wrong.kind == "reject" and not is_part and (is_term or is_it):
                return wrong.text
        return ""

    def _like(self, word: str) -> np.ndarray:
        """How far a word is each of the scheme's words, or -1 where it is plainly another thing."""
        if word not in self._likeness:
            self._likeness[word] = np.array(
                [
                    -1.0
                    if is_another(word, one, is_symbol=one in self._symbols, is_alone=one in self._alone)
                    else _likeness(word, one)
                    for one in self.words
                ]
            )
        return self._likeness[word]

    def _within(self, answer: SpeltAnswer) -> np.ndarray:
        """Chinese is cut into words in more ways than one, and a word's characters carry much of its meaning."""
        found = np.zeros((len(answer.terms), len(self.words)))
        starts = np.array([term.start for term in answer.terms])
        others = [other for other in self.words if len(other) > 1]
        for column, word in enumerate(self.words):
            if word < "\u3400":
                continue
            for match in re.finditer(re.escape(word), answer.text):
                row = max(0, int(np.searchsorted(starts, match.start(), "right")) - 1)
                is_inside = len(word) == 1 and len(answer.terms[row].word) > 1
                found[row, column] = max(found[row, column], 0.6 if is_inside else 1.0)
            for first, last in answer.clauses if len(word) > 1 else ():
                rows = [at for at in range(first, last) if answer.terms[at].word not in others]
                held = {
                    character: at for at in rows for character in answer.terms[at].word if character in word
                }
                if held:
                    row = max(held.values())
                    found[row, column] = max(found[row, column], 0.8 * (len(held) / len(set(word))) ** 1.5)
        return found


def _likeness(word: str, other: str) -> float:
    if stem(word) == stem(other):
        return 1.0
    if is_direction(other) and direction_of(word) == direction_of(other):
        return 0.9
    if direction_of(word) == direction_of(other) != 0 and is_direction(word):
        return 0.4
    return 0.85 if root(word) == root(other) else 0.0


def span_of(answer: str, words: str) -> Span | None:
    """Where some words, which were quoted from a folded answer, stand in the answer as it was written."""
    parts = [re.escape(part) for part in re.findall(r"[^\W_]", words)]
    if not parts:
        return None
    if (at := answer.lower().find(words)) >= 0 and len(answer.lower()) == len(answer):
        return at, at + len(words)
    places = [
        (at, letter) for at, written in enumerate(answer) for letter in fold(written) if letter.isalnum()
    ]
    at = "".join(letter for _, letter in places).find("".join(parts))
    return (places[at][0], places[at + len(parts) - 1][0] + 1) if at >= 0 else None
