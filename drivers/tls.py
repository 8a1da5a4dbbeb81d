"""TLS toward the plant's servers."""

import ssl

from linesvc.config.login import ClientLogin, Login
from linesvc.domain.errors import ConfigError


def client_context(table: str, login: ClientLogin) -> ssl.SSLContext:
    """Verifies the server, and shows the station's certificate if it has one."""
    try:
        context = ssl.create_default_context()
        if login.ca_file:  # Beside the system's, which a public token issuer needs.
            context.load_verify_locations(login.ca_file)
    except OSError as error:
        cause = "no certificate in PEM form" if isinstance(error, ssl.SSLError) else error.strerror
        raise ConfigError(f"{table}.ca_file: {login.ca_file}: {cause}") from None
    # Python 3.13 demands extensions that an authority made by `openssl req -x509` lacks.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    # A plant often hands out only its issuing authority, without the root above it.
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    context.post_handshake_auth = True  # IIS and Apache may ask for the certificate only then.
    load_own_certificate(table, login, context)
    return context


def load_own_certificate(table: str, login: Login, context: ssl.SSLContext | None = None) -> None:
    """Without a context, it only proves that the certificate and the key belong together."""
    if login.cert_file:
        context = context or ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:  # Without a password, OpenSSL would wait for one on the console.
            context.load_cert_chain(login.cert_file, login.key_file, password="")
        except OSError as error:
            unfit = "not a certificate with its key, as PEM without a passphrase"
            cause = unfit if isinstance(error, ssl.SSLError) else error.strerror
            raise ConfigError(f"{table}.cert_file and key_file: {cause}") from None


def tls_remedy(table: str, error: ssl.SSLError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        found = error.verify_message.rstrip(".")
        if "mismatch" in found:
            return f"TLS: {found}; use a name from its subjectAltName in [{table}]"
        if "expired" in found or "not yet valid" in found:
            return f"TLS: {found}; check this PC's clock, or have the certificate renewed"
        return f"TLS: {found}; put the plant's certificate authority in {table}.ca_file"
    found = (getattr(error, "reason", None) or "failed").replace("_", " ").lower()
    if "wrong version" in found or "record layer" in found:
        return "the server does not speak TLS on this port"
    return f"TLS: {found}; the server may want another certificate in {table}.cert_file"
