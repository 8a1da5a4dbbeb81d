"""Checks of the camera and the strobe. They run in a process of their own, which may die."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from linesvc.app.checks.burst import judge_lights, judge_pace, judge_travel
from linesvc.app.checks.item import Item, failed
from linesvc.app.checks.photo import Measured, Photo
from linesvc.app.checks.picture import judge_picture, judge_timing
from linesvc.app.factories.camera import make_camera
from linesvc.app.factories.plc import make_plc
from linesvc.app.factories.strobe import make_strobe
from linesvc.app.windows import prepare_process, timer_tick_ms
from linesvc.config import StationConfig
from linesvc.domain import clock
from linesvc.domain.errors import ConfigError
from linesvc.domain.faults import CAMERA_SETUP, FaultError
from linesvc.domain.ports.imaging import CAMERA_TAKEN, Camera, Strobe
from linesvc.domain.ports.plc import Plc, PlcState
from linesvc.files.pictures import write_frame
from linesvc.station.attempt import Attempt

_TRIAL_WINDOW_S = 5.0  # Enough for the slowest burst.
_WIRED_SEARCH_S = 0.5
_COARSE_TICK_MS = 8
_SECOND_PICTURE_AFTER_S = 0.08


def check_imaging(
    config: StationConfig, picture: Path | None, wait_s: float, send: Callable[[Item | None], None]
) -> None:
    """Send each item as soon as it is known, and None after the last."""
    prepare_process()
    with suppress(KeyboardInterrupt):
        for item in _items(config, picture, wait_s):
            send(item)
        send(None)


def _items(config: StationConfig, picture: Path | None, wait_s: float) -> Iterator[Item]:
    if sys.platform == "win32":
        yield _try_timers()
    if not config.plc.shows_other_stations and (refusal := _refusal_as_taken(config)):
        yield failed("camera", refusal)
        yield Item("strobe", False, "Not tried: that may be a station, whose light would go out.")
        return
    with ExitStack() as stack:
        strobe = stack.enter_context(closing(make_strobe(config)))
        yield (strobe_item := _try_strobe(strobe, config))
        try:
            camera = stack.enter_context(closing(make_camera(config)))
        except ConfigError as error:
            yield Item("camera", False, f"{error}.")
            return
        camera_item, trial = _try_camera(camera, config)
        yield camera_item
        if trial and trial.frame.later and not picture:  # A picture is taken with its lights.
            yield judge_pace(config, trial)
        if picture and strobe_item.ok and camera_item.ok:
            yield from _test_picture(camera, strobe, config, picture, wait_s)


def _refusal_as_taken(config: StationConfig) -> FaultError | None:
    """A camera refuses a second program, which a light does not."""
    try:
        with suppress(ConfigError), closing(make_camera(config)) as camera:
            camera.open()
    except FaultError as error:
        return error if CAMERA_TAKEN in error.detail else None
    return None


def _try_timers() -> Item:
    tick_ms = timer_tick_ms()
    seen = f"A wait of 1 ms takes {tick_ms:.1f} ms."
    if tick_ms > _COARSE_TICK_MS:
        return Item("timers", False, f"{seen} Choose the power plan High performance.")
    return Item("timers", True, seen)


def _try_strobe(strobe: Strobe, config: StationConfig) -> Item:
    try:
        strobe.open()
    except FaultError as error:
        return failed("strobe", error, strobe.simulated)
    message, wired = " ".join(strobe.remarks), config.camera.trigger == "line0"
    # With Line0, the PC knows the moment of the exposure no better than its window.
    window_ms = config.timing.window_ms + 1000 * config.camera.beam_lag_s
    needed_ms = config.camera.exposure_us / 1000 + wired * window_ms
    if not config.strobe.is_fired_by_camera(wired) and config.strobe.pulse_ms <= needed_ms:
        remedy = f"The flash ends before the exposure; lengthen strobe.pulse_ms past {needed_ms:g}."
        return Item("strobe", False, f"{message} {remedy}", strobe.simulated)
    return Item("strobe", True, message, strobe.simulated)


def _try_camera(camera: Camera, config: StationConfig) -> tuple[Item, Photo | None]:
    trial = None
    try:
        camera.open()
        camera.check()
        if config.camera.trigger == "line0":
            message = "It took its settings. Add --picture to prove the Line0 wiring."
        else:
            frame = (trial := _trial_photo(camera)).frame
            height, width = frame.pixels.shape[:2]
            took_ms = 1000 * trial.transfer_s
            message = f"It sent {width} x {height} {frame.pixel_format} in {took_ms:.0f} ms."
    except FaultError as error:
        item = failed("camera", error, camera.simulated)
    else:
        item = Item("camera", True, message, camera.simulated)
    message = " ".join([item.message, *camera.remarks, *camera.link_remarks()])
    return replace(item, message=message), trial


def _trial_photo(camera: Camera) -> Photo:
    def take() -> Photo:
        return Photo.just_taken(*camera.capture(clock.now_s(), clock.now_s() + _TRIAL_WINDOW_S))

    try:
        return take()
    except FaultError as error:  # The first frame may only show that its timestamps are useless.
        if error.fault is not CAMERA_SETUP:
            raise
        return take()


def _test_picture(
    camera: Camera, strobe: Strobe, config: StationConfig, path: Path, wait_s: float
) -> Iterator[Item]:
    try:
        attempt = _next_tire(config, wait_s, strobe)
        if attempt is None and config.camera.trigger == "line0":
            yield Item("picture", False, f"No tire broke the beam in {wait_s:g} s. Send one.")
            return
        photo, _, items = photograph(camera, strobe, config, attempt)
        write_frame(path, photo.frame.in_color())
    except FaultError as error:
        yield failed("picture", error)
    except OSError as error:
        yield Item("picture", False, f"{path} cannot be written: {error.strerror}.")
    else:
        barcode = attempt and attempt.tire.barcode
        yield Item("picture", True, f"Saved {f'tire {barcode} ' if barcode else ''}as {path}.")
        yield from items
        if attempt is None:
            yield Item(
                "delay", False, "Not tried: the PLC saw no tire. Send one, or raise --wait-s."
            )


def photograph(
    camera: Camera, strobe: Strobe, config: StationConfig, attempt: Attempt | None
) -> tuple[Photo, Measured, list[Item]]:
    """Of the tire that has just broken the beam, or else of whatever lies under the camera."""

    def take(not_before_s: float, not_after_s: float) -> Photo:
        return Photo.just_taken(*camera.capture(not_before_s, not_after_s, strobe.fire))

    def take_after(pause_s: float) -> Photo:
        return take(clock.now_s() + pause_s, clock.now_s() + _TRIAL_WINDOW_S)

    later, items = None, []
    if attempt is None:
        photo = take_after(0)
    elif config.camera.trigger == "line0":
        photo = _wired_photo(camera, strobe, attempt)
        items.append(_trigger_time(config, attempt, photo))
    else:
        photo = take(attempt.window.not_before_s, attempt.window.not_after_s)
        if not photo.frame.later:
            later = take_after(_SECOND_PICTURE_AFTER_S)  # It gives the belt's speed and direction.
    seen = Measured.of(photo, config)
    items += judge_picture(config, camera, seen)
    if photo.frame.later:
        items += [judge_pace(config, photo), judge_lights(seen)]
        if any(shot.trouble for shot in seen.shots):  # That is why no tire was found.
            return photo, seen, items
        if attempt and seen.tire:
            items.append(judge_travel(config, seen))
    if attempt:
        items += judge_timing(config, seen, later, attempt.beam_s)
    return photo, seen, items


def _wired_photo(camera: Camera, strobe: Strobe, attempt: Attempt) -> Photo:
    """Also from outside the window, so that a wrong delay is measured and not merely missed."""

    def flash(light: int) -> None:
        time.sleep(max(0.0, attempt.window.not_before_s - clock.now_s()))
        strobe.fire(light)

    span_s = attempt.beam_s - _WIRED_SEARCH_S, attempt.window.not_after_s + _WIRED_SEARCH_S
    return Photo.just_taken(*camera.capture(*span_s, flash))


def _trigger_time(config: StationConfig, attempt: Attempt, photo: Photo) -> Item:
    delay_ms, taken_ms = config.timing.delay_ms, 1000 * (photo.exposed_s[0] - attempt.beam_s)
    lag_ms = delay_ms - taken_ms
    seen = (
        f"The picture was taken {taken_ms:.0f} ms after the PLC saw the beam, "
        f"so the PLC lags the camera by {lag_ms:.0f} ms."
    )
    if all(each in attempt.window for each in photo.exposed_s):
        return Item("trigger", True, seen)
    remedy = f"If the PLC makes the delay, set its timer to timing.delay_ms, {delay_ms:g} ms."
    if lag_ms > 0:
        remedy += f" If its input is that slow, set camera.max_beam_lag_ms = {lag_ms + 20:.0f}."
    return Item("trigger", False, f"{seen} That is outside the tire's window. {remedy}")


def _next_tire(config: StationConfig, wait_s: float, strobe: Strobe) -> Attempt | None:
    """The next tire to break the beam. None if none does, or the PLC cannot tell."""
    give_up_s = clock.now_s() + wait_s
    with closing(make_plc(config)) as plc:
        before = _poll(plc)
        while before and clock.now_s() < give_up_s and (state := _poll(plc)):
            if state.trigger and state.trigger.tire != (before.trigger and before.trigger.tire):
                return Attempt.begin(state.trigger, state, config)
            if int(state.asked_s) != int(before.asked_s):
                strobe.check()  # Once a second, or the controller may drop an idle link.
            before = state
            time.sleep(config.timing.poll_ms / 1000)
    return None


def _poll(plc: Plc) -> PlcState | None:
    try:
        return plc.poll()
    except FaultError:  # The PLC's own item says why.
        return None
