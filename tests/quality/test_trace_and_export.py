import csv
import math
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest

from linesvc.domain.surface import Region, Surface
from linesvc.domain.values import Reason, Route
from linesvc.files.csv_input import read_rows
from linesvc.records import history
from linesvc.records.database import database_path, encode, migrate, to_ms
from tests.quality.samples import HOSTILE, NOON, Site, mark, recent, record, with_surface


def test_trace_gives_every_attempt_with_its_delivery_and_pictures(tmp_path):
    site, first, second = Site(tmp_path), record(verdict="REJECT"), record(at_s=60)
    site.save(first, record("7"), second, record(verdict="UNINSPECTED", route=None))
    site.photograph(first)
    site.sql("UPDATE outbox SET refusal = 'HTTP 422' WHERE record_id = 1")
    site.deliver(second)
    seen = site.json("trace", "007", "--pictures", tmp_path / "out")
    assert [(each["verdict"], each["route"], each["mes"]["state"]) for each in seen] == [
        ("REJECT", "diverted", "refused"),
        ("PASS", "released", "delivered"),
        ("UNINSPECTED", "unknown", "waiting"),
    ]
    assert seen[0]["reasons"] == ["mark_incomplete"]
    assert {"completeness": 70, "qualified": False}.items() <= seen[0]["marks"][0].items()
    copied = sorted(path.name.split("-", 4)[4] for path in (tmp_path / "out").iterdir())
    assert copied == ["frame.png", "mark-1.png", "overlay.jpg", "sidewall.jpg"]
    text = site.run("trace", "007").stdout
    for words in ("attempt 3 of 3", "red circle 70%", "refused: HTTP 422"):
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


def test_trace_takes_a_scanner_s_framing_and_suggests_whole_barcodes(tmp_path):
    site = Site(tmp_path)
    site.save(record("0048213977", released_before=NOON))
    assert "already released" in site.run("trace", "\x020048213977\r").stdout
    assert "end like it: 0048213977" in site.run("trace", "3977").stderr


def test_a_correction_that_waits_is_not_called_delivered(tmp_path):
    site, tire = Site(tmp_path), record(route=Route.UNKNOWN)
    site.save(tire)
    site.deliver(tire)
    site.save(replace(tire, route=Route.RELEASED))
    text = site.run("trace", "007").stdout
    assert "a correction is waiting" in text
    assert "delivered" not in text
    assert site.json("trace", "007")[0]["mes"]["state"] == "waiting"
    assert exported(site)[0]["mes_report"] == "waiting"


@pytest.mark.parametrize(
    ("surface", "reasons", "cell", "defective"),
    [
        (Surface(0, 1, 1, ()), (), "no defect", False),
        (Surface(2, 1, 1, (Region(1, 1, 9, 9, 2),)), (), "defect", True),
        (Surface(0, 1, 0.4, ()), (), "not checked", None),
        (Surface(0, 1, 1, ()), (Reason.NO_LIGHT,), "not checked", None),
        (Surface(2, 1, 1, ()), (Reason.OVEREXPOSED,), "not checked", None),
    ],
)
def test_every_output_says_the_same_of_the_surface(tmp_path, surface, reasons, cell, defective):
    site, tire = Site(tmp_path), with_surface(record(), surface, reasons)
    site.save(tire)
    (traced,) = site.json("trace", "007")
    assert exported(site)[0]["surface"] == cell
    assert traced["surface"]["defective"] is defective
    assert traced["surface"]["ok"] is (defective is False)
    assert f"Surface      {tire.surface_state}" in site.run("trace", "007").stdout
    site.run("report", "--out", tmp_path / "r.html")
    assert f"<td>{tire.surface_state}</td>" in (tmp_path / "r.html").read_text("utf-8")


def test_export_of_the_last_hour_ends_now_but_of_everything_loses_nothing(tmp_path):
    site = Site(tmp_path)
    site.save(recent("ahead", ago_s=-3e8), recent("now", ago_s=1))
    assert [row["barcode"] for row in exported(site, "--last", "1h")] == ["now"]
    assert len(exported(site)) == 2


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


@pytest.mark.parametrize("schema", [1, 2, 3, 4])
@pytest.mark.parametrize("kept", ["closed", "with its log", "read-only"])
def test_an_archived_older_database_opens_and_is_left_unchanged(
    tmp_path, monkeypatch, schema, kept
):
    site, tire = Site(tmp_path), record()
    shutil.rmtree(site.data_dir)
    (live := tmp_path / "live").mkdir()
    with closing(sqlite3.connect(database_path(live))) as old:
        old.execute("PRAGMA journal_mode = WAL")
        migrate(old, 1)
        row = (tire.result_id, to_ms(tire.created_at), encode(tire))
        old.execute("INSERT INTO records VALUES (1, ?, ?, '007', 'PASS', 'released', NULL, ?)", row)
        old.execute("INSERT INTO outbox VALUES (1, 1, 'no such order')")
        old.commit()
        migrate(old, schema)
        if kept != "with its log":
            old.close()
        shutil.copytree(live, site.data_dir)
    monkeypatch.setattr(os, "access", lambda _path, mode: kept != "read-only" or mode != os.W_OK)

    def files():
        return {p.name: p.read_bytes() for p in site.data_dir.iterdir() if "-shm" not in p.name}

    before = files()
    assert site.json("trace", "007")[0]["mes"]["refusal"] == "no such order"
    assert site.json("outbox")[0]["refused"] == 1
    assert "Wrote 1 records" in site.run("export", "--out", tmp_path / "a.csv").stdout
    assert "on 1 records" in site.run("report", "--out", tmp_path / "a.html").stdout
    assert files() == before
