"""The simulator's folder: the config that points at it, and its fault switches."""

import hashlib
import json
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock, Timeout

from linesvc.domain.errors import ConfigError
from sim import pool
from sim.faults import SimFault
from sim.line import Pace, Ports
from sim.plc.memory import DB

_CONFIG = """\
# Written by linesvc for its simulated line. Once edited, it is never overwritten.
# To bring the devices back on these ports, run "linesvc sim --data-dir" with this folder.

[station]
name = "simulated line"
data_dir = "data"

[timing]
delay_ms = {pace.delay_ms:g}
window_ms = {pace.window_ms:g}
hang_limit_s = 3

[camera]
driver = "sim-{camera}"
sim_port = {ports.camera}

[strobe]
host = "127.0.0.1"
port = {ports.strobe}
pulse_ms = 150

[plc]
host = "127.0.0.1"
port = {ports.plc}
db = {db}

[mes]
url = "http://127.0.0.1:{ports.mes}"
token_file = "sim-mes-token.txt"

[web]
port = 0

[alarms]
reject_rate = 0.5  # The simulator makes many bad tires on purpose.

"""
_RENDERED_TIRES = """\
[surface]
model = "sim-surface.model"

[recipe.light]
background_level = {background_level}
"""
_OWN_PICTURES = """\
[surface]
mode = "off"  # Train a model on these pictures, name it here, and remove this line.
"""


class SimFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "linesvc.toml"
        self._memo = path / "sim.json"
        self._switches = path / "faults"

    @property
    def has_run(self) -> bool:
        return self._memo.exists()

    @property
    def config_edited(self) -> bool:
        """Whether the folder has a config that is someone's work, and not merely ours."""
        return self.config.exists() and self._recall().get("config") != self._fingerprint()

    @property
    def ports(self) -> Ports:
        """Those of the last run, which the config names."""
        return Ports(*json.loads(self._recall().get("ports", "[]")))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep a second simulator from rewriting the config under this one."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.path / "sim.lock", timeout=0):
                yield
        except Timeout:
            raise ConfigError(f"{self.path}: in use by another sim or demo") from None

    def token(self) -> str:
        """The MES's own copy, so that editing the station's file provokes a refusal."""
        if "token" not in self._recall():
            self._remember(token=secrets.token_urlsafe())
        return self._recall()["token"]

    def write_config(self, ports: Ports, pace: Pace, camera: str, model: Path | None) -> None:
        text = _CONFIG.format(ports=ports, pace=pace, camera=camera, db=DB)
        if model:
            shutil.copyfile(model, self.path / "sim-surface.model")
            text += _RENDERED_TIRES.format(background_level=pool.BACKGROUND_LEVEL)
        else:
            text += _OWN_PICTURES
        (self.path / "sim-mes-token.txt").write_text(self.token())
        self.config.write_text(text, encoding="utf-8")
        self._remember(config=self._fingerprint(), ports=json.dumps([*asdict(ports).values()]))

    def switch(self, fault: SimFault, on: bool) -> None:
        """A fault is on while a file of its name exists, so any process can switch it."""
        if not self.has_run:
            raise ConfigError(f"{self.path}: no simulator has run here; check --data-dir")
        self._switches.mkdir(exist_ok=True)
        if on:
            (self._switches / fault).touch()
        else:
            (self._switches / fault).unlink(missing_ok=True)

    def switched_on(self) -> set[SimFault]:
        names = {path.name for path in self._switches.glob("*")}
        return {fault for fault in SimFault if fault in names}

    def _fingerprint(self) -> str:
        return hashlib.sha256(self.config.read_bytes()).hexdigest()

    def _recall(self) -> dict[str, str]:
        return json.loads(self._memo.read_bytes()) if self.has_run else {}

    def _remember(self, **facts: str) -> None:
        self._memo.write_text(json.dumps(self._recall() | facts))
