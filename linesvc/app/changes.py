"""The service's side of a change: prepare it, put it on record, and only then judge by it."""

import traceback
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from typing import Any

from linesvc.app.handover import (
    PATIENCE_S,
    Reply,
    Request,
    Slot,
    filled_slots,
    keep_signature,
    other_tables,
    take_signature,
)
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.criteria import Criteria, InForce
from linesvc.domain.errors import InputError
from linesvc.domain.phrases import joined, remarked, say
from linesvc.records.versions import PRODUCTS, SETUP, TABLE_SAVED, Change, Others, VersionStore
from linesvc.station.journal import Journal
from linesvc.station.messages import Prepare, Prepared
from linesvc.training.model_file import load_model

_LOOK_EVERY_S = 0.1
_ASK_AGAIN_S = 1.0  # A worker that is starting hears no order.
_KEYS_LOGGED = 5


def others_of(config: StationConfig, table: dict[str, Any] | None) -> Others:
    return {SETUP: config.setup(), **({PRODUCTS: table} if table else {})}


def keep_model(config: StationConfig, model_id: str | None) -> None:
    """Raises `InputError` if the config's file no longer holds that model."""
    if model_id and config.surface.model:
        store = VersionStore(config.station.data_dir)
        store.keep_model(model_id, config.surface.model, lambda path: load_model(path).id)
        store.prune_models(model_id, config.evidence.max_models_gb * 1e9)


def version_at_start(
    config: StationConfig,
    model_id: str | None,
    others: Others,
    notice: Callable[[str], None],
    trial: bool = False,
) -> InForce:
    """What the files say. If that is not the latest version, it becomes one, unsigned.

    In a `trial`, a simulator has had criteria changed that the files still hold.
    """
    store, criteria = VersionStore(config.station.data_dir), config.criteria(model_id)
    store.requests.mkdir(parents=True, exist_ok=True)  # So that it belongs to the service's user.
    keep_model(config, model_id)
    known = store.numbers()
    signed, latest = take_signature(store.requests), store.latest()
    if signed and signed.setup == others[SETUP] and latest and latest.led_to(signed.criteria):
        setup = {SETUP: signed.setup}
        store.record(signed.criteria, setup, signed.by, signed.reason, user=signed.user)
    reason = (
        say("unsigned change, found at start-up") if known else say("the first version on record")
    )
    reason = say("unsigned, at a start with a simulated camera") if trial else reason
    version = store.record(criteria, others, None, reason, trial).version
    for number in range(known[-1] + 1, version + 1) if known else ():
        notice(_announcement(store.change(number)))
    return InForce.numbered(criteria, version)


class ChangeDesk:
    """Serves `apply` on a thread of its own, so that no tire waits for a change.

    `criteria` and `trial` are those of the start.
    """

    def __init__(
        self,
        config: StationConfig,
        criteria: Criteria,
        trial: bool,
        order: Callable[[Prepare], None],
        prepared: SimpleQueue[Prepared],
        adopt: Callable[[InForce], None],
        journal: Journal,
    ) -> None:
        self._config = config
        self._criteria, self._trial = criteria, trial
        self._recording = Lock()
        self._store = VersionStore(config.station.data_dir)
        self._order = order
        self._prepared = prepared
        self._adopt = adopt
        self._journal = journal
        self._closing = Event()
        self._thread = Thread(target=self._serve, name="changes", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(5)

    def table_saved(self, table: dict[str, Any]) -> None:
        """Any thread may call it. Raises `OSError`."""
        with self._recording:
            self._record(self._criteria, {PRODUCTS: table}, None, TABLE_SAVED)

    def _record(
        self,
        criteria: Criteria,
        others: Others,
        by: str | None,
        reason: str,
        user: str | None = None,
    ) -> int:
        known, trial = self._store.numbers(), self._trial and criteria == self._criteria
        change = self._store.record(criteria, others, by, reason, trial, user)
        self._criteria, self._trial = criteria, trial
        self._adopt(InForce.numbered(criteria, change.version))
        if change.version not in known:
            self._journal.notice(_announcement(change))
        return change.version

    def _serve(self) -> None:
        while not self._closing.wait(_LOOK_EVERY_S):
            with suppress(OSError):  # The sender hears nothing, and says so.
                for slot in filled_slots(self._store.requests):
                    self._answer(slot)

    def _answer(self, slot: Slot) -> None:
        try:
            if request := slot.take():
                reply = self._carry_out(request)
            else:
                return
        except (InputError, OSError) as error:
            reply = Reply(refusal=str(error))
        except Exception:  # Such as a request from another release.
            self._journal.traceback(traceback.format_exc())
            reply = Reply(refusal="it cannot read the request; restart it, and try again")
        slot.answer(reply)

    def _carry_out(self, request: Request) -> Reply:
        # Whether a model or a recipe is fit for use was judged for the sender's camera.
        if request.real_camera != self._config.camera.is_real:
            raise InputError("its camera is not the one in this config: one of them is simulated")
        criteria = request.criteria
        if criteria.model and criteria.model != self._criteria.model:
            self._await_model(criteria.model)
        if self._store.keys_toward({SETUP: request.setup}):
            keep_signature(self._store.requests, request)
        with self._recording:
            version = self._record(criteria, {}, request.by, request.reason, request.user)
        own = other_tables(self._config)
        waiting = tuple(name for name in own if own[name] != request.digests.get(name))
        return Reply(version=version, waiting=waiting)

    def _await_model(self, model_id: str) -> None:
        while not self._prepared.empty():
            self._prepared.get()
        give_up_s = clock.now_s() + PATIENCE_S / 2
        while clock.now_s() < give_up_s and not self._closing.is_set():
            self._order(Prepare(model_id))
            with suppress(Empty):
                if (answer := self._prepared.get(timeout=_ASK_AGAIN_S)).model == model_id:
                    if answer.failure:
                        raise InputError(answer.failure)
                    return
        raise InputError("its inspection process has not loaded the model")


def _announcement(change: Change) -> str:
    more = len(change.keys) - _KEYS_LOGGED
    keys = [
        *map(str, change.keys[:_KEYS_LOGGED]),
        *[say("and {count} more", count=more)] * (more > 0),
    ]
    version = say("Version {number}", number=change.version)
    signed = say("{version} by {name}", version=version, name=change.by) if change.by else version
    reason = change.reason if change.by else say(change.reason)  # Unsigned, the words are ours.
    return joined(". ", [remarked(signed, reason), joined("; ", keys)])
