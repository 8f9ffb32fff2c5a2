"""The chance that an answer meets each criterion, and the words behind it, before any mark is known.

Every phrase of the scheme is compared with every passage of the answer, by words and by embedding. That is cheap,
and settles most criteria. Only the most doubtful go on to the default scorer and its cross-encoder, within a budget
of words an answer, so the cost hardly grows with the number of criteria.

The weights are round figures, chosen on benchmarks/classes/development.toml and SciEntsBank's training split.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from markbook.encoders.embedder import unit
from markbook.grading.question import prepare
from markbook.grading.scorers.default.evidence import FEATURES, gather, nearness
from markbook.grading.scorers.default.scorer import DefaultScorer
from markbook.notices import Phrase
from markbook.schemes.phrases import HELD, Coverage, PhraseFinder, SpeltAnswer, finder_for
from markbook.schemes.rubric import Rubric
from markbook.tables.questions import Question
from markbook.text.tokens import sentences
from markbook.text.words import spelling_vector, words_of

SURE = 5.0  # log-odds
WIDTH = 128  # of the passages' embeddings that are kept to learn from

# The log-odds that a passage says what a phrase says: from `Coverage`, and the cosine of their embeddings.
_BY_WORDS = {"exact": 2.0, "near": 3.0, "key": 0.7, "relevant": 0.8, "opposed": -4.0, "spread": -0.6}
_BY_COSINE, _AT_FIRST = 4.0, -4.9
# What is taken off for each unit by which a wrong answer, or another criterion, suits the passage better.
_FOR_WRONG, _FOR_OTHER = 0.6, 0.5
# What is taken off where its words are another phrase's, and where they are all there but denied.
_EXPLAINED, _DENIED = 4.0, 3.0
# Once the default scorer has read the pair: for a short phrase and for a long statement, the weights of the odds
# so far, the scorer's odds, the chances of entailment and of contradiction, and 1.
_ONCE_JUDGED = np.array([[0.5, 0.7, 1.0, -2.0, -0.1], [0.1, 0.75, 0.0, 0.0, -0.25]])
# A long statement's words tell less, until there are so few of them that it is plainly absent.
_UNJUDGED_STATEMENT = ((-12.0, -2.0, 10.0), (-12.0, -0.9, 4.5))

# For a criterion that a wrong item in a list cancels: one such item may be harmless, but hardly two.
_CANCELLED = (-0.5, -1.5)

_DOUBTFUL = (-4.0, 5.0)
_BUDGET = 2.0  # times the words that one reference would cost
_REFERENCE = 15  # words, with the cross-encoder's own tokens
_MOST_COUNTED = 150  # words of an answer
_LONGEST_PREMISE = 30  # words
_MOST_BYTES = 800  # A passage that runs on for longer is left to its words.
_STATEMENT = 7  # words


class _Pair(NamedTuple):
    criterion: int  # From 0.
    phrase: str
    premise: str


@dataclass
class Match:
    """One answer. The arrays and `words` have an entry a criterion."""

    odds: np.ndarray  # Log-odds.
    wordiness: np.ndarray  # From 0, where the phrase that fits best is a term, to 1 where it is a statement.
    doubts: np.ndarray  # Those that the cross-encoder is not to dispel, as log-odds.
    words: list[str]
    passages: np.ndarray  # (criterion, WIDTH)
    is_barred: np.ndarray  # By a forbidden answer, or by its length.
    contrast: float = 0.0  # How much nearer its embedding is to a right phrase than to a wrong one.
    forbidden: str = ""  # What it holds that the scheme does not accept.
    surplus: int = 0  # Wrong items in a list that is longer than the scheme asks for.
    pairs: list[_Pair] = field(default_factory=list)


def match_criteria(
    scorer: DefaultScorer | None, work: Sequence[tuple[Rubric, list[str]]]
) -> list[list[Match]]:
    """For each rubric's folded answers. Without a scorer, spelling stands in for meaning, and no network is run."""
    found = []
    for rubric, answers in work:
        finder = finder_for(rubric)
        spelt = [finder.spelt(answer) for answer in answers]
        texts = {*finder.words, *(phrase.text for phrase in finder.phrases)}
        for answer in spelt:
            texts.update([answer.text], _clauses(answer), (term.word for term in answer.terms))
        ordered = sorted(texts)
        if scorer:
            embedded = scorer.encoders.embedder(finder.language).embed(ordered, Phrase("Reading criteria"))
        else:
            embedded = np.array([spelling_vector(text, finder.language) for text in ordered], np.float16)
        matcher = _Matcher(finder, dict(zip(ordered, embedded.astype(float), strict=True)))
        found.append([matcher.match(answer) for answer in spelt])
    if scorer:
        _judge(scorer, [(rubric, matches) for (rubric, _), matches in zip(work, found, strict=True)])
    for match in (match for matches in found for match in matches if match.surplus):
        # The markers' list rule: each wrong item beyond the number asked for cancels a right one.
        met = [at for at in np.argsort(match.odds, kind="stable") if match.odds[at] > 0]
        match.odds[met[: match.surplus]] = _CANCELLED[match.surplus > 1]
    return found


def criterion_length(rubric: Rubric) -> float:
    """The mean number of words in each criterion's shortest phrase."""
    return float(np.mean([min(len(words_of(text)) for text in one.phrases) for one in rubric.criteria]))


def is_read_whole(rubric: Rubric) -> bool:
    """Whether criteria are statements, so that the cross-encoder reads each whole answer too."""
    return criterion_length(rubric) >= _STATEMENT


def _clauses(answer: SpeltAnswer) -> list[str]:
    terms = answer.terms
    return [
        answer.corrected(terms[first].start, terms[last - 1].end) or " " for first, last in answer.clauses
    ]


class _Matcher:
    def __init__(self, finder: PhraseFinder, vectors: Mapping[str, np.ndarray]) -> None:
        self._finder, self._vectors, phrases = finder, vectors, finder.phrases
        self._meanings = np.array([vectors[phrase.text] for phrase in phrases]).reshape(
            len(phrases), len(next(iter(vectors.values())))
        )
        self._about = finder.about.copy()
        owned = self._about & finder.earns
        # An allowed answer that names no criterion goes to the one that it is most like.
        for source in {one.source for one in phrases if one.earns and not one.criteria}:
            rows = [row for row, phrase in enumerate(phrases) if phrase.source == source]
            likeness = (self._meanings[rows] @ self._meanings.T).max(0)
            self._about[np.where(owned, likeness, -1).max(1).argmax(), rows] = True

    def _nearness(self, first: Sequence[str], second: Sequence[str]) -> np.ndarray:
        near = nearness(first, second, self._vectors)
        # The multilingual encoder puts unrelated words closer together.
        return near if self._finder.language == "en" else np.clip((near - 0.4) / 0.6, 0, 1)

    def match(self, answer: SpeltAnswer) -> Match:
        finder, count = self._finder, len(self._finder.rubric.criteria)
        coverage = finder.cover(answer, self._nearness)
        clauses = np.array([self._vectors[text] for text in _clauses(answer)]) * np.sqrt(
            np.diff(answer.clauses)
        )
        passages = unit(np.array([clauses[first:last].sum(0) for first, last in answer.passages]))
        odds = _AT_FIRST + _BY_COSINE * self._meanings @ passages.T
        odds += sum(weight * getattr(coverage, name) for name, weight in _BY_WORDS.items())
        odds[finder.is_symbolic] = np.where(coverage.whole > 0, SURE, -SURE)[finder.is_symbolic]
        wrong = odds[~finder.earns & ~finder.is_symbolic].max(0, initial=-SURE)
        match = Match(
            np.zeros(count),
            np.zeros(count),
            np.zeros(count),
            [""] * count,
            np.zeros((count, WIDTH)),
            np.zeros(count, bool),
        )
        if not finder.earns.all():
            likeness = self._meanings @ self._vectors[answer.text]
            match.contrast = float(likeness[finder.earns].max(initial=0.0) - likeness[~finder.earns].max())
        for at, criterion in enumerate(finder.rubric.criteria):
            if criterion.sentences:
                fewest, most = criterion.sentences
                match.odds[at], match.is_barred[at] = SURE, not fewest <= len(sentences(answer.text)) <= most
                continue
            own = np.flatnonzero(self._about[at] & finder.earns)
            other = odds[finder.earns & ~self._about[at] & ~finder.is_symbolic].max(0, initial=-SURE)
            rivalry = _FOR_WRONG * (np.minimum(wrong, 3) + 1 - odds[own]).clip(0, 5) * (wrong > -1)
            rivalry += _FOR_OTHER * (other - odds[own]).clip(0, 5) * (other > 0)
            doubts = _EXPLAINED * coverage.explained[own] + _DENIED * (coverage.exact * coverage.opposed)[own]
            contested = odds[own] - (rivalry + doubts) * ~finder.is_symbolic[own, None]
            place, passage = map(int, np.unravel_index(contested.argmax(), contested.shape))
            row = int(own[place])
            start, end = coverage.spans.get(row) or answer.span(passage)
            match.odds[at], match.words[at] = contested[place, passage], answer.text[start:end]
            match.doubts[at] = doubts[place, passage]
            match.wordiness[at] = np.clip((finder.sizes[row] - 3) / 5, 0, 1)
            match.passages[at] = unit(
                np.bincount(np.arange(passages.shape[1]) % WIDTH, passages[passage], WIDTH)
            )
            # A term that is there word for word needs no cross-encoder, which is erratic on so few words.
            is_plain = coverage.whole[row, passage] >= HELD and not (match.wordiness[at] or match.doubts[at])
            is_settled = finder.is_symbolic[row] or (is_plain and match.odds[at] > 0)
            if forbidden := finder.cancelling(coverage, at, row, odds.max(1)):
                match.is_barred[at], match.forbidden = True, forbidden
            elif not is_settled and _DOUBTFUL[0] < match.odds[at] < _DOUBTFUL[1]:
                match.pairs.append(_Pair(at, finder.phrases[row].text, _premise(answer, passage)))
        match.pairs = _within_budget(match, _BUDGET * (min(len(answer.terms), _MOST_COUNTED) + _REFERENCE))
        match.surplus = self._surplus(answer, coverage, odds - _EXPLAINED * coverage.explained)
        return match

    def _surplus(self, answer: SpeltAnswer, coverage: Coverage, odds: np.ndarray) -> int:
        finder, items = self._finder, answer.items()
        extra = len(items) - sum(pool.most for pool in finder.rubric.parts)
        if extra <= 0 or not finder.asks_for_terms:
            return 0
        is_harmless = np.array([phrase.kind != "reject" for phrase in finder.phrases])
        is_known = ((odds > -1) | (coverage.exact >= 0.5))[is_harmless & ~finder.is_symbolic].any(0)
        found = [span for row, span in coverage.spans.items() if is_harmless[row]]
        wrong = [
            at
            for at in items
            if not is_known[at]
            and not any(start < answer.span(at)[1] and answer.span(at)[0] < end for start, end in found)
        ]
        return min(extra, len(wrong))


def _premise(answer: SpeltAnswer, passage: int) -> str:
    """The passage's whole sentence, unless that is long."""
    sentence = answer.terms[answer.clauses[answer.passages[passage][0]][0]].sentence
    terms = [term for term in answer.terms if term.sentence == sentence]
    start, end = answer.span(passage) if len(terms) > _LONGEST_PREMISE else (terms[0].start, terms[-1].end)
    return answer.corrected(start, end)


def _within_budget(match: Match, left: float) -> list[_Pair]:
    chosen: list[_Pair] = []
    short = [pair for pair in match.pairs if len(pair.premise.encode(errors="replace")) <= _MOST_BYTES]
    for pair in sorted(short, key=lambda pair: abs(match.odds[pair.criterion] - 0.5)):
        left -= len(pair.phrase.split()) + len(pair.premise.split()) + 4
        if left >= 0 or not chosen:
            chosen.append(pair)
    return chosen


def _judge(scorer: DefaultScorer, work: Sequence[tuple[Rubric, list[Match]]]) -> None:
    """Put each match's final odds in place of those from its words."""
    pairs: dict[Question, list[tuple[Match, _Pair, float]]] = {}
    for rubric, matches in work:
        for match in matches:
            for pair in match.pairs if not rubric.is_holistic else ():
                question = Question(text=rubric.question, references=(pair.phrase,))
                if scorer.encoders.judges(prepare(question)):
                    pairs.setdefault(question, []).append((match, pair, match.odds[pair.criterion]))
            match.odds += match.wordiness * (np.interp(match.odds, *_UNJUDGED_STATEMENT) - match.odds)
    asked = [(prepare(question), [pair.premise for _, pair, _ in some]) for question, some in pairs.items()]
    verdicts = [FEATURES.index("entails"), FEATURES.index("contradicts")]
    for one, some, found in zip(asked, pairs.values(), gather(scorer.encoders, asked), strict=True):
        prior = logit(scorer.weigh(*one, found).features.shares[:, 0].astype(float).clip(0.001, 0.999))
        for row, (match, pair, by_words) in enumerate(some):
            both = _ONCE_JUDGED @ [by_words, prior[row], *found.features[row, verdicts], 1.0]
            both[0] -= match.doubts[pair.criterion] / 2
            match.odds[pair.criterion] = np.interp(match.wordiness[pair.criterion], (0, 1), both)
