"""Checks one tire's sidewall."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from linesvc.domain.findings import OtherInk
from linesvc.domain.frame import Pixels
from linesvc.domain.surface import THRESHOLD_RANGE, Surface, SurfacePolicy
from linesvc.vision.arrays import Floats, Mask, median
from linesvc.vision.marks.find import Ink
from linesvc.vision.strip import WAVES, Grid, Sidewall, legendre
from linesvc.vision.surface.along_ring import Lines
from linesvc.vision.surface.candidates import Places, candidates, measured, together
from linesvc.vision.surface.classifier import plain_search
from linesvc.vision.surface.coverage import outside_picture, share_seen, without_detail
from linesvc.vision.surface.flatness import flat_stretch
from linesvc.vision.surface.model import InkKind, SurfaceModel
from linesvc.vision.surface.mold import Mold
from linesvc.vision.surface.places import cells_under, place_of
from linesvc.vision.surface.regions import MOST_REGIONS, Suspect, region_of_ink, regions_of
from linesvc.vision.surface.residual import BANDS, Appearance, bands_of
from linesvc.vision.surface.sheen import fit_light, sectors_of
from linesvc.vision.surface.svm import Thresholds
from linesvc.vision.surface.texture import describe

_PLAIN_SPREADS = (7, 7, 7, 10)  # By band: the steps by which any relief differs from even rubber.
_PLAIN_TERMS = (3, 5)  # Of the light on an unknown mold: across the strip, and around it.
_INK_MARGIN = np.ones((5, 5), np.uint8)


@dataclass(frozen=True, eq=False)
class Examination:
    """`hidden` and `unseen` are at half the resolution of the `residuals` (rows, columns).

    There is one for the brightness, and one for the shape if that was compared.
    What is `hidden` was not scored. `scores` is (fused, HOG and LBP; candidates).
    """

    grid: Grid
    mold: Mold | None
    ink: Ink
    other_ink: tuple[OtherInk, ...]
    hidden: Mask
    unseen: Mask
    residuals: list[Floats]
    suspects: list[Suspect]
    scores: Floats
    thresholds: Thresholds


def examine(
    sidewall: Sidewall, grid: Grid, mold: Mold | None, ink: Ink, model: SurfaceModel
) -> Examination:
    """Against its mold, on which the grid lies, or else against even rubber."""
    strip = sidewall.gray(grid)
    other_ink, explained = explain_ink(ink, model.inks, grid, mold is not None)
    outside = outside_picture(grid, sidewall.rgb.shape)
    hidden = explained | outside
    if mold and model.classifier:
        classifier, thresholds = model.classifier, model.classifier.thresholds
        hidden |= cells_under(mold.varying, mold)
        strips = [strip, *sidewall.heights(grid, hidden)]
        layers = [(look.appearance, look.deviations(grid.turn)) for look in mold.looks]
        explained = explained | at_half(mold.ink > 0, grid)
    else:
        classifier, strips, layers = plain_search(), [strip], [even_rubber(strip, hidden)]
        fused = max(classifier.thresholds.fused, model.search_threshold)
        thresholds = classifier.thresholds.model_copy(update={"fused": fused})

    residuals, places, features = [], [], []
    for own, (appearance, spreads) in zip(strips, layers, strict=False):
        residuals.append(appearance.taken_off(own, grid.turn, hidden))
        bands = measured(bands_of(residuals[-1], hidden), spreads, mold is not None)
        places += candidates(bands, mold is not None)
        features += describe(bands, places[-BANDS:], appearance.mean)
    scores = classifier.scores(features)
    suspects = [*_suspects(places, together(scores[0], places) if mold else scores[0])]
    if mold:  # Measurements that no classifier may overrule.
        sure = thresholds.fused + THRESHOLD_RANGE
        lines = Lines.of(strip, layers[0][0].mean, residuals[0])
        too_bold = lines.bolder_than(mold.cut_steps, mold.band_steps)
        suspects += [Suspect(sure, *line[1:]) for line in too_bold]
        if flat := flat_stretch(strip, mold.least_power, hidden):
            suspects.append(Suspect(sure, 1, *flat, 1))
    unseen = outside | without_detail(strip, explained)
    return Examination(
        grid, mold, ink, other_ink, hidden, unseen, residuals, suspects, scores, thresholds
    )


def surface_of(
    found: Examination, sidewall: Sidewall, model: SurfaceModel, policy: SurfacePolicy
) -> Surface:
    """The tire's score is that of its worst candidate.

    Colored ink that nothing explains is a defect. What is only bright may as well be glare, and is
    for the classifier to judge.
    """
    tire, mold, shape = found.grid.tire, found.mold, sidewall.rgb.shape
    strange = {
        each: cells
        for each, (_, cells) in zip(found.other_ink, found.ink.others, strict=True)
        if mold and each.colored and not each.usual
    }
    sure = found.thresholds.fused + THRESHOLD_RANGE  # No sensitivity excuses unexplained ink.
    surface = policy.applied_to(
        Surface(
            score=max([max(found.suspects).score, *(sure for _ in strange)]),
            threshold=found.thresholds.fused,
            coverage=share_seen(found.unseen, found.grid),
            regions=(),
            mold=mold.name if mold else None,
            mold_size=mold.stated_size if mold and mold.has_diameters_of(tire) else None,
            new_mold=mold is None and not model.outdated,
            outdated_model=model.outdated,
            sharp=model.is_as_sharp(tire.blur_mm),
            shape_seen=len(found.residuals) > 1,
        )
    )
    if not surface.defective:
        return surface
    regions = [
        replace(
            region_of_ink(each, sure, tire, shape),
            place=place_of(cells, found.ink.accounted.shape, mold),
        )
        for each, cells in strange.items()
    ]
    condemned = [each for each in found.suspects if each.score > surface.threshold]
    pieces = [*regions_of(condemned, found.residuals, found.grid, mold, shape)]
    for region in pieces:
        if not any(
            region.holds(each.x, each.y) and (region.size_mm or 0) < 2 * each.size_mm
            for each in strange
        ):
            regions.append(region)
    all_listed = mold is not None and len(pieces) < MOST_REGIONS
    return replace(surface, regions=tuple(regions), all_listed=all_listed)


def explain_ink(
    ink: Ink, kinds: Sequence[InkKind], grid: Grid, mold_is_known: bool
) -> tuple[tuple[OtherInk, ...], Mask]:
    """The other ink, with what is `usual` of it, and `at_half`, all that ink explains.

    Without a mold, any writing may be the mold's own.
    """
    others, cells = [], np.zeros(ink.recognized.shape, np.uint8)
    for other, own_cells in ink.others:
        others.append(replace(other, usual=any(kind.explains(other) for kind in kinds)))
        cells[own_cells] = others[-1].usual or (other.writing and not mold_is_known)
    return tuple(others), at_half(ink.recognized | (cv2.dilate(cells, _INK_MARGIN) > 0), grid)


def at_half(cells: Mask, grid: Grid) -> Mask:
    """All that these cells of an ink map touch, at half the strip's resolution."""
    return np.asarray(cv2.resize(cells * np.uint8(255), grid.shrunk(2)[::-1]) > 0)


def even_rubber(strip: Pixels, hidden: Mask) -> tuple[Appearance, list[Floats]]:
    """The stand-in for an unknown mold: no relief, in this smooth light. With it, the spreads."""
    level = int(median(strip[::8, ::16]))
    start = np.zeros((len(strip), WAVES), np.float32)
    light = fit_light(sectors_of(np.subtract(strip, level, dtype=np.float32)), 0, hidden, start)
    across = legendre(len(strip))[:, : _PLAIN_TERMS[0]]
    start[:, : _PLAIN_TERMS[1]] = across @ np.linalg.pinv(across) @ light[:, : _PLAIN_TERMS[1]]
    rubber = Appearance(np.full_like(strip, level), start, np.zeros((1, 1), np.float32))
    return rubber, [np.full((1, 1), steps, np.float32) for steps in _PLAIN_SPREADS]


def _suspects(places: Sequence[Places], scores: Floats) -> Iterator[Suspect]:
    remaining = iter(scores.tolist())
    for index, own in enumerate(places):
        layer, band = divmod(index, BANDS)
        for row, column, side in own.tolist():
            yield Suspect(next(remaining), band, row << band, column << band, side, layer)
