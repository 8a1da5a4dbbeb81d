"""Picks the MES's driver."""

from drivers.mes.rest import HttpMes
from linesvc.config import StationConfig
from linesvc.domain.ports.mes import Mes


def make_mes(config: StationConfig) -> Mes:
    return HttpMes(config.mes)
