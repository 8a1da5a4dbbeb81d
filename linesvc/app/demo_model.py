"""The surface model of the simulated line: trained once, then kept in the user's cache."""

import hashlib
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from filelock import FileLock

from linesvc.domain.errors import InputError
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.domain.sources import fingerprint
from linesvc.files.cache import cache_folder
from linesvc.training.model_file import load_model, save_model
from linesvc.vision.network import weights_id
from sim.bursts import molds_under
from sim.pool import good_frames

_TIRES_A_MOLD = 12
_SEED = 0
_LIBRARIES = ("onnxruntime", "numpy", "opencv-python-headless", "pillow", "scikit-learn", "scipy")


def demo_model_path(progress: Progress, lights: int = 1) -> Path:
    """The model's file. It is trained first if it is missing, damaged, or from other code."""
    stem = f"demo-{_fingerprint()}"
    path = cache_folder() / f"{stem}-{lights}.model"
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("demo.lock")):  # A second demo waits for the first one's model.
        try:
            load_model(path)
        except InputError:
            # Imported here, since scikit-learn takes a second to load.
            from linesvc.training.tire_training import train_from_good_frames

            count = _TIRES_A_MOLD * molds_under(lights)
            frames = good_frames(_SEED, count, lights)
            model = train_from_good_frames(frames, count, Recipe(), progress)
            save_model(model, path)
            for old in set(path.parent.glob("demo-*")) - set(path.parent.glob(f"{stem}-*")):
                with suppress(OSError):  # Windows keeps a file that a running demo has open.
                    old.unlink()
    return path


def _fingerprint() -> str:
    parts = [fingerprint(Path(__file__)), weights_id(), *map(metadata.version, _LIBRARIES)]
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:12]
