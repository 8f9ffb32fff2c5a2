"""Difficulty-based implicit alignment: batches of two courses with the same difficulties (eq. 13 and 14)."""

import numpy as np


def density(labels: np.ndarray, points: np.ndarray, bandwidth: float) -> np.ndarray:
    """Eq. 13, with the Epanechnikov kernel in full: 3 / (4 h N) times the sum of max(0, 1 - u^2)."""
    distances = (points[:, None] - labels) / bandwidth
    return 0.75 * np.maximum(0, 1 - distances**2).mean(axis=1) / bandwidth


def draw_near(
    labels: np.ndarray, points: np.ndarray, bandwidth: float, window: float, random: np.random.Generator
) -> np.ndarray:
    """For each point, a random position within window / density of it (eq. 14), or else the nearest."""
    heights = density(labels, points, bandwidth)
    # Where no label is near, eq. 14 would open the window to the whole scale.
    radii = np.divide(window, heights, out=np.zeros_like(heights), where=heights > 0)
    distances = np.abs(points[:, None] - labels)
    inside = (
        distances <= np.maximum(np.minimum(radii, max(bandwidth, window)), distances.min(axis=1))[:, None]
    )
    chosen = random.integers(inside.sum(axis=1))
    return np.argmax(inside.cumsum(axis=1) > chosen[:, None], axis=1)


def aligned_batch(
    source: np.ndarray,
    target: np.ndarray,
    size: int,
    bandwidth: float,
    window: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray] | None:
    """Positions in the source's labels and the target's pseudo-labels; None if the ranges do not meet."""
    low, high = max(source.min(), target.min()), min(source.max(), target.max())
    if low > high:
        return None
    points = random.uniform(low, high, size)
    return draw_near(source, points, bandwidth, window, random), draw_near(
        target, points, bandwidth, window, random
    )
