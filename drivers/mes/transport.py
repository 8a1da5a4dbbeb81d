"""HTTP calls that end by their deadline, whatever the name server or the peer does."""

import contextlib
import http.client
import json
import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.message import Message
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection

from drivers.tls import client_context, tls_remedy
from linesvc.config.login import ClientLogin
from linesvc.domain import clock
from linesvc.domain.errors import ConfigError

MAX_REPLY_BYTES = 64 * 1024
_MAX_CALLS = 32  # Only a name server that hangs can keep that many alive.


class NoReplyError(Exception):
    """Its text names the cause."""


@dataclass(frozen=True)
class Reply:
    """`body` is cut off just past the size limit."""

    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def is_page(self) -> bool:
        return "html" in self.headers.get("Content-Type", "") or "<html" in self.text.lower()

    def json(self) -> Any:
        """Raises `ValueError`."""
        if len(self.body) > MAX_REPLY_BYTES:
            raise ValueError(f"longer than {MAX_REPLY_BYTES} bytes")
        header = Message()
        header["Content-Type"] = self.headers.get("Content-Type", "")
        charset = header.get_content_charset()
        try:
            return json.loads(self.body.decode(charset).encode() if charset else self.body)
        except (ValueError, LookupError, RecursionError):
            raise ValueError("a web page, not JSON" if self.is_page else "not JSON") from None


class Transport:
    """Any thread may call it. It follows no redirect, which could leak a secret."""

    def __init__(self, login: ClientLogin) -> None:
        self._login = login
        self._pools = self._new_pools()
        self._room = threading.Semaphore(_MAX_CALLS)

    def call(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, until_s: float
    ) -> Reply:
        """Every call must be safe to repeat. Raises `NoReplyError`."""

        def exchange() -> Reply:
            # A server may close an idle connection just as it is used, with a 408 or no word.
            with contextlib.suppress(urllib3.exceptions.ProtocolError):
                if (reply := self._exchange(method, url, headers, body, until_s)).status != 408:
                    return reply
            self._pools.clear()
            return self._exchange(method, url, headers, body, until_s)

        if clock.now_s() >= until_s or not self._room.acquire(blocking=False):
            raise NoReplyError("no reply in time")
        try:
            return _Call(exchange, self._room.release).outcome(until_s)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            if tls := next((arg for arg in error.args if isinstance(arg, ssl.SSLError)), None):
                with contextlib.suppress(ConfigError):  # The files may have been renewed.
                    self._pools = self._new_pools()
                raise NoReplyError(tls_remedy("mes", tls)) from None
            raise NoReplyError(_cause(error)) from None

    def close(self) -> None:
        self._pools.clear()

    def _exchange(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, until_s: float
    ) -> Reply:
        if (left_s := until_s - clock.now_s()) <= 0:
            raise TimeoutError
        response = self._pools.request(
            method,
            url,
            body,
            headers=headers,
            timeout=left_s,
            redirect=False,
            preload_content=False,
        )
        try:
            return Reply(response.status, response.headers, response.read(MAX_REPLY_BYTES + 1))
        finally:
            response.close()
            response.release_conn()

    def _new_pools(self) -> urllib3.PoolManager:
        pools = urllib3.PoolManager(
            maxsize=8,
            retries=False,
            socket_options=_socket_options(),
            ssl_context=client_context("mes", self._login),
        )
        pools.pool_classes_by_scheme = {"http": _HttpPool, "https": _HttpsPool}
        return pools


class _Call(threading.Thread):
    """Socket timeouts bound each read, not their sum, and nothing bounds a name's look-up."""

    def __init__(self, exchange: Callable[[], Reply], on_end: Callable[[], None]) -> None:
        super().__init__(name="mes call", daemon=True)
        self.reading: socket.socket | None = None
        self._exchange = exchange
        self._on_end = on_end
        self._outcome: Reply | Exception = TimeoutError()

    def run(self) -> None:
        try:
            self._outcome = self._exchange()
        except Exception as error:
            self._outcome = error
        finally:
            self.reading = None
            self._on_end()

    def outcome(self, until_s: float) -> Reply:
        self.start()
        self.join(until_s - clock.now_s())
        outcome = self._outcome
        if reading := self.reading:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(reading, socket.SHUT_RDWR)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **named: Any) -> None:
        super().__init__(sock, *args, **named)
        if isinstance(call := threading.current_thread(), _Call):
            call.reading = sock

    def _read_status(self) -> tuple[str, int, str]:
        # http.client reads past a 100 only. After a proxy's 102 or 103 it would leave the true
        # reply on the connection, for the next tire to get.
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if 101 < status < 200 else status, reason


class _HttpPool(urllib3.HTTPConnectionPool):
    class ConnectionCls(HTTPConnection):
        response_class = _Response


class _HttpsPool(urllib3.HTTPSConnectionPool):
    class ConnectionCls(HTTPSConnection):
        response_class = _Response


def _socket_options() -> list[tuple[int, int, int | bytes]]:
    """Keep-alives, or a firewall forgets the link during a break and swallows the next look-up."""
    options = [*HTTPConnection.default_socket_options, (socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)]
    # Windows 10 before version 1709 cannot set their pace, and would fail every connection.
    with contextlib.suppress(AttributeError, OSError), socket.socket() as trial:
        trial.setsockopt(*(pace := (socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 20)))
        options.append(pace)
    return options


def _cause(error: Exception) -> str:
    match error:
        case urllib3.exceptions.NameResolutionError():
            return "its name is not known to the name server"
        case urllib3.exceptions.NewConnectionError():
            return "no connection"
        case TimeoutError() | urllib3.exceptions.TimeoutError():
            return "no reply in time"
        case urllib3.exceptions.DecodeError():
            return "its reply is not compressed as it says"
    return "connection lost"
