"""The sender's side of a change: check the files, and hand them to the station."""

import time
from contextlib import ExitStack

from linesvc.app.changes import keep_model, others_of
from linesvc.app.factories.plant import make_products
from linesvc.app.handover import PATIENCE_S, Reply, Request, Slot, other_tables
from linesvc.app.lock import only_copy
from linesvc.app.model import surface_model
from linesvc.app.signature import Signature
from linesvc.app.startup import light_is_taught
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.criteria import Criteria
from linesvc.domain.errors import InputError
from linesvc.records.versions import Others, VersionStore
from linesvc.vision.surface.model import SurfaceModel

_LOOK_EVERY_S = 0.05


def checked(config: StationConfig) -> tuple[Criteria, SurfaceModel | None, Others]:
    """Raises `ConfigError` for a recipe, model or table that the station would not start with."""
    light_is_taught(config)
    model, file = surface_model(config), make_products(config, lambda _column: None)
    others = others_of(config, file.current().as_table() if file else None)
    return config.criteria(model.id if model else None), model, others


def hand_over(
    config: StationConfig, criteria: Criteria, others: Others, signature: Signature
) -> Reply:
    """Raises `InputError` if the change was not made. A stopped station will start with it."""
    store = VersionStore(config.station.data_dir)
    keep_model(config, criteria.model)
    request = Request(
        criteria=criteria,
        setup=config.setup(),
        **vars(signature),
        real_camera=config.camera.is_real,
        digests=other_tables(config),
    )
    slot, give_up_s = Slot(store.requests), clock.now_s() + PATIENCE_S
    slot.send(request)
    try:
        while not (reply := slot.reply()):
            if version := _record_if_stopped(config, request, others):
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


def _record_if_stopped(config: StationConfig, request: Request, others: Others) -> int | None:
    with ExitStack() as stack:
        try:
            stack.enter_context(only_copy(config.station.data_dir))
        except InputError:
            return None
        store = VersionStore(config.station.data_dir)
        return store.record(
            request.criteria, others, request.by, request.reason, user=request.user
        ).version
