"""The [camera] table. No address has a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from linesvc.config.fields import ConfigPath, Port
from linesvc.domain.section import Section


class CameraConfig(Section):
    """Keys that the chosen driver does not use may stay, which keeps a swap short."""

    driver: Literal["genicam", "folder", "sim-genicam", "sim-direct"]
    serial: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)] | None = None
    producer: ConfigPath | None = None
    folder: ConfigPath | None = None
    sim_port: Port | None = None
    trigger: Literal["software", "line0"] = "software"
    max_beam_lag_ms: Annotated[float, Field(ge=0, le=500)] = 100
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

    @property
    def is_real(self) -> bool:
        """Whether this driver can reach a real camera."""
        return self.driver == "genicam"

    @property
    def beam_lag_s(self) -> float:
        """How much sooner than the PLC the camera may see the beam."""
        return self.max_beam_lag_ms / 1000 if self.trigger == "line0" else 0.0

    @model_validator(mode="after")
    def _driver_has_its_address(self) -> Self:
        key = {"genicam": "serial", "folder": "folder"}.get(self.driver, "sim_port")
        if getattr(self, key) is None:
            raise ValueError(f'driver = "{self.driver}" needs the key {key}')
        return self
