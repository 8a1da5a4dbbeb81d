"""The simulated line's shots of a tire: one under its diffuse light, or one under each bar."""

from linesvc.domain.frame import Frame
from sim.belt import SPEED_MM_S
from sim.render.burst import bars, render_burst, shot_of
from sim.render.picture import Truth, render
from sim.render.presets import LINE_MOLDS
from sim.render.scene import Scene

GAP_S = 0.05
"""As a station's is by default."""

BACKGROUND_LEVEL = 0.3
"""What vision measures as the conveyor's level in the mean of the shots."""

_MOLDS_UNDER_BARS = 2  # Fewer, since a model must learn each from a dozen bursts.


def length_s(lights: int) -> float:
    return (lights - 1) * GAP_S


def travels_mm(lights: int) -> list[float]:
    """How far past the middle of the picture each shot has the tire."""
    return [SPEED_MM_S * (shot * GAP_S - length_s(lights) / 2) for shot in range(lights)]


def molds_under(lights: int) -> int:
    """How many of the line's molds make its tires."""
    return LINE_MOLDS if lights == 1 else _MOLDS_UNDER_BARS


def shots_of(scene: Scene, lights: int) -> list[Scene]:
    if lights == 1:
        return [scene]
    return [shot_of(scene, *each) for each in zip(bars(lights), travels_mm(lights), strict=True)]


def render_under(lights: int, scene: Scene) -> tuple[Frame, Truth]:
    return render(scene) if lights == 1 else render_burst(scene, bars(lights), travels_mm(lights))
