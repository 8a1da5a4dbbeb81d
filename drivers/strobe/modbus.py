"""Lights on Modbus TCP or RTU: a strobe controller's channels, or coils of an I/O module."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from threading import Event, Thread

from drivers.modbus import ModbusLink, NoReplyError, Place
from linesvc.config.strobe import StrobeConfig, StrobeRegisters
from linesvc.domain.clock import now_s
from linesvc.domain.faults import STROBE_LINK_DOWN, STROBE_REFUSES, FaultError

# The simulator spells "SIMU" here, besides saying so in its device identification.
_SIGNATURE_PLACE, _SIGNATURE = Place(0xFF00), [0x5349, 0x4D55]
_SIMULATORS_MAP = {"mode": 0, "intensity": 1, "pulse": 2, "fire": 4}
_NO_MAP = "[strobe.registers] names no register or coil, so nothing is written; fill it in"
_READS_A_CHECK = 3  # One light's settings. On a serial line, more could hold up a tire's shots.

_Setting = tuple[str, Place, list[int]]


class ModbusStrobe:
    """With `wired`, the camera's exposure output fires whichever light Modbus has armed."""

    def __init__(self, config: StrobeConfig, wired: bool) -> None:
        self.simulated = False
        self.remarks: list[str] = []
        self._config = config
        self._maps = config.maps
        self._wired = wired
        self._armed_in_turn = wired and config.switches(wired) > 1
        self._armed_mode: int | None = None
        self._link = ModbusLink(config)
        self._is_open = False
        self._may_be_lit = False
        self._readable: list[_Setting] = []
        self._next_to_read: Iterator[_Setting] = iter(())
        self._pulse_end: Thread | None = None
        self._cut_short = Event()
        self._dark_at_s = 0.0

    def open(self) -> None:
        self._await_pulse_end()
        self._link.close()
        self._is_open, self._readable = True, []
        with self._in_use():
            if self._config.maps[0].is_empty:
                self._require_simulator()
            self._link.find_wiring(self._first_place())
            self._darken()
            for _, place, words in self._levels():
                self._link.write(place, words)
            if not self._link.answers_reads:  # It may only have been switched on just now.
                with suppress(NoReplyError):
                    self._link.read(self._first_place(), 1)
            self.simulated = self._says_simulated()
            # Read back while still dark: a pulse that is not the one asked for must never fire.
            self._readable = list(filter(self._reads_back, self._levels()))
            self._may_be_lit = True
            for setting in self._arming():
                self._link.write(*setting[1:])
                self._readable += filter(self._reads_back, [setting])
            self._next_to_read = cycle(self._readable[::-1])
            self.remarks = list(self._remarks())

    def check(self) -> None:
        with self._in_use():
            for setting in islice(self._next_to_read, min(len(self._readable), _READS_A_CHECK)):
                self._expect(setting)
            if not self._readable:
                self._prove_link()

    def fire(self, light: int = 0) -> None:
        registers = self._maps[light]
        if light:  # The shot before has been taken, and its light must not shine into this one.
            self._cut_short.set()
            time.sleep(max(self._dark_at_s - now_s(), 0))
        with self._in_use():
            if self._armed_in_turn:
                self._arm_alone(registers)
            elif self._wired:
                for setting in self._readable[-1:] if light == 0 else ():
                    self._expect(setting)
            elif registers.fire_coil is not None:
                self._link.write(coil := Place(registers.fire_coil, True), [1], repeatable=False)
                self._cut_short.clear()
                self._pulse_end = Thread(target=self._end_pulse, args=[coil])
                self._pulse_end.start()
            elif registers.fire is not None:
                self._link.write(Place(registers.fire), [registers.fire_value], repeatable=False)
                self._dark_at_s = now_s() + self._config.pulse_ms / 1000

    def let_go(self) -> None:
        self._may_be_lit = False
        self.close()

    def close(self) -> None:
        self._await_pulse_end()
        if self._may_be_lit:  # Even after a fault: a lost reply may have left a coil on.
            with suppress(FaultError):
                self._darken()
        self._is_open = self._may_be_lit = False
        self._link.close()

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        """After any fault the controller's state is unknown, until it is opened again."""
        self._await_pulse_end()
        if not self._is_open:
            raise FaultError(STROBE_LINK_DOWN, "the link is closed")
        try:
            yield
        except FaultError:
            self._is_open = False
            raise

    def _arm_alone(self, registers: StrobeRegisters) -> None:
        assert registers.mode is not None
        if self._armed_mode is not None and self._armed_mode != registers.mode:
            self._link.write(Place(self._armed_mode), [registers.mode_off])
        self._armed_mode = registers.mode
        self._link.write(Place(registers.mode), [registers.mode_external])

    def _end_pulse(self, coil: Place) -> None:
        self._cut_short.wait(self._config.pulse_ms / 1000)
        for _ in range(2):
            with suppress(FaultError):
                self._link.write(coil, [0])
                return
        self._is_open = False

    def _await_pulse_end(self) -> None:
        """The pulse's thread has the link until then."""
        if self._pulse_end:
            self._pulse_end.join()

    def _first_place(self) -> Place:
        first = self._maps[0]
        return Place(first.holding[0]) if first.holding else Place(first.fire_coil or 0, True)

    def _darken(self) -> None:
        for address in self._addresses("fire_coil"):
            self._link.write(Place(address, True), [0])
        for address in self._addresses("mode"):
            self._link.write(Place(address), [self._config.registers.mode_off])

    def _addresses(self, key: str) -> list[int]:
        """Of all the lights, and each once, since they may share one."""
        return sorted({getattr(each, key) for each in self._maps} - {None})

    def _prove_link(self) -> None:
        """Any answer will do, even a refusal. It also keeps an idle connection from closing."""
        if self._maps[0].holding and self._link.answers_reads:
            self._link.read(self._first_place(), 1)
        else:
            self._link.write(*self._link.last_setting or (self._first_place(), [0]))

    def _levels(self) -> Iterator[_Setting]:
        config, registers = self._config, self._config.registers
        for address in self._addresses("intensity"):
            yield "strobe.intensity_percent", Place(address), [config.intensity_counts]
        for address in self._addresses("pulse"):
            words = list(divmod(config.pulse_counts, 65536))[-registers.pulse_words :]
            order = -1 if registers.word_order == "low-first" else 1
            yield "strobe.pulse_ms", Place(address), words[::order]

    def _arming(self) -> Iterator[_Setting]:
        first = self._maps[0]
        mode = first.mode_external if self._wired else first.mode_software
        for address in () if self._armed_in_turn else self._addresses("mode"):
            yield "the mode", Place(address), [mode]

    def _reads_back(self, setting: _Setting) -> bool:
        """Whether it can be read at all. Raises if it reads as something else."""
        what, place, words = setting
        found = self._link.read(place, len(words)) if self._link.answers_reads else None
        if found not in (None, words):
            detail = f"{what} was written to {place} as {words}, but reads {found}"
            raise FaultError(STROBE_REFUSES, f"{detail}; is it within the controller's limits?")
        return found is not None

    def _expect(self, setting: _Setting) -> None:
        what, place, words = setting
        if (found := self._link.read(place, len(words))) != words:
            raise FaultError(STROBE_REFUSES, f"{what} has changed from {words} to {found}")

    def _says_simulated(self) -> bool:
        """Silence means "real" only from a unit that answers something else right afterwards."""
        try:
            return "simulat" in (self._link.identification() or "").lower()
        except FaultError:
            self._prove_link()
        try:
            return self._link.read(_SIGNATURE_PLACE, 2) == _SIGNATURE
        except FaultError:
            self._prove_link()
        return False

    def _require_simulator(self) -> None:
        """The simulator's map is known. Any other unit has who knows what at those addresses."""
        self._link.find_wiring(_SIGNATURE_PLACE)
        try:
            self.simulated = self._link.read(_SIGNATURE_PLACE, 2) == _SIGNATURE
        except NoReplyError as error:
            raise FaultError(error.fault, f"{error.detail}; also, {_NO_MAP}") from None
        if not self.simulated:
            raise FaultError(STROBE_REFUSES, _NO_MAP)
        self._maps = tuple(each.model_copy(update=_SIMULATORS_MAP) for each in self._maps)

    def _remarks(self) -> Iterator[str]:
        config, registers = self._config, self._maps[0]
        if registers.pulse is not None:
            yield f"It took a pulse of {config.pulse_ms:g} ms."
        if registers.intensity is not None:
            yield f"It took an intensity of {config.intensity_percent:g}%."
        if len(self._readable) < len([*self._levels(), *self._arming()]):
            yield "Not all of its settings can be read back."
        if config.lights > 1:
            yield f"{config.lights} lights: {self._turn_taking()}."
        elif self._wired:
            yield "The camera's output fires it."
        elif registers.fire_coil is not None:
            yield f"Coil {registers.fire_coil} fires it for {config.pulse_ms:g} ms."
        else:
            yield f"Register {registers.fire} fires it."
        if self._link.rtu and config.driver == "modbus-tcp":
            yield "It speaks RTU over TCP."
        if self._link.echoes:
            yield "Its adapter echoes each request."

    def _turn_taking(self) -> str:
        if self._armed_in_turn:
            return "Modbus arms each in turn, and the camera's output fires it"
        if self._wired:
            return "the camera's output must step the controller from one to the next"
        return "Modbus fires each in turn"
