"""Grey pictures of pages: evening their light, turning them, finding their ink and storing them."""

from io import BytesIO

import cv2
import numpy as np
from PIL import Image

from markbook.paper.scans import SIDE
from markbook.paper.values import Box

_INK = 205  # Of 255, once the paper is white. Most pencil is darker than this.
_TRACE = 240  # Hard pencil, or the other side of the sheet showing through.
_SPECK = 14  # Pixels of ink.


def encoded(grey: np.ndarray) -> bytes:
    stream = BytesIO()
    Image.fromarray(grey).save(stream, "WEBP", quality=55, method=1)
    return stream.getvalue()


def decoded(picture: bytes) -> np.ndarray:
    return np.array(Image.open(BytesIO(picture), formats=["WEBP"]).convert("L"))


def block(width: float, height: float) -> np.ndarray:
    return np.ones((max(1, round(height)), max(1, round(width))), np.uint8)


def scaled(grey: np.ndarray, factor: float) -> np.ndarray:
    size = max(1, round(grey.shape[1] * factor)), max(1, round(grey.shape[0] * factor))
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)


def ink_of(grey: np.ndarray) -> np.ndarray:
    return (grey < _INK).astype(np.uint8)


def traces_of(grey: np.ndarray) -> np.ndarray:
    """The ink, and whatever is too faint to read but may be writing."""
    return (grey < _TRACE).astype(np.uint8)


def whitened(grey: np.ndarray) -> np.ndarray:
    """Without shadows or the paper's tint."""
    paper = cv2.blur(cv2.morphologyEx(scaled(grey, 0.25), cv2.MORPH_CLOSE, block(15, 15)), (3, 3))
    paper = cv2.resize(np.maximum(paper, 60), grey.shape[::-1])
    return cv2.divide(grey, paper, scale=265)


def sheet_in(grey: np.ndarray) -> np.ndarray:
    """A sheet that was photographed on something darker, cut out and made square. A scan is left as it is."""
    small = cv2.morphologyEx(scaled(grey, 0.25), cv2.MORPH_CLOSE, block(7, 7))
    _, light = cv2.threshold(small, 0, 1, cv2.THRESH_BINARY + cv2.THRESH_OTSU)
    outlines, _ = cv2.findContours(light, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return grey
    hull = cv2.convexHull(max(outlines, key=cv2.contourArea))
    corners = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)
    inside = cv2.fillConvexPoly(np.zeros_like(small), corners, (1,)).astype(bool)
    rim = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]])
    # A shadow across a page also leaves four light corners, but those reach the picture's edges.
    if len(corners) != 4 or not 0.2 < inside.mean() < 0.97 or rim.mean() > 0.25:
        return grey
    if np.median(small[~inside]) > 0.85 * np.median(small[inside]):
        return grey
    points = corners.reshape(4, 2).astype(np.float32) * 4 + 1.5
    points = points[np.argsort(np.arctan2(*(points - points.mean(0)).T[::-1]))]
    points += 0.012 * (points.mean(0) - points)  # Its edge would be taken for ink.
    sides = np.linalg.norm(points - np.roll(points, -1, 0), axis=1)
    size = np.array([sides[0] + sides[2], sides[1] + sides[3]])
    width, height = (size * SIDE / size.max()).round().astype(int)
    square = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    return cv2.warpPerspective(
        grey, cv2.getPerspectiveTransform(points, square), (width, height), flags=cv2.INTER_CUBIC
    )


def turned(grey: np.ndarray, degrees: float) -> tuple[np.ndarray, np.ndarray]:
    """Turned anticlockwise with no corner lost, and the matrix that does so."""
    height, width = grey.shape
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    size = np.abs(matrix[:, :2]) @ (width, height)
    matrix[:, 2] += (size - (width, height)) / 2
    shrink = min(1, SIDE / size.max())
    width, height = np.maximum(1, size * shrink).round().astype(int)
    return cv2.warpAffine(
        grey, matrix * shrink, (width, height), flags=cv2.INTER_CUBIC, borderValue=(255,)
    ), matrix * shrink


def rules_in(ink: np.ndarray) -> np.ndarray:
    """Long straight lines: the ruling, the margin and the edge of the sheet."""
    across = cv2.morphologyEx(cv2.dilate(ink, block(5, 5)), cv2.MORPH_OPEN, block(111, 1))
    down = cv2.morphologyEx(cv2.dilate(ink, block(7, 7)), cv2.MORPH_OPEN, block(1, 111))
    thick = cv2.dilate(cv2.morphologyEx(across, cv2.MORPH_OPEN, block(1, 13)), block(1, 3))  # Close writing.
    return (across & ~thick) | down


def blots(ink: np.ndarray, reach: tuple[int, int] = (21, 9), least: int = _SPECK) -> list[np.ndarray]:
    """Left, top, right and bottom of each cluster of strokes that is more than dust."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(ink, block(*reach)))
    found = []
    for label in range(1, count):
        x, y, width, height, _ = stats[label]
        own = (
            (labels[y : y + height, x : x + width] == label) & (ink[y : y + height, x : x + width] > 0)
        ).astype(np.uint8)
        left, top, wide, high = cv2.boundingRect(own)
        if own.sum() >= least and max(wide, high) >= 0.6 * least:
            found.append(np.array([x + left, y + top, x + left + wide, y + top + high]))
    return found


def box_of(edges: np.ndarray, shape: tuple[int, ...]) -> Box:
    return Box(*np.clip(edges / np.tile(shape[1::-1], 2), 0, 1).round(4).tolist())
