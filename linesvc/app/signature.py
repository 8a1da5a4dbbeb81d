"""Who makes a change, and why."""

from dataclasses import dataclass, field
from typing import Self

from linesvc.domain.errors import ConfigError
from linesvc.domain.text import printable
from linesvc.files.account import os_user

_MOST_CHARACTERS = 500


@dataclass(frozen=True)
class Signature:
    """`by` is the name as typed. Anyone can type any name, so `user` goes on record beside it."""

    by: str
    reason: str
    user: str = field(default_factory=os_user)

    @classmethod
    def typed(cls, by: str, reason: str, fields: tuple[str, str] = ("--by", "--reason")) -> Self:
        """Raises `ConfigError`, which names the field."""
        for name, text in zip(fields, (by, reason), strict=True):
            if not 0 < len(text.strip()) <= _MOST_CHARACTERS:
                raise ConfigError(f"a change needs {name}, of 1 to {_MOST_CHARACTERS} characters")
        return cls(printable(by.strip()), printable(reason.strip()))
