"""Tells marks from the other ink and shine on a sidewall."""

from dataclasses import replace

import numpy as np

from linesvc.recipe import UNKNOWN_COLOR, Shape
from linesvc.vision.marks.reading import Reading


def is_ink(reading):
    return reading.contrast > 0.12 and reading.share > 0.02


def why_not_a_mark(reading: Reading) -> str | None:
    """What speaks against a reading, or None if it is a mark."""
    if reading.share < (0.35 if reading.neutral else 0.2) or reading.contrast < 0.2:
        return "speck"
    if reading.scale > 1.5:
        return "too large"
    if (
        reading.fit.support < (0.6 if reading.neutral else 0.3)
        or reading.fit.stray_px > 0.3 * reading.fit.outer_px
    ):
        return "shapeless"
    return None
