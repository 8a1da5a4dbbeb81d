"""The simulator's folder: the config that points at it, and its fault switches."""

import hashlib
import json
import secrets
import shutil
import socket
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from pathlib import Path

import tomlkit

from linesvc.domain.errors import ConfigError
from linesvc.files.lock import exclusive
from sim import bursts, pool
from sim.faults import SimFault
from sim.lights import LIGHTS, LightModel
from sim.line import Pace, Ports
from sim.plc.memory import DB
from sim.plc.wirings import FUNCTION_BLOCK, Wiring

_CONFIG = """\
# Written by linesvc for its simulated line. Once edited, it is never overwritten.
# To bring the devices back on these ports, run "linesvc sim --data-dir" with this folder.

[station]
name = "simulated line"
data_dir = "data"
shifts = {{ early = "06:00", late = "14:00", night = "22:00" }}

[timing]
delay_ms = {pace.delay_ms:g}
window_ms = {pace.window_ms:g}
hang_limit_s = 3

[camera]
driver = "sim-{camera}"
sim_port = {ports.camera}

[strobe]
{strobe}
{plc}
[mes]
url = "http://127.0.0.1:{ports.mes}"
token_file = "sim-mes-token.txt"

# [mqtt]
# host = "127.0.0.1"
# port = {ports.mqtt}
# tls = false

# [opcua]
# enabled = true

[web]
port = {web_port}

[alarms]
reject_rate = 0.5  # The simulator makes many bad tires on purpose.

"""
_CONTROLLER = """\
host = "127.0.0.1"
port = {port}
pulse_ms = {pulse_ms:g}
"""
_PULSE_MS = 150  # Long, since the simulator shares its PC with the station.
_USUAL_WEB_PORT = 8080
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


def _strobe_keys(port: int, light: LightModel, lights: int) -> str:
    keys = f"lights = {lights}\n" if lights > 1 else ""
    if not light.places:
        return f'driver = "none"\n{keys}'
    pulse_ms = 1000 * bursts.GAP_S if lights > 1 and "fire" in light.places else _PULSE_MS
    tables = {"registers": dict(light.places), "channels": light.channels(lights)}
    maps = tomlkit.dumps({"strobe": {name: table for name, table in tables.items() if table}})
    return f"{_CONTROLLER.format(port=port, pulse_ms=pulse_ms)}{keys}\n{maps}"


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

    def claimed(self) -> AbstractContextManager[None]:
        """Keep a second simulator from rewriting the config under this one."""
        refusal = ConfigError(f"{self.path}: in use by another sim or demo")
        return exclusive(self.path / "sim.lock", refusal)

    def token(self) -> str:
        """The MES's own copy, so that editing the station's file provokes a refusal."""
        if "token" not in self._recall():
            self._remember(token=secrets.token_urlsafe())
        return self._recall()["token"]

    def write_config(
        self,
        ports: Ports,
        pace: Pace,
        camera: str,
        model: Path | None,
        light: LightModel = LIGHTS["standard"],
        tables: str = "",
        wiring: Wiring = FUNCTION_BLOCK,
        lights: int = 1,
    ) -> None:
        strobe = _strobe_keys(ports.strobe, light, lights)
        keys = wiring.keys(ports.photo_eye, ports.reader, pace.delay_ms)
        address = {"host": "127.0.0.1", "port": ports.plc}
        plc = tomlkit.dumps({"plc": address | (keys if wiring.wires else {"db": DB})})
        text = _CONFIG.format(
            ports=ports, pace=pace, camera=camera, strobe=strobe, plc=plc, web_port=self._web_port()
        )
        if model:
            shutil.copyfile(model, self.path / "sim-surface.model")
            level = pool.BACKGROUND_LEVEL if lights == 1 else bursts.BACKGROUND_LEVEL
            text += _RENDERED_TIRES.format(background_level=level)
        else:
            text += _OWN_PICTURES
        (self.path / "sim-mes-token.txt").write_text(self.token())
        self.config.write_text(text + tables, encoding="utf-8")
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

    def _web_port(self) -> int:
        """The same from run to run while it is free, so that an open page comes back by itself."""
        port = 0
        for wanted in (int(self._recall().get("web_port", _USUAL_WEB_PORT)), 0):
            with suppress(OSError), socket.create_server(("127.0.0.1", wanted)) as trial:
                port = trial.getsockname()[1]
                break
        self._remember(web_port=str(port))
        return port

    def _fingerprint(self) -> str:
        return hashlib.sha256(self.config.read_bytes()).hexdigest()

    def _recall(self) -> dict[str, str]:
        return json.loads(self._memo.read_bytes()) if self.has_run else {}

    def _remember(self, **facts: str) -> None:
        self._memo.write_text(json.dumps(self._recall() | facts))
