"""The [strobe] table. No address has a default, nor has any register."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from linesvc.config.modbus import ModbusUnit, Word
from linesvc.domain.section import Section

Scale = Annotated[float, Field(gt=0, le=1_000_000)]


class StrobeRegisters(Section):
    """Addresses count from 0. What the controller lacks is left out, and is never written."""

    mode: Word | None = None
    """The holding register that switches the light off, and arms it."""
    intensity: Word | None = None
    """The holding register that takes intensity_percent."""
    pulse: Word | None = None
    """The first holding register that takes pulse_ms."""
    fire: Word | None = None
    """The holding register that starts one pulse."""
    fire_coil: Word | None = None
    """Instead of fire: a coil, which is switched on for pulse_ms."""
    pulse_words: Literal[1, 2] = 2
    """1 for a pulse length of 16 bits, 2 for 32."""
    word_order: Literal["high-first", "low-first"] = "high-first"
    """Of a pulse length in two registers."""
    counts_per_percent: Scale = 10
    """The scale of the intensity register."""
    counts_per_ms: Scale = 1000
    """The scale of the pulse register."""
    mode_off: Word = 0
    """The mode in which the light stays dark."""
    mode_software: Word = 1
    """The mode in which Modbus fires the light."""
    mode_external: Word = 2
    """The mode in which the controller's trigger input fires the light."""
    fire_value: Word = 1
    """What to write to the fire register."""

    @property
    def holding(self) -> list[int]:
        """Every holding register that is named."""
        pulse = [] if self.pulse is None else range(self.pulse, self.pulse + self.pulse_words)
        return [each for each in (self.mode, self.intensity, *pulse, self.fire) if each is not None]

    @property
    def is_empty(self) -> bool:
        return not self.holding and self.fire_coil is None

    @model_validator(mode="after")
    def _registers_are_apart(self) -> Self:
        if len(set(self.holding)) < len(self.holding) or 65536 in self.holding:
            raise ValueError("mode, intensity, pulse and fire each need registers of their own")
        if self.fire is not None and self.fire_coil is not None:
            raise ValueError("set fire or fire_coil, not both")
        return self


class StrobeConfig(ModbusUnit):
    driver: Literal["modbus-tcp", "modbus-rtu", "none"] = "modbus-tcp"
    """none is a light that is wired to the camera, or always on."""
    pulse_ms: Annotated[float, Field(gt=0, le=1000)] = 20
    """Within the light's rating. It must outlast the trigger and the exposure."""
    intensity_percent: Annotated[float, Field(gt=0, le=100)] = 80
    """Used only if the controller has an intensity register."""
    registers: StrobeRegisters = StrobeRegisters()
    """The controller's map, from its manual."""

    @property
    def pulse_counts(self) -> int:
        return round(self.pulse_ms * self.registers.counts_per_ms)

    @property
    def intensity_counts(self) -> int:
        return round(self.intensity_percent * self.registers.counts_per_percent)

    def is_fired_by_camera(self, line0: bool) -> bool:
        """With Line0 a controller that can be armed is; else Modbus fires it, if it can."""
        registers = self.registers
        if self.driver == "none":
            return True
        if registers.is_empty:  # The simulator's controller, which can do both.
            return line0
        can_fire = registers.fire is not None or registers.fire_coil is not None
        return not can_fire or (line0 and registers.mode is not None)

    @model_validator(mode="after")
    def _settings_fit_their_registers(self) -> Self:
        if not 0 < self.pulse_counts < 65536**self.registers.pulse_words:
            raise ValueError("pulse_ms times registers.counts_per_ms does not fit its register")
        if not 0 < self.intensity_counts < 65536:
            raise ValueError(
                "intensity_percent times registers.counts_per_percent does not fit its register"
            )
        return self
