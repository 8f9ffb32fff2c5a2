"""Ridge regression over a Design, with a free level for each course and type."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from markbook.difficulty.bank import centred
from markbook.difficulty.default.features import Design


def ridge(
    design: Design,
    labels: np.ndarray,
    cells: np.ndarray,
    *,
    penalty: float,
    emphasis: tuple[float, float, float],
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Coefficients for the design. `emphasis` scales its three blocks, and 0 leaves one out.

    The blocks are never joined or centred in memory: the pieces of words would stop being sparse.
    `weights` must be equal within a cell.
    """
    scale = np.repeat(emphasis, design.widths)
    root = np.ones(len(labels)) if weights is None else np.sqrt(weights)
    operator = LinearOperator(
        (len(labels), len(scale)),
        matvec=lambda coefficients: root * centred(design.times(scale * coefficients), cells),
        rmatvec=lambda errors: scale * design.transposed_times(centred(root * errors, cells)),
        dtype=float,
    )
    solution = lsqr(operator, root * centred(labels, cells), damp=penalty**0.5, atol=1e-3, iter_lim=100)[0]
    return scale * solution
