"""The one rule for whether a station may start: `run` obeys it, and `check` reports on it."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from linesvc.app.lettering import make_lettering
from linesvc.app.model import surface_model
from linesvc.app.plant import Plant
from linesvc.config import StationConfig
from linesvc.domain.errors import ConfigError, InputError
from linesvc.records.database import DamagedError, database_path, open_for_reading


def light_is_taught(config: StationConfig) -> None:
    if config.camera.is_real and config.recipe.light.background_level is None:
        raise ConfigError(
            "recipe.light.background_level is not set, so a failing light would read as faded "
            "ink. Run 'linesvc teach' on pictures from 'linesvc check --picture'."
        )


def _records_can_be_opened(config: StationConfig) -> None:
    if database_path(config.station.data_dir).exists():
        with suppress(DamagedError):  # The service rebuilds such a file.
            open_for_reading(config.station.data_dir, any_version=True).close()


_RULES: tuple[Callable[[StationConfig], object], ...] = (
    light_is_taught,
    Plant,
    lambda config: config.web.enabled and config.web.password(),
    _records_can_be_opened,
    lambda config: config.station.catalog,
    lambda config: config.station.font_file and make_lettering(config.station),
)


def admit(config: StationConfig) -> str | None:
    """Raise the first refusal, or give the model's ID. Only the worker holds the model itself.

    The model's own rule is `surface_model`, which is slow.
    """
    model = surface_model(config)
    for refusal in refusals(config):
        raise refusal
    return model.id if model else None


def refusals(config: StationConfig) -> Iterator[ConfigError | InputError]:
    """Every reason, other than its model, why the station may not start."""
    for rule in _RULES:
        try:
            rule(config)
        except (ConfigError, InputError) as error:
            yield error
