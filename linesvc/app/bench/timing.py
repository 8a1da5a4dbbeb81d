"""Renders varied tires and times their inspection, from the raw Bayer frame to findings."""

import importlib.util
import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from linesvc.domain.errors import InputError
from linesvc.domain.frame import Frame
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.vision.inspector import Inspector
from linesvc.vision.surface.model import SurfaceModel
from sim.render.clutter import USUAL_CLUTTER, Clutter
from sim.render.impressions import any_impression, hold_dot
from sim.render.picture import Truth, render
from sim.render.presets import LINE_CAMERA, line_scene
from sim.render.scene import Camera, PlacedMark, Scene

WHOLE = "whole inspection"

_BASELINE_TIRES = 5

Clock = Callable[[], float]


@dataclass(frozen=True)
class Timings:
    """Every single measurement, in milliseconds. `baseline_ms` is empty without scikit-image."""

    camera: Camera
    stage_ms: dict[str, list[float]]
    demosaic_ms: list[float]
    baseline_ms: list[float]
    marks: int
    marks_found: int
    cracked: int
    cracked_found: int


def time_inspection(
    model: SurfaceModel,
    tires: int,
    rounds: int,
    megapixels: float,
    clock: Clock,
    progress: Progress,
) -> Timings:
    """Each round takes every tire once, so that no frame is still in the processor's cache."""
    camera = _camera(megapixels)
    scenes = [_scene(number, camera) for number in range(tires)]
    cv2.setNumThreads(1)
    pictures = []
    for scene in scenes:
        pictures.append(render(scene))
        progress("Rendering tires", len(pictures), tires)
    inspector = Inspector(Recipe(mm_per_px=camera.mm_per_px), model, clock=clock)
    stage_ms: dict[str, list[float]] = defaultdict(list)
    demosaic_ms = []
    with threadpool_limits(1):
        inspector.warm_up()
        found = [inspector.inspect(frame) for frame, _ in pictures]
        if not all(findings.surface for findings in found):
            raise InputError("a rendered tire was not found, so its timing would mean nothing")
        for done in range(1, rounds + 1):
            for scene, (frame, _) in zip(scenes, pictures, strict=True):
                started_s = clock()
                inspector.inspect(frame, scene.size)
                whole_s = clock() - started_s
                for stage, seconds in (inspector.stage_s | {WHOLE: whole_s}).items():
                    stage_ms[stage].append(1000 * seconds)
            demosaic_ms += _time_demosaic(pictures[0][0], clock)
            progress("Timing the inspection", done, rounds)
        baseline_ms = _time_baseline(pictures, clock, progress)
    return Timings(
        camera,
        dict(stage_ms),
        demosaic_ms,
        baseline_ms,
        marks=sum(len(scene.marks) for scene in scenes),
        marks_found=sum(len(findings.marks) for findings in found),
        cracked=sum(scene.cracks for scene in scenes),
        cracked_found=sum(
            bool(scene.cracks and each.surface and each.surface.defective)
            for scene, each in zip(scenes, found, strict=True)
        ),
    )


def _camera(megapixels: float) -> Camera:
    """The simulated line's camera, with more or fewer pixels on the same field of view."""
    zoom = math.sqrt(megapixels / 5)
    return replace(
        LINE_CAMERA,
        width_px=2 * round(LINE_CAMERA.width_px * zoom / 2),
        height_px=2 * round(LINE_CAMERA.height_px * zoom / 2),
        mm_per_px=LINE_CAMERA.mm_per_px / zoom,
    )


def _scene(number: int, camera: Camera) -> Scene:
    """Of every four tires, one is cracked, one has worn marks, and two are hard work.

    Those have white lettering, every kind of clutter, and an inspector's hold dot.
    """
    scene = replace(line_scene(2 * number + 1), camera=camera, cracks=int(number % 4 == 1))
    rng = np.random.default_rng(number)
    if number % 4 == 3:
        worn = (replace(mark, impression=any_impression(rng)) for mark in scene.marks)
        return replace(scene, marks=tuple(worn))
    if number % 2 == 0:
        bearing_deg = scene.marks[0].bearing_deg - 12 if scene.marks else 0.0
        marks = (*scene.marks, PlacedMark(hold_dot(rng), bearing_deg % 360, 0.4))
        return replace(scene, marks=marks, clutter=frozenset(USUAL_CLUTTER) - {Clutter.OLD_MARK})
    return scene


def _time_demosaic(frame: Frame, clock: Clock) -> list[float]:
    """At its fastest: the same frame again and again, into a buffer that exists."""
    buffer, times_ms = frame.rgb(), []
    for _ in range(5):
        started_s = clock()
        frame.rgb(buffer)
        times_ms.append(1000 * (clock() - started_s))
    return times_ms


def _time_baseline(
    pictures: list[tuple[Frame, Truth]], clock: Clock, progress: Progress
) -> list[float]:
    if importlib.util.find_spec("skimage") is None:
        return []
    from linesvc.app.bench.baseline import Baseline

    chosen = pictures[:_BASELINE_TIRES]
    times_ms = []
    with threadpool_limits(1):  # Again, for the libraries that the import has just loaded.
        baseline = Baseline(chosen[0][0], chosen[0][1].tire)
        for frame, truth in chosen:
            started_s = clock()
            baseline.inspect(frame, truth.tire)
            times_ms.append(1000 * (clock() - started_s))
            progress("Timing the baseline", len(times_ms), len(chosen))
    return times_ms
