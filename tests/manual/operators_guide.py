"""Writes the operator's guide as a page of the manual, in one language."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from linesvc.domain import faults, guide
from linesvc.domain.decision import judge
from linesvc.domain.recipe import Recipe
from linesvc.domain.status import Alarm
from linesvc.domain.surface import SurfacePolicy
from linesvc.station.log_lines import Layout, of_alarm, of_verdict
from tests.samples import EXPECTATION, GOOD, YELLOW_RING, mark, record

DOCS = Path(__file__).parents[2] / "docs"
_IN_ENGLISH_ONLY = """\
The log is on the service's console, and in `logs/operator-DATE-NN.log` in the data folder.
The [status page](status-page.md) has this guide under **Guide**."""


def page_of(language):
    return DOCS / ("" if language.code == "en" else language.code) / "operators.md"


def text_of(language):
    opening = _IN_ENGLISH_ONLY if language.code == "en" else language(guide.MACHINE_MADE)
    blocks = [
        "<!-- Made by: python -m tests.manual.catalogs -->",
        f"# {language(guide.TITLE)}",
        opening,
        f"```\n{_sample_log(language)}\n```",
    ]
    for chapter in guide.CHAPTERS:
        head, *body = (f"| {' | '.join(map(language, row))} |" for row in chapter.table)
        table = "\n".join([head, "| --- " * len(chapter.table[0]) + "|", *body])
        blocks += [f"## {language(chapter.title)}", *map(language, chapter.paragraphs), table]
    return "\n\n".join(blocks) + "\n"


def _sample_log(language):
    worn = replace(GOOD, marks=(GOOD.marks[0], mark(YELLOW_RING, 71, bearing_deg=90)))
    entries = []
    for number, findings in ((48213977, GOOD), (48213978, worn)):
        judgment = judge(findings, EXPECTATION, Recipe(), SurfacePolicy())
        tire = replace(record(number, judgment=judgment), simulated=False, latency_ms=412)
        entries.append(of_verdict(tire))
    start = datetime(2026, 1, 1, 14, 2, tzinfo=UTC)
    entries.append(of_alarm(Alarm(faults.CAMERA_NO_FRAME, "", start)))
    times = (start.replace(second=second) for second in (11, 14, 17))
    return "\n".join(map(Layout(language).lines, entries, times))
