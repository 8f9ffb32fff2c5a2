"""Maximise the marginal likelihood, and score the students."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from markbook.measurement.irt.likelihood import Floats, Likelihood
from markbook.notices import Phrase
from markbook.progress import progress

# In a small class a question can split the students perfectly, and its likeliest slope is then
# infinite. A penalty starts here; below it the estimates are plain maximum likelihood.
STEEPEST_SLOPE = 5.0
MOST_ITERATIONS = 500
# The search runs in units of standard errors, so this is a share of one.
_TOLERANCE = 5e-4


@dataclass(frozen=True)
class ParameterEstimates:
    """Parameters (a row a question: slope, then intercepts) for standard normal abilities."""

    parameters: Floats
    log_likelihood: float
    iterations: int
    converged: bool


def fit(likelihood: Likelihood, *, one_slope: bool = False) -> ParameterEstimates:
    """Run L-BFGS, scaled by each question's information so that it needs few passes."""
    start = _starting_values(likelihood)
    information = likelihood.complete_information(start, likelihood.evaluate(start)[2])
    shared_scale = information[:, 0, 0].sum() ** -0.5
    if one_slope:
        information[:, 0, 1:] = information[:, 1:, 0] = 0
    scales = np.linalg.inv(np.linalg.cholesky(information))

    def parameters_at(point: Floats) -> Floats:
        move = np.einsum("jba,jb->ja", scales, point.reshape(start.shape))
        if one_slope:
            move[:, 0] = point[0] * shared_scale
        return np.asarray(start + move)

    def loss(point: Floats) -> tuple[float, Floats]:
        parameters = parameters_at(point)
        value, gradient, _ = likelihood.evaluate(parameters)
        excess = parameters[:, 0] - np.clip(parameters[:, 0], -STEEPEST_SLOPE, STEEPEST_SLOPE)
        gradient[:, 0] -= excess
        scaled = np.einsum("jab,jb->ja", scales, gradient)
        if one_slope:
            scaled[:, 0] = 0
            scaled[0, 0] = gradient[:, 0].sum() * shared_scale
        return float(excess @ excess) / 2 - value, -scaled.ravel()

    slow = likelihood.counts.sum() > 1_000_000
    with progress(Phrase("Fitting IRT, steps allowed"), MOST_ITERATIONS if slow else 0) as advance:
        found = minimize(
            loss,
            np.zeros(start.size),
            jac=True,
            method="L-BFGS-B",
            callback=lambda _: advance(1),
            options={"maxiter": MOST_ITERATIONS, "gtol": _TOLERANCE, "ftol": 1e-15, "maxcor": 20},
        )
    parameters = parameters_at(found.x)
    # The mirror image fits equally well; keep the one in which abler students earn more.
    if parameters[:, 0].sum() < 0:
        parameters[:, 0] *= -1
    converged = bool(np.abs(found.jac).max() < 20 * _TOLERANCE)
    return ParameterEstimates(parameters, likelihood.evaluate(parameters)[0], int(found.nit), converged)


def abilities(likelihood: Likelihood, parameters: Floats) -> tuple[Floats, Floats]:
    """Each student's posterior mean (EAP) and posterior standard deviation."""
    _, normalisers = likelihood.curves(parameters)
    powers = np.stack([likelihood.nodes, likelihood.nodes**2], axis=1)
    mean, square = np.concatenate(
        [posterior @ powers for _, posterior, _ in likelihood.posteriors(parameters, normalisers)]
    ).T
    return mean, np.sqrt(np.maximum(square - mean**2, 0))


def _starting_values(likelihood: Likelihood) -> Floats:
    counts = likelihood.counts + 0.5
    start = np.where(likelihood.free, np.log(counts / counts[:, :1]), 0.0)
    start[:, 0] = 1 / np.sqrt(likelihood.free.sum(axis=1) - 1)
    return start
