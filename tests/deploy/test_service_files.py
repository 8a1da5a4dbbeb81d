import os
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from deploy import windows_service
from tests.waiting import eventually

UNIT = Path(windows_service.__file__).with_name("linesvc.service")


@pytest.mark.peer
@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit_and_rates_it_hardened(tmp_path):
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/linesvc/venv/bin/linesvc", sys.executable))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0
    assert UNIT.name not in result.stderr  # A misspelled setting is only a warning.
    rating = ["systemd-analyze", "security", "--offline=true", "--threshold=25", unit]
    subprocess.run(rating, check=True, capture_output=True)


def test_the_windows_host_restarts_the_program_but_not_on_a_wrong_config(tmp_path, monkeypatch):
    monkeypatch.setattr(windows_service, "RESTART_AFTER_S", 0.01)
    errors = tmp_path / "errors.log"
    program = (
        "import os, sys; print('x', end='', file=sys.stderr, flush=True); "
        "sys.exit({1: 1, 2: 0, 3: 2}[os.path.getsize(sys.argv[1])])"
    )
    command = [sys.executable, "-c", program, str(errors)]
    assert windows_service.keep_running(command, errors, threading.Event()) == 2
    assert errors.read_text() == "xxx"


@pytest.mark.parametrize("obeys", [True, False])
def test_the_windows_host_asks_the_program_to_stop_before_it_kills(tmp_path, monkeypatch, obeys):
    monkeypatch.setattr(windows_service, "STOP_WITHIN_S", 20 if obeys else 0.3)
    errors, stop = tmp_path / "errors.log", threading.Event()
    program = f"""
import runpy, sys, time
stopping = runpy.run_path("linesvc/cli/_signals.py")["stop_requested"]()
print("up", file=sys.stderr, flush=True)
while not (stopping() and {obeys}):
    time.sleep(0.01)
print("clean", file=sys.stderr)
"""
    monkeypatch.chdir(UNIT.parents[1])
    arguments = ([sys.executable, "-c", program], errors, stop)
    host = threading.Thread(target=windows_service.keep_running, args=arguments)
    host.start()
    try:
        eventually(lambda: errors.exists() and errors.read_text())
    finally:
        stop.set()
        host.join()
    assert errors.read_text().split() == ["up", "clean"][: 1 + obeys]


def test_the_windows_host_restarts_a_hung_loop_and_ends_its_worker(tmp_path, monkeypatch):
    monkeypatch.setattr(windows_service, "RESTART_AFTER_S", 0.01)
    monkeypatch.setattr(windows_service, "WATCHDOG_S", 0.3)
    monkeypatch.chdir(UNIT.parents[1])
    errors = tmp_path / "errors.log"
    program = """
import os, runpy, subprocess, sys, time
if os.path.getsize(sys.argv[1]):
    sys.exit(2)
worker = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(200)"])
time.sleep(0.6)  # Starting may take longer than the loop may be silent.
print(worker.pid, file=sys.stderr, flush=True)
runpy.run_path("linesvc/app/watchdog.py")["Watchdog"]().feed(0)
time.sleep(200)
"""
    command = [sys.executable, "-c", program, str(errors)]
    assert windows_service.keep_running(command, errors, threading.Event()) == 2
    worker, words = errors.read_text().splitlines()
    assert "hung" in words
    with suppress(psutil.NoSuchProcess):
        eventually(lambda: psutil.Process(int(worker)).status() == psutil.STATUS_ZOMBIE)


@pytest.mark.skipif(os.name != "nt", reason="only there is a venv's Python a launcher")
def test_the_firewall_rule_names_the_python_that_runs_and_not_its_launcher():
    program = Path(windows_service.firewall_commands(None)[0][-1].removeprefix("program="))
    assert program.samefile(sys._base_executable)


def test_the_firewall_opens_the_ports_that_the_config_serves_to_other_pcs(tmp_path):
    def opened(text):
        (tmp_path / "linesvc.toml").write_text(text)
        commands = windows_service.firewall_commands(tmp_path / "linesvc.toml")
        return [" ".join(command[8:10]) for command in commands]

    stream = "protocol=udp remoteip=localsubnet"
    assert opened("[opcua]\nenabled = true") == [stream]
    everyone = 'enabled = true\nhost = "0.0.0.0"\npassword_env = "SECRET"\n'
    assert opened(f'[web]\n{everyone}port = 81\n[opcua]\n{everyone}user = "scada"') == [
        stream,
        "protocol=tcp localport=81",
        "protocol=tcp localport=4840",
    ]


def test_the_unit_loads_the_drivers_of_the_serial_adapters_that_it_allows():
    lines = UNIT.read_text().splitlines()
    for key in ("Wants", "After"):
        named = " ".join(line for line in lines if line.startswith(key))
        assert "modprobe@usbserial.service" in named
        assert "modprobe@cdc_acm.service" in named


def test_a_folder_with_spaces_is_quoted_for_the_service_manager():
    config = Path("Line 1", "linesvc.toml")
    assert windows_service.install_commands(config)[0][4].endswith(f'host "{os.fspath(config)}"')
