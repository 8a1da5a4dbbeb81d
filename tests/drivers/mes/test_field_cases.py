"""What databases, proxies and web frameworks do to replies, byte for byte."""

import gzip
import json
import socket
import ssl
import subprocess
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace
from email.utils import formatdate

import pytest
import trustme

from drivers.mes.rest import HttpMes
from linesvc.app.checks.plant import check_mes
from linesvc.config import Settings
from linesvc.config.mes import MesConfig
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import MesBusyError
from sim.mes import MesServer
from tests.drivers.mes.raw import answering, reply
from tests.samples import EXPECTATION, record

ID = "0f8fad5b-d9cb-469f-a165-70867728950e"
RECORD = replace(record(), result_id=ID)
TIRE = '{"partId": "1", "productId": "Größe", "marks": [{"color": "red", "shape": "square"}]}'


@pytest.mark.parametrize(
    "answer",
    [
        reply(201, {"resultId": ID.upper()}),
        reply(200, {"ResultID": f"{{{ID}}}   "}),
        reply(200, {"result_id": ID.replace("-", "")}),
        reply(201, [{"resultid": f"urn:uuid:{ID}"}]),
        reply(202, ID),
        reply(200, ID.encode() + b"\r\n"),
        reply(201, {"Id": ID}),
        reply(409, {"resultId": ID.upper()}),
        reply(409, {"details": f"Key (result_id)=({ID}) already exists."}),
        reply(200, json.dumps({"resultId": ID}).encode("utf-8-sig")),
    ],
)
def test_a_receipt_counts_whatever_a_database_did_to_the_id(answer):
    with answering(answer) as mes:
        assert mes.report(RECORD) is None


@pytest.mark.parametrize(
    ("answer", "fault", "words"),
    [
        (reply(204), faults.MES_REPORTS_WAITING, 'mes.receipt = "status"'),
        (reply(201, {"status": "ok"}), faults.MES_REPORTS_WAITING, 'mes.receipt = "status"'),
        (reply(200, {"resultId": ID[:-1]}), faults.MES_REPORTS_WAITING, "does not repeat"),
        (reply(200, {"failed": {"resultId": ID}}), faults.MES_REPORTS_WAITING, "does not repeat"),
        (reply(200, f"<html>{ID}".encode()), faults.MES_REPORTS_WAITING, "web page"),
        (
            reply(409, {"error": f"order closed for {ID}"}),
            faults.MES_REPORT_REFUSED,
            "order closed",
        ),
        (reply(422, {"resultId": ID}), faults.MES_REPORT_REFUSED, "422"),
        (reply(409, {"error": "duplicate part"}), faults.MES_REPORT_REFUSED, "duplicate part"),
        (reply(407), faults.MES_REPORTS_WAITING, "407"),
        (reply(308, b"", "Location: /new/?key=1"), faults.MES_REPORTS_WAITING, "to /new/;"),
    ],
)
def test_anything_else_is_no_receipt(answer, fault, words):
    with answering(answer) as mes, pytest.raises(FaultError, match=words) as raised:
        mes.report(RECORD)
    assert raised.value.fault == fault


def test_under_receipt_status_any_2xx_confirms_and_nothing_else():
    for answer in (reply(204), reply(201, {"status": "ok"})):
        with answering(answer, receipt="status") as mes:
            mes.report(RECORD)
    with answering(reply(409), receipt="status") as mes, pytest.raises(FaultError, match="409"):
        mes.report(RECORD)


def test_retry_after_may_be_a_date():
    later = f"Retry-After: {formatdate(time.time() + 50, usegmt=True)}"
    with answering(reply(503, b"", later)) as mes, pytest.raises(MesBusyError) as raised:
        mes.report(RECORD)
    assert 20 < raised.value.pause_s <= 50


@pytest.mark.parametrize(
    "answer",
    [
        reply(200, TIRE.encode("utf-8-sig")),
        reply(200, TIRE.encode("utf-8-sig"), "Content-Type: application/json; charset=utf-8"),
        reply(200, TIRE.encode("utf-16")),
        reply(200, TIRE.encode("latin-1"), "Content-Type: text/html; charset=ISO-8859-1"),
        reply(203, gzip.compress(TIRE.encode()), "Content-Encoding: gzip"),
        b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + reply(200, TIRE.encode()),
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n"
        % (len(TIRE.encode()), TIRE.encode()),
    ],
)
def test_a_reply_is_read_however_it_is_wrapped(answer):
    with answering(answer) as mes:
        assert [mes.look_up("1").product_code for _ in range(2)] == ["Größe"] * 2


@pytest.mark.parametrize(
    "change",
    [('"1"', '"\\ud83d"'), ("Größe", "\\ud83d"), ("}]", '}], "x": ' + "[" * 600 + "]" * 600)],
    ids=["half a character in the barcode", "in the product", "deep nesting"],
)
def test_a_mangled_reply_is_a_fault_that_can_be_stored(change):
    answer = reply(200, TIRE.replace(*change).encode())
    with answering(answer) as mes, pytest.raises(FaultError) as raised:
        mes.look_up("1")
    assert b"cannot be used" in str(raised.value).encode()


@pytest.mark.parametrize("farewell", [b"", reply(408)])
def test_a_connection_closed_while_idle_costs_no_tire(farewell):
    numbers = []

    def once_a_connection(connection, number):
        numbers.append(number)
        connection.sendall(farewell if number else reply(200, TIRE.encode()))
        if number:
            connection.shutdown(socket.SHUT_RDWR)

    with answering(once_a_connection) as mes:
        assert all(mes.look_up("1").marks for _ in range(3))
    assert numbers == [0, 1, 0, 1, 0]


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", reply(200, b" " * 9999)[:-9999]])
def test_the_timeout_bounds_a_reply_that_trickles_and_hangs_up(start):
    hung_up = threading.Event()

    def trickle(connection, _):
        connection.sendall(start)
        with suppress(OSError):
            for _ in range(9999):
                connection.sendall(b" ")
                time.sleep(0.02)
        hung_up.set()

    with answering(trickle, lookup_timeout_ms=100) as mes:
        with pytest.raises(FaultError, match="no reply in time"):
            mes.look_up("1")
        assert hung_up.wait(20)


def test_the_timeout_bounds_a_slow_name_server(monkeypatch):
    answered, resolve = threading.Event(), socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda *name: answered.wait(30) and resolve(*name))
    with answering(reply(200, TIRE.encode()), host="localhost", lookup_timeout_ms=100) as mes:
        with pytest.raises(FaultError, match="no reply in time"):
            mes.look_up("1")
        answered.set()


def test_check_doubts_a_url_that_answers_with_a_web_page():
    with answering(reply(404, b"<h1>Not Found</h1>", "Content-Type: text/html")) as mes:
        item = check_mes(Settings(mes=mes.config), None)
    assert not item.ok
    assert "may be the wrong URL" in item.message


def test_check_shows_the_raw_reply_beside_what_was_understood(monkeypatch):
    monkeypatch.setenv("TOKEN", "s3/cret")
    sent = TIRE.replace("}]", '}], "user": "s3\\/cret"')
    with answering(reply(200, sent.encode()), token_env="TOKEN") as mes:
        good, bad = (check_mes(Settings(mes=mes.config), barcode) for barcode in "12")
    assert (good.ok, bad.ok) == (True, False)
    assert "product Größe, red square, any angle" in good.message
    assert "not checked: user." in good.message
    assert all(sent.replace("s3\\/cret", "***") in item.message for item in (good, bad))


def test_an_authority_made_by_plain_openssl_is_trusted(tmp_path, monkeypatch):
    def openssl(command):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)

    def strict(create=ssl.create_default_context):  # As Python 3.13 makes it.
        context = create()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    new = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    openssl(f"{new} -subj /CN=plant -keyout ca.key -out ca.pem")
    signed = "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
    openssl(f"{new} -subj /CN=mes -keyout mes.key -out mes.pem {signed}")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "mes.pem", tmp_path / "mes.key")
    monkeypatch.setattr(ssl, "create_default_context", strict)
    assert look_up_over(tls, monkeypatch, ca_file=tmp_path / "ca.pem").marks


def test_tls_both_ways_and_the_remedy_for_each_mistake(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    tls.verify_mode = ssl.CERT_REQUIRED
    files = {"ca_file": tmp_path / "ca.pem", "cert_file": tmp_path / "station.pem"}
    authority.cert_pem.write_to_path(files["ca_file"])
    authority.issue_cert("station").private_key_and_cert_chain_pem.write_to_path(files["cert_file"])
    assert look_up_over(tls, monkeypatch, **files).marks
    for key, path in files.items():
        (missing,) = set(files) - {key}
        with pytest.raises(FaultError, match=f"mes.{missing}"):
            look_up_over(tls, monkeypatch, **{key: path})


def look_up_over(tls, monkeypatch, **keys):
    monkeypatch.setenv("TOKEN", "s3cret")
    with MesServer(lambda _: EXPECTATION, "s3cret", set(), tls=tls) as server:
        url = f"https://127.0.0.1:{server.port}"
        config = MesConfig(url=url, token_env="TOKEN", lookup_timeout_ms=10_000, **keys)
        with closing(HttpMes(config)) as mes:
            return mes.look_up("1")
