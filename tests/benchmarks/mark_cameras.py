"""How many marks are still found under cameras that no network was fitted on.

python -m tests.benchmarks.mark_cameras [--tires 60] [--first-seed 0]

Each of the line's tires carries eight good marks, of any color and shape. No model is used.
"""

import argparse
import math
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.vision.inspector import Inspector
from sim.render.clutter import Clutter
from sim.render.impressions import good_impression
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import PlacedMark
from tests.benchmarks.cameras import CAMERAS, through


def counts(seed):
    """By camera and by what is counted."""
    rng, scene, total = np.random.default_rng(seed), line_scene(seed), Counter()
    marks = [
        PlacedMark(good_impression(rng), 45 * n + 10, rng.uniform(0.25, 0.72)) for n in range(8)
    ]
    # Eight marks leave no room for white letters.
    clutter = scene.clutter - {Clutter.WHITE_LETTERS}
    frame, truth = render(replace(scene, marks=tuple(marks), clutter=clutter))
    rgb = frame.rgb()
    for camera, steps in CAMERAS.items():
        picture = through(rgb, steps)
        zoom = len(rgb) / len(picture)
        found = [*Inspector(Recipe(mm_per_px=0.4 * zoom), None).inspect(Frame(picture)).marks]
        for drawn in truth.marks:
            near = [
                m for m in found if math.hypot(m.x * zoom - drawn.x, m.y * zoom - drawn.y) < 12
            ][:1]
            found = [mark for mark in found if mark not in near]
            total[camera, "drawn"] += 1
            total[camera, "found"] += len(near)
            total[camera, "in the right color"] += any(
                m.color == drawn.impression.color for m in near
            )
        total[camera, "false"] += len(found)
    return total


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tires", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    total = sum(
        map(counts, range(options.first_seed, options.first_seed + options.tires)), Counter()
    )
    for camera in CAMERAS:
        parts = (
            f"{total[camera, each]} {each}"
            for each in ("drawn", "found", "in the right color", "false")
        )
        print(f"{camera}: {', '.join(parts)}")


if __name__ == "__main__":
    main()
