"""Lights that differ as real ones do. Their register maps are invented, and match no product."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_FULL_MAP = {"mode": 0, "intensity": 1, "pulse": 2, "fire": 4}
_REGISTERS_A_CHANNEL = 8


@dataclass(frozen=True)
class LightModel:
    """`places` are the keys of `[strobe.registers]` that fit it; with none it has no controller.

    A `silent` one ignores what it lacks, instead of refusing it. With several lights, each has a
    channel of its own places, unless they are fired `by_number` or the controller `steps`.
    """

    about: str
    places: Mapping[str, int] = field(default_factory=_FULL_MAP.copy)
    functions: tuple[int, ...] = (3, 6, 16, 43)
    silent: bool = False
    rtu: bool = False
    echoes: bool = False
    always_on: bool = False
    by_number: bool = False

    @property
    def steps(self) -> bool:
        """Whether it goes on to its next light at each exposure, since nothing can choose one."""
        return self.places.keys() <= {"intensity"}

    def channels(self, lights: int) -> list[dict[str, int]]:
        """The tables of `strobe.channels` that fit it."""
        if lights == 1 or self.steps:
            return []
        if self.by_number:
            return [{"fire_value": light + 1} for light in range(lights)]
        stride = 1 if "fire_coil" in self.places else _REGISTERS_A_CHANNEL
        return [
            {key: address + light * stride for key, address in self.places.items()}
            for light in range(lights)
        ]


LIGHTS = {
    "standard": LightModel("A controller with mode, intensity, pulse and fire registers."),
    "coil": LightModel(
        "An I/O module, whose coil switches the light.", {"fire_coil": 16}, (1, 5, 15, 43)
    ),
    "armed": LightModel(
        "Has no fire register; the camera fires the channel that is armed.",
        {"mode": 0, "intensity": 1, "pulse": 2},
    ),
    "by-number": LightModel("Its one fire register takes the number of a light.", by_number=True),
    "dimmer": LightModel("Takes only an intensity; the camera fires it.", {"intensity": 3}),
    "wired": LightModel("Wired to the camera's output, with no controller.", {}),
    "always-on": LightModel("Always on, with no controller.", {}, always_on=True),
    "function-6": LightModel("Writes one register at a time.", functions=(3, 6, 43)),
    "function-16": LightModel("Has no function 6.", functions=(3, 16, 43)),
    "silent": LightModel("Ignores the functions that it lacks.", functions=(3, 16), silent=True),
    "serial-server": LightModel("Behind a serial server that passes RTU frames.", rtu=True),
    "echo": LightModel("The same, with an adapter that echoes requests.", rtu=True, echoes=True),
}
