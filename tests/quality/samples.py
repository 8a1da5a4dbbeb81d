"""Records, and a data folder to keep them in."""

import itertools
import json
import re
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
from click.testing import CliRunner

from linesvc.cli import main
from linesvc.config import load_settings
from linesvc.domain.expectation import Expectation, ExpectedMark
from linesvc.domain.findings import Ellipse, Findings, Light, Mark, Tire
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Shape
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Judgment, Reason, Record, Route, TireId, Verdict, Versions
from linesvc.records.database import open_for_writing
from linesvc.records.evidence import EvidenceWriter
from linesvc.records.outbox import Outbox
from linesvc.records.store import Store

NOON = (datetime.now(UTC) - timedelta(days=2)).replace(hour=12, minute=0, second=0, microsecond=0)
HOSTILE = (
    "<img src=x onerror=alert(1)>",
    '"><script>alert(1)</script>',
    "=1+1",
    "../../x",
    "a'b\n",
)

_TIRE = Tire(Ellipse(160, 120, 110, 110, 0), Ellipse(160, 120, 60, 60, 0), False, 0.4, 640)
_REASONS = {"PASS": (), "REJECT": (Reason.MARK_INCOMPLETE,), "UNINSPECTED": (Reason.NO_FRAME,)}
_numbers = itertools.count(1)


def mark(completeness=98.0, color="red"):
    level = 1 if completeness > 95 else 2 if completeness > 90 else 4
    return Mark(160, 40, color, Shape.SOLID_CIRCLE, completeness, level, (), 11, 1, 0, 270)


def record(barcode="007", verdict="PASS", at_s=0.0, marks=None, light=0.5, **fields):
    number = next(_numbers)
    marks = (mark(98 if verdict == "PASS" else 70),) if marks is None else marks
    usual = {
        "result_id": f"result-{number}",
        "created_at": NOON + timedelta(seconds=at_s),
        "station": "line 2",
        "tire": TireId(1, number, barcode),
        "judgment": Judgment(Verdict(verdict), _REASONS[verdict], f"summary of {barcode}"),
        "expectation": Expectation(f"P{barcode}", (ExpectedMark("red", Shape.SOLID_CIRCLE),)),
        "findings": None
        if verdict == "UNINSPECTED"
        else Findings(Light(0.2, light, 0), _TIRE, marks),
        "surface_mode": SurfaceMode.ENFORCE,
        "versions": Versions("1.0", "abc", None),
        "simulated": False,
        "latency_ms": 400.0,
        "route": Route.RELEASED if verdict == "PASS" else Route.DIVERTED,
    }
    return Record(**usual | fields)


def recent(barcode="007", verdict="PASS", ago_s=0.0, **fields):
    return record(
        barcode, verdict, created_at=datetime.now(UTC) - timedelta(seconds=ago_s), **fields
    )


def with_surface(tire, surface, reasons=None):
    judgment = tire.judgment if reasons is None else replace(tire.judgment, reasons=reasons)
    return replace(tire, findings=replace(tire.findings, surface=surface), judgment=judgment)


def frame(seed=0):
    pixels = np.random.default_rng(seed).integers(256, size=(240, 320), dtype=np.uint8)
    return Frame(pixels, "BayerRG8", simulated=True)


def words(page):
    return " ".join(re.sub(r"(?s)<style>.*</style>|<[^>]*>", " ", page).split())


class Commands:
    """Runs them on one config file."""

    def __init__(self, config):
        self.config = config

    def run(self, *arguments):
        arguments = [*map(str, arguments), "--config", str(self.config)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    def json(self, *arguments):
        result = self.run(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return [json.loads(line) for line in result.stdout.splitlines()]


class Site(Commands):
    """A config file and its data folder."""

    def __init__(self, folder, config=""):
        self.folder = folder
        super().__init__(folder / "linesvc.toml")
        usual = "station.data_dir = 'data'\nweb.port = 0\nevidence.min_free_gb = 0\n"
        self.config.write_text(usual + config, "utf-8")
        self.settings = load_settings(self.config)
        self.data_dir = self.settings.station.data_dir
        self.save()

    def save(self, *items):
        with closing(open_for_writing(self.data_dir)) as connection:
            Store(connection).save(items)

    def sql(self, statement, *values):
        with closing(open_for_writing(self.data_dir)) as connection, connection:
            connection.execute(statement, values)

    def deliver(self, *records):
        with closing(open_for_writing(self.data_dir)) as connection:
            Outbox(connection).delivered(records, NOON)

    def writer(self, on_health=print):
        return EvidenceWriter(
            self.data_dir, self.settings.evidence, self.settings.recipe, on_health
        )

    def photograph(self, record, picture=None):
        with self.writer() as writer:
            writer.submit(record, picture or frame())
