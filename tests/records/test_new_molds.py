from dataclasses import replace

from linesvc.config.evidence import EvidenceConfig
from linesvc.domain import faults
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceMode
from linesvc.records import new_molds
from linesvc.records.evidence import EvidenceWriter
from linesvc.records.evidence_files import find_frame
from tests.quality.samples import Site, frame, record
from tests.samples import CRACKED, SOUND
from tests.waiting import eventually


def tire(surface=SOUND, model="first", **changes):
    plain = record(**changes)
    findings = replace(plain.findings, surface=replace(surface, new_mold=True))
    return replace(plain, findings=findings, versions=replace(plain.versions, model=model))


def test_sound_frames_of_new_molds_are_shelved_until_the_engineer_is_told(tmp_path, monkeypatch):
    monkeypatch.setattr(new_molds, "ENOUGH", 3)
    monkeypatch.setattr(new_molds, "MOST_A_DAY", 4)
    heard = []

    def run(tires, warnings):
        """One life of the service. Returns each tire's shelf."""
        config = EvidenceConfig(passed_frame_every=1, min_free_gb=0)
        heard.clear()
        with EvidenceWriter(tmp_path, config, Recipe(), id, heard.append) as writer:
            for each in tires:
                writer.submit(each, frame())
                eventually(lambda each=each: find_frame(tmp_path, each))
            eventually(lambda: heard and [error.fault for error in heard[-1]] == warnings)
        return [find_frame(tmp_path, each).parts[-3] for each in tires]

    unfit = [tire(verdict="REJECT"), tire(CRACKED), record()]
    assert run([*unfit, tire(), tire()], []) == ["reject", "suspect", "pass", *["new-mold"] * 2]
    assert run([tire()], [faults.NEW_MOLD_FRAMES]) == ["new-mold"]
    assert str(tmp_path / "evidence/frames/new-mold") in heard[-1][0].detail
    assert run([tire(model="second"), tire(model="second")], []) == ["new-mold", "pass"]


def test_with_no_model_in_shadow_passed_tires_are_gathered_but_samples_stay(tmp_path):
    site = Site(tmp_path, "evidence.passed_frame_every = 3")
    tires = [record(verdict=v, surface_mode=SurfaceMode.SHADOW) for v in ["PASS"] * 4 + ["REJECT"]]
    with site.writer() as writer:
        for each in tires:
            writer.submit(each, frame())
    shelves = [find_frame(site.data_dir, each).parts[-3] for each in tires]
    assert shelves == ["pass", "new-mold", "new-mold", "pass", "reject"]
