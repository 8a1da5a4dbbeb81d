"""Finds the upper sidewall: `search` finds bead and shoulder, and `edge` places them exactly."""

from dataclasses import replace

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Tire
from linesvc.domain.frame import Pixels
from linesvc.domain.recipe import Calibration
from linesvc.vision.ellipse import from_affine, is_within
from linesvc.vision.tire.beyond import outermost
from linesvc.vision.tire.edge import picture_blur_px, snap, snap_bead
from linesvc.vision.tire.neighbor import gap_to_neighbor
from linesvc.vision.tire.scale import at_its_height
from linesvc.vision.tire.search import find_edges

_MIN_SIDE_PX = 64


def find_tire(rgb: Pixels, calibration: Calibration, size: TireSize | None = None) -> Tire | None:
    """The tire nearest the middle of an RGB picture (height, width, 3), or None.

    Calibration and size set the scale only. They have no say in what is found, so a tire of the
    wrong size is still seen, and measured as it is.
    """
    if min(rgb.shape[:2]) < max(_MIN_SIDE_PX, max(rgb.shape[:2]) / 20):
        return None
    edges = find_edges(rgb)
    if edges is None:
        return None
    shoulder = snap(rgb, edges.shoulder)
    if (farther := outermost(rgb, shoulder.ellipse)) is not None:
        shoulder, edges = snap(rgb, farther), replace(edges, shoulder=farther)
    bead = snap_bead(rgb, edges.bead, shoulder.ellipse)
    bore, outer = from_affine(bead.ellipse), from_affine(shoulder.ellipse)
    gap = gap_to_neighbor(rgb, edges)
    tire = Tire(
        outer=outer,
        bore=bore,
        clipped=not is_within(outer, rgb.shape),
        mm_per_px=calibration.mm_per_px,
        diameter_mm=2 * outer.semi_major_px * calibration.mm_per_px,
        touching=gap == 0,
        gap_mm=gap and gap * outer.semi_major_px * calibration.mm_per_px,
        blur_px=picture_blur_px(bead, shoulder),
    )
    return at_its_height(tire, calibration, size)
