"""A GenICam device behind a GenTL producer, reached through harvesters.

One thread owns it, since two on one node map deadlock the interpreter. No node is kept between
calls, since one that outlives its acquirer crashes it.
"""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from genicam import genapi, gentl
from harvesters.core import Callback, Harvester
from harvesters.util.pfnc import dict_by_ints

from drivers.camera.device import Shot, Value, no_such_camera, unpack
from linesvc.domain.faults import CAMERA_LINK_DOWN, CAMERA_SETUP, FaultError

# The two families share no base class.
_LIBRARY_ERRORS = (genapi.GenericException, gentl.GenericException)
_REFUSALS = (
    genapi.AccessException,
    genapi.InvalidArgumentException,
    genapi.OutOfRangeException,
    gentl.AccessDeniedException,
    gentl.InvalidParameterException,
    gentl.InvalidValueException,
)
_BUFFERS = 6
_FETCH_S = 0.001  # Zero would mean for ever.

# Left to itself, harvesters prints tracebacks on the operator's console.
_SILENT = logging.Logger("harvesters", logging.CRITICAL + 1)


class _IncompleteFlag(Callback):  # type: ignore[misc]
    """`try_fetch` gives None both for no frame and for half a frame; this tells them apart."""

    raised = False

    def emit(self, context: object = None) -> None:
        self.raised = True


class HarvestersDevice:
    """The camera with this serial number. `producer` None searches GENICAM_GENTL64_PATH."""

    def __init__(self, serial: str, producer: Path | None) -> None:
        self._serial = serial
        self._producer = producer
        self._identity = ""
        self._harvester: Any = None
        self._acquirer: Any = None
        self._incomplete = _IncompleteFlag()

    def connect(self) -> None:
        self.disconnect()
        self._harvester = Harvester(logger=_SILENT)
        for path in _producers(self._producer):
            try:
                self._harvester.add_file(str(path), check_existence=True, check_validity=True)
            except OSError as error:
                detail = f"the GenTL producer cannot be loaded ({error}); install it again"
                raise FaultError(CAMERA_SETUP, detail) from None
        with _translated("looking for cameras"):
            self._harvester.update()
        cameras = [info.property_dict for info in self._harvester.device_info_list]
        serials = [camera["serial_number"] for camera in cameras]
        if self._serial not in serials:
            raise no_such_camera(self._serial, [_describe(camera) for camera in cameras])
        index = serials.index(self._serial)
        self._identity = _describe(cameras[index])
        with _translated("opening it (is another program using it?)"), _sigint_kept():
            self._acquirer = self._harvester.create(index)
        self._acquirer.num_buffers = max(_BUFFERS, self._acquirer.min_num_buffers)
        self._acquirer.add_callback(self._acquirer.Events.INCOMPLETE_BUFFER, self._incomplete)

    def identity(self) -> str:
        return self._identity

    def has(self, feature: str) -> bool:
        with _translated(feature):
            nodes = self._nodes()
            return bool(nodes.has_node(feature) and genapi.is_available(nodes.get_node(feature)))

    def get(self, feature: str) -> Value:
        with _translated(f"reading {feature}"):
            value: Value = self._node(feature).get_value(ignore_cache=True)
            return value

    def set(self, feature: str, value: Value) -> None:
        with _translated(f"setting {feature} to {value}"):
            node = self._node(feature)
            if isinstance(node, genapi.IEnumeration) and value not in node.symbolics:
                choices = ", ".join(node.symbolics)
                raise FaultError(CAMERA_SETUP, f"{feature} cannot be {value}, only {choices}")
            if not genapi.is_writable(node) and node.value == value:
                return
            # As text, so that the node itself decides whether 500.0 or 500 is meant.
            node.from_string(f"{value:.15g}" if not isinstance(value, str) else value)

    def maximum(self, feature: str) -> int:
        with _translated(f"reading {feature}"):
            return int(self._node(feature).max)

    def execute(self, feature: str) -> None:
        with _translated(feature):
            self._node(feature).execute()

    def start(self) -> None:
        with _translated("starting the stream"):
            self._acquirer.stop()
            self._acquirer.start()

    def fetch(self) -> Shot | None:
        with _translated("fetching a picture"):
            # A waiting fetch holds the GIL, so ask first, where the producer can tell.
            if _optional(self._acquirer.data_streams[0], "num_awaiting_delivery") == 0:
                return None
            self._incomplete.raised = False
            buffer = self._acquirer.try_fetch(timeout=_FETCH_S, is_raw=True)
            if buffer is None:
                return Shot(None, None) if self._incomplete.raised else None
            try:
                return _copy(buffer)
            finally:
                buffer.parent.queue_buffer(buffer)  # This wipes the pixels.

    def disconnect(self) -> None:
        acquirer, harvester = self._acquirer, self._harvester
        self._acquirer = self._harvester = None
        # After an unplug each step may raise once, and must not keep the next from running.
        steps = [acquirer.stop, acquirer.destroy, acquirer.destroy] if acquirer else []
        for step in [*steps, harvester.reset] if harvester else []:
            with suppress(Exception):
                step()

    def _nodes(self) -> Any:
        return self._acquirer.remote_device.node_map

    def _node(self, feature: str) -> Any:
        if not self._nodes().has_node(feature):
            raise FaultError(CAMERA_SETUP, f"it has no feature {feature}")
        return self._nodes().get_node(feature)


def _copy(buffer: Any) -> Shot:
    data = memoryview(buffer.raw_buffer)[_optional(buffer, "image_offset") or 0 :]
    pixel_format = dict_by_ints.get(buffer.pixel_format, hex(buffer.pixel_format))
    padding = _optional(buffer, "padding_x") or 0
    frame = unpack(data, pixel_format, buffer.width, buffer.height, padding)
    return Shot(frame, _optional(buffer, "timestamp") or None)


def _optional(module: Any, name: str) -> int | None:
    """A figure that GenTL lets a producer leave out."""
    try:
        return int(getattr(module, name))
    except (gentl.NotImplementedException, gentl.NotAvailableException, gentl.NoDataException):
        return None


def _producers(configured: Path | None) -> list[Path]:
    if configured is not None:
        if not configured.is_file():
            detail = f"no GenTL producer at {configured}; correct camera.producer"
            raise FaultError(CAMERA_SETUP, detail)
        return [configured]
    folders = filter(None, os.environ.get("GENICAM_GENTL64_PATH", "").split(os.pathsep))
    found = sorted({path for folder in folders for path in Path(folder).glob("*.cti")})
    if not found:
        raise FaultError(
            CAMERA_SETUP,
            "no GenTL producer is on GENICAM_GENTL64_PATH; install the camera maker's, "
            "and set camera.producer to its .cti file",
        )
    return found


def _describe(camera: dict[str, Any]) -> str:
    return f"{camera['serial_number']} ({camera['vendor']} {camera['model']})"


@contextmanager
def _translated(doing: str) -> Iterator[None]:
    try:
        yield
    except _LIBRARY_ERRORS as error:
        if not isinstance(error, _REFUSALS):
            kind = type(error).__name__
            raise FaultError(CAMERA_LINK_DOWN, f"{kind} on {doing}") from None
        # The rest of the text is boilerplate, and the library's source lines.
        cause = str(error).split(" : ")[0].split(" (Message")[0].removeprefix("GenTL exception: ")
        raise FaultError(CAMERA_SETUP, f"{doing}: {cause.strip()}") from None


@contextmanager
def _sigint_kept() -> Iterator[None]:
    """harvesters takes SIGINT for good when it makes an acquirer on the main thread."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)
