import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path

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


def test_a_folder_with_spaces_is_quoted_for_the_service_manager():
    config = Path("Line 1", "linesvc.toml")
    assert windows_service.install_commands(config)[0][4].endswith(f'host "{os.fspath(config)}"')
