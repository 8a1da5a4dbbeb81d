"""Checks of what is on this PC: the model, the disk and the status page's port."""

import os
import shutil
import socket
import statistics
import tempfile

from linesvc.app.checks.item import Item, failed
from linesvc.app.model import surface_model
from linesvc.config import StationConfig
from linesvc.domain import clock, faults
from linesvc.domain.faults import FaultError
from linesvc.records.database import database_path
from linesvc.records.live import damage_in

_COMMITS = 5
_EXAMINE_S = 3.0


def check_model(config: StationConfig) -> Item:
    model, mode = surface_model(config), config.surface.mode
    if model is None:
        message = f"None, with surface.mode = {mode}: cracks are NOT checked."
    else:
        message = f"{model.id} fits the recipe; surface.mode = {mode}."
    if config.strobe.lights == 1:
        message += " With one light, blisters are NOT covered: see docs/lights.md."
    return Item("model", True, message)


def check_disk(config: StationConfig) -> Item:
    folder = config.station.data_dir
    database = database_path(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        free_gb = shutil.disk_usage(folder).free / 1e9
        if database.exists() and not os.access(database, os.R_OK | os.W_OK):
            raise PermissionError(0, f"no permission for {database.name}")
        with tempfile.TemporaryFile(dir=folder) as file:
            commit_ms = statistics.median(_commit_ms(file.fileno()) for _ in range(_COMMITS))
    except OSError as error:
        remedy = "Give this account the folder, or correct station.data_dir."
        return Item("disk", False, f"{folder} cannot be written: {error.strerror}. {remedy}")
    if damage := damage_in(folder, _EXAMINE_S):
        return failed("disk", FaultError(faults.RECORD_DAMAGED, str(damage)))
    message = f"{folder} has {free_gb:.0f} GB free; a commit takes {commit_ms:.1f} ms."
    if free_gb < config.evidence.min_free_gb:
        remedy = "That is under evidence.min_free_gb, so no picture would be kept. Free some space."
        return Item("disk", False, f"{message} {remedy}")
    if commit_ms > (config.timing.deadline_ms - config.timing.delay_ms) / 2:
        remedy = "Each release waits for one. Put station.data_dir on a local SSD."
        return Item("disk", False, f"{message} {remedy}")
    return Item("disk", True, message)


def _commit_ms(descriptor: int) -> float:
    start_s = clock.now_s()
    os.write(descriptor, bytes(4096))
    os.fsync(descriptor)
    return 1000 * (clock.now_s() - start_s)


def check_web(config: StationConfig, service_running: bool) -> Item:
    web = config.web
    if not web.enabled:
        return Item("web", True, "The status page is switched off.")
    web.password()
    if service_running:
        return Item("web", True, "The running service has the status page.")
    family = socket.AF_INET6 if ":" in web.host else socket.AF_INET
    try:
        socket.create_server((web.host, web.port), family=family).close()
    except OSError as error:
        return Item("web", False, f"{error.strerror}. Correct web.host or web.port.")
    return Item("web", True, f"The status page can listen on {web.host}.")
