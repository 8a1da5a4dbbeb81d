"""How often and how exactly the sidewall is found on rendered tires, and how often where none is.

python -m tests.benchmarks.tire_finding [--tires 300] [--megapixels 2] [--line] [--no-tires FOLDER]

The error is the farthest that the found shoulder or bead lies from the drawn one. FOLDER holds
pictures that show no whole tire. Times are processor time on one thread.
"""

import argparse
import math
import time
from pathlib import Path

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import pictures_in, read_frame
from linesvc.vision.tire import find_tire
from sim.render.picture import render
from sim.render.presets import any_scene, line_scene


def apart_px(one: Ellipse, other: Ellipse) -> float:
    toward = np.linspace(0, math.tau, 180)

    def reach(ellipse: Ellipse) -> np.ndarray:
        turn = toward - math.radians(ellipse.angle_deg)
        own = np.hypot(ellipse.semi_major_px * np.cos(turn), ellipse.semi_minor_px * np.sin(turn))
        return ellipse.x * np.cos(toward) + ellipse.y * np.sin(toward) + own

    return float(abs(reach(one) - reach(other)).max())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tires", type=int, default=300)
    parser.add_argument("--megapixels", type=float)
    parser.add_argument("--first-seed", type=int, default=10_000)
    parser.add_argument("--line", action="store_true")
    parser.add_argument("--no-tires", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if options.no_tires:
        paths = pictures_in(options.no_tires)
        wrong = sum(find_tire(read_frame(path).rgb(), Recipe()) is not None for path in paths)
        print(f"a tire was found in {wrong} of {len(paths)} pictures that show none")
        return

    errors_px, shares, times_ms = [], [], []
    for seed in range(options.first_seed, options.first_seed + options.tires):
        frame, truth = render(
            line_scene(seed) if options.line else any_scene(seed, options.megapixels)
        )
        rgb, drawn = frame.rgb(), truth.tire
        started_s = time.thread_time()
        found = find_tire(rgb, Recipe())
        times_ms.append(1000 * (time.thread_time() - started_s))
        if found:
            errors_px.append(
                max(apart_px(found.outer, drawn.outer), apart_px(found.bore, drawn.bore))
            )
            shares.append(errors_px[-1] / (drawn.outer.semi_major_px - drawn.bore.semi_major_px))
    print(f"found {len(errors_px)} of {options.tires}")
    print("error in pixels at p50, p90:", np.percentile(errors_px, [50, 90]).round(1))
    for limit in (0.1, 0.2):
        print(
            f"off by over {limit:.0%} of the sidewall's width:",
            sum(share > limit for share in shares),
        )
    print("ms at p50, p99:", np.percentile(times_ms, [50, 99]).round(1))


if __name__ == "__main__":
    main()
