"""The parts that watch the line without steering it: the status page and the drift warnings."""

import traceback
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from queue import SimpleQueue
from threading import Thread

from linesvc.config import Settings
from linesvc.domain import clock
from linesvc.domain.criteria import Criteria
from linesvc.domain.phrases import say
from linesvc.domain.recipe import Recipe
from linesvc.domain.status import Status
from linesvc.domain.values import Record
from linesvc.quality.drift import DriftWatch
from linesvc.quality.same_place import PlaceWatch
from linesvc.station.journal import Journal
from linesvc.station.messages import Event, Health
from linesvc.web.server import StatusServer


class Monitoring:
    """They run on their own thread, and no failure of theirs stops the line."""

    def __init__(
        self,
        settings: Settings,
        history: Iterable[Record],
        post: Callable[[Event], None],
        journal: Journal,
    ) -> None:
        self.status = Status(clock.now_s(), False, False, (), {}, {})
        self._post = post
        self._journal = journal
        self._records: SimpleQueue[Record | Recipe] = SimpleQueue()
        self._drift = DriftWatch(settings.recipe)
        self._places = PlaceWatch()
        self._model: str | None = None
        for record in history:
            self._drift.observe(record)
            self._watch_places(record)
        self._stack = ExitStack()
        self._page: StatusServer | None = None
        if settings.web.enabled:
            try:
                self._page = self._stack.enter_context(StatusServer(settings, lambda: self.status))
            except OSError as error:
                cause = error.strerror or error
                journal.notice(say("No status page, check web.port: {cause}.", cause=cause))
            else:
                journal.notice(say("Status page: {address}", address=self._page.url))
        Thread(target=self._serve, name="monitoring", daemon=True).start()

    def show(self, status: Status) -> None:
        if status.ready and not self.status.ready:
            self._journal.notice(say("Ready to inspect."))
        self.status = status

    def observe(self, record: Record) -> None:
        """Call once a tire, when its route is known."""
        self._records.put(record)

    def use(self, criteria: Criteria) -> None:
        self._records.put(criteria.recipe)
        if self._page:
            self._page.surface_mode = criteria.surface.mode

    def close(self) -> None:
        self._stack.close()

    def _watch_places(self, record: Record) -> None:
        """A new model may be the remedy, so what failed under the last one is forgotten."""
        if record.versions.model != self._model:
            self._places, self._model = PlaceWatch(), record.versions.model
        self._places.observe(record)

    def _serve(self) -> None:
        while True:
            record = self._records.get()
            if isinstance(record, Recipe):
                self._drift.use(record)
                continue
            try:
                self._post(Health("drift", tuple(self._drift.observe(record))))
                self._watch_places(record)
                self._post(Health("places", tuple(self._places.errors())))
                if self._page and not record.challenge:
                    self._page.observe(record)
            except Exception:
                self._journal.traceback(traceback.format_exc())
