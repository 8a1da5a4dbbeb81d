"""The sets of tires on which the surface check is measured.

They are harder than the simulator's line: the tire leans, and lies farther from the middle.
"""

from dataclasses import replace

import numpy as np

from sim.render.burst import bars, render_burst
from sim.render.clutter import Clutter
from sim.render.picture import render
from sim.render.presets import LINE_CAMERA, line_scene
from sim.render.scene import DIFFUSE_LIGHT, Damage, Lamp, ring_of_lamps
from tests.benchmarks.photographed_relief import TILES

MOLDS = 4
# One picture does not show a blister, and paper is no damage.
GROSS = [kind for kind in Damage if kind not in (Damage.BLISTER, Damage.PAPER)]
FAINT, BOLD = (0.25, 0.4), (0.6, 0.9)
LIGHTS = ("diffuse", "bars", "side", "burst")


class Trials:
    """With `photographs` the relief is real, and new molds share no photograph with known ones.

    The light is `diffuse`, or four small `bars` on glossier rubber, or from another `side` for
    each tire. A `burst` has four shots at 0.5 to 1 m/s, with uneven gaps. Its bars stand 10 degrees
    out of place, and are up to 20% apart in brightness.
    """

    def __init__(self, seed, light="diffuse", photographs=None):
        self._seed, self._light, self._photographs = seed, light, photographs

    def scene(self, name, number):
        """`name` is a purpose and a kind of mold, such as "train known" or "gross new"."""
        purpose, molds = name.split()
        rng = np.random.default_rng([self._seed, number, *name.encode()])
        known = number % MOLDS if molds == "known" else None
        mold = int(rng.integers(10**7, 2**31)) if known is None else 100 * self._seed + known
        scene = replace(
            line_scene(int(rng.integers(2**40)), mold),
            camera=replace(
                LINE_CAMERA, tilt_deg=rng.uniform(0, 4), tilt_toward_deg=rng.uniform(0, 360)
            ),
            offset_mm=(rng.uniform(-60, 60), rng.uniform(-12, 12)),
        )
        if self._light == "bars":
            scene = replace(scene, lamps=ring_of_lamps(4, 55, 8), gloss=rng.uniform(0.5, 0.7))
        elif self._light == "side" or self._photographs:
            side = Lamp(rng.uniform(0, 360), 40, rng.uniform(2, 8), 15)
            scene = replace(scene, lamps=(*DIFFUSE_LIGHT, side))
        if self._photographs:
            ring = self._photographs.mold(self._tiles(known, rng))
            if purpose == "real":
                ring = self._photographs.with_crack(ring, number, rng)
            clutter = scene.clutter - {Clutter.WHITE_LETTERS}
            scene = replace(
                scene,
                photographed_relief=np.exp(ring),
                clutter=clutter,
                rubber_level=rng.uniform(0.15, 0.22),
            )
        if purpose == "gross":
            return replace(scene, damage=GROSS[(number + number // len(GROSS)) % len(GROSS)])
        if purpose == "blister":
            return replace(scene, damage=Damage.BLISTER)
        if purpose == "ring":
            return replace(scene, damage=Damage.RING_CUT)
        if purpose in ("faint", "bold"):
            return replace(scene, cracks=1, crack_depth=FAINT if purpose == "faint" else BOLD)
        return scene

    def picture(self, name, number):
        """The frame and its truth."""
        scene = self.scene(name, number)
        if self._light != "burst":
            return render(scene)
        station = np.random.default_rng([self._seed, 4])
        lamps = [
            replace(
                bar,
                bearing_deg=bar.bearing_deg + station.choice((-10, 10)),
                power=bar.power * station.choice((0.9, 1.1)),
            )
            for bar in bars(4)
        ]
        rng = np.random.default_rng([scene.seed, 4])
        travels_mm = np.cumsum([0, *rng.uniform(0.75, 1, 3) * rng.uniform(20, 50)])
        start_mm = (scene.offset_mm[0] / 3 - travels_mm[-1] / 2, scene.offset_mm[1])
        return render_burst(replace(scene, offset_mm=start_mm), lamps, travels_mm)

    def _tiles(self, known, rng):
        good = self._photographs.good
        if known is None:
            groups = rng.choice(range(MOLDS * TILES, len(good)), TILES, replace=False)
            return [rng.choice(good[group]) for group in groups]
        return [group[0] for group in good[known * TILES :][:TILES]]
