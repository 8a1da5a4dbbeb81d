"""Draws the defects that every model must find, and writes their features for the self-test."""

import json

import cv2
import numpy as np

from linesvc.training.model_file.self_test import FILE
from linesvc.vision.surface.candidates import Cues
from linesvc.vision.surface.format1.cells import count_cells
from linesvc.vision.surface.format1.judge import describe_tiles
from linesvc.vision.surface.format1.strip import flatten
from linesvc.vision.surface.judge import describe
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.shading import without_shading

NOTHING_MASKED = np.zeros((48, 256), bool)


def damaged(kind):
    """An unwrapped sidewall with a little grain, and a bold defect at its middle."""
    y, x = np.mgrid[-96:96, -512:512]
    grain = (x * x * 7 + y * y * 13 + x * y * 5) % 11
    crack = (abs(y - 0.6 * x + 3 * np.sin(x / 3.1) + 2 * np.sin(x / 1.3)) < 2.2) & (abs(x) < 36)
    defect = crack if kind == "crack" else np.hypot(x, 1.2 * y) < 20
    return cv2.GaussianBlur(
        ((45 + grain) * np.where(defect, 0.15, 1)).astype(np.uint8), (3, 3), 0.6
    )


def features():
    cells = count_cells(flatten(damaged("crack"), NOTHING_MASKED))
    described = {"format 1 crack": describe_tiles(cells, np.array([[6, 32]]))[1]}
    for kind, shares in (("crack", (1, 0, 0, 0, 0)), ("hole", (0, 0, 1, 0, 0))):
        strip = without_shading(damaged(kind), NOTHING_MASKED)
        cues = Cues(Comparison(strip, NOTHING_MASKED).residual())
        described[kind] = describe(cues, cues.candidates(shares)).features
    rows = {
        f"{name} {part}": getattr(each, part)
        for name, each in described.items()
        for part in ("hog", "lbp")
    }
    return rows | {"format 1 screen": cells.around(np.array([[6, 32], [6, 8]]), 2)}


if __name__ == "__main__":
    lines = (
        f"{json.dumps(name)}: {json.dumps(rows.astype(float).round(2).tolist())}"
        for name, rows in features().items()
    )
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
