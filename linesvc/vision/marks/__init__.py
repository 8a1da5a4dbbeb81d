"""Finds the ink on a sidewall, and grades what is a mark against the recipe's stamps.

`ink` maps where ink is, and `find` accounts for each of its `pieces`: as the mold's own, as a
`label`, as a mark, or as other ink. At each place that could hold a mark, `tile` cuts the pixels
and unmixes ink from rubber, and `naming` says what it is. Then comes the `reading`: `outline` lays
the stamp on the ink's edge, `wear` takes out the shade, and `coverage` clusters the pixels.
`grade` applies the limits. `paper` is the published method, kept for comparison.
"""

from linesvc.vision.marks.find import find_ink, find_marks
from linesvc.vision.marks.window import cut_patch, explain, regrade

__all__ = ["cut_patch", "explain", "find_ink", "find_marks", "regrade"]
