"""Corrects the view for one mark on a tilted tire, whose near side is less foreshortened."""

import math

import numpy as np

from linesvc.vision.compiled import kernel
from linesvc.vision.marks.arrays import Floats
from linesvc.vision.marks.least_squares import normal_equations, solve
from linesvc.vision.marks.outline import EDGE_COUNTS, Outline, nearest_edge
from linesvc.vision.marks.view import View

_SHEAR_PER_TILT = 0.06  # Its deviation, for a camera about three tire diameters away.
_EDGE_ERROR_PX = 0.8  # Generous, since neighboring edge points share their errors.
_BANDS = (4.0, 3.0, 2.0, 1.4, 1.0)


def local_view(points: Floats, outline: Outline, view: View, band_px: float) -> View:
    """The view, of the same area per pixel, in which the edge follows the outline best."""
    firmness = (_EDGE_ERROR_PX / (_SHEAR_PER_TILT * view.tilt)) ** 2
    plus, cross = _shear(points, EDGE_COUNTS[outline.shape], outline.pose(), band_px, firmness)
    return view.sheared(np.array([[1 + plus, cross], [cross, 1 - plus]]))


@kernel
def _shear(
    points: Floats, edges: int, pose: Floats, band_px: float, firmness: float
) -> tuple[float, float]:
    rows = np.empty((len(points), 8))
    plus = cross = 0.0
    for widths in _BANDS:
        cos, sin = math.cos(pose[3]), math.sin(pose[3])
        for i in range(len(points)):
            u, v = points[i, 0] - pose[0], points[i, 1] - pose[1]
            x, y = u + plus * u + cross * v, v - plus * v + cross * u
            off, normal_x, normal_y = nearest_edge(edges, x, y, pose[2], pose[3], cos, sin)
            on_hole = x * normal_x + y * normal_y < 0
            facing = normal_x * points[i, 2] + normal_y * points[i, 3] > 0.93
            rows[i, 0], rows[i, 1], rows[i, 2] = normal_x, normal_y, not on_hole
            rows[i, 3] = -1.0 if on_hole else x * normal_y - y * normal_x
            rows[i, 4], rows[i, 5] = normal_y * y - normal_x * x, -normal_x * y - normal_y * x
            rows[i, 6] = off
            rows[i, 7] = facing * max(1 - (off / (widths * band_px)) ** 2, 0.0) ** 2
        system = normal_equations(rows, len(points))
        for k in range(6):
            system[k, k] += 0.5 if k < 4 else firmness
        system[4, 6] -= firmness * plus
        system[5, 6] -= firmness * cross
        solve(system)
        for k in range(4):
            pose[k] += system[k, 6]
        plus, cross = plus + system[4, 6], cross + system[5, 6]
    return plus, cross
