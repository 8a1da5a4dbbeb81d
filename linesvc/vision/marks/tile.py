"""The pixels around a piece of ink, seen head-on at one scale, and unmixed into rubber and ink."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.vision.arrays import Doubles, Floats

TILE_PX = 56
RADIUS_PX = 13.0
"""A tile is scaled so that the ink which it is cut for has this radius."""
MIDDLE = (TILE_PX - 1) / 2

_ROUND_ENOUGH = 0.1  # The sine of a tilt that a tire's outline cannot show for sure.
_LIKE_COLOR = 0.3  # As a share of the step from rubber to ink.
# Two axes at right angles to gray.
_CHROMA = np.array([[1, -1, 0], [1, 1, -2]]) / np.sqrt([[2], [6]])
_RADII = np.hypot(*(np.indices((TILE_PX, TILE_PX)) - MIDDLE)).ravel() / RADIUS_PX
_AROUND = np.flatnonzero(_RADII > 1.3)[::5]
_WITHIN = np.flatnonzero(_RADII < 1.2)[::2]
_NEARNESS = (1 - (_RADII[_WITHIN] / 1.2) ** 2).astype(np.float32)


@dataclass(frozen=True)
class View:
    """How the sidewall appears in a picture.

    `mm_per_px` holds along `axis_deg`. Across it, lengths appear shortened by `squash`.
    """

    mm_per_px: float
    squash: float = 1.0
    axis_deg: float = 0.0

    @classmethod
    def of(cls, tire: Tire) -> Self:
        squash = min(tire.outer.semi_minor_px / tire.outer.semi_major_px, 1.0)
        return cls(tire.mm_per_px, squash, tire.outer.angle_deg)

    @property
    def tilt(self) -> float:
        """0 head-on, and 0.4 at 30 degrees. Perspective distorts marks in proportion to it."""
        return max(math.sqrt(1 - self.squash**2) - _ROUND_ENOUGH, 0.0)

    @property
    def to_picture(self) -> Doubles:
        """The matrix (2, 2) that takes a step seen head-on to the same step in the picture."""
        angle = math.radians(self.axis_deg)
        across = np.array([-math.sin(angle), math.cos(angle)])
        return np.asarray(np.eye(2) + (self.squash - 1) * np.outer(across, across))


@dataclass(frozen=True, eq=False)
class Tile:
    """`colors` is (`TILE_PX`, `TILE_PX`, 3). `ink` and `rubber` are colors (3,) among them.

    `to_patch` (2, 3) takes a place in the tile to the patch that it was cut from.
    """

    colors: Floats
    ink: Floats
    rubber: Floats
    to_patch: Doubles
    mm_per_px: float

    @property
    def patch_px_per_px(self) -> float:
        return math.sqrt(cv2.determinant(self.to_patch[:, :2]))

    @cached_property
    def contrast_levels(self) -> float:
        return max(math.dist(self.ink, self.rubber), 20.0)

    @cached_property
    def shares(self) -> Floats:
        """(side, side): how far each pixel's color is on the way from rubber (0) to ink (1)."""
        return self._along((self.ink - self.rubber) / self.contrast_levels**2)

    @property
    def chroma_shares(self) -> Floats:
        """(side, side): as `shares`, but by chroma alone, to which gray things add nothing."""
        tint = self.ink - self.rubber - (self.ink - self.rubber).mean()
        return self._along(tint / (tint @ tint + 1))

    @cached_property
    def foreign(self) -> Floats:
        """(side, side): how much of a pixel's color is neither this ink, nor rubber, nor gray."""
        step = self.ink - self.rubber
        unmixed = _CHROMA @ (np.eye(3) - np.outer(step, step) / self.contrast_levels**2)
        unmixed *= 2 / self.contrast_levels
        rest = cv2.transform(self.colors, np.column_stack([unmixed, -unmixed @ self.rubber]))
        # OpenCV's `magnitude` rounds by where an array lies in memory, and a grade must repeat.
        return np.asarray(np.sqrt(rest[..., 0] ** 2 + rest[..., 1] ** 2).clip(0, 2), np.float32)

    @cached_property
    def facts(self) -> tuple[float, float, float]:
        """The rubber's level, and the ink's contrast and chroma, each at about the size of 1."""
        chroma = math.hypot(*_CHROMA @ (self.ink - self.rubber))
        level, contrast = float(self.rubber.sum()) / 3 + 8, self.contrast_levels
        return math.log(level / 70), math.log(contrast / 170), 2 * chroma / contrast

    def without_gamma(self, gamma: float | None) -> "Tile":
        """Ink and rubber mix as light does. Only a gamma that is stated can be undone."""
        if gamma in (None, 1):
            return self
        colors, ink, rubber = (
            255 * (each.clip(0) / 255) ** np.float32(gamma)
            for each in (self.colors, self.ink, self.rubber)
        )
        return replace(self, colors=colors, ink=ink, rubber=rubber)

    def _along(self, axis: Floats) -> Floats:
        """(side, side): each pixel's difference from the rubber, projected on an axis (3,)."""
        flat = self.colors.reshape(-1, 3) @ axis - self.rubber @ axis
        return np.asarray(flat.reshape(self.colors.shape[:2]))


def cut_tile(patch: Pixels, x: float, y: float, radius_px: float, view: View) -> Tile:
    """For the ink within `radius_px` of a place in a patch (height, width, 3).

    What lies beyond the patch is filled with rubber, so that it cannot count as inked.
    """
    zoom = radius_px / RADIUS_PX
    linear = zoom * view.to_picture
    to_patch = np.column_stack([linear, (x, y) - linear @ (MIDDLE, MIDDLE)])
    source = patch.astype(np.float32)
    if zoom > 1.4:  # Against aliasing.
        source = np.asarray(cv2.blur(source, (2 * int(zoom / 2 + 0.3) + 1,) * 2))
    flags, size = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, (TILE_PX, TILE_PX)
    warped = cv2.warpAffine(source, to_patch, size, None, flags, cv2.BORDER_REPLICATE)
    flat = np.asarray(warped, np.float32).reshape(-1, 3)
    rubber = _rubber_color(flat[_AROUND])
    inside = cv2.warpAffine(
        np.ones(patch.shape[:2], np.uint8), to_patch, size, None, cv2.WARP_INVERSE_MAP
    )
    flat[inside.ravel() == 0] = rubber
    ink = rubber + _ink_step(flat[_WITHIN] - rubber)
    return Tile(flat.reshape(TILE_PX, TILE_PX, 3), ink, rubber, to_patch, zoom * view.mm_per_px)


def _rubber_color(colors: Floats) -> Floats:
    """Of colors (n, 3), those a little darker than most, since lettering and marks are brighter."""
    order = np.argsort(colors @ np.ones(3, np.float32))
    return np.asarray(colors[order[len(order) // 5 : 3 * len(order) // 5]].mean(axis=0))


def _ink_step(steps: Floats) -> Floats:
    """Mean shift, from the boldest of the steps (n, 3) from rubber to the commonest like it."""
    ones = np.ones(3, np.float32)
    gray = steps @ ones / math.sqrt(3)
    # Color counts threefold, so that sheen or white lettering does not outshine a mark.
    bold = 9 * (steps**2 @ ones - gray**2) + np.maximum(gray, 0) ** 2
    weights = _NEARNESS * bold**2 + 1e-9
    step = weights @ steps / weights.sum()
    for _ in range(2):
        like = weights / (1 + (steps - step) ** 2 @ ones / (_LIKE_COLOR**2 * step @ step + 1)) ** 4
        step = like @ steps / max(like.sum(), 1e-30)
    return np.asarray(step)
