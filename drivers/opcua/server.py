"""The server, inside its own process."""

import asyncio
import hmac
import socket
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from asyncua import ua
from asyncua.crypto.permission_rules import User, UserRole
from asyncua.server.server import Server
from asyncua.server.user_managers import UserManager

from drivers.opcua.certificate import keep_fitting, uri_in
from drivers.opcua.filters import mend_event_filters
from drivers.opcua.nodes import Nodes
from linesvc import __version__
from linesvc.config.opcua import OpcUaConfig
from linesvc.domain.errors import ConfigError

_ENCRYPTED = [
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes128Sha256RsaOaep_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]


class _Readers(UserManager):
    """Nobody is an administrator, whom asyncua would let write."""

    def __init__(self, config: OpcUaConfig) -> None:
        self._config = config

    def get_user(
        self,
        iserver: object,
        username: str | None = None,
        password: str | None = None,
        certificate: Any = None,
    ) -> User | None:
        if self._config.user:
            try:
                wanted = self._config.password("opcua") or ""
            except ConfigError:
                return None
            matches = hmac.compare_digest((password or "").encode(), wanted.encode())
            # asyncua accepts sessions on the plain channel that it keeps for discovery. Only an
            # encrypted channel comes with the client's certificate.
            if not (certificate and matches and username == self._config.user):
                return None
        return User(UserRole.User)


async def serve(
    config: OpcUaConfig, station: str, data_dir: Path, receive: Callable[[], Any]
) -> None:
    """Show what `receive` gives, until it raises."""
    mend_event_filters()
    server = Server(user_manager=_Readers(config))
    await server.init()
    server.set_endpoint(config.url)
    server.set_server_name(f"linesvc {station}")
    server.product_uri = "urn:linesvc"
    await server.set_build_info(
        server.product_uri, "linesvc", "linesvc", __version__, __version__, datetime.now(UTC)
    )
    uri = f"urn:{socket.gethostname()}:linesvc"
    if config.user:
        cert_file = config.cert_file or data_dir / "opcua-cert.pem"
        key_file = config.key_file or data_dir / "opcua-key.pem"
        if not config.cert_file:
            keep_fitting(cert_file, key_file, uri, config.host)
        await server.load_certificate(cert_file.read_bytes(), "pem")
        await server.load_private_key(key_file.read_bytes(), format="pem")
        uri = uri_in(cert_file) or uri  # Clients refuse a server that has another.
        server.set_security_policy(_ENCRYPTED)
        server.set_identity_tokens([ua.UserNameIdentityToken])
    else:
        server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        server.set_identity_tokens([ua.AnonymousIdentityToken])
    await server.set_application_uri(uri)
    nodes = await Nodes.create(server)
    await server.start()
    while True:
        state, alarms, result = await asyncio.to_thread(receive)
        await nodes.show_state(state, alarms)
        if result:
            await nodes.show_result(result)
