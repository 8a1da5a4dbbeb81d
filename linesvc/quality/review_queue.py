"""The frames that wait for a reviewer, and what a choice does."""

import itertools
from datetime import UTC, datetime

from linesvc.config import Settings
from linesvc.domain.period import Period
from linesvc.domain.values import Record
from linesvc.quality.doubt import Doubt, doubt_of
from linesvc.records.history import History
from linesvc.records.reviewed_frames import kept_frames, shelve
from linesvc.records.reviews import Choice, Condition, Reviews
from linesvc.records.versions import VersionStore

MOST_WAITING = 2000


class ReviewQueue:
    """One thread at a time may call it. Its order holds until `refill`."""

    def __init__(self, settings: Settings, period: Period) -> None:
        self._data_dir, self._recipe = settings.station.data_dir, settings.recipe
        self._period = period
        self._order: list[str] = []
        self._versions = VersionStore(settings.station.data_dir)
        self.reviews = Reviews(self._data_dir)

    def reshelve(self, history: History) -> None:
        """Finish what a crash or a restore left undone."""
        for attempt in filter(None, map(history.by_result_id, self.reviews.result_ids())):
            self._shelve(attempt.record)

    def doubt(self, record: Record) -> Doubt:
        return doubt_of(record, self._versions.recipe_of(record, self._recipe))

    def refill(self, history: History) -> None:
        """Take the latest frames that have no choice, and put the doubtful ones first."""
        kept = kept_frames(self._data_dir, self._period)
        attempts = (history.by_result_id(each) for each in kept if not self.reviews.of(each))
        margins = {
            attempt.record.result_id: self.doubt(attempt.record).margin
            for attempt in itertools.islice(filter(None, attempts), MOST_WAITING)
        }
        self._order = sorted(margins, key=margins.__getitem__)

    def waiting(self, after: str | None = None) -> list[str]:
        """Result IDs, going round from the one after this."""
        start = self._order.index(after) + 1 if after in self._order else 0
        turned = self._order[start:] + self._order[:start]
        return [each for each in turned if not self.reviews.of(each)]

    def beside(self, result_id: str, step: int) -> str | None:
        """The next or the previous in the order, reviewed or not."""
        if result_id not in self._order:
            return next(iter(self.waiting()), None) if step > 0 else None
        place = self._order.index(result_id) + step
        return self._order[place] if 0 <= place < len(self._order) else None

    def choose(self, record: Record, condition: Condition | None, by: str) -> None:
        """None takes the standing choice back. Raises `OSError`."""
        result_id, barcode, now = record.result_id, record.tire.barcode, datetime.now(UTC)
        before = self.reviews.of(result_id)
        if not (before and (before.condition, before.by) == (condition, by)):
            self.reviews.add(
                Choice(time=now, by=by, result_id=result_id, barcode=barcode, condition=condition)
            )
        self._shelve(record)
        if result_id not in self._order:
            self._order.insert(0, result_id)

    def _shelve(self, record: Record) -> None:
        standing = self.reviews.of(record.result_id)
        shelve(self._data_dir, record, standing.condition if standing else None)
