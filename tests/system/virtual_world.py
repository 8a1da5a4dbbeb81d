"""The devices and the PC of a line on a virtual clock: everything around the station's logic."""

import heapq
import itertools
import math
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum

from drivers.plc.s7 import S7Plc
from linesvc.config.plc import PlcConfig
from linesvc.config.s7_address import Address
from linesvc.domain import faults
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import FaultError
from linesvc.domain.findings import Findings
from sim.belt import SPEED_MM_S, Belt
from sim.faults import SimFault
from sim.plc import memory
from sim.plc.server import LATE_WRITE_S
from sim.plc.wirings import FUNCTION_BLOCK
from tests import samples

INTERVAL_S, DELAY_S, WINDOW_S = 0.4, 0.1, 0.15
PLC_TIMEOUT_S = 0.5

_SLOW = {SimFault.PLC_LATE_REPLIES}
_ON_THE_WAY = {SimFault.PLC_LINK_DOWN, SimFault.PLC_BLACK_HOLE, *_SLOW}


class PcFault(StrEnum):
    KILLED = "killed"
    AWAY = "away"  # For longer than the PLC's ring lasts.
    SECOND_STATION = "second-station"
    RECORD_DAMAGED = "record-damaged"
    FILE_LOST = "file-lost"
    STALLED = "stalled"
    DISK_FULL = "disk-full"
    DISK_SLOW = "disk-slow"
    CLOCK_STEPPED = "clock-stepped"
    VISION_SLOW = "vision-slow"
    VISION_RAISES = "vision-raises"
    VISION_NAN = "vision-nan"
    EXPOSURE_LATE = "exposure-late"


@dataclass(frozen=True)
class Product:
    expectation: Expectation
    findings: Findings
    good: bool


def _products():
    red, yellow = samples.GOOD.marks
    red_only = replace(samples.EXPECTATION, marks=(samples.RED_CIRCLE,), angle_deg=None)
    small = replace(samples.GOOD, tire=replace(samples.TIRE, diameter_mm=443))
    worn = samples.mark(samples.RED_CIRCLE, 70)
    return [
        *[Product(samples.EXPECTATION, samples.GOOD, True)] * 3,
        *[Product(red_only, replace(samples.GOOD, marks=(red,)), True)] * 3,
        Product(samples.EXPECTATION, replace(samples.GOOD, marks=(red,)), False),
        Product(red_only, samples.GOOD, False),
        Product(replace(samples.EXPECTATION, size=None), small, False),
        Product(samples.EXPECTATION, replace(samples.GOOD, marks=(worn, yellow)), False),
        Product(samples.EXPECTATION, replace(samples.GOOD, surface=samples.CRACKED), False),
    ]


class World:
    """Time moves only in `wait`, which also runs whatever was scheduled for meanwhile."""

    def __init__(self, rng, wiring=FUNCTION_BLOCK, interval_s=INTERVAL_S):
        self.rng = rng
        self.now_s = 0.0
        self.faults = set()
        self.belt = Belt(_products(), self.faults, rng, interval_s, DELAY_S, 1, wiring)
        self.memory = self.belt.memory
        self.simulated_camera = True
        self.window_mm = (0, WINDOW_S * SPEED_MM_S)
        self.mes_routes = {}
        self._agenda = []
        self._order = itertools.count()
        self.wait(0)  # The first scan.

    def later(self, delay_s, action):
        heapq.heappush(self._agenda, (self.now_s + delay_s, next(self._order), action))

    def wait(self, duration_s):
        until_s = self.now_s + duration_s
        while self._agenda and self._agenda[0][0] <= until_s:
            self.now_s, _, action = heapq.heappop(self._agenda)
            self.belt.advance(self.now_s)
            action()
        self.now_s = until_s
        self.belt.advance(self.now_s)

    def plc_driver(self):
        return S7Plc(PlcConfig(host="virtual", db=memory.DB), VirtualS7Link(self))

    def any_of(self, *kinds):
        return not self.faults.isdisjoint(kinds)

    def photograph(self):
        """What vision would find in a picture taken now, and the tire that it really shows."""
        view = self.belt.in_view(self.now_s)
        if view is None or abs(view[1]) > 600:
            return Findings(samples.LIGHT, None), None
        tire, offset_mm = view
        findings = tire.product.findings
        if self.any_of(SimFault.STROBE_DEAD, SimFault.LIGHT_DIM):
            return replace(findings, light=replace(samples.LIGHT, rubber_level=0.02)), None
        if self.any_of(SimFault.LIGHT_OVEREXPOSED):
            return replace(findings, light=replace(samples.LIGHT, saturated_share=0.5)), None
        if self.any_of(PcFault.VISION_NAN):
            return replace(findings, light=replace(samples.LIGHT, rubber_level=math.nan)), None
        # Vision is blind here to tires that touch, so that the PLC's guard is tried alone.
        if abs(offset_mm) > 200:
            return replace(findings, tire=replace(samples.TIRE, clipped=True)), None
        # Outside the window a real picture may show a neighbor, so it proves nothing.
        opens_mm, closes_mm = self.window_mm
        return findings, tire if opens_mm - 5 <= offset_mm <= closes_mm + 5 else None


class VirtualS7Link:
    """Stands where the socket would be, under the production PLC driver."""

    def __init__(self, world):
        self._world = world
        self.writes = 0

    def connect(self):
        self._travel()

    def read(self, start, size):
        return self._request(lambda: self._world.memory.read(memory.DB, start, size))

    def write(self, start, data):
        self.write_at(Address("DB", memory.DB, start), data)

    def read_at(self, place):
        areas = self._world.memory
        return self._request(lambda: areas.read(place.db or place.area, place.byte, place.size))

    def write_at(self, place, data):
        world, write = self._world, (place.db or place.area, place.byte, data, place.bit)
        self.writes += 1

        def land():
            with suppress(memory.RefusedError):
                world.memory.write(*write)

        if world.any_of(SimFault.PLC_LATE_WRITE) and world.memory.is_answer(*write):
            world.later(LATE_WRITE_S, land)
            self._time_out()
        self._request(lambda: world.memory.write(*write))

    def disconnect(self):
        pass

    def _request(self, access):
        self._travel()
        try:
            result = access()
        except memory.RefusedError as refusal:
            off = refusal.code == memory.PUT_GET_REFUSED
            raise FaultError(faults.PLC_PUT_GET_OFF if off else faults.PLC_BLOCK_UNUSABLE) from None
        if not self._world.faults.isdisjoint(_SLOW):
            self._travel()
        return result

    def _travel(self):
        world = self._world
        if world.faults.isdisjoint(_ON_THE_WAY):
            return
        if world.any_of(SimFault.PLC_LINK_DOWN):
            raise FaultError(faults.PLC_LINK_DOWN)
        if world.any_of(SimFault.PLC_BLACK_HOLE):
            self._time_out()
        if world.any_of(SimFault.PLC_LATE_REPLIES):
            world.wait(world.rng.uniform(0, 0.2))

    def _time_out(self):
        self._world.wait(PLC_TIMEOUT_S)
        raise FaultError(faults.PLC_LINK_DOWN)


class VirtualMes:
    def __init__(self, world):
        self._world = world

    def look_up(self, barcode):
        self._fail_if_down(faults.MES_LOOKUP_DOWN)
        if self._world.any_of(SimFault.MES_UNKNOWN_BARCODE):
            raise FaultError(faults.MES_UNKNOWN_BARCODE)
        return replace(self._world.belt.expectation_of(barcode), product_code=barcode)

    def report(self, record):
        self._fail_if_down(faults.MES_REPORTS_WAITING)
        if self._world.any_of(SimFault.MES_REFUSES):
            raise FaultError(faults.MES_REPORT_REFUSED)
        self._world.mes_routes[record.result_id] = record.route
        if self._world.any_of(SimFault.MES_LOST_REPLY):
            raise FaultError(faults.MES_REPORTS_WAITING)

    def _fail_if_down(self, fault):
        if self._world.any_of(SimFault.MES_DOWN, SimFault.MES_ERROR, SimFault.MES_BUSY):
            raise FaultError(fault)
