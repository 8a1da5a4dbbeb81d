"""The TOML config: its tables, and how it is read."""

from linesvc.config.loading import load_settings, load_station_config
from linesvc.config.tables import Settings, StationConfig

__all__ = ["Settings", "StationConfig", "load_settings", "load_station_config"]
