"""Finds the marks on a sidewall and grades them against the recipe's stamps.

`candidates` proposes places, and `blob_judge` picks some. At each, `reading` unmixes an ink from
the rubber (`ink`) and fits the stamps to its edge (`recognize`). `reading_judge` drops what is not
a mark. Of the rest, `reading` places the edge (`edge_spread`), takes out the shade (`relief`) and
clusters the pixels (`coverage`), and `grade` applies the limits. `paper` is the published method,
kept for comparison.
"""

from linesvc.vision.marks.find import cut_patch, explain, find_marks, regrade, warm_up

__all__ = ["cut_patch", "explain", "find_marks", "regrade", "warm_up"]
