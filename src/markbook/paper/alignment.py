"""Telling which blank page a scan is a copy of, laying it over that page, and taking the print away.

Matched features give a rough fit at any angle, and small tiles of print make it exact. Pages that fit equally well are
then compared only where their blanks differ, which may be one digit.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from markbook.paper.pictures import block, blots, decoded, ink_of, scaled, traces_of, whitened

_ROUGH = 0.7  # The scale at which features are found.
_TILE = (48, 24)  # Half its width and height.
_FITS = 0.7  # The share of a blank's tiles that a copy shows.
_RIVALS = 8


class Blank:
    """One page of a question paper."""

    def __init__(self, picture: bytes) -> None:
        self._picture = picture

    @cached_property
    def grey(self) -> np.ndarray:
        return decoded(self._picture)

    @cached_property
    def shading(self) -> np.ndarray:
        """Where the page has an even tint, on which one can write."""
        spread = cv2.morphologyEx(self.grey, cv2.MORPH_GRADIENT, block(5, 5))
        return (spread < 12) & (self.grey > 150)

    @cached_property
    def printed(self) -> np.ndarray:
        return cv2.dilate(((self.grey < 235) & ~self.shading).astype(np.uint8), block(5, 5))

    def unshaded(self, laid: np.ndarray) -> np.ndarray:
        """A copy without the narrow tints that whitening leaves."""
        tint = np.where(self.shading, whitened(self.grey), 255).astype(np.uint8)
        return cv2.divide(laid, tint, scale=255)

    @cached_property
    def features(self) -> tuple[np.ndarray, np.ndarray]:
        return _features(self.grey)

    @cached_property
    def tiles(self) -> np.ndarray:
        """The centres of patches with strokes both ways. A patch of a ruled line could slide along it."""
        small = scaled(self.grey, 0.5)
        corners = cv2.goodFeaturesToTrack(cv2.GaussianBlur(small, (0, 0), 1), 120, 0.1, 30, blockSize=15)
        return np.zeros((0, 2), int) if corners is None else (2 * corners.reshape(-1, 2)).astype(int)


@dataclass(frozen=True)
class Fit:
    page: int
    grey: np.ndarray  # The scan, laid over the blank.
    shown: float  # The share of the blank's tiles that it shows.


def candidates(grey: np.ndarray, blanks: list[Blank]) -> list[Fit]:
    """The pages that this could be. Just one, where it can be told from all others."""
    features = _features(grey)
    rough = sorted(
        ((_rough(features, blank), page) for page, blank in enumerate(blanks)), key=lambda x: -x[0][0]
    )
    close = [(matrices, page) for (count, matrices), page in rough if count >= max(6, 0.4 * rough[0][0][0])]
    fits = [_exact(grey, blanks[page], matrices, page) for matrices, page in close[:_RIVALS]]
    fits = [fit for fit in fits if fit.shown >= _FITS]
    # A page that is nearly the same has nearly the same fit, however many of them there are.
    fits += [
        Fit(page, fits[0].grey, fits[0].shown)
        for _, page in close[_RIVALS:]
        if fits and _alike(blanks, fits[0].page, page)
    ]
    winners = [
        fit
        for fit in fits
        if all(_prefers(fit.grey, blanks[fit.page].grey, other.grey) for other in _rivals(fit, fits, blanks))
    ]
    return winners if len(winners) == 1 else fits


def laid_over(grey: np.ndarray, blank: Blank) -> np.ndarray:
    """A scan that is known to be of this page. Where its print cannot be found, it is only stretched to fit."""
    fit = _exact(grey, blank, _rough(_features(grey), blank)[1], 0)
    return (
        fit.grey
        if fit.shown >= 0.3
        else cv2.resize(grey, blank.grey.shape[::-1], interpolation=cv2.INTER_AREA)
    )


def without_print(grey: np.ndarray, blank: Blank) -> np.ndarray:
    """What was written on the page. A stroke that crosses a printed line stays whole."""
    grey, printed = blank.unshaded(grey), blank.printed
    written = ink_of(grey) & ~printed
    count, labels = cv2.connectedComponents(cv2.dilate(written, block(3, 3)))
    clear = (
        written & ~cv2.dilate(printed, block(5, 5))
    ) > 0  # Thick toner and a slight misfit reach no further.
    written &= (np.bincount(labels[clear], minlength=count) >= 3)[labels]
    written[:10] = written[-10:] = written[:, :10] = written[:, -10:] = 0
    kept = cv2.dilate(cv2.morphologyEx(written, cv2.MORPH_CLOSE, block(3, 11)), block(3, 3))
    return np.where(kept, grey, 255).astype(np.uint8)


def traces_on(grey: np.ndarray, blank: Blank) -> list[np.ndarray]:
    """The edges of whatever the blank does not have, however faint, away from its print and the sheet's rim."""
    near = cv2.dilate(blank.printed | (traces_of(blank.grey) & ~blank.shading), block(7, 7))
    traces = traces_of(blank.unshaded(grey)) & ~near
    traces[:30] = traces[-30:] = traces[:, :30] = traces[:, -30:] = 0
    return blots(traces)


def _features(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    points, descriptions = cv2.SIFT.create(4000, sigma=1.6).detectAndCompute(scaled(grey, _ROUGH), None)
    return np.array([point.pt for point in points], np.float32).reshape(-1, 2) / _ROUGH, descriptions


def _rough(features: tuple[np.ndarray, np.ndarray], blank: Blank) -> tuple[int, list[np.ndarray]]:
    """How many features agree, and the ways in which the blank may map to the scan: flat, or seen at a slant."""
    if min(len(features[0]), len(blank.features[0])) < 6:
        return 0, []
    own, seen = blank.features[1], features[1]
    distances = (own**2).sum(1)[:, None] + (seen**2).sum(1) - 2 * own @ seen.T
    nearest, rows = distances.argmin(1), np.arange(len(own))
    least = distances[rows, nearest]
    distances[rows, nearest] = np.inf
    clear = least < 0.7 * distances.min(1)
    if clear.sum() < 6:
        return 0, []
    source, target = blank.features[0][clear], features[0][nearest[clear]]
    flat, agree = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=8, maxIters=5000)
    slanted, agree_slanted = cv2.findHomography(source, target, cv2.USAC_DEFAULT, 4)
    if flat is None or not 0.2 < np.hypot(*flat[0, :2]) < 3:
        return 0, []
    better = slanted is not None and agree_slanted.sum() > 1.15 * agree.sum()
    return int(agree.sum()), [np.vstack([flat, (0, 0, 1)]), *([slanted] if better else [])]


def _exact(grey: np.ndarray, blank: Blank, matrices: list[np.ndarray], page: int) -> Fit:
    best = Fit(page, grey, 0.0)
    size = blank.grey.shape[::-1]
    for matrix in matrices:
        for reach in (24, 8):
            source, target = _tiles_found(_warped(grey, matrix, size), blank, reach)
            matrix = matrix @ _correction(source, target, size)
        laid = _warped(grey, matrix, size)
        source, target = _tiles_found(laid, blank, 6)
        if (shown := len(source) / max(len(blank.tiles), 1)) > best.shown:
            best = Fit(page, _uncurled(laid, source, target - source), shown)
    return best


def _warped(grey: np.ndarray, matrix: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.warpPerspective(
        grey, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderValue=(255,)
    )


def _patch(grey: np.ndarray, x: int, y: int, across: int, down: int) -> np.ndarray:
    return cv2.GaussianBlur(
        cv2.getRectSubPix(grey, (2 * across + 1, 2 * down + 1), (float(x), float(y))), (0, 0), 1
    )


def _sought(grey: np.ndarray, patch: np.ndarray, x: int, y: int, reach: int) -> tuple[float, int, int]:
    """How well the patch is matched near a place, and where."""
    around = _patch(grey, x, y, patch.shape[1] // 2 + reach, len(patch) // 2 + reach)
    _, match, _, (left, top) = cv2.minMaxLoc(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED))
    return match, x + left - reach, y + top - reach


def _tiles_found(laid: np.ndarray, blank: Blank, reach: int) -> tuple[np.ndarray, np.ndarray]:
    found = np.array(
        [_sought(laid, _patch(blank.grey, x, y, *_TILE), x, y, reach) for x, y in blank.tiles]
    ).reshape(-1, 3)
    good = found[:, 0] > 0.62
    return blank.tiles[good].astype(np.float32), found[good, 1:].astype(np.float32)


def _correction(source: np.ndarray, target: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """Print in one corner says nothing of the perspective elsewhere, so a freer fit needs print that is spread out."""
    if len(source) < 4:
        return np.eye(3)
    if len(source) >= 12 and (np.ptp(source, axis=0) > 0.4 * np.array(size)).all():
        matrix, _ = cv2.findHomography(source, target, cv2.RANSAC, 4)
        return np.eye(3) if matrix is None else matrix
    matrix, _ = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=4)
    return np.eye(3) if matrix is None else np.vstack([matrix, (0, 0, 1)])


def _uncurled(laid: np.ndarray, places: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Paper is never quite flat, so each part moves as the tiles near it did."""
    height, width = laid.shape
    grid = np.stack(np.meshgrid(np.arange(16, width, 32), np.arange(16, height, 32)), axis=2)
    weights = np.exp(-((grid[:, :, None] - places) ** 2).sum(3) / (2 * 90**2))
    field = cv2.resize(
        (weights @ shifts / (weights.sum(2, keepdims=True) + 0.05)).astype(np.float32), (width, height)
    )
    across, down = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    return cv2.remap(laid, across + field[..., 0], down + field[..., 1], cv2.INTER_LINEAR, borderValue=(255,))


def _alike(blanks: list[Blank], first: int, second: int) -> bool:
    one, other = blanks[first].grey, blanks[second].grey
    return one.shape == other.shape and (cv2.absdiff(one, other) > 100).sum() < 0.5 * ink_of(one).sum()


def _rivals(fit: Fit, fits: list[Fit], blanks: list[Blank]) -> list[Blank]:
    """Pages that fit too, and pages so like this one that they might have, had their features been luckier."""
    fitting = {other.page for other in fits}
    return [
        blank
        for page, blank in enumerate(blanks)
        if page != fit.page and (page in fitting or _alike(blanks, fit.page, page))
    ]


def _prefers(laid: np.ndarray, own: np.ndarray, other: np.ndarray) -> bool:
    """Whether the scan is plainly more like `own` than `other` at the places where those two differ."""
    if own.shape != other.shape:
        return True
    differences = blots((cv2.absdiff(own, other) > 100).astype(np.uint8), (7, 7), least=5)
    shares = []
    for left, top, right, bottom in differences[:: len(differences) // 40 + 1]:
        x, y, across, down = (
            (left + right) // 2,
            (top + bottom) // 2,
            (right - left) // 2 + 3,
            (bottom - top) // 2 + 3,
        )
        distances = []
        for blank in (own, other):
            # Each is placed by its own surroundings, and then judged at this place alone.
            _, seen_x, seen_y = _sought(laid, _patch(blank, x, y, across + 30, down + 6), x, y, 3)
            seen = 255.0 - _patch(laid, seen_x, seen_y, across, down)
            expected = 255.0 - _patch(blank, x, y, across, down)
            distances.append(np.square(_evened(seen) - _evened(expected)).sum())
        shares.append(distances[1] / (sum(distances) + 1e-9))
    return bool(shares and np.mean(shares) > 0.62 and np.mean(np.array(shares) < 0.4) <= 0.25)


def _evened(darkness: np.ndarray) -> np.ndarray:
    """Faint and heavy print look the same, and bare paper stays bare."""
    return darkness / max(np.linalg.norm(darkness), 12 * np.sqrt(darkness.size))
