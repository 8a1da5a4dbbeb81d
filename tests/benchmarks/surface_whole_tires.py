"""Trains on good tires alone, then counts what the line's check makes of others.

    python -m tests.benchmarks.surface_whole_tires [--light diffuse] [--photos DIR GROUPS.csv]
        [--train 60] [--seed 1] ["good known=500" "gross new=120" ...]

A set is good, faint, bold, real, ring, blister or gross, on known or new molds. With --photos the
relief is real. A tire of a new mold is never ok, so there it is the rejected ones that count.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import cv2

from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceState
from linesvc.training.parallel import in_parallel
from linesvc.training.tire_training import train_from_good_frames
from linesvc.vision.inspector import Inspector
from tests.benchmarks.photographed_relief import Photographs
from tests.benchmarks.surface_trials import LIGHTS, Trials

DRAWN = ["good known=500", "gross known=240", "ring known=400", "good new=100", "gross new=96"]
REAL = ["good known=300", "real known=100", "faint known=100", "good new=50", "bold new=50"]


def count(model, trials, name, tires):
    def state(number):
        surface = Inspector(Recipe(), model).inspect(trials.picture(name, number)[0]).surface
        return surface.state if surface else SurfaceState.UNCHECKED

    states = in_parallel(state, range(tires))
    sound = SurfaceState.OK if name.endswith("known") else SurfaceState.UNCHECKED
    wrong = [n for n, state in enumerate(states) if (state is sound) != name.startswith("good")]
    odd = ", ".join(f"{n} {trials.scene(name, n).damage or ''}".strip() for n in wrong)
    counts = ", ".join(f"{number} {state}" for state, number in Counter(states).most_common())
    print(f"{name}: {counts}. Wrong: {odd or 'none'}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--photos", nargs=2, type=Path)
    parser.add_argument("--light", choices=LIGHTS, default="diffuse")
    parser.add_argument("--train", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    photographs = arguments.photos and Photographs.read(*arguments.photos, arguments.seed)
    trials, started_s = Trials(arguments.seed, arguments.light, photographs), time.process_time()
    frames = (trials.picture("train known", n)[0] for n in range(arguments.train))
    model = train_from_good_frames(frames, arguments.train, Recipe(), silent)
    print(
        f"Learned {len(model.library.molds)} molds from {model.origin.good} tires in "
        f"{time.process_time() - started_s:.0f} s. "
        f"Threshold {model.classifier.thresholds.fused:.2f}",
        flush=True,
    )
    for each in arguments.sets or (REAL if photographs else DRAWN):
        name, tires = each.split("=")
        count(model, trials, name, int(tires))


if __name__ == "__main__":
    main()
