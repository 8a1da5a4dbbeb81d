"""Lights that differ as real ones do. Their register maps are invented, and match no product."""

from collections.abc import Mapping
from dataclasses import dataclass, field

_FULL_MAP = {"mode": 0, "intensity": 1, "pulse": 2, "fire": 4}


@dataclass(frozen=True)
class LightModel:
    """`places` are the keys of `[strobe.registers]` that fit it; with none it has no controller.

    A `silent` one ignores what it lacks, instead of refusing it.
    """

    about: str
    places: Mapping[str, int] = field(default_factory=_FULL_MAP.copy)
    functions: tuple[int, ...] = (3, 6, 16, 43)
    silent: bool = False
    rtu: bool = False
    echoes: bool = False
    always_on: bool = False


LIGHTS = {
    "standard": LightModel("A controller with mode, intensity, pulse and fire registers."),
    "coil": LightModel(
        "An I/O module, whose coil switches the light.", {"fire_coil": 16}, (1, 5, 15, 43)
    ),
    "dimmer": LightModel("Takes only an intensity; the camera fires it.", {"intensity": 3}),
    "wired": LightModel("Wired to the camera's output, with no controller.", {}),
    "always-on": LightModel("Always on, with no controller.", {}, always_on=True),
    "function-6": LightModel("Writes one register at a time.", functions=(3, 6, 43)),
    "function-16": LightModel("Has no function 6.", functions=(3, 16, 43)),
    "silent": LightModel("Ignores the functions that it lacks.", functions=(3, 16), silent=True),
    "serial-server": LightModel("Behind a serial server that passes RTU frames.", rtu=True),
    "echo": LightModel("The same, with an adapter that echoes requests.", rtu=True, echoes=True),
}
