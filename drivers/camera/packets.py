"""What a GigE camera and its producer say about their packets."""

import re
from contextlib import suppress

from drivers.camera.device import Device
from linesvc.domain.faults import FaultError

_SIZES = ("GevSCPSPacketSize", "DeviceStreamChannelPacketSize")
_ORDINARY_PACKET_BYTES = 1500
# No standard names this counter: Statistic_Failed_Packet_Count, StreamMissedPacketCount, ...
_LOST_PACKETS = re.compile(r"(?=.*packet)(?=.*(lost|missed|failed))", re.IGNORECASE)


def describe_packets(device: Device) -> list[str]:
    size = next(iter(_numbers(device, _SIZES)), None)
    if size is None:
        return []
    remarks = [f"Its packets have {size} bytes."]
    if size > _ORDINARY_PACKET_BYTES:
        remarks.append("That needs jumbo frames on the network card and on each switch.")
    counters = tuple(filter(_LOST_PACKETS.match, device.stream_features()))
    match max(_numbers(device, counters), default=None):
        case None:
            remarks.append("Its producer does not count lost packets.")
        case 0:
            remarks.append("None was lost.")
        case lost:
            remarks.append(
                f"{lost} were lost: give the camera a network card of its own, and in "
                "camera.features fit GevSCPSPacketSize to that card, or raise GevSCPD."
            )
    return remarks


def _numbers(device: Device, features: tuple[str, ...]) -> list[int]:
    """Of those that can be read."""
    numbers = []
    for feature in features:
        with suppress(FaultError):
            if device.offer(feature) and type(value := device.get(feature)) is int:
                numbers.append(value)
    return numbers
