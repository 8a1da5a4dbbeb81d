"""Picks the light's driver."""

from linesvc.config import StationConfig
from linesvc.domain.ports.imaging import Strobe


def make_strobe(config: StationConfig) -> Strobe:
    from drivers.strobe.modbus import ModbusStrobe

    return ModbusStrobe(config.strobe, wired=config.camera.trigger == "line0")
