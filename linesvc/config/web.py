"""The [web] table, for the status page."""

import ipaddress
from typing import Annotated, Self

from pydantic import Field, model_validator

from linesvc.config.fields import ConfigPath, Host, read_secret
from linesvc.domain.section import Section


class WebConfig(Section):
    """The status page, the health check and the metrics."""

    enabled: bool = True
    """Serve the status page, `/healthz` and `/metrics`"""
    host: Host = "127.0.0.1"
    """The address to listen on. Any but a loopback address needs a password"""
    port: Annotated[int, Field(ge=0, le=65535)] = 8080
    """The status page's port. 0 picks a free one"""
    names: tuple[Host, ...] = ()
    """Further DNS names under which browsers may ask for the page"""
    password_file: ConfigPath | None = None
    """A file that holds the password"""
    password_env: str | None = None
    """Or an environment variable that holds it"""
    idle_after_s: Annotated[float, Field(ge=1, le=86_400)] = 45
    """After this long without a tire, the page says so"""

    @model_validator(mode="after")
    def _network_needs_password(self) -> Self:
        if self.password_file and self.password_env:
            raise ValueError("set password_file or password_env, not both")
        if not (self.password_file or self.password_env or is_loopback(self.host)):
            raise ValueError("a host other than 127.0.0.1 needs password_file or password_env")
        return self

    def password(self) -> str | None:
        return read_secret("web.password", self.password_file, self.password_env or None)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
