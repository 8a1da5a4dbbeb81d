"""Runs the checks side by side, so that one dead link cannot hide another."""

import multiprocessing
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from linesvc.app.checks.item import Item, failed
from linesvc.app.checks.local import check_disk, check_model, check_web
from linesvc.app.checks.plant import plant_checks
from linesvc.app.checks.plc import check_plc
from linesvc.app.lock import is_running, refuse_if_running, sole_use_of_devices
from linesvc.app.startup import refusals
from linesvc.config import StationConfig
from linesvc.domain import clock, faults
from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.faults import FaultError
from linesvc.station.worker.supervisor import START_LIMIT_S

PATIENCE_S = 10.0
_IMAGING = ("camera", "strobe")
_LOADED = "loaded"  # The first message of the process that tries them.
_HUNG = "The driver hung. Switch the device off and on, and update its maker's software."


def run_checks(
    config: StationConfig, picture: Path | None, wait_s: float, barcode: str | None
) -> list[Item]:
    """With `picture`, also wait up to `wait_s` for a tire, and save and judge its picture."""
    with ExitStack() as stack:
        data_dir, ours, in_use = config.station.data_dir, False, ""
        try:
            with suppress(OSError):  # The disk's check reports it.
                refuse_if_running(data_dir)
                stack.enter_context(sole_use_of_devices(data_dir))
        except InputError as error:
            ours, in_use = is_running(data_dir), str(error)
        # First, since it hears a station that runs from another folder or PC.
        plc = _start("plc", partial(check_plc, config, ours))(clock.now_s() + PATIENCE_S)
        if plc.code == faults.PLC_OTHER_WRITER.code:
            in_use = "another station is using the line; stop that one first"
        checks: dict[str, Callable[[], Item]] = {
            **plant_checks(config, barcode, ours, bool(in_use)),
            "model": partial(check_model, config),
            "disk": partial(check_disk, config),
            "web": partial(check_web, config, ours),
        }
        give_up_s = clock.now_s() + PATIENCE_S
        answers = [_start(device, check) for device, check in checks.items()]
        if in_use:  # Opening the strobe would switch off the light of a running line.
            items = [Item(device, False, f"Not tried: {in_use}.") for device in _IMAGING]
        else:
            items = _check_imaging(config, picture, wait_s)
        items[2:2] = [plc, *(answer(give_up_s) for answer in answers)]
    return items + _refused_at_start(config, items) + _mixed_with_real_plc(items)


def _refused_at_start(config: StationConfig, items: list[Item]) -> list[Item]:
    """Whatever `run` would refuse, and no other line has said."""
    said = " ".join(item.message for item in items if not item.ok)
    unsaid = [str(refusal) for refusal in refusals(config) if str(refusal) not in said]
    return [Item("start-up", False, " ".join(unsaid))] if unsaid else []


def _start(device: str, check: Callable[[], Item]) -> Callable[[float], Item]:
    """Returns a way to wait for the item until some time. A name look-up can take for ever."""
    items = [Item(device, False, f"No answer in {PATIENCE_S:g} s. Check its address or path.")]

    def run() -> None:
        try:
            items.append(check())
        except (ConfigError, InputError) as error:
            items.append(Item(device, False, str(error)))

    thread = threading.Thread(target=run, daemon=True)
    thread.start()

    def answer(give_up_s: float) -> Item:
        thread.join(max(0.0, give_up_s - clock.now_s()))
        return items[-1]

    return answer


def _check_imaging(config: StationConfig, picture: Path | None, wait_s: float) -> list[Item]:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_imaging_main, args=(config, picture, wait_s, theirs.send))
    process.start()
    theirs.close()
    # A device's time counts from when it is asked. To load the libraries can take longer than
    # that, on a busy PC or under a virus scanner, and is no fault of a device.
    patience_s, trouble = START_LIMIT_S, "Not tried: this PC is too busy. Close other programs."
    items: dict[str, Item] = {}
    try:
        while ours.poll(patience_s):
            if (item := ours.recv()) is None:
                trouble = "Not tried: it needs the camera and the strobe."
                break
            if item != _LOADED:
                items[item.device] = item
            patience_s = PATIENCE_S + (wait_s + PATIENCE_S if picture and "camera" in items else 0)
            trouble = _HUNG
    except (EOFError, BrokenPipeError):
        trouble = "The driver crashed. Install the camera maker's GenTL producer again."
    finally:
        process.kill()
        process.join()
        ours.close()
    due = (*_IMAGING, "picture") if picture else _IMAGING
    return list(({device: Item(device, False, trouble) for device in due} | items).values())


def _imaging_main(
    config: StationConfig,
    picture: Path | None,
    wait_s: float,
    send: Callable[[Item | str | None], None],
) -> None:
    from linesvc.app.checks.imaging import check_imaging  # Its libraries stay in this process.

    send(_LOADED)
    check_imaging(config, picture, wait_s, send)


def _mixed_with_real_plc(items: list[Item]) -> list[Item]:
    real_plc = any(item.device == "plc" and item.ok and not item.simulated for item in items)
    simulated = ", ".join(item.device for item in items if item.simulated)
    if real_plc and simulated:
        return [failed("station", FaultError(faults.PLC_REFUSES_SIMULATED, simulated))]
    return []
