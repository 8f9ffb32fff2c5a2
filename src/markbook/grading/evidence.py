"""What the frozen encoders and word overlap say about answers, before any weighing."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markbook.encoders.embedder import ENGLISH, MULTILINGUAL, Embedder, unit
from markbook.encoders.entailment import NLI, Entailment
from markbook.grading import overlap
from markbook.grading.rubric import Rubric

SIMILARITIES = (
    "like_reference",
    "like_question",
    "reference_like_question",
    "like_reference_beyond_question",
)
VERDICTS = ("log_entails", "log_neutral", "log_contradicts", "entails", "contradicts")
FEATURES = (*overlap.FEATURES, *SIMILARITIES, *VERDICTS)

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
    states: np.ndarray | None = None  # The cross-encoder's.


class Encoders:
    """The pretrained models, each fetched when a question first needs it."""

    def __init__(self, encoder: ModelName | None = None, nli: ModelName | None = None) -> None:
        self.encoder, self.nli = encoder, nli
        self.embedders: dict[ModelName, Embedder] = {}

    def embedder(self, language: str) -> Embedder:
        name = self.encoder or (ENGLISH if language == "en" else MULTILINGUAL)
        if name not in self.embedders:
            self.embedders.setdefault(name, Embedder(name))  # Another thread may have been first.
        return self.embedders[name]

    @cached_property
    def entailment(self) -> Entailment:
        return Entailment(self.nli or NLI)

    def judges(self, rubric: Rubric) -> bool:
        """The default NLI model knows only English; one that the user names is used for every language."""
        is_claim = 0 < max(map(len, rubric.references), default=0) <= _LONGEST_CLAIM
        return is_claim and (rubric.language == "en" or self.nli is not None)


def gather(
    encoders: Encoders, work: Sequence[tuple[Rubric, list[str]]], *, judge: bool = True
) -> list[Evidence]:
    """Evidence for each question's folded answers. Each distinct text is encoded once."""
    texts: dict[Embedder, set[str]] = {}
    for rubric, answers in work:
        wanted = texts.setdefault(encoders.embedder(rubric.language), set(_ORDINARY_WORDS))
        wanted.update(filter(None, [rubric.question]))
        for text in (*rubric.references, *answers):
            wanted.update([text, *overlap.distinct_words(text, rubric.language)[0]])
    vectors = {}
    for embedder, wanted in texts.items():
        ordered = sorted(wanted)
        vectors[embedder] = dict(
            zip(ordered, embedder.embed(ordered, "Reading words and answers"), strict=True)
        )
    found = [
        _compare(rubric, answers, vectors[encoders.embedder(rubric.language)]) for rubric, answers in work
    ]
    judged = [at for at, (rubric, _) in enumerate(work) if judge and encoders.judges(rubric)]
    pairs = [
        (as_sentence(answer), as_sentence(reference))
        for at in judged
        for answer, reference in zip(work[at][1], found[at].references, strict=True)
    ]
    if pairs:
        chances, states = encoders.entailment.judge(pairs)
        start = 0
        for evidence in (found[at] for at in judged):
            rows = slice(start, start + len(evidence.references))
            evidence.features[:, -len(VERDICTS) :] = np.hstack([chances[rows], np.exp(chances[rows, ::2])])
            evidence.states, start = states[rows], rows.stop
    return found


def as_sentence(folded: str) -> str:
    """The cross-encoder was trained on sentences with a capital and a full stop."""
    return folded[:1].upper() + folded[1:] + ("." if folded[-1:].isalnum() else "")


def _compare(rubric: Rubric, answers: list[str], vectors: overlap.WordVectors) -> Evidence:
    meaning = np.array([vectors[answer] for answer in answers], dtype=float)
    asked = vectors[rubric.question].astype(float) if rubric.question else np.zeros(meaning.shape[1])
    centre = np.mean([vectors[word] for word in _ORDINARY_WORDS], axis=0)
    words = unit(
        np.array([overlap.bag_of_words(answer, rubric.language, vectors, centre) for answer in answers])
    )
    features = np.full((len(answers), len(FEATURES)), np.nan)
    coverage = np.zeros((len(answers), overlap.COVERAGE_WIDTH))
    references = [""] * len(answers)
    met: list[list[str]] = [[] for _ in answers]
    if rubric.references:
        options = np.array([vectors[reference] for reference in rubric.references], dtype=float)
        nearest = (meaning @ options.T).round(9).argmax(1)
        references, wanted = [rubric.references[at] for at in nearest], options[nearest]
        for row, (answer, reference) in enumerate(zip(answers, references, strict=True)):
            features[row, : len(overlap.FEATURES)], coverage[row], met[row] = overlap.overlap(
                rubric, reference, answer, vectors
            )
        # Echoing the question makes any answer look like the reference, so most of that direction is removed.
        beyond = [unit(side - 0.7 * np.outer(side @ asked, asked)) for side in (meaning, wanted)]
        columns = [(meaning * wanted).sum(1), meaning @ asked, wanted @ asked, (beyond[0] * beyond[1]).sum(1)]
        features[:, len(overlap.FEATURES) : -len(VERDICTS)] = np.stack(columns, axis=1)
    else:
        features[:, FEATURES.index("answer_length")] = [
            overlap.length_of(text, rubric.language) for text in answers
        ]
        features[:, FEATURES.index("like_question")] = meaning @ asked
    if not rubric.question:
        features[:, [FEATURES.index("like_question"), FEATURES.index("reference_like_question")]] = np.nan
    return Evidence(references, met, features, meaning, words, coverage)
