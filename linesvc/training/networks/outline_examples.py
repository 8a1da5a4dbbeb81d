"""Fans of rays across rendered tires, with the columns at which they cross bead and shoulder."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from linesvc.vision.arrays import Doubles
from linesvc.vision.ellipse import to_affine
from linesvc.vision.tire.rays import harmonics, moved, sample
from linesvc.vision.tire.search import LOG_RADII, RAYS, STEP
from sim.render.ground import draw_ground
from sim.render.picture import render
from sim.render.presets import any_scene
from sim.render.scene import DIFFUSE_LIGHT, Scene
from sim.render.wild import weathered, wild_scene

_LOOKS = 8
_EMPTY_SHARE = 0.08
_LINE_SHARE = 0.33
_LINE_MEGAPIXELS = 0.42
_NOWHERE = -9.0


def looks_at_a_tire(seed: int) -> tuple[NDArray[np.float16], NDArray[np.float32]]:
    """Levels (looks, rays, columns), and crossings (looks, bead and shoulder, rays)."""
    rng = np.random.default_rng([seed, 10])
    on_a_line = rng.random() < _LINE_SHARE
    scene = _on_a_line(seed, rng) if on_a_line else wild_scene(seed)
    frame, truth = render(scene)
    rgb = frame.rgb() if on_a_line else weathered(frame.rgb(), truth.tire, rng)
    bead, shoulder = to_affine(truth.tire.bore), to_affine(truth.tire.outer)
    if empty := rng.random() < _EMPTY_SHARE:
        rgb = draw_ground(scene.conveyor, scene.camera)
        if rng.random() < 0.5:  # A disk is no tire.
            center, level = shoulder[:, 2].astype(int).tolist(), (rng.uniform(10, 250),) * 3
            cv2.circle(rgb, center, round(shoulder[0, 0]), level, cv2.FILLED, cv2.LINE_AA)
    starts = [_start(bead, shoulder, rng) for _ in range(_LOOKS)]
    levels = np.array([sample(rgb, start, RAYS, LOG_RADII) for start in starts], np.float16)
    crossings = np.array([[_crossings(s, edge) for edge in (bead, shoulder)] for s in starts])
    return levels, np.where(empty, _NOWHERE, crossings).astype(np.float32)


def _on_a_line(seed: int, rng: np.random.Generator) -> Scene:
    """With enough pixels to show a dim bead beside the liner, and mostly seen from above."""
    scene = any_scene(seed, _LINE_MEGAPIXELS)
    mm_per_px = scene.size.outer_diameter_mm / (0.9 * scene.camera.height_px)
    camera = replace(
        scene.camera,
        mm_per_px=mm_per_px,
        distance_mm=rng.uniform(1100, 3500),
        tilt_deg=scene.camera.tilt_deg * rng.choice((0.15, 1)),
        blur_px=rng.uniform(0.3, 0.6),
        noise=rng.uniform(0.4, 1.5),
        bayer=False,
    )
    return replace(
        scene,
        camera=camera,
        offset_mm=(rng.normal(0, 25), rng.normal(0, 15)),
        rubber_level=0.07 * 4 ** rng.random(),
        lamps=DIFFUSE_LIGHT if rng.random() < 0.4 else scene.lamps,
        marks=(),
        next_tire_mm=None,
    )


def _start(bead: Doubles, shoulder: Doubles, rng: np.random.Generator) -> Doubles:
    """Some circle of the tire or its wheel, placed well or badly, and turned any way."""
    across = rng.choice((0.45, 0.45, 0.45, *rng.uniform(-0.3, 1.1, 2)))
    spread = rng.choice((0.001, 0.005, 0.01, 0.02, 0.05, 0.1))
    wave = rng.normal(0, (0.03, spread, spread, spread / 2, spread / 2))
    wave[0] -= rng.uniform(0, 0.45) * (rng.random() < 0.12)
    ellipse = moved(bead + across * (shoulder - bead), wave)
    ellipse[:, :2] = ellipse[:, :2] @ cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2]
    return ellipse


def _crossings(start: Doubles, edge: Doubles) -> Doubles:
    inverse = np.linalg.inv(edge[:, :2])
    origin, rays = (
        inverse @ (start - edge)[:, 2],
        inverse @ start[:, :2] @ harmonics(RAYS)[:, 1:3].T,
    )
    a, b, c = (rays * rays).sum(axis=0), origin @ rays, origin @ origin - 1
    if c >= 0:
        return np.full(RAYS, _NOWHERE)
    return np.asarray((np.log((np.sqrt(b * b - a * c) - b) / a) - LOG_RADII[0]) / STEP)
