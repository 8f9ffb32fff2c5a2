"""A predictor to and from a model folder.

The quoted names here, and in each scorer's `state` and `restore`, are the stored format. They never change.
"""

from importlib import import_module
from pathlib import Path

from markbook.difficulty.bank import Item
from markbook.difficulty.levels import Levels
from markbook.difficulty.model import Courses, Model
from markbook.difficulty.ranges import Ranges
from markbook.difficulty.scorer import State, prefixed, within
from markbook.difficulty.settings import METHODS, NETWORKS, PLAIN
from markbook.errors import InputError
from markbook.tables.wording import count
from markbook.training import folder


def save(model: Model, path: str | Path, *, credit: str = "") -> None:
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
        "ranges": {"courses": model.ranges.courses, "stretch": model.ranges.stretch},
        "spread": model.spread,
        "is_prior": model.is_prior,
        "notes": model.notes,
        "warnings": model.warnings,
        "training": model.training,
    }
    arrays = {
        **prefixed("scorer.", state.arrays),
        "courses.vectors": model.courses.vectors,
        "levels.mean": model.levels.mean,
        "levels.doubt": model.levels.doubt,
        "ranges.errors": model.ranges.errors,
    }
    card = _card(model) + (f"\n{credit}\n" if credit else "")
    described = state.features, state.encoder, {"skill": model.skill}, card
    folder.save(path, folder.SavedModel("predictor", model.method, arrays, config, *described))


def load(path: str | Path) -> Model:
    saved = folder.load(path, "predictor")
    if saved.method not in METHODS:
        raise InputError(f"This Markbook has no method '{saved.method}'. Upgrade it.", file=path)
    home = (
        "neural.storage"
        if saved.method in NETWORKS
        else "plain"
        if saved.method in PLAIN
        else "default.blend"
    )
    config, arrays = saved.config, saved.arrays
    try:
        state = State(config["scorer"], within("scorer.", arrays), saved.features, saved.encoder)
        courses = config["courses"]
        model = Model(
            saved.method,
            import_module(f"markbook.difficulty.{home}").restore(state),
            Levels(config["levels"]["courses"], arrays["levels.mean"], arrays["levels.doubt"]),
            Ranges(config["ranges"]["courses"], arrays["ranges.errors"], config["ranges"]["stretch"]),
            Courses(courses["names"], courses["label_counts"], arrays["courses.vectors"], courses["encoder"]),
            (float(config["scale"][0]), float(config["scale"][1])),
            config["spread"],
            saved.validation["skill"],
            is_prior=config["is_prior"],
            notes=config["notes"],
            warnings=config["warnings"],
            training=config["training"],
        )
        # The manifest is text that anyone can edit, so it is tried now and not in the middle of a run.
        model.forecast([Item("", "open", "?")])
        _card(model)
    except InputError:
        raise
    except (KeyError, IndexError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise folder.damaged(
            path, f"its parts do not fit together ({type(error).__name__}: {error})"
        ) from error
    return model


def _card(model: Model) -> str:
    labels = sum(model.courses.label_counts)
    labelled = sum(map(bool, model.courses.label_counts))
    lines = [
        f"# Markbook difficulty predictor: {model.method}",
        "",
        f"Fitted on {count(labels, 'labelled question')} in {count(labelled, 'course')}. "
        f"Predictions run from {model.scale[0]:g} to {model.scale[1]:g}; higher is harder.",
        "",
        *(f"- {skill['verdict']}" for skill in model.skill),
        *(f"- {sentence}" for sentence in [*model.notes, *model.warnings]),
        "",
        "Use it with `markbook predict FILE --model FOLDER`. It holds course names, but no question.",
    ]
    return "\n".join(lines) + "\n"
