"""Holds each frame from its exposure until its verdict, and inspects it in between."""

import traceback
from collections.abc import Callable

from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from linesvc.domain.findings import Findings
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Record, TireId
from linesvc.station.messages import Inspect, Inspected, Keep, Sight
from linesvc.station.worker.acquisition import Picture
from linesvc.station.worker.signals import Send, Traceback

_MAX_HELD_SHOTS = 16


class Inspection:
    """One thread owns it. A tire's picture and its `Inspect` may come in either order.

    `patience_s` runs from the first exposure to the deadline.
    """

    def __init__(
        self,
        inspect: Callable[[Frame, Inspect], Findings],
        keep: Callable[[Record, Frame, Recipe | None], None],
        send: Send,
        patience_s: float,
    ) -> None:
        self._inspect = inspect
        self._keep = keep
        self._send = send
        self._patience_s = patience_s
        self._takes_s = 0.0
        self._pictures: dict[TireId, Picture] = {}
        self._orders: dict[TireId, Inspect] = {}

    def take(self, item: Picture | Inspect | Keep) -> None:
        if isinstance(item, Keep):
            order = self._orders.pop(item.record.tire, None)
            if picture := self._pictures.pop(item.record.tire, None):
                self._keep(item.record, picture.frame, order.criteria.recipe if order else None)
            return
        if isinstance(item, Picture):
            self._pictures[item.tire] = item
            # This lets go of those that came after their `Keep`.
            if len(self._pictures) * len(item.exposed_s) > _MAX_HELD_SHOTS:
                del self._pictures[next(iter(self._pictures))]
        else:
            self._orders[item.tire] = item
        if item.tire in self._pictures and item.tire in self._orders:
            self._run(self._pictures[item.tire], self._orders[item.tire])

    def _run(self, picture: Picture, order: Inspect) -> None:
        # A worker that fell behind skips what it cannot finish, or every tire would be late.
        start_s = clock.now_s()
        if start_s + self._takes_s > picture.exposed_s[0] + self._patience_s:
            self._takes_s /= 2  # One slow picture must not condemn the rest.
            return
        outcome: Sight | FaultError
        try:
            outcome = Sight(self._inspect(picture.frame, order), picture.exposed_s)
        except Exception as error:  # One odd picture must cost one tire, not the worker.
            self._send(Traceback(traceback.format_exc()))
            outcome = FaultError(faults.INSPECTION_FAILED, type(error).__name__)
        self._takes_s = min(clock.now_s() - start_s, self._patience_s / 2)
        self._send(Inspected(picture.tire, outcome))
