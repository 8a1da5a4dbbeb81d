"""Swaps devices for their simulators, for one run. The config file is left as it is.

Each simulator says what it is over its own protocol, so results are flagged as always.
"""

import secrets
import tempfile
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from linesvc.app.software_trigger import with_software_trigger
from linesvc.config import StationConfig
from linesvc.config.camera import CameraConfig
from linesvc.config.mes import MesConfig
from linesvc.config.plc import PlcConfig
from linesvc.config.strobe import StrobeConfig, StrobeRegisters
from linesvc.domain.expectation import Expectation, ExpectedMark
from linesvc.domain.recipe import Shape
from linesvc.domain.surface import SurfaceMode
from sim.camera.server import CameraServer
from sim.lights import LIGHTS
from sim.lone_plc import lone_plc
from sim.mes import MesServer
from sim.plc.memory import DB
from sim.plc.wirings import FUNCTION_BLOCK, WIRINGS
from sim.posed_tire import LookUp, PosedTires
from sim.strobe import StrobeServer

_HERE = "127.0.0.1"


class Swap(ExitStack):
    """`config` is the station's with the swaps so far, and `notes` say what to expect of them.

    The simulators run until it is closed.
    """

    def __init__(self, config: StationConfig, devices: Collection[str]) -> None:
        super().__init__()
        self.config = config
        self.notes: list[str] = []
        self._devices = devices
        self._tires: PosedTires | None = None

    def start(
        self, marks: tuple[ExpectedMark, ...], barcodes: Sequence[str], interval_s: float
    ) -> None:
        """The simulated MES expects `marks`; the simulated PLC sends `barcodes` in turn."""
        if self.config.strobe.lights > 1 and (
            "strobe" in self._devices or "camera" in self._devices
        ):
            self._keep_one_light()
        if "strobe" in self._devices:
            self._swap_strobe()
        if "camera" in self._devices or "plc" in self._devices:
            self._cut_trigger_wire()
        if "camera" in self._devices:
            self._swap_camera()
        if "mes" in self._devices:
            self._swap_mes(marks)
        if "plc" in self._devices:
            self._swap_plc(barcodes, interval_s)

    def overhear(self, look_up: LookUp) -> LookUp:
        return self._tires.overhear(look_up) if self._tires else look_up

    def _keep_one_light(self) -> None:
        """A real camera cannot see simulated lights, nor a simulated one real lights."""
        self._change("strobe", lights=1, channels=None, registers=self.config.strobe.maps[0])
        self._change("surface", mode=SurfaceMode.OFF)
        self.notes.append("Each tire gets one shot, and no surface is checked.")

    def _swap_strobe(self) -> None:
        wired = self._camera_fires_light
        port = self.enter_context(StrobeServer(set())).port
        registers = StrobeRegisters.model_validate(LIGHTS["standard"].places)
        if wired:
            registers = registers.model_copy(update={"fire": None})
        self._replace(strobe=StrobeConfig(host=_HERE, port=port, registers=registers))
        if "camera" not in self._devices:
            self.notes.append("The real light is not set up: if pictures are dark, switch it on.")

    def _cut_trigger_wire(self) -> None:
        """No wire joins a real device to a simulated one."""
        self.config = with_software_trigger(self.config)

    def _swap_camera(self) -> None:
        timing = self.config.timing
        self._tires = PosedTires(self.config.recipe, self.config.mes.lookup_timeout_ms / 1000)
        server = CameraServer(self._tires.expose, set(), size_px=self._tires.size_px)
        port = self.enter_context(server).port
        timeout_ms = min(max(timing.deadline_ms, 300), 5000)  # Its picture waits for the MES.
        self._replace(
            camera=CameraConfig(driver="sim-direct", sim_port=port, frame_timeout_ms=timeout_ms)
        )
        self._change("surface", mode=SurfaceMode.OFF)
        self.notes.append(
            "The camera shows a good tire with the expected marks. Its surface is not checked."
        )

    def _swap_mes(self, marks: tuple[ExpectedMark, ...]) -> None:
        real = self.config.mes
        shapes = (Shape.SOLID_CIRCLE, Shape.HOLLOW_CIRCLE)
        expected = Expectation(
            "SIMULATED", marks or tuple(map(ExpectedMark, self.config.recipe.inks, shapes))
        )
        token_file = Path(self.enter_context(tempfile.TemporaryDirectory()), "token.txt")
        token_file.write_text(token := secrets.token_urlsafe())
        port = self.enter_context(MesServer(lambda _barcode: expected, token, set())).port
        keys: dict[str, Any] = {"url": f"http://{_HERE}:{port}", "token_file": token_file}
        if marks or not (real.fixed or real.products_file):
            words = ", ".join(f"{mark.color} {mark.shape}" for mark in expected.marks)
            self.notes.append(f"The MES expects on every tire: {words}. --expect changes that.")
        else:  # These are the station's own, and need no MES.
            own = ("fixed", "products_file", "colors", "shapes", "sides", "marks_side")
            keys |= {key: getattr(real, key) for key in own}
            keys["lookup"] = {"ignore": real.lookup.ignore}
        self._replace(mes=MesConfig(**keys))

    def _swap_plc(self, barcodes: Sequence[str], interval_s: float) -> None:
        real, wiring = self.config.plc, FUNCTION_BLOCK
        keys: dict[str, Any] = {"db": DB}
        if real.signals:
            wiring = WIRINGS["handshake-full" if real.gives_route else "handshake"]
            keys = wiring.keys(0, 0, 0)
        port = self.enter_context(lone_plc(interval_s, barcodes, wiring))
        self._replace(plc=PlcConfig(host=_HERE, port=port, **keys))
        note = f"The PLC reports a tire every {interval_s:g} s."
        if real.photo_eye or real.reader:
            note += " It stands in for the photo-eye and the reader too."
        if "camera" not in self._devices:
            note += " Lay one under the camera."
        if not barcodes:
            self._change("station", barcode_pattern=None)
            if "mes" not in self._devices and not self.config.mes.fixed:
                note += " Its barcodes are invented; --barcode gives one that the MES knows."
        self.notes.append(note)

    @property
    def _camera_fires_light(self) -> bool:
        return self.config.strobe.is_fired_by_camera(self.config.is_wired)

    def _change(self, table: str, **keys: object) -> None:
        self._replace(**{table: getattr(self.config, table).model_copy(update=keys)})

    def _replace(self, **tables: object) -> None:
        self.config = self.config.model_copy(update=tables)
