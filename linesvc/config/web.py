"""The [web] table, for the status page."""

import ipaddress
from typing import Annotated, Self

from pydantic import Field, model_validator

from linesvc.config.fields import ConfigPath, Host, read_secret
from linesvc.domain.section import Section


class WebConfig(Section):
    """`names` are further names under which browsers may ask for the page."""

    enabled: bool = True
    host: Host = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8080
    names: tuple[Host, ...] = ()
    password_file: ConfigPath | None = None
    password_env: str | None = None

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
