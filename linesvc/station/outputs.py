"""Everything that the control loop asks of the rest of the station."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from linesvc.domain.status import Alarm
from linesvc.domain.tire_count import TireCount
from linesvc.domain.values import Record, TireId
from linesvc.station.messages import Order


@dataclass(frozen=True)
class Outputs:
    """None of these may wait or raise. Answers come back later, as events.

    `show_route` is also told whether this route corrects one that it was shown before.
    """

    order: Callable[[Order], None]
    look_up: Callable[[TireId], None]
    save: Callable[[Record | Alarm | TireCount], None]
    show_verdict: Callable[[Record], None]
    show_route: Callable[[Record, bool], None]
    show_repeat: Callable[[Record], None]
    show_alarm: Callable[[Alarm], None]
    show_notice: Callable[[str], None]
    utc_now: Callable[[], datetime]
    new_id: Callable[[], str]
