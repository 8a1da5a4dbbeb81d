"""Screens every tile with a linear SVM, and scores the darkest line in each of the worst."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.domain.findings import Mark, Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.finite import finite
from linesvc.vision.surface.format1.cells import HOG_BINS, Cells, count_cells
from linesvc.vision.surface.format1.lines import Lines, describe_lines
from linesvc.vision.surface.format1.strip import sidewall_strip
from linesvc.vision.surface.svm import Features, Floats, SvmPair, Thresholds, side_by_side
from linesvc.vision.surface.unwrap import CELL_PX

_TILES = 32
_CONTEXT_CELLS = 6


@dataclass(frozen=True, eq=False)
class CrackJudge:
    """`screen` weighs a tile's histograms."""

    svms: SvmPair
    screen: Floats

    @property
    def thresholds(self) -> Thresholds:
        return self.svms.thresholds

    def score(self, rgb: Pixels, tire: Tire, marks: Sequence[Mark]) -> tuple[Lines, Floats]:
        """The lines, and their fused, HOG and LBP scores: (3, lines)."""
        cells = count_cells(sidewall_strip(rgb, tire, marks))
        scores = cells.weigh_tiles(finite(self.screen))
        peaks = np.argwhere(scores >= cv2.dilate(scores, np.ones((3, 3), np.uint8)))
        worst = peaks[np.argsort(-scores[tuple(peaks.T)], kind="stable")[:_TILES]]
        lines, features = describe_tiles(cells, worst)
        return lines, self.svms.scores(features)


def describe_tiles(cells: Cells, corners: NDArray[np.intp]) -> tuple[Lines, Features]:
    lines = describe_lines(cells.pixels, cells.darkness, corners * CELL_PX, CELL_PX)
    context = cells.around(corners, _CONTEXT_CELLS)
    return lines, side_by_side([Features(*np.hsplit(context, [HOG_BINS])), lines.features])
