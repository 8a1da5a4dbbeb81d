"""Small made-up pictures and models."""

import json
from dataclasses import replace

import cv2
import numpy as np
from click.testing import CliRunner
from PIL import Image

from linesvc.cli import main
from linesvc.records.evidence_pictures import encode_frame
from linesvc.training.closeups.model import CloseUpModel, Kind
from linesvc.vision.surface.model import Origin
from linesvc.vision.surface.svm import Svm, SvmPair, Thresholds
from sim.render.picture import render
from sim.render.presets import line_scene


def run(*arguments):
    return CliRunner().invoke(main, [str(part) for part in arguments], catch_exceptions=False)


def run_json(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def rubber(seed, shape, level=128, grain=5.0):
    noise = np.random.default_rng(seed).normal(0, 3 * grain, shape)
    return (level + cv2.GaussianBlur(noise, (0, 0), 0.9)).clip(0, 255).astype(np.uint8)


def write_tires(folder, seeds, mold, stated_size=None, **changes):
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        scene = replace(line_scene(seed, mold), **changes)
        frame = replace(render(scene)[0], stated_size=stated_size or scene.size)
        (folder / f"{seed}.png").write_bytes(encode_frame(frame, compress=False))


def write_close_up(path, seed, cracked):
    rng = np.random.default_rng(seed)
    picture = rubber(seed, rng.integers(90, 140, 2), level=90, grain=2)
    for _ in range(30 if cracked else 0):
        line = rng.uniform(0, 120, 2) + np.cumsum(rng.normal(0, 7, (8, 2)), axis=0)
        cv2.polylines(picture, [line.astype(np.int32)], False, 15, 2)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).save(path)


def tiny_close_up_model():
    values = np.random.default_rng(0).uniform(1, 2, (6, 3)).astype(np.float32)
    svm = Svm("rbf", 0.5, -1.0, values[0], values[1], values[2:5], values[5])
    return CloseUpModel(
        Origin(good=5, defective=5), Kind.CLOSE_UP, SvmPair(svm, svm, 0.5, Thresholds())
    )
