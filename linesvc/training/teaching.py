"""Measures a recipe from pictures of good tires: scale, inks, stamp sizes and light."""

import statistics
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from linesvc.domain.decision import is_blurred, lamp_fault
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Light, Tire
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import UNKNOWN_COLOR, Recipe, Shape
from linesvc.files.pictures import read_frame
from linesvc.vision.burst import develop
from linesvc.vision.light import measure_light
from linesvc.vision.marks import cut_patch, find_marks
from linesvc.vision.marks.color import common_name
from linesvc.vision.marks.grade import MIN_STAMP_PX
from linesvc.vision.marks.window import read_again
from linesvc.vision.tire.scale import plausible_recipe

_SAME_TIRE_SIZE = 0.015
_HEIGHT_EFFECT = 0.04  # A wide tire lies nearer to the camera, and looks larger.
_SEARCH_TOLERANCE = 0.25
_DARKEST_BACKGROUND = 0.005


@dataclass(frozen=True)
class Example:
    """A picture that shows a whole tire."""

    path: Path
    size_px: tuple[int, int]
    tire: Tire
    light: Light

    @property
    def across_px(self) -> float:
        return 2 * self.tire.outer.semi_major_px


@dataclass(frozen=True)
class Lesson:
    """The taught recipe, what it rests on, and what a user should know about it.

    `inks` and `sizes_mm` hold every single measurement, under its key in the recipe.
    `line_warnings` are about scale and light, which no product has of its own.
    """

    recipe: Recipe
    scale_basis: str
    inks: dict[str, list[list[float]]]
    sizes_mm: dict[str, list[float]]
    warnings: list[str]
    line_warnings: list[str]


def example_of(path: Path, frame: Frame) -> Example:
    """Raises an `InputError` that names the file if nothing can be learned from it."""
    developed = develop(frame)
    if error := lamp_fault(developed.shots):
        raise InputError(f"{path}: {error}")
    rgb, tire = developed.rgb, developed.tire(Recipe())
    if tire is None:
        raise InputError(f"{path}: no tire found")
    if tire.clipped:
        raise InputError(f"{path}: the tire is cut off by the edge of the picture")
    return Example(path, (rgb.shape[1], rgb.shape[0]), tire, measure_light(rgb, tire))


def with_geometry(recipe: Recipe, shown: TireSize, camera_height_mm: float | None) -> Recipe:
    """The recipe to teach from tires of this size. Without a height, it keeps its own."""
    height_mm = camera_height_mm or recipe.camera_height_mm
    geometry = {"scale_width_mm": shown.width_mm, "camera_height_mm": height_mm}
    return _validated(recipe.model_dump() | geometry)


def teach(
    examples: Sequence[Example], base: Recipe, tire_mm: float | None, unmarked: bool = False
) -> Lesson:
    """`tire_mm` is the diameter of the first example. What no example shows stays as in `base`.

    Raises `InputError` if they are blurred or, unless the tires are `unmarked`, show no mark.
    """
    for example in examples:
        if example.size_px != examples[0].size_px:
            raise InputError(
                f"{example.path} and {examples[0].path} differ in size; "
                "a recipe is for one camera, so teach from its pictures alone"
            )
    mm_per_px, scale_basis = _scale(examples, base, tire_mm)
    if is_blurred(statistics.median(e.tire.blur_px for e in examples) * mm_per_px, mm_per_px):
        raise InputError("the pictures are blurred; focus on the sidewall, and take new ones")
    fields: dict[str, Any] = base.model_dump() | {"mm_per_px": float(f"{mm_per_px:.4g}")}
    line_warnings = [*_widen_tire_range(examples, fields), *_set_light(examples, fields)]
    warnings = []
    # The first round finds marks that are unlike the base recipe's; the second measures them well.
    for _ in range(2):
        inks, sizes_mm = _measure_marks(examples, _validated(fields))
        for name, colors in inks.items():
            fields["inks"][name] = (
                np.median(colors, axis=0).round().clip(0, 255).astype(int).tolist()
            )
        for key, sizes in sizes_mm.items():
            fields["stamps"][key] = round(statistics.median(sizes), 2)
    recipe = _validated(fields)
    if min(recipe.stamps.sizes_mm.values()) / recipe.mm_per_px < MIN_STAMP_PX:
        warnings.append(
            f"At this scale a stamp has under {MIN_STAMP_PX:g} pixels across: its size is rough, "
            "and no mark will be graded. Move the camera closer, or use one with more pixels."
        )
    if not (inks or unmarked):
        raise InputError(
            "no intact mark was found, so nothing was taught. Check the focus, the white balance "
            "and the tire's diameter. If these tires carry no marks, teach them as --unmarked. "
            + " ".join(warnings)
        )
    warnings += [
        f"{key} runs from {min(sizes):.1f} to {max(sizes):.1f}: more than the stamps' tolerance."
        for key, sizes in sizes_mm.items()
        if key != "hole_mm" and max(sizes) / min(sizes) > 1 + 2 * recipe.stamps.tolerance
    ]
    return Lesson(recipe, scale_basis, inks, sizes_mm, warnings, line_warnings)


def with_lesson(recipe: Recipe, lesson: Lesson, product: str | None) -> Recipe:
    """The whole recipe after a lesson on the line, or on one product.

    A product gets only the inks and stamps that were seen: scale and light are the line's.
    """
    taught, fields = lesson.recipe, recipe.model_dump()
    if product is None:
        return _validated(taught.model_dump() | {"products": fields["products"]})
    expected = recipe.mm_per_px_at(taught.scale_width_mm)
    if abs(taught.mm_per_px / expected - 1) > _HEIGHT_EFFECT:
        raise InputError(
            f"these pictures have {taught.mm_per_px:g} mm per pixel, and the recipe "
            f"{expected:.4g}; check the size, or first teach the line, without --product"
        )
    if not lesson.inks:
        raise InputError("no intact mark was found, so there is nothing to teach the product")
    own = fields["products"].setdefault(product, {})
    own["inks"] = own.get("inks", {}) | {name: taught.inks[name] for name in lesson.inks}
    own["stamps"] = own.get("stamps", {}) | taught.stamps.model_dump(include={*lesson.sizes_mm})
    return _validated(fields)


def _scale(examples: Sequence[Example], base: Recipe, tire_mm: float | None) -> tuple[float, str]:
    first = examples[0]
    if tire_mm is not None:
        sizes_px = (example.across_px for example in examples)
        alike = [px for px in sizes_px if abs(px / first.across_px - 1) < _SAME_TIRE_SIZE]
        return tire_mm / statistics.median(alike), (
            f"measured: the tire in {first.path.name} is {tire_mm:g} mm "
            f"and {first.across_px:.0f} pixels across"
        )
    middle = sorted(examples, key=lambda example: example.across_px)[len(examples) // 2]
    tire = replace(middle.tire, diameter_mm=middle.across_px * base.mm_per_px)
    mm_per_px = plausible_recipe(tire, base).mm_per_px
    if mm_per_px == base.mm_per_px:
        return mm_per_px, "assumed: unchanged, since it gives the tires plausible sizes"
    middling_mm = middle.across_px * mm_per_px
    return mm_per_px, f"assumed: a tire of middling size is {middling_mm:.0f} mm across"


def _widen_tire_range(examples: Sequence[Example], fields: dict[str, Any]) -> list[str]:
    sizes_mm = [round(example.across_px * fields["mm_per_px"]) for example in examples]
    low, high = fields["min_tire_mm"], fields["max_tire_mm"]
    if low <= min(sizes_mm) * (1 + _HEIGHT_EFFECT) and max(sizes_mm) <= high * (1 + _HEIGHT_EFFECT):
        return []
    fields.update(min_tire_mm=min(low, *sizes_mm), max_tire_mm=max(high, *sizes_mm))
    return [f"The range of tire sizes, {low:g} to {high:g} mm, was widened to hold these tires."]


def _set_light(examples: Sequence[Example], fields: dict[str, Any]) -> list[str]:
    limits = fields["light"]
    if min(example.light.rubber_level for example in examples) < limits["min_rubber_level"]:
        raise InputError("the rubber is too dark to be judged; add light and take new pictures")
    levels = [example.light.background_level for example in examples]
    usual = statistics.median(levels)
    if max(abs(level - usual) for level in levels) >= limits["background_tolerance"] * usual:
        return ["The conveyor's brightness differs between the pictures, so it is not taught."]
    limits["background_level"] = max(round(usual, 3), _DARKEST_BACKGROUND)
    return []


def _measure_marks(
    examples: Sequence[Example], recipe: Recipe
) -> tuple[dict[str, list[list[float]]], dict[str, list[float]]]:
    stamps = recipe.stamps.model_copy(update={"tolerance": _SEARCH_TOLERANCE})
    recipe = recipe.model_copy(update={"stamps": stamps})
    inks, sizes_mm = defaultdict(list), defaultdict(list)
    for example in examples:
        rgb, tire = (
            develop(read_frame(example.path)).rgb,
            replace(example.tire, mm_per_px=recipe.mm_per_px),
        )
        for mark in find_marks(rgb, tire, recipe):
            found = read_again(*cut_patch(rgb, mark, tire), mark, tire, recipe)
            if found is None or mark.shape is Shape.UNKNOWN:
                continue
            reading = found[1]
            # Against its own outline, since the stamp's size is what we do not know yet.
            if 100 * reading.inked_px / reading.outline.area_px <= recipe.qualified_above(
                mark.shape
            ):
                continue
            tile = reading.tile
            ink = tile.ink.clip(0, 255).tolist()
            inks[common_name(ink) if mark.color == UNKNOWN_COLOR else mark.color].append(ink)
            sizes_mm[f"{mark.shape}_mm"].append(mark.size_mm)
            if mark.shape is Shape.HOLLOW_CIRCLE:
                sizes_mm["hole_mm"].append(2 * reading.outline.hole_px * tile.mm_per_px)
    return dict(inks), dict(sizes_mm)


def _validated(fields: dict[str, Any]) -> Recipe:
    try:
        return Recipe.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        raise InputError(
            f"the measured {key} cannot be right ({problem['msg']}); "
            "check the tire's diameter, in millimeters, and that the marks are good"
        ) from None
