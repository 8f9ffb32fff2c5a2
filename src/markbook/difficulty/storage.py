"""A predictor to and from a model folder.

The quoted names here, and in each scorer's `state` and `restore`, are the stored format. They never change.
"""

import json
from pathlib import Path

from markbook.difficulty import baselines
from markbook.difficulty.bank import Item
from markbook.difficulty.default import blend
from markbook.difficulty.levels import Levels
from markbook.difficulty.model import Courses, DifficultyModel, ItemScorer, ScorerState, prefixed, within
from markbook.difficulty.settings import METHODS, NETWORKS, PLAIN
from markbook.difficulty.validation import PredictionIntervals
from markbook.errors import InputError
from markbook.notices import (
    Notice,
    Phrase,
    as_data,
    from_data,
)
from markbook.training import folder
from markbook.training.extra import train_extra


def save(model: DifficultyModel, path: str | Path, *, credit: str = "") -> None:
    state = model.scorer.state()
    config = {
        "scorer": state.config,
        "scale": list(model.scale),
        "courses": {
            "names": model.courses.names,
            "label_counts": model.courses.label_counts,
            "encoder": model.courses.encoder,
        },
        "levels": {"courses": model.levels.courses},
        "ranges": {"courses": model.intervals.courses, "stretch": model.intervals.stretch},
        "spread": model.spread,
        "is_prior": model.is_prior,
        "notes": model.notes,
        "warnings": model.warnings,
        "training": model.training,
    }
    if any(isinstance(said, Phrase) for said in (*model.notes, *model.warnings)):
        config["notices"] = json.dumps([list(map(as_data, said)) for said in (model.notes, model.warnings)])
    arrays = {
        **prefixed("scorer.", state.arrays),
        "courses.vectors": model.courses.vectors,
        "levels.mean": model.levels.mean,
        "levels.doubt": model.levels.sd,
        "ranges.errors": model.intervals.errors,
    }
    card = _card(model) + (f"\n{credit}\n" if credit else "")
    described = state.features, state.encoder, {"skill": model.validation}, card
    folder.save(path, folder.SavedModel("predictor", model.method, arrays, config, *described))


def load(path: str | Path) -> DifficultyModel:
    saved = folder.load(path, "predictor")
    if saved.method not in METHODS:
        template = "This Markbook has no method '{method}'. Upgrade it."
        raise InputError(Notice("unknown_saved_predictor", template, method=saved.method), file=path)
    config, arrays = saved.config, saved.arrays
    try:
        state = ScorerState(config["scorer"], within("scorer.", arrays), saved.features, saved.encoder)
        courses, notes, warnings = config["courses"], config["notes"], config["warnings"]
        if "notices" in config:  # The same, as values that can be translated.
            notes, warnings = json.loads(config["notices"], object_hook=from_data)
        model = DifficultyModel(
            saved.method,
            _restore(saved.method, state),
            Levels(config["levels"]["courses"], arrays["levels.mean"], arrays["levels.doubt"]),
            PredictionIntervals(
                config["ranges"]["courses"], arrays["ranges.errors"], config["ranges"]["stretch"]
            ),
            Courses(courses["names"], courses["label_counts"], arrays["courses.vectors"], courses["encoder"]),
            (float(config["scale"][0]), float(config["scale"][1])),
            config["spread"],
            saved.validation["skill"],
            is_prior=config["is_prior"],
            notes=notes,
            warnings=warnings,
            training=config["training"],
        )
        # The manifest is text that anyone can edit, so it is tried now and not in the middle of a run.
        model.forecast([Item("", "open", "?")])
        _card(model)
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise folder.damaged(
            path, Phrase("its parts do not fit together ({cause})", cause=f"{type(error).__name__}: {error}")
        ) from error
    return model


def _restore(method: str, state: ScorerState) -> ItemScorer:
    if method in NETWORKS:
        with train_extra():
            from markbook.difficulty.neural import methods

        return methods.restore(state)
    return baselines.restore(state) if method in PLAIN else blend.restore(state)


def _card(model: DifficultyModel) -> str:
    labels = sum(model.courses.label_counts)
    labelled = sum(map(bool, model.courses.label_counts))
    lines = [
        f"# Markbook difficulty predictor: {model.method}",
        "",
        f"Fitted on {labels:,} labelled question{'s' * (labels != 1)} in {labelled:,} course{'s' * (labelled != 1)}. "
        f"Predictions run from {model.scale[0]:g} to {model.scale[1]:g}; higher is harder.",
        "",
        *(f"- {skill['verdict']}" for skill in model.validation),
        *(f"- {sentence}" for sentence in [*model.notes, *model.warnings]),
        "",
        "Use it with `markbook predict FILE --model FOLDER`. It holds course names, but no question.",
    ]
    return "\n".join(lines) + "\n"
