"""The sets of tires on which the surface check is measured.

They are harder than the simulator's line: the light comes from any side, and the tire leans.
"""

from dataclasses import replace

import numpy as np

from sim.render.clutter import Clutter
from sim.render.presets import LINE_CAMERA, line_scene
from sim.render.scene import Damage
from tests.benchmarks.photographed_relief import TILES

MOLDS = 5
GROSS = [kind for kind in Damage if kind is not Damage.CRACK_FIELD]
FAINT, BOLD = (0.25, 0.4), (0.6, 0.9)


class Trials:
    """With `photographs` the relief is real, and new molds share no photograph with known ones."""

    def __init__(self, seed, photographs=None):
        self._seed, self._photographs = seed, photographs

    def scene(self, name, number):
        """`name` is a purpose and a kind of mold, such as "train known" or "gross new"."""
        purpose, molds = name.split()
        rng = np.random.default_rng([self._seed, number, *name.encode()])
        known = number % MOLDS if molds == "known" else None
        mold = int(rng.integers(10**6, 2**31)) if known is None else 100 * self._seed + known
        scene = replace(
            line_scene(int(rng.integers(2**40)), mold),
            camera=replace(
                LINE_CAMERA, tilt_deg=rng.uniform(0, 4), tilt_toward_deg=rng.uniform(0, 360)
            ),
            light_deg=rng.uniform(0, 360),
            side_light=rng.uniform(0.3, 0.9),
        )
        if self._photographs:
            ring = self._photographs.mold(self._tiles(known, rng))
            if purpose == "real":
                ring = self._photographs.with_crack(ring, number, rng)
            clutter = scene.clutter - {Clutter.WHITE_LETTERS}
            scene = replace(scene, photographed_relief=np.exp(ring), clutter=clutter)
        if purpose == "gross":
            return replace(scene, damage=GROSS[number % len(GROSS)])
        if purpose in ("faint", "bold"):
            return replace(scene, cracks=1, crack_depth=FAINT if purpose == "faint" else BOLD)
        return scene

    def _tiles(self, known, rng):
        good = self._photographs.good
        if known is None:
            groups = rng.choice(range(MOLDS * TILES, len(good)), TILES, replace=False)
            return [rng.choice(good[group]) for group in groups]
        return [group[0] for group in good[known * TILES :][:TILES]]
