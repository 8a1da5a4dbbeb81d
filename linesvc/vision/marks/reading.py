"""Reads a mark on a tile: where its intact outline lies, and how much of its ink is missing."""

import math
from dataclasses import dataclass, replace

import numpy as np

from linesvc.domain.recipe import Recipe, Shape, Stamps
from linesvc.vision.arrays import Floats
from linesvc.vision.marks.color import ink_contrast, is_colored, name_of_ink
from linesvc.vision.marks.coverage import Coverage, measure_coverage
from linesvc.vision.marks.naming import Look
from linesvc.vision.marks.outline import EdgePoints, Fit, Outline, fit_outline
from linesvc.vision.marks.tile import MIDDLE, RADIUS_PX, Tile, View
from linesvc.vision.marks.wear import (
    SATURATED,
    USUAL_GAMMA,
    Wear,
    intact_mark,
    measure_wear,
    wear_inputs,
)

_MIN_POINTS = 8
_RELIEF_CONTRAST = 0.1  # Bare rubber has this much.
_PLAIN_SUPPORT = 0.6  # An edge that follows the stamp so far needs no try at another size.
_OTHER_SIZE_LEAD = 0.15
_NO_STRAY = 0.1
_ODDS_PER_MERIT = 12.0  # In their logarithm.
_SURE_SHAPE = 0.9
_GROWN_BY_GAMMA_PX = (0.15, 1.1)
_DARKEST_UNDER_GAMMA = 0.15  # Rubber over ink. Less would mean that it reflects under 1.5% as much.
_BY_SIZE = 0.5  # The say that the stamp's size has in that, beside the network.
_THIN_STROKE_PX = 4.0  # Blur alone makes a thinner ring look fatter.
_OVEREXPOSED_PX = 0.04
_SOME_MERIT = 0.3
_LEAST_SUPPORT = 0.2
_HARDLY = 0.02  # This and the next are probabilities.
_PERHAPS = 0.35
_HALF_INKED = 0.45
_CHROMA_LEEWAY = 2.5  # A camera blurs color more than brightness.
_SOFTEST_PX = 2.8  # An edge that is blurred by more than both of these is not that of ink.
_SOFTEST_MM = 1.0
_SIZE_ERROR_PER_TILT = 0.25  # For a camera about three tire diameters away.


@dataclass(frozen=True, eq=False)
class Reading:
    """A mark, in its tile's pixels.

    `support`, `stray` and `blur_px` are as a `Fit` has them. `sure` says whether the shape is
    beyond doubt. `tolerance` is the share by which its size may differ from `stamp`'s.
    `doubt` is as `Wear` has it.
    """

    tile: Tile
    color: str
    contrast: float
    outline: Outline
    support: float
    stray: float
    blur_px: float
    sure: bool
    stamp: Outline
    tolerance: float
    distances: Floats
    coverage: Coverage
    doubt: float

    @property
    def scale(self) -> float:
        """Its size over the stamp's."""
        return self.outline.radius_px / self.stamp.radius_px

    @property
    def inked_px(self) -> float:
        return self.outline.area_px * self.coverage.inked


def read(look: Look, view: View, recipe: Recipe, shape: Shape | None = None) -> Reading | None:
    """As a mark of `shape`, or of the likeliest one. None if there is hardly any ink."""
    tile, gamma = look.tile, recipe.camera_gamma
    color = name_of_ink(tile.ink, tile.rubber, recipe.inks)
    contrast = ink_contrast(tile.ink, tile.rubber, recipe.inks.get(color))
    if contrast < _RELIEF_CONTRAST and not is_colored(tile.ink, tile.rubber):
        return None
    points, tried = edge_of(tile.without_gamma(gamma)), []
    for each, probability in ({shape: 1.0} if shape else look.shapes).items():
        stamp = Outline.of_stamp(each, recipe.stamps, tile.mm_per_px)
        if fit := lay_stamp(points, stamp, view.tilt):
            tried.append((probability * math.exp(_ODDS_PER_MERIT * fit.merit), stamp, fit))
    if not tried:
        return None
    odds, stamp, fit = max(tried, key=lambda each: each[0])
    rivals = [each for each, _, other in tried if other.outline.overlaps(fit.outline)]
    distances = fit.outline.distances(tile.shares.shape)
    intact = intact_mark(distances, fit)
    wear = measure_wear(wear_inputs(tile, intact, fit, gamma))
    coverage, doubt = measure_coverage(wear.shares, intact, fit.outline.area_px), wear.doubt
    if gamma is None and _shows_gamma(fit, stamp, wear, tile):
        stated = recipe.model_copy(update={"camera_gamma": USUAL_GAMMA})
        if again := read(look, view, stated, stamp.shape):
            coverage, doubt = again.coverage, max(again.doubt, doubt)
    # Blur keeps the crest of a thin ring under its ink's color.
    contrast /= max(float(intact.max()), 0.5) if stamp.hole_px else 1
    return Reading(
        tile=tile,
        color=color,
        contrast=contrast,
        outline=fit.outline.shrunk(wear.grown_px),
        support=fit.support,
        stray=fit.stray,
        blur_px=fit.blur_px,
        sure=odds > _SURE_SHAPE * sum(rivals),
        stamp=stamp,
        tolerance=recipe.stamps.tolerance + _SIZE_ERROR_PER_TILT * view.tilt,
        distances=distances,
        coverage=coverage,
        doubt=doubt,
    )


def read_if_mark(look: Look, view: View, recipe: Recipe) -> Reading | None:
    """The network's odds, weighed by a measurement: a stamp's ink fits its outline."""
    probability = look.mark_probability
    if probability < _HARDLY or not (reading := read(look, view, recipe)):
        return None
    colored = is_colored(look.tile.ink, look.tile.rubber)
    if not colored and _lacks_an_edge(reading):
        return None
    is_here = math.hypot(reading.outline.x - MIDDLE, reading.outline.y - MIDDLE) < RADIUS_PX
    if is_here and reading.stray < _NO_STRAY and abs(reading.scale - 1) < reading.tolerance:
        # A letter may fill half an outline too. If it has color, it is reported all the same.
        is_letter = colored and look.is_writing and reading.support < _HALF_INKED
        half_inked = reading.coverage.inked > _HALF_INKED and not is_letter
        return reading if probability > _PERHAPS or half_inked else None
    fits = reading.support - reading.stray > _SOME_MERIT
    return reading if probability > (0.5 if fits or colored else 1 - _HARDLY) else None


def edge_of(tile: Tile) -> EdgePoints:
    """Of colored ink, leaving out what is only bright, such as sheen or lettering beside it."""
    shares = tile.shares
    if is_colored(tile.ink, tile.rubber):
        shares = np.minimum(shares, _CHROMA_LEEWAY * tile.chroma_shares + 0.1)
    return EdgePoints.of(shares.clip(-0.1, 1.1))


def lay_stamp(points: EdgePoints, stamp: Outline, tilt: float) -> Fit | None:
    """At the stamp's size, or at one that fits much better. None if there is hardly any ink."""
    if len(points.places) < _MIN_POINTS:
        return None
    fit = fit_outline(points, stamp, tilt)
    if fit.support >= _PLAIN_SUPPORT and fit.stray < _NO_STRAY:
        return fit
    scale = math.sqrt(points.area_px / stamp.area_px)
    resized = replace(stamp, radius_px=scale * stamp.radius_px, hole_px=scale * stamp.hole_px)
    other = fit_outline(points, resized, tilt)
    return other if other.merit > max(fit.merit + _OTHER_SIZE_LEAD, _PLAIN_SUPPORT) else fit


def _shows_gamma(fit: Fit, stamp: Outline, wear: Wear, tile: Tile) -> bool:
    """Gamma hides thin scratches, as overexposure does. It shows by making the ink fatter."""
    if tile.rubber.max() < _DARKEST_UNDER_GAMMA * tile.ink.max():
        return False
    by_size_px = fit.outline.radius_px - stamp.radius_px
    if stamp.hole_px:
        by_size_px = (by_size_px + stamp.hole_px - fit.outline.hole_px) / 2
    say = _BY_SIZE if stamp.radius_px - stamp.hole_px > _THIN_STROKE_PX else 0
    grown_px = say * by_size_px + (1 - say) * wear.grown_px
    grown_px += _OVEREXPOSED_PX * bool(tile.ink.max() > SATURATED)
    return _GROWN_BY_GAMMA_PX[0] < grown_px and by_size_px < _GROWN_BY_GAMMA_PX[1]


def _lacks_an_edge(reading: Reading) -> bool:
    """A stamp leaves a sharp edge, on some of its outline at least."""
    tile = reading.tile
    softest_px = max(_SOFTEST_PX / tile.patch_px_per_px, _SOFTEST_MM / tile.mm_per_px)
    return reading.blur_px > softest_px or reading.support < _LEAST_SUPPORT


def stamp_radius_mm(stamps: Stamps) -> float:
    """One radius that suits a reading of any stamp."""
    circle_mm = max(stamps.solid_circle_mm, stamps.hollow_circle_mm)
    return max(circle_mm, 1.1 * stamps.square_mm, 0.78 * stamps.triangle_mm) / 2
