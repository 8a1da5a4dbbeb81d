"""Small pictures of marks and clutter, with the truth about them known."""

from dataclasses import replace

import cv2
import numpy as np

from linesvc.domain.findings import Ellipse, Tire
from sim.render.stamp import paint_mark

MM_PER_PX = 0.4


def rubber(side_px, level=45):
    return np.full((side_px, side_px, 3), level, np.uint8)


def photographed(picture, blur_px=0.8, gain=1.0, noise=2.0, seed=0):
    blurred = cv2.GaussianBlur(picture.astype(float), (0, 0), blur_px)
    grain = np.random.default_rng(seed).normal(0, noise, picture.shape)
    return (blurred * gain + grain).round().clip(0, 255).astype(np.uint8)


def sharp_patch(mark, level=45, mm_per_px=MM_PER_PX, side_mm=19.2):
    picture = rubber(round(side_mm / mm_per_px), level)
    paint_mark(picture, mark, len(picture) / 2 - 0.2, len(picture) / 2 + 0.3, 1 / mm_per_px)
    return picture


def patch_of(mark, level=45, mm_per_px=MM_PER_PX, **camera):
    return photographed(sharp_patch(mark, level, mm_per_px), **camera)


def patch_with_gamma(mark, ink):
    """Ink and rubber mix as light, and only then are encoded."""
    inked = sharp_patch(replace(mark, ink=(255, 255, 255)), level=0) / 255
    light = cv2.GaussianBlur(inked * np.power(ink, 2.2) + (1 - inked) * 45**2.2, (0, 0), 0.8)
    return photographed(light ** (1 / 2.2), blur_px=0.1)


class Sidewall:
    """A small tire of 240 mm. Places are in millimeters from a spot in the middle of its wall."""

    def __init__(self, mm_per_px=MM_PER_PX, level=45, squash=1.0):
        side_px = round(250 / mm_per_px)
        middle = side_px // 2
        outer, bore = (
            Ellipse(middle, middle, mm / mm_per_px, squash * mm / mm_per_px, 0) for mm in (120, 30)
        )
        self.tire = Tire(outer, bore, False, mm_per_px, 240)
        self.sharp = rubber(side_px, 235)
        self._px_per_mm = np.diag([1, squash]) / mm_per_px
        for edge, gray in ((outer, level), (bore, 235)):
            axes = (round(edge.semi_major_px), round(edge.semi_minor_px))
            cv2.ellipse(self.sharp, (middle, middle), axes, 0, 0, 360, (gray,) * 3, cv2.FILLED)

    def at(self, x_mm=0.0, y_mm=0.0):
        x, y = self._px_per_mm @ (x_mm, y_mm - 75) + self.tire.outer.x
        return round(x), round(y)

    def stamp(self, mark, x_mm=0.0, y_mm=0.0):
        paint_mark(self.sharp, mark, *self.at(x_mm, y_mm), self._px_per_mm)
        return self

    def picture(self, **camera):
        return photographed(self.sharp, **camera)
