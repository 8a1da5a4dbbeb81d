import pytest

from linesvc.domain.product_code import misspelling
from linesvc.domain.recipe import Recipe

CODES = ("0017", "K 410", "12E3", "205.50", "Größe-1", "123456789012345678")
RECIPE = Recipe(products={code: {} for code in CODES})


@pytest.mark.parametrize(
    "code",
    [
        "17",
        "17.0",
        "000000000017",
        "'0017",
        "K\xa0410",
        "k410",
        "1.20E+04",
        "205,5",
        "123456789012345000",
        "GRÖSSE\u20131",
    ],
)
def test_a_respelled_code_is_named_with_the_recipes(code):
    assert ascii(code) in misspelling(code, RECIPE).detail


@pytest.mark.parametrize("code", [*RECIPE.products, "170", "K411", ""])
def test_any_other_code_is_left_alone(code):
    assert misspelling(code, RECIPE) is None
