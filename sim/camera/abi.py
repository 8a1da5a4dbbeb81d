"""GenTL's calling conventions, so that the producer can be written as plain Python methods."""

import ctypes
import inspect
import struct
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar, get_args

from genicam.gentl import GC_ERROR_LIST as ERR
from genicam.gentl import INFO_DATATYPE_LIST as TYPE

from sim.camera.wire import RefusedError

Word = Annotated[int, ctypes.c_uint64]  # A handle, a pointer or a size.
Int = Annotated[int, ctypes.c_int32]

Info = str | bool | tuple[int, int] | Exception
"""A text, a flag, an INFO_DATATYPE with a number, or the error to answer with."""

_F = TypeVar("_F", bound=Callable[..., None])
_LAYOUTS = {TYPE.INFO_DATATYPE_INT32: "i", TYPE.INFO_DATATYPE_UINT32: "I"}


class GenTLError(Exception):
    def __init__(self, code: int, text: str = "") -> None:
        super().__init__(text)
        self.code = code


_last_error = GenTLError(0)


def export(*names: str) -> Callable[[_F], _F]:
    """Mark a method as these GenTL functions. It may leave out trailing arguments."""

    def mark(method: _F) -> _F:
        vars(method)["exports"] = names
        return method

    return mark


def bind(library: ctypes.CDLL, *owners: object) -> None:
    """Point the shim's slots at the exported methods of `owners`."""
    methods = [method for owner in owners for _, method in inspect.getmembers(owner, callable)]
    for method in [*methods, _get_last_error]:
        for name in getattr(method, "exports", ()):
            parameters = inspect.signature(method).parameters.values()
            types = [get_args(parameter.annotation)[1] for parameter in parameters]
            callback = ctypes.CFUNCTYPE(ctypes.c_int32, *types)(_with_error_code(method))
            # Never freed: the binding still calls it while the interpreter exits.
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(callback))
            slot = ctypes.c_void_p.in_dll(library, f"slot_{name}")
            slot.value = ctypes.cast(callback, ctypes.c_void_p).value


def _with_error_code(method: Callable[..., object]) -> Callable[..., int]:
    def call(*arguments: Any) -> int:
        global _last_error
        try:
            method(*arguments)
        except GenTLError as error:
            _last_error = GenTLError(error.code, str(error))
        except RefusedError as error:
            _last_error = GenTLError(ERR.GC_ERR_ACCESS_DENIED, str(error))
        except Exception as error:  # ctypes would swallow it, and return an arbitrary code.
            _last_error = GenTLError(ERR.GC_ERR_IO, str(error))
        else:
            return 0
        return _last_error.code

    return call


@export("GCGetLastError")
def _get_last_error(code_out: Word, text_out: Word, size_out: Word) -> None:
    put(code_out, "i", _last_error.code)
    put_text(text_out, size_out, str(_last_error))


def put(pointer: int, layout: str, value: int) -> None:
    """Store one number, in a `struct` layout, unless the pointer is null."""
    if pointer:
        ctypes.memmove(pointer, struct.pack(layout, value), struct.calcsize(layout))


def size_at(pointer: int) -> int:
    return ctypes.c_size_t.from_address(pointer).value


def put_bytes(out: int, size_out: int, data: bytes) -> None:
    """Fill the caller's buffer. With a null buffer, the caller only wants the size."""
    if out:
        if size_at(size_out) < len(data):
            raise GenTLError(ERR.GC_ERR_BUFFER_TOO_SMALL)
        ctypes.memmove(out, data, len(data))
    put(size_out, "N", len(data))


def put_text(out: int, size_out: int, text: str) -> None:
    put_bytes(out, size_out, text.encode(errors="surrogateescape") + b"\0")


def put_info(table: Mapping[int, Info], key: int, type_out: int, out: int, size_out: int) -> None:
    """Answer one of the many `...GetInfo` functions from a table."""
    match table.get(key):
        case str(text):
            kind, data = TYPE.INFO_DATATYPE_STRING, text.encode(errors="surrogateescape") + b"\0"
        case bool(flag):
            kind, data = TYPE.INFO_DATATYPE_BOOL8, bytes([flag])
        case (kind, number):
            data = struct.pack(_LAYOUTS.get(kind, "Q"), number)
        case GenTLError() as error:
            raise GenTLError(error.code)
        case _:
            raise GenTLError(ERR.GC_ERR_NOT_AVAILABLE)
    put(type_out, "i", kind)
    put_bytes(out, size_out, data)


def failing(about: Mapping[str, Any], inquiries: type) -> dict[int, Info]:
    """Those of one list of inquiries that this camera's producer answers with an error."""
    names = (name for name in about.get("unanswered", ()) if hasattr(inquiries, name))
    return {getattr(inquiries, name): GenTLError(about["error_code"]) for name in names}


def int32(number: int) -> Info:
    return TYPE.INFO_DATATYPE_INT32, number


def uint64(number: int) -> Info:
    return TYPE.INFO_DATATYPE_UINT64, number


def size_t(number: int) -> Info:
    return TYPE.INFO_DATATYPE_SIZET, number


def pointer(address: int) -> Info:
    return TYPE.INFO_DATATYPE_PTR, address
