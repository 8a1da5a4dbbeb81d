from dataclasses import replace

import numpy as np

from linesvc.domain.recipe import Recipe
from linesvc.training.good_tires import keep
from linesvc.training.molds.clustering import group_by_mold, signature_of_tire
from sim.render.picture import render
from sim.render.presets import line_scene


def test_tires_that_look_alike_are_one_mold_only_if_their_outlines_are_alike(tmp_path):
    tire = keep("small", render(line_scene(1, 0))[0], Recipe(), tmp_path)

    def like_it(name, **changes):
        outline = replace(tire.facts.tire, **changes)
        return replace(tire, facts=tire.facts.model_copy(update={"name": name, "tire": outline}))

    bore = tire.facts.tire.bore
    twin = like_it("twin", mm_per_px=0.408)
    sister = like_it("next rim", bore=replace(bore, semi_major_px=bore.semi_major_px + 32))
    groups = group_by_mold([tire, sister, twin], np.array([signature_of_tire(tire)] * 3))
    assert [group.tires for group in groups] == [[tire, twin], [sister]]
