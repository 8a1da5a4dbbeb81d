"""The sender's side of a change: check the files, and hand them to the station."""

import time
from contextlib import ExitStack

from linesvc.app.handover import PATIENCE_S, Reply, Request, Slot, other_tables
from linesvc.app.lock import only_copy
from linesvc.app.model import surface_model
from linesvc.app.startup import light_is_taught
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.criteria import Criteria
from linesvc.domain.errors import InputError
from linesvc.records.versions import VersionStore
from linesvc.vision.surface.model import SurfaceModel

_LOOK_EVERY_S = 0.05


def checked(config: StationConfig) -> tuple[Criteria, SurfaceModel | None]:
    """Raises `ConfigError` for a recipe or a model that the station would not start with."""
    light_is_taught(config)
    model = surface_model(config)
    return config.criteria(model.id if model else None), model


def hand_over(config: StationConfig, criteria: Criteria, by: str, reason: str) -> Reply:
    """Raises `InputError` if the change was not made. A stopped station will start with it."""
    store = VersionStore(config.station.data_dir)
    if criteria.model and config.surface.model:
        store.keep_model(criteria.model, config.surface.model)
    request = Request(
        criteria=criteria,
        by=by,
        reason=reason,
        real_camera=config.camera.is_real,
        others=other_tables(config),
    )
    slot, give_up_s = Slot(store.requests), clock.now_s() + PATIENCE_S
    slot.send(request)
    try:
        while not (reply := slot.reply()):
            if version := _record_if_stopped(config, request):
                return Reply(version=version, running=False)
            if clock.now_s() > give_up_s:
                outcome = "nothing changed" if slot.remove() else "see 'linesvc changes'"
                raise InputError(f"the station runs, but has not answered; {outcome}")
            time.sleep(_LOOK_EVERY_S)
    finally:
        slot.remove()
    if reply.refusal:
        raise InputError(f"the station refused, and nothing changed: {reply.refusal}")
    return reply


def _record_if_stopped(config: StationConfig, request: Request) -> int | None:
    with ExitStack() as stack:
        try:
            stack.enter_context(only_copy(config.station.data_dir))
        except InputError:
            return None
        store = VersionStore(config.station.data_dir)
        return store.record(request.criteria, request.by, request.reason).version
