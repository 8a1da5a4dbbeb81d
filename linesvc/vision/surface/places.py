"""Turns cells of a mold's strip into a `Place`, and back."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from linesvc.domain.place import Place
from linesvc.vision.arrays import Doubles, Mask
from linesvc.vision.surface.mold import Mold


def place_of(
    cells: Sequence[NDArray[np.intp]], shape: tuple[int, ...], mold: Mold | None
) -> Place | None:
    """The box around these rows and columns of a map of this shape. A plain mold has no places."""
    if mold is None or mold.plain:
        return None
    radii_mm, bearings = _middles(shape, mold)
    radius_mm, bearing = radii_mm[cells[0]], bearings[cells[1]]
    about = np.angle(np.exp(1j * bearing).mean())
    turned = _wrapped(bearing - about)
    middle_mm = float(radius_mm.min() + radius_mm.max()) / 2
    return Place(
        radius_mm=round(middle_mm, 1),
        bearing_deg=round(math.degrees(about + (turned.min() + turned.max()) / 2) % 360, 2),
        length_mm=round(float(np.ptp(turned) + 2 * bearings[0]) * middle_mm, 1),
        width_mm=round(float(np.ptp(radius_mm) + radii_mm[1] - radii_mm[0]), 1),
    )


def cells_under(places: Sequence[Place], mold: Mold) -> Mask:
    """(rows, columns), at half the strip's resolution."""
    under = np.zeros(mold.relief.shape, np.bool_)
    radii_mm, bearings = _middles(under.shape, mold)
    for place in places:
        along_mm = _wrapped(bearings - math.radians(place.bearing_deg)) * place.radius_mm
        across_mm = radii_mm - place.radius_mm
        under |= np.outer(abs(across_mm) < place.width_mm / 2, abs(along_mm) < place.length_mm / 2)
    return under


def _middles(shape: tuple[int, ...], mold: Mold) -> tuple[Doubles, Doubles]:
    """The radius of each row (rows,), and the bearing of each column (columns,) in radians."""
    (width_mm, length_mm), (rows, columns) = mold.size_mm, shape
    radii_mm = length_mm / math.tau + width_mm * ((np.arange(rows) + 0.5) / rows - 0.5)
    return radii_mm, math.tau * (np.arange(columns) + 0.5) / columns


def _wrapped(angles: Doubles) -> Doubles:
    return (angles + math.pi) % math.tau - math.pi
