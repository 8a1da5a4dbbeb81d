"""Tells systemd that the control loop is turning. Does nothing under any other manager."""

import contextlib
import os
import socket
import sys

_FEED_EVERY_S = 0.5


class Watchdog:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._due_s = float("-inf")

    def feed(self, now_s: float) -> None:
        """Call it from the control loop alone: a timer thread would outlive a hang."""
        if sys.platform != "win32" and self._address and now_s >= self._due_s:
            self._due_s = now_s + _FEED_EVERY_S
            with (
                socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as link,
                contextlib.suppress(OSError),
            ):
                link.setblocking(False)
                link.sendto(b"READY=1\nWATCHDOG=1", self._address)
