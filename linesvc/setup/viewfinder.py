"""Has the camera for as long as a page looks at its pictures, and no longer."""

import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Lock, Thread

from linesvc.app.checks.item import Item
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.setup.view import View
from linesvc.station.worker.process import Pipe

MOST_EXAMPLES = 12

_UNWATCHED_S = 5.0
_RETRY_AFTER_S = 3.0
_STOP_LIMIT_S = 5.0
_CRASHED = "The camera's driver crashed. If that repeats, install its maker's software again."


class Viewfinder:
    """All that it holds was taken under one config, and is dropped when that changes.

    `views` has the latest few by their numbers, and `examples` those that are fit to teach from.
    `trouble` says why no picture has come since.
    """

    def __init__(self) -> None:
        self.views: dict[int, View] = {}
        self.examples: dict[int, View] = {}
        self.trouble: Item | None = None
        self.sharpest = 0
        self._count = 0
        self._asked: tuple[StationConfig, bool] | None = None
        self._gathering = False
        self._watched_s = self._ended_s = -float("inf")
        self._turn = Lock()
        self._stop = Event()
        self._thread: Thread | None = None

    def watch(self, config: StationConfig, standing: bool = False, gathering: bool = False) -> None:
        """Call it every second or so. With `gathering`, pictures are added to the `examples`."""
        if not self._turn.acquire(blocking=False):
            return
        try:
            self._watched_s, self._gathering = clock.now_s(), gathering
            if (config, standing) != self._asked:
                self._let_go()
                self.views, self.examples, self.trouble, self.sharpest = {}, {}, None, 0
                self._asked = config, standing
            idle = not (self._thread and self._thread.is_alive())
            if idle and (not self.trouble or clock.now_s() - self._ended_s > _RETRY_AFTER_S):
                self._stop.clear()
                self._thread = Thread(target=self._serve, args=self._asked, daemon=True)
                self._thread.start()
        finally:
            self._turn.release()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Within the block, this holds no device."""
        with self._turn:
            self._let_go()
            yield

    def close(self) -> None:
        with self._turn:
            self._let_go()

    def _let_go(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join()

    def _serve(self, config: StationConfig, standing: bool) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_main, args=(config, standing, theirs), daemon=True)
        process.start()
        theirs.close()
        with suppress(EOFError, OSError):
            while not self._stop.is_set() and clock.now_s() - self._watched_s < _UNWATCHED_S:
                if ours.poll(0.1):
                    self._take(ours.recv())
        ours.close()  # It then switches the light off, and ends.
        process.join(_STOP_LIMIT_S)
        if process.exitcode:
            self.trouble = Item("picture", False, _CRASHED)
        process.kill()
        process.join()
        self._ended_s = clock.now_s()

    def _take(self, message: View | Item) -> None:
        """The page's thread reads meanwhile, so each dict is replaced and never changed."""
        if isinstance(message, Item):
            self.trouble = message
            return
        self._count += 1
        self.views = dict([*self.views.items()][-3:]) | {self._count: message}
        self.trouble, self.sharpest = None, max(self.sharpest, message.sharpness or 0)
        if self._gathering and message.can_teach and len(self.examples) < MOST_EXAMPLES:
            self.examples = self.examples | {self._count: message}


def _main(config: StationConfig, standing: bool, pipe: Pipe) -> None:
    from linesvc.setup.camera_process import take_pictures  # Its libraries stay in this process.

    take_pictures(config, standing, pipe)
