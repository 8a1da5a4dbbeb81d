"""Finds the marks on a sidewall and grades them against the recipe's stamps.

`locate` proposes places. In each, `reading` separates an ink (`segment`), fits the stamps to its
edge (`recognize`) and measures what is missing (`coverage`). `clutter` drops what is not a mark,
and `grade` applies the limits. `paper` is the published method, kept for comparison.
"""

from linesvc.vision.marks.find import cut_patch, find_marks, regrade, warm_up
from linesvc.vision.marks.panel import explain

__all__ = ["cut_patch", "explain", "find_marks", "regrade", "warm_up"]
