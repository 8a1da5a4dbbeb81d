"""What only the running service can know, from the alarms that it has stored."""

import sqlite3
from contextlib import closing, suppress

from linesvc.config import StationConfig
from linesvc.domain.errors import InputError
from linesvc.domain.faults import Fault, FaultError
from linesvc.records.database import open_for_reading
from linesvc.records.store import Store


def standing(config: StationConfig, fault: Fault) -> FaultError | None:
    with (
        suppress(InputError, sqlite3.Error),
        closing(open_for_reading(config.station.data_dir)) as database,
    ):
        if (detail := Store(database).standing(fault)) is not None:
            return FaultError(fault, detail)
    return None
