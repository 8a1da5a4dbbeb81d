"""Gives each route that a plain handshake reports to the tire that took it, or to none."""

import math

from drivers.plc.arrivals import Arrival
from drivers.plc.layout import ROUTES
from drivers.plc.signals import PlcSignals
from linesvc.domain.ports.plc import RING_LENGTH, Passage
from linesvc.domain.values import Route

_MOST_TIRES_A_SECOND = 10


class Routes:
    """A route names its tire by the counter, which the PLC may give again after a restart."""

    def __init__(self, signals: PlcSignals) -> None:
        self._signals = signals
        self._awaited: dict[int, Passage] = {}
        self._counter, self._counted_s = 0, -math.inf
        self._read = self._taken = (0, 0)

    def passages(self, gone: list[Arrival], current: Arrival, asked_s: float) -> list[Passage]:
        """Of the tires that have gone since the last call, and of one whose route has come."""
        if "route" not in self._signals.addresses:
            return [
                Passage(each.tire, Route.UNKNOWN, unanswered=not each.delivered) for each in gone
            ]
        closed = [Passage(each.tire, None, unanswered=not each.delivered) for each in gone]
        self._awaited |= {each.counter or 0: one for each, one in zip(gone, closed, strict=True)}
        self._forget_namesakes(asked_s)
        return [*closed, *self._routed(current)]

    def _forget_namesakes(self, asked_s: float) -> None:
        """Stop waiting for each tire whose number the PLC may have given again."""
        before, counter = self._counter, self._signals.values["counter"]
        unseen = (asked_s - self._counted_s) * _MOST_TIRES_A_SECOND  # It could count this far.
        self._counter, self._counted_s = counter, asked_s
        steps = (counter - before) % 256 ** self._signals.addresses["counter"].size
        if counter < before and steps > 1 + unseen:  # It has started over, and not just wrapped.
            self._awaited.clear()
        kept = [each for each in self._awaited.items() if not 0 < each[0] <= unseen]
        self._awaited = dict(kept[-RING_LENGTH:])

    def _routed(self, current: Arrival) -> list[Passage]:
        """Read alike twice, so that the route and its counter are known to be one tire's."""
        values, before = self._signals.values, self._read
        self._read = code, counter = values["route"], values["route_counter"]
        if self._read != before or before == self._taken or not code:
            return []
        self._taken = before
        # A PLC may hold the trigger until the tire has left.
        is_held = current.is_open and current.counter == counter
        passage = self._awaited.pop(counter, Passage(current.tire, None) if is_held else None)
        return [passage._replace(route=ROUTES.get(code, Route.UNKNOWN))] if passage else []
