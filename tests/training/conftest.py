from types import SimpleNamespace

import numpy as np
import pytest

from linesvc.domain.frame import Frame
from linesvc.files.pictures import write_frame
from linesvc.training.model_file import load_model
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import Damage
from tests.training.samples import run, write_close_up, write_tires


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """One training, from a folder with everything in it that a plant's may have."""
    folder = tmp_path_factory.mktemp("frames")
    good = folder / "good"
    for mold, count in ((0, 12), (1, 12), (3, 12), (9, 2)):
        write_tires(good, range(100 * mold, 100 * mold + count), mold)
    write_tires(good, [900_001], 1, line_scene(0, 3).size, damage=Damage.GOUGE)  # A mix-up.
    write_tires(good, [900_002, 900_003], 3, damage=Damage.CORDS)
    write_tires(good / "odd", [61], 0, offset_mm=(300, 0))
    write_frame(good / "odd" / "empty.png", Frame(np.full((600, 800, 3), 120, np.uint8)))
    write_frame(good / "odd" / "copy.png", render(line_scene(0, 0))[0])
    write_tires(folder / "cracked", [60], 0, cracks=1)
    close_ups = tmp_path_factory.mktemp("close-ups")
    for seed in range(4):
        write_close_up(close_ups / ("bad" if seed % 2 else "ok") / f"{seed}.png", seed, seed % 2)
    path = tmp_path_factory.mktemp("model") / "line.model"
    result = run("train", "--good-frames", folder, "--close-ups", close_ups, "--out", path)
    assert result.exit_code == 0, result.stderr
    return SimpleNamespace(path=path, result=result, model=load_model(path))
