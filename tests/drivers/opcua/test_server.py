"""One server with a login, and one without, since each takes seconds to start."""

import asyncio
import json
import os
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from drivers.opcua import process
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
