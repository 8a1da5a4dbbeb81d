import numpy as np
import pytest

from linesvc.app.demo_model import demo_model_path
from linesvc.config.tables import SurfaceConfig
from linesvc.domain.decision import judge
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import Expectation
from linesvc.domain.frame import Frame
from linesvc.domain.progress import silent
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import SurfaceMode
from linesvc.domain.values import Reason
from linesvc.files.pictures import write_frame
from linesvc.training.model_file import load_model
from linesvc.vision.inspector import Inspector
from sim.defects import DEFECTS
from sim.pool import BACKGROUND_LEVEL, WEARING_COLOR, expose, folder_pool, render_pool


@pytest.fixture(scope="module")
def pool():
    return render_pool(1, 24)


def seen(tire, offset_mm=0.0, gain=1.0, wear_points=0.0, model=None):
    raw = expose(tire, offset_mm, gain, np.random.default_rng(0), wear_points)
    return Inspector(Recipe(), model).inspect(
        Frame(raw, "BayerRG8"), tire and tire.expectation.size
    )


def test_a_pool_has_every_defect_and_every_number_of_marks(pool):
    assert {tire.defect for tire in pool if not tire.good} == set(DEFECTS)
    assert {len(tire.expectation.marks) for tire in pool if tire.good} >= {1, 2}
    assert sum(tire.good for tire in pool) == 17


@pytest.mark.parametrize("molds_known", [True, False])
def test_each_tire_is_judged_for_exactly_its_own_defect(pool, molds_known):
    unchecked = SurfaceConfig(mode=SurfaceMode.OFF)
    for tire in pool:
        found = seen(tire, 25, model=load_model(demo_model_path(silent)) if molds_known else None)
        reasons = judge(found, tire.expectation, Recipe(), unchecked).reasons
        assert reasons == (() if tire.defect in ("", Reason.SURFACE_DEFECT) else (tire.defect,))


def test_the_background_is_steady_and_follows_the_light(pool):
    for tire, offset_mm in zip([None, *pool], (0, -90, -30, 0, 13, 47, 90), strict=False):
        level = seen(tire, offset_mm).light.background_level
        assert level == pytest.approx(BACKGROUND_LEVEL, rel=0.02)
    dim = seen(pool[0], gain=0.6).light.background_level
    assert dim == pytest.approx(0.6 * BACKGROUND_LEVEL, rel=0.02)


def test_no_two_exposures_are_alike_even_in_the_dark(pool):
    rng = np.random.default_rng(0)
    assert len({expose(pool[0], 0, 0, rng).tobytes() for _ in range(10)}) == 10


def test_an_offset_moves_the_tire_and_finally_takes_it_out_of_the_frame(pool):
    assert seen(pool[0], 40).tire.outer.x - seen(pool[0]).tire.outer.x == pytest.approx(
        100, abs=0.5
    )
    assert seen(pool[0], -330).tire.clipped
    assert seen(pool[0], 900).tire is None
    assert seen(pool[0], -5000).tire is None


def test_wear_takes_its_points_from_one_color_only(pool):
    colors = ({mark.color for mark in tire.expectation.marks} for tire in pool)
    tire = next(t for t, c in zip(pool, colors, strict=True) if t.good and c > {WEARING_COLOR})
    for fresh, worn in zip(seen(tire).marks, seen(tire, wear_points=12).marks, strict=True):
        lost = 12 if fresh.color == WEARING_COLOR else 0
        assert fresh.completeness - worn.completeness == pytest.approx(lost, abs=3)


def test_a_users_picture_keeps_its_scale_and_its_colors(pool, tmp_path):
    original = next(tire for tire in pool if tire.good and tire.expectation.marks)
    write_frame(tmp_path / "a.png", Frame(Frame(original.mosaic, "BayerRG8").rgb()[3:-2, 101:-100]))
    (played,) = folder_pool(tmp_path, original.expectation)
    before, after = seen(original), seen(played)
    assert after.tire.diameter_mm == pytest.approx(before.tire.diameter_mm, abs=1)
    assert [mark.color for mark in after.marks] == [mark.color for mark in before.marks]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="has 0 pictures"):
        folder_pool(tmp_path, Expectation("P", ()))
