"""The [strobe] table. No address has a default, nor has any register."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from linesvc.config.modbus import ModbusUnit, Word
from linesvc.domain.section import Overrides, Section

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
    def can_fire(self) -> bool:
        return self.fire is not None or self.fire_coil is not None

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


class Channel(Overrides):
    """The keys of `StrobeRegisters` in which one light may differ from the others."""

    mode: Word | None = None
    intensity: Word | None = None
    pulse: Word | None = None
    fire: Word | None = None
    fire_coil: Word | None = None
    mode_external: Word | None = None
    fire_value: Word | None = None


class StrobeConfig(ModbusUnit):
    driver: Literal["modbus-tcp", "modbus-rtu", "none"] = "modbus-tcp"
    """none is a light that is wired to the camera, or always on."""
    pulse_ms: Annotated[float, Field(gt=0, le=1000)] = 20
    """Within the light's rating. It must outlast the trigger and the exposure."""
    intensity_percent: Annotated[float, Field(gt=0, le=100)] = 80
    """Used only if the controller has an intensity register."""
    registers: StrobeRegisters = StrobeRegisters()
    """The controller's map, from its manual."""
    lights: Literal[1, 3, 4] = 1
    """With 3 or 4, each tire gets [a shot under each](lights.md), and blisters are covered."""
    channels: tuple[Channel, ...] | None = None
    """One table for each light, with the keys of `[strobe.registers]` that are its own."""

    @property
    def maps(self) -> tuple[StrobeRegisters, ...]:
        """The whole map of each light, in the order of the shots."""
        own = [each.model_dump() for each in self.channels or [Channel()] * self.lights]
        return tuple(self.registers.model_copy(update=keys) for keys in own)

    @property
    def pulse_counts(self) -> int:
        return round(self.pulse_ms * self.registers.counts_per_ms)

    @property
    def intensity_counts(self) -> int:
        return round(self.intensity_percent * self.registers.counts_per_percent)

    def is_fired_by_camera(self, line0: bool) -> bool:
        """With Line0 a controller that can be armed is; else Modbus fires it, if it can."""
        registers = self.maps[0]
        if self.driver == "none":
            return True
        if registers.is_empty:  # The simulator's controller, which can do both.
            return line0
        return not registers.can_fire or (line0 and registers.mode is not None)

    def switches(self, fired_by_camera: bool) -> int:
        """How many lights Modbus can tell apart: by arming them, or else by firing them."""
        if self.driver == "none":
            return 1
        if fired_by_camera:
            return len({(each.mode, each.mode_external) for each in self.maps})
        return len({(each.fire, each.fire_value, each.fire_coil) for each in self.maps})

    @model_validator(mode="after")
    def _each_light_has_its_channel(self) -> Self:
        if self.channels is None:
            return self
        if len(self.channels) != self.lights:
            raise ValueError(
                f"lights is {self.lights}, but channels lists {len(self.channels)}; "
                "a station has 1, 3 or 4 lights, with one channel for each"
            )
        if len({frozenset(each.model_dump()) for each in self.channels}) > 1:
            raise ValueError("each of the channels must have the same keys")
        first = self.maps[0]
        if first.fire is not None and first.fire_coil is not None:
            raise ValueError("set fire or fire_coil, not both")
        for key, address in (("mode_external", "mode"), ("fire_value", "fire")):
            if getattr(self.channels[0], key) is not None and getattr(first, address) is None:
                raise ValueError(f"the channels have {key}, but no register {address} takes it")
        # Lights may share a register, but only for the same use.
        uses = {use for each in self.maps for use in enumerate(each.holding)}
        addresses = {address for _, address in uses}
        if len(addresses) < len(uses) or 65536 in addresses:
            raise ValueError("in channels, one register has two uses")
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
