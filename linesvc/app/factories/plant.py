"""Picks the drivers for the plant's systems. Each gives None where the config has no such link.

They raise `ConfigError`, and connect to nothing yet.
"""

from collections.abc import Callable

from drivers.mes.product_table import ProductTable
from drivers.mes.products import ProductsFile
from drivers.mes.rest import HttpMes
from drivers.mqtt.publisher import MqttPublisher
from drivers.opcua.process import OpcUaServer
from linesvc.config import Settings
from linesvc.domain.errors import ConfigError
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import Destination


def make_destinations(config: Settings, mes: HttpMes | None) -> dict[str, Destination]:
    """By the name of each one's queue in the outbox."""
    destinations: dict[str, Destination | None] = {
        "mes": mes,
        "mqtt": make_mqtt(config),
    }
    return {name: each for name, each in destinations.items() if each}


def make_mes(config: Settings, on_unknown_field: Callable[[str], None]) -> HttpMes | None:
    if not (config.mes and config.mes.url):
        return None
    return HttpMes(config.mes, config.station.name, on_unknown_field, config.station.side)


def make_products(config: Settings, on_unknown_field: Callable[[str], None]) -> ProductsFile | None:
    """For a command, which refuses a table that cannot be used."""
    products = _products_file(config, on_unknown_field)
    try:
        if products:
            products.current()
    except FaultError as error:
        raise ConfigError(f"mes.products_file: {error.detail}") from None
    return products


def make_product_table(
    config: Settings, on_unknown_field: Callable[[str], None]
) -> ProductTable | None:
    """For the service, which starts with an alarm instead: the file's share may come late."""
    file = _products_file(config, on_unknown_field)
    return ProductTable(file, patience_s=config.timing.deadline_ms / 1000 / 4) if file else None


def _products_file(config: Settings, on_unknown: Callable[[str], None]) -> ProductsFile | None:
    if not (config.mes and config.mes.products_file):
        return None
    return ProductsFile(config.mes.products_file, config.mes, on_unknown, config.station.side)


def make_mqtt(config: Settings) -> MqttPublisher | None:
    return MqttPublisher(config.mqtt, config.station.name) if config.mqtt else None


def make_opcua(config: Settings) -> OpcUaServer | None:
    if not config.opcua.enabled:
        return None
    return OpcUaServer(config.opcua, config.station.name, config.station.data_dir)
