"""The form for the devices' addresses, made from the config's own tables."""

import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from linesvc.config.camera import CameraConfig
from linesvc.config.mes import MesConfig
from linesvc.config.plc import PhotoEye, PlcConfig, Reader, Signals
from linesvc.config.strobe import StrobeConfig, StrobeRegisters
from linesvc.config.tables import StationTable
from linesvc.config.web import WebConfig
from linesvc.domain.errors import InputError
from linesvc.domain.section import Section

# Each table, with the keys that most plants need. Its other keys are folded away.
_TABLES: dict[str, tuple[type[Section], str]] = {
    "station": (StationTable, "name"),
    "camera": (CameraConfig, "driver serial trigger"),
    "strobe": (StrobeConfig, "driver host port pulse_ms"),
    "strobe.registers": (StrobeRegisters, "mode intensity pulse fire"),
    "plc": (PlcConfig, "driver host db slot"),
    "mes": (MesConfig, "url products_file"),
    "web": (WebConfig, "port"),
    "plc.signals": (Signals, ""),
    "plc.photo_eye": (PhotoEye, ""),
    "plc.reader": (Reader, ""),
}
_LEFT_OUT = ("data_dir", "recipe_file")  # The page itself stands on these.
_BOOLEANS = {"true": True, "false": False}


@dataclass(frozen=True)
class Key:
    """`name` is dotted, as the manual has it. `default` is empty if there is none."""

    name: str
    meaning: str
    default: str
    choices: tuple[str, ...]
    is_number: bool
    usual: bool

    def text_in(self, tables: Mapping[str, Any]) -> str:
        value: Any = tables
        for part in self.name.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        return _as_text(value)

    def value_of(self, text: str) -> object:
        """What cannot be read stays text, for the config's own check to name."""
        if self.is_number:
            for kind in (int, float):
                with suppress(ValueError):
                    return kind(text)
        return _BOOLEANS.get(text, text) if self.choices else text or None


def keys_by_table() -> dict[str, list[Key]]:
    return {table: [*_keys(table, *about)] for table, about in _TABLES.items()}


def changes_in(typed: Mapping[str, str], tables: Mapping[str, Any]) -> dict[str, Any]:
    """The nested keys that a person has changed. An empty field removes its key.

    A field that is as the form showed it changes nothing, even if `tables` has changed since.
    """
    changes: dict[str, Any] = {}
    for table, keys in keys_by_table().items():
        for key in keys:
            text = typed.get(key.name, key.text_in(tables)).strip()
            if text not in (key.text_in(tables), typed.get(f"saved {key.name}")):
                inner = changes
                for part in table.split("."):
                    inner = inner.setdefault(part, {})
                inner[key.name.removeprefix(f"{table}.")] = key.value_of(text) if text else None
    return changes


def number_in(form: Mapping[str, str], name: str) -> float:
    """Raises `InputError` unless that field holds a number, with a decimal point or comma."""
    with suppress(ValueError):
        if math.isfinite(number := float(form.get(name, "").replace(",", "."))):
            return int(number) if number.is_integer() else number
    raise InputError(f"Nothing changed: {name} must be a number.")


def _keys(table: str, section: type[Section], usual: str) -> Iterator[Key]:
    for name, field in section.model_fields.items():
        kinds = set(_kinds(field.annotation))
        nested = any(isinstance(kind, type) and issubclass(kind, Section) for kind in kinds)
        if not (nested or name in _LEFT_OUT or kinds & {dict, tuple}):
            yield _key(f"{table}.{name}", field, name in usual.split())


def _without_markdown(description: str) -> str:
    """A key's description is written for the manual, with code spans and links."""
    return re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", description).replace("`", "")


def _key(name: str, field: FieldInfo, usual: bool) -> Key:
    kinds = [*_kinds(field.annotation)]
    choices = [True, False] if bool in kinds else [k for k in kinds if isinstance(k, str | int)]
    return Key(
        name=name,
        meaning=_without_markdown(field.description or ""),
        default="" if field.is_required() else _as_text(field.default),
        choices=tuple(map(_as_text, choices)),
        is_number=any(kind in (int, float) or type(kind) is int for kind in kinds),
        usual=usual,
    )


def _kinds(annotation: Any) -> Iterator[Any]:
    """The types and the literal values that it allows."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        yield from arguments
    elif origin is Annotated:
        yield from _kinds(arguments[0])
    elif origin in (dict, tuple) or not arguments:
        yield origin or annotation
    else:
        for each in arguments:
            yield from _kinds(each)


def _as_text(value: object) -> str:
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
