"""The scale on a sidewall, which lies nearer to the camera the wider its tire is."""

import statistics

from linesvc.findings import Ellipse
from linesvc.values import TireSize

# Widths that differ by 100 mm, under a camera 1.7 m away.
_MAX_CORRECTION = 0.06


def sidewall_scale(outer: Ellipse, bore: Ellipse, mm_per_px: float, size: TireSize | None) -> float:
    """The recipe's scale, corrected as far as both of the MES's diameters call for it.

    Shoulder and bead lie about equally far below the sidewall's crest, so a change of height
    moves both alike. A wrong size in the MES, or a lower bead taken for the upper, moves one.
    """
    if size is None:
        return mm_per_px
    by_outer = size.outer_diameter_mm / (2 * outer.semi_major_px)
    by_bore = size.rim_diameter_mm / (2 * bore.semi_major_px)
    agreed = statistics.median([mm_per_px, by_outer, by_bore])
    return agreed if abs(agreed / mm_per_px - 1) <= _MAX_CORRECTION else mm_per_px
