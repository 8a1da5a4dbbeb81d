"""Makes harvesters need no more of a GenTL producer than taking pictures does.

harvesters gives up if any of several inquiries fails whose answers we never use, and producers
leave such things out. It has no setting for that, so they are wrapped, at the pinned version.
"""

import functools
import logging
from collections.abc import Callable
from typing import Any

from genicam import genapi, gentl
from harvesters import core

# The first two share no base class. The third is the binding's, for a text that is not UTF-8.
LIBRARY_ERRORS = (genapi.GenericException, gentl.GenericException, UnicodeError)


class Complaints(logging.Logger):
    """harvesters logs some errors instead of raising them. This keeps the last, and prints none."""

    def __init__(self) -> None:
        super().__init__("harvesters", logging.WARNING)
        self.latest: Exception | None = None

    def warning(self, msg: object, *args: object, **kwargs: Any) -> None:
        if isinstance(msg, Exception):
            self.latest = msg.with_traceback(None)  # Its frames would keep nodes alive.

    error = warning


def optional(module: Any, name: str) -> Any:
    """The answer to an inquiry, or None if there is none."""
    try:
        return getattr(module, name)
    except (*LIBRARY_ERRORS, AttributeError):
        return None


def node_map_of(module: Any) -> Any:
    """The features of one of the producer's own modules, or None if it describes none."""
    try:
        return core.Module._create_node_map(module, port=module.port)
    except Exception:  # harvesters raises several built-in kinds too.
        return None


def cause_of(error: Exception) -> str:
    """The gist of a library's error, without its boilerplate and source lines."""
    if isinstance(error, UnicodeDecodeError):
        text = error.object.decode("utf-8", "replace")
    else:
        text = str(error).encode("utf-8", "replace").decode()
    gist = text.split(" : ")[0].removeprefix("GenTL exception: ").partition(" (ID:")[0]
    return " ".join(gist.split())[:200] or type(error).__name__


@functools.cache
def make_lenient() -> None:
    # Only the camera's own XML file is needed, not those that describe the producer.
    for module in (core.System, core.Interface, core.Device, core.DataStream):
        module._create_node_map = lambda *_, **__: None
    core._family_tree = lambda *_: ""  # Asks each module for its name, to log it.
    core.Statistics.update_timestamp = lambda *_: None
    for owner, name, answer in (
        (gentl.Device, "tl_type", ""),
        (gentl.DeviceInfo, "tl_type", ""),
        (gentl.DataStream, "defines_payload_size", False),
        (gentl.Interface, "update_device_info_list", None),  # Such as a card with no cable.
    ):
        member = getattr(owner, name)
        if isinstance(member, property):
            assert member.fget
            setattr(owner, name, property(_answering(member.fget, answer)))
        else:
            setattr(owner, name, _answering(member, answer))
    # It listens for no events of these, but registers for them all the same.
    for module in (core.System, core.Interface, core.Device, core.RemoteDevice):
        module.register_event = _no_events


def _answering(inquiry: Callable[..., object], answer: object) -> Callable[..., object]:
    def ask(*arguments: object) -> object:
        try:
            return inquiry(*arguments)
        except LIBRARY_ERRORS:
            return answer

    return ask


def _no_events(*_: object) -> None:
    raise gentl.NotImplementedException("no events are needed")
