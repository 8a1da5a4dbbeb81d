"""A rough tire in any surroundings, drawn only at the points asked for, in about a millisecond.

It is less true than the simulator's picture and far more varied: bare or on a wheel, with white
walls, rings of glare and dirt, among other tires. What is fitted on it cannot lean on one look.
Points are complex numbers, in a plane where the shoulder is the unit circle.
"""

import functools
import math

import cv2
import numpy as np
from numpy.typing import NDArray

from sim.render.paint import Field

Places = NDArray[np.complex64]

_TEXTURES, _TEXTURE_PX = 240, 256


class Sketch:
    """One tire, drawn by lot."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        # Texture must not be the only cue: a fine, even finish under soft light shows none.
        self._grain = 1.0 if self._chance(0.75) else max(rng.uniform(-0.6, 0.6), 0.0)
        self._blur = self._between(0.001, 0.01)
        self._rubber = self._between(14, 130) if self._chance(0.8) else rng.uniform(70, 170)
        self.bead_radius = rng.uniform(0.52, 0.8) if self._chance(0.93) else rng.uniform(0.47, 0.86)
        self.bead_center = self._offset(rng.choice((0.001, 0.01, 0.055))) * (1.3 - self.bead_radius)

    def draw(self, places: Places, is_tire: bool) -> Field:
        """The brightness, up to 255, at places (rays, samples along each)."""
        self._places = places
        self._drawn = self._ground()
        (self._tire if is_tire else self._look_alike)()
        light = np.exp((places * self._offset(0.13 * self._grain)).real)
        noise = self._rng.standard_normal(light.shape, np.float32) * self._between(0.3, 2.5)
        return np.asarray(np.clip(self._drawn * light + self._grain * noise, 0, 255), np.float32)

    def _tire(self) -> None:
        mounted = self._chance(0.35)
        if self._chance(0.7 if mounted else 0.25):
            self._surroundings()
        if self._chance(0.5):
            center, soft = self._offset(0.03), self._between(0.008, 0.06)
            ring = self._disk(center, 1.02, soft) - self._disk(
                center, self.bead_radius - 0.02, soft
            )
            self._drawn *= 1 - self._rng.uniform(0.1, 0.7) * ring
        if not mounted and self._chance(0.6):
            self._underside()
        if mounted:
            self._cover(self._disk(self.bead_center, self.bead_radius + 0.01), self._wheel())
        self._sidewall(mounted)
        if self._chance(0.25):
            self._patch()

    def _look_alike(self) -> None:
        """Nothing, or round things that are no tire."""
        if self._chance(0.4):
            self._surroundings()
        if self._chance(0.5):
            self._cover(self._disk(0, 1), self._between(15, 250) * self._mottle(0.1))
        elif self._chance(0.3):
            ring = self._disk(0, 1) - self._disk(0, self._rng.uniform(0.92, 0.99))
            self._cover(ring, self._between(15, 250))

    def _ground(self) -> Field:
        level = self._rng.choice((self._rubber * self._between(0.6, 1.6), *self._levels(3)))
        if self._chance(0.25):
            phase = (self._places * self._turn()).real * self._between(5, 40) + self._rng.random()
            rollers = abs(np.sin(phase)) ** self._between(0.2, 3)
            return np.asarray(self._between(5, 70) + rollers * self._rng.uniform(40, 220))
        return float(level) * self._mottle(self._between(0.003, 0.12 if self._chance(0.6) else 0.9))

    def _surroundings(self) -> None:
        """A wheel arch and the road, or other tires."""
        if self._chance(0.5):
            arch = self._disk(self._offset(0.12), self._rng.uniform(1.12, 1.6))
            self._cover(arch, self._rubber * self._between(0.08, 1) * self._mottle(0.3))
            beyond = (self._places * self._turn()).real > self._rng.uniform(0, 1)
            self._cover(beyond.astype(np.float32), self._ground())
        for _ in range(self._rng.integers(5)):
            center = self._turn() * self._rng.uniform(0.3, self._rng.choice((0.8, 2.1)))
            size = self._rng.uniform(0.75, 1.1)
            ring = self._disk(center, size) - self._disk(center, 0.65 * size)
            if self._chance(0.5):
                self._cover(self._disk(center, 0.7 * size), self._rubber * self._between(1.3, 4))
            self._cover(ring, self._rubber * self._between(0.45, 1.3) * self._mottle(0.2, 2))

    def _underside(self) -> None:
        """The liner, the lower bead and the tread, which lie farther from the camera."""
        rng, size = self._rng, 1 - self._between(0.03, 0.3)
        center = self._offset(rng.choice((0.004, 0.03, 0.13)))
        hole = self._disk(center, size * self.bead_radius)
        body = np.maximum(self._disk(center, size), self._disk(center / 2, (1 + size) / 2))
        self._cover(
            np.maximum(body, self._disk(0, 0.98)) - hole, self._rubber * self._between(0.06, 0.6)
        )
        if self._chance(0.5):
            lip = self._disk(
                center, size * self.bead_radius * rng.uniform(1.01, min(1.15, size**-0.7))
            )
            self._cover(lip - hole, self._rubber * self._between(0.15, 0.8) * self._mottle(0.2))
        if self._chance(0.25):  # It lies on another tire.
            hole -= self._disk(center * 1.6, size**2 * self.bead_radius)
            self._cover(hole.clip(0), self._rubber * self._between(0.05, 0.5) * self._mottle(0.3))
        if self._chance(0.55):  # The bead's base, which slopes down from its heel to its toe.
            toe = self._disk(
                self.bead_center + center / 20, self.bead_radius - rng.uniform(0.008, 0.03)
            )
            base = self._rubber * self._between(0.25, 0.65) * self._mottle(0.3, 0.3)
            self._cover((self._disk(0, 0.98) - toe).clip(0), base)
        tread = (body - self._disk(0, 0.99)).clip(0)
        self._cover(tread, self._rubber * self._between(0.35, 1) * self._mottle(0.3, 8))

    def _wheel(self) -> Field:
        """A flange, and a dished disk with rings, spokes or holes."""
        rng, away = self._rng, self._places - self.bead_center
        flange = abs(away) / self.bead_radius
        away = away - self._offset(0.03 * self._grain) * (1 - flange).clip(0, 0.3) / 0.3
        radius, bearing = abs(away) / self.bead_radius, np.angle(away)
        shine = 1 + self._between(0.6, 5) if self._chance(0.93) else self._between(0.3, 1)
        shade = self._waves(radius, self._grain * self._between(0.02, 0.3))
        for _ in range(rng.integers(int(1 + 4 * self._grain))):
            middle, half = rng.uniform(0.3, 0.92), self._between(0.004, 0.07)
            shade -= rng.uniform(-0.2, 0.7) * (abs(radius - middle) < half) * self._mottle(0.3, 3)
        wheel = min(self._rubber * shine, rng.uniform(200, 290)) * np.exp(shade)
        rim = 0.92
        if self._chance(0.55):  # The well of a steel wheel's rim, with its holes farther in.
            rim = rng.uniform(0.65, 0.89)
            well = (
                (self._between(0.015, 0.07) - abs(radius - rim)) / self._between(0.005, 0.03) + 0.5
            ).clip(0, 1)
            wheel += well * (self._rubber * self._between(0.7, 2.6) * self._mottle(0.2, 3) - wheel)
        for _ in range(rng.choice(3, p=(0.3, 0.4, 0.3))):
            outer = rng.uniform(0.55, rim)
            between = (radius < outer) & (
                radius > outer - self._between(0.03, 0.6 if rim > 0.9 else 0.2)
            )
            holes = np.cos(int(rng.integers(4, 20)) * bearing + radius) > rng.uniform(-0.9, 1.2)
            behind = self._rubber * self._between(0.1, 1.5) * self._mottle(0.5)
            wheel = np.where(holes & between, behind, wheel)
        if self._chance(0.6):  # The gap between the flange and the rubber.
            wheel *= 1 - rng.uniform(0.2, 0.7) * (flange > 1 - self._between(0.003, 0.015))
        return np.asarray(wheel * self._mottle(self._between(0.02, 0.2)), np.float32)

    def _waves(self, across: Field, depth: float) -> Field:
        """Concentric light and shade."""
        knots = np.sort(self._rng.random(14))
        return np.interp(across, knots, self._rng.normal(0, depth, 14)).astype(np.float32)

    def _sidewall(self, mounted: bool) -> None:
        rng, places = self._rng, self._places
        inward, outward = 1 - abs(places), abs(places - self.bead_center) - self.bead_radius
        width = np.maximum(inward + outward, 0.02)
        across, bearing = (outward / width).clip(0, 1), np.angle(places)
        toward = np.cos(bearing - rng.uniform(0, math.tau))
        shade = rng.uniform(0, 0.3) * toward + rng.normal(0, 0.3) * (across - 0.5) * toward
        shade -= rng.uniform(-0.1, 0.8) * across ** self._between(3, 20)
        shade -= rng.uniform(-0.1, 0.6) * (1 - across) ** self._between(3, 20)
        sheen = np.exp(-(((across - rng.uniform(0.2, 0.8)) / rng.uniform(0.05, 0.3)) ** 2))
        shade += self._between(0.05, 0.55) * sheen * (1 + rng.random() * toward)
        shade += self._waves(across, self._between(0.01, 0.13))
        relief = rng.standard_normal(places.shape, np.float32) * self._between(0.01, 0.14)
        shade = self._grain * (shade + relief * self._mottle(0.6, 3))

        def band(middle: float, half: float) -> Field:
            return np.asarray(((half - abs(across - middle)) * width / self._blur + 0.5).clip(0, 1))

        def arc() -> NDArray[np.bool_]:
            waves = int(rng.choice((1, 1, 1, 2, 31))) * bearing + rng.uniform(0, math.tau)
            return np.asarray(np.cos(waves) > rng.uniform(-2, 0.9))

        for _ in range(rng.integers(int(2 + 5 * self._grain))):  # Ribs and grooves.
            tone = rng.normal(0, 0.3) + rng.normal(0, 0.2) * toward
            shade += tone * band(rng.uniform(0.03, 0.95), self._between(0.004, 0.025))
        for _ in range(rng.integers(int(1 + 3 * self._grain))):  # Hatching.
            shade += rng.normal(0, 0.13) * band(rng.random(), rng.uniform(0.05, 0.3)) * arc()
        if not mounted and self._chance(0.4 * self._grain):  # The bead's ledge, and its shadow.
            ledge = rng.uniform(0.05, 0.22)
            shade += rng.normal(0, 0.15) * band(0, ledge)
            hollow = np.exp(-(((across - ledge) / rng.uniform(0.015, 0.06)) ** 2))
            shade -= rng.uniform(0.1, 0.55) * hollow * (1 + rng.random() * toward)
        if self._chance((0.8 if mounted else 0.4) * self._grain):  # Tread blocks.
            blocks = rng.standard_normal((len(places), 1), np.float32) * rng.uniform(0.1, 0.5)
            grooves = np.minimum(3 * relief, 0.1) + blocks * rng.random()
            shade += grooves * band(1, rng.uniform(0.04, 0.2))
            inward -= (blocks < -0.2) * np.float32(rng.uniform(0, 0.035))
        face = self._rubber * np.exp(shade) * self._mottle(self._between(0.01, 0.15), 3)
        bright_bands = rng.choice(3, p=(0.85, 0.15, 0) if mounted else (0.45, 0.45, 0.1))
        for _ in range(bright_bands):  # White walls, lettering, glare and dirt.
            half = self._between(0.01, 0.13)
            where = band(rng.uniform(half + (0.25 if mounted else 0.07), 0.95 - half), half) * arc()
            bright = face * self._between(1.3, 3.5) if self._chance(0.6) else rng.uniform(130, 255)
            face += where * (bright - face)
        if self._chance(0.5 if mounted else 0.05):
            dirt = np.exp(-across / rng.uniform(0.05, 0.3)) * self._mottle(0.3)
            face *= 1 + rng.uniform(0.2, 0.8) * np.minimum(dirt * (1 + rng.random() * toward), 1)
        self._cover((np.minimum(inward, outward) / self._blur + 0.5).clip(0, 1), face)

    def _patch(self) -> None:
        """Paper, a label, or a missing chunk."""
        away = self._places * self._turn() - self._rng.uniform(self.bead_radius, 1)
        inside = np.maximum(abs(away.real), abs(away.imag)) < self._between(0.04, 0.4)
        self._cover(inside.astype(np.float32), self._levels(1)[0])

    def _mottle(self, depth: float, fineness: float = 1) -> Field:
        """A factor about 1 that varies from place to place."""
        at = self._places * (self._turn() * fineness * self._between(15, 120)) + self._offset(99)
        texture = _texture(int(self._rng.integers(_TEXTURES)))
        pairs = at.view(np.float32).reshape(*at.shape, 2)
        drawn = cv2.remap(texture, pairs, None, cv2.INTER_NEAREST, None, cv2.BORDER_WRAP)
        return np.asarray(np.exp(np.float32(self._grain * depth) * drawn))

    def _cover(self, coverage: Field, level: Field | float) -> None:
        self._drawn = (self._drawn + coverage * (level - self._drawn)).astype(np.float32)

    def _disk(self, center: complex, radius: float, blur: float = 0) -> Field:
        inside = radius - abs(self._places - center)
        return np.asarray((inside / (blur or self._blur) + 0.5).clip(0, 1))

    def _levels(self, count: int) -> list[float]:
        return [280 * self._rng.random() ** 1.6 + 3 for _ in range(count)]

    def _between(self, least: float, most: float) -> float:
        return float(least * (most / least) ** self._rng.random())

    def _chance(self, share: float) -> bool:
        return self._rng.random() < share

    def _offset(self, spread: float) -> complex:
        return complex(*self._rng.normal(0, spread, 2))

    def _turn(self) -> complex:
        return complex(np.exp(1j * self._rng.uniform(0, math.tau)))


@functools.cache
def _texture(seed: int) -> Field:
    """Clouds, a mesh, or a heap of shapes of every size (the dead leaves model)."""
    rng, side = np.random.default_rng([seed, 8]), _TEXTURE_PX
    texture = np.zeros((side, side), np.float32)
    for cells in (4, 8, 16, 32, 64, 128, 256):
        octave = rng.standard_normal((cells, cells), np.float32) * rng.random() ** 2
        texture += cv2.resize(octave, (side, side), interpolation=cv2.INTER_CUBIC)
    if seed % 8 == 0:
        wires = np.arange(side) % rng.choice((4, 8, 16)) < 2
        texture += 4 * (wires | wires[:, None])
    elif seed % 2:
        leaves = np.zeros_like(texture)
        for size in np.sort(np.minimum(3 / rng.random(150), 150))[::-1]:
            corners = rng.uniform(0, side, 2) + rng.normal(0, size, (5, 2))
            cv2.fillConvexPoly(leaves, cv2.convexHull(corners.astype(np.int32)), rng.normal(0, 3))
        texture += leaves
    return np.asarray((texture - texture.mean()) / texture.std(), np.float32)
