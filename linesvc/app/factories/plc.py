"""Picks the PLC's driver."""

from drivers.plc.handshake import HandshakePlc
from drivers.plc.link import S7Link
from drivers.plc.photo_eye import ModbusEye
from drivers.plc.reader import TcpReader
from drivers.plc.s7 import S7Plc
from drivers.plc.signals import PlcSignals
from linesvc.config import StationConfig
from linesvc.domain.ports.plc import Plc


def make_plc(config: StationConfig) -> Plc:
    plc = config.plc
    if plc.signals is None:
        return S7Plc(plc)
    return HandshakePlc(
        PlcSignals(plc.signals, S7Link(plc)),
        config.timing.deadline_ms / 1000,
        ModbusEye(plc.photo_eye) if plc.photo_eye else None,
        TcpReader(plc.reader) if plc.reader else None,
    )
