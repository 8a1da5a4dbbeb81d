"""Trace, the status page and a shift's report on a large database, and what they cost a verdict.

    python -m tests.benchmarks.large_database [--records 3000000] [--seconds 5]

The records are copies of one two-mark record, one a second and 2% rejected, in a temporary
folder (6 GB).
Meanwhile a thread commits ten records a second, in the process that also serves the page.
The control starts the program without touching the database.
"""

import argparse
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import urllib3

from linesvc.config import load_settings
from linesvc.domain import clock
from linesvc.domain.status import Status
from linesvc.domain.values import Route
from linesvc.records.database import database_path, encode, migrate, open_for_writing
from linesvc.records.store import Store
from linesvc.web.server import StatusServer
from tests.samples import record

SAMPLE = replace(record(route=Route.RELEASED, barcode="@ID@"), result_id="@ID@", latency_ms=400)


def fill(data_dir: Path, records: int, start: datetime) -> None:
    """In schema 1, as a station that is about to be upgraded has them."""
    body = encode(SAMPLE).replace("%", "%%").replace('"PASS"', '"%s"').replace("@ID@", "%s")
    body = body.replace(f"{SAMPLE.created_at:%Y-%m-%dT%H:%M:%S}", "%s")
    data_dir.mkdir()
    with closing(sqlite3.connect(database_path(data_dir))) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        migrate(db, 1)
        db.execute(
            """WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :count),
               t(code, s, verdict, route) AS (
                   SELECT printf('%010d', i), :start + i, iif(i % 50, 'PASS', 'REJECT'),
                          iif(i % 50, 'released', 'diverted') FROM n)
               INSERT INTO records
                      (result_id, created_ms, barcode, verdict, route, delivered_ms, body)
               SELECT code, s * 1000, code, verdict, route, s * 1000, printf(
                   :body, code, strftime('%Y-%m-%dT%H:%M:%S', s, 'unixepoch'), code, verdict)
               FROM t""",
            {"count": records, "start": int(start.timestamp()), "body": body},
        )
        db.commit()
    with database_path(data_dir).open("rb+") as file:
        os.fsync(file.fileno())


def measure(name: str, job: Callable[[], object], store: Store, seconds: float) -> None:
    """Repeat a job for so long, and time it and the commits beside it."""
    commits_s, times_s, done = [], [], threading.Event()

    def commit() -> None:
        while not done.wait(0.1) or not commits_s:
            start_s = clock.now_s()
            store.save([replace(SAMPLE, result_id=f"live-{start_s}")])
            commits_s.append(clock.now_s() - start_s)

    committer = threading.Thread(target=commit)
    committer.start()
    while sum(times_s) < seconds:
        start_s = clock.now_s()
        job()
        times_s.append(clock.now_s() - start_s)
    done.set()
    committer.join()
    median_ms, slowest_ms = statistics.median(commits_s) * 1e3, max(commits_s) * 1e3
    print(
        f"{name:<18} median {statistics.median(times_s):6.3f} s, slowest {max(times_s):6.3f} s; "
        f"commits: median {median_ms:4.1f} ms, slowest {slowest_ms:3.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=3_000_000)
    parser.add_argument("--seconds", type=float, default=5)
    args = parser.parse_args()
    records = args.records
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "linesvc.toml")
        config.write_text("station.data_dir = 'data'\nweb.port = 0", "utf-8")
        settings, start = load_settings(config), datetime.now(UTC) - timedelta(seconds=records)
        data_dir = settings.station.data_dir
        fill(data_dir, records, start)
        start_s = clock.now_s()
        open_for_writing(data_dir).close()
        size = database_path(data_dir).stat().st_size / records
        print(f"upgraded in {clock.now_s() - start_s:.0f} s; {size:.0f} bytes a record")

        def command(*arguments: str) -> Callable[[], object]:
            call = [sys.executable, "-m", "linesvc", *arguments, "--config", str(config)]
            return lambda: subprocess.run(call, check=True, capture_output=True)

        def page(path: str) -> Callable[[], object]:
            def fetch() -> None:
                assert urllib3.request("GET", server.url + path).status == 200

            return fetch

        barcode = f"{records // 3:010}"
        shift = "--last", "8h", "--to", (start + timedelta(seconds=records // 2)).isoformat()
        with (
            closing(open_for_writing(data_dir)) as db,
            StatusServer(settings, lambda: Status(clock.now_s(), True, True, (), {}, {})) as server,
        ):
            for name, job in {
                "control": command("trace", "--help"),
                "trace": command("trace", barcode),
                "status page": page(""),
                "search": page(f"tire?barcode={barcode}"),
                "last 3 digits": page(f"tire?barcode={barcode[-3:]}"),
                "last 6 digits": page(f"tire?barcode={barcode[-6:]}"),
                "rejected tires": page("tires?only=rejected"),
                "report of 8 hours": command("report", "--out", f"{folder}/shift.html", *shift),
            }.items():
                measure(name, job, Store(db), args.seconds)


if __name__ == "__main__":
    main()
