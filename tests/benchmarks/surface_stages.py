"""Takes each stage of the surface check out in turn, trains anew, and counts what is lost.

python -m tests.benchmarks.surface_stages [--photos DIR GROUPS.csv] [--tires 90] [STAGE...]

The figure is the share of the damaged tires that are not ok, averaged over the thresholds that flag
1 to 8% of the good ones. With --photos the relief and half of the cracks are real.
"""

import argparse
import functools
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.files.scratch import scratch_folder
from linesvc.training.good_tires import keep
from linesvc.training.molds import spreads
from linesvc.training.parallel import in_parallel
from linesvc.training.synthetic.decal import Decal
from linesvc.training.tire_training import train_on_tires
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface import alignment
from linesvc.vision.surface.candidates import candidates, measured, together
from linesvc.vision.surface.residual import bands_of
from sim.render.picture import render
from tests.benchmarks.photographed_relief import Photographs
from tests.benchmarks.surface_trials import Trials

TRAINING_TIRES = 48


def even_spreads(powers, floor, usual=spreads._usual):
    return np.full_like(floor, np.median(usual(powers, floor)))


def no_light(sectors, turn, hidden, start):
    return 0 * start


PATCHES = {
    "nothing": {},
    "warp": {"linesvc.vision.surface.alignment._STIFFNESS": alignment._STIFFNESS * 1e9},
    "light": {
        "linesvc.training.molds.variation.fit_light": no_light,
        "linesvc.vision.surface.sheen.fit_light": no_light,
    },
    "modes": {"linesvc.vision.surface.residual._MOST_WEIGHT": 0},
    "shifts": {"linesvc.vision.surface.residual._MOST_SHIFT_PX": 0},
    "glints": {"linesvc.training.molds.spreads._GLINT_GAIN": 0},
    "spreads": {"linesvc.training.molds.spreads._usual": even_spreads},
    "relit lettering": {"linesvc.training.examples._MOST_RELIT": 0},
    "tightening": {"linesvc.vision.surface.spread._SURROUNDS": ()},
    "warp mask": {"linesvc.vision.surface.alignment._NEW_RELIEF": 255.0},
    "sharpness": {"linesvc.vision.surface.candidates._SHARPNESS": np.zeros(256, np.uint8)},
    "pieces": {"linesvc.vision.surface.measures._PIECE_LIMITS": (127, 127)},
    "relief measures": {"linesvc.vision.surface.measures._against_relief": lambda *_: 0},
    "neighbors": {"linesvc.vision.surface.candidates._NEIGHBOR_PX": 1},
    "blemishes": {
        "linesvc.training.examples.blemishes": lambda *_: [Decal(np.zeros((9, 999), "f4"))]
    },
}


def scores_by_part(frame, model):
    """The tire's score as it is, and without each part of the scoring."""
    inspector = Inspector(Recipe(), model)
    surface, found = inspector.inspect(frame).surface, inspector.examination
    if not (surface and surface.mold and surface.seen):
        return {}
    usual = found.mold.brightness.deviations(found.grid.turn)
    bands = measured(bands_of(found.residuals[0], found.hidden), usual, mold_is_known=True)
    scored = found.suspects[: found.scores.shape[1]]
    if surface.score > max(scored).score:  # A measurement or strange ink, which needs no SVM.
        return {}
    hog, lbp = (together(each, candidates(bands, True)).max() for each in found.scores[1:])
    return {
        "": surface.score,
        "LBP": hog,
        "HOG": lbp,
        "both SVMs": max(band.evidence.max() for band in bands),
        **{
            f"band {band}": max(each.score for each in scored if each.band != band)
            for band in range(len(bands))
        },
    }


def report(stage, good, damaged):
    for part in max(good, key=len) if stage == "nothing" else [""]:
        sound, bad = ([each.get(part, 1e9) for each in tires] for tires in (good, damaged))
        limits = np.quantile(sound, 1 - np.arange(1, 9)[:, None] / 100, method="lower")
        print(f"Without {part or stage}: {np.mean(np.greater(bad, limits)):.1%}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", default=[*PATCHES])
    parser.add_argument("--photos", nargs=2, type=Path)
    parser.add_argument("--tires", type=int, default=90)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    photographs = options.photos and Photographs.read(*options.photos, options.seed)
    trials = Trials(options.seed, "diffuse", photographs)

    def frames(purpose, count):
        return in_parallel(lambda n: render(trials.scene(f"{purpose} known", n))[0], range(count))

    good = frames("good", options.tires)
    damaged = frames("real" if photographs else "gross", options.tires // 2)
    damaged += frames("faint", options.tires // 2)
    with scratch_folder() as folder:
        tires = [keep("", each, Recipe(), folder) for each in frames("train", TRAINING_TIRES)]
        for stage in options.stages:
            with ExitStack() as patches:
                for name, value in PATCHES[stage].items():
                    patches.enter_context(patch(name, value))
                model = train_on_tires(tires, Recipe(), silent).model
                score = functools.partial(scores_by_part, model=model)
                report(stage, in_parallel(score, good), in_parallel(score, damaged))


if __name__ == "__main__":
    main()
