"""Starts the worker, relays its messages, and replaces it when it dies or hangs."""

import contextlib
import multiprocessing
import threading
from collections.abc import Callable
from queue import SimpleQueue

from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from linesvc.station.messages import Event, Health, Order, UseDevices
from linesvc.station.worker.process import Pipe
from linesvc.station.worker.signals import Heartbeat, Traceback

# Hundreds of molds take a while to index, and a camera search is slow.
START_LIMIT_S = 120.0
_THREADS = {"devices", "vision"}
_RESTART_AFTER_S = 0.5
_RESTART_AFTER_FAILED_START_S = 3.0
_STOP_LIMIT_S = 5.0


class Supervisor:
    """`main` runs in the new process with its end of the pipe, so it must be picklable."""

    def __init__(
        self,
        main: Callable[[Pipe], None],
        hang_limit_s: float,
        post: Callable[[Event], None],
        log_traceback: Callable[[str], None],
    ) -> None:
        self._main = main
        self._hang_limit_s = hang_limit_s
        self._post = post
        self._log_traceback = log_traceback
        self._orders: SimpleQueue[Order | None] = SimpleQueue()
        self._ready = False
        self._standing_order: UseDevices | None = None
        self._replacing = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="supervisor", daemon=True)
        self._thread.start()

    def order(self, order: Order) -> None:
        """Never waits. With no worker ready the order is dropped, and the deadline takes over.

        Only `UseDevices` stands, for every worker to come.
        """
        with self._replacing:
            if isinstance(order, UseDevices):
                self._standing_order = order
            if self._ready or order is self._standing_order:
                self._orders.put(order)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _serve(self) -> None:
        while not self._closing.is_set():
            started = self._run_one_worker()
            self._closing.wait(_RESTART_AFTER_S if started else _RESTART_AFTER_FAILED_START_S)

    def _run_one_worker(self) -> bool:
        # A fresh pipe each time: a killed worker may leave half a message in the old one.
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        process = context.Process(target=_await_main, args=(far_end,), name="worker", daemon=True)
        try:
            with contextlib.closing(far_end):
                process.start()
        except OSError as error:
            pipe.close()
            self._lost(f"it cannot be started: {error.strerror}")
            return False
        with self._replacing:
            orders = self._orders = SimpleQueue()
            if self._standing_order:
                orders.put(self._standing_order)
        feeder = threading.Thread(
            target=_feed, args=(self._main, orders, pipe), name="orders", daemon=True
        )
        feeder.start()

        cause = self._listen(pipe)
        started, self._ready = self._ready, False
        orders.put(None)
        if cause:
            self._lost(cause)
        elif started:
            process.join(_STOP_LIMIT_S)
        process.kill()
        process.join()
        process.close()
        feeder.join()
        pipe.close()
        return started

    def _lost(self, cause: str) -> None:
        self._post(Health("worker", (FaultError(faults.WORKER_DOWN, cause),)))

    def _listen(self, pipe: Pipe) -> str | None:
        """Relay events until the worker fails, and say how; None if we are closing."""
        give_up_s = clock.now_s() + START_LIMIT_S
        heartbeats_s: dict[str, float] = {}
        last_words = ""
        while not self._closing.is_set():
            try:
                message = pipe.recv() if pipe.poll(0.2) else None
            except (EOFError, OSError):
                return f"it crashed{last_words}"
            last_words = f": {message.gist}" if isinstance(message, Traceback) else ""
            if isinstance(message, Heartbeat):
                heartbeats_s[message.thread] = clock.now_s()
                if heartbeats_s.keys() == _THREADS:
                    give_up_s = min(heartbeats_s.values()) + self._hang_limit_s
                    if not self._ready:
                        self._ready = True
                        self._post(Health("worker"))
            elif isinstance(message, Traceback):
                self._log_traceback(message.text)
            elif message is not None:
                self._post(message)
            # Unread messages may hold a heartbeat: then this process stalled, not the worker.
            if clock.now_s() > give_up_s and not pipe.poll(0):
                return "it hung"
        return None


def _await_main(pipe: Pipe) -> None:
    """`main` holds a whole model, so it comes through our own pipe.

    `Process.start` would wait for ever to hand that much to a process that has died.
    """
    pipe.recv()(pipe)


def _feed(main: Callable[[Pipe], None], orders: SimpleQueue[Order | None], pipe: Pipe) -> None:
    """A hung worker stops reading, and then only this thread waits."""
    with contextlib.suppress(OSError):
        pipe.send(main)
        while (order := orders.get()) is not None:
            pipe.send(order)
        pipe.send(None)
