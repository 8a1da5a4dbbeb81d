"""What the MES orders for a tire, and the ways in which the tire can clearly differ from it."""

from dataclasses import replace

import numpy as np

from linesvc.domain.expectation import Expectation, ExpectedMark
from linesvc.domain.values import Reason
from sim.render.impressions import COLORS, good_impression
from sim.render.scene import Damage, PlacedMark, Scene
from sim.render.stamp import SHAPES

DEFECTS = (
    Reason.MARK_MISSING,
    Reason.MARK_EXTRA,
    Reason.MARK_WRONG_COLOR,
    Reason.MARK_WRONG_SHAPE,
    Reason.MARK_INCOMPLETE,
    Reason.MARK_WRONG_ANGLE,
    Reason.SURFACE_DEFECT,
)
# Paper is no fault of the tire, and under the line's diffuse light the other two hardly show.
_DAMAGE = [kind for kind in Damage if kind not in (Damage.PAPER, Damage.BLISTER, Damage.BARE_SPOT)]


def expectation_of(scene: Scene) -> Expectation:
    """The order that this scene's tire fulfills."""
    size = scene.size
    marks = tuple(ExpectedMark(m.impression.color, m.impression.shape) for m in scene.marks)
    angle_deg = round(_angle_deg(*scene.marks[:2]), 1) if len(marks) > 1 else None
    code = f"SIM-{size.width_mm:.0f}-{size.outer_diameter_mm:.0f}R{size.rim_diameter_mm / 25.4:.0f}"
    return Expectation(code, marks, size, angle_deg, simulated=True)


def spoiled(scene: Scene, defect: Reason, rng: np.random.Generator) -> Scene:
    """A scene with two marks, given one of `DEFECTS`."""
    first, second = scene.marks
    impression = second.impression
    match defect:
        case Reason.SURFACE_DEFECT:
            if rng.random() < 0.5:
                return replace(scene, cracks=1)
            return replace(scene, damage=_DAMAGE[rng.integers(len(_DAMAGE))])
        case Reason.MARK_MISSING:
            return replace(scene, marks=(first,))
        case Reason.MARK_EXTRA:
            extra = PlacedMark(good_impression(rng), (first.bearing_deg - 60) % 360, 0.5)
            return replace(scene, marks=(first, second, extra))
        case Reason.MARK_WRONG_ANGLE:
            angle_deg = _angle_deg(first, second)
            angle_deg += rng.uniform(35, 60) * (1 if angle_deg < 90 else -1)
            second = replace(second, bearing_deg=(first.bearing_deg + angle_deg) % 360)
        case Reason.MARK_WRONG_COLOR:
            colors = [color for color in COLORS if color != impression.color]
            impression = replace(impression, color=colors[rng.integers(len(colors))])
        case Reason.MARK_WRONG_SHAPE:
            shapes = [shape for shape in SHAPES if shape != impression.shape]
            impression = replace(impression, shape=shapes[rng.integers(len(shapes))])
        case Reason.MARK_INCOMPLETE:
            impression = replace(impression, inked=rng.uniform(62, 78))
        case _:
            raise ValueError(f"cannot render {defect}")
    return replace(scene, marks=(first, replace(second, impression=impression)))


def _angle_deg(first: PlacedMark, second: PlacedMark) -> float:
    return abs((second.bearing_deg - first.bearing_deg + 180) % 360 - 180)
