"""The server's own certificate, for a plant that issues none."""

import ipaddress
import socket
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil
from asyncua.crypto import cert_gen
from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key
from cryptography.x509.oid import ExtendedKeyUsageOID

from linesvc.files.atomic import replacing

_VALID_DAYS = 20 * 365


def keep_fitting(cert_file: Path, key_file: Path, uri: str, host: str) -> None:
    """Make a new one if this is damaged, out of date, or lacks a name that clients may use.

    Each new one has to be trusted again, by hand, at every client. So no name is ever dropped:
    a network card that is down today may be back tomorrow.
    """
    wanted, had = _names_for(host), []
    with suppress(OSError, ValueError, TypeError):
        certificate = x509.load_pem_x509_certificate(cert_file.read_bytes())
        own_key = load_pem_private_key(key_file.read_bytes(), None).public_key()
        had = _names_in(certificate)
        start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
        is_sound = certificate.public_key() == own_key and start <= datetime.now(UTC) < end
        if is_sound and set(wanted) <= set(had):
            return
    names = [*(had or [x509.UniformResourceIdentifier(uri)]), *wanted]
    key = cert_gen.generate_private_key()
    uses = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    certificate = cert_gen.generate_self_signed_app_certificate(
        key, "linesvc", {}, list(dict.fromkeys(names)), uses, _VALID_DAYS
    )
    with replacing(key_file) as draft:
        draft.touch()
        draft.chmod(0o600)
        draft.write_bytes(cert_gen.dump_private_key_as_pem(key))
    with replacing(cert_file) as draft:
        draft.write_bytes(certificate.public_bytes(Encoding.PEM))


def uri_in(cert_file: Path) -> str | None:
    names = _names_in(x509.load_pem_x509_certificate(cert_file.read_bytes()))
    uris = (each.value for each in names if isinstance(each, x509.UniformResourceIdentifier))
    return next(uris, None)


def _names_in(certificate: x509.Certificate) -> list[x509.GeneralName]:
    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            return list(extension.value)
    return []


def _names_for(host: str) -> list[x509.GeneralName]:
    """Under which a client can reach a server that listens on `host`."""
    names = [socket.gethostname(), host]
    if family := {"0.0.0.0": socket.AF_INET, "::": socket.AF_INET6}.get(host):
        cards = psutil.net_if_addrs().values()
        addresses = (each.address for card in cards for each in card if each.family == family)
        lasting = (each for each in addresses if not ipaddress.ip_address(each).is_link_local)
        names = [socket.gethostname(), socket.getfqdn(), "localhost", *lasting]
    return [_general_name(name) for name in names]


def _general_name(name: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(name))
    except ValueError:
        return x509.DNSName(name.encode("idna").decode())
