import numpy as np

from drivers.camera.folder import FolderCamera
from linesvc.domain import faults
from linesvc.domain.clock import now_s
from linesvc.domain.frame import Frame
from linesvc.files.pictures import write_frame
from tests.drivers.camera.rig import raises


def shoot(camera):
    return camera.capture(now_s(), now_s() + 1)[0]


def test_it_loops_flags_every_frame_and_never_repeats_the_bytes(tmp_path):
    for level in (40, 90):
        write_frame(tmp_path / f"{level}.png", Frame(np.full((8, 8, 3), level, np.uint8)))
    camera = FolderCamera(tmp_path)
    camera.open()
    frames = [shoot(camera) for _ in range(6)]
    for frame, level in zip(frames, [40, 90] * 3, strict=True):
        assert np.abs(frame.pixels.astype(int) - level).max() <= 1
        assert frame.simulated
    assert len({frame.pixels.tobytes() for frame in frames}) == 6


def test_a_damaged_picture_costs_one_tire(tmp_path):
    (tmp_path / "a.png").write_text("damaged")
    write_frame(tmp_path / "b.png", Frame(np.zeros((8, 8), np.uint8), "BayerRG8"))
    camera = FolderCamera(tmp_path)
    camera.open()
    with raises(faults.CAMERA_NO_FRAME, r"a\.png"):
        shoot(camera)
    assert shoot(camera).pixel_format == "BayerRG8"


def test_an_empty_or_missing_folder_is_named(tmp_path):
    with raises(faults.CAMERA_SETUP, "holds no pictures"):
        FolderCamera(tmp_path).open()
    with raises(faults.CAMERA_SETUP, "not a folder"):
        FolderCamera(tmp_path / "gone").open()


def test_it_plays_a_burst_only_to_a_station_with_as_many_lights(tmp_path):
    first, *later = (np.full((8, 8, 3), level, np.uint8) for level in (40, 60, 80))
    write_frame(tmp_path / "a.tif", Frame(first, later=tuple(later)))
    camera, flashes = FolderCamera(tmp_path, lights=3), []
    camera.open()
    frames = [camera.capture(now_s(), now_s() + 1, flashes.append)[0] for _ in range(2)]
    assert flashes == [0, 1, 2] * 2
    assert len({shot.pixels.tobytes() for frame in frames for shot in frame.shots}) == 6
    camera = FolderCamera(tmp_path)
    camera.open()
    with raises(faults.CAMERA_NO_FRAME, "under 3 lights, and strobe.lights is 1"):
        shoot(camera)
