"""`linesvc run` as a child process, the way a service manager would hold it."""

import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread
from typing import Self

if sys.platform == "win32":
    _OWN_GROUP, _STOP = subprocess.CREATE_NEW_PROCESS_GROUP, signal.CTRL_BREAK_EVENT
else:
    _OWN_GROUP, _STOP = 0, signal.SIGTERM


class ServiceProcess:
    """Passes each line of the service's log to `echo`, while `reading` is set."""

    def __init__(self, config: Path, echo: Callable[[str], None]) -> None:
        # -P: a folder named "sim" or "drivers" where the user stands must not shadow ours.
        self.command = [sys.executable, "-P", "-m", "linesvc", "run", "--config", str(config)]
        self.reading = Event()
        self.reading.set()
        self._echo = echo

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.reading.set()
        if self.running:
            self.process.send_signal(_STOP)
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()
        self._reader.join(5)

    @property
    def running(self) -> bool:
        return self.process.poll() is None

    def start(self) -> None:
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            creationflags=_OWN_GROUP,
        )
        self._reader = Thread(target=self._relay, args=(self.process,), daemon=True)
        self._reader.start()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def _relay(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout
        with process.stdout as lines:
            for line in lines:
                self.reading.wait()
                self._echo(line.rstrip())
