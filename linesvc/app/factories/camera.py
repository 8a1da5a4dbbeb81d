"""Picks the camera's driver."""

from drivers.camera.device import Device
from drivers.camera.genicam_camera import GenicamCamera
from linesvc.config import StationConfig
from linesvc.config.camera import CameraConfig
from linesvc.domain.errors import ConfigError
from linesvc.domain.ports.imaging import Camera


def make_camera(config: StationConfig) -> Camera:
    camera = config.camera
    if camera.driver == "folder":
        from drivers.camera.folder import FolderCamera

        assert camera.folder is not None
        return FolderCamera(camera.folder)
    return GenicamCamera(_device(camera), camera, config.timing.delay_ms)


def _device(camera: CameraConfig) -> Device:
    if camera.driver == "sim-direct":
        from sim.camera.direct import DirectDevice

        assert camera.sim_port is not None
        return DirectDevice(camera.sim_port, camera.serial)

    from drivers.camera.harvesters_device import HarvestersDevice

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
