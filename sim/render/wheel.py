"""A wheel in a tire's bore. No line shows one, but photographs do. Its rings look like beads."""

import math

import numpy as np

from sim.render.paint import clouds
from sim.render.scene import Scene
from sim.render.skin import Skin
from sim.render.view import View

_HUB = 0.02  # Of the bore's radius.


def wheel_skin(scene: Scene, view: View, rng: np.random.Generator) -> Skin:
    """A flange, and a dished disk with rings, and with spokes or holes."""
    shape = (round(view.bore_mm / view.mm_per_px), round(4 * view.bore_mm / view.mm_per_px))
    radius = np.linspace(1, _HUB, shape[0], dtype=np.float32)[:, None]
    bearing = np.linspace(0, math.tau, shape[1], endpoint=False, dtype=np.float32)
    knots = np.sort(rng.random(16))
    height_mm = np.interp(radius, knots, rng.normal(0, rng.uniform(0.5, 6), 16)) + 0 * bearing
    metal = min(2 * 12 ** rng.random(), 1.2 / scene.rubber_level) if rng.random() < 0.93 else 0.6
    albedo = metal * np.exp(clouds(rng, shape, rng.uniform(3, 30)) * rng.uniform(0.02, 0.2))
    openness = np.ones(shape, np.float32)
    for _ in range(rng.integers(5)):
        groove = abs(radius - rng.uniform(0.3, 0.93)) < 0.004 * 18 ** rng.random()
        openness *= 1 - rng.uniform(0.1, 0.8) * groove.astype(np.float32)
    for _ in range(rng.choice(3, p=(0.25, 0.45, 0.3))):
        outer = rng.uniform(0.55, 0.93)
        between = (radius < outer) & (radius > outer - 0.03 * 20 ** rng.random())
        holes = np.cos(int(rng.integers(4, 20)) * bearing + radius) > rng.uniform(-0.9, 1)
        openness[holes & between] = rng.uniform(0.1, 1.3) / metal
    openness[radius[:, 0] > 1 - rng.uniform(0, 0.015)] *= rng.uniform(0.3, 0.9)
    return Skin(
        radii_mm=(_HUB * view.bore_mm, view.bore_mm + view.mm_per_px),
        turned=0,
        height_mm=height_mm.astype(np.float32),
        albedo=np.asarray(albedo, np.float32),
        gloss=np.full(shape, rng.random(), np.float32),
        openness=openness,
    )
