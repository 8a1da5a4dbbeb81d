"""A loopback TCP port that can be unplugged."""

import contextlib
import socket
import sys
from collections.abc import Callable
from threading import Event, Thread
from typing import Self

_LOOK_EVERY_S = 0.05


class Listener:
    """Serves each connection on its own thread. While `is_down`, it drops and refuses all."""

    def __init__(
        self, port: int, serve: Callable[[socket.socket], None], is_down: Callable[[], bool]
    ) -> None:
        self._serve = serve
        self._is_down = is_down
        self._socket = _bound(port)
        self._socket.listen()
        self.port: int = self._socket.getsockname()[1]
        self._connections: set[socket.socket] = set()
        self._closing = Event()
        self._thread = Thread(target=self._accept, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._thread.join()

    def _accept(self) -> None:
        while not self._closing.is_set():
            if self._is_down():
                self._drop_all()
                self._socket = _bound(self.port)  # Bound but not listening: the port stays ours.
                while self._is_down() and not self._closing.wait(_LOOK_EVERY_S):
                    pass
                self._socket.listen()
            with contextlib.suppress(OSError):
                connection, _ = self._socket.accept()
                self._connections.add(connection)
                Thread(target=self._converse, args=(connection,), daemon=True).start()
        self._drop_all()

    def _converse(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._serve(connection)
        self._connections.discard(connection)

    def _drop_all(self) -> None:
        self._socket.close()
        for connection in self._connections.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _bound(port: int) -> socket.socket:
    server = socket.socket()
    if sys.platform != "win32":  # There the option would share a busy port instead.
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        server.bind(("127.0.0.1", port))
    except OSError as error:
        server.close()
        raise OSError(error.errno, f"{error.strerror}: 127.0.0.1:{port}") from None
    server.settimeout(_LOOK_EVERY_S)
    return server
