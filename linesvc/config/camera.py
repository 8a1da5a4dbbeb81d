"""The [camera] table. No address has a default."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from linesvc.config.fields import ConfigPath, Port
from linesvc.domain.section import Section

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
PixelFormat = Literal[
    "BayerRG8", "BayerGR8", "BayerGB8", "BayerBG8",
    "RGB8", "BGR8", "RGBa8", "BGRa8",
    "RGB8Packed", "BGR8Packed", "RGBA8Packed", "BGRA8Packed",
]  # fmt: skip


class CameraConfig(Section):
    """Keys that the chosen driver does not use may stay, which keeps a swap short."""

    driver: Literal["genicam", "folder", "sim-genicam", "sim-direct"]
    """A real camera, a folder of pictures, or the simulator's camera."""
    serial: Name | None = None
    """The camera's serial number or GenTL ID. A wrong one lists those found."""
    producer: ConfigPath | None = None
    """The maker's .cti file. Unset, each on GENICAM_GENTL64_PATH is tried."""
    folder: ConfigPath | None = None
    """The pictures that the folder driver plays in turn."""
    sim_port: Port | None = None
    """For the two sim- drivers; linesvc sim chooses it."""
    trigger: Literal["software", "line0"] = "software"
    """With line0, the beam or the PLC is wired to the camera."""
    max_beam_lag_ms: Annotated[float, Field(ge=0, le=500)] = 100
    """With line0: how much later than the camera the PLC may see the beam."""
    trigger_line: Name | None = None
    """The trigger's input. Unset, the camera's first line."""
    flash_line: Name | None = None
    """The output that fires the light. Unset, Line1 or the first output."""
    flash_source: Name | None = None
    """The signal on that output. Unset, the one that lasts for the exposure."""
    pixel_format: PixelFormat | None = None
    """Unset, the first of these that the camera offers."""
    width_px: Annotated[int, Field(ge=16, le=16384)] | None = None
    """From the left edge. Unset, the whole sensor."""
    height_px: Annotated[int, Field(ge=16, le=16384)] | None = None
    """From the top edge. Unset, the whole sensor."""
    exposure_us: Annotated[float, Field(ge=1, le=100_000)] = 500
    """At most the time in which the belt moves one pixel."""
    gain_db: Annotated[float, Field(ge=0, le=48)] = 0
    """The camera's gain. If it cannot go down to 0, then 0 means its lowest."""
    frame_timeout_ms: Annotated[float, Field(ge=20, le=5000)] = 300
    """From the trigger until a picture counts as lost."""
    # Several tables, because a feature behind a selector is set once for each selection.
    features: tuple[dict[str, bool | int | float | str], ...] = ()
    """GenICam features, set last and in order. They replace the driver's own."""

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
