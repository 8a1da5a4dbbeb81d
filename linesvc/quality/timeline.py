"""Divides a period into steps that begin at round local times."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

_STEPS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200)
_DAY_S = 86_400


@dataclass(frozen=True)
class Timeline:
    """The first step and the last are cut short by `start` and `end`."""

    start: datetime
    end: datetime
    origin: datetime
    step: timedelta

    @classmethod
    def covering(cls, start: datetime, end: datetime, most_steps: int) -> "Timeline":
        end = max(end, start + timedelta(seconds=1))
        least_s = (end - start).total_seconds() / most_steps
        step_s = next((s for s in _STEPS_S if s >= least_s), math.ceil(least_s / _DAY_S) * _DAY_S)
        step = timedelta(seconds=step_s)
        midnight = start.astimezone().replace(hour=0, minute=0, second=0, microsecond=0)
        return cls(start, end, midnight + (start - midnight) // step * step, step)

    @cached_property
    def steps(self) -> int:
        return math.ceil((self.end - self.origin) / self.step)

    def index(self, moment: datetime) -> int:
        return min(max((moment - self.origin) // self.step, 0), self.steps - 1)

    def edge(self, index: int) -> datetime:
        """When that step begins."""
        return self.origin + index * self.step

    def percent(self, moment: datetime) -> float:
        """How far from `start` to `end`."""
        return round(100 * min(max((moment - self.start) / (self.end - self.start), 0), 1), 2)
