"""Picks the light's driver."""

from drivers.strobe.none import NoController
from linesvc.config import StationConfig
from linesvc.domain.ports.imaging import Strobe


def make_strobe(config: StationConfig) -> Strobe:
    if config.strobe.driver == "none":
        return NoController()

    from drivers.strobe.modbus import ModbusStrobe

    wired = config.strobe.is_fired_by_camera(config.is_wired)
    return ModbusStrobe(config.strobe, wired)
