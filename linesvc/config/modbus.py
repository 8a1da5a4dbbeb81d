"""The keys that reach a Modbus unit. No address has a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from linesvc.config.fields import Host, Port
from linesvc.domain.section import Section

Word = Annotated[int, Field(ge=0, le=65535)]


class ModbusUnit(Section):
    driver: str
    host: Host | None = None
    """For modbus-tcp: the unit, or the serial server in front of it."""
    port: Port = 502
    """For modbus-tcp: the TCP port."""
    serial_port: Annotated[str, Field(min_length=1)] | None = None
    """For modbus-rtu, such as COM3 or /dev/ttyUSB0."""
    baud: Annotated[int, Field(ge=1200, le=921_600)] = 19200
    """For modbus-rtu, with 8 data bits."""
    parity: Literal["even", "odd", "none"] = "even"
    """For modbus-rtu."""
    stop_bits: Literal[1, 2] = 1
    """For modbus-rtu."""
    unit: Annotated[int, Field(ge=0, le=255)] = 1
    """The Modbus unit ID."""
    timeout_ms: Annotated[float, Field(ge=20, le=1000)] = 250
    """For each request."""

    @model_validator(mode="after")
    def _driver_has_its_address(self) -> Self:
        key = {"modbus-tcp": "host", "modbus-rtu": "serial_port"}.get(self.driver)
        if key and getattr(self, key) is None:
            raise ValueError(f'driver = "{self.driver}" needs the key {key}')
        if self.driver == "modbus-rtu" and not 1 <= self.unit <= 247:
            raise ValueError("on a serial line, unit must be from 1 to 247")
        return self
