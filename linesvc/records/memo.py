"""A few facts that the evidence folder remembers between runs. Losing them does no harm."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from linesvc.files.atomic import replacing

_T = TypeVar("_T")


def recall(path: Path, kind: type[_T]) -> _T | None:
    with suppress(OSError, ValueError):
        return TypeAdapter(kind).validate_json(path.read_bytes())
    return None


def remember(path: Path, facts: object) -> None:
    with suppress(OSError), replacing(path, durable=False) as draft:
        draft.write_bytes(TypeAdapter(type(facts)).dump_json(facts))
