"""Tells marks from the other ink and shine on a sidewall."""

from dataclasses import replace

import numpy as np

from linesvc.recipe import UNKNOWN_COLOR, Shape
from linesvc.vision.marks.reading import Reading


def why_not_a_mark(reading: Reading) -> str | None:
    """What speaks against a reading, or None if it is a mark."""
    coverage, fit, stamp = reading.coverage, reading.fit, reading.stamp
    share = coverage.inked_px / stamp.area_px
    if share < (0.35 if reading.neutral else 0.2):
        return "speck"
    if reading.scale > 1.5:
        return "too large"
    if fit.support < 0.25:
        return "shapeless"
    return None
