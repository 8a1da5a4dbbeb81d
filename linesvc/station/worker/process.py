"""The worker's threads: devices, vision, new models, and the main one for orders."""

import contextlib
import os
import traceback
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from typing import Any, Protocol

from linesvc.domain import clock
from linesvc.domain.faults import FaultError
from linesvc.station.messages import Inspect, Inspected, Keep, Prepare, Prepared, Shoot, UseDevices
from linesvc.station.worker.acquisition import Acquisition, Picture
from linesvc.station.worker.inspection import Inspection
from linesvc.station.worker.signals import HEARTBEAT_EVERY_S, Heartbeat, Send, Traceback

_IDLE_S = 0.1


class Pipe(Protocol):
    """One end of a `multiprocessing.Pipe`, whose class differs between platforms."""

    def send(self, obj: Any, /) -> None: ...
    def recv(self) -> Any: ...
    def poll(self, timeout: float | None = ..., /) -> bool: ...
    def close(self) -> None: ...


def sender(pipe: Pipe) -> Send:
    lock = Lock()

    def send(message: object) -> None:
        # If the parent is gone, the main thread is about to find out.
        with lock, contextlib.suppress(OSError):
            pipe.send(message)

    return send


def die(send: Send) -> None:
    """End the process over the exception being handled. The supervisor starts another."""
    send(Traceback(traceback.format_exc()))
    os._exit(1)


def serve(
    pipe: Pipe,
    send: Send,
    acquisition: Acquisition,
    inspection: Inspection,
    prepare: Callable[[Prepare], Prepared],
) -> None:
    """Carry out orders until told to stop, or until the parent dies."""
    shots: SimpleQueue[Shoot | UseDevices | None] = SimpleQueue()
    work: SimpleQueue[Picture | Inspect | Keep | None] = SimpleQueue()
    models: SimpleQueue[Prepare] = SimpleQueue()

    def work_devices(order: Shoot | UseDevices) -> None:
        if isinstance(order, UseDevices):
            acquisition.use_devices(order.allowed)
            return
        try:
            work.put(acquisition.shoot(order))
        except FaultError as error:
            send(Inspected(order.tire, error))

    def tend_devices() -> None:
        if first := shots.get():  # Ahead of the first heartbeat, since a camera search is slow.
            work_devices(first)
            _work_through(shots, work_devices, acquisition.tend, "devices", send)
        acquisition.close()

    def run_vision() -> None:
        _work_through(work, inspection.take, lambda: None, "vision", send)

    def prepare_models() -> None:
        while True:
            send(prepare(models.get()))

    Thread(target=_or_die, args=(prepare_models, send), daemon=True).start()
    threads = [
        Thread(target=_or_die, args=(job, send), daemon=True) for job in (tend_devices, run_vision)
    ]
    for thread in threads:
        thread.start()
    with contextlib.suppress(EOFError, OSError):
        while (order := pipe.recv()) is not None:
            if isinstance(order, Shoot | UseDevices):
                shots.put(order)
            elif isinstance(order, Prepare):
                models.put(order)
            else:
                work.put(order)
    shots.put(None)
    work.put(None)
    for thread in threads:
        thread.join(1)


def _or_die(job: Callable[[], None], send: Send) -> None:
    try:
        job()
    except Exception:
        die(send)


def _work_through(
    queue: SimpleQueue[Any],
    handle: Callable[[Any], None],
    between: Callable[[], None],
    name: str,
    send: Send,
) -> None:
    heartbeat_due_s = 0.0
    while True:
        if clock.now_s() >= heartbeat_due_s:
            heartbeat_due_s = clock.now_s() + HEARTBEAT_EVERY_S
            send(Heartbeat(name))
        with contextlib.suppress(Empty):
            if (item := queue.get(timeout=_IDLE_S)) is None:
                return
            handle(item)
        if queue.empty():
            between()
