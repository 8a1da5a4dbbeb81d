"""How doubtful a verdict is, which decides what a reviewer sees first."""

from collections.abc import Iterator
from typing import NamedTuple

from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Record, Verdict
from linesvc.domain.wording import describe_mark, name_of

_CLEAR_SCORE_GAP = 2.0  # From one margin of the SVMs to the other.
_NEAR = 0.5


class Doubt(NamedTuple):
    """`margin` is 0 on a limit, and 1 as far from it as a flawless tire. `words` may be empty."""

    margin: float
    words: str = ""


def doubt_of(record: Record, recipe: Recipe) -> Doubt:
    """The closest call. An uninspected tire comes last: it has no verdict to doubt."""
    if record.judgment.verdict is Verdict.UNINSPECTED:
        return Doubt(2)
    # Of two clear cases, the rejected one is the likelier to be wrong.
    clear = Doubt(_NEAR if record.judgment.verdict is Verdict.REJECT else 1)
    closest = min((clear, *_close_calls(record, recipe)), key=lambda doubt: doubt.margin)
    return closest if closest.margin < _NEAR else Doubt(closest.margin)


def _close_calls(record: Record, recipe: Recipe) -> Iterator[Doubt]:
    if not (findings := record.findings):
        return
    for mark in findings.marks:
        limit, faded = recipe.qualified_above(mark.shape), recipe.marks.min_contrast
        yield Doubt(
            abs(mark.completeness - limit) / (100 - limit),
            f"The {describe_mark(mark)} is near its limit of {limit:g}%.",
        )
        yield Doubt(
            abs(mark.contrast - faded) / (1 - faded),
            f"The {name_of(mark)}'s contrast, {mark.contrast:.2f}, is near its limit.",
        )
    if surface := findings.surface:
        if record.surface_state is SurfaceState.DEFECT and record.judgment.verdict is Verdict.PASS:
            yield Doubt(-1, "It passed with a defect, since the surface check was not enforced.")
        if surface.new_mold:
            yield Doubt(0.9 * _NEAR, "The surface model does not know this mold.")
        yield Doubt(
            abs(surface.score - surface.threshold) / _CLEAR_SCORE_GAP,
            f"The surface scores {surface.score:.2f}, near its limit of {surface.threshold:.2f}.",
        )
