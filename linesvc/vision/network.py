"""Runs the networks that come with linesvc. `python -m linesvc.training.networks` makes them."""

import functools
import hashlib
from importlib import resources

from linesvc.vision.arrays import Floats, finite

WEIGHTS = resources.files(__package__) / "weights"


class Network:
    """An ONNX file, run on the caller's thread alone."""

    def __init__(self, onnx: bytes) -> None:
        import onnxruntime  # Not at the top: most processes only ask for `weights_id`.

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])

    def __call__(self, **inputs: Floats) -> list[Floats]:
        return [finite(output) for output in self._session.run(None, inputs)]


@functools.cache
def network(name: str) -> Network:
    return Network((WEIGHTS / f"{name}.onnx").read_bytes())


@functools.cache
def weights_id() -> str:
    """Changes whenever any of the fitted files does."""
    digest = hashlib.sha256()
    for file in sorted(WEIGHTS.iterdir(), key=lambda each: each.name):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]
