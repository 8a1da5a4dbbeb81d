import shutil
from dataclasses import replace

import pytest

from linesvc.app.demo_model import demo_model_path
from linesvc.config import load_settings
from linesvc.config.tables import SurfaceConfig
from linesvc.domain.decision import judge, uninspected
from linesvc.domain.faults import STROBE_LINK_DOWN, TOO_LATE, FaultError
from linesvc.domain.period import Period
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe, Shape
from linesvc.domain.surface import Surface, SurfaceMode
from linesvc.domain.values import Versions
from linesvc.quality.proposal import differences, propose
from linesvc.quality.replay import Replayer
from linesvc.records.evidence_files import bundle_path
from linesvc.records.history import open_history
from linesvc.vision.inspector import Inspector
from sim.defects import expectation_of
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import PlacedMark
from sim.render.stamp import Impression
from tests.quality.samples import Site, record, with_surface

SHADOW = SurfaceConfig(mode=SurfaceMode.SHADOW)


@pytest.fixture(scope="module")
def tires():
    """An intact mark, a passable one and a bad one, inspected as the station does it."""
    made = []
    for inked in (100, 92.5, 75):
        impression = Impression("red", Shape.SOLID_CIRCLE, inked=inked)
        marks = (PlacedMark(impression=impression, bearing_deg=40, across=0.5),)
        scene = replace(line_scene(3), marks=marks, clutter=frozenset())
        frame, expectation = render(scene)[0], expectation_of(scene)
        findings = Inspector(Recipe(), None).inspect(frame, expectation.size)
        judgment = judge(findings, expectation, Recipe(), SHADOW)
        fields = {"expectation": expectation, "findings": findings, "judgment": judgment}
        made.append((record(str(inked), surface_mode=SHADOW.mode, **fields), frame))
    assert [tire.judgment.verdict for tire, _ in made] == ["PASS", "PASS", "REJECT"]
    return made


def site_with(folder, tires, every=0):
    site = Site(folder, f'evidence.passed_frame_every = {every}\nsurface.mode = "shadow"')
    for tire, frame in tires:
        site.save(tire)
        site.photograph(tire, frame)
    return site


def proposal(site, text):
    (site.folder / "new.toml").write_text(text, "utf-8")
    return site.json("replay", "--with", site.folder / "new.toml")


def test_the_same_config_gives_the_same_verdicts_with_frames_or_without(tmp_path, tires):
    site = site_with(tmp_path, tires)
    (totals,) = site.json("replay")
    assert {"replayed": 3, "changed": 0, "frame": 1, "patches": 2}.items() <= totals.items()
    shutil.rmtree(site.data_dir / "evidence" / "frames")
    assert "Replayed 3 of 3 tires; 0 changed" in site.run("replay").stdout


@pytest.mark.parametrize("every", [0, 1])
def test_a_stricter_limit_lists_the_tire_that_it_would_reject(tmp_path, tires, every):
    *changes, totals = proposal(
        site_with(tmp_path, tires, every), "recipe.marks.circle_above = 94.9"
    )
    assert [(c["barcode"], c["was"], c["verdict"]) for c in changes] == [("92.5", "PASS", "REJECT")]
    assert totals["changed"] == 1


def test_patches_are_measured_again_at_a_proposed_scale(tmp_path, tires):
    change, _ = proposal(site_with(tmp_path, tires[:1]), "recipe.mm_per_px = 0.28")
    assert "mark_wrong_size" in change["reasons"]


def test_a_station_fault_is_not_judged_into_something_else(tmp_path, tires):
    tire, frame = tires[0]
    faulty = [
        (replace(tire, result_id=fault.code, judgment=uninspected([FaultError(fault)])), frame)
        for fault in (TOO_LATE, STROBE_LINK_DOWN)
    ]
    (totals,) = site_with(tmp_path, faulty).json("replay")
    assert (totals["replayed"], totals["station_fault"]) == (0, 2)


def test_missing_and_damaged_evidence_is_counted_apart(tmp_path, tires):
    site = site_with(tmp_path, tires[:2])
    bundle_path(site.data_dir, tires[0][0]).unlink()
    bundle_path(site.data_dir, tires[1][0]).write_bytes(b"")
    (totals,) = site.json("replay")
    assert (totals["replayed"], totals["no_evidence"], totals["damaged_evidence"]) == (0, 1, 1)


def test_a_score_from_another_model_is_declared_untested(tmp_path, tires):
    tire, frame = tires[0]
    findings = replace(tire.findings, surface=Surface(0.1, 1, 1, ()))
    older = replace(tire, findings=findings, versions=Versions("1.0", "abc", "older"))
    (totals,) = site_with(tmp_path, [(older, frame)]).json("replay")
    assert (totals["patches_surface_untested"], totals["changed"]) == (1, 0)


def test_a_higher_sensitivity_lists_the_tire_that_it_would_reject(tmp_path, tires):
    tire, frame = tires[0]
    site = site_with(tmp_path, [])
    for score in (0.2, 0.8):
        scored = with_surface(replace(tire, result_id=str(score)), Surface(score, 1, 1, ()))
        site.save(scored)
        site.photograph(scored, frame)
    settings = site.settings.model_copy(update={"surface": SurfaceConfig()})
    (tmp_path / "new.toml").write_text("surface.sensitivity = 0.7", "utf-8")
    proposed = propose(settings, tmp_path / "new.toml")
    assert differences(settings, proposed) == ["surface.sensitivity: 0.5 -> 0.7"]
    with open_history(site.data_dir) as history:
        replayer = Replayer(settings, proposed, None)
        results = [replayer.replay(each.record) for each in history.during(Period())]
    assert [result.judgment.reasons for result in results] == [(), ("surface_defect",)]


def test_a_proposal_that_is_no_model_is_refused(tmp_path):
    (tmp_path / "new.model").write_text("no model")
    result = site_with(tmp_path, []).run("replay", "--with", tmp_path / "new.model")
    assert result.exit_code == 2
    assert "new.model" in result.stderr


def test_an_earlier_releases_tire_keeps_its_verdict_or_is_counted_apart(tmp_path, tires):
    """Release 0.1.0 passed tires of which it saw far less than today's limit asks for."""
    tire, frame = tires[0]
    site = site_with(tmp_path, [])
    for coverage in (0.8, 1):
        old = replace(tire, result_id=str(coverage), surface_mode=SurfaceMode.ENFORCE)
        site.save(old := with_surface(old, Surface(0.1, 1, coverage, ())))
        site.photograph(old, frame)
    site.config.write_text(site.config.read_text().replace("shadow", "enforce"))
    (totals,) = site.json("replay")
    assert (totals["replayed"], totals["changed"], totals["not_replayable"]) == (1, 0, 1)
    settings = load_settings(site.config)
    stricter = settings.model_copy(update={"recipe": Recipe(mm_per_px=0.32)})
    with open_history(site.data_dir) as history:
        replayer = Replayer(settings, stricter, None)
        results = [replayer.replay(each.record) for each in history.during(Period())]
    assert [(each.basis, each.changed) for each in results] == [
        ("not_replayable", False),
        ("patches", True),
    ]


def test_a_dry_run_says_how_many_tires_a_new_model_really_saw(tmp_path, tires):
    site = site_with(tmp_path, tires)
    devices = """
        camera = { driver = "sim-direct", sim_port = 1 }
        strobe = { driver = "none" }
        plc = { host = "127.0.0.1", db = 1 }
        mes.fixed.marks = []"""
    model = f"\nsurface.model = '{demo_model_path(silent)}'"
    site.config.write_text(site.config.read_text() + model + devices)
    text = site.run("apply", "--dry-run").stdout
    assert "Tried on 1 of the latest 3 tires" in text and "2  marks only" in text
    assert site.json("apply", "--dry-run")[0]["replayed"] == 1
