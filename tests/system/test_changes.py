"""Changes to a running station: on the virtual clock, and through the real commands."""

import math

from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Verdict
from sim.belt import SPEED_MM_S
from tests.benchmarks.changes import mixed
from tests.quality.samples import Commands
from tests.system.test_service import await_line, await_release, good_tires, station  # noqa: F401
from tests.system.virtual_line import VirtualLine
from tests.waiting import eventually


def test_a_hundred_changes_at_five_tires_a_second_cost_no_tire(monkeypatch):
    """The audit holds each record against the version that it names and the one that vision got."""
    line = VirtualLine(monkeypatch).start()
    line.world.belt._spacing_mm, line.world.belt.to_feed = SPEED_MM_S / 5, math.inf
    for number in range(100):
        line.pause(line.world.rng.uniform(0.2, 0.4))
        tolerance = 0.005 if number % 2 else 0.02  # The sample's ratio is 1.5% off.
        line.apply(recipe=Recipe(bead_ratio_tolerance=tolerance))
    line.feed(2)
    assert len(line.stored) == len(line.audit.tires) > 140
    assert {each.judgment.verdict for each in line.stored} == {Verdict.PASS, Verdict.REJECT}
    assert len({each.versions.criteria for each in line.stored}) > 95


def test_a_change_is_tried_applied_recorded_and_undone(station):  # noqa: F811
    with station() as demo:
        config = demo.folder.config
        site = Commands(config)
        original = config.read_text()

        def judged_by(version):
            judged = (r for r in demo.records() if r.judgment.verdict is not Verdict.UNINSPECTED)
            return [record for record in judged if record.versions.criteria == version]

        await_release(demo)
        config.write_text(original + "[recipe]\nmm_per_px = 0.4 0.5\n")
        assert site.run("apply", "--by", "Ann", "--reason", "slip").exit_code == 2

        edited = original.replace("reject_rate = 0.5", "reject_rate = 0.6")
        config.write_text(edited + "[recipe]\nmm_per_px = 0.5  # New lens.\n")
        (outcome,) = site.json("apply", "--by", "Ann", "--reason", "new lens")
        assert (outcome["version"], outcome["in_force"]) == (2, True)
        assert outcome["needs_restart"] == ["alarms"]
        assert {each["verdict"] for each in outcome["changed"]} == {"REJECT"}
        await_line(demo, "Version 2 by Ann (new lens). recipe.mm_per_px: 0.4 -> 0.5")
        rejected = eventually(lambda: judged_by(2))[0]
        assert rejected.judgment.verdict is Verdict.REJECT

        (outcome,) = site.json("apply", "--back", "--by", "Bo", "--reason", "no", "--tires", 0)
        assert outcome["replayed"] == 0
        assert "mm_per_px = 0.4  # New lens." in config.read_text()
        passed = eventually(lambda: judged_by(3))[0]
        assert passed.judgment.verdict is Verdict.PASS
        assert passed.versions.recipe == judged_by(1)[0].versions.recipe
        demo.feed(0)
        assert not demo.finish().broken_promises
        assert not mixed(demo.records(), demo.data_dir)

    changes = [(each["by"], each["reason"], each["keys"]) for each in site.json("changes")]
    assert changes[1:] == [
        ("Ann", "new lens", [{"key": "recipe.mm_per_px", "old": 0.4, "new": 0.5}]),
        ("Bo", "no", [{"key": "recipe.mm_per_px", "old": 0.5, "new": 0.4}]),
    ]
    assert site.json("trace", rejected.tire.barcode)[0]["recipe"]["mm_per_px"] == 0.5
    (totals,) = site.json("replay")
    assert totals["replayed"] and not totals["changed"]
