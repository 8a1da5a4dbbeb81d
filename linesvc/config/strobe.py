"""The [strobe] table. No address has a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from linesvc.config.fields import Host, Port
from linesvc.domain.section import Section

Word = Annotated[int, Field(ge=0, le=65535)]


class StrobeRegisters(Section):
    """Holding registers, counted from 0. The defaults are the simulator's and match no product."""

    mode: Word = 0
    intensity: Word = 1
    pulse: Word = 2
    fire: Word = 4
    pulse_words: Literal[1, 2] = 2
    word_order: Literal["high-first", "low-first"] = "high-first"
    counts_per_percent: PositiveFloat = 10
    counts_per_ms: PositiveFloat = 1000
    mode_off: Word = 0
    mode_software: Word = 1
    mode_external: Word = 2
    fire_value: Word = 1

    @model_validator(mode="after")
    def _registers_are_apart(self) -> Self:
        pulse = range(self.pulse, self.pulse + self.pulse_words)
        used = [self.mode, self.intensity, self.fire, *pulse]
        if len(set(used)) < len(used) or max(used) > 65535:
            raise ValueError("mode, intensity, pulse and fire each need registers of their own")
        return self


class StrobeConfig(Section):
    driver: Literal["modbus-tcp", "modbus-rtu"] = "modbus-tcp"
    host: Host | None = None
    port: Port = 502
    serial_port: Annotated[str, Field(min_length=1)] | None = None
    baud: Annotated[int, Field(ge=1200, le=921_600)] = 19200
    parity: Literal["even", "odd", "none"] = "even"
    stop_bits: Literal[1, 2] = 1
    unit: Annotated[int, Field(ge=0, le=255)] = 1
    timeout_ms: Annotated[float, Field(ge=20, le=1000)] = 250
    pulse_ms: Annotated[float, Field(gt=0, le=1000)] = 20
    intensity_percent: Annotated[float, Field(gt=0, le=100)] = 80
    registers: StrobeRegisters = StrobeRegisters()

    @property
    def pulse_counts(self) -> int:
        return round(self.pulse_ms * self.registers.counts_per_ms)

    @property
    def intensity_counts(self) -> int:
        return round(self.intensity_percent * self.registers.counts_per_percent)

    @model_validator(mode="after")
    def _driver_has_its_address(self) -> Self:
        key = "host" if self.driver == "modbus-tcp" else "serial_port"
        if getattr(self, key) is None:
            raise ValueError(f'driver = "{self.driver}" needs the key {key}')
        if self.driver == "modbus-rtu" and not 1 <= self.unit <= 247:
            raise ValueError("on a serial line, unit must be from 1 to 247")
        return self

    @model_validator(mode="after")
    def _settings_fit_their_registers(self) -> Self:
        if not 0 < self.pulse_counts < 65536**self.registers.pulse_words:
            raise ValueError("pulse_ms times registers.counts_per_ms does not fit its register")
        if not 0 < self.intensity_counts < 65536:
            raise ValueError(
                "intensity_percent times registers.counts_per_percent does not fit its register"
            )
        return self
