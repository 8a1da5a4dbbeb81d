"""The [opcua] table."""

from typing import Self

from pydantic import model_validator

from linesvc.config.fields import Host, Port
from linesvc.config.login import Login
from linesvc.config.web import is_loopback


class OpcUaConfig(Login):
    """With a user, the server takes only encrypted sessions under that login."""

    enabled: bool = False
    """Serve the station's state and results, read-only"""
    host: Host = "127.0.0.1"
    """The address to listen on; any other needs a user and a password"""
    port: Port = 4840
    """The port to listen on"""

    @model_validator(mode="after")
    def _network_needs_login(self) -> Self:
        if not (self.user or is_loopback(self.host)):
            raise ValueError("a host other than 127.0.0.1 needs user and password_file")
        if self.cert_file and not (self.key_file and self.user):
            raise ValueError("cert_file needs key_file and user")
        return self

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"opc.tcp://{host}:{self.port}"
