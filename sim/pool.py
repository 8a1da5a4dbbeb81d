"""Tires rendered ahead of time, and a cheap way to take a fresh picture of one."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from linesvc.domain.burst import describe_lights
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import Expectation
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.progress import Progress, silent
from linesvc.domain.values import Reason
from linesvc.files.pictures import pictures_in, read_frame
from sim.bursts import molds_under, render_under, shots_of, travels_mm
from sim.defects import DEFECTS, expectation_of, spoiled
from sim.products import stamped_as
from sim.render.ground import draw_ground
from sim.render.paint import Field, Points
from sim.render.picture import draw_unmarked, view_of
from sim.render.presets import LINE_CAMERA, LINE_CONVEYOR, line_scene
from sim.render.scene import Damage, Scene
from sim.render.sensor import mosaic, through_lens
from sim.render.stamp import Impression, paint_mark

BACKGROUND_LEVEL = 0.352
"""What vision measures as the conveyor's level on this line, at a gain of 1."""

WEARING_COLOR = "red"
"""The color of the marks that `expose` can wear down."""

MAX_FOLDER_PICTURES = 200

_BAD_SHARE = 0.3
_THREADS = 2
_HEIGHT_PX, _WIDTH_PX = LINE_CAMERA.height_px, LINE_CAMERA.width_px
_PATCH_PX = 64
_BLUR_MARGIN_PX = 6


@dataclass(frozen=True, eq=False)
class _Spot:
    """The bare rubber under a mark, kept so that the mark can be stamped again."""

    bare: Pixels
    light: Field
    left_px: int
    top_px: int
    at_px: Points
    px_per_mm: Points
    impression: Impression


@dataclass(frozen=True, eq=False)
class PoolTire:
    """`defect` is empty for a good tire, else the reason that it should be rejected for.

    The `mosaic` shows it `at_mm` past the middle. Under several lights that is the first light's
    shot, and the others are `later`.
    """

    expectation: Expectation
    good: bool
    defect: str
    mosaic: Pixels
    wearing: tuple[_Spot, ...] = ()
    at_mm: float = 0.0
    later: tuple["PoolTire", ...] = ()

    def under(self, lamp: int) -> "PoolTire":
        return (self, *self.later)[lamp]


def render_pool(
    seed: int,
    count: int,
    progress: Progress = silent,
    products: Sequence[str] = (),
    lights: int = 1,
) -> list[PoolTire]:
    """Tires that are clearly good, or (three in ten) clearly bad, with each defect in turn.

    They are of each of `products` in turn or, without any, have the default recipe's stamps.
    Under several lights, the first bad tire has a blister.
    """
    rng = np.random.default_rng([seed, 4])
    bad = set(rng.permutation(count)[: round(count * _BAD_SHARE)].tolist())
    defects = itertools.cycle(rng.permutation(len(DEFECTS)))
    orders = []
    for index in range(count):
        # Odd seeds here and even ones in `good_frames`: a model never meets a tire that it knows.
        scenes = (line_scene(2 * int(rng.integers(2**40)) + 1) for _ in itertools.count())
        scenes = (scene for scene in scenes if scene.mold < molds_under(lights))
        if lights > 1 and index == min(bad, default=None):
            ordered = next(scenes)
            made, reason = replace(ordered, damage=Damage.BLISTER), Reason.SURFACE_DEFECT.value
        elif index in bad:
            defect = DEFECTS[next(defects)]
            ordered = next(scene for scene in scenes if len(scene.marks) == 2)
            made, reason = spoiled(ordered, defect, rng), defect.value
        else:
            made = ordered = next(scenes)
            reason = ""
        expectation = expectation_of(ordered)
        if products:
            code = products[index % len(products)]
            made, expectation = stamped_as(code, made), replace(expectation, product_code=code)
        orders.append((made, expectation, reason, lights))
    pool = []
    with ThreadPoolExecutor(_THREADS) as studio:
        for tire in studio.map(lambda order: pool_tire(*order), orders):
            pool.append(tire)
            progress("Rendering tires", len(pool), count)
    return pool


def folder_pool(
    folder: Path, expectation: Expectation, progress: Progress = silent, lights: int = 1
) -> list[PoolTire]:
    """A user's pictures as good tires, centered on the belt, and shrunk if they do not fit."""
    paths = pictures_in(folder)
    if not 0 < len(paths) <= MAX_FOLDER_PICTURES:
        raise InputError(
            f"{folder}: has {len(paths)} pictures; the simulator plays 1 to {MAX_FOLDER_PICTURES}"
        )
    pool = []
    for done, path in enumerate(paths, 1):
        if len(shots := read_frame(path).shots) != lights:
            taken = describe_lights(len(shots))
            raise InputError(f"{path}: taken under {taken}; give --lights {len(shots)}")
        first, *later = (
            PoolTire(expectation, True, "", _fitted(shot), at_mm=at_mm)
            for shot, at_mm in zip(shots, travels_mm(lights), strict=True)
        )
        pool.append(replace(first, later=tuple(later)))
        progress("Reading pictures", done, len(paths))
    return pool


def good_frames(seed: int, count: int, lights: int = 1) -> Iterator[Frame]:
    """Good tires of each of the line's molds in turn, none of which is in any pool."""
    numbers = np.random.default_rng([seed, 5]).integers(2**40, size=count).tolist()
    molds, render = molds_under(lights), functools.partial(render_under, lights)
    scenes = [line_scene(2 * number, index % molds) for index, number in enumerate(numbers)]
    with ThreadPoolExecutor(_THREADS) as studio:
        for scene, (frame, _) in zip(scenes, studio.map(render, scenes), strict=True):
            yield replace(frame, stated_size=scene.size)


def expose(
    tire: PoolTire | None,
    offset_mm: float,
    gain: float,
    rng: np.random.Generator,
    wear_points: float = 0.0,
) -> Pixels:
    """A new BayerRG8 picture of a tire `offset_mm` along the belt, or of the empty belt.

    Marks of `WEARING_COLOR` lose `wear_points` of their completeness.
    """
    # Whole Bayer cells, or the colors would swap.
    shift_px = 2 * round((offset_mm - (tire.at_mm if tire else 0)) / LINE_CAMERA.mm_per_px / 2)
    if tire is None or abs(shift_px) >= _WIDTH_PX:
        picture = _empty_belt().copy()
    else:
        picture = np.roll(_worn(tire, wear_points), shift_px, axis=1)
        entered = np.s_[:, :shift_px] if shift_px >= 0 else np.s_[:, shift_px:]
        left_the_frame = np.s_[:, _WIDTH_PX - shift_px :] if shift_px >= 0 else np.s_[:, :-shift_px]
        picture[entered] = _empty_belt()[left_the_frame]
    start = rng.integers(_noise().size - picture.size)
    noise = _noise()[start : start + picture.size].reshape(picture.shape)
    cv2.addWeighted(picture, gain, noise, 1, -128, dst=picture)
    # Two pictures may draw the same noise, but hardly these bits as well.
    picture[0, :64] ^= rng.integers(2, size=64, dtype=np.uint8)
    return picture


def pool_tire(made: Scene, expectation: Expectation, defect: str, lights: int = 1) -> PoolTire:
    first, *later = (
        PoolTire(expectation, not defect, defect, *_drawn(shot), at_mm)
        for shot, at_mm in zip(shots_of(made, lights), travels_mm(lights), strict=True)
    )
    return replace(first, later=tuple(later))


def _drawn(made: Scene) -> tuple[Pixels, tuple[_Spot, ...]]:
    drawn, view = draw_unmarked(made), view_of(made)
    wearing = []
    for mark in made.marks:
        at_px, px_per_mm = view.spot(mark.bearing_deg, mark.across)
        if mark.impression.color == WEARING_COLOR:
            left, top = (2 * round((middle - _PATCH_PX / 2) / 2) for middle in at_px)
            box = np.s_[top : top + _PATCH_PX, left : left + _PATCH_PX]
            bare, light = drawn.picture[box].copy(), drawn.light[box].copy()
            wearing.append(
                _Spot(bare, light, left, top, at_px - (left, top), px_per_mm, mark.impression)
            )
        paint_mark(drawn.picture, mark.impression, at_px[0], at_px[1], px_per_mm, drawn.light)
    return through_lens(drawn.picture, LINE_CAMERA), tuple(wearing)


def _worn(tire: PoolTire, wear_points: float) -> Pixels:
    if not (wear_points and tire.wearing):
        return tire.mosaic
    raw = tire.mosaic.copy()
    inner = np.s_[_BLUR_MARGIN_PX:-_BLUR_MARGIN_PX, _BLUR_MARGIN_PX:-_BLUR_MARGIN_PX]
    for spot in tire.wearing:
        patch = spot.bare.copy()
        worn = replace(spot.impression, inked=max(spot.impression.inked - wear_points, 0))
        paint_mark(patch, worn, spot.at_px[0], spot.at_px[1], spot.px_per_mm, spot.light)
        place = raw[spot.top_px :, spot.left_px :][:_PATCH_PX, :_PATCH_PX]
        place[inner] = through_lens(patch, LINE_CAMERA, spot.left_px, spot.top_px)[inner]
    return raw


def _fitted(frame: Frame) -> Pixels:
    if frame.pixel_format == "BayerRG8" and frame.pixels.shape == (_HEIGHT_PX, _WIDTH_PX):
        return frame.pixels
    rgb = frame.rgb()
    shrink = min(_HEIGHT_PX / rgb.shape[0], _WIDTH_PX / rgb.shape[1])
    if shrink < 1:
        size = [max(round(side * shrink), 1) for side in rgb.shape[1::-1]]
        rgb = np.asarray(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA))
    height, width = rgb.shape[:2]
    top, left = (_HEIGHT_PX - height) // 4 * 2, (_WIDTH_PX - width) // 4 * 2
    raw = _empty_belt().copy()
    raw[top : top + height, left : left + width] = mosaic(rgb)
    return raw


@functools.cache
def _empty_belt() -> Pixels:
    return through_lens(draw_ground(LINE_CONVEYOR, LINE_CAMERA), LINE_CAMERA)


@functools.cache
def _noise() -> Pixels:
    """Sensor noise around 128, a little more than one frame's worth."""
    normal = np.random.default_rng(0).standard_normal(_HEIGHT_PX * (_WIDTH_PX + 512), np.float32)
    return (normal * LINE_CAMERA.noise + 128.5).astype(np.uint8)
