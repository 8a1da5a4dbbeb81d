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
        ({"products": {"A": {"stamps": {"hole_mm": 11}}}}, "products.A: .* hole_mm must be"),
        ({"products": {"A": {"inks": {"rose": (230, 50, 50)}}}}, "products.A: .* too alike"),
        ({"products": {"A": {"marks": {"circle_above": 5}}}}, "greater than or equal to 50"),
        ({"products": {"A": {"mm_per_px": 1}}}, "not permitted"),
        ({"products": {"A ": {}}}, "unpadded"),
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


def test_a_recipe_without_products_keeps_the_id_that_release_0_1_0_gave_it():
    assert Recipe().id == "054c802145c5"
    taught = {"mm_per_px": 0.55, "inks": {"green": [50, 180, 90]}, "marks": {"circle_above": 93}}
    assert Recipe(**taught, light={"background_level": 0.35}).id == "95b0a7c94e2c"


def test_a_product_overrides_what_it_names_and_inherits_the_rest():
    own = {
        "inks": {"red": (200, 30, 60), "blue": (40, 90, 230)},
        "stamps": {"hole_mm": 12},  # Too large for the default ring, but not for this line's.
        "marks": {"circle_above": 80},
        "angle_tolerance_deg": 3,
    }
    line = {"stamps": {"hollow_circle_mm": 20}, "marks": {"min_contrast": 0.6}}
    recipe = Recipe.model_validate({**line, "products": {"A": own}})
    assert recipe.for_product("A") == Recipe.model_validate(
        {
            "inks": Recipe().inks | own["inks"],
            "stamps": {"hollow_circle_mm": 20, "hole_mm": 12},
            "marks": {"min_contrast": 0.6, "circle_above": 80},
            "angle_tolerance_deg": 3,
        }
    )
    assert recipe.for_product("B") == Recipe.model_validate(line)
    assert recipe.id != recipe.for_product("B").id
    assert Recipe.model_validate_json(recipe.model_dump_json()) == recipe
