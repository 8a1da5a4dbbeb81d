"""Who may see the pages, and what the pages may do."""

import hmac
import secrets
import socket
from pathlib import Path
from urllib.parse import urlsplit

from flask import Flask, Response, abort, request

from linesvc.config.web import WebConfig, is_loopback
from linesvc.files.atomic import replacing

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


def guard(app: Flask, config: WebConfig) -> None:
    """Raises `ConfigError` if the password cannot be read."""
    password = config.password()
    names = {name.lower() for name in (config.host, socket.gethostname(), *config.names)}

    def is_ours(host: str) -> bool:
        # Another site's script can reach this port under that site's name (DNS rebinding).
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        is_address = ":" in name or name.replace(".", "").isdigit()
        return name in names or is_loopback(name) or (is_address and password is not None)

    @app.before_request
    def admit() -> Response | None:
        if not is_ours(request.headers.get("Host", "localhost")):
            return Response("Unknown host name: add it to web.names.\n", 400, mimetype="text/plain")
        given = (request.authorization and request.authorization.password) or ""
        if password is None or hmac.compare_digest(given.encode(), password.encode()):
            return None
        challenge = {"WWW-Authenticate": 'Basic realm="linesvc", charset="UTF-8"'}
        return Response("The password is needed.\n", 401, challenge, mimetype="text/plain")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response


def guard_writes(app: Flask, token_file: Path, refusal: str) -> None:
    """Take a form only from this server's own pages, which put `form_token` in it.

    Another site can make a browser post here, password and all, but cannot read the token.
    It is kept in a file, so that a page which is open outlives a restart. Raises `OSError`.
    """
    if not (token_file.exists() and token_file.stat().st_size):
        with replacing(token_file) as draft:
            draft.write_bytes(secrets.token_bytes())
    token = app.jinja_env.globals["form_token"] = token_file.read_bytes().hex()

    @app.before_request
    def admit() -> None:
        given = request.form.get("token", "").encode()
        if request.method not in ("GET", "HEAD") and not hmac.compare_digest(given, token.encode()):
            abort(403, refusal)

    @app.after_request
    def refuse_frames(response: Response) -> Response:
        response.headers["X-Frame-Options"] = "DENY"  # Or another site could borrow a click.
        return response
