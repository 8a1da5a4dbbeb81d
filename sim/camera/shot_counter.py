"""Tells which shot of its burst an exposure is, as a light controller with a sequence does."""

import math

_STARTS_OVER_AFTER_S = 0.2


class ShotCounter:
    def __init__(self) -> None:
        self._last_s = -math.inf
        self._shot = 0

    def count(self, at_s: float) -> int:
        """Call it once for each exposure. The first after a pause is shot 0."""
        self._shot = self._shot + 1 if at_s - self._last_s < _STARTS_OVER_AFTER_S else 0
        self._last_s = at_s
        return self._shot
