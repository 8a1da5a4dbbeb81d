"""How the pictures of one tire are taken: one, or one under each of several lights."""

from dataclasses import dataclass

from linesvc.domain.phrases import say

BURST_LIGHTS = (3, 4)
"""Two lights show a slope in one direction only."""


@dataclass(frozen=True)
class Burst:
    """The shots come `gap_s` apart. One picture is the burst of one light.

    If `switched`, the PC chooses each shot's light. Otherwise the controller steps to its next
    light at each exposure.
    """

    lights: int = 1
    gap_s: float = 0.0
    switched: bool = False

    @property
    def length_s(self) -> float:
        """From the first shot to the last."""
        return (self.lights - 1) * self.gap_s


def light_name(index: int) -> str:
    """People count the lights from 1, in the order of their shots."""
    return say("light {number}", number=index + 1)


def describe_lights(count: int) -> str:
    return "one light" if count == 1 else f"{count} lights"
