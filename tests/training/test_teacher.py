from types import SimpleNamespace

import numpy as np

from linesvc.training.examples import Teacher


def tire_with_film(steps):
    residual = np.zeros((96, 512), np.float32)
    residual[30:70, 100:160] = steps
    return SimpleNamespace(layers=[SimpleNamespace(residual=residual)])


def test_heavy_film_is_taught_as_harmless_only_where_good_tires_show_film():
    teacher = Teacher(8)

    def heavy_films(*shown):
        (decals,) = teacher.for_mold([*map(tire_with_film, shown)]).blemishes
        return sum(np.count_nonzero(each.steps > 20) > 2000 for each in decals)

    assert heavy_films(4, 5) == 0
    assert heavy_films(4, 25) > 20
