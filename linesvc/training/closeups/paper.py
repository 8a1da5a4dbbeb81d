"""The features of "Tire appearance defect detection method via combining HOG and LBP features".

The paper gives no cell size; 8 pixels is assumed. Its 0.144 for blue is read as 0.114.
"""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Floats
from linesvc.vision.surface.svm import Features

SIDE_PX = 64
HOG_WEIGHT = 0.3
NEIGHBORS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))  # Down, right.

_CELL_PX = 8
_BLOCK_PX = 2 * _CELL_PX
_ORIENTATIONS = 9


def paper_features(rgb: Pixels) -> Features:
    """One row of 576 HOG values and one of 4,096 LBP values."""
    small = Image.fromarray(rgb).convert("L").resize((SIDE_PX, SIDE_PX), Image.Resampling.BILINEAR)
    gray = np.asarray(small)
    return Features(hog(gray)[None], lbp(gray)[None])


def hog(gray: Pixels) -> Floats:
    """Unsigned orientations in cells, by blocks of 2 x 2 that do not overlap, each of length 1."""
    root = np.sqrt(gray, dtype=np.float64)
    down, right = np.zeros((2, *root.shape))
    down[1:-1], right[:, 1:-1] = root[2:] - root[:-2], root[:, 2:] - root[:, :-2]
    degrees = np.degrees(np.arctan2(down, right)) % 180
    bins = (degrees // (180 / _ORIENTATIONS)).astype(np.intp) % _ORIENTATIONS
    cell = _square_numbers(_BLOCK_PX) * 4 + np.tile(_square_numbers(_CELL_PX, _BLOCK_PX), (4, 4))
    blocks = np.bincount(
        (cell * _ORIENTATIONS + bins).ravel(), np.hypot(down, right).ravel(), 16 * 4 * _ORIENTATIONS
    ).reshape(16, -1)
    lengths = np.linalg.norm(blocks, axis=1, keepdims=True)
    return np.asarray(blocks / np.maximum(lengths, 1e-9), np.float32).ravel()


def lbp(gray: Pixels) -> Floats:
    """For each block, the share of its pixels that has each of the 256 codes."""
    bins = _square_numbers(_BLOCK_PX) * 256 + lbp_codes(gray)
    return np.asarray(np.bincount(bins.ravel(), minlength=16 * 256) / _BLOCK_PX**2, np.float32)


def lbp_codes(gray: Pixels) -> NDArray[np.intp]:
    """One bit for each neighbor that is brighter than the pixel. The edge is repeated outward."""
    padded = np.pad(gray, 1, "edge")
    codes = np.zeros(gray.shape, np.intp)
    for bit, (down, right) in enumerate(NEIGHBORS):
        codes += (np.roll(padded, (-down, -right), (0, 1))[1:-1, 1:-1] > gray) << bit
    return codes


def _square_numbers(square_px: int, side_px: int = SIDE_PX) -> NDArray[np.intp]:
    """For each pixel, which square it is in, counted row by row."""
    index = np.arange(side_px) // square_px
    return index[:, None] * (side_px // square_px) + index
