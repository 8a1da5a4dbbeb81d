import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from linesvc.domain import faults
from linesvc.domain.decision import uninspected
from linesvc.domain.faults import FaultError
from linesvc.domain.status import Alarm
from linesvc.domain.surface import Surface
from linesvc.domain.values import Route, Versions
from linesvc.quality.golive import Rate
from linesvc.quality.totals import Spread
from linesvc.records.database import to_ms
from linesvc.records.versions import VersionStore
from tests.quality.samples import HOSTILE, NOON, Site, recent, record, with_surface, words


def report(site, *options):
    result = site.run("report", "--out", site.folder / "report.html", *options)
    assert result.exit_code == 0, result.output
    return (site.folder / "report.html").read_text("utf-8")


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
    assert re.search(
        r"CAM-01 .* 5 min .* PLC-01 .* 5 min .* Warnings .* QLT-03 .* 50 min", words(page)
    )
    assert "red circle 10 marks, median 98.0" in words(page)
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


def run(site, from_s, to_s, stopped):
    times = (to_ms(NOON + timedelta(seconds=at_s)) for at_s in (from_s, to_s))
    site.sql("INSERT INTO runs VALUES (?, ?, ?)", *times, stopped)


def first_hour(site):
    return words(report(site, "--last", "1h", "--to", (NOON + timedelta(hours=1)).isoformat()))


@pytest.mark.parametrize("cleared_s", [114, 174, None])
def test_a_stop_and_a_crash_are_downtime_of_their_own(tmp_path, cleared_s):
    site = Site(tmp_path)
    run(site, 0, 114, stopped=True)
    run(site, 174, 1000, stopped=False)
    run(site, 1030, 9000, stopped=True)
    camera = alarm(faults.CAMERA_LINK_DOWN, 100, cleared_s or 0)
    site.save(camera if cleared_s else replace(camera, cleared_at=None))
    page = first_hour(site)
    assert "1 min 44 s downtime" in page
    assert re.search("was stopped 1 1 min .* crashed.* 1 30 s .* CAM-01 [a-zA-Z ]* 1 14 s", page)


@pytest.mark.parametrize(("silent_s", "downtime"), [(4, "0 s"), (7200, "2 h")])
def test_a_service_that_has_fallen_silent_is_down_until_now(tmp_path, silent_s, downtime):
    site, now_s = Site(tmp_path), (datetime.now(UTC) - NOON).total_seconds()
    site.save(record())
    run(site, 0, now_s - silent_s, stopped=False)
    assert f"{downtime} downtime" in words(report(site))


def test_a_fault_of_one_tire_costs_one_tire(tmp_path):
    site, unread = Site(tmp_path), uninspected([FaultError(faults.BELT_NO_BARCODE)])
    site.save(record("", "UNINSPECTED", judgment=unread), alarm(faults.BELT_NO_BARCODE, 0, 900))
    site.save(replace(alarm(faults.BELT_GAP, 5, 9), detail="18 tires, numbers 11 to 28"))
    page = first_hour(site)
    assert "0 s downtime" in page
    assert re.search(r"single tires .* BLT-01 A barcode could not be read 1 \W 1 ", page)
    assert "BLT-08 18 tires, numbers 11 to 28" in page


def test_a_fault_after_the_last_tire_counts_without_a_period(tmp_path):
    site = Site(tmp_path)
    site.save(record(), alarm(faults.CAMERA_LINK_DOWN, 60, 660))
    assert "10 min downtime" in words(report(site))


def test_a_period_that_is_not_over_ends_now_and_says_so(tmp_path):
    site, now = Site(tmp_path), datetime.now(UTC)
    site.save(recent(ago_s=1))
    hours = [(now + timedelta(hours=n)).isoformat() for n in (-4, 4)]
    page = report(site, "--from", hours[0], "--to", hours[1])
    assert "Figures and charts end now" in page
    left, width = re.search(r'PASS stacked" x="(.*?)%".* width="(.*?)%"', page).groups()
    assert float(left) + float(width) > 99.5


@pytest.mark.parametrize("period", [(), ("--last", "1h"), ("--from", "2020-01-01")])
def test_a_clock_that_was_years_ahead_stretches_no_period(tmp_path, period):
    site, ahead = Site(tmp_path), recent(ago_s=-3e8)
    site.save(ahead, Alarm(faults.PLC_STOPPED, "", ahead.created_at), recent(ago_s=1))
    page = words(report(site, *period))
    assert " 1 tires " in page
    assert "0 s downtime" in page
    assert str(ahead.created_at.year) not in page
    assert ("dated in the future, and left out: 1" in page) == (not period)


def test_the_last_shift_is_reported_by_name(tmp_path):
    now = datetime.now(UTC).astimezone()
    starts = {"blue": now - timedelta(hours=3), "gold": now - timedelta(hours=1)}
    site = Site(tmp_path, "".join(f'station.shifts.{n} = "{t:%H:%M}"\n' for n, t in starts.items()))
    site.save(*(recent(ago_s=hours * 3600) for hours in (4, 2.5, 1.5, 0.5)))
    assert re.search(
        "Shift report: linesvc blue, .* 2 tires", words(report(site, "--shift", "last"))
    )
    assert site.run("report", "--out", "r.html", "--shift", "last", "--last", "1h").exit_code == 2


def test_a_reject_that_was_not_sorted_out_is_named(tmp_path):
    site = Site(tmp_path)
    site.save(record("A", route=Route.BYPASSED), record("B", "REJECT", route=Route.BYPASSED))
    assert "did not go to the reject lane: 1. B " in words(report(site))


@pytest.mark.parametrize("option", ["--max-misses", "--max-false-rejects", "--last"])
@pytest.mark.parametrize("value", ["nan", "inf", "-1", "0", "1e300", "1e300h"])
def test_an_absurd_number_is_refused(tmp_path, option, value):
    result = Site(tmp_path).run("report", "--out", tmp_path / "r.html", option, value)
    assert result.exit_code == 2
    assert option in result.stderr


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


@pytest.mark.parametrize(
    ("passed", "rejected", "sentence"),
    [
        (40, 45, "Not proven: only 40 of 300 passed tires and 45 of 45 rejected ones were judged"),
        (300, 20, "Not proven: only 300 of 300 passed tires and 20 of 45"),
        (299, 45, "Both targets are proven"),
    ],
)
def test_a_target_is_proven_only_if_the_tires_left_out_cannot_spoil_it(
    tmp_path, passed, rejected, sentence
):
    site = Site(tmp_path)
    site.save(
        *(record(f"P{n}") for n in range(300)), *(record(f"R{n}", "REJECT") for n in range(45))
    )
    rows = [*(f"P{n},ok" for n in range(passed)), *(f"R{n},bad" for n in range(rejected))]
    targets = "--max-misses", 14, "--max-false-rejects", 8
    assert sentence in words(report(site, *judgments(site, *rows), *targets))


def test_limits_are_those_that_judged_the_tires_and_not_an_edit_since(tmp_path):
    site = Site(tmp_path, "challenge.tires.77.verdict = 'PASS'\n")
    change = VersionStore(site.data_dir).record(site.settings.criteria(None), {}, "QE", "why")
    site.save(record(versions=Versions("1", change.recipe, None, change.version)))
    before = first_hour(site)
    site.config.write_text("recipe.marks.circle_above = 60")
    assert "in version 1, which judged" in before and "77 PASS" in before
    then, now = (
        text.partition("tires")[2].rpartition("Made ")[0] for text in (before, first_hour(site))
    )
    assert then and now == then


def test_a_shift_under_the_bypass_key_is_no_downtime(tmp_path):
    site = Site(tmp_path)
    site.save(record(), alarm(faults.PLC_BYPASS, 0, 3600), alarm(faults.CAMERA_LINK_DOWN, 0, 60))
    page = first_hour(site)
    assert "1 min downtime" in page
    assert re.search("Under a key, and no downtime .* PLC-08 The bypass key is on 1 1 h", page)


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


def test_kappa_is_undefined_when_nobody_ever_says_bad(tmp_path):
    site = Site(tmp_path)
    site.save(record())
    assert "undefined Cohen" in words(report(site, *judgments(site, "007,ok")))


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
    spread = Spread(1)
    for value in range(1, 201):
        spread.add(value)
    assert [spread.percentile(percent) for percent in (50, 99, 100)] == [100, 198, 200]


@pytest.mark.parametrize("cause", ["PLC-01 The PLC does not answer", "The service was stopped"])
def test_missed_tires_count_for_their_outage_and_are_charted_within_it(tmp_path, cause):
    site, missed = Site(tmp_path), uninspected([FaultError(faults.BELT_MISSED)])
    if "PLC" in cause:
        site.save(alarm(faults.PLC_LINK_DOWN, 600, 3000))
    else:
        run(site, 0, 600, stopped=True)
        run(site, 3000, 9000, stopped=True)
    site.save(*(record(str(n), "UNINSPECTED", 3001, judgment=missed) for n in range(32)))
    site.save(record("lone", "UNINSPECTED", 100, judgment=missed))
    site.save(alarm(faults.BELT_MISSED, 3001, 3005))
    site.save(replace(alarm(faults.BELT_GAP, 3002, 3005), detail="32 tires, numbers 1 to 32"))
    page = report(site, "--last", "1h", "--to", (NOON + timedelta(hours=1)).isoformat())
    assert f"{cause} 1 40 min 64 " in words(page)
    assert re.search(r"BLT-06 [a-zA-Z ]* 1 \W 1 ", words(page))
    # The PLC remembered the later half of the tires: those from minute 30 to minute 50.
    bars = re.findall(r'UNINSPECTED stacked" x="(.*?)%"', page)
    assert [round(float(x) * 0.6) for x in bars] == [0, 30, 40]


@pytest.mark.parametrize("twice", [("--config", "other.toml"), ("--last", "1h", "--last=2h")])
def test_an_option_that_is_given_twice_is_refused(tmp_path, twice):
    result = Site(tmp_path).run("report", "--out", tmp_path / "r.html", *twice)
    assert (result.exit_code, f"{twice[0]} is given more than once" in result.stderr) == (2, True)


@pytest.mark.parametrize("shape_seen", [False, True])
def test_go_live_report_and_trace_say_whether_blisters_are_covered(tmp_path, shape_seen):
    site, surface = Site(tmp_path), Surface(0, 1, 1, (), shape_seen=shape_seen)
    site.save(with_surface(record("T1"), surface))
    assert ("Blisters are not covered" in report(site, *judgments(site, "T1,PASS"))) != shape_seen
    assert ("shape seen" if shape_seen else "blisters not covered") in site.run(
        "trace", "T1"
    ).stdout
