import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from linesvc.config.evidence import EvidenceConfig
from linesvc.records import retention

BLOCK = bytes(4096)
NOW = datetime(2030, 1, 20, 12, tzinfo=UTC)


def opened(root, blocks=1000, now=NOW, **limits):
    limits = {"max_size_gb": (blocks + 0.5) * len(BLOCK) / 1e9, "min_free_gb": 0} | limits
    archive = retention.Archive(root, EvidenceConfig(**limits))
    archive.sweep(now)
    return archive


def put(archive, root, shelf, day, hour=12):
    suffix = "zip" if shelf == "tires" else "png"
    archive.put(root / shelf / f"2030-01-{day:02}" / f"{hour:02}0000000-id.{suffix}", BLOCK)


def kept(root):
    files = root.rglob("*-id.*")
    return sorted(f"{file.parts[-3]} {int(file.parent.name[-2:])}" for file in files)


def test_the_shelf_that_is_furthest_over_its_share_gives_way(tmp_path):
    archive = opened(tmp_path, blocks=4)
    for shelf, day in [("tires", 1), ("frames/reject", 2), ("frames/pass", 3), ("tires", 4)]:
        put(archive, tmp_path, shelf, day)
    put(archive, tmp_path, "tires", 5)
    assert kept(tmp_path) == ["reject 2", "tires 1", "tires 4", "tires 5"]
    put(archive, tmp_path, "frames/reject", 6)
    assert kept(tmp_path) == ["reject 2", "reject 6", "tires 4", "tires 5"]


@pytest.mark.parametrize("flood", ["tires", "frames/uninspected", "frames/pass"])
def test_no_flood_of_other_pictures_pushes_out_the_frames_of_rejects(tmp_path, flood):
    archive = opened(tmp_path, blocks=40)
    for day in range(1, 13):
        put(archive, tmp_path, "frames/reject", day)
        for hour in range(12):
            put(archive, tmp_path, flood, day, hour)
    assert len(kept(tmp_path)) == 40
    assert {f"reject {day}" for day in range(1, 13)} < set(kept(tmp_path))


def test_a_picture_that_can_never_fit_costs_no_other(tmp_path):
    put(archive := opened(tmp_path, blocks=2), tmp_path, "tires", 1)
    with pytest.raises(OSError, match="no room"):
        archive.put(tmp_path / "frames/reject/2030-01-02/120000000-id.png", 3 * BLOCK)
    assert kept(tmp_path) == ["tires 1"]


def test_pictures_leave_the_reserve_to_the_records(tmp_path, monkeypatch):
    room = SimpleNamespace(blocks=3.5)

    def disk_usage(_):
        return SimpleNamespace(free=1e9 + (room.blocks - len(kept(tmp_path))) * len(BLOCK))

    monkeypatch.setattr(shutil, "disk_usage", disk_usage)
    archive = opened(tmp_path, blocks=10, min_free_gb=1)
    for day in range(1, 6):
        put(archive, tmp_path, "tires", day)
    assert kept(tmp_path) == ["tires 3", "tires 4", "tires 5"]
    room.blocks = 0
    with pytest.raises(OSError, match="no room for pictures"):
        put(archive, tmp_path, "tires", 6)
    assert kept(tmp_path) == []


def test_old_pictures_expire_and_other_files_stay(tmp_path):
    archive = opened(tmp_path, max_age_days=10)
    for day, hour in [(9, 12), (10, 11), (10, 13), (11, 1)]:
        put(archive, tmp_path, "tires", day, hour)
    notes = tmp_path / "tires" / "2030-01-09" / "complaint.zip"
    notes.write_text("mine")
    for _ in range(4):
        archive.sweep(NOW)
    assert kept(tmp_path) == ["tires 10", "tires 11"]
    assert notes.exists()


def test_a_clock_set_years_ahead_does_not_empty_the_archive(tmp_path):
    archive = opened(tmp_path)
    for day in range(1, 10):
        put(archive, tmp_path, "tires", day)
    opened(tmp_path, now=NOW.replace(year=2099))
    assert len(kept(tmp_path)) == 8


def test_a_restart_lists_only_the_folders_that_changed(tmp_path, monkeypatch):
    archive = opened(tmp_path)
    for day in range(1, 6):
        put(archive, tmp_path, "tires", day)
    archive.sweep(NOW)
    put(archive, tmp_path, "tires", 6)
    listed, files = [], retention._files
    monkeypatch.setattr(retention, "_files", lambda path: listed.append(path.name) or files(path))
    archive = opened(tmp_path, blocks=6)
    assert listed == ["2030-01-06"]
    put(archive, tmp_path, "tires", 7)
    assert kept(tmp_path) == [f"tires {day}" for day in range(2, 8)]


def test_a_spoiled_ledger_and_files_moved_away_cost_no_picture(tmp_path):
    archive = opened(tmp_path, blocks=3)
    for shelf, day in [("tires", 1), ("frames/pass", 2), ("frames/pass", 3)]:
        put(archive, tmp_path, shelf, day)
    (tmp_path / "sizes.json").write_text('{"tires')
    archive = opened(tmp_path, blocks=3)
    shutil.rmtree(tmp_path / "frames")
    put(archive, tmp_path, "tires", 4)
    assert kept(tmp_path) == ["tires 1", "tires 4"]
