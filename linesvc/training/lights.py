"""All the tires of one model must have been taken under the same lights, in the same order."""

import statistics
from collections.abc import Sequence

import numpy as np

from linesvc.domain.errors import InputError
from linesvc.training.good_tires import KeptTire
from linesvc.vision.burst.lamps import has_moved


def usual_lights_deg(tires: Sequence[KeptTire]) -> tuple[float, ...]:
    """The bearing of each shot's light, or none for single pictures."""
    count = statistics.mode(len(tire.facts.lights_deg) for tire in tires)
    bearings = [tire.facts.lights_deg for tire in tires if len(tire.facts.lights_deg) == count]
    mean = np.exp(1j * np.radians(bearings)).mean(axis=0)
    usual = tuple((np.angle(mean, deg=True) % 360).round(1).tolist())
    require_lights(tires, usual, "most tires")
    return usual


def require_lights(tires: Sequence[KeptTire], usual_deg: Sequence[float], whose: str) -> None:
    for tire in tires:
        own_deg = tire.facts.lights_deg
        if len(own_deg) != len(usual_deg):
            raise InputError(
                f"{tire.name}: it was taken in {len(own_deg) or 1} picture(s), and {whose} in "
                f"{len(usual_deg) or 1}. One model serves one set of lights"
            )
        for number, pair in enumerate(zip(own_deg, usual_deg, strict=True), 1):
            if has_moved(*pair):
                raise InputError(
                    f"{tire.name}: picture {number} is lit from another side than with {whose}. "
                    "Leave out the tires that were taken while lights were swapped"
                )
