"""Small pictures of tires as no line shows them: on wheels, in heaps, dirty, wet, in daylight.

What is fitted on them cannot lean on one look.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from sim.render.clutter import Clutter
from sim.render.mold import PLAIN_MOLDS
from sim.render.paint import clouds, turn
from sim.render.presets import any_lamps
from sim.render.scene import DIFFUSE_LIGHT, Camera, Conveyor, Damage, Ground, Lamp, Scene

_DIAMETER_PX = 300
_GROSS = (Damage.BEAD_CHUNK, Damage.SHOULDER_CHUNK, Damage.PAPER, Damage.RING_CUT)


def wild_scene(seed: int) -> Scene:
    rng = np.random.default_rng([seed, 11])
    outer_mm = rng.uniform(545, 755)
    rim_share = rng.uniform(0.52, 0.8) if rng.random() < 0.9 else rng.uniform(0.42, 0.86)
    outdoors, cramped = rng.random() < 0.45, rng.random() < 0.3
    side_px = 2 * round(_DIAMETER_PX * (rng.uniform(0.9, 1.15) if cramped else 1.45) / 2)
    camera = Camera(
        width_px=side_px,
        height_px=2 * round(side_px * rng.uniform(0.5, 0.55)),
        mm_per_px=outer_mm / _DIAMETER_PX,
        distance_mm=rng.uniform(900, 2000) if outdoors else 1300 * 10 ** rng.random(),
        tilt_deg=rng.uniform(0, 18 if outdoors else 32) * (rng.random() < 0.5),
        tilt_toward_deg=rng.uniform(0, 360),
        light_slope=(rng.normal(0, 0.12), rng.normal(0, 0.12)),
        blur_px=rng.uniform(0.3, 0.8),
        noise=rng.uniform(0, 1.5),
        gamma=2.2 if rng.random() < (0.9 if outdoors else 0.25) else 1,
        bayer=False,
    )
    rubber_level = 0.05 * 9 ** rng.random() if camera.gamma == 1 else 0.02 * 14 ** rng.random()
    ground = Ground.YARD if outdoors else list(Ground)[rng.integers(3)]
    level = min(rubber_level * (0.6 * 16 ** rng.random()) ** (camera.gamma**0.5), 1)
    overhead = (Lamp(rng.uniform(0, 360), rng.uniform(70, 90), 1, rng.uniform(5, 30)),)
    clutter = {Clutter.WHITE_WALL: 0.15, Clutter.WHITE_LETTERS: 0.2, Clutter.LABEL: 0.3}
    clutter |= {Clutter.TREAD_STRIPES: 0.3, Clutter.BEAD_GLARE: 0.25, Clutter.RELEASE_FILM: 0.2}
    scene = Scene(
        seed=seed,
        camera=camera,
        conveyor=Conveyor(ground, level, rng.uniform(40, 130), seed),
        size=TireSize(outer_mm, rim_share * outer_mm, rng.uniform(155, 285)),
        offset_mm=(rng.normal(0, 25), rng.normal(0, 25)),
        rubber_level=rubber_level,
        clutter=frozenset(kind for kind, share in clutter.items() if rng.random() < share),
        mold=int(rng.choice(PLAIN_MOLDS)) if rng.random() < 0.2 else PLAIN_MOLDS.stop + seed,
        lamps=(DIFFUSE_LIGHT, overhead, any_lamps(rng), any_lamps(rng))[rng.integers(4)],
        gloss=rng.random() ** 1.5,
        on_a_wheel=outdoors and rng.random() < 0.65,
    )
    if rng.random() < 0.1:
        scene = replace(scene, damage=_GROSS[rng.integers(len(_GROSS))])
    if rng.random() < 0.1:
        scene = replace(scene, next_tire_mm=rng.choice((-1, 1)) * rng.uniform(0.1, 60))
    return scene


def weathered(rgb: Pixels, tire: Tire, rng: np.random.Generator) -> Pixels:
    """With rings and arcs of dirt, wear and shine, and the ends of tread blocks."""
    y, x = np.indices(rgb.shape[:2], np.float32)
    inside = []
    for edge in (tire.bore, tire.outer):
        (cos, _), (sin, _) = turn(edge.angle_deg).tolist()
        along, aside = (
            (x - edge.x) * cos + (y - edge.y) * sin,
            (y - edge.y) * cos - (x - edge.x) * sin,
        )
        radius, bearing = cv2.cartToPolar(along / edge.semi_major_px, aside / edge.semi_minor_px)
        inside.append((1 - radius) * edge.semi_major_px)
    across, log = -inside[0] / np.maximum(inside[1] - inside[0], 1), np.zeros_like(x)
    for _ in range(rng.choice((0, 0, 1, 3, 6))):
        middle = rng.uniform(0.04 if rng.random() < 0.6 else 0.8, 0.95)
        band = np.exp(-(((across - middle) / (0.01 * 12 ** rng.random())) ** 2))
        arc = (rng.uniform(0.3, 3) + np.cos(bearing - rng.uniform(0, math.tau))).clip(0, 1)
        log += rng.normal(0.1, 0.45) * band * arc
    if rng.random() < 0.3:
        grooves = np.cos(int(rng.integers(40, 80)) * bearing + 20 * across) > rng.uniform(0, 0.8)
        log -= rng.uniform(0.2, 0.9) * grooves * (across > rng.uniform(0.8, 0.95))
    log += clouds(rng, log.shape, rng.uniform(1.5, 20)) * (0.2 * rng.random() ** 3)
    gain = np.exp(log * ((across > 0) & (across < 1)))
    return np.asarray(np.clip(rgb * gain[..., None] + 0.5, 0, 255), np.uint8)
