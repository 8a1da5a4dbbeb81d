import csv
import math
from datetime import timedelta

import pytest

from linesvc.files.csv_input import read_rows
from linesvc.records import history
from linesvc.records.database import to_ms
from tests.quality.samples import HOSTILE, NOON, Site, mark, record


def test_trace_gives_every_attempt_with_its_delivery_and_pictures(tmp_path):
    site, first = Site(tmp_path), record(verdict="REJECT")
    site.save(first, record("7"), record(at_s=60), record(verdict="UNINSPECTED", route=None))
    site.photograph(first)
    site.sql("UPDATE outbox SET refusal = 'HTTP 422' WHERE record_id = 1")
    site.sql("UPDATE records SET delivered_ms = ? WHERE id = 3", to_ms(NOON))
    seen = site.json("trace", "007", "--pictures", tmp_path / "out")
    assert [(each["verdict"], each["route"], each["mes"]["state"]) for each in seen] == [
        ("REJECT", "diverted", "refused"),
        ("PASS", "released", "delivered"),
        ("UNINSPECTED", "unknown", "waiting"),
    ]
    assert seen[0]["reasons"] == ["mark_incomplete"]
    assert {"completeness": 70, "qualified": False}.items() <= seen[0]["marks"][0].items()
    copied = sorted(path.name.split("-", 4)[4] for path in (tmp_path / "out").iterdir())
    assert copied == ["frame.png", "mark-1.png", "overlay.jpg"]
    text = site.run("trace", "007").stdout
    for words in ("attempt 3 of 3", "red solid circle", "circle 70.0%", "refused: HTTP 422"):
        assert words in text


@pytest.mark.parametrize("barcode", ["0007", "%", "' OR 1=1 --", "\udcff"])
def test_trace_of_an_unknown_barcode_says_so(tmp_path, barcode):
    site = Site(tmp_path)
    site.save(record())
    result = site.run("trace", barcode, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "no record of barcode" in result.stderr


def test_trace_survives_escapes_and_a_measurement_that_is_no_number(tmp_path):
    site, barcode = Site(tmp_path), "a\x1b[2J\nb"
    site.save(record(barcode, "REJECT", marks=(mark(math.nan),)))
    assert site.json("trace", barcode)[0]["barcode"] == barcode
    assert r"a\x1b[2J\nb" in site.run("trace", barcode).stdout


def test_a_damaged_database_gets_a_message(tmp_path):
    site = Site(tmp_path)
    site.save(record())
    site.sql("UPDATE records SET body = '{'")
    assert "record 1 is damaged" in site.run("trace", "007").stderr


def exported(site, *options, separator=","):
    out = site.folder / "out.csv"
    assert site.run("export", "--out", out, "--separator", separator, *options).exit_code == 0
    with out.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def test_export_keeps_zeros_and_lets_no_text_become_a_formula(tmp_path):
    site = Site(tmp_path)
    site.save(*map(record, ("007", "1E5", "+1", "@SUM(A1)", '1"&A1&"', "Größe", *HOSTILE)))
    rows = exported(site)
    assert [row["barcode"] for row in rows[:6]] == (
        ['="007"', '="1E5"', "'+1", "'@SUM(A1)", '1"&A1&"', "Größe"]
    )
    live = {cell for row in rows for cell in row.values() if cell.startswith(tuple("=+-@\t\r"))}
    assert all(cell[:2] + cell[-1] == '=""' and cell.count('"') == 2 for cell in live)
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert read_rows(tmp_path / "out.csv", ("barcode", "verdict"))[0]["barcode"] == "007"


def test_export_of_a_period_loses_no_record_between_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "_BATCH", 2)
    site = Site(tmp_path)
    site.save(
        *(record(name, at_s=s) for name, s in zip("abcdefg", (9, -1, 0, 0, 0, 10, 1), strict=True))
    )
    period = "--from", NOON.isoformat(), "--to", (NOON + timedelta(seconds=10)).isoformat()
    rows = exported(site, *period, separator=";")
    assert "".join(row["barcode"] for row in rows) == "cdega"
    assert rows[0]["lowest_completeness"] == "98,00"
