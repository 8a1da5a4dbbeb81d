"""A small seeded gate on accuracy. The benchmarks give the figures."""

from dataclasses import replace

import pytest

from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceState
from linesvc.training.parallel import in_parallel
from linesvc.vision.inspector import Inspector
from sim.render.clutter import Clutter
from sim.render.picture import render
from sim.render.presets import line_scene


@pytest.mark.parametrize(
    ("cracks", "state", "least"), [(0, SurfaceState.OK, 23), (1, SurfaceState.DEFECT, 22)]
)
def test_good_tires_pass_and_faint_cracks_do_not(trained, cracks, state, least):
    def is_right(seed):
        scene = line_scene(40_000 + seed, (0, 1, 3)[seed % 3])
        frame, truth = render(replace(scene, cracks=cracks, crack_depth=(0.3, 0.5)))
        found = Inspector(Recipe(), trained.model).inspect(frame)
        marks_right = [mark.qualified for mark in found.marks] == [True] * len(truth.marks)
        return found.surface.state is state and marks_right

    assert sum(in_parallel(is_right, range(24))) >= least


def test_release_film_is_no_defect(trained):
    def is_ok(seed):
        scene = line_scene(41_000 + seed, (0, 1, 3)[seed % 3])
        frame = render(replace(scene, clutter=scene.clutter | {Clutter.RELEASE_FILM}))[0]
        return Inspector(Recipe(), trained.model).inspect(frame).surface.state is SurfaceState.OK

    assert sum(in_parallel(is_ok, range(9))) >= 8
