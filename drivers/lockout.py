"""Keeps a refused password from being tried until its account is locked."""

import threading
from contextlib import suppress
from pathlib import Path

from linesvc.domain import clock

# The first retry is for a server that only stumbled. Directories commonly lock an account at the
# third to fifth failure, and forget failures after half an hour, or never.
_PAUSES = ((20.0, "20 s"), (2100.0, "35 minutes"), (86_400.0, "a day"))
_TRIAL_TAKES_S = 20.0


class LockedOutError(Exception):
    """Its text is the refusal that began the pause."""


class Lockout:
    """For one password, whose `file` ends any pause by being saved. Any thread may call it."""

    def __init__(self, file: Path | None) -> None:
        self._file = file
        self._lock = threading.Lock()
        self._refused: tuple[str, int] | None = None
        self._words = ""
        self._failures = 0
        self._until_s = 0.0
        self._on_trial = False

    def admit(self, secret: str) -> None:
        """Raises `LockedOutError`. After a pause it lets one caller through."""
        with self._lock:
            if self._refused and self._refused == self._version(secret):
                if clock.now_s() < self._until_s:
                    raise LockedOutError(self._words)
                self._until_s, self._on_trial = clock.now_s() + _TRIAL_TAKES_S, True

    def accepted(self) -> None:
        with self._lock:
            self._refused = None

    def refused(self, secret: str, words: str) -> str:
        """Returns the words, with what happens next."""
        with self._lock:
            if (version := self._version(secret)) != self._refused:
                self._refused, self._failures = version, 0
            elif not self._on_trial:  # It was on its way beside the first.
                return self._words
            pause_s, pause = _PAUSES[min(self._failures, len(_PAUSES) - 1)]
            self._failures, self._on_trial = self._failures + 1, False
            self._until_s = clock.now_s() + pause_s
            sooner = "when its file is saved again" if self._file else "at a restart"
            self._words = f"{words}; to spare the account, the next try is in {pause}, or {sooner}"
            return self._words

    def _version(self, secret: str) -> tuple[str, int]:
        with suppress(OSError):
            return secret, self._file.stat().st_mtime_ns if self._file else 0
        return secret, 0
