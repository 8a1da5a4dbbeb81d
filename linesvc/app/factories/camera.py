"""Picks the camera's driver. A new one is a function here, and a line in `_DRIVERS`."""

from collections.abc import Callable

from drivers.camera.device import Device
from drivers.camera.genicam_camera import GenicamCamera
from linesvc.config import StationConfig
from linesvc.domain.errors import ConfigError
from linesvc.domain.ports.imaging import Camera


def make_camera(config: StationConfig) -> Camera:
    return _DRIVERS[config.camera.driver](config)


def _folder(config: StationConfig) -> Camera:
    from drivers.camera.folder import FolderCamera

    assert config.camera.folder
    return FolderCamera(config.camera.folder, config.strobe.lights)


def _genicam(config: StationConfig) -> Camera:
    from drivers.camera.harvesters_device import HarvestersDevice

    assert config.camera.serial
    return _driving(HarvestersDevice(config.camera.serial, config.camera.producer), config)


def _sim_genicam(config: StationConfig) -> Camera:
    from drivers.camera.harvesters_device import HarvestersDevice
    from sim.camera.features import SERIAL
    from sim.camera.producer import load_producer

    assert config.camera.sim_port
    try:
        producer = load_producer(config.camera.sim_port)
    except OSError as error:
        raise ConfigError(f'camera.driver: {error}; use "sim-direct" instead') from None
    return _driving(HarvestersDevice(config.camera.serial or SERIAL, producer), config)


def _sim_direct(config: StationConfig) -> Camera:
    from sim.camera.direct import DirectDevice

    assert config.camera.sim_port
    return _driving(DirectDevice(config.camera.sim_port, config.camera.serial), config)


def _driving(device: Device, config: StationConfig) -> Camera:
    fires_light = config.strobe.is_fired_by_camera(config.is_wired)
    return GenicamCamera(device, config.camera, config.timing.delay_ms, fires_light, config.burst)


_DRIVERS: dict[str, Callable[[StationConfig], Camera]] = {
    "genicam": _genicam,
    "folder": _folder,
    "sim-genicam": _sim_genicam,
    "sim-direct": _sim_direct,
}
