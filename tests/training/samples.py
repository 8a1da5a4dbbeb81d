"""Small made-up pictures and models."""

import json

import cv2
import numpy as np
from click.testing import CliRunner
from PIL import Image

from linesvc.cli import main
from linesvc.vision.surface.model import Kind, Origin, SurfaceModel, Thresholds
from linesvc.vision.surface.svm import Svm


def run(*arguments):
    return CliRunner().invoke(main, [str(part) for part in arguments], catch_exceptions=False)


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def rubber(seed, shape, level=128, grain=5.0):
    noise = np.random.default_rng(seed).normal(0, 3 * grain, shape)
    return (level + cv2.GaussianBlur(noise, (0, 0), 0.9)).clip(0, 255).astype(np.uint8)


def write_close_up(path, seed, cracked):
    rng = np.random.default_rng(seed)
    picture = rubber(seed, rng.integers(90, 140, 2), level=90, grain=2)
    for _ in range(30 if cracked else 0):
        line = rng.uniform(0, 120, 2) + np.cumsum(rng.normal(0, 7, (8, 2)), axis=0)
        cv2.polylines(picture, [line.astype(np.int32)], False, 15, 2)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path)


def tiny_model(kind=Kind.WHOLE_TIRE, mm_per_px=0.4, simulated=False):
    values = np.random.default_rng(0).uniform(1, 2, (6, 3)).astype(np.float32)
    svm = Svm("rbf", 0.5, -1.0, values[0], values[1], values[2:5], values[5])
    origin = Origin(good=50, defective=0, mm_per_px=mm_per_px, simulated=simulated)
    return SurfaceModel(kind, svm, svm, 0.5, Thresholds(), origin, values[0])
