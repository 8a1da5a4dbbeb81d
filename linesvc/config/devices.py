"""The tables that describe the four devices. No address has a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, PositiveFloat, StringConstraints, model_validator

from linesvc.config.fields import ConfigPath, Host, Port, read_secret
from linesvc.recipe import Shape
from linesvc.section import Section
from linesvc.values import Expectation, ExpectedMark

Word = Annotated[int, Field(ge=0, le=65535)]


class CameraConfig(Section):
    """Keys that the chosen driver does not use may stay, which keeps a swap short."""

    driver: Literal["genicam", "folder", "sim-genicam", "sim-direct"]
    serial: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = None
    producer: ConfigPath | None = None
    folder: ConfigPath | None = None
    sim_port: Port | None = None
    trigger: Literal["software", "line0"] = "software"
    trigger_line: str = "Line0"
    flash_line: str = "Line1"
    flash_source: str = "ExposureActive"
    pixel_format: Literal["BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8", "RGB8", "RGBa8"] = (
        "BayerRG8"
    )
    width_px: Annotated[int, Field(ge=16, le=16384)] | None = None
    height_px: Annotated[int, Field(ge=16, le=16384)] | None = None
    exposure_us: Annotated[float, Field(ge=1, le=100_000)] = 500
    gain_db: Annotated[float, Field(ge=0, le=48)] = 0
    frame_timeout_ms: Annotated[float, Field(ge=20, le=5000)] = 300
    # Several tables, because a feature behind a selector is set once for each selection.
    features: tuple[dict[str, bool | int | float | str], ...] = ()

    @model_validator(mode="after")
    def _driver_has_its_address(self) -> Self:
        key = {"genicam": "serial", "folder": "folder"}.get(self.driver, "sim_port")
        if getattr(self, key) is None:
            raise ValueError(f'driver = "{self.driver}" needs the key {key}')
        return self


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


class PlcConfig(Section):
    host: Host
    port: Port = 102
    rack: Annotated[int, Field(ge=0, le=7)] = 0
    slot: Annotated[int, Field(ge=0, le=31)] = 1
    db: Annotated[int, Field(ge=1, le=65535)]
    timeout_ms: Annotated[float, Field(ge=50, le=2000)] = 500


class FixedMark(Section):
    color: str
    shape: Literal["solid_circle", "hollow_circle", "square", "triangle"]


class FixedExpectation(Section):
    """What every tire carries, at a site whose MES cannot answer look-ups."""

    product_code: str = ""
    marks: tuple[FixedMark, ...]
    angle_deg: Annotated[float, Field(ge=0, le=180)] | None = None

    @model_validator(mode="after")
    def _angle_has_two_marks(self) -> Self:
        if self.angle_deg is not None and len(self.marks) < 2:
            raise ValueError("angle_deg needs two marks")
        return self

    def expectation(self) -> Expectation:
        marks = tuple(ExpectedMark(mark.color.lower(), Shape(mark.shape)) for mark in self.marks)
        return Expectation(self.product_code, marks, angle_deg=self.angle_deg)


class MesConfig(Section):
    url: HttpUrl
    token_file: ConfigPath | None = None
    token_env: str | None = None
    ca_file: ConfigPath | None = None
    lookup_timeout_ms: PositiveFloat = 600
    report_timeout_ms: PositiveFloat = 5000
    fixed: FixedExpectation | None = None

    @model_validator(mode="after")
    def _secret_has_one_home(self) -> Self:
        if self.url.username or self.url.password or self.url.query:
            raise ValueError("url must hold no user, password or query; use token_file")
        if self.token_file and self.token_env:
            raise ValueError("set token_file or token_env, not both")
        return self

    def token(self) -> str | None:
        return read_secret("mes.token", self.token_file, self.token_env)
