"""One connection to a broker, from CONNECT until it breaks."""

import contextlib
import socket
import ssl
import threading
from typing import Any, NamedTuple

from paho.mqtt import client as paho
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from drivers.tls import client_context, tls_remedy
from linesvc.config.mqtt import MqttConfig
from linesvc.domain import faults
from linesvc.domain.errors import ConfigError
from linesvc.domain.faults import FaultError

_KEEPALIVE_S = 10  # The broker publishes the will after one and a half of these.
_SIMULATED_PROPERTY = "linesvc-simulated"
_CONNECT = -1  # In place of a message's ID.
_NOBODY_SUBSCRIBES = "No matching subscribers"
_LOGIN_REFUSALS = ("Bad user name or password", "Not authorized")
_PACKET_OVERHEAD_BYTES = 10
_REMEDIES = {
    "Unsupported protocol version": 'set mqtt.version to the other of "5" and "3.1.1"',
    "Bad user name or password": "check mqtt.user and its password",
    "Not authorized": "check mqtt.user, its password, and its right to publish under mqtt.topic",
    "Client identifier not valid": "set mqtt.client_id",
}


class BrokerError(FaultError):
    def __init__(self, detail: str) -> None:
        super().__init__(faults.MQTT_REPORTS_WAITING, detail)


class UnreachableError(BrokerError):
    """No broker answered, so there is no point in asking it for less."""


class LoginRefusedError(BrokerError):
    """Some brokers say the same of a last will that they do not allow."""


class Will(NamedTuple):
    topic: str
    payload: bytes
    retain: bool


class Connection:
    """Calls raise `BrokerError`. It never reconnects, so only the outbox repeats a report."""

    def __init__(
        self, config: MqttConfig, client_id: str, password: str | None, will: Will | None
    ) -> None:
        self.simulated = False
        self.will = will
        self.lost: str | None = None
        self._limits: object = None
        self._config = config
        self._answers: dict[int, ReasonCode] = {}
        self._changed = threading.Condition()
        self._client = client = paho.Client(
            CallbackAPIVersion.VERSION2,
            client_id,
            protocol=paho.MQTTv5 if config.version == "5" else paho.MQTTv311,
            reconnect_on_failure=False,
        )
        client.on_connect = self._on_connect
        client.on_publish = lambda _client, _data, mid, reason, _more: self._answer(mid, reason)
        client.on_disconnect = self._on_disconnect
        client.on_socket_open = _send_at_once
        client.connect_timeout = config.timeout_ms / 1000
        if will:
            client.will_set(will.topic, will.payload, qos=1, retain=will.retain)
        try:
            if config.user:
                client.username_pw_set(config.user, password)
            if config.tls:
                client.tls_set_context(client_context("mqtt", config))
            client.connect(*config.address, _KEEPALIVE_S)
        except (OSError, ConfigError, UnicodeError) as error:
            raise UnreachableError(self._cause(error)) from None
        client.loop_start()
        try:
            self._await(_CONNECT)
            if getattr(self._limits, "MaximumQoS", 1) == 0:
                raise BrokerError("it allows only QoS 0, which confirms nothing; have it allow 1")
        except FaultError:
            self.close()
            raise

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> bool:
        """Returns once the broker has taken it: false if it says that nobody subscribes."""
        size = len(topic.encode()) + len(payload) + _PACKET_OVERHEAD_BYTES
        if size > (most := getattr(self._limits, "MaximumPacketSize", size)):
            raise BrokerError(f"a message has {size:,} bytes, and it allows only {most:,}")
        message = self._client.publish(topic, payload, qos=1, retain=retain)
        return self._await(message.mid) != _NOBODY_SUBSCRIBES

    def close(self) -> None:
        """A connection that is in doubt is cut, so that the broker publishes the will."""
        if not self.lost:
            self._client.disconnect()
        elif isinstance(link := self._client.socket(), socket.socket):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(link, socket.SHUT_RDWR)
        self._client.loop_stop()
        # They hold this object, and paho closes its own sockets only when it is collected.
        self._client.on_connect = self._client.on_publish = self._client.on_disconnect = None

    def _await(self, mid: int) -> str:
        """The broker's word for its answer."""
        connecting = mid == _CONNECT
        with self._changed:
            answered = self._changed.wait_for(
                lambda: mid in self._answers or self.lost, self._config.timeout_ms / 1000
            )
            reason = self._answers.pop(mid, None)
            if reason is None:
                self.lost = self.lost or "no reply in time"
                detail = self.lost + "; check mqtt.port, tls, version and cert_file" * connecting
                raise (UnreachableError if connecting and not answered else BrokerError)(detail)
        word = str(reason)
        if reason.is_failure:
            detail = "; ".join(filter(None, (f"it says '{word}'", _REMEDIES.get(word))))
            is_login = connecting and word in _LOGIN_REFUSALS
            raise (LoginRefusedError if is_login else BrokerError)(detail)
        return word

    def _on_connect(
        self, _client: object, _data: object, _flags: object, reason: ReasonCode, more: object
    ) -> None:
        self.simulated = _SIMULATED_PROPERTY in dict(getattr(more, "UserProperty", ()))
        self._limits = more
        self._answer(_CONNECT, reason)

    def _on_disconnect(
        self, _client: object, _data: object, flags: Any, reason: ReasonCode, _more: object
    ) -> None:
        with self._changed:
            told = flags.is_disconnect_packet_from_server
            self.lost = f"it hung up, saying '{reason}'" if told else "connection lost"
            self._changed.notify_all()

    def _answer(self, mid: int, reason: ReasonCode) -> None:
        with self._changed:
            self._answers[mid] = reason
            self._changed.notify_all()

    def _cause(self, error: Exception) -> str:
        match error:
            case ConfigError():
                return str(error)
            case ssl.SSLEOFError() | ConnectionResetError() if self._config.tls:
                return "it hung up on TLS; if it has none on this port, set mqtt.tls = false"
            case ssl.SSLError():
                return tls_remedy("mqtt", error)
            case socket.gaierror() | UnicodeError():
                return "its name is not known to the name server"
            case TimeoutError():
                return "no reply in time"
        return f"no connection to port {self._config.address[1]}"


def _send_at_once(_client: object, _data: object, link: Any) -> None:
    link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
