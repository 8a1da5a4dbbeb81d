"""The simulated camera's features as GenApi wants them: an XML file, and a register for each."""

import struct
from collections.abc import Mapping

from sim.camera.features import PIXEL_FORMATS, Feature, Value

REGISTER_BYTES = 32
"""The room that each has. A text fills it, and a number takes 8 bytes."""

_DOCUMENT = """<?xml version="1.0" encoding="utf-8"?>
<RegisterDescription xmlns="http://www.genicam.org/GenApi/Version_1_1"
 ModelName="Simulated" VendorName="linesvc" StandardNameSpace="None"
 SchemaMajorVersion="1" SchemaMinorVersion="1" SchemaSubMinorVersion="0"
 MajorVersion="1" MinorVersion="0" SubMinorVersion="0"
 ProductGuid="6d1b0a52-7c0e-4f55-9d0b-3c6a1f0e2a01"
 VersionGuid="6d1b0a52-7c0e-4f55-9d0b-3c6a1f0e2a02">
<Category Name="Root">{listed}</Category>{nodes}<Port Name="Device"/>
</RegisterDescription>"""


def describe(features: Mapping[str, Feature], of_stream: bool = False) -> bytes:
    """The camera's XML file, or the stream's. A register is at its position in the table."""
    own = [name for name, feature in features.items() if feature.of_stream == of_stream]
    listed = "".join(f"<pFeature>{name}</pFeature>" for name in own)
    nodes = "".join(
        _node(name, feature) + _register(name, feature, index * REGISTER_BYTES)
        for index, (name, feature) in enumerate(features.items())
        if name in own
    )
    return _DOCUMENT.format(listed=listed, nodes=nodes).encode()


def to_register(feature: Feature, value: Value) -> bytes:
    if feature.kind == "String":
        return str(value).encode().ljust(REGISTER_BYTES, b"\0")
    if feature.kind == "Float":
        return struct.pack("<d", value)
    return struct.pack("<q", _codes(feature)[value] if isinstance(value, str) else int(value))


def from_register(feature: Feature, data: bytes) -> Value:
    number: Value = struct.unpack("<d" if feature.kind == "Float" else "<q", data)[0]
    return next((name for name, code in _codes(feature).items() if code == number), number)


def _codes(feature: Feature) -> dict[str, int]:
    return {name: PIXEL_FORMATS.get(name, index) for index, name in enumerate(feature.choices)}


def _node(name: str, feature: Feature) -> str:
    value = f"<pValue>{name}Register</pValue>"
    if feature.kind == "Command":
        body = f"{value}<CommandValue>1</CommandValue>"
    elif feature.kind == "Enumeration":
        entry = '<EnumEntry Name="{}"><Value>{}</Value></EnumEntry>'
        body = "".join(entry.format(*item) for item in _codes(feature).items()) + value
    elif feature.kind in ("Boolean", "String"):
        body = value
    else:
        step = f"<Inc>{feature.step}</Inc>" if feature.kind == "Integer" else ""
        body = f"{value}<Min>{feature.low}</Min><Max>{feature.high}</Max>{step}"
    return f'<{feature.kind} Name="{name}">{body}</{feature.kind}>'


def _register(name: str, feature: Feature, address: int) -> str:
    order = "<Endianess>LittleEndian</Endianess>"
    tag, length, layout = {
        "Float": ("FloatReg", 8, order),
        "String": ("StringReg", REGISTER_BYTES, ""),
    }.get(feature.kind, ("IntReg", 8, f"<Sign>Signed</Sign>{order}"))
    access = "WO" if feature.kind == "Command" else "RW" if feature.writable else "RO"
    # Settings are cached, as in real cameras, so a driver that trusts the cache misses an unplug.
    caching = "WriteThrough" if access == "RW" and not feature.selector else "NoCache"
    return (
        f'<{tag} Name="{name}Register"><Address>{address}</Address>'
        f"<Length>{length}</Length><AccessMode>{access}</AccessMode>"
        f"<pPort>Device</pPort><Cachable>{caching}</Cachable>{layout}</{tag}>"
    )
