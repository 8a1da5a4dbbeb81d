"""A test picture, and what is measured on it."""

from dataclasses import dataclass

from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.findings import Light, Shot, Tire
from linesvc.domain.frame import Frame, Pixels
from linesvc.vision.burst import develop
from linesvc.vision.light import measure_light


@dataclass(frozen=True)
class Photo:
    """`exposed_s` has the time of each shot. The last took `transfer_s` to arrive."""

    frame: Frame
    exposed_s: tuple[float, ...]
    transfer_s: float

    @classmethod
    def just_taken(cls, frame: Frame, exposed_s: tuple[float, ...]) -> "Photo":
        return cls(frame, exposed_s, clock.now_s() - exposed_s[-1])

    @property
    def length_s(self) -> float:
        return self.exposed_s[-1] - self.exposed_s[0]


@dataclass(frozen=True)
class Measured:
    """A photo in color, with its tire and its light.

    In a burst the tire moves by `travel_px`, as x + iy, from the first of the `shots` to the last.
    """

    photo: Photo
    rgb: Pixels
    tire: Tire | None
    light: Light
    shots: tuple[Shot, ...]
    travel_px: complex

    @classmethod
    def of(cls, photo: Photo, config: StationConfig) -> "Measured":
        developed = develop(photo.frame)
        rgb, tire = developed.rgb, developed.tire(config.recipe)
        travel_px = complex(*developed.travels_px[-1]) if developed.travels_px else 0j
        return cls(photo, rgb, tire, measure_light(rgb, tire), developed.shots, travel_px)


def largest_radius_px(config: StationConfig, tire: Tire) -> float:
    """That of the line's largest tire, if it lay where this one does. A wide one looks larger."""
    return tire.outer.semi_major_px * max(config.recipe.max_tire_mm / tire.diameter_mm, 1)
