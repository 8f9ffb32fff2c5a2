"""The ways in which the marks of two answers may go together. The Gaussian process weighs them."""

import numpy as np

from markbook.grading.views import Views

# Across all her questions: how lenient she is, how far she follows the prior, and which evidence she values.
TEACHER = ("leniency", "slope", "curve", "features", "judgement")

# Within one question, each view gives a linear kernel and a local one, exp(-sharpness * squared distance).
_SHARPNESS = {
    "features": 1.0,
    "meaning": 3.0,
    "spelling": 1.0,
    "words": 1.5,
    "coverage": 3.0,
    "judgement": 1.0,
}
QUESTION = (
    "offset",
    "slope",
    *(f"{kind} {view}" for view in _SHARPNESS for kind in ("linear", "local")),
    "noise",
)


def teacher_features(views: Views, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row of linear features an answer, and for each column its place in `TEACHER`."""
    curve = np.stack([np.log(prior + 0.02), (2 * prior - 1) ** 2, np.log(1.02 - prior)], axis=1) / 2
    parts = [
        np.ones((len(views), 1)),
        2 * prior[:, None] - 1,
        curve,
        _view(views, "features"),
        views.judgement,
    ]
    return np.hstack(parts), np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])


def question_kernels(
    first: Views, first_prior: np.ndarray, second: Views, second_prior: np.ndarray
) -> np.ndarray:
    """(kernel, answer of `first`, answer of `second`) for each of `QUESTION` but the noise."""
    slope = np.outer(2 * first_prior - 1, 2 * second_prior - 1)
    kernels = [np.ones_like(slope), slope]
    for name, sharpness in _SHARPNESS.items():
        left, right = _view(first, name), _view(second, name)
        products = left @ right.T
        distances = (left**2).sum(1)[:, None] + (right**2).sum(1) - 2 * products
        kernels += [products, np.exp(-sharpness * distances)]
    return np.stack(kernels)


def own_kernels(views: Views, prior: np.ndarray) -> np.ndarray:
    """(kernel, answer): the diagonal of `question_kernels`."""
    ones = np.ones(len(views))
    kernels = [ones, (2 * prior - 1) ** 2]
    for name in _SHARPNESS:
        kernels += [(_view(views, name) ** 2).sum(1), ones]
    return np.stack(kernels)


def _view(views: Views, name: str) -> np.ndarray:
    # In float64, so that the order of summing, which depends on the number of rows, cannot show in a mark.
    array = vars(views)[name].astype(float)
    return array / np.sqrt(array.shape[1]) if name == "features" else array
