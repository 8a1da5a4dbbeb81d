"""The [mqtt] table. No address has a default."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from linesvc.config.fields import Host, Port
from linesvc.config.login import ClientLogin

_Name = Annotated[str, Field(min_length=1, max_length=200)]


class MqttConfig(ClientLogin):
    host: Host
    """The broker's name or address"""
    port: Port | None = None
    """8883 with TLS, 1883 without"""
    tls: bool = True
    """Encrypt, and verify the broker's certificate"""
    version: Annotated[Literal["5", "3.1.1"], BeforeValidator(str)] = "5"
    """Only under MQTT 5 does a broker say that it dropped a report"""
    topic: _Name | None = None
    """What the three topics start with; by default `linesvc/` and the station's name"""
    client_id: _Name | None = None
    """By default one made from the names of the station and the PC"""
    needs_subscriber: bool = True
    """A report waits while the broker says that nobody subscribes to it"""
    timeout_ms: Annotated[float, Field(ge=100, le=60_000)] = 5000
    """How long the broker may take to answer"""

    @field_validator("host")
    @classmethod
    def _is_no_url(cls, host: str) -> str:
        if "/" in host or "@" in host or host.count(":") == 1:
            raise ValueError("give the name alone; port, tls and user are keys of their own")
        return host.strip()

    @field_validator("topic")
    @classmethod
    def _can_be_published_to(cls, topic: str) -> str:
        if "+" in topic or "#" in topic or topic.startswith("$"):
            raise ValueError("must hold no + or #, and not start with $")
        return topic.rstrip("/")

    @model_validator(mode="after")
    def _certificates_are_used(self) -> Self:
        if not self.tls and (self.ca_file or self.cert_file):
            raise ValueError("ca_file and cert_file need tls = true")
        return self

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (8883 if self.tls else 1883)
