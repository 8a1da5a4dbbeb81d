"""Where a point of a tire falls in the picture of a pinhole camera."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Ellipse
from sim.render.paint import Field, Points, turn
from sim.render.scene import Camera

USUAL_WIDTH_MM = 205.0


@dataclass(frozen=True)
class View:
    """Points are in millimeters from the tire's axis; depth counts down from the upper sidewall."""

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
        """The scale at the middle of the upper sidewall."""
        return self.camera.mm_per_px * float(self._homography()[2, 2]) / self.camera.distance_mm

    def project(self, points_mm: Points, depth_mm: float = 0.0) -> Points:
        homography = self._homography(depth_mm)
        projected = points_mm @ homography[:, :2].T + homography[:, 2]
        return np.asarray(projected[..., :2] / projected[..., 2:])

    def circle(self, radius_mm: float, depth_mm: float = 0.0) -> Points:
        angles = np.linspace(0, math.tau, 360, endpoint=False)
        return self.project(radius_mm * np.column_stack([np.cos(angles), np.sin(angles)]), depth_mm)

    def ellipse(self, radius_mm: float) -> Ellipse:
        (x, y), (minor, major), angle = cv2.fitEllipse(self.circle(radius_mm).astype(np.float32))
        return Ellipse(x, y, major / 2, minor / 2, (angle + 90) % 180)

    def radius_mm(self, across: float) -> float:
        return self.bore_mm + across * (self.outer_mm - self.bore_mm)

    def spot(self, bearing_deg: float, across: float) -> tuple[Points, Points]:
        """A place on the sidewall, and the pixels per millimeter there (x clockwise, y inward)."""
        axes = turn(bearing_deg + 90)
        point_mm = -axes[:, 1] * self.radius_mm(across)
        at_px = self.project(point_mm)
        return at_px, (self.project(point_mm + axes.T) - at_px).T

    def polar(self, rows: slice, columns: slice) -> tuple[Field, Field]:
        """The radius (mm) and bearing (radians) on the upper sidewall of each pixel of a box."""
        x = np.arange(columns.start, columns.stop, dtype=np.float32)
        y = np.arange(rows.start, rows.stop, dtype=np.float32)[:, None]
        inverse = np.linalg.inv(self._homography()).astype(np.float32)
        u, v, w = (a * x + (b * y + c) for a, b, c in inverse)
        radius, bearing = cv2.cartToPolar(u, v)
        radius /= w
        return np.asarray(radius, np.float32), np.asarray(bearing, np.float32)

    def _homography(self, depth_mm: float = 0.0) -> Points:
        camera = self.camera
        hinge = turn(camera.tilt_toward_deg)[:, 1] * math.radians(camera.tilt_deg)
        rotation = np.asarray(cv2.Rodrigues(np.append(hinge, 0.0))[0], float)
        origin = np.array([*self.offset_mm, depth_mm + USUAL_WIDTH_MM - self.size.width_mm])
        position = rotation @ origin + (0, 0, camera.distance_mm)
        focal_px = camera.distance_mm / camera.mm_per_px
        lens = np.diag([focal_px, focal_px, 1.0])
        lens[:2, 2] = (camera.width_px - 1) / 2, (camera.height_px - 1) / 2
        return np.asarray(lens @ np.column_stack([rotation[:, :2], position]))
