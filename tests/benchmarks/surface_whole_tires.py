"""Trains on good tires alone, then counts what the line's check makes of others.

    python -m tests.benchmarks.surface_whole_tires [--photos DIR GROUPS.csv] [--new-molds]
        [--train 75] [--seed 1] [--model FILE] ["good known=1000" "gross new=120" ...]

A set is good, faint, bold, real or gross, on known or new molds. With --photos the relief is
real. With --new-molds no mold repeats in training. A --model that exists is used as it is.
"""

import argparse
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceState
from linesvc.training.model_file import load_model, save_model
from linesvc.training.tire_training import train_from_good_frames
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface import judge
from sim.render.picture import render
from tests.benchmarks.photographed_relief import Photographs
from tests.benchmarks.surface_trials import Trials

DRAWN = ["good known=1000", "gross known=240", "good new=1000", "gross new=240"]
NO_REPEATS = ["good new=1000", "gross new=240"]
REAL = ["good known=300", "real known=100", "faint known=100", "good new=200", "bold new=200"]


def count(model, trials, name, tires):
    def is_ok(number):
        surface = Inspector(Recipe(), model).inspect(render(trials.scene(name, number))[0]).surface
        return surface is not None and surface.state is SurfaceState.OK

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(is_ok, range(tires)))
    wrong = [number for number, ok in enumerate(results) if ok != name.startswith("good")]
    odd = ", ".join(
        f"{number} {trials.scene(name, number).damage or ''}".strip() for number in wrong
    )
    print(f"{name}: {results.count(False)} of {tires} not ok. Wrong: {odd or 'none'}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--photos", nargs=2, type=Path)
    parser.add_argument("--new-molds", action="store_true")
    parser.add_argument("--svms-alone", action="store_true", help="without the network")
    parser.add_argument("--train", type=int, default=75)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    photographs = arguments.photos and Photographs.read(*arguments.photos, arguments.seed)
    trials = Trials(arguments.seed, photographs)
    with tempfile.TemporaryDirectory() as folder:
        path = arguments.model or Path(folder, "surface.model")
        if not path.exists():
            name, started_s = (
                f"train {'new' if arguments.new_molds else 'known'}",
                time.process_time(),
            )
            frames = (render(trials.scene(name, n))[0] for n in range(arguments.train))
            save_model(train_from_good_frames(frames, arguments.train, Recipe(), silent), path)
            print(f"Rendered and trained in {time.process_time() - started_s:.0f} s", flush=True)
        model = load_model(path)
    if arguments.svms_alone:
        judge.opinions = lambda _, centers: 0
    for each in arguments.sets or (
        REAL if photographs else NO_REPEATS if arguments.new_molds else DRAWN
    ):
        name, tires = each.split("=")
        count(model, trials, name, int(tires))


if __name__ == "__main__":
    main()
