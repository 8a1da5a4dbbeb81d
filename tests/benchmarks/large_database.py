"""Trace, the status page and a shift's report on a large database, and what they cost a verdict.

    python -m tests.benchmarks.large_database [--records 3000000]

The records are copies of one two-mark record, one a second, in a temporary folder (7 GB).
Meanwhile a thread commits ten records a second, in the process that also serves the page.
The control starts the program without touching the database.
"""

import argparse
import os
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
from linesvc.domain.expectation import Expectation, ExpectedMark, TireSize
from linesvc.domain.findings import Ellipse, Findings, Light, Mark, Tire
from linesvc.domain.recipe import Shape
from linesvc.domain.status import Status
from linesvc.domain.surface import Surface, SurfaceMode
from linesvc.domain.values import Judgment, Record, Route, TireId, Verdict, Versions
from linesvc.records.database import encode, open_for_writing
from linesvc.records.store import Store
from linesvc.web.server import StatusServer

X = 1000 / 7  # As many digits as a measurement has.
EDGE = Ellipse(X, X, X, X, X)
MARKS = tuple(Mark(X, X, c, Shape.SQUARE, 98.1, 1, (), X, X, X, X) for c in ("red", "yellow"))
SAMPLE = Record(
    "@ID@",
    datetime(2000, 1, 1, tzinfo=UTC),
    "bench",
    TireId(1, 1, "@ID@"),
    Judgment(Verdict.PASS, (), "red square 98%, yellow square 98%, surface ok"),
    Expectation(
        "P1", tuple(ExpectedMark(m.color, m.shape) for m in MARKS), TireSize(640, 406, 205)
    ),
    Findings(Light(X, X, X), Tire(EDGE, EDGE, False, X, X), MARKS, Surface(X, X, X, ())),
    SurfaceMode.ENFORCE,
    Versions("1.0.0", "0123456789ab", "0123456789ab"),
    simulated=True,
    latency_ms=400,
    route=Route.RELEASED,
)


def fill(data_dir: Path, records: int, start: datetime) -> None:
    with closing(open_for_writing(data_dir)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        db.execute(
            """WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < :count),
               t(code, s) AS (SELECT printf('%010d', i), :start + i FROM n)
               INSERT INTO records
                      (result_id, created_ms, barcode, verdict, route, delivered_ms, body)
               SELECT code, s * 1000, code, 'PASS', 'released', s * 1000,
                      printf(:body, code, strftime('%Y-%m-%dT%H:%M:%S', s, 'unixepoch'), code)
               FROM t""",
            {"count": records, "start": int(start.timestamp()), "body": body_template()},
        )
        db.commit()
    with (data_dir / "records.sqlite").open("rb+") as file:
        os.fsync(file.fileno())


def body_template() -> str:
    body = encode(SAMPLE).replace("%", "%%")
    return body.replace("@ID@", "%s").replace("2000-01-01T00:00:00", "%s")


def measure(name: str, job: Callable[[], object], store: Store) -> None:
    """Repeat a job for five seconds, and time it and the commits beside it."""
    commits_s, times_s, done = [], [], threading.Event()

    def commit() -> None:
        while not done.wait(0.1):
            start_s = clock.now_s()
            store.save([replace(SAMPLE, result_id=f"live-{start_s}")])
            commits_s.append(clock.now_s() - start_s)

    committer = threading.Thread(target=commit)
    committer.start()
    while sum(times_s) < 5:
        start_s = clock.now_s()
        job()
        times_s.append(clock.now_s() - start_s)
    done.set()
    committer.join()
    median_ms, slowest_ms = statistics.median(commits_s) * 1e3, max(commits_s) * 1e3
    print(
        f"{name:<18} slowest {max(times_s):6.3f} s; "
        f"commits: median {median_ms:4.1f} ms, slowest {slowest_ms:3.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=3_000_000)
    records = parser.parse_args().records
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "linesvc.toml")
        config.write_text("station.data_dir = 'data'\nweb.port = 0", "utf-8")
        settings, start = load_settings(config), datetime.now(UTC) - timedelta(seconds=records)
        data_dir = settings.station.data_dir
        fill(data_dir, records, start)
        print(f"{(data_dir / 'records.sqlite').stat().st_size / records:.0f} bytes a record")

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
                "report of 28,800": command("report", "--out", f"{folder}/shift.html", *shift),
            }.items():
                measure(name, job, Store(db))


if __name__ == "__main__":
    main()
