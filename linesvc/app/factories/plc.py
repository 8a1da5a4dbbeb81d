"""Picks the PLC's driver."""

from drivers.plc.s7 import S7Plc
from linesvc.config import StationConfig
from linesvc.domain.ports.plc import Plc


def make_plc(config: StationConfig) -> Plc:
    return S7Plc(config.plc)
