"""A barcode reader that sends its codes over TCP, and the rule for whose code each one is."""

import math
import re
import socket
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from linesvc.config.plc import Reader
from linesvc.domain import clock, faults
from linesvc.domain.barcode import bare_barcode
from linesvc.domain.faults import FaultError

_END = re.compile(rb"[\r\n\x03]")
_GREETING_OF_A_SIMULATOR = b"linesvc-simulated"
_CONNECT_WITHIN_S = 0.25
_RETRY_AFTER_S = 0.5
_BACKLOG_S = 0.3  # Some readers first send what they read while nobody was connected.
_ENDS_WITHIN_S = 1.0
_SAME_LABEL_S = 5.0  # No tire comes round again so soon; a reader that repeats itself does.
_MOST_BYTES = 4096


class _Code(NamedTuple):
    """It came at some moment between the two."""

    text: str
    from_s: float
    to_s: float


class TcpReader:
    """`error` says why no code can come. Only connecting waits."""

    def __init__(self, config: Reader, connect: Callable[[], socket.socket] | None = None) -> None:
        self.error: FaultError | None = None
        self.simulated = False
        self.latest: str | None = None
        self.after_s = config.after_ms / 1000
        self._config = config
        self._connect = connect or partial(_connect, config.host, config.port)
        self._socket: socket.socket | None = None
        self._codes: deque[_Code] = deque(maxlen=64)
        self._unended = b""
        self._read_s = self._began_s = self._trusted_s = self._retry_s = -math.inf
        self._tire_before = _Code("", -math.inf, -math.inf)

    def read(self) -> None:
        asked_s = clock.now_s()
        if asked_s < self._retry_s:
            return
        try:
            data = self._receive()
        except (OSError, UnicodeError) as error:
            self.close()
            cause = getattr(error, "strerror", None) or error
            self._fail(f"{self._config.host}:{self._config.port}, {cause}")
            self._retry_s = clock.now_s() + _RETRY_AFTER_S
            return
        now_s = clock.now_s()
        if not self._unended:
            self._began_s = self._read_s
        *messages, unended = _END.split(self._unended + data)
        for message in filter(bytes.strip, messages):
            if message == _GREETING_OF_A_SIMULATOR:
                self.simulated = True
            elif self._began_s >= self._trusted_s:
                self.latest = bare_barcode(message.decode("latin-1"))
                self._codes.append(_Code(self.latest, self._began_s, now_s))
            self._began_s = self._read_s
        self._unended, self._read_s, self.error = unended[:_MOST_BYTES], asked_s, None
        if unended.strip() and now_s - self._began_s > _ENDS_WITHIN_S:
            self._fail("it does not end its codes with CR, LF or ETX")

    def code_of(self, earliest_s: float, latest_s: float) -> str:
        """Of the tire whose trigger came between the two. Ask `after_s` later, once for each.

        That is the only code that came in its time, and nearer to it than to the tire before.
        In any doubt it is empty.
        """
        before = self._tire_before
        start_s = max(earliest_s - self._config.before_ms / 1000, (before.to_s + latest_s) / 2)
        came = [code for code in self._codes if code.to_s >= start_s]
        self._codes.clear()
        texts = {code.text for code in came}
        clear = len(texts) == 1 and any(code.from_s >= min(start_s, earliest_s) for code in came)
        text = texts.pop() if clear and not self._unended.strip() else ""
        self._tire_before = _Code(text, earliest_s, latest_s)
        return "" if text == before.text and latest_s - before.to_s < _SAME_LABEL_S else text

    def has_stray_code(self, next_tire_s: float) -> bool:
        """Whether a code is neither the last tire's, nor late enough to be the next one's."""
        latest_s = next_tire_s - self._config.before_ms / 1000
        own = ("", self._tire_before.text)
        return any(code.text not in own and code.to_s <= latest_s for code in self._codes)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
        self._socket, self._unended = None, b""

    def _receive(self) -> bytes:
        if self._socket is None:
            self._socket = self._connect()
            self._read_s = clock.now_s()
            self._trusted_s = self._read_s + _BACKLOG_S
        try:
            data = self._socket.recv(_MOST_BYTES)
        except BlockingIOError:
            return b""
        if not data:
            raise ConnectionError("it hung up")
        return data

    def _fail(self, cause: str) -> None:
        self.error = FaultError(faults.READER_DOWN, cause)


def _connect(host: str, port: int) -> socket.socket:
    link = socket.create_connection((host, port), _CONNECT_WITHIN_S)
    link.setblocking(False)
    # We never send, so only keep-alives can show that a reader has lost its power.
    link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 2)
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPINTVL, 1)
    return link
