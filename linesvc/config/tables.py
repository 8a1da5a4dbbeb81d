"""The config file as a whole."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from linesvc.config.camera import CameraConfig
from linesvc.config.evidence import EvidenceConfig
from linesvc.config.fields import ConfigPath
from linesvc.config.mes import MesConfig
from linesvc.config.plc import PlcConfig
from linesvc.config.strobe import StrobeConfig
from linesvc.config.web import WebConfig
from linesvc.domain.recipe import Recipe, Share
from linesvc.domain.section import Section
from linesvc.domain.surface import SurfacePolicy


class StationTable(Section):
    name: Annotated[str, Field(min_length=1, max_length=64)] = "linesvc"
    data_dir: ConfigPath = Field(default=Path("data"), validate_default=True)
    recipe_file: ConfigPath | None = None


class Timing(Section):
    """Delay, window and deadline all count from the beam."""

    delay_ms: Annotated[float, Field(ge=0)] = 300
    window_ms: PositiveFloat = 100
    deadline_ms: Annotated[float, Field(gt=0, le=10_000)] = 1000
    poll_ms: Annotated[float, Field(ge=1, le=50)] = 5
    route_timeout_s: PositiveFloat = 120
    hang_limit_s: Annotated[float, Field(ge=2)] = 10

    @model_validator(mode="after")
    def _picture_comes_before_deadline(self) -> Self:
        if self.delay_ms + self.window_ms >= self.deadline_ms:
            raise ValueError("delay_ms plus window_ms must be less than deadline_ms")
        return self


class SurfaceConfig(SurfacePolicy):
    model: ConfigPath | None = None


class AlarmLimits(Section):
    rejects_in_a_row: PositiveInt = 5
    reject_rate: Share = 0.1
    reject_rate_tires: Annotated[int, Field(ge=10, le=100_000)] = 200


class Settings(Section):
    """A config in which the devices are optional, as the commands that need none read it."""

    station: StationTable = StationTable()
    timing: Timing = Timing()
    recipe: Recipe = Recipe()
    surface: SurfaceConfig = SurfaceConfig()
    alarms: AlarmLimits = AlarmLimits()
    evidence: EvidenceConfig = EvidenceConfig()
    web: WebConfig = WebConfig()
    camera: CameraConfig | None = None
    strobe: StrobeConfig | None = None
    plc: PlcConfig | None = None
    mes: MesConfig | None = None


class StationConfig(Settings):
    """A config that can run a line."""

    camera: CameraConfig
    strobe: StrobeConfig
    plc: PlcConfig
    mes: MesConfig
