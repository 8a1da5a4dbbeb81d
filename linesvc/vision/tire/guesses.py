"""Outlines worth a closer look: through three edge points, or concentric with a known one."""

import math

import numpy as np
from numpy.typing import NDArray

from linesvc.vision.compiled import fast_kernel
from linesvc.vision.tire.edges import rough_support, sureness
from linesvc.vision.tire.outline import Numbers, Outline, add_equation, directions, solve
from linesvc.vision.tire.thumbnail import Plane

MIN_RADIUS = 9.0
MAX_STRETCH = 0.25  # Half the difference of the semi-axes over their mean: 53 degrees off axis.
BORE_RATIOS = (0.36, 0.88)

_SLANT_DIRECTIONS = directions(36)
_SLANT_COSINES = np.arange(0.72, 1.01, 0.035)
_SECTORS = 12
_SECTOR_SIZE = 1024
_TRIES_A_GUESS = 20
_LEAST_SLOPE = 0.018
_LEAST_ROUGH_SUPPORT = 0.13


@fast_kernel
def edge_points(slope: Plane) -> tuple[Plane, NDArray[np.int64]]:
    """Points (x, y, nx, ny) on smooth edges, sorted into sectors by direction, and their counts.

    Drawing evenly from the sectors keeps rollers, whose edges all run one way, from taking over.
    A stronger edge is entered more often.
    """
    points = np.empty((_SECTORS, _SECTOR_SIZE, 4), np.float32)
    counts = np.zeros(_SECTORS, np.int64)
    for y in range(3, slope.shape[0] - 3):
        for x in range(
            3 + 2 * y % 5, slope.shape[1] - 3, 5
        ):  # Every fifth pixel, by knight's moves.
            gx, gy = slope[y, x, 0], slope[y, x, 1]
            power = gx * gx + gy * gy
            if power < _LEAST_SLOPE**2:
                continue
            size = math.sqrt(power)
            nx, ny = gx / size, gy / size
            dx, dy = round(nx), round(ny)
            ahead = slope[y + dy, x + dx, 0] * nx + slope[y + dy, x + dx, 1] * ny
            behind = slope[y - dy, x - dx, 0] * nx + slope[y - dy, x - dx, 1] * ny
            if size <= max(ahead, behind):
                continue
            dx, dy = round(-3 * ny), round(3 * nx)
            for side in (-1, 1):
                sx, sy = (
                    slope[y + side * dy, x + side * dx, 0],
                    slope[y + side * dy, x + side * dx, 1],
                )
                if sx * nx + sy * ny < max(0.4 * size, 2.5 * abs(sx * ny - sy * nx)):
                    break
                gx, gy = gx + sx, gy + sy
            else:
                shift = 0.5 * (ahead - behind) / (2 * size - ahead - behind)
                cosine = (gx if gy > 0 else -gx) / math.hypot(gx, gy)
                sector = int(math.acos(0.9999 * cosine) * (_SECTORS / math.pi))
                for _ in range(1 + int(4 * sureness(size) ** 2)):
                    point = points[sector, counts[sector] % _SECTOR_SIZE]
                    point[0], point[1] = x + shift * nx, y + shift * ny
                    point[2], point[3] = cosine, math.sqrt(max(1 - cosine * cosine, 0.0))
                    counts[sector] += 1
    for sector in range(_SECTORS):
        counts[sector] = min(counts[sector], _SECTOR_SIZE)
    return points, counts


@fast_kernel
def through_points(
    slope: Plane, points: Plane, counts: NDArray[np.int64], seed: int, most: int
) -> tuple[Numbers, Numbers]:
    """Outlines (n, 5) that touch three edge points drawn by lot, and their rough support."""
    outlines, supports = np.empty((most, 5)), np.empty(most)
    drawn, system = np.empty((3, 4)), np.empty((5, 6))
    found, state = 0, seed + 1
    for _ in range(_TRIES_A_GUESS * most):
        sector = 0
        for i in range(3):
            state = state * 48271 % 2147483647  # Its own generator: the same picture, same answer.
            sector = (sector + (2 + state % 4 if i else state)) % _SECTORS
            if counts[sector] == 0:
                break
            index = (state >> 8 & 0xFFFF) * counts[sector] >> 16
            for j in range(4):
                drawn[i, j] = points[sector, index, j]
            if (i and not _face_alike(drawn, 0, i)) or (i == 2 and not _face_alike(drawn, 1, 2)):
                break
        else:
            outline = outlines[found]
            _touch(drawn, system, outline)
            if is_plausible(slope, outline):
                supports[found] = rough_support(slope, outline)
                found += 1
                if found == most:
                    break
    return outlines[:found], supports[:found]


@fast_kernel
def around(
    slope: Plane, known: Outline, smallest: float, largest: float
) -> tuple[Numbers, Numbers]:
    """The best outline of each size that is concentric with a known one, and its rough support.

    Perspective shifts the centers of a slanted tire's circles along the minor axis.
    """
    radius, stretch = known[2], math.hypot(known[3], known[4])
    angle = 0.5 * math.atan2(known[4], known[3])
    slant = math.sqrt(4 * stretch * radius) / (radius + stretch)
    largest = min(largest, 0.7 * max(slope.shape[0], slope.shape[1]))
    sizes = np.arange(max(smallest, MIN_RADIUS), largest, 1.0)
    outlines, supports = np.zeros((len(sizes), 5)), np.zeros(len(sizes))
    outline = np.empty(5)
    for i, size in enumerate(sizes):
        steps = min(int(0.1 * slant * max(size, radius) / 2), 3)
        for step in range(-steps, steps + 1):
            outline[0] = known[0] - 2 * step * math.sin(angle)
            outline[1] = known[1] + 2 * step * math.cos(angle)
            for j in range(2, 5):
                outline[j] = known[j] * size / radius
            support = rough_support(slope, outline) * (1 - 0.02 * abs(step))
            if support >= supports[i]:
                supports[i] = support
                for j in range(5):
                    outlines[i, j] = outline[j]
    return outlines, supports


@fast_kernel
def faces_within(slope: Plane, silhouette: Outline) -> tuple[Numbers, Numbers]:
    """The sidewalls that a slanted tire with this silhouette could have, and their rough support.

    Each is as wide as the silhouette and touches it at one end; the rest is tread.
    """
    outlines = np.empty((len(_SLANT_DIRECTIONS) * len(_SLANT_COSINES), 5))
    supports = np.empty(len(outlines))
    x, y, r, a, b = silhouette[0], silhouette[1], silhouette[2], silhouette[3], silhouette[4]
    for i in range(len(outlines)):
        ux, uy = _SLANT_DIRECTIONS[i // len(_SLANT_COSINES)]
        cos2, sin2 = ux * ux - uy * uy, 2 * ux * uy
        length, major = r + a * cos2 + b * sin2, r - a * cos2 - b * sin2
        minor = major * _SLANT_COSINES[i % len(_SLANT_COSINES)]
        face = outlines[i]
        face[0], face[1] = x + (length - minor) * ux, y + (length - minor) * uy
        face[2], stretch = (major + minor) / 2, (major - minor) / 2
        face[3], face[4] = -stretch * cos2, -stretch * sin2
        supports[i] = rough_support(slope, face) if length > minor + 2 else 0.0
    return outlines, supports


@fast_kernel
def best_distinct(
    guesses: Numbers, supports: Numbers, known: Numbers, count: int
) -> NDArray[np.int64]:
    """The indices of the best guesses that differ from each other and from the known outlines."""
    chosen = np.empty(count, np.int64)
    for i in range(len(guesses)):
        for j in range(len(known)):
            if _distance(guesses[i], known[j]) < 2.0:
                supports[i] = 0.0
    for taken in range(count):
        best, best_support = -1, _LEAST_ROUGH_SUPPORT
        for i in range(len(guesses)):
            if supports[i] > best_support:
                best, best_support = i, supports[i]
        if best < 0:
            return chosen[:taken]
        chosen[taken] = best
        for i in range(len(guesses)):
            if _distance(guesses[i], guesses[best]) < 2.5:
                supports[i] = 0.0
    return chosen


@fast_kernel
def _distance(one: Outline, other: Outline) -> float:
    """About the farthest that two outlines get apart."""
    shift = math.sqrt((one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2)
    stretch = math.sqrt((one[3] - other[3]) ** 2 + (one[4] - other[4]) ** 2)
    return max(shift, stretch) + math.fabs(one[2] - other[2])


@fast_kernel
def is_plausible(slope: Plane, outline: Outline) -> bool:
    return bool(
        MIN_RADIUS < outline[2] < 0.7 * max(slope.shape[0], slope.shape[1])
        and math.hypot(outline[3], outline[4]) < MAX_STRETCH * outline[2]
    )


@fast_kernel
def _face_alike(drawn: Numbers, i: int, j: int) -> bool:
    """On a circle two normals meet their chord at equal angles; on an ellipse, nearly so."""
    chord = complex(drawn[j, 0] - drawn[i, 0], drawn[i, 1] - drawn[j, 1])
    turn = complex(drawn[i, 2], drawn[i, 3]) * complex(drawn[j, 2], drawn[j, 3]) * chord * chord
    return abs(turn.imag) < 0.55 * abs(turn.real)


@fast_kernel
def _touch(drawn: Numbers, system: Numbers, outline: Outline) -> None:
    """Fit an outline to three points and their normals."""
    mean_x = (drawn[0, 0] + drawn[1, 0] + drawn[2, 0]) / 3
    mean_y = (drawn[0, 1] + drawn[1, 1] + drawn[2, 1]) / 3
    system[:] = 0.0
    for i in range(3):
        x, y, nx, ny = drawn[i, 0], drawn[i, 1], drawn[i, 2], drawn[i, 3]
        if (x - mean_x) * nx + (y - mean_y) * ny < 0:
            nx, ny = -nx, -ny
        # To first order in a and b: the tangent's distance from the origin, and its derivative.
        cos2, sin2 = nx * nx - ny * ny, 2 * nx * ny
        add_equation(system, (nx, ny, 1.0, cos2, sin2), x * nx + y * ny, 1.0)
        add_equation(system, (-ny, nx, 0.0, -2 * sin2, 2 * cos2), y * nx - x * ny, 0.05)
    solve(system)
    for i in range(5):
        outline[i] = system[i, 5]
