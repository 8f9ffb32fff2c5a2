"""Sampling covariance of the estimates, from the observed information (Louis 1982).

    observed information = information were abilities known - sum over students of Var(score)

A student's score is a smooth function of ability, so its posterior variance is taken from its
projections on the first few polynomials that are orthonormal under that student's posterior.
That costs a few matrix products, where a numerical Hessian costs a pass for each parameter.
"""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse

from markbook.measurement.irt.likelihood import Floats, Likelihood, ResponseBlock

_DEGREES = 6
# Past these, the covariances between questions cost too much and are left out.
_MOST_JOINT_PARAMETERS = 3000
_MOST_JOINT_PRODUCTS = 2e10
_RESPONSES_A_SLICE = 4096


def is_joint(likelihood: Likelihood) -> bool:
    """Whether the information matrix of all questions together is small enough to use."""
    size = likelihood.free.size
    return size <= _MOST_JOINT_PARAMETERS and likelihood.students * size**2 <= _MOST_JOINT_PRODUCTS


def covariances(likelihood: Likelihood, parameters: Floats, *, one_slope: bool, joint: bool) -> Floats:
    """A covariance matrix for each question's parameters; NaN where the data do not fix them."""
    questions, width = parameters.shape
    complete = likelihood.complete_information(parameters, likelihood.evaluate(parameters)[2])
    chances, normalisers = likelihood.curves(parameters)
    means = likelihood.expectations(chances)
    information = linalg.block_diag(*complete) if joint else complete
    missing = _missing_jointly if joint else _missing_by_question
    for block, posterior, _ in likelihood.posteriors(parameters, normalisers):
        for weights in _polynomial_weights(posterior, likelihood.nodes):
            information -= missing(block, weights, means, likelihood.nodes)
    if not joint:
        if one_slope:  # all responses inform the one slope, so it is as good as known
            information[:, 0, 1:] = information[:, 1:, 0] = 0
            information[:, 0, 0] = 1e12
        return _inverse(information)
    source = np.arange(parameters.size).reshape(questions, width)
    if one_slope:
        source[:, 0] = 0
    _, source = np.unique(source, return_inverse=True)
    source = source.reshape(questions, width)
    tied = sparse.csr_array((np.ones(source.size), (source.ravel(), np.arange(source.size))))
    covariance = _inverse(tied @ information @ tied.T)
    return np.asarray(covariance[source[:, :, None], source[:, None, :]])


def _polynomial_weights(posterior: Floats, nodes: Floats) -> Iterator[Floats]:
    """The posterior times each of its orthonormal polynomials (Stieltjes' recurrence)."""
    previous, current = np.zeros_like(posterior), np.ones_like(posterior)
    weights, norm = posterior, np.zeros((len(posterior), 1))
    for _ in range(_DEGREES):
        centre = ((weights * current) @ nodes)[:, None]
        following = (nodes - centre) * current - norm * previous
        norm = np.sqrt((posterior * following**2).sum(axis=1, keepdims=True)) + 1e-12
        previous, current = current, following / norm
        weights = posterior * current
        yield weights


def _missing_jointly(block: ResponseBlock, weights: Floats, means: Floats, nodes: Floats) -> Floats:
    seen, levels = (
        cells.toarray() if sparse.issparse(cells) else cells for cells in (block.seen, block.levels)
    )
    projections = weights @ means.transpose(1, 0, 2).reshape(len(nodes), -1)
    width = means.shape[2]
    for parameter in range(width):
        projections[:, parameter::width] *= seen
    projections[:, ::width] -= levels * (weights @ nodes)[:, None]
    return np.asarray(projections.T @ projections)


def _missing_by_question(block: ResponseBlock, weights: Floats, means: Floats, nodes: Floats) -> Floats:
    cells = sparse.coo_array(block.seen + block.levels)
    questions, _, width = means.shape
    projections = np.empty((cells.nnz, width))
    for at in range(0, cells.nnz, _RESPONSES_A_SLICE):
        some = slice(at, at + _RESPONSES_A_SLICE)
        projections[some] = (weights[cells.row[some], None, :] @ means[cells.col[some]])[:, 0]
    projections[:, 0] -= (cells.data - 1) * (weights @ nodes)[cells.row]
    missing = np.empty((questions, width, width))
    for a, b in zip(*np.triu_indices(width), strict=True):
        products = projections[:, a] * projections[:, b]
        missing[:, a, b] = missing[:, b, a] = np.bincount(cells.col, products, questions)
    return missing


def _inverse(information: Floats) -> Floats:
    """Invert one matrix or a stack, with NaN for parameters along which the likelihood is flat."""
    values, vectors = np.linalg.eigh(information)
    flat = values < 1e-6
    inverse = (vectors / np.where(flat, np.inf, values)[..., None, :]) @ vectors.swapaxes(-1, -2)
    unknown = (vectors**2 * flat[..., None, :]).sum(axis=-1) > 1e-2
    return np.where(unknown[..., None, :] | unknown[..., :, None], np.nan, inverse)
