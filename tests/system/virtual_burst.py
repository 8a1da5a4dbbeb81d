"""The audit on the virtual clock, for a station that takes four shots of each tire.

python -m tests.system.virtual_burst --tires 50000

The production `Matching` ties frames to tires and lights. Vision sees a dead light and swapped
cables here, but it is blind to a frame in the wrong place, so that the matching is tried alone.
Seeds take turns with the three ways to wire a burst.
"""

import math
import random
from collections import deque
from dataclasses import dataclass, replace

from drivers.camera.matching import Fit, Matching
from linesvc.config import Settings
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.findings import Findings, LampTrouble, Shot
from linesvc.station import messages
from linesvc.station.worker.acquisition import Picture
from sim.belt import SPEED_MM_S
from sim.faults import OF_A_BURST, SimFault, lamp_behind
from tests.system.virtual_run import ALL_FAULTS, Run, main
from tests.system.virtual_service import NO_PICTURE, VirtualService
from tests.system.virtual_world import DELAY_S, WINDOW_S, PcFault, World

LIGHTS, GAP_S = 4, 0.025
WIRINGS = ("software", "line0", "line0 with a sequence")
FRAMES_SWAPPED = "frames-swapped"  # They arrive out of order, as no real link delivers them.
BURST_FAULTS = [*OF_A_BURST, FRAMES_SWAPPED]

_TRANSFER_S, _TIMEOUT_S, _CLOCK_DOUBT_S = 0.012, 0.1, 0.0005
_FAULTY_SHARE = 0.3  # Of the frames, while a fault is on.


def settings_for(wiring):
    trigger, stepped = wiring.split()[0], "sequence" in wiring
    armed = {"host": "virtual", "channels": [{"mode": light} for light in range(LIGHTS)]}
    timing = {"delay_ms": DELAY_S, "window_ms": WINDOW_S, "shot_gap_ms": GAP_S}
    return Settings(
        timing={key: 1000 * value_s for key, value_s in timing.items()},
        camera={"driver": "folder", "folder": ".", "trigger": trigger, "max_beam_lag_ms": 0},
        strobe={"lights": LIGHTS, **({"driver": "none"} if stepped else armed)},
    )


@dataclass(frozen=True)
class Exposure:
    """The truth about one frame. `shown` is the tire, if the frame proves anything of it."""

    at_s: float
    channel: int
    lamp: int | None
    findings: Findings
    shown: object


class BurstWorld(World):
    """With a camera whose frames go to `deliver`, and a light that is `armed`."""

    def __init__(self, rng, settings):
        super().__init__(rng)
        self.deliver = lambda exposure: None
        self.armed = 0
        self._switched = settings.burst.switched
        self._busy_until_s = 0.0
        opens_s = -WINDOW_S / 2 * settings.is_wired
        self.window_mm = [SPEED_MM_S * (opens_s + s) for s in (0, WINDOW_S + (LIGHTS - 1) * GAP_S)]
        if settings.is_wired:
            self.belt.on_beam = self._pulse

    def trigger(self, after_s=0.0, step=None):
        """`step` is the light that a controller with a sequence has come to."""
        if self._strikes(SimFault.BURST_FRAME_LATE, PcFault.EXPOSURE_LATE) and self._switched:
            after_s += self.rng.uniform(0, self.rng.choice((2 * GAP_S, 0.5)))
        self.later(after_s, lambda: self._expose(step))
        if self._strikes(SimFault.BURST_FRAME_DOUBLED):
            self.later(after_s + self.rng.uniform(0, GAP_S / 3), lambda: self._expose(step))

    def _pulse(self, beam_s):
        if beam_s >= self._busy_until_s:
            self._busy_until_s = beam_s + DELAY_S + (LIGHTS - 1) * GAP_S
            for step in range(LIGHTS):
                self.trigger(max(beam_s + DELAY_S + step * GAP_S - self.now_s, 0), step)

    def _expose(self, step):
        if self.any_of(*NO_PICTURE) or self._strikes(SimFault.BURST_FRAME_LOST):
            return
        channel = self.armed if self._switched else step
        lamp = lamp_behind(channel, self.faults)
        exposure = Exposure(self.now_s, channel, lamp, *self.photograph())
        transfer_s = _TRANSFER_S
        if self._strikes(FRAMES_SWAPPED):
            transfer_s += self.rng.uniform(1, 2) * GAP_S
        if self._strikes(SimFault.BURST_FRAME_LATE):
            transfer_s += self.rng.uniform(0, 0.6)
        self.later(transfer_s, lambda: self.deliver(exposure))

    def _strikes(self, *kinds):
        return self.any_of(*kinds) and self.rng.random() < _FAULTY_SHARE


class BurstService(VirtualService):
    """Takes one tire's shots after another's, with the steps of `GenicamCamera.capture`."""

    def __init__(self, world, database, audit, settings, version):
        super().__init__(world, database, audit, settings, version)
        self._burst, self._wired = settings.burst, settings.is_wired
        self._orders, self._frames, self._taken = deque(), deque(maxlen=4 * LIGHTS), []
        self._matching, self._listening, self._fired_s = None, False, -math.inf
        world.deliver = self._deliver

    def _shoot(self, order):
        self._orders.append(order)
        if len(self._orders) == 1:
            self._begin()

    def _begin(self):
        window, self._taken = self._orders[0].window, []
        self._matching = Matching(self._burst, self._wired, window.not_before_s, window.not_after_s)
        self._at(window.not_before_s + _CLOCK_DOUBT_S, self._fire)

    def _at(self, moment_s, action):
        """Unless the shot has ended by then."""
        shot = self._matching, self._matching.awaited
        wait_s = max(moment_s - self._world.now_s, 0) + self._delay_s(0.003, PcFault.STALLED, 0.1)
        self._later(wait_s, lambda: shot == (self._matching, len(self._taken)) and action())

    def _fire(self):
        world, matching = self._world, self._matching
        world.armed, self._fired_s, self._listening = matching.awaited, world.now_s, True
        matching.lit(world.now_s)
        if not self._wired:
            world.trigger()
        lost = matching.with_light(FaultError(faults.CAMERA_NO_FRAME))
        due_s = matching.not_after_s if self._wired else world.now_s
        self._at(due_s + _TIMEOUT_S, lambda: self._end(lost))
        self._receive()

    def _deliver(self, exposure):
        if self.alive:
            self._frames.append(exposure)
            self._receive()

    def _receive(self):
        while self._listening and self._frames:
            exposure, matching = self._frames.popleft(), self._matching
            earliest_s = exposure.at_s - self._world.rng.uniform(0, _CLOCK_DOUBT_S)
            try:
                fit = matching.place(earliest_s, earliest_s + _CLOCK_DOUBT_S)
            except FaultError as error:
                self._end(error)
                return
            if fit is Fit.LATER:
                self._frames.appendleft(exposure)
                self._end(matching.with_light(FaultError(faults.CAMERA_NO_FRAME)))
            elif fit is Fit.RIGHT:
                self._taken.append(exposure)
                self._listening = False
                if len(self._taken) == LIGHTS:
                    self._end(None)
                else:
                    self._at(self._fired_s + GAP_S * (not self._wired), self._fire)

    def _end(self, error):
        tire, exposed_s = self._orders.popleft().tire, self._matching.exposed_s
        if error:
            self._answer(messages.Inspected(tire, error))
        elif self._inspection:
            self._inspection.take(Picture(tire, self._seen(self._taken), exposed_s))
        self._matching, self._listening = None, False
        if self._orders:
            self._begin()

    def _seen(self, taken):
        """A burst proves something only of one tire, under each of the lamps in turn."""
        shown = taken[0].shown
        if [(each.shown, each.lamp) for each in taken] != [(shown, n) for n in range(LIGHTS)]:
            shown = None
        # What is wrong with the belt or the light in any shot, vision sees.
        findings = next((each for each in taken if _is_spoiled(each)), taken[0]).findings
        shots = tuple(Shot(0.1, trouble=_trouble(each)) for each in taken)
        return replace(self._audit.pictured(findings, shown), shots=shots)


def _is_spoiled(exposure):
    light, tire = exposure.findings.light, exposure.findings.tire
    return not tire or tire.clipped or not light.rubber_level > 0.05 or light.saturated_share > 0.1


def _trouble(exposure):
    if exposure.lamp is None:
        return LampTrouble.DARK
    return None if exposure.lamp == exposure.channel else LampTrouble.MOVED


class BurstRun(Run):
    tires_a_seed = 8_400
    service_kind = BurstService

    # Half of the faults are those of the burst.
    def __init__(self, seed, kinds=ALL_FAULTS + 8 * BURST_FAULTS, poll_s=0.02, wiring=None):
        super().__init__(seed, kinds, poll_s)
        self.settings = settings_for(wiring or WIRINGS[seed % len(WIRINGS)])
        self.world = BurstWorld(random.Random(seed), self.settings)
        self.world.belt.on_exit = self.audit.at_gate


if __name__ == "__main__":
    main(BurstRun, __doc__)
