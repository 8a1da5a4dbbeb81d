"""Marks, hold dots and look-alikes on swatches that the classifier was not fitted on.

    python -m tests.benchmarks.mark_swatches [--swatches 1000] [--rubber FOLDER]

With `--rubber` they are painted on strips of the photographs in that folder, at about their true
scale, and shaded by their relief. Swatches too coarse to be graded well are left out.
"""

import argparse
import colorsys
import math
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from linesvc.domain.frame import Pixels
from linesvc.files.pictures import pictures_in, read_frame
from linesvc.vision.marks import find_marks
from sim.render.stamp import Impression
from sim.render.swatch import Swatch, draw_swatch


def strip_of(photo: Pixels, rng: np.random.Generator) -> Pixels:
    """A close-up is about 120 mm wide. It is dimmed to a level that rubber has under a strobe."""
    top = rng.integers(len(photo) // 4)
    band = photo[top : top + 3 * len(photo) // 4]
    gain = min(rng.uniform(35, 120) / (np.median(band[::8, ::8]) + 1), 1.0)
    return cv2.convertScaleAbs(np.hstack([band, band[:, ::-1]]), alpha=gain)


def kind_of(mark: Impression) -> str:
    hue_deg = 360 * colorsys.rgb_to_hsv(*mark.ink)[0] if mark.color == "unknown" else 0
    if 75 < hue_deg < 335 or abs(mark.scale - 1) > 0.12:
        return "strange marks"
    if mark.color == "unknown" or mark.opacity < 0.75 or abs(mark.scale - 1) > 0.04:
        return "faded or doubtful marks"
    return "intact marks" if mark.inked > 97 else "worn marks"


def score(swatch: Swatch) -> Counter[tuple[str, str]]:
    found, counts = list(find_marks(swatch.rgb, swatch.tire, swatch.recipe)), Counter()
    for x, y, drawn in swatch.marks:
        near = [m for m in found if math.hypot(m.x - x, m.y - y) * swatch.tire.mm_per_px < 5][:1]
        found = [mark for mark in found if mark not in near]
        counts[kind_of(drawn), "drawn"] += 1
        counts[kind_of(drawn), "found"] += len(near)
        counts[kind_of(drawn), "qualified"] += any(mark.qualified for mark in near)
    counts["look-alikes", "drawn"] = swatch.lookalikes
    counts["look-alikes", "found"] = len(found)
    counts["look-alikes", "qualified"] = sum(mark.qualified for mark in found)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--swatches", type=int, default=1000)
    parser.add_argument("--first-seed", type=int, default=1_000_000)
    parser.add_argument("--rubber", type=Path)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    photos = pictures_in(options.rubber) if options.rubber else []
    rng, total = np.random.default_rng(0), Counter()
    for number in range(options.swatches):
        rubber = strip_of(read_frame(photos[number % len(photos)]).rgb(), rng) if photos else None
        swatch = draw_swatch(options.first_seed + number, rubber)
        if swatch.tire.mm_per_px < 0.55:
            total += score(swatch)
    for kind in sorted({kind for kind, _ in total}):
        drawn, found, qualified = (total[kind, each] for each in ("drawn", "found", "qualified"))
        print(f"{drawn} {kind}: {found / drawn:.1%} reported, {qualified / drawn:.1%} qualified")


if __name__ == "__main__":
    main()
