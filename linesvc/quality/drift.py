"""Warns of a wearing stamp or a drifting light while tires still pass."""

import math
import statistics
from collections import deque

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.findings import Mark
from linesvc.domain.phrases import joined, say
from linesvc.domain.recipe import LightLimits, Recipe, Shape
from linesvc.domain.values import Record, Verdict
from linesvc.domain.wording import name_of_stamp

_MEMORY_MARKS = 2048
_WINDOWS = (12, 24, 48, 96, 192)
_RECENT = 32
_SIGNIFICANT_Z = 4.75
_MIN_DROP_POINTS = 1.5
_MIN_SCATTER_POINTS = 0.25
_MIN_MARKS = 24
_IDLE_TIRES = 1000  # A stamp that is out of use is no longer worth an alarm.

_LIGHT_TIRES = 25
_LIGHT_WARNS_AT = 0.4  # Of the recipe's tolerance, beyond which tires are diverted.
_LIGHT_CLEARS_AT = 0.25

_Key = tuple[str, str, Shape]  # Product, color, shape.


class _Stamp:
    """The completeness of one color and shape, on the line or on a product with its own recipe.

    It is wearing when the latest marks, over any of several windows, lie below all the earlier
    ones by more than chance explains. Slower wear shows when the scatter nears the limit.
    """

    def __init__(self, gauge_px: float) -> None:
        self.gauge_px = gauge_px
        self.limit = 0.0
        self.wearing = False
        self.last_tire = 0
        self._sums = deque([0.0], maxlen=_MEMORY_MARKS + 1)
        self._latest = 0.0
        self._mean_step = 0.0

    @property
    def _count(self) -> int:
        return len(self._sums) - 1

    @property
    def _scatter(self) -> float:
        # From the steps between neighbors, which a trend does not inflate.
        return max(self._mean_step * math.sqrt(math.pi) / 2, _MIN_SCATTER_POINTS)

    def mean(self, marks: int = _RECENT) -> float:
        marks = min(marks, self._count)
        return (self._sums[-1] - self._sums[-1 - marks]) / marks

    def add(self, completeness: float) -> None:
        if self._count >= _WINDOWS[0]:  # One poor mark is not a trend.
            completeness = max(completeness, self.mean(_WINDOWS[0]) - 2.5 * self._scatter)
        if self._count:
            step = abs(completeness - self._latest)
            self._mean_step += (step - self._mean_step) / min(self._count, 256)
        self._latest = completeness
        self._sums.append(self._sums[-1] + completeness)
        if self._count < _MIN_MARKS:
            return
        if not self.wearing:
            self.wearing = self._near_limit(3.0) or any(map(self._has_dropped, _WINDOWS))
        elif self.mean() >= self.mean(_MEMORY_MARKS) and not self._near_limit(3.5):
            self.wearing = False
            self._sums = deque([0.0], maxlen=_MEMORY_MARKS + 1)  # A new foil starts afresh.

    def _near_limit(self, scatters: float) -> bool:
        # Capped, or a line with a wide but steady scatter would be warned for good.
        margin = min(scatters * self._scatter, scatters + 0.5)
        return self._count >= _RECENT and self.mean() - margin < self.limit

    def _has_dropped(self, window: int) -> bool:
        earlier = self._count - window
        if earlier < max(window // 2, 12):
            return False
        drop = (self._sums[-1 - window] - self._sums[0]) / earlier - self.mean(window)
        chance = self._scatter * math.sqrt(1 / window + 1 / earlier)
        # The scatter of few marks is itself uncertain.
        return drop > max(_MIN_DROP_POINTS, (_SIGNIFICANT_Z + 20 / self._count) * chance)


class _Light:
    """The belt's brightness, against the recipe's or else against the first tires seen."""

    def __init__(self, limits: LightLimits) -> None:
        self._reference = limits.background_level
        self._tolerance = limits.background_tolerance
        self._levels: deque[float] = deque(maxlen=_LIGHT_TIRES)
        self.warning: FaultError | None = None

    def add(self, level: float) -> None:
        self._levels.append(level)
        if len(self._levels) < _LIGHT_TIRES:
            return
        median = statistics.median(self._levels)
        self._reference = self._reference or median
        change = (median - self._reference) / max(self._reference, 0.05)
        if abs(change) > _LIGHT_WARNS_AT * self._tolerance:
            brighter = say("{share:.0%} brighter than it was", share=change)
            darker = say("{share:.0%} darker than it was", share=-change)
            self.warning = FaultError(faults.LIGHT_DRIFT, brighter if change > 0 else darker)
        elif abs(change) < _LIGHT_CLEARS_AT * self._tolerance:
            self.warning = None


class DriftWatch:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._light = _Light(recipe.light)
        self._stamps: dict[_Key, _Stamp] = {}
        self._worn: dict[_Key, _Stamp] = {}
        self._tires = 0

    def use(self, recipe: Recipe) -> None:
        """Go on under a changed recipe."""
        if recipe.light != self._recipe.light:
            self._light = _Light(recipe.light)
        self._recipe = recipe

    def observe(self, record: Record) -> list[FaultError]:
        """Take in one tire, once, and return the warnings that stand: at most one of each kind."""
        if record.findings and record.judgment.verdict is not Verdict.UNINSPECTED:
            self._tires += 1
            self._light.add(record.findings.light.background_level)
            product = record.product_code if record.product_code in self._recipe.products else ""
            recipe = self._recipe.for_product(product)
            for mark in record.findings.marks:
                # A spoiled mark says little about the stamp, and the reject alarms count those.
                if mark.qualified:
                    self._add(mark, product, recipe)
        return [warning for warning in (self._wear_warning(), self._light.warning) if warning]

    def _add(self, mark: Mark, product: str, recipe: Recipe) -> None:
        key = product, mark.color, mark.shape
        # Grades against another size of stamp are not comparable, and the step would read as wear.
        gauge = recipe.stamps.sizes_mm.get(mark.shape, 0) / recipe.mm_per_px
        if key not in self._stamps or self._stamps[key].gauge_px != gauge:
            self._stamps[key] = _Stamp(gauge)
        stamp = self._stamps[key]
        stamp.limit, stamp.last_tire = recipe.qualified_above(mark.shape), self._tires
        stamp.add(mark.completeness)
        if stamp.wearing:
            self._worn[key] = stamp
        else:
            self._worn.pop(key, None)

    def _wear_warning(self) -> FaultError | None:
        worn = [
            say(
                "{stamp} averages {percent:.1f}% (needs over {limit:g}%)",
                stamp=_of_product(name_of_stamp(color, shape), product),
                percent=stamp.mean(_WINDOWS[0]),
                limit=stamp.limit,
            )
            for (product, color, shape), stamp in self._worn.items()
            if self._tires - stamp.last_tire < _IDLE_TIRES
        ]
        return FaultError(faults.STAMP_WEARING, joined(", ", worn)) if worn else None


def _of_product(stamp: str, product: str) -> str:
    return say("{stamp} of {product}", stamp=stamp, product=product) if product else stamp
