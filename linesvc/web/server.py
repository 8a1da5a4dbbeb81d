"""Serves pages from threads: the status page does so in the service's main process."""

import logging
import socket
import threading
from collections.abc import Callable
from typing import Any, Self

import waitress
from flask import Flask
from waitress import wasyncore

from linesvc.config import Settings
from linesvc.domain.status import Status
from linesvc.domain.values import Record
from linesvc.web.metrics import Metrics
from linesvc.web.pages import make_app
from linesvc.web.state import StateWatch

# Few threads, because each busy one competes with the control loop for the GIL.
_THREADS = 2
_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Server:
    """Entering raises `OSError` for a busy port."""

    def __init__(
        self, app: Flask, host: str, port: int, threads: int, form_bytes: int = 2048
    ) -> None:
        self._app, self._host, self._port, self._threads = app, host, port, threads
        self._form_bytes = form_bytes
        self._stop = threading.Event()

    @property
    def url(self) -> str:
        host = _WILDCARDS.get(self._host, self._host)
        return f"http://[{host}]:{self._port}/" if ":" in host else f"http://{host}:{self._port}/"

    def __enter__(self) -> Self:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        listener = socket.create_server((self._host, self._port), family=family)
        self._port = listener.getsockname()[1]
        logging.getLogger("waitress").setLevel(logging.ERROR)  # It warns of every queued request.
        channels: dict[int, Any] = {}
        server = waitress.create_server(
            self._app,
            map=channels,
            sockets=[listener],
            threads=self._threads,
            ident="linesvc",
            max_request_body_size=self._form_bytes,
            max_request_header_size=32_768,
        )

        def serve() -> None:
            while not self._stop.is_set():
                wasyncore.loop(timeout=0.25, map=channels, count=1)
            server.task_dispatcher.shutdown(timeout=1)
            wasyncore.close_all(channels)

        self._thread = threading.Thread(target=serve, name="status-page", daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()


class StatusServer(Server):
    """Set `surface_mode` when it changes. Raises `ConfigError` for an unreadable password."""

    def __init__(self, settings: Settings, status: Callable[[], Status]) -> None:
        self._metrics = Metrics()
        self._watch = StateWatch(status)
        self.surface_mode = settings.surface.mode
        app = make_app(settings, self._watch, self._metrics, lambda: self.surface_mode)
        super().__init__(app, settings.web.host, settings.web.port, _THREADS)

    def observe(self, record: Record) -> None:
        """Count one tire, once its route is known."""
        self._metrics.observe(record)
        self._watch.observe(record)
