"""How many right tires the size check rejects, and how many wrong ones it catches.

python -m tests.benchmarks.wrong_tire [--tires 1000] [--megapixels 1] [--line]

Each rendered tire is measured once, and then held against its own size and against wrong ones.
Cameras stand 2 to 4 m away and tilt by up to 30 degrees, unless `--line` takes the simulator's.
"""

import argparse
import math
from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.recipe import Recipe
from linesvc.domain.tire_size import bead_ratio_error, size_flaw
from linesvc.vision.tire import find_tire
from sim.render.picture import render
from sim.render.presets import LINE_CAMERA, any_scene, line_scene
from sim.render.scene import Scene


def wrong_orders(size: TireSize):
    outer_mm, rim_mm = size.outer_diameter_mm, size.rim_diameter_mm
    for sign in (-1, 1):
        next_rim = replace(size, rim_diameter_mm=rim_mm + sign * 25.4)
        yield "next rim, same diameter", next_rim
        yield "next rim, same sidewall", replace(next_rim, outer_diameter_mm=outer_mm + sign * 25.4)
        yield (
            "same rim, 3% in diameter",
            replace(size, outer_diameter_mm=outer_mm / (1 + sign * 0.03)),
        )


def on_the_line(seed: int, megapixels: float) -> Scene:
    """A mold, and so a size, of its own."""
    shrink = math.sqrt(LINE_CAMERA.width_px * LINE_CAMERA.height_px / 1e6 / megapixels)
    camera = replace(
        LINE_CAMERA,
        width_px=2 * round(LINE_CAMERA.width_px / shrink / 2),
        height_px=2 * round(LINE_CAMERA.height_px / shrink / 2),
        mm_per_px=LINE_CAMERA.mm_per_px * shrink,
    )
    return replace(line_scene(seed, mold=seed), camera=camera)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tires", type=int, default=1000)
    parser.add_argument("--megapixels", type=float, default=1)
    parser.add_argument("--first-seed", type=int, default=20_000)
    parser.add_argument("--line", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    errors, rejected, caught = [], [], Counter()
    for seed in range(options.first_seed, options.first_seed + options.tires):
        scene = (on_the_line if options.line else any_scene)(seed, options.megapixels)
        recipe = Recipe(mm_per_px=scene.camera.mm_per_px)
        if (tire := find_tire(render(scene)[0].rgb(), recipe)) is None:
            continue
        errors.append(100 * abs(bead_ratio_error(tire, scene.size)))
        if flaw := size_flaw(tire, scene.size, recipe):
            rejected.append(f"seed {seed}: {flaw}")
        for kind, order in wrong_orders(scene.size):
            caught[kind] += size_flaw(tire, order, recipe) is not None
    print(
        f"right tires rejected: {len(rejected)} of the {len(errors)} found", *rejected, sep="\n  "
    )
    print(
        "error of the ratio in % at p50, p99, most:", np.percentile(errors, [50, 99, 100]).round(2)
    )
    for kind, count in caught.items():
        print(f"{kind}: {count} of {2 * len(errors)} caught")


if __name__ == "__main__":
    main()
