"""The whole simulated line in real time: the belt, with each device's server around it."""

import math
import random
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from threading import Event, RLock, Thread
from typing import Self, cast

import cv2
import numpy as np

from linesvc.domain import clock
from linesvc.domain.expectation import Expectation
from linesvc.domain.frame import Pixels
from sim import bursts, pool
from sim.belt import Belt
from sim.broker import Broker
from sim.camera.features import CameraModel
from sim.camera.models import CAMERAS
from sim.camera.optics import defocused, tinted
from sim.camera.server import CameraServer
from sim.camera.shot_counter import ShotCounter
from sim.faults import SimFault, Switches
from sim.lights import LIGHTS, LightModel
from sim.mes import MesServer
from sim.plc.cpus import CPUS, Cpu
from sim.plc.plant_program import PlantProgram
from sim.plc.server import PlcServer
from sim.plc.wirings import FUNCTION_BLOCK, Wiring
from sim.pool import PoolTire
from sim.sensors import PhotoEyeServer, ReaderServer
from sim.strobe import StrobeServer

STAND_IN_PREFIX = "SIM"
"""How the barcodes of `run --simulate plc` begin. The MES here knows them all."""

_SCAN_S = 0.01
_ABANDONED_AFTER_S = 3.0
_AMBIENT_GAIN = 0.03
_GAIN_UNDER = {SimFault.LIGHT_DIM: 0.45, SimFault.LIGHT_OVEREXPOSED: 3.0}
_WEAR_POINTS_A_TIRE = 0.01
_DRIFT_A_TIRE = 0.0005
_WELL_IN_VIEW_MM = 200
_DEFOCUS_PX = 4.0
_TINT = (0.65, 0.75)  # The shares of red and of blue that are left.


@dataclass(frozen=True)
class Ports:
    """0 takes any free port."""

    plc: int = 0
    strobe: int = 0
    camera: int = 0
    mes: int = 0
    mqtt: int = 0
    photo_eye: int = 0
    reader: int = 0


@dataclass(frozen=True)
class Equipment:
    """Which device of each kind the line has."""

    camera: CameraModel = CAMERAS["standard"]
    light: LightModel = LIGHTS["standard"]
    cpu: Cpu = CPUS["s7-1200"]
    wiring: Wiring = FUNCTION_BLOCK
    lights: int = 1


STANDARD_EQUIPMENT = Equipment()


@dataclass(frozen=True)
class Pace:
    """How often tires come, and the station's timing that suits it."""

    interval_ms: float
    longest_delay_ms: float = 400

    @property
    def delay_ms(self) -> float:
        return min(self.longest_delay_ms, self.interval_ms / 4)

    @property
    def window_ms(self) -> float:
        return min(150, self.interval_ms * 0.65)


class Line:
    """Serves on 127.0.0.1 while it is entered."""

    def __init__(
        self,
        tires: Sequence[PoolTire],
        pace: Pace,
        seed: int,
        token: str,
        ports: Ports,
        equipment: Equipment = STANDARD_EQUIPMENT,
    ) -> None:
        self.faults: Switches = set()
        self.wiring, self.lights = equipment.wiring, equipment.lights
        # Not seeded: a PLC never repeats its boot count, and records may outlive this one.
        boot = random.randrange(1, 60_000)
        # The tire is in the middle of the picture halfway through its burst.
        centered_s = pace.delay_ms / 1000 + bursts.length_s(self.lights) / 2
        timing_s = (pace.interval_ms / 1000, centered_s)
        self.belt = Belt(tires, self.faults, random.Random(seed), *timing_s, boot, self.wiring)
        self._tires = tires
        self._posed = tires[0]
        self._delay_s = pace.delay_ms / 1000
        self._equipment = equipment
        self._plc_asked_s = -math.inf
        self._token = token
        self._asked_ports = ports
        self._shots = ShotCounter()
        self._noise = np.random.default_rng(seed)
        self._began_at: dict[SimFault, int] = {}
        self._lock = RLock()
        self._closing = Event()

    def __enter__(self) -> Self:
        asked, faults, has = self._asked_ports, self.faults, self._equipment
        pool.expose(None, 0, 1, self._noise)  # The first exposure is slow: it renders the belt.
        with ExitStack() as stack:
            enter = stack.enter_context
            memory = self.belt.memory
            plc = enter(PlcServer(memory, self._between_scans, faults, asked.plc, has.cpu))
            self._camera = enter(CameraServer(self._expose, faults, asked.camera, model=has.camera))
            sensor = self._camera.sensor
            light = StrobeServer(
                faults, asked.strobe, has.light, lambda: sensor.fires_light, has.lights
            )
            self._strobe = enter(light)
            self.mes = enter(MesServer(self._expectation_of, self._token, faults, asked.mes))
            self.broker = enter(Broker(faults, asked.mqtt))
            ports = [each.port for each in (plc, light, self._camera, self.mes, self.broker)]
            if self.wiring.has_sensors:
                ports.append(enter(PhotoEyeServer(self._eye_covered, faults, asked.photo_eye)).port)
                ports.append(enter(ReaderServer(self._codes_due, faults, asked.reader)).port)
            self.ports = Ports(*ports)
            self.belt.on_beam = self._pulse_camera
            self._stack = stack.pop_all()
        Thread(target=self._scan, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._stack.close()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Bring the belt up to now, and hold it there."""
        with self._lock:
            self.belt.advance(clock.now_s())
            yield

    def _between_scans(self) -> AbstractContextManager[None]:
        self._plc_asked_s = clock.now_s()
        return self.paused()

    def _eye_covered(self) -> bool:
        with self.paused():
            return cast(PlantProgram, self.belt.plc).eye_covered

    def _codes_due(self) -> bytes:
        with self.paused():
            return cast(PlantProgram, self.belt.plc).codes_due()

    def _pulse_camera(self, beam_s: float) -> None:
        """The PLC makes the delay for a camera that cannot, and the burst too."""
        sensor = self._camera.sensor
        pulses = self.lights if sensor.frames_for(wired=True) < self.lights else 1
        delay_s = self._delay_s * (pulses > 1 or self._delay_s > sensor.longest_delay_s)
        for pulse in range(pulses):
            self._camera.pulse_line0(beam_s + delay_s + pulse * bursts.GAP_S)

    def _expectation_of(self, barcode: str) -> Expectation | None:
        if not barcode.startswith(STAND_IN_PREFIX):
            return self.belt.expectation_of(barcode)
        self._posed = random.Random(barcode).choice(self._tires)
        return self._posed.expectation

    def _scan(self) -> None:
        while not self._closing.wait(_SCAN_S):
            with self.paused():
                pass

    def _expose(self, at_s: float) -> Pixels:
        shot = self._shots.count(at_s)
        # If nobody uses ours, the station has another light, which we cannot see flash.
        lamps = self._strobe.lamps_on(at_s, shot) if self._strobe.in_use else [shot % self.lights]
        mosaic = self._scene(at_s, lamps[0] if lamps else None)
        for lamp in lamps[1:]:
            mosaic = np.asarray(cv2.add(mosaic, self._scene(at_s, lamp)))
        if SimFault.CAMERA_OUT_OF_FOCUS in self.faults:
            mosaic = defocused(mosaic, _DEFOCUS_PX)
        return tinted(mosaic, *_TINT) if SimFault.LIGHT_TINTED in self.faults else mosaic

    def _scene(self, at_s: float, lamp: int | None) -> Pixels:
        with self.paused():
            view = self.belt.in_view(at_s)
            gain = _AMBIENT_GAIN if lamp is None else self._gain()
            wear_points = self._tires_under(SimFault.STAMP_WEAR) * _WEAR_POINTS_A_TIRE
        if at_s - self._plc_asked_s > _ABANDONED_AFTER_S:  # The station follows some other PLC.
            posed = self._posed.under(lamp or 0)
            return pool.expose(posed, posed.at_mm, gain, self._noise, wear_points)
        if view is None:
            return pool.expose(None, 0, gain, self._noise)
        tire, offset_mm = view
        tire.seen |= abs(offset_mm) < _WELL_IN_VIEW_MM and 0.5 < gain < 2
        return pool.expose(tire.product.under(lamp or 0), offset_mm, gain, self._noise, wear_points)

    def _gain(self) -> float:
        gain = next((gain for fault, gain in _GAIN_UNDER.items() if fault in self.faults), 1.0)
        if self._strobe.in_use:
            gain *= self._strobe.brightness
        return gain * max(1 - self._tires_under(SimFault.LIGHT_DRIFT) * _DRIFT_A_TIRE, 0)

    def _tires_under(self, fault: SimFault) -> int:
        if fault not in self.faults:
            self._began_at.pop(fault, None)
            return 0
        return self.belt.fed - self._began_at.setdefault(fault, self.belt.fed)
