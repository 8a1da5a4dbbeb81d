"""Asks the MES about tires, off the control thread."""

from collections.abc import Callable
from queue import SimpleQueue
from threading import Thread

from linesvc.domain import clock
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import FaultError
from linesvc.domain.values import TireId
from linesvc.station.messages import Event, LookedUp

# Enough that a slow answer for one tire does not hold up the next at five tires a second.
_THREADS = 4


class LookUps:
    def __init__(
        self, ask: Callable[[str], Expectation], post: Callable[[Event], None], patience_s: float
    ) -> None:
        self._ask = ask
        self._post = post
        self._patience_s = patience_s
        self._waiting: SimpleQueue[tuple[TireId, float]] = SimpleQueue()
        for _ in range(_THREADS):
            Thread(target=self._serve, name="look-up", daemon=True).start()

    def look_up(self, tire: TireId) -> None:
        self._waiting.put((tire, clock.now_s() + self._patience_s))

    def _serve(self) -> None:
        while True:
            tire, stale_s = self._waiting.get()
            if clock.now_s() < stale_s:
                try:
                    self._post(LookedUp(tire, self._ask(tire.barcode)))
                except FaultError as error:
                    self._post(LookedUp(tire, error))
