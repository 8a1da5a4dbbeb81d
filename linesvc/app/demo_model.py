"""The surface model of the simulated line: trained once, then kept in the user's cache."""

import hashlib
import multiprocessing
import signal
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from filelock import FileLock

import linesvc
import sim
from linesvc.domain.errors import InputError
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.files.cache import cache_folder
from linesvc.training.model_file import load_model, save_model
from linesvc.vision import marks, tire
from sim.pool import good_frames

_TIRES = 60
_SEED = 0
# The demo scores the line, not the limits of vision. Its cracks score over 4, while deep lettering
# now and then passes the trained threshold, and each of its tires comes round many times.
_EXTRA_MARGIN = 0.75
_COMPILING = "Compiling the inspection"
_SOURCES = (
    (linesvc, ("vision/**/*.py", "recipe.py", "app/demo_model.py")),
    (sim, ("render/*.py", "pool.py")),
)


def demo_model_path(progress: Progress) -> Path:
    """The model's file. It is trained first if it is missing, damaged, or from other code."""
    path = cache_folder() / f"demo-{_fingerprint()}.model"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # A second demo waits for the first one's model.
        try:
            load_model(path)
        except InputError:
            # Imported here, since scikit-learn takes a second to load.
            from linesvc.training.tire_training import train_from_good_frames

            _compile_kernels(progress)
            frames = good_frames(_SEED, _TIRES)
            model = train_from_good_frames(frames, _TIRES, Recipe(), progress)
            raised = {"fused": model.thresholds.fused + _EXTRA_MARGIN}
            save_model(replace(model, thresholds=model.thresholds.model_copy(update=raised)), path)
    return path


def _compile_kernels(progress: Progress) -> None:
    """On a first run, let a second core fill numba's cache for the marks meanwhile."""
    progress(_COMPILING, 0, 2)
    helper = multiprocessing.get_context("spawn").Process(target=_compile_marks, daemon=True)
    helper.start()
    tire.warm_up()
    progress(_COMPILING, 1, 2)
    helper.join()
    progress(_COMPILING, 2, 2)


def _compile_marks() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent ends this process.
    marks.warm_up()


def _fingerprint() -> str:
    digest = hashlib.sha256(f"{np.__version__} {cv2.__version__}".encode())
    for package, patterns in _SOURCES:
        for pattern in patterns:
            for source in sorted(Path(package.__path__[0]).glob(pattern)):
                digest.update(source.read_bytes())
    return digest.hexdigest()[:12]
