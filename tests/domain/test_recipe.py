import pytest
from pydantic import ValidationError

from linesvc.domain.recipe import Recipe


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"stamps": {"hole_mm": 11}}, "hole_mm must be between"),
        ({"stamps": {"square_mm": 0.01}}, "greater than or equal to 3"),
        ({"stamps": {"tolerance": 5}}, "less than or equal to 0.25"),
        ({"marks": {"circle_above": 0.9}}, "greater than or equal to 50"),
        ({"inks": {}}, "at least 1 item"),
        ({"inks": {"Red": (230, 45, 45)}}, "lower case"),
        ({"inks": {"unknown": (230, 45, 45)}}, "matches no ink"),
        ({"inks": {"red": (1, 0, 0)}}, "as dark as rubber"),
        ({"inks": {"red": (230, 45, 45), "dark red": (150, 30, 30)}}, "too alike"),
        ({"min_tire_mm": 800}, "must not exceed"),
        ({"mm_per_px": float("nan")}, "finite"),
        ({"camera_gamma": 0.45}, "greater than or equal to 1"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused(fields, complaint):
    with pytest.raises(ValidationError, match=complaint):
        Recipe.model_validate(fields)


def test_the_id_follows_the_values():
    assert Recipe().id == Recipe(mm_per_px=0.4).id
    assert Recipe().id != Recipe.model_validate({"marks": {"min_contrast": 0.5}}).id
