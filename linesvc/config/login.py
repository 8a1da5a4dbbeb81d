"""The keys by which the station and a plant system know each other."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from linesvc.config.fields import ConfigPath, read_secret
from linesvc.domain.section import Section


class Login(Section):
    user: Annotated[str, Field(min_length=1, max_length=200)] | None = None
    """The name to log in with"""
    password_file: ConfigPath | None = None
    """A file that holds the user's password"""
    password_env: str | None = None
    """Or an environment variable that holds it"""
    cert_file: ConfigPath | None = None
    """The station's own certificate, as PEM"""
    key_file: ConfigPath | None = None
    """Its private key, as PEM without a passphrase"""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.password_file and self.password_env:
            raise ValueError("set password_file or password_env, not both")
        if bool(self.user) != bool(self.password_file or self.password_env):
            raise ValueError("user goes together with password_file or password_env")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        return self

    def password(self, table: str) -> str | None:
        return read_secret(f"{table}.password", self.password_file, self.password_env)


class ClientLogin(Login):
    ca_file: ConfigPath | None = None
    """The plant's certificate authority, as PEM. The system's are trusted too"""
