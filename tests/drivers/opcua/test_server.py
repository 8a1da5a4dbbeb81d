"""One server with a login, and one without, since each takes seconds to start."""

import asyncio
import json
import os
import socket
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256
from cryptography import x509

from drivers.opcua import process
from drivers.opcua.certificate import keep_fitting, uri_in
from drivers.plant_messages import result_of
from linesvc.app.checks.plant import check_opcua
from linesvc.config import Settings
from linesvc.config.opcua import OpcUaConfig
from linesvc.domain import faults
from linesvc.domain.status import Alarm, Status
from linesvc.domain.values import Route, Verdict
from tests.drivers.mqtt.mosquitto import free_port
from tests.samples import record
from tests.waiting import eventually

NODE_MODULES = os.environ.get("LINESVC_NODE_OPCUA")
ALARM = Alarm(faults.CAMERA_NO_FRAME, "", record().created_at)
STATUS = Status(0, True, True, (ALARM,), {}, {Verdict.REJECT: 3})
LAST = "VisionSystem.ResultManagement.LastResult"


@contextmanager
def serving(folder, **keys):
    config, health = OpcUaConfig(enabled=True, port=free_port(), **keys), []
    with closing(process.OpcUaServer(config, "line 4", folder)) as server:
        looks = []

        def await_shown():  # The server asks for more only when it has shown what it got.
            count = len(looks)
            eventually(lambda: len(looks) > count + 1, 120)

        server.start(lambda: looks.append(1) or (STATUS, "FAULT"), health.append)
        await_shown()
        assert health == [()]
        yield SimpleNamespace(
            server=server, config=config, health=health, folder=folder, await_shown=await_shown
        )


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opcua")
    (folder / "password").write_text("s3cret")
    with serving(folder, user="scada", password_file=folder / "password") as running:
        yield running


async def read(client, path):
    async with client:
        return await client.get_node(f"ns=2;s={path}").read_value()


@pytest.mark.peer
@pytest.mark.skipif(not NODE_MODULES, reason="set LINESVC_NODE_OPCUA to node-opcua's node_modules")
def test_a_client_of_another_make_reads_everything_and_writes_nothing(guarded, tmp_path):
    script = Path(__file__).with_name("client.js")
    command = ["node", script, guarded.config.url, tmp_path, "scada", "s3cret"]
    environment = os.environ | {"NODE_PATH": NODE_MODULES}
    tire = record(1, Route.RELEASED, barcode="007 é")
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as client:
        said = (json.loads(line) for line in client.stdout if line.startswith(b'{"'))
        try:
            assert next(said) == {"subscribed": True}
            guarded.server.observe(tire)
            seen = next(said)
        finally:
            client.kill()
    assert seen["event"] == ["ns=2;s=ResultReadyEventType", "007 é", "PASS"]
    assert seen["write"] in ("BadUserAccessDenied", "BadNotWritable")
    values = seen["values"]
    assert json.loads(values[f"{LAST}.ResultContent"]) == result_of(tire)
    assert values[f"{LAST}.CreationTime"] == "2026-01-01T00:00:00.000Z"
    assert values["VisionSystem.State"] == "FAULT"
    assert values["VisionSystem.VisionStateMachine.CurrentState"] == "Error"
    assert values["VisionSystem.Alarms"] == ["CAM-02 The camera sent no picture"]
    assert values["VisionSystem.Counters.Reject"] == [0, 3]  # A UInt64's two halves.


@pytest.mark.parametrize(
    ("user", "password", "encrypted"),
    [
        (None, None, True),
        ("scada", "wrong", True),
        ("admin", "s3cret", True),
        ("scada", "s3cret", False),
    ],
)
def test_a_session_needs_both_the_login_and_encryption(
    guarded, monkeypatch, user, password, encrypted
):
    async def attempt(user, password, encrypted):
        client = Client(guarded.config.url, timeout=30)
        if user:
            client.set_user(user)
            client.set_password(password)
        if encrypted:
            files = (str(guarded.folder / f"opcua-{part}.pem") for part in ("cert", "key"))
            await client.set_security(SecurityPolicyBasic256Sha256, *files)
        else:  # As a client does that is told to ignore the endpoints on offer.
            monkeypatch.setattr(Client, "find_endpoint", staticmethod(lambda all, *_: all[0]))
            client._encrypt_password = lambda text, _: (text.encode(), None)
        return await read(client, "VisionSystem.State")

    assert asyncio.run(attempt("scada", "s3cret", True)) == "FAULT"
    with pytest.raises(ua.UaError, match=r"BadUserAccessDenied|BadIdentityTokenRejected"):
        asyncio.run(attempt(user, password, encrypted))


def where(operator, *operands):
    return ua.ContentFilter([ua.ContentFilterElement(operator, list(operands))])


def of_type(number):
    return where(ua.FilterOperator.OfType, ua.LiteralOperand(ua.Variant(ua.NodeId(number))))


def test_events_pass_the_filters_of_clients_and_each_field_is_declared(guarded):
    barcode = ua.SimpleAttributeOperand(ua.NodeId(2041), [ua.QualifiedName("PartId", 2)], 13)
    like = where(ua.FilterOperator.Like, barcode, ua.LiteralOperand(ua.Variant("0_7%")))
    listeners = {
        "base type": ("i=2253", of_type(ua.ObjectIds.BaseEventType)),
        "other type": ("i=2253", of_type(ua.ObjectIds.AuditEventType)),
        "like": ("i=2253", like),
        "source": ("ns=2;s=VisionSystem", ua.ContentFilter()),
    }

    async def listen():
        client, heard, names = Client(guarded.config.url, timeout=30), [], {}
        client.set_user("scada")
        client.set_password("s3cret")
        files = (str(guarded.folder / f"opcua-{part}.pem") for part in ("cert", "key"))
        await client.set_security(SecurityPolicyBasic256Sha256, *files)
        async with client, asyncio.timeout(30):
            handler = SimpleNamespace(event_notification=heard.append)
            subscription = await client.create_subscription(20, handler)
            for name, (node, clause) in listeners.items():
                wanted = ua.EventFilter([barcode], clause)
                names[await subscription.subscribe_events(node, evfilter=wanted)] = name
            for code in ("123", "0071"):
                guarded.server.observe(record(int(code), Route.RELEASED, barcode=code))
            while len(heard) < 5:
                await asyncio.sleep(0.02)
            fields = await client.get_node("ns=2;s=ResultReadyEventType").get_properties()
            rules = [await each.get_references(ua.ObjectIds.HasModellingRule) for each in fields]
        assert {len(each) for each in rules} == {1}
        return sorted((each.PartId, names[each.server_handle]) for each in heard)

    assert asyncio.run(listen()) == [
        *(("0071", name) for name in ("base type", "like", "source")),
        *(("123", name) for name in ("base type", "source")),
    ]


def test_the_certificate_names_each_address_and_changes_only_when_it_must(tmp_path, monkeypatch):
    cert_file, key_file = tmp_path / "cert.pem", tmp_path / "key.pem"
    monkeypatch.setattr(socket, "getfqdn", lambda: "line4.plant.example")

    def start_with(*addresses):
        card = [SimpleNamespace(family=socket.AF_INET, address=each) for each in addresses]
        monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"eth0": card})
        keep_fitting(cert_file, key_file, "urn:line4", "0.0.0.0")
        return x509.load_pem_x509_certificate(cert_file.read_bytes())

    first = start_with("192.0.2.1")
    assert start_with("169.254.3.4") == first
    moved = start_with("192.0.2.2")
    names = moved.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert [*map(str, names.get_values_for_type(x509.IPAddress))] == ["192.0.2.1", "192.0.2.2"]
    assert "line4.plant.example" in names.get_values_for_type(x509.DNSName)
    key_file.write_text("cut sh")
    assert (start_with("192.0.2.2") != moved, uri_in(cert_file)) == (True, "urn:line4")


def test_the_last_result_stays_the_last_and_a_dead_server_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_RESTART_AFTER_S", 0.1)
    before = psutil.Process().children()
    with serving(tmp_path) as running:
        assert check_opcua(Settings(opcua=running.config), service_runs=True).ok
        assert not check_opcua(Settings(opcua=running.config), service_runs=False).ok
        (child,) = (
            each
            for each in psutil.Process().children()
            if each not in before and "spawn_main" in " ".join(each.cmdline())
        )
        child.kill()
        eventually(lambda: running.health[1:])
        assert running.health[1][0].fault == faults.OPCUA_DOWN
        for tire in (
            record(1, Route.UNKNOWN),
            record(2, Route.RELEASED),
            record(1, Route.DIVERTED),
        ):
            running.server.observe(tire)
        eventually(lambda: running.health[2:] == [()] and not running.server._results, 120)
        running.await_shown()
        client = Client(running.config.url, timeout=30)
        assert asyncio.run(read(client, f"{LAST}.ResultId")) == "result-2"


def test_it_is_off_by_default_and_needs_a_login_on_the_network():
    assert not Settings().opcua.enabled
    with pytest.raises(ValueError, match="needs user"):
        OpcUaConfig(enabled=True, host="0.0.0.0")
