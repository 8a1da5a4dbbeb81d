"""Runs linesvc as a Windows service. From an administrator's prompt, with linesvc's own Python:

C:\\linesvc\\venv\\Scripts\\python C:\\linesvc\\deploy\\windows_service.py install CONFIG
C:\\linesvc\\venv\\Scripts\\python C:\\linesvc\\deploy\\windows_service.py remove
C:\\linesvc\\venv\\Scripts\\python C:\\linesvc\\deploy\\windows_service.py firewall [CONFIG]
"""

import argparse
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

NAME = "linesvc"
ACCOUNT = f"NT SERVICE\\{NAME}"  # Windows makes it for the service: no password, few rights.
WRONG_CONFIG = 2
RESTART_AFTER_S = 2.0
STOP_WITHIN_S = 20.0
START_WITHIN_S = 3600.0  # A damaged database is rebuilt before the control loop starts.
WATCHDOG_S = 10.0
MAX_ERRORS_BYTES = 1_000_000

if sys.platform == "win32":
    _OWN_GROUP, _STOP = subprocess.CREATE_NEW_PROCESS_GROUP, signal.CTRL_BREAK_EVENT
else:
    _OWN_GROUP, _STOP = 0, signal.SIGTERM


def keep_running(command: list[str], errors: Path, stop: threading.Event) -> int:
    """Restart the program whenever it ends or hangs, until `stop`. Returns 0, or WRONG_CONFIG."""
    while True:
        too_long = errors.exists() and errors.stat().st_size > MAX_ERRORS_BYTES
        with (
            errors.open("wb" if too_long else "ab", buffering=0) as log,
            socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as watchdog,
        ):
            watchdog.bind(("127.0.0.1", 0))
            environment = os.environ | {"LINESVC_WATCHDOG_PORT": str(watchdog.getsockname()[1])}
            # Its standard output only repeats the operator's log.
            program = subprocess.Popen(
                command,
                stdout=subprocess.DEVNULL,
                stderr=log,
                env=environment,
                creationflags=_OWN_GROUP,
            )
            if hung := _falls_silent(program, watchdog, stop):
                log.write(f"{time.ctime()}: the control loop hung, and is restarted\n".encode())
                _kill(program)
        if stop.is_set():
            _end(program)
            return 0
        if program.returncode == WRONG_CONFIG and not hung:
            return WRONG_CONFIG
        if stop.wait(RESTART_AFTER_S):
            return 0


def _falls_silent(
    program: subprocess.Popen[bytes], watchdog: socket.socket, stop: threading.Event
) -> bool:
    """Wait until it does, or ends, or is to be stopped. Its control loop feeds the watchdog."""
    watchdog.settimeout(0.2)
    give_up_s = time.monotonic() + START_WITHIN_S
    while program.poll() is None and not stop.is_set():
        try:
            watchdog.recv(64)
            give_up_s = time.monotonic() + WATCHDOG_S
        except OSError:
            if time.monotonic() > give_up_s:
                return True
    return False


def _kill(program: subprocess.Popen[bytes]) -> None:
    """With its children: the launcher's Python, and the worker that holds the camera."""
    with suppress(psutil.Error):
        for child in psutil.Process(program.pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()
    program.kill()
    program.wait()


def _end(program: subprocess.Popen[bytes]) -> None:
    try:
        program.send_signal(_STOP)
        program.wait(STOP_WITHIN_S)
    except (OSError, subprocess.TimeoutExpired):
        _kill(program)


def host(config: Path) -> None:
    """What the service manager starts."""
    import servicemanager
    import win32console
    import win32service
    import win32serviceutil

    stop = threading.Event()

    class Service(win32serviceutil.ServiceFramework):  # type: ignore[misc]
        _svc_name_ = _svc_display_name_ = NAME

        def SvcDoRun(self) -> None:  # noqa: N802
            command = [sys.executable, "-m", "linesvc", "run", "--config", str(config)]
            errors = config.with_name("service-errors.log")
            if keep_running(command, errors, stop) == WRONG_CONFIG:
                servicemanager.LogErrorMsg(f"linesvc refuses its config. See {errors}")

        def SvcStop(self) -> None:  # noqa: N802
            wait_ms = int(1000 * (STOP_WITHIN_S + 5))
            self.ReportServiceStatus(win32service.SERVICE_STOP_PENDING, waitHint=wait_ms)
            stop.set()

        SvcShutdown = SvcStop

    # Ctrl+Break, the one clean stop that Windows offers, only crosses a shared console.
    with suppress(win32console.error):  # There may be one already.
        win32console.AllocConsole()
    servicemanager.Initialize(NAME, None)
    servicemanager.PrepareToHostSingle(Service)
    servicemanager.StartServiceCtrlDispatcher()


def install_commands(config: Path) -> list[list[str]]:
    program = subprocess.list2cmdline([sys.executable, Path(__file__).resolve(), "host", config])
    return [
        ["sc.exe", "create", NAME, "binPath=", program, "start=", "auto", "obj=", ACCOUNT],
        ["sc.exe", "description", NAME, "linesvc tire inspection"],
        ["sc.exe", "failure", NAME, "reset=", "3600", "actions=", "restart/2000"],
        ["icacls.exe", str(config.parent), "/grant", f"{ACCOUNT}:(OI)(CI)M", "/Q"],
        ["sc.exe", "start", NAME],
    ]


def firewall_commands(config: Path | None) -> list[list[str]]:
    """Let in a GigE camera's stream, and each port that the config serves to other PCs."""
    # Not at the top: the service manager gives the host only seconds to start.
    from linesvc.config import load_settings
    from linesvc.config.web import is_loopback
    from linesvc.domain.errors import ConfigError

    try:
        settings = load_settings(config)
    except ConfigError as error:
        sys.exit(str(error))
    rules = [["protocol=udp", "remoteip=localsubnet"]]
    for server in (settings.web, settings.opcua):
        if server.enabled and server.port and not is_loopback(server.host):
            rules.append(["protocol=tcp", f"localport={server.port}"])
    # The venv's python.exe only launches the one that listens.
    program = f"program={Path(sys.base_prefix, 'python.exe')}"
    return [[*_rule("add"), "dir=in", "action=allow", *rule, program] for rule in rules]


def _rule(verb: str) -> list[str]:
    return ["netsh.exe", "advfirewall", "firewall", verb, "rule", f"name={NAME}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    actions = parser.add_subparsers(dest="action", required=True)
    for action in ("install", "host"):
        actions.add_parser(action).add_argument("config", type=Path)
    actions.add_parser("remove")
    actions.add_parser("firewall").add_argument("config", type=Path, nargs="?")
    options = parser.parse_args()
    if os.name != "nt":
        parser.error("this is for Windows; on Linux, use linesvc.service")
    if options.action == "host":
        host(options.config)
        return
    if options.action == "remove":
        subprocess.call(["net.exe", "stop", NAME])  # It may be stopped already.
        commands = [["sc.exe", "delete", NAME]]
    else:
        commands = firewall_commands(options.config)
    if options.action == "install":
        commands += install_commands(options.config.resolve())
    subprocess.call(_rule("delete"), stdout=subprocess.DEVNULL)  # There may be none.
    for command in commands:
        if subprocess.call(command) != 0:
            sys.exit(
                f"Failed: {subprocess.list2cmdline(command)}\nIs this an administrator's prompt?"
            )


if __name__ == "__main__":
    main()
