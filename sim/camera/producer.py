"""A GenTL producer in Python, through which harvesters reaches the simulated camera.

It has one system, one interface and at most one device, so the handles are constants.
"""

import ctypes
import functools
from contextlib import suppress
from pathlib import Path

from genicam.gentl import DEVICE_ACCESS_STATUS_LIST as ACCESS
from genicam.gentl import DEVICE_INFO_CMD_LIST as DEVICE
from genicam.gentl import GC_ERROR_LIST as ERR
from genicam.gentl import INFO_DATATYPE_LIST as TYPE
from genicam.gentl import PORT_INFO_CMD_LIST as PORT
from genicam.gentl import TL_INFO_CMD_LIST as SYSTEM
from genicam.gentl import URL_INFO_CMD_LIST as URL

from sim.camera import abi, node_map
from sim.camera.abi import GenTLError, Info, Int, Word, export
from sim.camera.data_stream import DataStream
from sim.camera.features import MODEL, SERIAL, VENDOR, Feature
from sim.camera.shim import build_shim
from sim.camera.wire import Connection

_SYSTEM, _INTERFACE, _DEVICE, _CAMERA, _STREAM = range(1, 6)
_XML_ADDRESS = 0x10000
_NAME = "linesvc"


def load_producer(port: int) -> Path:
    """Make this process's producer look for a camera on `port`. Returns its `.cti` file."""
    path, producer = _loaded()
    producer.stream.port = port
    return path


@functools.cache
def _loaded() -> tuple[Path, "Producer"]:
    path, producer = build_shim(), Producer()
    abi.bind(ctypes.CDLL(str(path)), producer, producer.stream)
    return path, producer


class Producer:
    def __init__(self) -> None:
        self.stream = DataStream()
        self._device: dict[int, Info] = {}
        self._features: dict[str, Feature] = {}
        self._control: Connection | None = None

    @export("GCInitLib", "GCCloseLib", "TLClose", "IFClose", "GCUnregisterEvent", "EventKill")
    def succeed(self) -> None:
        """These have nothing to set up or release."""

    @export("GCGetInfo")
    def get_library_info(self, key: Int, type_out: Word, out: Word, size_out: Word) -> None:
        table: dict[int, Info] = dict.fromkeys(range(SYSTEM.TL_INFO_CHAR_ENCODING), _NAME)
        table[SYSTEM.TL_INFO_TLTYPE] = "Custom"
        table[SYSTEM.TL_INFO_CHAR_ENCODING] = abi.int32(0)
        table[SYSTEM.TL_INFO_GENTL_VER_MAJOR] = TYPE.INFO_DATATYPE_UINT32, 1
        table[SYSTEM.TL_INFO_GENTL_VER_MINOR] = TYPE.INFO_DATATYPE_UINT32, 5
        abi.put_info(table, key, type_out, out, size_out)

    @export("TLGetInfo", "IFGetInfo")
    def get_module_info(self, _: Word, key: Int, type_out: Word, out: Word, size_out: Word) -> None:
        self.get_library_info(key, type_out, out, size_out)

    @export("TLOpen")
    def open_system(self, out: Word) -> None:
        abi.put(out, "Q", _SYSTEM)

    @export("TLUpdateInterfaceList")
    def update_interfaces(self, _: Word, changed_out: Word) -> None:
        abi.put(changed_out, "B", True)

    @export("TLGetNumInterfaces", "DevGetNumDataStreams", "GCGetNumPortURLs")
    def count_one(self, _: Word, out: Word) -> None:
        abi.put(out, "I", 1)

    @export("TLGetInterfaceID", "IFGetDeviceID", "DevGetDataStreamID")
    def get_id(self, _: Word, index: Int, out: Word, size_out: Word) -> None:
        abi.put_text(out, size_out, _NAME)

    @export("TLOpenInterface")
    def open_interface(self, _: Word, name: Word, out: Word) -> None:
        abi.put(out, "Q", _INTERFACE)

    @export("IFUpdateDeviceList")
    def update_devices(self, _: Word, changed_out: Word) -> None:
        abi.put(changed_out, "B", True)
        self._device = {}
        with suppress(OSError):
            link = Connection(self.stream.port, "identify")
            link.close()
            self.stream.has_chunks = False
            self.stream.about = about = link.about
            self._features = link.features
            self._device = {
                DEVICE.DEVICE_INFO_ID: _NAME,
                DEVICE.DEVICE_INFO_VENDOR: VENDOR,
                DEVICE.DEVICE_INFO_MODEL: MODEL,
                DEVICE.DEVICE_INFO_SERIAL_NUMBER: SERIAL,
                DEVICE.DEVICE_INFO_TLTYPE: about["transport"],
                DEVICE.DEVICE_INFO_ACCESS_STATUS: abi.int32(ACCESS.DEVICE_ACCESS_STATUS_READWRITE),
            } | abi.failing(about, DEVICE)

    @export("IFGetNumDevices")
    def count_devices(self, _: Word, out: Word) -> None:
        abi.put(out, "I", bool(self._device))

    @export("IFGetDeviceInfo")
    def get_listed_info(
        self, _: Word, name: Word, key: Int, type_out: Word, out: Word, size_out: Word
    ) -> None:
        abi.put_info(self._device, key, type_out, out, size_out)

    @export("DevGetInfo")
    def get_device_info(self, _: Word, key: Int, type_out: Word, out: Word, size_out: Word) -> None:
        abi.put_info(self._device, key, type_out, out, size_out)

    @export("IFOpenDevice")
    def open_device(self, _: Word, name: Word, access: Int, out: Word) -> None:
        self._control = Connection(self.stream.port, "control")
        abi.put(out, "Q", _DEVICE)

    @export("DevClose")
    def close_device(self) -> None:
        if self._control:
            self._control.close()
        self._control = None

    @export("DevGetPort")
    def get_camera_port(self, _: Word, out: Word) -> None:
        abi.put(out, "Q", _CAMERA)

    @export("DevOpenDataStream")
    def open_stream(self, _: Word, name: Word, out: Word) -> None:
        abi.put(out, "Q", _STREAM)

    @export("GCGetPortInfo")
    def get_port_info(self, _: Word, key: Int, type_out: Word, out: Word, size_out: Word) -> None:
        table: dict[int, Info] = {
            PORT.PORT_INFO_ID: _NAME,
            PORT.PORT_INFO_PORTNAME: "Device",
            PORT.PORT_INFO_ACCESS_READ: True,
            PORT.PORT_INFO_ACCESS_WRITE: True,
        }
        abi.put_info(table, key, type_out, out, size_out)

    @export("GCGetPortURLInfo")
    def get_url_info(
        self, port: Word, index: Int, key: Int, type_out: Word, out: Word, size_out: Word
    ) -> None:
        url = f"local:{_NAME}.xml;{_XML_ADDRESS:x};{len(self._xml(port)):x}"
        abi.put_info({URL.URL_INFO_URL: url}, key, type_out, out, size_out)

    @export("GCReadPort")
    def read(self, port: Word, address: Word, out: Word, size_out: Word) -> None:
        if address >= _XML_ADDRESS:
            data = self._xml(port)[address - _XML_ADDRESS :][: abi.size_at(size_out)]
        else:
            name, feature = self._feature_at(address)
            data = node_map.to_register(feature, self._camera().ask("get", name))
        abi.put_bytes(out, size_out, data)

    @export("GCWritePort")
    def write(self, port: Word, address: Word, source: Word, size: Word) -> None:
        name, feature = self._feature_at(address)
        value = node_map.from_register(feature, ctypes.string_at(source, abi.size_at(size)))
        self._camera().ask("set", name, value)
        if name == "AcquisitionStart" and "ChunkModeActive" in self._features:
            self.stream.has_chunks = bool(self._camera().ask("get", "ChunkModeActive"))

    def _xml(self, port: int) -> bytes:
        if port == _STREAM:
            return node_map.describe(self._features, of_stream=True)
        return node_map.describe(self._features if port == _CAMERA else {})

    def _feature_at(self, address: int) -> tuple[str, Feature]:
        return list(self._features.items())[address // node_map.REGISTER_BYTES]

    def _camera(self) -> Connection:
        if self._control is None:
            raise GenTLError(ERR.GC_ERR_INVALID_HANDLE)
        return self._control
