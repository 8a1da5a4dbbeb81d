"""Keeps the server in a process of low priority, where no client can slow a verdict."""

import asyncio
import contextlib
import importlib.util
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import psutil

from drivers.plant_messages import alarms_of, result_of, state_message
from drivers.tls import load_own_certificate
from linesvc.config.opcua import OpcUaConfig
from linesvc.domain import clock, faults
from linesvc.domain.errors import ConfigError
from linesvc.domain.faults import FaultError
from linesvc.domain.status import Status
from linesvc.domain.values import Record

_RESULTS_HELD = 1000
_STATE_EVERY_S = 0.5
_START_LIMIT_S = 120.0
_HANG_LIMIT_S = 30.0
_RESTART_AFTER_S = 3.0
_LONGEST_PAUSE_S = 60.0

_Look = Callable[[], tuple[Status, str]]


class OpcUaServer:
    """No call waits for the server."""

    def __init__(self, config: OpcUaConfig, station: str, data_dir: Path) -> None:
        if importlib.util.find_spec("asyncua") is None:
            raise ConfigError("opcua.enabled needs an extra: pip install 'linesvc[opcua]'")
        config.password("opcua")
        load_own_certificate("opcua", config)
        self._arguments = (config, station, data_dir)
        self._results: deque[Record] = deque(maxlen=_RESULTS_HELD)
        self._news = threading.Event()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, look: _Look, on_health: Callable[[tuple[FaultError, ...]], None]) -> None:
        """`look` gives the station's status, and its state in a word."""

        def keep_alive() -> None:
            pause_s = _RESTART_AFTER_S
            while not self._closing.is_set():
                started_s = clock.now_s()
                if cause := self._run_once(look, lambda: on_health(())):
                    on_health((FaultError(faults.OPCUA_DOWN, cause),))
                if clock.now_s() - started_s > _LONGEST_PAUSE_S:
                    pause_s = _RESTART_AFTER_S
                self._closing.wait(pause_s)
                pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)  # A start costs seconds of CPU.

        self._thread = threading.Thread(target=keep_alive, name="opcua", daemon=True)
        self._thread.start()

    def observe(self, record: Record) -> None:
        self._results.append(record)
        self._news.set()

    def close(self) -> None:
        self._closing.set()
        self._news.set()
        if self._thread:
            self._thread.join()

    def _run_once(self, look: _Look, on_ready: Callable[[], None]) -> str | None:
        """Feed one process until it fails, and say how; None if we are closing."""
        context = multiprocessing.get_context("spawn")
        pipe, far_end = context.Pipe()
        process = context.Process(target=_main, args=(far_end, *self._arguments), daemon=True)
        process.start()
        far_end.close()
        try:
            # The server asks for each message, so no write can block, and silence shows a hang.
            limit_s = _START_LIMIT_S
            while self._heard(pipe, limit_s):
                if last_words := pipe.recv():
                    return str(last_words)
                if limit_s == _START_LIMIT_S:
                    on_ready()
                    limit_s = _HANG_LIMIT_S
                pipe.send(self._next_message(look))
            return None if self._closing.is_set() else "it hung"
        except (EOFError, OSError):
            return "it crashed"
        finally:
            process.kill()
            process.join()
            process.close()
            pipe.close()

    def _heard(self, pipe: Any, limit_s: float) -> bool:
        until_s = clock.now_s() + limit_s
        while not self._closing.is_set() and clock.now_s() < until_s:
            if pipe.poll(0.2):
                return True
        return False

    def _next_message(self, look: _Look) -> tuple[object, ...]:
        self._news.clear()
        if not self._results:
            self._news.wait(_STATE_EVERY_S)
        result = result_of(self._results.popleft()) if self._results else None
        status, state = look()
        return state_message(status, state), alarms_of(status), result


def _main(pipe: Any, config: OpcUaConfig, station: str, data_dir: Path) -> None:
    # A console or a service manager signals every process. The service ends this one.
    for name in ("SIGINT", "SIGTERM", "SIGBREAK"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    logging.disable()
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        with contextlib.suppress(PermissionError):  # A hardened unit may forbid even this.
            os.nice(10)

    def receive() -> Any:
        try:
            pipe.send(None)
            return pipe.recv()
        except (EOFError, OSError):  # The service is gone, and its state must not be shown on.
            os._exit(0)

    try:
        from drivers.opcua.server import serve  # asyncua stays out of the service's process.

        asyncio.run(serve(config, station, data_dir, receive))
    except Exception as error:
        with contextlib.suppress(OSError):
            pipe.send(getattr(error, "strerror", None) or repr(error))
