"""One tire under several bar lights, fired in turn while it moves."""

from collections.abc import Sequence
from dataclasses import replace

from linesvc.domain.frame import Frame
from sim.render.picture import Truth, render
from sim.render.scene import Lamp, Scene

# They stand 900 mm from the camera's axis, and 750 mm above the sidewall.
_ELEVATION_DEG = 40.0
_DISTANCE_MM = 1170.0
_SIZE_DEG = 12.0
_EXPOSURE = 0.85  # White ink on the side that is near a bar is far brighter than in the middle.


def bars(count: int) -> tuple[Lamp, ...]:
    """Evenly around the tire, the first to the right."""
    return tuple(
        Lamp(360 * n / count, _ELEVATION_DEG, _EXPOSURE, _SIZE_DEG, _DISTANCE_MM)
        for n in range(count)
    )


def shot_of(scene: Scene, bar: Lamp, travel_mm: float) -> Scene:
    """The same tire, so much farther along the conveyor, under this bar alone."""
    x_mm, y_mm = scene.offset_mm
    return replace(scene, lamps=(bar,), offset_mm=(x_mm + travel_mm, y_mm))


def render_burst(
    scene: Scene, lamps: Sequence[Lamp], travels_mm: Sequence[float]
) -> tuple[Frame, Truth]:
    """The truth is that of the first shot."""
    shots = [render(shot_of(scene, *each)) for each in zip(lamps, travels_mm, strict=True)]
    (first, truth), *later = shots
    return replace(first, later=tuple(frame.pixels for frame, _ in later)), truth
