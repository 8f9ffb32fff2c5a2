"""The default method: the shipped prior on the frozen encoders' evidence. It needs no training."""

import os

import numpy as np

from markbook.encoders.embedder import ENGLISH, MULTILINGUAL
from markbook.grading.prior.weights import Hyperparameters, Prior, shipped_prior
from markbook.grading.question import PreparedQuestion, prepare
from markbook.grading.scorer import DEFAULT_METHOD, Features, Prediction, Scorer, Work
from markbook.grading.scorers.default.evidence import FEATURES, Encoders, Evidence, ModelName, gather
from markbook.notices import Notice
from markbook.text.abridging import abridged
from markbook.text.cleaning import fold
from markbook.text.words import spelling_vector
from markbook.training.folder import SavedModel


class DefaultScorer(Scorer):
    name = DEFAULT_METHOD

    def __init__(self, encoders: Encoders, prior: Prior) -> None:
        self.encoders, self.prior = encoders, prior

    @property
    def hyperparameters(self) -> Hyperparameters:
        return self.prior.hyperparameters

    def predict(self, work: Work) -> list[Prediction]:
        folded = [
            (prepare(question), [abridged(fold(answer)) for answer in answers]) for question, answers in work
        ]
        found = gather(self.encoders, folded)
        return [self.weigh(*pair, evidence) for pair, evidence in zip(folded, found, strict=True)]

    def weigh(self, prepared: PreparedQuestion, answers: list[str], evidence: Evidence) -> Prediction:
        knows = self.prior.knows(evidence.state_source)
        standardised = self.prior.standardise(evidence.features)
        judgement = self.prior.judgement(evidence.states if knows else None, len(answers))
        features = Features.of(
            shares=self.prior.shares(_head_for(evidence, knows), standardised, judgement),
            evidence=standardised,
            meaning=evidence.meaning,
            spelling=np.array([spelling_vector(answer, prepared.language) for answer in answers]),
            words=evidence.words,
            coverage=evidence.coverage,
            judgement=judgement,
        )
        # NLI models also call any change of subject a contradiction.
        clash, met = (evidence.features[:, FEATURES.index(name)] for name in ("contradicts", "words_met"))
        contradicts = (clash > 0.9) & (met > 0.5)
        return Prediction(features, evidence.references, evidence.met, contradicts)

    def cautions(self) -> list[str]:
        template = (
            "The copy of {name} in {folder} is not the revision that Markbook was fitted on, so marks will be less "
            "accurate."
        )
        return [
            Notice("model_other_revision", template, name=model.name, folder=str(model.folder))
            for model in self.encoders.used()
            if model.name == self.encoders.english_nli and not self.prior.knows(model.fingerprint)
        ]

    def stored(self) -> SavedModel:
        """The prior goes in too, so that stored features keep their meaning when a release ships a new one."""
        encoders = self.encoders
        names = filter(None, (ENGLISH, MULTILINGUAL, encoders.english_nli, encoders.chinese_nli))
        return SavedModel(
            "grader",
            self.name,
            {f"prior.{name}": array for name, array in self.prior.arrays().items()},
            config={
                "encoder": encoders.encoder and os.fspath(encoders.encoder),
                "nli": encoders.nli and os.fspath(encoders.nli),
                "chinese_nli": encoders.chinese_nli,
                "english_nli": encoders.english_nli,
            },
            features=list(FEATURES),
            encoder={
                "used": [{"name": name, "revision": commit} for name, commit in encoders.commits().items()]
            },
            card=f"Unless its manifest names others, it reads answers with these models: {', '.join(names)}.\n",
        )


def create(encoder: ModelName | None, nli: ModelName | None) -> DefaultScorer:
    return DefaultScorer(Encoders(encoder, nli), shipped_prior())


def restore(saved: SavedModel) -> DefaultScorer:
    # Model folder 1 names neither NLI model: it had this one for English, and none for Chinese.
    config = {"english_nli": "cross-encoder/nli-deberta-v3-small", **saved.config}
    commits = {model["name"]: model["revision"] for model in (saved.encoder or {}).get("used", [])}
    encoders = Encoders(
        config["encoder"], config["nli"], config.get("chinese_nli"), config["english_nli"], commits
    )
    return DefaultScorer(encoders, Prior.from_arrays(saved.arrays, "prior."))


def _head_for(evidence: Evidence, knows_states: bool) -> str:
    if not evidence.references[0]:
        return "bare"
    if evidence.states is None:
        return "plain"
    return "states" if knows_states else "verdicts"
