"""The plain search's classifier: as a line's, but on many molds, with none taken off."""

import functools
from dataclasses import replace
from pathlib import Path

import numpy as np

from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.files.scratch import scratch_folder
from linesvc.training.classifier_fitting import fit_classifier
from linesvc.training.examples import Examples, Teacher
from linesvc.training.good_tires import keep
from linesvc.training.molds.learning import plainly
from linesvc.training.parallel import in_parallel
from sim.render.picture import render
from sim.render.presets import LINE_CAMERA, LINE_MOLDS, any_lamps, line_scene

_TIRES = 160
_LEAST_TIRES = 12


def fit(path: Path, seed: int, share: float, progress: Progress) -> None:
    count = max(round(share * _TIRES), _LEAST_TIRES)
    with scratch_folder() as folder:
        study = functools.partial(_examples, Teacher(count, faint_too=False), folder)
        tires = in_parallel(
            study, range(seed * 10**7, seed * 10**7 + count), "Rendering examples", progress
        )
    path.write_bytes(fit_classifier(tires, np.ones(count, np.bool_)).classifier.to_file())


def _examples(teacher: Teacher, folder: Path, seed: int) -> Examples:
    rng = np.random.default_rng([seed, 13])
    gamma = 2.2 if rng.random() < 0.25 else 1.0
    scene = replace(
        line_scene(seed, LINE_MOLDS + seed),
        camera=replace(
            LINE_CAMERA, blur_px=rng.uniform(0.5, 1), noise=rng.uniform(0.8, 2.5), gamma=gamma
        ),
        lamps=any_lamps(rng),
        gloss=rng.uniform(0, 0.7),
        rubber_level=rng.uniform(0.08, 0.22),
    )
    return Examples.of(
        plainly(keep(str(seed), render(scene)[0], Recipe(), folder), Recipe()), teacher
    )
