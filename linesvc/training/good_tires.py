"""The plant's data: each tire as a JPEG of its sidewall, with its outline.

Training reads nothing else, and a model's file keeps them. So a model can be made again.
"""

import hashlib
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from linesvc.domain.errors import InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Tire
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.domain.section import Section
from linesvc.files.pictures import read_frame
from linesvc.training.datasets import Picture
from linesvc.vision.burst import develop
from linesvc.vision.ellipse import points_on
from linesvc.vision.shape import SLOPE_PX
from linesvc.vision.strip import Grid, Sidewall
from linesvc.vision.surface.coverage import share_seen, without_detail
from linesvc.vision.tire.scale import has_plausible_size

_MARGIN_MM = 12.0
_QUALITY = 93
_LEAST_COVERAGE = 0.5
# Dark rubber gets most of the JPEG's levels.
_STRETCHED = np.rint(255 * np.linspace(0, 1, 256) ** 0.6).astype(np.uint8)
_RESTORED = np.rint(255 * np.linspace(0, 1, 256) ** (1 / 0.6)).astype(np.uint8)


class TireFacts(Section):
    """`tire` is the outline in the JPEG. Copies of one picture have the same `checksum`.

    A burst has the bearings of its lights. Its JPEG has the two slopes side by side at the bottom.
    """

    name: str
    checksum: str
    tire: Tire
    simulated: bool
    stated_size: TireSize | None = None
    lights_deg: tuple[float, ...] = ()


@dataclass(frozen=True)
class KeptTire:
    """`file` is in a temporary folder, so that memory does not grow with the number of tires."""

    facts: TireFacts
    file: Path

    @classmethod
    def stored(cls, facts: TireFacts, jpeg: bytes, folder: Path) -> "KeptTire":
        (file := folder / f"{facts.checksum}.jpg").write_bytes(jpeg)
        return cls(facts, file)

    @property
    def name(self) -> str:
        return self.facts.name

    def sidewall(self) -> Sidewall:
        jpeg, slopes = np.frombuffer(self.file.read_bytes(), np.uint8), None
        stretched = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))
        if self.facts.lights_deg:
            stretched, below = np.vsplit(stretched, [len(stretched) * SLOPE_PX // (SLOPE_PX + 1)])
            slopes = np.array(np.hsplit(below[..., 1], 2))
        return Sidewall(np.asarray(cv2.LUT(stretched, _RESTORED)), self.facts.tire, slopes)


def keep(name: str, frame: Frame, recipe: Recipe, folder: Path) -> KeptTire:
    """Put a frame's sidewall into the folder, or raise an `InputError` if it shows no whole one."""
    developed = develop(frame)
    rgb, tire = developed.rgb, developed.tire(recipe, frame.stated_size)
    for number, shot in enumerate(developed.shots, 1):
        if shot.trouble:
            raise InputError(f"{name}: the light of picture {number} is {shot.trouble}")
    if tire is None:
        raise InputError(f"{name}: no tire found")
    if tire.clipped:
        raise InputError(f"{name}: the tire is cut off by the edge of the picture")
    if not has_plausible_size(tire, recipe):
        raise InputError(
            f"{name}: at {recipe.mm_per_px:g} mm per pixel the tire would be "
            f"{tire.diameter_mm:.0f} mm across; give the scale with --mm-per-px or --config"
        )
    grid = Grid.of(tire)
    unseen = without_detail(Sidewall(rgb, tire).gray(grid), np.zeros(grid.shrunk(2), np.bool_))
    if share_seen(unseen, grid) < _LEAST_COVERAGE:
        raise InputError(f"{name}: most of the sidewall is covered, too dark or too bright")

    margin_px, around = _MARGIN_MM / recipe.mm_per_px, np.linspace(0, math.tau, 90)
    edges = [
        points_on(
            replace(
                each, semi_major_px=each.semi_major_px + by, semi_minor_px=each.semi_minor_px + by
            ),
            around,
        ).T.astype(np.int32)
        for each, by in ((tire.outer, margin_px), (tire.bore, -margin_px))
    ]
    left, top, width, height = cv2.boundingRect(edges[0].clip(0, None) // SLOPE_PX)
    slopes = (
        None if developed.slopes is None else developed.slopes[:, top:, left:][:, :height, :width]
    )
    left, top, width, height = (SLOPE_PX * each for each in (left, top, width, height))
    piece = cv2.LUT(rgb[top : top + height, left : left + width], _STRETCHED)
    ring = cv2.fillPoly(np.zeros(piece.shape[:2], np.uint8), edges, 1, offset=(-left, -top))
    bgr = cv2.cvtColor(cv2.copyTo(piece, ring), cv2.COLOR_RGB2BGR)
    if slopes is not None:
        rows, columns = (side // SLOPE_PX for side in ring.shape)
        inside = slopes[:, :rows, :columns] * ring[1::SLOPE_PX, 1::SLOPE_PX]
        below = cv2.cvtColor(np.hstack([*inside]), cv2.COLOR_GRAY2BGR)
        bgr = np.vstack([bgr[: rows * SLOPE_PX, : columns * SLOPE_PX], below])
    jpeg = cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1].tobytes()
    outer, bore = (
        replace(each, x=each.x - left, y=each.y - top) for each in (tire.outer, tire.bore)
    )
    facts = TireFacts(
        name=name,
        checksum=hashlib.sha256(jpeg).hexdigest(),
        tire=replace(tire, outer=outer, bore=bore),
        simulated=frame.simulated,
        stated_size=frame.stated_size,
        lights_deg=tuple(shot.bearing_deg or 0.0 for shot in developed.shots),
    )
    return KeptTire.stored(facts, jpeg, folder)


def distinct(tires: Sequence[KeptTire]) -> list[KeptTire]:
    """Copies of one picture would pass for a mold that never varies."""
    return list({tire.facts.checksum: tire for tire in tires}.values())


def show_whole_tires(pictures: Sequence[Picture], recipe: Recipe) -> bool:
    """Whether most of a sample of the pictures show a whole tire, which no close-up does."""
    sample = pictures[:: len(pictures) // 7 + 1]
    whole = 0
    for picture in sample:
        with suppress(InputError):
            tire = develop(read_frame(picture.path)).tire(recipe)
            whole += tire is not None and not tire.clipped
    return whole > len(sample) / 2
