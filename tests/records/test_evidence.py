import threading
import time
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import cv2
import numpy as np
import pytest

from linesvc.domain import faults
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import TireSize
from linesvc.domain.findings import Findings
from linesvc.domain.frame import Frame
from linesvc.domain.period import Period
from linesvc.domain.surface import Surface
from linesvc.files.pictures import pictures_in, read_frame
from linesvc.records import evidence
from linesvc.records.evidence_files import bundle_path, find_frame, read_bundle, sidewall_path
from linesvc.records.evidence_pictures import encode_frame, read_patch
from linesvc.records.retention import Archive
from linesvc.records.reviewed_frames import kept_frames, shelve
from linesvc.records.reviews import Condition
from linesvc.vision.marks import cut_patch
from tests.quality.samples import Site, frame, record
from tests.samples import LIGHT, TIRE
from tests.waiting import eventually


def test_patches_are_lossless_and_versions_travel_with_them(tmp_path):
    site, tire = Site(tmp_path), record()
    site.photograph(tire)
    bundle = read_bundle(site.data_dir, tire)
    patch, origin = cut_patch(frame().rgb(), tire.findings.marks[0], tire.findings.tire)
    assert np.array_equal(read_patch(bundle, 0), patch)
    assert bundle.manifest.origins == (origin,)
    assert bundle.manifest.versions == tire.versions
    assert bundle.pictures["overlay.jpg"].startswith(b"\xff\xd8")


@pytest.mark.parametrize("compress", [False, True])
@pytest.mark.parametrize("original", [frame(), Frame(frame().rgb())])
def test_a_whole_frame_reads_back_as_it_was(tmp_path, original, compress):
    (tmp_path / "frame.png").write_bytes(encode_frame(original, compress))
    again = read_frame(tmp_path / "frame.png")
    assert np.array_equal(again.pixels, original.pixels)
    assert (again.pixel_format, again.simulated) == (original.pixel_format, original.simulated)


def test_a_kept_frame_says_which_size_the_mes_gave(tmp_path):
    site, size = Site(tmp_path), TireSize(631.9, 406.4, 205)
    tire = record(verdict="REJECT", expectation=replace(record().expectation, size=size))
    site.photograph(tire)
    assert read_frame(find_frame(site.data_dir, tire)).stated_size == size


@pytest.mark.parametrize(("every", "kept"), [(0, 0), (1, 6), (3, 2)])
def test_frames_are_sorted_by_verdict_and_passed_ones_sampled(tmp_path, every, kept):
    site = Site(tmp_path, f"evidence.passed_frame_every = {every}")
    cracked = record(findings=replace(record().findings, surface=Surface(2, 1, 1, ())))
    others = [cracked, record(verdict="REJECT"), record(verdict="UNINSPECTED")]
    with site.writer() as writer:
        for tire in [record() for _ in range(6)] + others:
            writer.submit(tire, frame())
    shelves = [path.parts[-3] for path in pictures_in(site.data_dir / "evidence" / "frames")]
    assert shelves == ["pass"] * kept + ["reject", "suspect", "uninspected"]
    assert len(list(site.data_dir.rglob("*.zip"))) == 9


def test_no_name_comes_from_outside_text(tmp_path):
    site, tire = Site(tmp_path), record("../../BARCODE", result_id="../a/b:c")
    site.photograph(tire)
    (found,) = tmp_path.rglob("*.zip")
    assert found.parent.parent == site.data_dir / "evidence" / "tires"
    assert not list(tmp_path.rglob("*BARCODE*"))


def test_a_frame_is_found_after_its_verdict_was_amended(tmp_path):
    site, tire = Site(tmp_path), record(verdict="REJECT")
    site.photograph(tire)
    assert find_frame(site.data_dir, replace(tire, judgment=record(verdict="UNINSPECTED").judgment))


def test_a_damaged_bundle_is_named_and_a_missing_one_is_none(tmp_path):
    site, tire = Site(tmp_path), record()
    site.photograph(tire)
    path = bundle_path(site.data_dir, tire)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="damaged"):
        read_bundle(site.data_dir, tire)
    assert read_bundle(site.data_dir, record()) is None


def test_format_1_stays_readable_and_a_later_one_is_not_misread(tmp_path):
    tire = record(result_id="id", created_at=datetime(2026, 3, 14, 6, 7, 8, 9999, UTC))
    path = tmp_path / "evidence/tires/2026-03-14/060708009-id.zip"
    path.parent.mkdir(parents=True)
    manifest = """{"format": %d, "result_id": "id", "barcode": "007", "origins": [[3, 4]],
        "versions": {"software": "0.1.0", "recipe": "a", "model": null}, "recipe": {"gone": 1}}"""

    def write(version):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("manifest.json", manifest % version)
            archive.writestr("overlay.jpg", "")
            archive.writestr("mark-1.png", "")

    write(1)
    assert read_bundle(tmp_path, tire).manifest.origins == ((3, 4),)
    write(2)
    with pytest.raises(InputError, match="newer linesvc"):
        read_bundle(tmp_path, tire)


def test_a_stuck_disk_costs_frames_first_with_one_alarm_that_clears(tmp_path, monkeypatch):
    site, health, disk_moves, put = Site(tmp_path), [], threading.Event(), Archive.put
    monkeypatch.setattr(Archive, "put", lambda *args: disk_moves.wait() and put(*args))
    monkeypatch.setattr(evidence, "_FRAME_BYTES", 3 * frame().pixels.nbytes)
    monkeypatch.setattr(evidence, "_ALARM_STANDS_S", 0)
    tires = [record(verdict="REJECT") for _ in range(20)]
    with site.writer(health.append) as writer:
        for tire in tires:
            writer.submit(tire, frame())
        eventually(lambda: health and not writer._uncut)
        time.sleep(0.1)
        disk_moves.set()
        eventually(lambda: len(health) == 2)
    assert (health[0].fault, health[1]) == (faults.EVIDENCE_DROPPED, None)
    assert all(read_bundle(site.data_dir, tire) for tire in tires)
    assert 3 <= len(pictures_in(site.data_dir / "evidence" / "frames")) <= 5


def test_writing_resumes_when_the_folder_can_be_written_again(tmp_path):
    site, health, later = Site(tmp_path), [], record()
    (site.data_dir / "evidence").write_text("in the way")
    with site.writer(health.append) as writer:
        writer.submit(record(), frame())
        eventually(lambda: health)
        (site.data_dir / "evidence").unlink()
        writer.submit(later, frame())
    assert read_bundle(site.data_dir, later)
    assert not [each for each in threading.enumerate() if each.name.startswith("evidence")]


def test_a_passed_tires_sidewall_is_kept_unmirrored_and_shows_lines_two_pixels_apart(tmp_path):
    rgb = np.full((2048, 2448, 3), 40, np.uint8)
    for y in range(960, 1040, 4):  # At three o'clock, near the shoulder.
        rgb[y : y + 2, 1920:1970] = 15
    site, tire = Site(tmp_path), record(findings=Findings(LIGHT, TIRE))
    site.photograph(tire, Frame(rgb))
    strip = cv2.imread(str(sidewall_path(site.data_dir, tire)), cv2.IMREAD_GRAYSCALE)
    assert strip.shape == (290, 4964)
    dark = strip[45] < 52
    assert np.count_nonzero(dark[1:] & ~dark[:-1]) == 20
    assert np.flatnonzero(dark).mean() == pytest.approx(4964 / 4, abs=4)
    assert strip[150:].min() > 60


def test_sidewalls_count_toward_the_limit_and_can_be_switched_off(tmp_path):
    site, tires = (
        Site(tmp_path, "evidence.max_size_gb = 0.0005"),
        [record(at_s=n) for n in range(30)],
    )
    for tire in tires:
        site.photograph(tire)
    files = [path for path in (site.data_dir / "evidence").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 500_000
    assert [sidewall_path(site.data_dir, tires[n]).exists() for n in (0, -1)] == [False, True]
    site = Site(tmp_path, "evidence.sidewalls = false")
    site.photograph(tire := record())
    assert read_bundle(site.data_dir, tire) and not sidewall_path(site.data_dir, tire).exists()


def burst():
    first, *later = (100 + frame(seed).pixels // 64 for seed in range(4))
    return replace(frame(), pixels=first, later=tuple(later))


def test_a_kept_burst_has_all_its_shots_and_can_be_reviewed(tmp_path):
    site, tire = Site(tmp_path), record(verdict="REJECT")
    site.photograph(tire, burst())
    assert list(kept_frames(site.data_dir, Period())) == [tire.result_id]
    shelve(site.data_dir, tire, Condition.BAD_MARKS)
    path = find_frame(site.data_dir, tire)
    assert (path.parts[-4], path.suffix) == ("reviewed", ".tif")
    again = read_frame(path)
    assert np.array_equal([again.pixels, *again.later], [burst().pixels, *burst().later])
    assert again.pixel_format == "BayerRG8"


def test_bursts_count_toward_the_limit(tmp_path):
    site = Site(tmp_path, "evidence.max_size_gb = 0.002")
    tires = [record(verdict="REJECT", at_s=n) for n in range(10)]
    for tire in tires:
        site.photograph(tire, burst())
    files = [path for path in (site.data_dir / "evidence").rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 2_000_000
    assert [bool(find_frame(site.data_dir, tires[n])) for n in (0, -1)] == [False, True]
