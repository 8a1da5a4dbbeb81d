"""The [plc] table. No address has a default."""

from typing import Annotated

from pydantic import Field

from linesvc.config.fields import Host, Port
from linesvc.domain.section import Section


class PlcConfig(Section):
    host: Host
    port: Port = 102
    rack: Annotated[int, Field(ge=0, le=7)] = 0
    slot: Annotated[int, Field(ge=0, le=31)] = 1
    db: Annotated[int, Field(ge=1, le=65535)]
    timeout_ms: Annotated[float, Field(ge=50, le=2000)] = 500
