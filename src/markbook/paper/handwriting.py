"""Finding and reading lines of writing, in any of the reader's languages."""

from functools import cache
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from markbook.paper.pictures import block, blots, box_of, ink_of, rules_in, scaled, turned
from markbook.paper.values import Box, Line

_FINDING_SIDE = 960  # Lines are found on a smaller picture, and read from the full one.
_LEGIBLE = 0.5  # A reading with less confidence is kept as ink.
_MOST_LINES = 300  # A page of noise is not read for ever.


@cache
def _networks() -> tuple[Any, Any]:
    from rapidocr import RapidOCR

    models = files("rapidocr") / "models"  # Named, so that nothing is ever downloaded.
    shared: dict[str, Any] = {"Global.use_cls": False, "Global.log_level": "critical"}
    shared |= {
        "EngineConfig.onnxruntime.intra_op_num_threads": 1,
        "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    }
    finding: dict[str, Any] = {
        "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
        "Det.limit_type": "max",
    }
    finding |= {"Det.limit_side_len": _FINDING_SIDE, "Det.box_thresh": 0.4}
    reading: dict[str, Any] = {
        "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
        "Rec.rec_batch_num": 1,
    }
    reading |= {"Rec.rec_img_shape": [3, 48, 64]}
    reader = RapidOCR(params=shared | finding | reading)
    return reader._load_det_model(), reader.recognize_txt


def find_lines(grey: np.ndarray) -> np.ndarray:
    """The four corners of each line, clockwise from the top left."""
    factor = min(1, _FINDING_SIDE / max(grey.shape))
    small = scaled(grey, factor)
    if min(small.shape) < 32:
        return np.zeros((0, 4, 2), np.float32)
    found = _networks()[0](cv2.cvtColor(small, cv2.COLOR_GRAY2BGR)).boxes
    return np.array([] if found is None else found[:_MOST_LINES], np.float32).reshape(-1, 4, 2) / factor


def upright(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The page the way up that reads best, with its lines level, and those lines."""
    corners = find_lines(grey)
    if not len(corners):
        return grey, corners
    sides = np.linalg.norm(corners[:, [1, 3]] - corners[:, :1], axis=2)
    lengths = sides.max(1) / sides.min(1).clip(1)
    longest = np.argsort(-lengths)
    enough = np.searchsorted(np.cumsum(lengths[longest].clip(max=6)), 20) + 1
    strips = [_cut(grey, corners[index]) for index in longest[:enough]]
    if quarters := _best_quarters(strips):
        grey = np.ascontiguousarray(np.rot90(grey, quarters))
        corners = find_lines(grey)
    along = corners[:, 1] - corners[:, 0]
    long = np.linalg.norm(along, axis=1) > 4 * np.linalg.norm(corners[:, 3] - corners[:, 0], axis=1)
    if long.any() and abs(slope := float(np.median(np.degrees(np.arctan2(*along[long].T[::-1]))))) > 0.7:
        grey, matrix = turned(grey, slope)
        corners = cv2.transform(corners, matrix)
    return grey, corners


def read_lines(
    grey: np.ndarray, corners: np.ndarray, *, ruled: bool
) -> tuple[tuple[Line, ...], tuple[Box, ...]]:
    """The lines, and the ink that is in none. A lone number or letter is often missed, so such ink is read too."""
    ink = ink_of(grey)
    if ruled:
        ink &= ~rules_in(ink)
    rest = ink.copy()
    for outline in corners:
        cv2.fillConvexPoly(rest, outline.round().astype(np.int32), (0,))
    rest = _unattached(rest, ink)
    if ruled:
        rest = _without_dashes(rest)
    lines, unread = [], []
    for outline in corners:
        edges = np.concatenate([outline.min(0), outline.max(0)])
        strip = _cut(grey, outline)
        text, confidence = _read(strip)
        if text and confidence >= _LEGIBLE:
            lines.append(Line(text, box_of(edges, grey.shape), confidence, _is_crossed_out(strip)))
        elif _cut(ink * 255, outline).any():
            unread.append(box_of(edges, grey.shape))
    for count, edges in enumerate(blots(rest)):
        left, top, right, bottom = edges
        text, confidence = "", 0.0
        if 10 <= bottom - top <= 90 and count < _MOST_LINES:
            edges = edges + np.array([-6, -6, 6, 6])
            text, confidence = _read(grey[max(0, top - 6) : bottom + 6, max(0, left - 8) : right + 8])
        if confidence >= _LEGIBLE and any(map(str.isalnum, text)):
            lines.append(Line(text, box_of(edges, grey.shape), confidence))
        else:
            unread.append(box_of(edges, grey.shape))
    return tuple(lines), tuple(unread)


def _unattached(rest: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Without the tails of letters that stick out of their lines."""
    count, labels = cv2.connectedComponents(ink)
    outside = np.bincount(labels[rest > 0], minlength=count) > 0.6 * np.bincount(
        labels[ink > 0], minlength=count
    )
    return outside[labels].astype(np.uint8)


def _without_dashes(ink: np.ndarray) -> np.ndarray:
    """Without what is left of broken or slanting rules."""
    for outline in cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        narrow, long = sorted(cv2.minAreaRect(outline)[1])
        if narrow < 3.5 + long / 30:
            cv2.drawContours(ink, [outline], 0, (0,), cv2.FILLED)
    return ink


def _cut(grey: np.ndarray, corners: np.ndarray) -> np.ndarray:
    width, height = np.linalg.norm(corners[[1, 3]] - corners[0], axis=1).clip(2).round().astype(int)
    square = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), square)
    return cv2.warpPerspective(grey, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _read(strip: np.ndarray) -> tuple[str, float]:
    if not 0.1 < strip.shape[1] / strip.shape[0] < 100:
        return "", 0.0
    read = _networks()[1]([cv2.cvtColor(np.ascontiguousarray(strip), cv2.COLOR_GRAY2BGR)])
    return read.txts[0].strip(), round(float(read.scores[0]), 3)


def _best_quarters(strips: list[np.ndarray]) -> int:
    """How many quarter turns anticlockwise make the most of these legible."""
    scores = []
    for quarters in range(4):
        lying = [
            strip
            for strip in (np.rot90(strip, quarters) for strip in strips)
            if strip.shape[1] > 0.4 * len(strip)
        ]
        readings = [_read(strip[:, : 6 * len(strip)]) for strip in lying]
        scores.append(sum(len(text) * confidence**4 for text, confidence in readings))
        if sum(len(text) for text, confidence in readings if confidence > 0.93) >= 20:
            return quarters
    return int(np.argmax(np.array(scores) * (1.3, 1, 1, 1)))


def _is_crossed_out(strip: np.ndarray) -> bool:
    """Whether an unbroken stroke, longer than a letter, has ink both just above it and just below."""
    ink = ink_of(strip)
    length = int(np.clip(0.95 * len(ink), 36, 80)) | 1
    above = np.zeros((19, length), np.float32)
    above[:6] = 1 / (6 * length)

    def mean(of: np.ndarray, over: np.ndarray) -> np.ndarray:
        return cv2.filter2D(of, cv2.CV_32F, np.ascontiguousarray(over), borderType=cv2.BORDER_CONSTANT)

    amid_letters = np.minimum(mean(ink, above), mean(ink, above[::-1])) > 0.065
    thickened, steps = cv2.dilate(ink, block(2, 2)), np.arange(length)
    for slope in (0, -0.06, 0.06, -0.12, 0.12):
        stroke = np.zeros((11, length), np.float32)
        stroke[np.round(5 + slope * (steps - length // 2)).astype(int), steps] = 1 / length
        if (mean(thickened, stroke)[amid_letters] > 0.97).any():
            return True
    return False
