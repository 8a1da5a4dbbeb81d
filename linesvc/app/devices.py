"""Picks the camera and strobe drivers that the config names.

Imports happen here and not at the top: the GenICam library belongs in the worker process only.
"""

from drivers.genicam_camera import GenicamCamera
from drivers.genicam_device import Device
from linesvc.config import StationConfig
from linesvc.config.devices import CameraConfig
from linesvc.errors import ConfigError
from linesvc.ports import Camera, Strobe


def make_camera(config: StationConfig) -> Camera:
    camera = config.camera
    if camera.driver == "folder":
        from drivers.folder_camera import FolderCamera

        assert camera.folder is not None
        return FolderCamera(camera.folder)
    return GenicamCamera(_device(camera), camera, config.timing.delay_ms)


def make_strobe(config: StationConfig) -> Strobe:
    from drivers.modbus_strobe import ModbusStrobe

    return ModbusStrobe(config.strobe, wired=config.camera.trigger == "line0")


def _device(camera: CameraConfig) -> Device:
    if camera.driver == "sim-direct":
        from drivers.direct_camera import DirectDevice

        assert camera.sim_port is not None
        return DirectDevice(camera.sim_port, camera.serial)

    from drivers.genicam_harvesters import HarvestersDevice

    if camera.driver == "genicam":
        assert camera.serial is not None
        return HarvestersDevice(camera.serial, camera.producer)

    from sim.camera.features import SERIAL
    from sim.camera.producer import load_producer

    assert camera.sim_port is not None
    try:
        return HarvestersDevice(camera.serial or SERIAL, load_producer(camera.sim_port))
    except OSError as error:
        raise ConfigError(f'camera.driver: {error}; use "sim-direct" instead') from None
