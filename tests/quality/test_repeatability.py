from dataclasses import replace

import pytest
from pytest import approx

from linesvc.domain.surface import Surface
from linesvc.domain.values import Versions
from linesvc.records.evidence_pictures import encode_frame
from sim.render.picture import render
from sim.render.presets import line_scene
from tests.quality.samples import NOON, Site, mark, record, with_surface

SINCE_NOON = ("--from", NOON.isoformat())


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


def passes(barcode, *grades):
    return [
        record(barcode, "PASS" if each > 90 else "REJECT", marks=(mark(each),)) for each in grades
    ]


def run(site, *arguments):
    (result,) = site.json("repeatability", *arguments)
    return result, {grade["name"]: grade for grade in result["grades"]}


def test_a_study_from_records_by_hand(site):
    site.save(*passes("A", 97.9, 98, 98.1), *passes("B", 95.8, 96, 96.2))
    site.save(*passes("C", 69.9, 70, 70.1), *passes("D\x1b", 90.1, 90.3, 89.9), *passes("E", 99))
    site.save(record("A", "UNINSPECTED"), record("A", "REJECT", at_s=-5))
    site.save(record("", "UNINSPECTED"), record("", "UNINSPECTED"))
    result, grades = run(site, *SINCE_NOON)
    grade = grades["red circle completeness"]
    assert grade["sigma"] ** 2 == approx((0.02 + 0.08 + 0.02 + 0.08) / 8)
    assert (grade["tolerance"], grade["widest_range"]) == approx((10, 0.4))
    assert (grade["share_of_tolerance"], grade["rating"]) == (approx(0.0949, 1e-3), "acceptable")
    assert (result["tires"], result["passes"], result["agreement"]) == (4, 12, 0.75)
    assert result["agreement_limits"] == approx([0.1941, 0.9937], abs=1e-4)
    assert result["kappa"] == approx(0.625)
    assert grades["tire diameter"]["part_sigma"] is None
    assert result["disagreeing"] == {"D\x1b": ["PASS", "PASS", "REJECT"]}
    assert "Uninspected passes left out: 1." in result["notes"]
    said = " ".join(site.run("repeatability", *SINCE_NOON).stdout.split())
    assert "0.158 0.400 10.00 9.5% 114 acceptable" in said
    assert r"D\x1b: PASS, PASS, REJECT" in said

    result, _ = run(site, "B", "B", "E")
    assert (result["tires"], result["passes"], result["kappa"]) == (1, 3, None)
    assert "Left out, with fewer than two inspections: E." in result["notes"]


def test_a_turned_tire_keeps_its_angle_and_a_lost_mark_is_named(site):
    def turned(red_deg, yellow_deg):
        red, yellow = mark(), mark(color="yellow")
        marks = replace(red, bearing_deg=red_deg), replace(yellow, bearing_deg=yellow_deg)
        return record("A", marks=marks[:: 1 if red_deg < yellow_deg else -1])

    site.save(turned(10, 99), turned(350, 80), turned(200, 291))
    site.save(record("A", "REJECT", versions=Versions("1.0", "other", None), simulated=True))
    result, grades = run(site, "A")
    angle = grades["angle between marks"]
    assert (angle["mean"], angle["sigma"], angle["share_of_tolerance"]) == approx((90, 1, 0.3))
    assert grades["yellow circle size"]["readings"] == 3
    for words in ("Not the same marks", "changed between passes", "Simulated", "spread of 0"):
        assert words in " ".join(result["notes"])


def test_a_tires_size_counts_in_percent_of_its_own(site):
    for share in (0.999, 1, 1.001):
        one = record("A")
        bore = replace(one.findings.tire.bore, semi_major_px=60 * share)
        tire = replace(one.findings.tire, bore=bore, diameter_mm=640 * share)
        site.save(replace(one, findings=replace(one.findings, tire=tire)))
    grades = run(site, "A")[1]
    assert grades["tire diameter"]["share_of_tolerance"] == approx(0.6 / 24)
    assert grades["tire bead ratio"]["share_of_tolerance"] == approx(0.6 / 4)


def test_the_surface_score_of_sound_tires_is_held_against_its_one_limit(site):
    for barcode, scores in (("sound", (-1.1, -1, -0.9)), ("cracked", (4, 8))):
        site.save(*(with_surface(record(barcode), Surface(each, 1, 1, ())) for each in scores))
    grade = run(site, *SINCE_NOON)[1]["surface score under limit"]
    assert (grade["parts"], grade["share_of_tolerance"]) == (1, approx(3 * 0.1 / 2))


def test_a_study_from_pictures(site):
    for seed in (1, 2):
        (folder := site.folder / "study" / f"tire {seed}").mkdir(parents=True)
        scene = line_scene(seed)
        for turn_deg in (0, 130):
            marks = tuple(replace(m, bearing_deg=m.bearing_deg + turn_deg) for m in scene.marks)
            frame, _ = render(replace(scene, marks=marks, seed=seed + turn_deg))
            (folder / f"{turn_deg}.png").write_bytes(encode_frame(frame, compress=False))
    result, grades = run(site, "--pictures", site.folder / "study")
    assert (result["tires"], result["passes"], result["agreement"]) == (2, 4, 1)
    assert result["simulated"] and 0 < grades["angle between marks"]["sigma"] < 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ((), 2, "give barcodes or a period"),
        (("A", "--pictures", "."), 2, "--pictures alone"),
        (("B",), 1, "no record of barcode 'B'"),
        (("A",), 1, "no tire was inspected twice"),
        (("--pictures", "nowhere"), 1, "not a folder"),
    ],
)
def test_what_is_no_study_is_refused(site, arguments, status, message):
    site.save(record("A"), record("A", "UNINSPECTED"))
    result = site.run("repeatability", *arguments)
    assert (result.exit_code, message in result.stderr) == (status, True)
