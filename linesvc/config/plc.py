"""The [plc] table. No address has a default."""

from typing import Annotated

from pydantic import Field

from linesvc.config.fields import Host, Port
from linesvc.domain.section import Section


class PlcConfig(Section):
    host: Host
    """The CPU's address"""
    port: Port = 102
    """The port of ISO-on-TCP"""
    rack: Annotated[int, Field(ge=0, le=7)] = 0
    """0 for an S7-1200 or 1500"""
    slot: Annotated[int, Field(ge=0, le=31)] = 1
    """1 for an S7-1200 or 1500"""
    db: Annotated[int, Field(ge=1, le=65535)]
    """The number of the data block `LineSvcData`"""
    timeout_ms: Annotated[float, Field(ge=50, le=2000)] = 500
    """The limit on each request, and on connecting"""
    max_load: Annotated[float, Field(ge=0.05, le=1)] = 0.25
    """The share of the time for which polling may keep the CPU's link busy"""
