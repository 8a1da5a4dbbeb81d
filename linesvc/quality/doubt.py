"""How doubtful a verdict is, which decides what a reviewer sees first."""

from collections.abc import Iterator
from typing import NamedTuple

from linesvc.domain.phrases import say
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceState
from linesvc.domain.values import Record, Verdict
from linesvc.domain.wording import describe_mark, name_of

_CLEAR_SCORE_GAP = 1.2  # About what good tires stay under their threshold.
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
            say(
                "The {mark} is near its limit of {limit:g}%.", mark=describe_mark(mark), limit=limit
            ),
        )
        yield Doubt(
            abs(mark.contrast - faded) / (1 - faded),
            say(
                "The {mark}'s contrast, {contrast:.2f}, is near its limit.",
                mark=name_of(mark),
                contrast=mark.contrast,
            ),
        )
    if surface := findings.surface:
        if record.surface_state is SurfaceState.DEFECT and record.judgment.verdict is Verdict.PASS:
            yield Doubt(
                -1, say("It passed with a defect, since the surface check was not enforced.")
            )
        if surface.new_mold:
            yield Doubt(0.9 * _NEAR, say("The surface model does not know this mold."))
        yield Doubt(
            abs(surface.score - surface.threshold) / _CLEAR_SCORE_GAP,
            say(
                "The surface scores {score:.2f}, near its limit of {limit:.2f}.",
                score=surface.score,
                limit=surface.threshold,
            ),
        )
