"""A photo-eye on a discrete input of a Modbus I/O module."""

import math
from contextlib import suppress

from drivers.modbus import ModbusLink, Place
from linesvc.config.plc import PhotoEye
from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError

_RETRY_AFTER_S = 0.5


class ModbusEye:
    """`broken` is debounced: it stays true until the beam has been seen clear for long enough.

    It is None while the module cannot be read, and `error` then says why.
    The beam `is_held` once it has been broken for longer than one tire takes.
    """

    def __init__(self, config: PhotoEye, link: ModbusLink | None = None) -> None:
        self.broken: bool | None = None
        self.is_held = False
        self.error: FaultError | None = None
        self.simulated = False
        self.hold_s = config.hold_ms / 1000
        self._config = config
        self._link = link or ModbusLink(config)
        self._place = Place(config.input, is_input=True)
        self._clear_since_s = self._broken_since_s = math.inf
        self._retry_s = -math.inf

    @property
    def next_tire_s(self) -> float:
        """The earliest time at which another tire can count."""
        return min(self._clear_since_s, clock.now_s()) + self._config.debounce_ms / 1000

    def read(self) -> None:
        if clock.now_s() < self._retry_s:
            return
        try:
            if self.broken is None:
                self._link.find_wiring(self._place)
                with suppress(FaultError):  # Some modules ignore the question.
                    self.simulated |= "simulat" in (self._link.identification() or "").lower()
            values = self._link.read(self._place, 1)
            if values is None:
                raise FaultError(faults.PHOTO_EYE_DOWN, f"its module has no {self._place}")
        except FaultError as error:
            self.broken, self.error = None, FaultError(faults.PHOTO_EYE_DOWN, error.detail)
            self.is_held, self._retry_s = False, clock.now_s() + _RETRY_AFTER_S
            return
        now_s, covered = clock.now_s(), values[0] != self._config.inverted
        self._clear_since_s = math.inf if covered else min(self._clear_since_s, now_s)
        settled = now_s - self._clear_since_s >= self._config.debounce_ms / 1000
        if not self.broken:
            self._broken_since_s = now_s
        self.broken, self.error = covered or (bool(self.broken) and not settled), None
        too_long = covered and now_s - self._broken_since_s > self._config.longest_break_ms / 1000
        self.is_held = self.broken and (self.is_held or too_long)

    def close(self) -> None:
        self._link.close()
