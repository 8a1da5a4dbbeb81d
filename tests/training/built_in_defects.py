"""Draws the defects that every model must find, and writes their features for the self-test."""

import json

import cv2
import numpy as np

from linesvc.training.model_file.self_test import DEFECTS, FILE
from linesvc.vision.surface.candidates import Cues
from linesvc.vision.surface.format1.cells import count_cells
from linesvc.vision.surface.format1.judge import describe_tiles
from linesvc.vision.surface.format1.strip import flatten
from linesvc.vision.surface.judge import describe
from linesvc.vision.surface.residual import Comparison
from linesvc.vision.surface.shading import without_shading
from linesvc.vision.surface.svm import stack

NOTHING_MASKED = np.zeros((48, 256), bool)
STRENGTHS = (0.4, 0.65, 1)


def damaged(kind, strength=1.0):
    """An unwrapped sidewall with a little grain, and a bold defect at its middle."""
    y, x = np.mgrid[-96:96, -512:512]
    grain = (x * x * 7 + y * y * 13 + x * y * 5) % 11
    crack = (abs(y - 0.6 * x + 3 * np.sin(x / 3.1) + 2 * np.sin(x / 1.3)) < 2.2) & (abs(x) < 36)
    patch = np.hypot(x, 1.2 * y) < 20
    short = np.sin(x / 3 + 2.2 * (y // 9) ** 2) > -0.4
    field = ((y - 0.4 * x + 2 * np.sin(x / 2.3)) % 9 < 2) & short & (np.hypot(x, y) < 60)
    defect, gain = {
        "crack": (crack, 0.15),
        "wire": (abs(y + 0.5 * x + 3 * np.sin(x / 11)) + 3 * (abs(x) > 40) < 1.5, 4),
        "hole": (patch, 0.15),
        "scrap": (patch, 3),
        "field of cracks": (field, 0.2),
    }[kind]
    gray = ((45 + grain) * np.where(defect, gain**strength, 1)).astype(np.uint8)
    return cv2.GaussianBlur(gray, (3, 3), 0.6)


def _features(gray, cue):
    cues = Cues(Comparison(without_shading(gray, NOTHING_MASKED), NOTHING_MASKED).residual())
    return describe(cues, cues.candidates((1,) * len(DEFECTS))).features[cue]


def features():
    cells = count_cells(flatten(damaged("crack"), NOTHING_MASKED))
    described = {"format 1 crack": describe_tiles(cells, np.array([[6, 32]]))[1]}
    for cue, kind in DEFECTS.items():
        described[kind] = stack([_features(damaged(kind, each), cue) for each in STRENGTHS])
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
