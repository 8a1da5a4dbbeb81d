"""Opens the service's logs, and sees that a bug in any thread is logged and ends the service."""

import logging
import sqlite3
import threading
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from linesvc.domain.errors import ConfigError, InputError
from linesvc.domain.phrases import ENGLISH, Language, say
from linesvc.records.database import database_path
from linesvc.station.journal import Journal
from linesvc.station.log_files import LogFiles
from linesvc.station.log_taps import Sink


@contextmanager
def open_logs(
    data_dir: Path, console: Sink, language: Language = ENGLISH
) -> Iterator[tuple[Journal, threading.Event]]:
    """The block should end once the event is set: a thread has crashed."""
    logging.disable()  # The libraries log every retry. Our alarms say it once.
    logs, crashed = data_dir / "logs", threading.Event()
    operators, machines = LogFiles(logs, "operator", ".log"), LogFiles(logs, "events", ".jsonl")
    with closing(Journal([console, operators.write], machines.write, language)) as journal:

        def on_crash(error: BaseException | None) -> None:
            journal.traceback("".join(traceback.format_exception(error)))
            crashed.set()

        threading.excepthook = lambda crash: on_crash(crash.exc_value)
        try:
            yield journal, crashed
        except sqlite3.Error as error:
            raise InputError(f"{database_path(data_dir)}: {error}") from None
        except (InputError, ConfigError):
            raise
        except Exception as error:
            on_crash(error)
        if crashed.is_set():
            journal.notice(
                say(
                    "Stopped by an internal error. Until it restarts, only the bypass key "
                    "releases a tire."
                )
            )
            raise InputError(f"internal error; the traceback is in the events log in {logs}")
