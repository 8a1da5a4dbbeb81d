"""A GenICam device behind a GenTL producer, reached through harvesters.

One thread owns it, since two on one node map deadlock the interpreter. No node is kept between
calls, since one that outlives its acquirer crashes it.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from genicam import genapi, gentl
from harvesters.core import Callback, Device, ParameterKey, ParameterSet
from harvesters.util.pfnc import dict_by_ints

from drivers.camera.device import Offer, Shot, Value, no_such_camera
from drivers.camera.leniency import (
    LIBRARY_ERRORS,
    Complaints,
    cause_of,
    make_lenient,
    node_map_of,
    optional,
)
from drivers.camera.pixel_formats import unpack
from drivers.camera.producers import find_producers, look_for_cameras, usb_memory_remarks
from drivers.camera.setup import unless_refused
from linesvc.domain.faults import CAMERA_LINK_DOWN, CAMERA_SETUP, FaultError
from linesvc.domain.ports.imaging import CAMERA_TAKEN

_IN_USE = (gentl.AccessDeniedException, gentl.ResourceInUseException, gentl.BusyException)
_BUFFERS = 6
_FETCH_S = 0.001  # Zero would mean for ever.


class _IncompleteFlag(Callback):  # type: ignore[misc]
    """`try_fetch` gives None both for no frame and for half a frame; this tells them apart."""

    raised = False

    def emit(self, context: object = None) -> None:
        self.raised = True


class HarvestersDevice:
    """The camera with this serial number or ID. `producer` None searches GENICAM_GENTL64_PATH."""

    def __init__(self, serial: str, producer: Path | None) -> None:
        make_lenient()
        self._serial = serial
        self._producer = producer
        self._identity = ""
        self._complaints = Complaints()
        self._harvester: Any = None
        self._claim: Any = None
        self._acquirer: Any = None
        self._stream_nodes: Any = None
        self._incomplete = _IncompleteFlag()
        self._layout: tuple[str, int, int] | None = None

    def connect(self) -> None:
        producers = find_producers(self._producer)
        others: list[str] = []
        broken: list[str] = []
        refusal = None
        for producer in producers:  # Whatever one says, another may yet reach the camera.
            self.disconnect()
            try:
                self._harvester = look_for_cameras(producer, self._complaints)
                if self._open_ours(others):
                    return
            except FaultError as error:
                if self._harvester:
                    refusal = error
                else:
                    broken.append(error.detail)
        if len(broken) == len(producers):
            raise FaultError(CAMERA_SETUP, "; ".join(broken))
        failure = refusal or no_such_camera(self._serial, list(dict.fromkeys(others)))
        raise FaultError(failure.fault, "; ".join([failure.detail, *broken]))

    def identity(self) -> str:
        return self._identity

    def offer(self, feature: str) -> Offer | None:
        with unless_refused(), self._translated(f"asking for {feature}"):
            node = self._node(feature)
            if not genapi.is_available(node):
                return None
            if isinstance(node, genapi.IEnumeration):
                return Offer(choices=tuple(node.symbolics))
            if isinstance(node, genapi.IInteger | genapi.IFloat):
                return Offer((), node.min, node.max, optional(node, "inc") or 0)
            return Offer()
        return None

    def get(self, feature: str) -> Value:
        with self._translated(f"reading {feature}"):
            if isinstance(node := self._node(feature), genapi.ICommand | genapi.ICategory):
                raise FaultError(CAMERA_SETUP, f"{feature} has no value")
            value: Value = node.get_value(ignore_cache=True)
            return value

    def set(self, feature: str, value: Value) -> None:
        with self._translated(f"setting {feature} to {value}"):
            node = self._node(feature)
            if isinstance(node, genapi.ICommand):
                node.execute()
            elif isinstance(node, genapi.IEnumeration) and value not in node.symbolics:
                choices = ", ".join(node.symbolics)
                raise FaultError(CAMERA_SETUP, f"{feature} cannot be {value}, only {choices}")
            elif genapi.is_writable(node) or node.value != value:
                # As text, so that the node itself decides whether 500.0 or 500 is meant.
                node.from_string(value if isinstance(value, str) else repr(_plain(value)))

    def execute(self, feature: str) -> None:
        with self._translated(feature):
            self._node(feature).execute()

    def stream_features(self) -> list[str]:
        if self._stream_nodes is None:
            self._stream_nodes = node_map_of(self._acquirer.data_streams[0])
        return [each.node.name for each in optional(self._stream_nodes, "nodes") or ()]

    def start(self) -> list[str]:
        remarks = []
        if self._layout is None:
            width, height = int(self.get("Width")), int(self.get("Height"))
            self._layout = str(self.get("PixelFormat")), width, height
            if optional(self._acquirer.device, "tl_type") == "U3V":
                size = int(self.get("PayloadSize"))
                remarks = usb_memory_remarks(self._acquirer.num_buffers * size)
        with self._translated(" ".join([*remarks, "Starting the stream"])):
            self._acquirer.start()
        return remarks

    def stop(self) -> None:
        with self._translated("stopping the stream"):
            self._acquirer.stop()

    def fetch(self) -> Shot | None:
        with self._translated("fetching a picture"):
            # A waiting fetch holds the GIL, so ask first, where the producer can tell.
            if optional(self._acquirer.data_streams[0], "num_awaiting_delivery") == 0:
                return None
            self._incomplete.raised = False
            buffer = self._acquirer.try_fetch(timeout=_FETCH_S, is_raw=True)
            if buffer is None:
                return Shot(None, None) if self._incomplete.raised else None
            try:
                return self._copy(buffer)
            finally:
                buffer.parent.queue_buffer(buffer)  # This wipes the pixels.

    def disconnect(self) -> None:
        self._close_camera()
        harvester, self._harvester = self._harvester, None
        if harvester:
            with suppress(Exception):
                harvester.reset()

    def _open_ours(self, others: list[str]) -> bool:
        """Adds the cameras that are not ours to `others`."""
        listed = [
            {key: str(text or "").strip() for key, text in info.property_dict.items()}
            for info in self._harvester.device_info_list
        ]
        for index, camera in enumerate(listed):
            if self._serial in (camera["serial_number"], camera["id_"]):
                self._open(index, camera)
                return True
        for index, camera in enumerate(listed):
            if not camera["serial_number"]:  # Only the camera itself can say.
                try:
                    self._open(index, camera)
                except FaultError as error:
                    camera["model"] += f": {error.detail}"
                if camera["serial_number"] == self._serial:
                    return True
                self._close_camera()
            others.append(_describe(camera))
        return False

    def _open(self, index: int, camera: dict[str, str]) -> None:
        """Also fills in what the producer did not list."""
        self._complaints.latest = None
        config = ParameterSet({ParameterKey.ENABLE_AUTO_CHUNK_DATA_UPDATE: False})
        info = self._harvester.device_info_list[index]
        try:
            with _sigint_kept():
                # As `create` does, which would leave the camera claimed if it failed halfway.
                self._claim = Device(module=info.create_device(), parent=info.parent)
                self._acquirer = self._harvester._create_acquirer(
                    device_proxy=self._claim, config=config
                )
        except _IN_USE:
            raise FaultError(CAMERA_SETUP, f"{CAMERA_TAKEN}; close that") from None
        except Exception as error:  # harvesters raises several built-in kinds too.
            first = self._complaints.latest
            if isinstance(first, genapi.GenericException):
                detail = f"its XML file cannot be read ({cause_of(first)}); update its firmware"
                raise FaultError(CAMERA_SETUP, detail) from None
            fault = CAMERA_LINK_DOWN if isinstance(error, gentl.GenericException) else CAMERA_SETUP
            raise FaultError(fault, f"opening it: {cause_of(error)}") from None
        self._acquirer.num_buffers = max(_BUFFERS, self._acquirer.min_num_buffers)
        self._acquirer.add_callback(self._acquirer.Events.INCOMPLETE_BUFFER, self._incomplete)
        for key, feature in (
            ("vendor", "DeviceVendorName"),
            ("model", "DeviceModelName"),
            ("serial_number", "DeviceSerialNumber"),
            ("serial_number", "DeviceID"),
        ):
            with unless_refused():
                camera[key] = camera[key] or str(self.get(feature)).strip()
        self._identity = _describe(camera)

    def _close_camera(self) -> None:
        acquirer, claim = self._acquirer, self._claim
        self._stream_nodes = self._acquirer = self._claim = self._layout = None
        # After an unplug each step may raise once, and must not keep the next from running.
        steps = [acquirer.stop, acquirer.destroy, acquirer.destroy] if acquirer else []
        for step in [*steps, claim.close] if claim else []:
            with suppress(Exception):
                step()

    def _copy(self, buffer: Any) -> Shot:
        """Where the producer says nothing of the picture, it is as the camera was set."""
        assert self._layout
        pixel_format, width, height = self._layout
        if code := optional(buffer, "pixel_format"):
            pixel_format = dict_by_ints.get(code, hex(code))
        width, height = optional(buffer, "width") or width, optional(buffer, "height") or height
        data = memoryview(buffer.raw_buffer)[optional(buffer, "image_offset") or 0 :]
        frame = unpack(data, pixel_format, width, height, optional(buffer, "padding_x") or 0)
        return Shot(frame, optional(buffer, "timestamp") or optional(buffer, "timestamp_ns"))

    def _node(self, feature: str) -> Any:
        for nodes in (self._acquirer.remote_device.node_map, self._stream_nodes):
            if nodes is not None and nodes.has_node(feature):
                return nodes.get_node(feature)
        raise FaultError(CAMERA_SETUP, f"it has no feature {feature}")

    @contextmanager
    def _translated(self, doing: str) -> Iterator[None]:
        """Producers disagree on error codes, so a refusal is any error of a camera that answers."""
        try:
            yield
        except LIBRARY_ERRORS as error:
            try:
                self._node("Width").get_value(ignore_cache=True)
            except LIBRARY_ERRORS:
                raise FaultError(CAMERA_LINK_DOWN, f"no answer on {doing}") from None
            raise FaultError(CAMERA_SETUP, f"{doing}: {cause_of(error)}") from None


def _plain(number: float) -> float:
    return int(number) if number == int(number) else number


def _describe(camera: dict[str, str]) -> str:
    return f"{camera['serial_number'] or camera['id_']} ({camera['vendor']} {camera['model']})"


@contextmanager
def _sigint_kept() -> Iterator[None]:
    """harvesters takes SIGINT for good when it makes an acquirer on the main thread."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, handler)
