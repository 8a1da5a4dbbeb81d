"""Does slow work off the page's thread, one job at a time."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from threading import Thread

from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.progress import Progress

Work = Callable[[Progress], str]
"""Returns what came of it, in words. Raises `ConfigError`, `InputError` or `OSError`."""


@dataclass
class Job:
    """`words` say how far it is, or how it ended. `ok` is None until then."""

    words: str
    ok: bool | None = None


class Jobs:
    """One thread starts them, and reads `latest`."""

    def __init__(self) -> None:
        self.latest: Job | None = None
        self._thread: Thread | None = None

    @property
    def busy(self) -> bool:
        return self.latest is not None and self.latest.ok is None

    def start(self, title: str, work: Work) -> None:
        if self.busy:
            raise InputError("Nothing was done: wait until the last job has ended.")
        self.latest = Job(title)
        self._thread = Thread(target=_run, args=(self.latest, work), name="job", daemon=True)
        self._thread.start()

    def wait(self, limit_s: float | None = None) -> None:
        if self._thread:
            self._thread.join(limit_s)


def _run(job: Job, work: Work) -> None:
    def progress(stage: str, done: int, total: int) -> None:
        job.words = f"{stage}: {done} of {total}"

    try:
        job.words, job.ok = work(progress), True
    except (ConfigError, InputError, OSError) as error:
        job.words, job.ok = str(error), False
    except Exception as error:  # The page must not wait for ever on a bug.
        traceback.print_exc()
        job.words, job.ok = f"It failed ({error!r}). The terminal has the details.", False
