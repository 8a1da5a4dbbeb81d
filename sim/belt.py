"""The conveyor, and the ground truth of every tire on it. No I/O: it moves by `advance`."""

import heapq
import itertools
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeVar

from linesvc.domain.expectation import Expectation
from linesvc.domain.values import TireId
from sim.faults import SimFault, Switches
from sim.plc.memory import Areas, Memory
from sim.plc.plant_program import PlantProgram
from sim.plc.program import Exit, Geometry, Program, Tracked
from sim.plc.wirings import FUNCTION_BLOCK, Wiring

SPEED_MM_S = 500.0
GEOMETRY = Geometry(gate_mm=750, gate_tolerance_mm=15, lane_mm=45)

_LANE_SENSOR_MM = 30
_BOUNCE_MM = 8
_LONGEST_TIRE_MM = 40
_NO_READ_TEXTS = ("NOREAD", "NoRead\r\n", "          ", "\x02????\x03")
_FRAMINGS = ("{}\r", "{}\r\n", "\x02{}\x03", "{:<20}", "]C0{}")
_OUT_OF_FRAME_MM = 320
_OPERATOR_S = 1.0
_KNOWN_BARCODES = 1000


class Product(Protocol):
    @property
    def expectation(self) -> Expectation: ...
    @property
    def good(self) -> bool: ...


_P = TypeVar("_P", bound=Product)


@dataclass(eq=False)
class BeltTire(Generic[_P]):
    """Whatever broke the beam. `present` is false for a stray label with no tire under it.

    `gap_mm` is that to the tire ahead.
    """

    product: _P
    barcode: str
    id: TireId
    tracked: Tracked
    beam_mm: float
    present: bool
    shift_mm: float
    touching: bool = False
    gap_mm: float | None = None
    seen: bool = False
    exit: Exit | None = None


class Belt(Generic[_P]):
    """Gaps are shorter than a tire, so that a demo is quick: a picture shows one tire alone.

    It feeds a tire every `interval_s` of running until `to_feed` is used up.
    """

    def __init__(
        self,
        products: Sequence[_P],
        faults: Switches,
        rng: random.Random,
        interval_s: float,
        delay_s: float,
        boot: int,
        wiring: Wiring = FUNCTION_BLOCK,
    ) -> None:
        self.plc: Program
        self.memory: Areas
        if wiring.wires:
            self.plc = self.memory = PlantProgram(GEOMETRY, boot, wiring, faults)
        else:
            self.plc = Program(GEOMETRY, boot)
            self.memory = Memory(self.plc.block, faults)
        self.to_feed = 0.0
        self.fed = 0
        self.stray_codes: list[str] = []
        self.on_beam: Callable[[float], None] = lambda _at_s: None
        self.on_exit: Callable[[BeltTire[_P]], None] = lambda _tire: None
        self._products = products
        self._faults = faults
        self._rng = rng
        self._spacing_mm = interval_s * SPEED_MM_S
        self._camera_mm = delay_s * SPEED_MM_S
        self._now_s: float | None = None
        self._mm = 0.0
        self._running = True
        self._halted_s = 0.0
        self._was_on: set[SimFault] = set()
        self._ahead: list[tuple[float, int, Callable[[float], object]]] = []
        self._order = itertools.count()
        serials = itertools.count(rng.randrange(10**7, 9 * 10**7))
        self.barcodes: Iterator[str] = (f"{serial:010}" for serial in serials)
        self._deck: list[_P] = []
        self._recent: deque[BeltTire[_P]] = deque(maxlen=8)
        self._booked: dict[str, Expectation] = {}
        self._at(SPEED_MM_S * 0.1, self._feed)

    @property
    def empty(self) -> bool:
        """Nothing is on the belt, and nothing more will come."""
        return self.to_feed <= 0 and len(self._ahead) == 1

    def expectation_of(self, barcode: str) -> Expectation | None:
        return self._booked.get(barcode)

    def shuffle(self) -> None:
        """The next tire is drawn from the products as they are now."""
        self._deck.clear()

    def in_view(self, at_s: float) -> tuple[BeltTire[_P], float] | None:
        """The tire under the camera at about this time, and how far it is past the center."""
        mm = self._mm + (at_s - (self._now_s or at_s)) * SPEED_MM_S * self._running
        tire = next((each for each in reversed(self._recent) if each.beam_mm <= mm), None)
        if tire is None or not tire.present:
            return None
        return tire, mm - tire.beam_mm - self._camera_mm + tire.shift_mm

    def advance(self, now_s: float) -> None:
        elapsed_s = 0.0 if self._now_s is None else now_s - self._now_s
        self._now_s = now_s
        self._work_panel(now_s)
        if SimFault.PLC_STOP in self._faults:
            self._running = False
            return
        self._running = self.plc.belt_enabled and SimFault.BELT_STOPPED not in self._faults
        target_mm = self._mm + elapsed_s * SPEED_MM_S * self._running
        while self._ahead[0][0] <= target_mm:
            self._mm, _, happen = heapq.heappop(self._ahead)
            at_s = now_s - (target_mm - self._mm) / SPEED_MM_S
            self.plc.scan(at_s, self._mm, belt_running=True)
            happen(at_s)
        self._mm = target_mm
        self.plc.scan(now_s, self._mm, self._running)

    def _work_panel(self, now_s: float) -> None:
        """What people and faults do to the PLC."""
        on = self._faults.copy()
        if on != self._was_on:
            self._switch(on)
        if self.plc.belt_enabled or SimFault.DIVERTER_FAILS in on:
            self._halted_s = now_s
        self.plc.reset_button = now_s - self._halted_s > _OPERATOR_S or SimFault.RESET_BUTTON in on

    def _switch(self, on: Switches) -> None:
        began, ended, self._was_on = on - self._was_on, self._was_on - on, on
        if SimFault.PLC_RESTART in began or SimFault.PLC_STOP in ended:
            self.plc.restart()
        if SimFault.PLC_COUNTER_WRAP in began:
            self.plc.restart()  # Or the numbers after the wrap would repeat recent ones.
            self.plc.number = 0xFFFFFFFF - 2
        if SimFault.PLC_COUNTER_JUMP in began:
            self.plc.number += 1000
        if SimFault.PLC_DOWNLOAD in began:
            self.plc.download()
        if SimFault.PLC_REAL in began | ended:
            self.plc.simulated = SimFault.PLC_REAL in ended
        self.plc.releases_all = SimFault.PLC_RELEASES_ALL in on
        self.plc.test_key = SimFault.TEST_KEY in on
        self.plc.bypass_key = SimFault.BYPASS_KEY in on

    def _at(self, distance_mm: float, happen: Callable[[float], object]) -> None:
        heapq.heappush(self._ahead, (self._mm + distance_mm, next(self._order), happen))

    def _feed(self, at_s: float) -> None:
        crowded = SimFault.TIRES_TOO_CLOSE in self._faults and self.fed % 2
        self._at(self._camera_mm * 0.6 if crowded else self._spacing_mm, self._feed)
        if self.to_feed <= 0:
            return
        tire = self._enter(at_s)
        if SimFault.BEAM_BOUNCE in self._faults:
            self._at(_BOUNCE_MM, self._bounce)
        elif SimFault.TIRES_TOUCHING in self._faults and tire.present and not crowded:
            tire.touching = True
            self._at(_LONGEST_TIRE_MM, partial(self._enter, behind=tire))

    def _enter(self, at_s: float, behind: BeltTire[_P] | None = None) -> BeltTire[_P]:
        """A tire reaches the beam, which stays broken if it touches the one that it is `behind`."""
        if SimFault.BARCODE_REPEATED in self._faults and self._recent:
            product, barcode = self._recent[0].product, self._recent[0].barcode
        else:
            product, barcode = self._draw(), next(self.barcodes)
        self._booked[barcode] = product.expectation
        if len(self._booked) > _KNOWN_BARCODES:
            del self._booked[next(iter(self._booked))]
        text, read = self._read(barcode)
        if behind is None:
            self.on_beam(at_s)
        tracked = self.plc.beam(at_s, self._mm, text, touching=behind is not None)
        tire_id = TireId(tracked.boot, tracked.number, read)
        present = behind is not None or SimFault.NO_TIRE not in self._faults
        shift_mm = _OUT_OF_FRAME_MM * (SimFault.TIRE_OUT_OF_FRAME in self._faults)
        tire = BeltTire(
            product, barcode, tire_id, tracked, self._mm, present, shift_mm, behind is not None
        )
        if ahead := next((each for each in reversed(self._recent) if each.present), None):
            tire.gap_mm = max(self._mm - ahead.beam_mm - _LONGEST_TIRE_MM, 0.0)
        self._recent.append(tire)
        if present:
            self.fed += 1
            self.to_feed -= 1
            self._at(GEOMETRY.gate_mm, partial(self._reach_gate, tire, behind))
        else:
            self.stray_codes.append(read)
        return tire

    def _read(self, barcode: str) -> tuple[str, str]:
        """What the reader sends, and the code that this stands for."""
        if SimFault.BARCODE_UNREADABLE in self._faults:
            return "", ""
        if SimFault.BARCODE_NOREAD_TEXT in self._faults:
            return self._rng.choice(_NO_READ_TEXTS), ""
        if SimFault.BARCODE_FRAMED in self._faults:
            return self._rng.choice(_FRAMINGS).format(barcode), barcode
        return barcode, barcode

    def _draw(self) -> _P:
        """Like cards from a deck, so that a short run shows every kind of tire."""
        if not self._deck:
            self._deck = self._rng.sample(self._products, len(self._products))
        return self._deck.pop()

    def _bounce(self, at_s: float) -> None:
        self.on_beam(at_s)
        self.plc.bounce(at_s, self._mm)

    def _reach_gate(self, tire: BeltTire[_P], behind: BeltTire[_P] | None, _at_s: float) -> None:
        tire.exit = self.plc.gate(self._mm, touching=behind is not None)
        if tire.exit is Exit.DIVERTED and SimFault.DIVERTER_FAILS in self._faults:
            tire.exit = Exit.DIVERT_FAILED  # The belt stops, and the operator lifts it off.
            self._at(GEOMETRY.lane_mm + 1, lambda _at_s: None)
        elif tire.exit is Exit.DIVERTED:
            self._at(_LANE_SENSOR_MM, lambda _at_s: self.plc.lane())
        self.on_exit(tire)
