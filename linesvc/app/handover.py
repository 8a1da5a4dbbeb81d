"""How `apply` reaches a running station: a request and its reply, as files in the data folder.

No port is opened, so whoever may write to that folder, and nobody else, can make a change.
"""

import hashlib
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel, Field

from linesvc.config import Settings
from linesvc.domain.criteria import Criteria
from linesvc.files.atomic import replacing

PATIENCE_S = 120.0

_SIGNED = "next-start.signed"


class Request(BaseModel, frozen=True):
    """`digests` holds one of each table that only a restart can change.

    `setup` holds those of their keys that bear on a verdict.
    """

    criteria: Criteria
    setup: dict[str, Any] = Field(default_factory=dict)
    by: str
    reason: str
    user: str | None = None
    real_camera: bool
    digests: dict[str, str]
    made_at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))


class Reply(BaseModel, frozen=True):
    """`waiting` names the tables that differ from the running station's until it restarts."""

    version: int | None = None
    running: bool = True
    refusal: str | None = None
    waiting: tuple[str, ...] = ()


class Slot:
    """The place of one request. Whoever removes its file has it: the station, or its sender."""

    def __init__(self, folder: Path, name: str | None = None) -> None:
        self._request = folder / f"{name or uuid.uuid4().hex}.request"
        self._reply = self._request.with_suffix(".reply")

    def send(self, request: Request) -> None:
        _write(self._request, request)

    def remove(self) -> bool:
        """False if the other side was first."""
        with suppress(FileNotFoundError):
            self._request.unlink()
            return True
        return False

    def take(self) -> Request | None:
        """None if its sender has given up. Raises `ValueError` if it is not a request."""
        with suppress(FileNotFoundError):
            content = self._request.read_bytes()
            if self.remove():
                request = Request.model_validate_json(content)
                if abs(datetime.now(UTC) - request.made_at) < timedelta(seconds=PATIENCE_S):
                    return request
        return None

    def answer(self, reply: Reply) -> None:
        _write(self._reply, reply)

    def reply(self) -> Reply | None:
        if not self._reply.exists():
            return None
        reply = Reply.model_validate_json(self._reply.read_bytes())
        self._reply.unlink()
        return reply


def filled_slots(folder: Path) -> Iterator[Slot]:
    return (Slot(folder, path.stem) for path in folder.glob("*.request"))


def keep_signature(folder: Path, request: Request) -> None:
    """For the start at which its `setup` takes effect."""
    _write(folder / _SIGNED, request)


def take_signature(folder: Path) -> Request | None:
    try:
        request = Request.model_validate_json((folder / _SIGNED).read_bytes())
        (folder / _SIGNED).unlink()
    except (OSError, ValueError):
        return None
    return request


def other_tables(settings: Settings) -> dict[str, str]:
    """Digests, since a table may hold a secret."""
    tables = settings.model_dump(exclude={*Criteria.model_fields})
    return {
        name: hashlib.sha256(repr(_resolved(table)).encode()).hexdigest()
        for name, table in tables.items()
    }


def _resolved(value: object) -> object:
    if isinstance(value, dict):
        return {key: _resolved(inner) for key, inner in value.items()}
    return value.resolve() if isinstance(value, Path) else value


def _write(path: Path, message: BaseModel) -> None:
    with replacing(path, durable=False) as draft:
        draft.write_text(message.model_dump_json(), encoding="utf-8")
