"""What the frozen encoders and word overlap say about answers, before any weighing."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

import numpy as np

from markbook.encoders.embedder import ENGLISH, MULTILINGUAL, Embedder, unit
from markbook.encoders.entailment import NLI, Entailment
from markbook.encoders.pretrained import PretrainedModel
from markbook.grading.question import PreparedQuestion
from markbook.notices import Phrase
from markbook.text.negation import negations
from markbook.text.quantities import quantities
from markbook.text.words import character_grams, distinct_words, length_of, share_found, words_of

COVERAGE_WIDTH = 128
OVERLAP_FEATURES = (
    "words_met",  # Weighted share of the reference's words that the answer has, or has a near word for.
    "new_words_met",  # The same, of the words that the question did not give away.
    "worst_word_met",
    "words_relevant",  # Share of the answer's words that are near the reference's.
    "new_words_relevant",
    "words_from_question",
    "exact_words_met",
    "exact_new_words_met",
    "word_pairs_met",
    "characters_met",
    "new_characters_met",
    "characters_relevant",
    "answer_length",
    "reference_length",
    "shortfall",
    "negation_differs",
    "numbers_missed",
)

SIMILARITIES = (
    "like_reference",
    "like_question",
    "reference_like_question",
    "like_reference_beyond_question",
)
VERDICTS = ("log_entails", "log_neutral", "log_contradicts", "entails", "contradicts")

# Their mean is what any word's embedding has in common with any other's.
_ORDINARY_WORDS = [
    "water",
    "make",
    "small",
    "because",
    "number",
    "school",
    "change",
    "under",
    "idea",
    "quickly",
    "red",
    "first",
    "open",
    "hand",
]

# "Does the answer entail all this?" has no useful reply for a page of text, and costs seconds an answer.
_LONGEST_CLAIM = 1000  # characters of a reference

WordVectors = Mapping[str, np.ndarray]


def nearness(first: Sequence[str], second: Sequence[str], vectors: WordVectors) -> np.ndarray:
    """For each pair of words, from 0 (unrelated) to 1 (the same word)."""
    cosines = np.array([vectors[word] for word in first]) @ np.array([vectors[word] for word in second]).T
    return np.clip((cosines - 0.3) / 0.6, 0, 1)  # Unrelated words, encoded alone, have a cosine near 0.3.


class Overlap(NamedTuple):
    features: list[float]  # The values of `OVERLAP_FEATURES`.
    coverage: np.ndarray  # How well each of the reference's words is met, hashed to a fixed width.
    met: list[str]


def overlap(prepared: PreparedQuestion, reference: str, answer: str, vectors: WordVectors) -> Overlap:
    wanted, wanted_weights = distinct_words(reference, prepared.language)
    given, given_weights = distinct_words(answer, prepared.language)
    asked = set(words_of(prepared.question))
    new_wanted = wanted_weights * [0.1 if word in asked else 1 for word in wanted]
    from_question = np.array([word in asked for word in given])
    near = nearness(wanted, given, vectors)
    met, relevant = near.max(1), near.max(0)
    exact = np.array([word in given for word in wanted])
    grams = [character_grams(text, prepared.language) for text in (reference, answer, prepared.question)]
    lengths = [length_of(text, prepared.language) for text in (answer, reference)]
    numbers = [number for number in quantities(reference) if not number.in_words]
    missed = sum(not any(number.agrees(other) for other in quantities(answer)) for number in numbers)
    features = [
        _mean(met, wanted_weights),
        _mean(met, new_wanted),
        1 - float(((1 - met) * new_wanted).max() / new_wanted.max()),
        _mean(relevant, given_weights),
        _mean(relevant, given_weights * (1 - 0.9 * from_question)),
        _mean(from_question, given_weights),
        _mean(exact, wanted_weights),
        _mean(exact, new_wanted),
        share_found(set(pairwise(("", *words_of(reference)))), set(pairwise(("", *words_of(answer))))),
        share_found(grams[0], grams[1]),
        share_found(grams[0] - grams[2] or grams[0], grams[1]),
        share_found(grams[1], grams[0]),
        *lengths,
        max(-2.0, min(0.0, lengths[0] - lengths[1])),
        float(bool(negations(reference)) != bool(negations(answer))),
        missed / max(1, len(numbers)),
    ]
    slots = [crc32(word.encode()) % COVERAGE_WIDTH for word in wanted]
    coverage = np.bincount(slots, met * wanted_weights / np.linalg.norm(wanted_weights), COVERAGE_WIDTH)
    # The multilingual encoder puts unrelated words closer together, and Chinese is cut into words in several ways.
    is_met = met >= (0.7 if prepared.language == "en" else 0.95)
    is_met |= [prepared.language == "zh" and word in answer for word in wanted]
    return Overlap(features, coverage, [word for word, found in zip(wanted, is_met, strict=True) if found])


def bag_of_words(text: str, language: str, vectors: WordVectors, centre: np.ndarray) -> np.ndarray:
    words, weights = distinct_words(text, language)
    return np.sqrt(weights) @ (np.array([vectors[word] for word in words]) - centre)


def _mean(values: np.ndarray, weights: np.ndarray) -> float:
    return float(values @ weights / weights.sum())


FEATURES = (*OVERLAP_FEATURES, *SIMILARITIES, *VERDICTS)

CHINESE_NLI = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"

ModelName = str | os.PathLike[str]


@dataclass
class Evidence:
    """For the answers to one question. A feature that does not apply is NaN."""

    references: list[str]  # The one that each answer is nearest to, or "".
    met: list[list[str]]
    features: np.ndarray
    meaning: np.ndarray
    words: np.ndarray
    coverage: np.ndarray
    states: np.ndarray | None = None  # The NLI model's, and
    state_source: str = ""  # its fingerprint.


class Encoders:
    """The pretrained models, each fetched when a question first needs it.

    An `nli` model that the user names reads every language. Otherwise English has `english_nli`, and Chinese has
    `chinese_nli`, which a folder saved without one leaves out. In German it brought no gain.
    """

    def __init__(
        self,
        encoder: ModelName | None = None,
        nli: ModelName | None = None,
        chinese_nli: str | None = CHINESE_NLI,
        english_nli: str = NLI,
        commits: Mapping[str, str] | None = None,
    ) -> None:
        self.encoder, self.nli, self.chinese_nli, self.english_nli = encoder, nli, chinese_nli, english_nli
        self._commits = dict(commits or {})
        self.embedders: dict[ModelName, Embedder] = {}
        self._entailments: dict[ModelName, Entailment] = {}

    def embedder(self, language: str) -> Embedder:
        name = self.encoder or (ENGLISH if language == "en" else MULTILINGUAL)
        if name not in self.embedders:
            # Another thread may have been first.
            self.embedders.setdefault(name, Embedder(name, self._commits.get(os.fspath(name))))
        return self.embedders[name]

    def entailment(self, name: ModelName) -> Entailment:
        if name not in self._entailments:
            self._entailments.setdefault(name, Entailment(name, self._commits.get(os.fspath(name))))
        return self._entailments[name]

    def used(self) -> list[PretrainedModel]:
        models: list[Embedder | Entailment] = [*self.embedders.values(), *self._entailments.values()]
        return [model.checkpoint for model in models]

    def commits(self) -> dict[str, str]:
        """The hub's commit, or "local", of each model that has been used, here or before the grader was saved."""
        return {model.name: model.revision for model in self.used()} | self._commits

    def nli_for(self, prepared: PreparedQuestion) -> ModelName | None:
        if not 0 < max(map(len, prepared.references), default=0) <= _LONGEST_CLAIM:
            return None
        return self.nli or {"en": self.english_nli, "zh": self.chinese_nli}.get(prepared.language)

    def judges(self, prepared: PreparedQuestion) -> bool:
        return self.nli_for(prepared) is not None


def gather(
    encoders: Encoders, work: Sequence[tuple[PreparedQuestion, list[str]]], *, judge: bool = True
) -> list[Evidence]:
    """Evidence for each question's folded answers. Each distinct text is encoded once."""
    texts: dict[Embedder, set[str]] = {}
    for prepared, answers in work:
        wanted = texts.setdefault(encoders.embedder(prepared.language), set(_ORDINARY_WORDS))
        wanted.update(filter(None, [prepared.question]))
        for text in (*prepared.references, *answers):
            wanted.update([text, *distinct_words(text, prepared.language)[0]])
    vectors = {}
    for embedder, wanted in texts.items():
        ordered = sorted(wanted)
        embedded = embedder.embed(ordered, Phrase("Reading words and answers"))
        vectors[embedder] = dict(zip(ordered, embedded, strict=True))
    found = [
        _compare(prepared, answers, vectors[encoders.embedder(prepared.language)])
        for prepared, answers in work
    ]
    judged: dict[ModelName, list[tuple[list[str], list[str], Evidence]]] = {}
    for (prepared, answers), evidence in zip(work, found, strict=True):
        if judge and (name := encoders.nli_for(prepared)):
            judged.setdefault(name, []).append((answers, evidence.references, evidence))
    for name, questions in judged.items():
        add_verdicts(encoders.entailment(name), questions)
    return found


def add_verdicts(model: Entailment, questions: Sequence[tuple[list[str], list[str], Evidence]]) -> None:
    """For each question: its folded answers, the claim that each is read against, and the evidence to add to."""
    pairs = [
        (as_sentence(answer), as_sentence(claim))
        for answers, claims, _ in questions
        for answer, claim in zip(answers, claims, strict=True)
    ]
    (chances, states), start = model.judge(pairs), 0
    for answers, _, evidence in questions:
        rows = slice(start, start + len(answers))
        evidence.features[:, -len(VERDICTS) :] = np.hstack([chances[rows], np.exp(chances[rows, ::2])])
        evidence.states, evidence.state_source, start = states[rows], model.checkpoint.fingerprint, rows.stop


def as_sentence(folded: str) -> str:
    """The cross-encoder was trained on sentences with a capital and a full stop."""
    return folded[:1].upper() + folded[1:] + ("." if folded[-1:].isalnum() else "")


def _compare(prepared: PreparedQuestion, answers: list[str], vectors: WordVectors) -> Evidence:
    meaning = np.array([vectors[answer] for answer in answers], dtype=float)
    asked = vectors[prepared.question].astype(float) if prepared.question else np.zeros(meaning.shape[1])
    centre = np.mean([vectors[word] for word in _ORDINARY_WORDS], axis=0)
    words = unit(np.array([bag_of_words(answer, prepared.language, vectors, centre) for answer in answers]))
    features = np.full((len(answers), len(FEATURES)), np.nan)
    coverage = np.zeros((len(answers), COVERAGE_WIDTH))
    references = [""] * len(answers)
    met: list[list[str]] = [[] for _ in answers]
    if prepared.references:
        options = np.array([vectors[reference] for reference in prepared.references], dtype=float)
        nearest = (meaning @ options.T).round(9).argmax(1)
        references, wanted = [prepared.references[at] for at in nearest], options[nearest]
        for row, (answer, reference) in enumerate(zip(answers, references, strict=True)):
            features[row, : len(OVERLAP_FEATURES)], coverage[row], met[row] = overlap(
                prepared, reference, answer, vectors
            )
        # Echoing the question makes any answer look like the reference, so most of that direction is removed.
        beyond = [unit(side - 0.7 * np.outer(side @ asked, asked)) for side in (meaning, wanted)]
        columns = [(meaning * wanted).sum(1), meaning @ asked, wanted @ asked, (beyond[0] * beyond[1]).sum(1)]
        features[:, len(OVERLAP_FEATURES) : -len(VERDICTS)] = np.stack(columns, axis=1)
    else:
        features[:, FEATURES.index("answer_length")] = [
            length_of(text, prepared.language) for text in answers
        ]
        features[:, FEATURES.index("like_question")] = meaning @ asked
    if not prepared.question:
        features[:, [FEATURES.index("like_question"), FEATURES.index("reference_like_question")]] = np.nan
    return Evidence(references, met, features, meaning, words, coverage)
