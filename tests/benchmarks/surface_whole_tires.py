"""Trains on rendered good tires, then counts false rejects and cracks found on new ones.

    python -m tests.benchmarks.surface_whole_tires [--train 100] [--good 1000] [--cracked 100]

Each cracked tire has one crack, drawn by the simulator, which shares no code with the painting
that training uses. It counts as found only if a reported region lies on it.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import Surface
from linesvc.training.evaluation.metrics import Errors
from linesvc.training.tire_training import train_from_good_frames
from linesvc.vision.inspector import Inspector
from sim.render.picture import render
from sim.render.presets import line_scene

CRACK_DEPTHS = ((0.6, 0.9), (0.4, 0.6), (0.25, 0.4))


def points_at(surface: Surface, path: np.ndarray) -> bool:
    return any(
        ((path >= (r.x, r.y)) & (path <= (r.x + r.width, r.y + r.height))).all(axis=1).any()
        for r in surface.regions
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("train", 100), ("good", 1000), ("cracked", 100), ("seed", 100_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    scenes = map(line_scene, range(arguments.seed, 10**9))

    started_s = time.process_time()
    frames = (render(next(scenes))[0] for _ in range(arguments.train))
    model = train_from_good_frames(frames, arguments.train, Recipe(), silent)
    elapsed_s = time.process_time() - started_s
    print(f"Threshold {model.thresholds.fused:.2f}; {elapsed_s:.0f} s of CPU with the rendering")
    inspector = Inspector(Recipe(), model)
    inspector.warm_up()

    for depths in CRACK_DEPTHS:
        missed = 0
        for _ in range(arguments.cracked):
            frame, truth = render(replace(next(scenes), cracks=1, crack_depth=depths))
            path = np.array(truth.cracks[0].path_px)
            missed += not points_at(inspector.inspect(frame).surface, path)
        print(f"Missed at depth {depths}: {Errors(missed, arguments.cracked)}", flush=True)

    good = [inspector.inspect(render(next(scenes))[0]).surface for _ in range(arguments.good)]
    print(f"False rejects: {Errors(sum(surface.defective for surface in good), len(good))}")
    coverage = [surface.coverage for surface in good]
    print(f"Coverage: median {np.median(coverage):.1%}, least {min(coverage):.1%}")


if __name__ == "__main__":
    main()
