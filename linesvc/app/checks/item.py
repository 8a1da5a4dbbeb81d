"""One line of the check's report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from linesvc.domain import faults
from linesvc.domain.faults import FaultError

# The catalogue speaks to an operator, who is sent here. These speak to whoever came.
_REMEDIES = {
    faults.CAMERA_SETUP: "The keys of [camera] are described in docs/devices.md.",
    faults.STROBE_REFUSES: "Compare [strobe] with the controller's manual.",
    faults.STROBE_LINK_DOWN: "Check the controller's power, cable and address.",
    faults.MES_LOOKUP_DOWN: "Check mes.url and the plant network.",
    faults.MES_BAD_REPLY: "Check mes.url, and compare the reply with docs/mes.md.",
    faults.OPCUA_DOWN: "Check opcua.host, and that no other program has opcua.port.",
}


@dataclass(frozen=True)
class Item:
    """`fix` holds the tables and keys of the config that would put it right, if any can."""

    device: str
    ok: bool
    message: str
    simulated: bool = False
    code: str | None = None
    fix: Mapping[str, Any] | None = None


def failed(device: str, error: FaultError, simulated: bool = False) -> Item:
    remedy = _REMEDIES.get(error.fault, error.fault.remedy or error.fault.action)
    message = f"{error.fault.code} {str(error).rstrip('.')}. {remedy}"
    return Item(device, False, message, simulated, error.fault.code)
