"""How many marks are found and named on rendered, cluttered tires, and how many are false.

    python -m tests.benchmarks.mark_finding [--tires 1000] [--megapixels 5] [--line]

Tires come from any camera (1 to 20 MP unless given, tilted up to 30 degrees, any light) with any
clutter, or with `--line` from the simulator's own line. The tire is found in the picture too.
The ghost of a wiped-off mark counts neither as missed nor as false.
Times are processor time on one thread, counted in demosaics of a frame of the same size.
"""

import argparse
import math
import time
from collections import Counter

import cv2
import numpy as np

from linesvc.domain.findings import Flaw, Mark
from linesvc.domain.recipe import Recipe
from linesvc.vision.marks import find_marks
from linesvc.vision.tire import find_tire
from sim.render.clutter import Clutter
from sim.render.picture import Truth, render
from sim.render.presets import any_scene, line_scene

SAME_MARK_MM = 5.5


def score(found: list[Mark], truth: Truth, recipe: Recipe, errors: list[float]) -> Counter[str]:
    counts = Counter(tires=1, marks=len(truth.marks))
    for drawn in truth.marks:
        apart_px = [math.hypot(mark.x - drawn.x, mark.y - drawn.y) for mark in found]
        if min(apart_px, default=math.inf) * truth.tire.mm_per_px > SAME_MARK_MM:
            counts["missed"] += 1
            continue
        mark, stamp = found.pop(int(np.argmin(apart_px))), drawn.impression
        margin = stamp.inked - recipe.qualified_above(stamp.shape)
        counts["wrong color"] += mark.color != stamp.color
        counts["good"] += margin > 0
        counts["wrong shape"] += margin > 0 and mark.shape != stamp.shape
        if Flaw.TOO_FEW_PIXELS not in mark.flaws:
            errors.append(abs(mark.completeness - stamp.inked))
            counts["clear"] += abs(margin) > 3
            counts["wrongly qualified"] += margin < -3 and mark.qualified
            counts["wrongly failed"] += margin > 3 and not mark.qualified
    old = [(x, y) for kind, x, y in truth.clutter if kind is Clutter.OLD_MARK]
    counts["with a false mark"] += any(
        all(math.dist((mark.x, mark.y), at) * truth.tire.mm_per_px > SAME_MARK_MM for at in old)
        for mark in found
    )
    return +counts


def demosaic_s(height: int, width: int) -> float:
    raw, out = np.ones((height, width), np.uint8), np.ones((height, width, 3), np.uint8)
    started_s = time.thread_time()
    cv2.cvtColor(raw, cv2.COLOR_BayerRGGB2RGB, dst=out)
    return time.thread_time() - started_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tires", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--megapixels", type=float)
    parser.add_argument("--line", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    total: Counter[str] = Counter()
    errors: list[float] = []
    times_s = []
    for seed in range(options.first_seed, options.first_seed + options.tires):
        scene = line_scene(seed) if options.line else any_scene(seed, options.megapixels)
        frame, truth = render(scene)
        rgb, recipe = frame.rgb(), Recipe(mm_per_px=scene.camera.mm_per_px)
        tire = find_tire(rgb, recipe, scene.size)
        started_s = time.thread_time()
        found = list(find_marks(rgb, tire, recipe)) if tire else []
        times_s.append((time.thread_time() - started_s, demosaic_s(*rgb.shape[:2])))
        counts = score(found, truth, recipe, errors)
        total += counts
        if wrong := counts.keys() - {"tires", "marks", "good", "clear"}:
            print(f"seed {seed}: {', '.join(sorted(wrong))}", flush=True)

    seen = total["marks"] - total["missed"]
    print(f"found {seen} of {total['marks']} marks; wrong color {total['wrong color']}")
    print(f"wrong shape {total['wrong shape']} of {total['good']} good marks")
    print(f"{total['with a false mark']} of {total['tires']} tires with a false mark")
    print(
        f"mean error {np.mean(errors):.2f} on {len(errors)} graded marks; of {total['clear']} over "
        f"3 points from the limit, {total['wrongly qualified']} wrongly qualified and "
        f"{total['wrongly failed']} wrongly failed"
    )
    marks_s, demosaics_s = np.array(times_s).T
    for name, percent in (("p50", 50), ("p99", 99)):
        taken_s = np.percentile(marks_s, percent)
        print(f"{name} {1000 * taken_s:.1f} ms, {taken_s / np.median(demosaics_s):.1f} demosaics")


if __name__ == "__main__":
    main()
