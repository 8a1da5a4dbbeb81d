"""Where a point of a tire falls in the picture of a pinhole camera."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse
from sim.render.paint import Field, Points, turn
from sim.render.scene import Camera

USUAL_WIDTH_MM = 205.0
BULGE = 0.14
"""How far the sidewall's crest stands above bead and shoulder, as a share of its width."""

_GRID_PX = 8
_UNIT_CIRCLE = np.exp(1j * np.radians(np.arange(360.0)))[:, None].view(float)


@dataclass(frozen=True)
class View:
    """Points are in millimeters from the tire's axis; depth counts down from the upper bead."""

    camera: Camera
    size: TireSize
    offset_mm: tuple[float, float]

    @property
    def outer_mm(self) -> float:
        return self.size.outer_diameter_mm / 2

    @property
    def bore_mm(self) -> float:
        return self.size.rim_diameter_mm / 2

    @property
    def mm_per_px(self) -> float:
        """The scale at the upper bead and shoulder."""
        return self.camera.mm_per_px * float(self._homography()[2, 2]) / self.camera.distance_mm

    def project(self, points_mm: Points, depth_mm: float = 0.0) -> Points:
        homography = self._homography(depth_mm)
        projected = points_mm @ homography[:, :2].T + homography[:, 2]
        flat = projected[..., :2] / projected[..., 2:]
        return np.stack(self._bent(flat[..., 0], flat[..., 1], 1), axis=-1)

    def circle(self, radius_mm: float, depth_mm: float = 0.0) -> Points:
        return self.project(radius_mm * _UNIT_CIRCLE, depth_mm)

    def ellipse(self, radius_mm: float) -> Ellipse:
        (x, y), (minor, major), angle = cv2.fitEllipse(self.circle(radius_mm).astype(np.float32))
        return Ellipse(x, y, major / 2, minor / 2, (angle + 90) % 180)

    def radius_mm(self, across: float) -> float:
        return self.bore_mm + across * (self.outer_mm - self.bore_mm)

    def spot(self, bearing_deg: float, across: float) -> tuple[Points, Points]:
        """A place on the sidewall, and the pixels per millimeter there (x clockwise, y inward)."""
        axes = turn(bearing_deg + 90)
        point_mm = -axes[:, 1] * self.radius_mm(across)
        depth_mm = -BULGE * (self.outer_mm - self.bore_mm) * 4 * across * (1 - across)
        at_px = self.project(point_mm, depth_mm)
        return at_px, (self.project(point_mm + axes.T, depth_mm) - at_px).T

    def polar(self, box: tuple[slice, slice], sag_mm: Points) -> tuple[Field, Field]:
        """The radius (mm) and bearing (radians) at which each pixel's ray meets the sidewall.

        `sag_mm` (x and y, harmonics) moves the crest sideways, since no two tires lie alike.
        """
        rows, columns = ((each.stop - each.start) // _GRID_PX + 3 for each in box)
        x = box[1].start + (np.arange(columns) - 0.5) * _GRID_PX - 0.5
        y = box[0].start + (np.arange(rows)[:, None] - 0.5) * _GRID_PX - 0.5
        x, y = self._bent(x, y, -1)

        def on_plane(depth_mm: float) -> Points:
            u, v, w = (a * x + b * y + c for a, b, c in np.linalg.inv(self._homography(depth_mm)))
            return np.array([u / w, v / w])

        span_mm, flat = self.outer_mm - self.bore_mm, on_plane(0)
        waves = np.arange(sag_mm.shape[1]) * np.arctan2(flat[1], flat[0])[..., None]
        sag = np.cos(waves + np.arange(sag_mm.shape[1])) @ sag_mm.T
        to_crest, point = on_plane(-BULGE * span_mm) - flat + sag.transpose(2, 0, 1), flat
        for _ in range(3):
            across = ((np.hypot(*point) - self.bore_mm) / span_mm).clip(-0.2, 1.2)
            point = flat + to_crest * (4 * across * (1 - across))
        size = (columns * _GRID_PX, rows * _GRID_PX)
        inside = tuple(np.s_[_GRID_PX : _GRID_PX + each.stop - each.start] for each in box)
        u, v = (cv2.resize(each.astype(np.float32), size)[inside] for each in point)
        radius, bearing = cv2.cartToPolar(u, v)
        return np.asarray(radius, np.float32), np.asarray(bearing, np.float32)

    def _bent(self, x: Points, y: Points, way: int) -> tuple[Points, Points]:
        """Through the lens's barrel distortion (1), or back (-1)."""
        camera = self.camera
        middle = complex(camera.width_px - 1, camera.height_px - 1) / 2
        given = x + 1j * y - middle
        bent = given
        for _ in range(1 if way > 0 else 4):
            bent = given * (1 - camera.barrel * abs(bent / middle) ** 2) ** way
        return bent.real + middle.real, bent.imag + middle.imag

    def _homography(self, depth_mm: float = 0.0) -> Points:
        x, y, z, origin = self._projection.T
        return np.array([x, y, origin + depth_mm * z]).T

    @cached_property
    def _projection(self) -> Points:
        """(3, 4)"""
        camera = self.camera
        hinge = turn(camera.tilt_toward_deg)[:, 1] * math.radians(camera.tilt_deg)
        rotation = np.asarray(cv2.Rodrigues(np.append(hinge, 0.0))[0], float)
        origin = np.array([*self.offset_mm, USUAL_WIDTH_MM - self.size.width_mm])
        position = rotation @ origin + (0, 0, camera.distance_mm)
        focal_px = camera.distance_mm / camera.mm_per_px
        lens = np.diag([focal_px, focal_px, 1.0])
        lens[:2, 2] = (camera.width_px - 1) / 2, (camera.height_px - 1) / 2
        return np.asarray(lens @ np.column_stack([rotation, position]))
