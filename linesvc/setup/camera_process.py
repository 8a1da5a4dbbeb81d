"""Takes pictures for the page. It has a process of its own, since a camera's driver may crash."""

import logging
import signal
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, suppress

import cv2

from linesvc.app.checks.imaging import photograph
from linesvc.app.checks.item import Item, failed
from linesvc.app.checks.plc import check_plc
from linesvc.app.factories.camera import make_camera
from linesvc.app.factories.plc import make_plc
from linesvc.app.factories.strobe import make_strobe
from linesvc.app.lock import refuse_if_running, sole_use_of_devices
from linesvc.app.software_trigger import with_software_trigger
from linesvc.app.windows import prepare_process
from linesvc.config import StationConfig
from linesvc.domain import clock, faults
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.imaging import Camera, Strobe
from linesvc.domain.ports.plc import Plc, PlcState, Writer
from linesvc.setup.view import View, view_of
from linesvc.station.attempt import Attempt
from linesvc.station.worker.process import Pipe

_OTHER_STATION = "Another station is using the line. Stop it, to use the camera here."
_CHECK_EVERY_S = 1.0  # Or a device may drop its idle link.
_STANDING_EVERY_S = 1.0  # The fastest line flashes as often, so a light is rated for it.


def take_pictures(config: StationConfig, standing: bool, pipe: Pipe) -> None:
    """Send a `View` of each tire, or an `Item` that says why there is none, until told to stop.

    With `standing`, it photographs whatever lies under the camera, and waits for no beam.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The page's process ends this one.
    logging.disable()
    prepare_process()
    cv2.setNumThreads(1)
    config = with_software_trigger(config) if standing else config
    with (
        suppress(ConnectionError, EOFError),
        closing(_pictures(config, standing, pipe)) as messages,
    ):
        try:
            for message in messages:
                pipe.send(message)
        except FaultError as error:
            pipe.send(failed("picture", error))
        except (ConfigError, InputError) as error:
            pipe.send(Item("picture", False, str(error)))


def _pictures(config: StationConfig, standing: bool, pipe: Pipe) -> Generator[View | Item]:
    with ExitStack() as stack:
        refuse_if_running(config.station.data_dir)
        stack.enter_context(sole_use_of_devices(config.station.data_dir))
        if check_plc(config).code == faults.PLC_OTHER_WRITER.code:
            raise InputError(_OTHER_STATION)
        # The camera first: it refuses a second program, and the light would not.
        camera = stack.enter_context(closing(make_camera(config)))
        camera.open()
        strobe = stack.enter_context(closing(make_strobe(config)))
        strobe.open()
        plc = stack.enter_context(closing(make_plc(config)))
        for attempt in _moments(config, standing, pipe, plc, (camera, strobe)):
            try:
                photo, seen, items = photograph(camera, strobe, config, attempt)
            except FaultError as error:
                yield failed("picture", error)
            else:
                yield view_of(config, photo, seen, items, attempt.tire.barcode if attempt else "")


def _moments(
    config: StationConfig, standing: bool, pipe: Pipe, plc: Plc, devices: tuple[Camera, Strobe]
) -> Iterator[Attempt | None]:
    """When to take a picture: of this tire, or of none in particular."""
    before: PlcState | None = None
    check_due_s = picture_due_s = rest_s = 0.0
    while not pipe.poll(max(rest_s, config.timing.poll_ms / 1000)):
        if clock.now_s() >= check_due_s:
            check_due_s = clock.now_s() + _CHECK_EVERY_S
            refuse_if_running(config.station.data_dir)  # One that has started waits for the camera.
            for device in devices:
                device.check()
        try:
            state = plc.poll()
        except FaultError:
            if not standing:  # One can focus before the PLC is wired.
                raise
            state = None
        rest_s = (
            (state.answered_s - state.asked_s) * (1 / config.plc.max_load - 1) if state else 0.2
        )
        if state and state.writer is Writer.ANOTHER:
            devices[1].let_go()
            raise InputError(_OTHER_STATION)
        if standing and clock.now_s() >= picture_due_s:
            picture_due_s = clock.now_s() + _STANDING_EVERY_S
            yield None
        elif not standing and before and state and state.trigger and _is_new(state, before):
            yield Attempt.begin(state.trigger, state, config)
            state = None  # For a tire that came meanwhile, it is too late.
        before = state


def _is_new(state: PlcState, before: PlcState) -> bool:
    return (state.trigger and state.trigger.tire) != (before.trigger and before.trigger.tire)
