"""What the live page shows of the records."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

from linesvc.config import Settings
from linesvc.domain.errors import InputError
from linesvc.domain.period import Period, recent_shifts
from linesvc.domain.phrases import say
from linesvc.domain.values import Verdict
from linesvc.records.history import StoredRecord, open_history
from linesvc.records.outbox import Backlog

_LATEST, _REJECTS, _ESCAPES, _REPEATS = 16, 12, 4, 3
_ESCAPES_STAND = timedelta(hours=1)


@dataclass(frozen=True)
class Overview:
    """`counts` are those of `shift`, and `escapes` a few of the last hour's `escaped` tires.

    `repeats` are a few of that hour's tires whose barcode was released before.
    `quiet_s` is the time since the last tire, if known.
    """

    shift: Period
    troubles: Sequence[str]
    counts: Counter[Verdict] = field(default_factory=Counter)
    latest: Sequence[StoredRecord] = ()
    rejects: Sequence[StoredRecord] = ()
    escapes: Sequence[StoredRecord] = ()
    escaped: int = 0
    repeats: Sequence[StoredRecord] = ()
    backlog: Mapping[str, Backlog] = field(default_factory=dict)
    quiet_s: float | None = None

    def is_idle(self, after_s: float) -> bool:
        """Records that cannot be read are no sign that the belt stands."""
        return not self.troubles if self.quiet_s is None else self.quiet_s >= after_s


def read_overview(settings: Settings, now: datetime) -> Overview:
    """Never raises: the state and the alarms matter most when the records cannot be read."""
    shift = next(recent_shifts(settings.station.shifts or {say("Today"): time()}, now))
    lately = Period(now - _ESCAPES_STAND, shift.end)
    try:
        with open_history(settings.station.data_dir) as history:
            latest = history.latest(_LATEST)
            quiet_s = (now - latest[0].record.created_at).total_seconds() if latest else None
            return Overview(
                shift=shift,
                counts=history.verdicts(shift),
                latest=latest,
                rejects=history.not_passed(Verdict.REJECT, Period(end=shift.end), _REJECTS),
                escapes=history.escaped(lately, _ESCAPES, rejects_first=True),
                escaped=history.count_escaped(lately),
                repeats=history.repeated(lately, _REPEATS),
                backlog=history.backlog(),
                # A tire may come while this is read. Further ahead, the clock was wrong.
                quiet_s=None if quiet_s is None or quiet_s < -60 else max(quiet_s, 0),
                troubles=history.damage.lines(),
            )
    except InputError as error:
        return Overview(shift, [str(error)])
