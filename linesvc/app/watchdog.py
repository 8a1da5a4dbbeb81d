"""Tells the service's manager that the control loop is turning: systemd, or our Windows host."""

import contextlib
import os
import socket
import sys

_FEED_EVERY_S = 0.5


class Watchdog:
    """Does nothing if no manager has left an address in the environment."""

    def __init__(self) -> None:
        self._manager: tuple[socket.AddressFamily, str | tuple[str, int]] | None = None
        if port := os.environ.get("LINESVC_WATCHDOG_PORT"):
            self._manager = socket.AF_INET, ("127.0.0.1", int(port))
        elif sys.platform != "win32" and (path := os.environ.get("NOTIFY_SOCKET")):
            self._manager = socket.AF_UNIX, "\0" + path[1:] if path.startswith("@") else path
        self._due_s = float("-inf")

    def feed(self, now_s: float) -> None:
        """Call it from the control loop alone: a timer thread would outlive a hang."""
        if self._manager and now_s >= self._due_s:
            self._due_s = now_s + _FEED_EVERY_S
            family, address = self._manager
            with contextlib.suppress(OSError), socket.socket(family, socket.SOCK_DGRAM) as link:
                link.setblocking(False)
                link.sendto(b"READY=1\nWATCHDOG=1", address)
