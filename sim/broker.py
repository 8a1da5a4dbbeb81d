"""A simulated MQTT 5 broker. It takes what is published, and passes nothing on."""

import contextlib
import json
import socket
from io import BufferedIOBase, BytesIO

from sim.faults import SimFault, Switches
from sim.listener import Listener

_MAX_RESULTS = 200_000
_CONNECT, _PUBLISH, _PING = 1, 3, 12
_SIMULATED = b"\x26\x00\x11linesvc-simulated\x00\x04true"  # A user property.
_WELCOME = bytes([0x20, len(_SIMULATED) + 3, 0, 0, len(_SIMULATED)]) + _SIMULATED
# MQTT 3.1.1 has no way to say that this is a simulator, so it would swallow real reports.
_WRONG_VERSION = b"\x20\x02\x00\x01"


class Broker(Listener):
    """`routes` holds the route of each result by its ID, and `latest` each topic's last message."""

    def __init__(self, faults: Switches, port: int = 0) -> None:
        super().__init__(port, self._session, lambda: SimFault.MQTT_DOWN in faults)
        self.routes: dict[str, str] = {}
        self.latest: dict[str, bytes] = {}

    def _session(self, connection: socket.socket) -> None:
        with connection.makefile("rb") as stream:
            while first := stream.read(1):
                kind, packet = first[0] >> 4, stream.read(_variable_integer(stream))
                if kind == _CONNECT and packet.startswith(b"\x00\x04MQTT\x05"):
                    connection.sendall(_WELCOME)
                elif kind == _CONNECT:
                    connection.sendall(_WRONG_VERSION)
                    return
                elif kind == _PUBLISH and first[0] & 0b110 == 0b010:
                    connection.sendall(b"\x40\x02" + self._take(packet))
                elif kind == _PING:
                    connection.sendall(b"\xd0\x00")
                else:
                    return

    def _take(self, packet: bytes) -> bytes:
        """Keep a message of QoS 1, and return its ID."""
        fields = BytesIO(packet)
        topic = fields.read(int.from_bytes(fields.read(2))).decode(errors="replace")
        message_id = fields.read(2)
        fields.read(_variable_integer(fields))  # Its properties.
        self.latest[topic] = payload = fields.read()
        if topic.endswith("/result"):
            with contextlib.suppress(ValueError, LookupError):  # Cut short by a killed station.
                result = json.loads(payload)
                self.routes[result["resultId"]] = result["route"]
            if len(self.routes) > _MAX_RESULTS:
                self.routes.pop(next(iter(self.routes)))
        return message_id


def _variable_integer(stream: BufferedIOBase) -> int:
    """Seven bits a byte, the lowest first."""
    value = 0
    for shift in range(0, 28, 7):
        byte = int.from_bytes(stream.read(1))
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return value
