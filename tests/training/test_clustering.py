from dataclasses import replace

from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.training.molds.clustering import group_by_mold
from linesvc.training.shelf import Shelf
from sim.render.picture import render
from sim.render.presets import line_scene


def test_tires_that_look_alike_are_one_mold_only_if_they_are_equally_large(tmp_path):
    tire = Shelf(tmp_path, Recipe()).add("small", render(line_scene(1, 0))[0])
    width_mm, length_mm = tire.size_mm
    twin = replace(tire, name="twin", size_mm=(width_mm * 1.02, length_mm * 1.02))
    sister = replace(tire, name="next rim", size_mm=(width_mm, length_mm + 80))
    groups = group_by_mold([tire, sister, twin], silent)
    assert [group.tires for group in groups] == [[tire, twin], [sister]]
