"""The config file as a whole."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from linesvc.config.camera import CameraConfig
from linesvc.config.evidence import EvidenceConfig
from linesvc.config.fields import ConfigPath
from linesvc.config.mes import MesConfig
from linesvc.config.mqtt import MqttConfig
from linesvc.config.opcua import OpcUaConfig
from linesvc.config.plc import PlcConfig
from linesvc.config.shifts import Shifts
from linesvc.config.strobe import StrobeConfig
from linesvc.config.web import WebConfig
from linesvc.domain.burst import Burst
from linesvc.domain.challenge import ChallengePlan
from linesvc.domain.criteria import Criteria
from linesvc.domain.expectation import Side
from linesvc.domain.phrases import Language
from linesvc.domain.recipe import Recipe, Share
from linesvc.domain.section import Section
from linesvc.domain.surface import SurfacePolicy
from linesvc.files.catalogs import SHIPPED, base_of, load_language


class StationTable(Section):
    name: Annotated[str, Field(min_length=1, max_length=64)] = "linesvc"
    """The station's name, which goes into every record and report"""
    side: Side | None = None
    """The sidewall that it sees, where a second station checks the other"""
    data_dir: ConfigPath = Field(default=Path("data"), validate_default=True)
    """The folder for records, pictures and logs, on a local disk"""
    recipe_file: ConfigPath | None = None
    """A file that holds the `[recipe]` tables, as `linesvc teach` writes it"""
    barcode_pattern: re.Pattern[str] | None = None
    """A regular expression, such as `'[0-9]{10}'`. A tire with any other code is UNINSPECTED"""
    shifts: Shifts = Field(default_factory=dict)
    """Each shift's name and local start, such as `early = "06:00"`"""
    language: str = "en"
    """What operators read: `en`, `de`, `es`, `zh`, or the code of your own catalog"""
    language_file: ConfigPath | None = None
    """Your own [catalog](languages.md), which corrects ours or adds a language"""
    font_file: ConfigPath | None = None
    """A font for the words in pictures, if the usual one lacks your letters"""

    @field_validator("language")
    @classmethod
    def _is_a_code(cls, code: str) -> str:
        if not re.fullmatch(
            r"[a-z]{2,3}(_[a-z0-9]+)*", code := code.strip().lower().replace("-", "_")
        ):
            raise ValueError(f"must be a language's code, such as en, {', '.join(SHIPPED)}")
        return code

    @model_validator(mode="after")
    def _has_a_catalog(self) -> Self:
        if base_of(self.language) not in ("en", *SHIPPED) and not self.language_file:
            raise ValueError(
                f"language is '{self.language}': choose from en, {', '.join(SHIPPED)}, "
                "or give your own catalog as language_file"
            )
        return self

    @cached_property
    def catalog(self) -> Language:
        """Read once, and then copied to the worker with the config. Raises `ConfigError`."""
        return load_language(self.language, self.language_file)


class Timing(Section):
    """Delay, window and deadline all count from the beam."""

    delay_ms: Annotated[float, Field(ge=0, le=10_000)] = 300
    """From the beam until the tire is under the camera"""
    window_ms: Annotated[float, Field(ge=1, le=10_000)] = 100
    """How late the picture may be taken. With several lights, the time for their shots is added"""
    shot_gap_ms: Annotated[float, Field(ge=5, le=1000)] = 50
    """With several lights: from one shot to the next. A 5 MP frame needs 45 ms over 1 GbE"""
    deadline_ms: Annotated[float, Field(ge=10, le=10_000)] = 1000
    """From the beam until a tire with no verdict becomes UNINSPECTED"""
    poll_ms: Annotated[float, Field(ge=1, le=50)] = 5
    """How often the PLC is read, if `plc.max_load` allows"""
    route_timeout_s: Annotated[float, Field(ge=0.1, le=86_400)] = 120
    """How long a report waits to learn where the PLC sent the tire"""
    hang_limit_s: Annotated[float, Field(ge=2, le=3600)] = 10
    """The inspection process is restarted after this long without a sign of life"""

    @model_validator(mode="after")
    def _picture_comes_before_deadline(self) -> Self:
        if self.delay_ms + self.window_ms >= self.deadline_ms:
            raise ValueError("delay_ms plus window_ms must be less than deadline_ms")
        return self


class SurfaceConfig(SurfacePolicy):
    model: ConfigPath | None = None
    """The file that `linesvc train` wrote"""


class AlarmLimits(Section):
    rejects_in_a_row: Annotated[int, Field(ge=1, le=1_000_000)] = 5
    """This many rejects in a row raise QLT-01"""
    reject_rate: Share = 0.1
    """A greater share of rejects raises QLT-02"""
    reject_rate_tires: Annotated[int, Field(ge=10, le=100_000)] = 200
    """Over how many tires that share is taken"""


_SETUP = {
    "station": {"barcode_pattern", "side"},
    "timing": {"delay_ms", "window_ms", "shot_gap_ms", "deadline_ms"},
    "camera": set(CameraConfig.model_fields) - {"producer", "folder", "sim_port"},
    "strobe": {"driver", "pulse_ms", "intensity_percent", "registers", "lights", "channels"},
    "plc": {"signals", "photo_eye", "reader"},
    "mes": {
        "url",
        "lookup_timeout_ms",
        "colors",
        "shapes",
        "sides",
        "marks_side",
        "fixed",
        "lookup",
    },
}


class Settings(Section):
    """A config in which the devices are optional, as the commands that need none read it."""

    station: StationTable = StationTable()
    timing: Timing = Timing()
    recipe: Recipe = Recipe()
    surface: SurfaceConfig = SurfaceConfig()
    challenge: ChallengePlan = ChallengePlan()
    alarms: AlarmLimits = AlarmLimits()
    evidence: EvidenceConfig = EvidenceConfig()
    web: WebConfig = WebConfig()
    camera: CameraConfig | None = None
    strobe: StrobeConfig | None = None
    plc: PlcConfig | None = None
    mes: MesConfig | None = None
    mqtt: MqttConfig | None = None
    opcua: OpcUaConfig = OpcUaConfig()

    @model_validator(mode="after")
    def _side_is_known_where_it_is_used(self) -> Self:
        if self.mes and self.mes.uses_side and not self.station.side:
            raise ValueError("[mes] speaks of sides, so station.side must say which one this sees")
        return self

    @model_validator(mode="after")
    def _barcode_comes_before_picture(self) -> Self:
        if self.plc and self.plc.reader and self.plc.reader.after_ms > self.timing.delay_ms:
            raise ValueError("plc.reader.after_ms must not be more than timing.delay_ms")
        return self

    @model_validator(mode="after")
    def _burst_can_be_taken(self) -> Self:
        strobe, timing = self.strobe, self.timing
        if strobe is None or strobe.lights == 1:
            return self
        if timing.delay_ms + timing.window_ms + 1000 * self.burst.length_s >= timing.deadline_ms:
            raise ValueError(
                f"timing: delay_ms plus window_ms plus {strobe.lights - 1} times shot_gap_ms "
                "must be less than deadline_ms"
            )
        by_camera = strobe.is_fired_by_camera(self.is_wired)
        if strobe.switches(by_camera) not in (strobe.lights, *[1] * by_camera):
            keys = "mode or mode_external" if by_camera else "fire, fire_value or fire_coil"
            raise ValueError(f"strobe.channels must give each light its own {keys}")
        if not by_camera and strobe.maps[0].fire is not None:  # Nothing cuts such a pulse short.
            if self.is_wired:
                raise ValueError(
                    "with Line0, a fire register cannot light a burst; name each light's mode "
                    'register in strobe.channels, or set camera.trigger = "software"'
                )
            if strobe.pulse_ms > timing.shot_gap_ms:
                raise ValueError("strobe.pulse_ms must not be more than timing.shot_gap_ms")
        return self

    @property
    def is_wired(self) -> bool:
        """Whether the beam triggers the camera."""
        return self.camera is not None and self.camera.trigger == "line0"

    @property
    def burst(self) -> Burst:
        if self.strobe is None:
            return Burst()
        switches = self.strobe.switches(self.strobe.is_fired_by_camera(self.is_wired))
        return Burst(self.strobe.lights, self.timing.shot_gap_ms / 1000, switches > 1)

    def criteria(self, model_id: str | None) -> Criteria:
        """The tables that `linesvc apply` can change, with the model that they name."""
        policy = SurfacePolicy(**self.surface.model_dump(exclude={"model"}))
        return Criteria.model_construct(
            recipe=self.recipe, surface=policy, model=model_id, challenge=self.challenge
        )

    def setup(self) -> dict[str, Any]:
        """The other keys that bear on a verdict, which only a start can change."""
        tables = self.model_dump(mode="json", include=_SETUP)
        if self.mes and self.mes.products_file:  # Moving the whole folder changes no verdict.
            tables["mes"]["products_file"] = self.mes.products_file.name
        return tables

    @property
    def destinations(self) -> tuple[str, ...]:
        """Those to which every record is owed, as the outbox names them."""
        configured = {"mes": self.mes and self.mes.url, "mqtt": self.mqtt}
        return tuple(name for name, table in configured.items() if table)


class StationConfig(Settings):
    """A config that can run a line."""

    camera: CameraConfig
    strobe: StrobeConfig
    plc: PlcConfig
    mes: MesConfig = Field(default_factory=dict, validate_default=True)  # It names what it needs.
