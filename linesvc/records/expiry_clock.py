"""The time by which pictures expire. It follows the PC's clock, but never by a jump."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.records.evidence_files import BUNDLE_SHELF
from linesvc.records.memo import recall, remember

_JUMP = timedelta(days=14)  # A shorter one may be a holiday, and costs little if it is not.
_PAUSE = timedelta(days=3)
_CATCH_UP_SPEED = 2


@dataclass
class _Times:
    seen: datetime
    trusted: datetime
    jumped: datetime | None = None


class ExpiryClock:
    """After a jump it pauses and warns. If the new date stays, it gains on it a day a day."""

    def __init__(self, root: Path, now: datetime) -> None:
        self._path = root / "clock.json"
        if not (times := recall(self._path, _Times)):
            days = (root / BUNDLE_SHELF).glob("*/")
            written_s = max((day.stat().st_mtime for day in days), default=now.timestamp())
            last = min(now, datetime.fromtimestamp(written_s, UTC))
            times = _Times(last, last)
        self._times = times

    @property
    def warning(self) -> FaultError | None:
        jumped, trusted = self._times.jumped, self._times.trusted
        if jumped is None:
            return None
        return FaultError(faults.CLOCK_JUMPED, f"from {trusted:%F} to {jumped:%F}")

    def follow(self, now: datetime) -> datetime:
        """Take in the PC's time, and return the one to go by."""
        times = self._times
        step, times.seen = now - times.seen, now
        if abs(step) > _JUMP:
            times.jumped = now if abs(now - times.trusted) > _JUMP else None
        elif times.jumped and now - times.jumped > _PAUSE:
            times.jumped = None
        elif not times.jumped:
            times.trusted = max(times.trusted, min(now, times.trusted + _CATCH_UP_SPEED * step))
        return min(now, times.trusted)

    def save(self) -> None:
        remember(self._path, self._times)
