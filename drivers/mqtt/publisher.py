"""Publishes results, state and alarms."""

import contextlib
import hashlib
import re
import socket
from collections import deque

from pydantic_core import to_json

from drivers.lockout import LockedOutError, Lockout
from drivers.mqtt.connection import (
    BrokerError,
    Connection,
    LoginRefusedError,
    UnreachableError,
    Will,
)
from drivers.plant_messages import alarms_of, result_of, state_message
from drivers.tls import client_context
from linesvc.config.mqtt import MqttConfig
from linesvc.domain import clock
from linesvc.domain.errors import ConfigError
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
        self._lockout = Lockout(config.password_file)
        self._told: dict[str, bytes] = {}  # The latest state and alarms, by topic.
        self._recent: deque[tuple[float, Record]] = deque()
        self._in_doubt: deque[Record] = deque()
        config.password("mqtt")
        if config.tls:
            client_context("mqtt", config)

    def try_login(self, beside_service: bool) -> Will | None:
        """Publishes nothing, and leaves the session of a running station alone.

        Returns the last will that the broker took.
        """
        connection = self._log_in(self._client_id + "try" * beside_service)
        connection.close()
        return connection.will

    def attend(self, status: Status, state: str) -> None:
        latest = {
            f"{self.topic}/alarms": to_json(alarms_of(status)),
            f"{self.topic}/state": to_json(state_message(status, state)),
        }
        news = {topic: each for topic, each in latest.items() if each != self._told.get(topic)}
        self._told = latest
        if self._connection and not self._connection.lost:
            _tell(self._connection, news)
        self._connected()

    def report(self, record: Record) -> None:
        connection = self._connected()
        if connection.simulated and not record.simulated:
            raise SimulatorError("mqtt.host is a simulated broker")
        self._publish(connection, record)

    def close(self) -> None:
        if connection := self._connection:
            if connection.will and not connection.lost:
                with contextlib.suppress(BrokerError):
                    connection.publish(*connection.will)
            connection.close()
        self._connection = None

    def _connected(self) -> Connection:
        if self._connection is None or self._connection.lost:
            self.close()
            self._in_doubt.extend(record for _, record in self._recent)
            self._recent.clear()
            self._connection = self._log_in(self._client_id)
        while self._in_doubt and not self._connection.simulated:
            self._publish(self._connection, self._in_doubt[0])
            self._in_doubt.popleft()
        return self._connection

    def _log_in(self, client_id: str) -> Connection:
        try:
            password = self._config.password("mqtt")
            self._lockout.admit(password or "")
            connection = self._best_connection(client_id, password)
        except (ConfigError, LockedOutError) as error:
            raise BrokerError(str(error)) from None
        except LoginRefusedError as error:
            if not password:
                raise
            raise BrokerError(self._lockout.refused(password, error.detail)) from None
        self._lockout.accepted()
        self.simulated |= connection.simulated
        return connection

    def _best_connection(self, client_id: str, password: str | None) -> Connection:
        """With a state that is retained, else with one that is not, else for results alone.

        Brokers refuse by a code, by hanging up or by silence, so only trying can tell.
        """
        for retain in (True, False):
            will = Will(f"{self.topic}/state", _OFFLINE, retain)
            try:
                with contextlib.ExitStack() as undo:
                    connection = Connection(self._config, client_id, password, will)
                    undo.callback(connection.close)
                    _tell(connection, self._told)
                    undo.pop_all()
                return connection
            except UnreachableError:
                raise
            except LoginRefusedError:
                break  # Each try may count against the account.
            except BrokerError:
                continue
        return Connection(self._config, client_id, password, will=None)

    def _publish(self, connection: Connection, record: Record) -> None:
        topic = f"{self.topic}/result"
        is_heard = connection.publish(topic, to_json(result_of(record)))
        if self._config.needs_subscriber and not is_heard:
            raise BrokerError(
                f"nobody subscribes to {topic}; start its subscriber or, if a rule in the broker "
                "takes the results, set mqtt.needs_subscriber = false"
            )
        self._recent.append((now_s := clock.now_s(), record))
        while self._recent[0][0] < now_s - _IN_DOUBT_S:
            self._recent.popleft()


def _tell(connection: Connection, messages: dict[str, bytes]) -> None:
    """Only beside a last will, which takes the state back when the station dies."""
    if will := connection.will:
        try:
            for topic, payload in messages.items():
                connection.publish(topic, payload, will.retain)
        except BrokerError as error:
            connection.lost = error.detail  # The next one finds out what the broker takes now.
            raise
