import re
from datetime import UTC, datetime, timedelta

import pytest
from sklearn.metrics import cohen_kappa_score

from linesvc.domain import faults
from linesvc.domain.status import Alarm
from linesvc.quality.golive import Rate, kappa
from linesvc.quality.tally import Spread
from tests.quality.samples import HOSTILE, NOON, Site, record


def report(site, *options):
    result = site.run("report", "--out", site.folder / "report.html", *options)
    assert result.exit_code == 0, result.output
    return (site.folder / "report.html").read_text("utf-8")


def words(page):
    return " ".join(re.sub(r"<[^>]*>", " ", page).split())


def judgments(site, *rows):
    path = site.folder / "inspectors.csv"
    path.write_text("\n".join(["barcode,verdict,level", *rows]), "utf-8")
    return "--judgments", path


def alarm(fault, from_s, to_s):
    return Alarm(fault, "", NOON + timedelta(seconds=from_s), NOON + timedelta(seconds=to_s))


def test_a_shift_is_added_up_and_overlapping_faults_count_once(tmp_path):
    site, verdicts = Site(tmp_path), ["PASS"] * 9 + ["REJECT", "UNINSPECTED", "UNINSPECTED"]
    site.save(record(at_s=-5), *(record("1", v, 60 * n) for n, v in enumerate(verdicts)))
    site.save(
        alarm(faults.CAMERA_LINK_DOWN, -600, 300),
        alarm(faults.PLC_LINK_DOWN, 120, 420),
        alarm(faults.STAMP_WEARING, 0, 3000),
    )
    page = report(site, "--from", NOON.isoformat(), "--to", (NOON + timedelta(hours=8)).isoformat())
    assert "12 tires 90.00% yield 9 passed 1 rejected 2 uninspected 7 min downtime" in words(page)
    assert re.search(r"QLT-03 .* 50 min CAM-01 .* 5 min PLC-01 .* 5 min", words(page))
    assert "red solid circle 10 marks, median 98.0" in words(page)
    assert not re.search(r"https?:|src=|href=|<script", page)


@pytest.mark.parametrize(
    "period", [(), ("--last", "1h"), ("--to", "2001-01-01"), ("--from", "2999-01-01")]
)
def test_an_empty_period_says_so(tmp_path, period):
    assert "no records in this period" in report(Site(tmp_path), *period)


def test_a_fault_that_still_stands_counts_up_to_now(tmp_path):
    site = Site(tmp_path)
    site.save(record(), Alarm(faults.PLC_STOPPED, "", datetime.now(UTC) - timedelta(hours=3)))
    assert "3 h downtime" in words(report(site, "--last", "7d"))


def test_go_live_counts_each_kind_of_error_and_admits_a_small_sample(tmp_path):
    site, verdicts = Site(tmp_path), ["PASS"] * 60 + ["REJECT"] * 30 + ["UNINSPECTED"]
    site.save(*(record(f"00{n + 1}", verdict) for n, verdict in enumerate(verdicts)))
    rows = [f"00{n},{'ok,1' if 1 < n <= 62 else 'NOK,4.0'}" for n in range(1, 93)]
    rows[5] = "6,Pass.,"
    page = words(report(site, *judgments(site, *rows)))
    assert "Misses 1 of 29 bad tires 3.45% 0.09% to 17.76%" in page
    assert "False rejects 2 of 61 good tires" in page
    assert "0.924 Cohen&#39;s kappa" in page
    assert "the sample is too small to prove the target" in page
    assert "no record in this period: 0092" in page
    assert "could not inspect them: 0091" in page
    assert "were matched to: 006" in page


@pytest.mark.parametrize(
    ("simulated", "sentence"), [(False, "targets are proven"), (True, "prove nothing")]
)
def test_only_real_tires_prove_a_target(tmp_path, simulated, sentence):
    site, verdicts = Site(tmp_path), ["PASS", "REJECT"] * 299
    site.save(*(record(f"T{n}", v, simulated=simulated) for n, v in enumerate(verdicts)))
    rows = (f"T{n},{verdict}" for n, verdict in enumerate(verdicts))
    assert sentence in report(site, *judgments(site, *rows))


def test_a_tire_that_came_round_again_cannot_hide_a_miss_or_swell_the_sample(tmp_path):
    site = Site(tmp_path)
    site.save(record("A", "PASS"), record("A", "REJECT"), record("B", "REJECT"), record("B"))
    site.save(record("C"))
    page = words(report(site, *judgments(site, "A,bad", "B,bad", "B,good", "C,ok", "C,ok")))
    assert "Misses 1 of 3" in page
    assert "False rejects 0 of 2" in page


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["007,maybe"], "line 2: verdict 'maybe'"),
        (["007,ok,6"], "line 2: level '6'"),
        (["4.82E+11,ok"], "rounded a barcode"),
        (["007,ok", "007,bad"], "line 3: barcode '007' has another verdict on line 2"),
        (["008,ok"], "none of these barcodes"),
    ],
)
def test_doubtful_judgments_are_refused(tmp_path, rows, message):
    site = Site(tmp_path)
    site.save(record())
    result = site.run("report", "--out", tmp_path / "r.html", *judgments(site, *rows))
    assert result.exit_code == 1
    assert message in result.stderr


def test_outside_text_stays_text(tmp_path):
    site = Site(tmp_path, 'station.name = "<script>"')
    site.save(record(HOSTILE[0]))
    page = report(site, *judgments(site, f"{HOSTILE[0]},bad", "<script>,ok"))
    assert "&lt;img" in page
    assert not re.search("<img|<script", page)


def test_the_statistics_agree_with_references():
    assert Rate(0, 10, 0.01).tires_needed == 299  # The least n with 0.99 ** n under 0.05.
    assert [Rate(errors, 299, 0.01).outcome for errors in (0, 1, 10)] == (
        ["proven", "too small", "failed"]
    )
    first, second = [1, 1, 2, 3, 3, 3, 1], [1, 2, 2, 3, 1, 3, 1]
    assert kappa(list(zip(first, second, strict=True))) == pytest.approx(
        cohen_kappa_score(first, second)
    )
    assert kappa([(1, 1)]) is None
    spread = Spread(1)
    for value in range(1, 201):
        spread.add(value)
    assert [spread.percentile(percent) for percent in (50, 99, 100)] == [100, 198, 200]
