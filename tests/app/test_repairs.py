"""`accept`, on a rendered tire with a mark too many."""

from dataclasses import replace

import numpy as np
import pytest

from drivers.plant_messages import result_of
from linesvc.app.backup import back_up, restore
from linesvc.app.repairs import with_acceptances
from linesvc.domain.criteria import InForce
from linesvc.domain.decision import judge
from linesvc.domain.frame import Frame
from linesvc.domain.recipe import Recipe
from linesvc.domain.values import Reason, Verdict
from linesvc.files.account import os_user
from linesvc.records.acceptances import Acceptances, acceptances_path
from linesvc.records.versions import VersionStore
from linesvc.vision.inspector import Inspector
from sim.defects import expectation_of
from sim.render.picture import render
from sim.render.presets import line_scene
from tests.quality.samples import Site, record

SIGNED = ("--by", "Zoë", "--reason", "repair 17")


@pytest.fixture(scope="module")
def passes():
    """What the MES expects, and the findings of two passes between which the tire was turned."""
    scene = next(each for each in map(line_scene, range(99)) if len(each.marks) == 2)
    rgb, inspector = render(scene)[0].rgb(), Inspector(Recipe(), None)
    frames = (Frame(np.ascontiguousarray(np.rot90(rgb, turns))) for turns in (0, 1))
    return expectation_of(replace(scene, marks=scene.marks[:1])), *map(inspector.inspect, frames)


class Line(Site):
    def __init__(self, folder, expectation):
        super().__init__(folder, "surface.mode = 'off'")
        criteria = self.settings.criteria(None)
        VersionStore(self.data_dir).record(criteria, {}, None, "the first")
        self._versions = InForce.numbered(criteria, 1).versions
        self._look_up = with_acceptances(lambda _: expectation, Acceptances(self.data_dir))

    def send(self, barcode, findings):
        expectation = self._look_up(barcode)
        judgment = judge(findings, expectation, self.settings.recipe, self.settings.surface)
        seen = {"expectation": expectation, "findings": findings, "versions": self._versions}
        self.save(tire := record(barcode, judgment=judgment, **seen))
        return tire


def test_an_accepted_tire_passes_and_its_record_says_who_accepted_what(tmp_path, passes):
    expectation, first, turned = passes
    line = Line(tmp_path, expectation)
    rejected = line.send("007", first)
    assert rejected.judgment.reasons == (Reason.MARK_EXTRA,)
    assert line.run("accept", "007").exit_code == 2
    assert line.run("accept", "007", *SIGNED).exit_code == 0

    assert line.send("008", turned).judgment.verdict is Verdict.REJECT
    passed = line.send("007", turned)
    assert passed.judgment.verdict is Verdict.PASS
    assert passed.judgment.summary.endswith(f"accepted by Zoë: {rejected.judgment.summary}")
    reported = result_of(passed)["accepted"]
    assert (reported["by"], reported["user"]) == ("Zoë", os_user())
    assert (reported["reason"], reported["resultId"]) == ("repair 17", rejected.result_id)
    assert line.json("trace", "007")[-1]["expectation"]["accepted"]["by"] == "Zoë"
    assert "not rejected" in line.run("accept", "007", *SIGNED).stderr

    back_up(line.config, tmp_path / "before.zip")
    assert line.run("accept", "007", "--withdraw", *SIGNED).exit_code == 0
    list(restore(tmp_path / "before.zip", line.config))
    assert line.send("007", turned).judgment.verdict is Verdict.REJECT
    assert [each["withdrawn"] for each in line.json("accept")] == [False, True]
    list(restore(tmp_path / "before.zip", tmp_path / "new" / "linesvc.toml"))
    assert Acceptances(tmp_path / "new" / "data").of("007") == passed.expectation.accepted


def test_a_refusal_says_why_and_stores_nothing(tmp_path, passes):
    expectation, first, _ = passes
    line = Line(tmp_path, expectation)
    line.send("007", replace(first, marks=()))
    for arguments, words in (
        (["007"], "missing; only an extra mark or a surface defect"),
        (["009"], "has judged no tire"),
        (["007", "--withdraw"], "nothing is accepted"),
    ):
        result = line.run("accept", *arguments, *SIGNED)
        assert (result.exit_code, words in result.stderr) == (1, True)
    assert not acceptances_path(line.data_dir).exists()


def test_a_line_that_a_power_cut_left_unfinished_costs_no_other(tmp_path, passes):
    expectation, first, turned = passes
    line = Line(tmp_path, expectation)
    acceptances_path(line.data_dir).write_bytes(b'{"time": "2026-')
    line.send("007", first)
    assert line.run("accept", "007", *SIGNED).exit_code == 0
    assert line.send("007", turned).judgment.verdict is Verdict.PASS


def test_the_user_is_the_systems_and_names_who_called_sudo(monkeypatch):
    monkeypatch.delenv("SUDO_USER", raising=False)
    own = os_user()
    monkeypatch.setenv("USER", "somebody else")
    monkeypatch.setenv("SUDO_USER", "ann")
    assert os_user() == f"{own}, by sudo from ann"
