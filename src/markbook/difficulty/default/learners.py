"""The two learners: ridge regression with a free level for each course and type, and boosted trees."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from markbook.difficulty.bank import centred
from markbook.difficulty.default.features import DesignMatrix


def ridge(
    design: DesignMatrix,
    labels: np.ndarray,
    cells: np.ndarray,
    *,
    penalty: float,
    emphasis: tuple[float, float, float],
    weights: np.ndarray | None = None,
) -> np.ndarray:
    """Coefficients for the design. `emphasis` scales its three blocks, and 0 leaves one out.

    The blocks are never joined or centred in memory: the pieces of words would stop being sparse.
    """
    scale = np.repeat(emphasis, design.widths)
    root = np.ones(len(labels)) if weights is None else np.sqrt(weights)
    operator = LinearOperator(
        (len(labels), len(scale)),
        matvec=lambda coefficients: root * centred(design.times(scale * coefficients), cells, weights),
        rmatvec=lambda errors: (
            scale * design.transposed_times(root**2 * centred(errors / root, cells, weights))
        ),
        dtype=float,
    )
    solution = lsqr(
        operator, root * centred(labels, cells, weights), damp=penalty**0.5, atol=1e-3, iter_lim=100
    )[0]
    return scale * solution


COUNT, RATE = 100, 0.04
ROWS_A_TREE = 2000
_STORED_ARRAYS = ("feature", "threshold", "left", "right", "value")


@dataclass(frozen=True)
class BoostedTrees:
    """Each array is (trees, nodes). A leaf is its own child, and `value` is the mean under a node."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray

    @classmethod
    def fit(
        cls, features: np.ndarray, labels: np.ndarray, weights: np.ndarray, seed: int, depth: int
    ) -> "BoostedTrees":
        """Squared-error boosting. Each tree sees a sample of the rows, which also bounds the time."""
        from sklearn.ensemble import GradientBoostingRegressor

        sample = min(math.ceil(len(labels) * 0.7), ROWS_A_TREE)
        booster = GradientBoostingRegressor(
            init="zero",
            n_estimators=COUNT,
            learning_rate=RATE,
            max_depth=depth,
            min_samples_leaf=int(np.clip(sample // 12, 3, 30)),
            max_features=0.25,
            subsample=sample / len(labels),
            random_state=seed,
        ).fit(features, labels, sample_weight=weights)
        shape = (COUNT, 2 ** (depth + 1) - 1)
        feature, left, right = (np.zeros(shape, dtype=np.int32) for _ in range(3))
        threshold, value = np.zeros(shape), np.zeros(shape)
        for number, (estimator,) in enumerate(booster.estimators_):
            tree = estimator.tree_
            nodes, leaf = np.arange(tree.node_count), tree.children_left < 0
            feature[number, nodes] = np.where(leaf, 0, tree.feature)
            threshold[number, nodes] = tree.threshold
            left[number, nodes] = np.where(leaf, nodes, tree.children_left)
            right[number, nodes] = np.where(leaf, nodes, tree.children_right)
            value[number, nodes] = RATE * tree.value.ravel()
        return cls(feature, threshold, left, right, value)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "BoostedTrees":
        return cls(*(arrays[name] for name in _STORED_ARRAYS))

    def arrays(self) -> dict[str, np.ndarray]:
        parts = self.feature, self.threshold, self.left, self.right, self.value
        return dict(zip(_STORED_ARRAYS, parts, strict=True))

    def contributions(self, features: np.ndarray) -> np.ndarray:
        """What each feature adds to each row: the change in value at each split on it on the way down."""
        rows = np.arange(len(features))
        added, depth = np.zeros(features.shape), self.value.shape[1].bit_length() - 1
        for feature, threshold, left, right, value in zip(*self.arrays().values(), strict=True):
            node = np.zeros(len(features), dtype=np.intp)
            for _ in range(depth):
                asked = feature[node]
                child = np.where(features[rows, asked] <= threshold[node], left[node], right[node])
                added[rows, asked] += value[child] - value[node]
                node = child
        return added
