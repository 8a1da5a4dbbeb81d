import signal
import subprocess
from contextlib import closing
from dataclasses import replace

import psutil
import pytest
import trustme

from drivers.mqtt.publisher import MqttPublisher
from drivers.plant_messages import result_of
from linesvc.app.checks.plant import check_mqtt
from linesvc.config import Settings
from linesvc.config.mqtt import MqttConfig
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import SimulatorError
from linesvc.domain.status import Alarm, Status
from linesvc.domain.values import Route, Verdict
from sim.broker import Broker
from sim.listener import Listener
from tests.drivers.camera.rig import raises
from tests.drivers.mqtt.mosquitto import PROGRAM, Mosquitto
from tests.samples import record
from tests.waiting import eventually

REAL = replace(record(route=Route.RELEASED), simulated=False)
ALARM = Alarm(faults.CAMERA_NO_FRAME, "", REAL.created_at)
STATUS = Status(0, True, False, (ALARM,), {"plc": True}, {Verdict.PASS: 7})


def peer(test):
    return pytest.mark.peer(pytest.mark.skipif(not PROGRAM, reason="needs Mosquitto")(test))


def config_for(broker, **keys):
    return MqttConfig(**{"host": "127.0.0.1", "port": broker.port, "tls": False} | keys)


def publisher(broker, **keys):
    keys = {"needs_subscriber": False} | keys
    return closing(MqttPublisher(config_for(broker, **keys), "line #4"))


@peer
@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_results_are_published_and_state_and_alarms_retained(tmp_path, version):
    with Mosquitto(tmp_path) as broker:
        with publisher(broker, version=version) as mqtt:
            mqtt.attend(STATUS, "FAULT")
            mqtt.report(record(2))
            with broker.subscribed() as heard:
                mqtt.report(REAL)
                eventually(lambda: len(heard) == 3)
        told = dict(heard)
        assert (told["result"], told["alarms"][0]["code"]) == (result_of(REAL), "CAM-02")
        assert (told["state"]["state"], told["state"]["counts"]["PASS"]) == ("FAULT", 7)
        with broker.subscribed() as heard:
            eventually(lambda: ("state", {"state": "OFFLINE"}) in heard)


@peer
def test_a_hung_broker_confirms_nothing_and_then_publishes_the_will(tmp_path):
    with Mosquitto(tmp_path) as broker, broker.subscribed() as heard, publisher(broker) as mqtt:
        mqtt.attend(STATUS, "RUNNING")
        mqtt._connection._config = config_for(broker, timeout_ms=100)
        broker.process.send_signal(signal.SIGSTOP)
        with pytest.raises(FaultError, match="no reply in time"):
            mqtt.report(REAL)
        broker.process.send_signal(signal.SIGCONT)
        mqtt.attend(STATUS, "RUNNING")
        eventually(lambda: [name for name, _ in heard].count("state") == 3)
        states = [message["state"] for name, message in heard if name == "state"]
    assert states == ["RUNNING", "OFFLINE", "RUNNING"]


@peer
def test_a_restarted_broker_gets_the_state_again_and_nothing_leaks(tmp_path):
    with Mosquitto(tmp_path) as broker, publisher(broker) as mqtt:
        mqtt.attend(STATUS, "RUNNING")
        files = psutil.Process().num_fds()
        for _ in range(5):
            broker.kill()
            with pytest.raises(FaultError):
                mqtt.report(REAL)
            broker.start()
            mqtt.attend(STATUS, "RUNNING")
        assert psutil.Process().num_fds() <= files
        with broker.subscribed() as heard:
            assert eventually(lambda: dict(heard).get("state"))["state"] == "RUNNING"


@peer
def test_what_a_broker_took_just_before_it_died_is_published_again(tmp_path):
    with Mosquitto(tmp_path) as broker, publisher(broker) as mqtt:
        mqtt.report(REAL)
        broker.kill()
        eventually(lambda: mqtt._connection.lost)
        broker.start()
        with broker.subscribed() as heard:
            mqtt.attend(STATUS, "RUNNING")
            eventually(lambda: ("result", result_of(REAL)) in heard)


@peer
def test_tls_a_login_and_access_rules_each_with_its_remedy(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    for name in ("127.0.0.1", "station"):
        authority.issue_cert(name).private_key_and_cert_chain_pem.write_to_path(tmp_path / name)
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", tmp_path / "users", "line", "s3cret"], check=True
    )
    (tmp_path / "rules").write_text("user line\ntopic write linesvc/#\n")
    files = {"cafile": "ca.pem", "certfile": "127.0.0.1", "keyfile": "127.0.0.1"}
    files |= {"password_file": "users", "acl_file": "rules"}
    settings = "".join(f"{key} {tmp_path / name}\n" for key, name in files.items())
    password = tmp_path / "password"
    keys = {"tls": True, "ca_file": tmp_path / "ca.pem", "cert_file": tmp_path / "station"}
    keys |= {"user": "line", "password_file": password}

    with Mosquitto(tmp_path, f"{settings}require_certificate true") as broker:
        password.write_text("old")
        with publisher(broker, **keys) as mqtt:
            with pytest.raises(FaultError, match=r"mqtt\.user"):
                mqtt.report(REAL)
            password.write_text("s3cret")
            mqtt.report(REAL)
        assert check_mqtt(Settings(mqtt=config_for(broker, **keys)), False).ok
        for mistake, words in (
            ({"ca_file": None}, r"mqtt\.ca_file"),
            ({"cert_file": None}, "cert_file"),
            ({"port": broker.open_port}, "tls = false"),
            ({"tls": False, "ca_file": None, "cert_file": None}, "check mqtt.port, tls"),
            ({"topic": "other"}, "right to publish"),
        ):
            with (
                publisher(broker, **keys | mistake) as mqtt,
                pytest.raises(FaultError, match=words),
            ):
                mqtt.report(REAL)


@peer
def test_a_report_that_nobody_hears_waits_and_so_does_one_in_doubt(tmp_path):
    with (
        Mosquitto(tmp_path) as broker,
        closing(MqttPublisher(config_for(broker), "line")) as mqtt,
    ):
        with raises(faults.MQTT_REPORTS_WAITING, "nobody subscribes.*needs_subscriber = false"):
            mqtt.report(REAL)
        with broker.subscribed():
            mqtt.report(REAL)
        broker.kill()
        eventually(lambda: mqtt._connection.lost)
        broker.start()
        with pytest.raises(FaultError, match="nobody subscribes"):
            mqtt.attend(STATUS, "RUNNING")
        with broker.subscribed() as heard:
            mqtt.attend(STATUS, "RUNNING")
            eventually(lambda: ("result", result_of(REAL)) in heard)


@peer
@pytest.mark.parametrize("version", ["5", "3.1.1"])
@pytest.mark.parametrize("retains", [False, True])
def test_results_get_past_a_broker_that_retains_nothing_or_allows_only_them(
    tmp_path, version, retains
):
    (tmp_path / "rules").write_text("topic write linesvc/+/result\n")
    settings = "allow_anonymous true" + f"\nacl_file {tmp_path / 'rules'}" * retains
    with (
        Mosquitto(tmp_path, settings, f"retain_available {str(retains).lower()}") as broker,
        broker.subscribed() as heard,
        publisher(broker, version=version) as mqtt,
    ):
        item = check_mqtt(Settings(mqtt=config_for(broker, version=version)), False)
        for state in ("RUNNING", "FAULT"):
            mqtt.attend(STATUS, state)
        mqtt.report(REAL)
        eventually(lambda: "result" in dict(heard))
        states = [message["state"] for name, message in heard if name == "state"]
    assert states == ([] if retains else ["RUNNING", "FAULT"])
    assert (item.ok, "retains no message" in item.message) == (True, not retains)


@peer
def test_a_broker_whose_limits_let_no_report_through_is_named(tmp_path):
    with Mosquitto(tmp_path, "allow_anonymous true\nmax_qos 0") as broker:
        item = check_mqtt(Settings(mqtt=config_for(broker)), False)
    assert (item.ok, "only QoS 0" in item.message) == (False, True)
    with (
        Mosquitto(tmp_path, general="max_packet_size 300") as broker,
        publisher(broker) as mqtt,
        pytest.raises(FaultError, match="allows only 300"),
    ):
        mqtt.report(REAL)


def test_results_get_past_a_broker_that_hangs_up_on_any_other_topic():
    class Strict(Broker):
        def _take(self, packet):
            if b"/result" not in packet:
                raise ConnectionAbortedError
            return super()._take(packet)

    with Strict(set()) as broker, publisher(broker) as mqtt:
        for state in ("RUNNING", "FAULT"):
            mqtt.attend(STATUS, state)
        mqtt.report(record(2, Route.DIVERTED))
    assert broker.routes == {"result-2": "diverted"}


def test_a_refused_password_is_not_tried_again_at_once(tmp_path):
    (tmp_path / "password").write_text("old")
    logins = []

    def refuse(connection):
        logins.append(connection.recv(999))
        connection.sendall(b"\x20\x03\x00\x87\x00")  # CONNACK: not authorized.

    with (
        Listener(0, refuse, lambda: False) as broker,
        publisher(broker, user="line", password_file=tmp_path / "password") as mqtt,
    ):
        for _ in range(5):
            with pytest.raises(FaultError, match=r"Not authorized.*spare the account"):
                mqtt.attend(STATUS, "RUNNING")
    assert [b"OFFLINE" in each for each in logins] == [True, False]


def test_a_simulated_broker_takes_no_real_report():
    with Broker(set()) as broker:
        with publisher(broker) as mqtt:
            mqtt.report(record(2, Route.DIVERTED))
            with pytest.raises(SimulatorError):
                mqtt.report(REAL)
        with publisher(broker, version="3.1.1") as mqtt, pytest.raises(FaultError, match="version"):
            mqtt.report(REAL)
        assert check_mqtt(Settings(mqtt=config_for(broker)), False).simulated
    assert broker.routes == {"result-2": "diverted"}
    assert broker.latest["linesvc/line _4/state"] == b'{"state":"OFFLINE"}'
