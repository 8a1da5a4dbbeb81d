"""Accounts that lock, SAP's tokens, proxies, issuers and certificates, on servers of the test's."""

import os
import select
import socket
import ssl
import threading
from contextlib import closing, contextmanager, suppress
from http.client import parse_headers

import pytest
import trustme
from flask import Flask, abort, request
from werkzeug.serving import make_server

from drivers.mes.proxy import basic_login
from drivers.mes.rest import HttpMes
from linesvc.app.checks.plant import check_mes
from linesvc.config import Settings
from linesvc.config.mes import MesConfig
from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from sim.listener import Listener
from tests.drivers.camera.rig import raises
from tests.drivers.mes.raw import answering, reply
from tests.samples import record

TIRE = {"partId": "1", "productId": "P", "marks": []}


def mes_at(url, **keys):
    return closing(HttpMes(MesConfig(url=url, lookup_timeout_ms=10_000, **keys)))


@contextmanager
def serving(app, tls=None):
    server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=tls)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()


def authority(folder, name):
    """Gives a server's TLS context, the authority, and the file that trusts it."""
    issuer, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    issuer.issue_cert("127.0.0.1").configure_cert(tls)
    issuer.cert_pem.write_to_path(folder / name)
    return tls, issuer, folder / name


@pytest.fixture
def secret(tmp_path):
    (tmp_path / "secret").write_text("s3cret")
    return tmp_path / "secret"


def test_a_refused_password_is_tried_seldom_until_its_file_is_saved(secret, monkeypatch):
    tries, now_s = [], clock.now_s

    def refuse(connection, _):
        tries.append(elapsed_s)
        connection.sendall(reply(401, b"Logon failed"))

    with answering(refuse, user="line4", password_file=secret) as mes:
        monkeypatch.setattr(clock, "now_s", lambda: now_s() + elapsed_s)
        for elapsed_s in range(0, 8 * 3600, 60):  # noqa: B007
            for call in (lambda: mes.look_up("1"), lambda: mes.report(record())):
                with raises(faults.MES_TOKEN_REFUSED, "Logon failed; to spare the account"):
                    call()
        assert [round(each, -3) for each in tries] == [0, 0, 2000]
        os.utime(secret, (1, 1))
        with pytest.raises(FaultError):
            mes.look_up("1")
    assert len(tries) == 4


def test_sap_gateway_gets_its_token_and_cookie_and_again_when_the_session_ends():
    app, sessions, stored = Flask(__name__), [], []

    @app.get("/srv/")
    def fetch():
        assert (request.headers["X-CSRF-Token"], request.args["sap-client"]) == ("Fetch", "100")
        sessions.append(f"t{len(stored)}==")
        return "", {"x-csrf-token": sessions[-1], "Set-Cookie": f"SAP={sessions[-1]}; Path=/"}

    @app.post("/srv/Results")
    def store():
        token = request.headers.get("X-CSRF-Token")
        if token not in sessions or request.headers.get("Cookie") != f"SAP={token}":
            return "CSRF token validation failed", 403, {"x-csrf-token": "Required"}
        stored.append(token)
        return {"d": {"ResultId": request.json["resultId"]}}, 201

    with (
        serving(app) as url,
        mes_at(f"{url}/srv", report={"path": "/Results?sap-client=100"}) as mes,
    ):
        mes.report(record(1))
        mes.report(record(2))
        sessions.clear()
        mes.report(record(3))
    assert stored == ["t0==", "t0==", "t2=="]


@contextmanager
def proxy(login=None):
    """Answers plain calls itself, and tunnels others to this PC. Gives its URL and what it got."""
    asked = []

    def serve(connection):
        with connection.makefile("rb") as stream:
            method, target, _ = stream.readline().decode().split()
            asked.append(target)
            if parse_headers(stream).get("Proxy-Authorization") != login:
                connection.sendall(reply(407, b"", "Proxy-Authenticate: Basic"))
            elif method != "CONNECT":
                connection.sendall(reply(200, TIRE, "Connection: close"))
            else:
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                with socket.create_connection(("127.0.0.1", int(target.split(":")[1]))) as far:
                    other = {connection: far, far: connection}
                    while data := (end := select.select([*other], [], [])[0][0]).recv(9999):
                        other[end].sendall(data)

    with Listener(0, serve, lambda: False) as server:
        yield f"http://127.0.0.1:{server.port}", asked


def test_the_environments_proxy_is_used_but_not_for_this_pc(monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with proxy(basic_login("me", "p@ss")) as (url, asked):
        monkeypatch.setenv("http_proxy", url.replace("//", "//me:p%40ss@"))
        with answering(reply(200, TIRE)) as near, mes_at("http://mes.localhost:1") as far:
            assert near.look_up("1") == far.look_up("1")
        assert asked == ["http://mes.localhost:1/expectations?partId=1"]
        item = check_mes(Settings(mes={"url": "http://mes.localhost:1"}), "1")
    assert (item.ok, "[mes.proxy]" in item.message, "p%40ss" in item.message) == (True, True, False)


def test_a_configured_proxy_tunnels_tls_and_is_spared_a_wrong_password(tmp_path, secret):
    app, (tls, _, ca_file) = Flask(__name__), authority(tmp_path, "ca.pem")
    app.get("/expectations")(
        lambda: abort(400) if "Proxy-Authorization" in request.headers else TIRE
    )
    with serving(app, tls) as url, proxy(basic_login("me", "right")) as (proxy_url, asked):
        keys = {"url": proxy_url, "user": "me", "password_file": secret}
        with mes_at(url, ca_file=ca_file, proxy=keys) as mes:
            for _ in range(3):
                with raises(faults.MES_LOOKUP_DOWN, "proxy .* says HTTP 407 Basic"):
                    mes.look_up("1")
            secret.write_text("right")
            assert mes.look_up("1").product_code == "P"
        with mes_at(url, ca_file=ca_file, proxy=keys | {"bypass": ["127.0.0.1"]}) as mes:
            assert mes.look_up("1").product_code == "P"
    assert len(asked) == 2


def test_a_public_issuer_with_a_resource_and_a_query_beside_the_plants_authority(
    tmp_path, secret, monkeypatch
):
    plant_tls, _, ca_file = authority(tmp_path, "plant.pem")
    public_tls, _, roots = authority(tmp_path, "roots.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(roots))
    issuer, app = Flask("issuer"), Flask("mes")
    issuer.post("/token")(
        lambda: {"access_token": f"{request.args['p']}-{request.form.get('resource')}"}
    )
    refusal = "", 401, {"WWW-Authenticate": 'Bearer error="invalid_audience"'}
    app.get("/expectations")(lambda: TIRE if request.authorization.token == "b2c-mes" else refusal)
    with serving(issuer, public_tls) as issuer_url, serving(app, plant_tls) as url:
        keys = {"token_url": f"{issuer_url}/token?p=b2c", "client_id": "line4"}
        keys["client_secret_file"] = secret
        with mes_at(url, ca_file=ca_file, oauth2=keys | {"resource": "mes"}) as mes:
            assert mes.look_up("1").product_code == "P"
        with (
            mes_at(url, ca_file=ca_file, oauth2=keys) as mes,
            raises(faults.MES_TOKEN_REFUSED, "invalid_audience.*resource"),
        ):
            mes.look_up("1")


def test_a_server_may_ask_for_the_certificate_after_the_handshake(tmp_path):
    tls, issuer, ca_file = authority(tmp_path, "ca.pem")
    issuer.configure_trust(tls)
    tls.verify_mode, tls.post_handshake_auth = ssl.CERT_REQUIRED, True
    issuer.issue_cert("station").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")

    def serve(connection):
        with tls.wrap_socket(connection, server_side=True) as stream:
            stream.recv(9999)
            stream.verify_client_post_handshake()
            stream.do_handshake()
            stream.settimeout(0.05)
            while not stream.getpeercert():
                with suppress(TimeoutError):
                    if not stream.recv(1):
                        return
            stream.sendall(reply(200, TIRE))

    with Listener(0, serve, lambda: False) as server:
        url = f"https://127.0.0.1:{server.port}"
        with mes_at(url, ca_file=ca_file, cert_file=tmp_path / "own.pem") as mes:
            assert mes.look_up("1").product_code == "P"
