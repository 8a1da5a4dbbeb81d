"""Publishes results, state and alarms."""

import contextlib
import hashlib
import re
import socket
from collections import deque

from pydantic_core import to_json

from drivers.mqtt.connection import Connection
from drivers.plant_messages import alarms_of, result_of, state_message
from drivers.tls import client_context
from linesvc.config.mqtt import MqttConfig
from linesvc.domain import clock
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import SimulatorError
from linesvc.domain.status import Status
from linesvc.domain.values import Record

_OFFLINE = to_json({"state": "OFFLINE"})
# A broker acknowledges a message before it has stored it or passed it on. What it acknowledged
# this shortly before a connection broke is published again.
_IN_DOUBT_S = 2.0


class MqttPublisher:
    """Implements `Destination`."""

    def __init__(self, config: MqttConfig, station: str) -> None:
        self.simulated = False
        self.topic = config.topic or f"linesvc/{re.sub('[+#/]', '_', station)}"
        self._config = config
        # The same after a restart, so that the broker ends the old session, and publishes its
        # will, before the new state. Every broker takes 23 letters and digits.
        place = f"{socket.gethostname()} {self.topic}".encode()
        self._client_id = config.client_id or f"linesvc{hashlib.sha256(place).hexdigest()[:12]}"
        self._connection: Connection | None = None
        self._retained: dict[str, bytes] = {}
        self._recent: deque[tuple[float, Record]] = deque()
        config.password("mqtt")
        if config.tls:
            client_context("mqtt", config)

    def try_login(self, beside_service: bool) -> None:
        """Publishes nothing, and leaves the session of a running station alone."""
        connection = Connection(self._config, self._client_id + "try" * beside_service, will=None)
        self.simulated = connection.simulated
        connection.close()

    def attend(self, status: Status, state: str) -> None:
        connection = self._connected()
        for name, message in ("alarms", alarms_of(status)), ("state", state_message(status, state)):
            if (payload := to_json(message)) != self._retained.get(name):
                connection.publish(f"{self.topic}/{name}", payload, retain=True)
                self._retained[name] = payload

    def report(self, record: Record) -> None:
        connection = self._connected()
        if connection.simulated and not record.simulated:
            raise SimulatorError("mqtt.host is a simulated broker")
        self._publish(connection, record)
        while self._recent[0][0] < self._recent[-1][0] - _IN_DOUBT_S:
            self._recent.popleft()

    def close(self) -> None:
        if connection := self._connection:
            if not connection.lost:
                with contextlib.suppress(FaultError):
                    connection.publish(f"{self.topic}/state", _OFFLINE, retain=True)
            connection.close()
        self._connection = None

    def _connected(self) -> Connection:
        if self._connection is None or self._connection.lost:
            self.close()
            self._retained = {}  # The broker may have forgotten them, or published the will.
            will = f"{self.topic}/state", _OFFLINE
            self._connection = Connection(self._config, self._client_id, will)
            self.simulated |= self._connection.simulated
            if not self._connection.simulated:
                for _ in range(len(self._recent)):
                    self._publish(self._connection, self._recent[0][1])
                    self._recent.popleft()
        return self._connection

    def _publish(self, connection: Connection, record: Record) -> None:
        connection.publish(f"{self.topic}/result", to_json(result_of(record)))
        self._recent.append((clock.now_s(), record))
