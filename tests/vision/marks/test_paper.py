"""The numbers are those of "Research on Tire Marking Point Completeness Evaluation Based on
K-Means Clustering Image Segmentation": its worked weights, and the 30 marks of its Table 3."""

import math

import cv2
import numpy as np
import pytest

from linesvc.domain.recipe import Recipe, Shape
from linesvc.vision.marks.paper import cluster_weights, enclosing_outline, evaluate_by_kmeans
from linesvc.vision.marks.patch import Method, grade_patch
from linesvc.vision.marks.rating import rate
from sim.render.stamp import SHAPES, Impression, Wear
from tests.vision.marks.pictures import patch_of

RECIPE = Recipe()

# By level. Marks whose shape the paper does not state are rated as circles. One triangle is
# printed as 91.0 at level 1, which only rounding explains; it has its own test.
CIRCLES = {
    1: [97.0, 97.8, 99.0, 97.8, 95.7, 96.4, 96.7, 97.5],
    2: [93.8, 91.5, 93.6, 94.3, 92.9, 94.0, 90.5, 90.3],
    3: [89.8, 83.1, 89.7, 87.9],
    4: [73.6, 75.6, 78.6, 77.8],
    5: [61.7, 62.9],
}
POLYGONS = [(Shape.SQUARE, 92.8, 1), (Shape.SQUARE, 80.1, 3), (Shape.TRIANGLE, 93.1, 1)]


@pytest.mark.parametrize(
    ("brightness", "weights"),
    [
        ((0.9412, 0.6118, 0.2941, 0.1137), (1, 0.6019, 0.2180, 0)),
        ((0.9725, 0.7059, 0.3765, 0.1176), (1, 0.6882, 0.3028, 0)),
        ((0.9647, 0.6588, 0.3451, 0.1137), (1, 0.6405, 0.2719, 0)),
    ],
)
def test_published_weights(brightness, weights):
    assert cluster_weights(np.array(brightness)) == pytest.approx(weights, abs=1e-4)


def test_published_ratings():
    circles = [(Shape.SOLID_CIRCLE, each, level) for level in CIRCLES for each in CIRCLES[level]]
    assert len(circles + POLYGONS) == 29
    for shape, completeness, level in circles + POLYGONS:
        assert rate(completeness, RECIPE.qualified_above(shape)) == level


def test_the_unrounded_value_is_rated():
    limit = RECIPE.qualified_above(Shape.TRIANGLE)
    assert (rate(91.04, limit), rate(91.0, limit)) == (1, 2)


@pytest.mark.parametrize(
    ("shape", "limits"),
    [(Shape.HOLLOW_CIRCLE, (95, 90, 80, 65)), (Shape.SQUARE, (91, 86, 76, 61))],
)
def test_each_limit_must_be_exceeded(shape, limits):
    limit = RECIPE.qualified_above(shape)
    assert [rate(each + 0.01, limit) for each in limits] == [1, 2, 3, 4]
    assert [rate(each, limit) for each in limits] == [2, 3, 4, 5]
    assert rate(math.nan, limit) == 5


def test_completeness_is_the_mean_weight_inside_the_outline():
    """Four flat levels: of a 30 x 30 square, 100 pixels weigh 0.6 and 100 weigh 0.3."""
    patch = np.full((48, 48, 3), 20, np.uint8)
    patch[9:39, 9:39], patch[12:22, 12:22], patch[25:35, 25:35] = 220, 140, 80
    found = evaluate_by_kmeans(patch, Shape.SQUARE, 0.5)
    assert found.clusters.shape == (144, 144)
    assert found.completeness == pytest.approx(100 * (700 + 60 + 30) / 900, abs=1.5)


def region_within(corners):
    region = np.zeros((200, 200), np.uint8)
    return cv2.fillPoly(region, [np.array(corners)], 1) > 0


def test_the_square_encloses_a_turned_rectangle():
    region = region_within([(40, 60), (120, 120), (96, 152), (16, 92)])  # 100 by 40
    outline = enclosing_outline(region, Shape.SQUARE, 0.5)
    assert outline.size_px == pytest.approx(140 / math.sqrt(2), abs=0.7)  # Along its diagonal.


def test_the_triangle_stands_on_the_longest_side():
    region = region_within([(40, 150), (160, 150), (80, 110)])
    outline = enclosing_outline(region, Shape.TRIANGLE, 0.5)
    expected = (120, 100, 150 - 120 / math.sqrt(12))
    assert (outline.size_px, outline.x, outline.y) == pytest.approx(expected, abs=2)


@pytest.mark.parametrize("method", [Method.PAPER, Method.OTSU])
@pytest.mark.parametrize("shape", SHAPES)
def test_published_methods_tell_intact_from_worn(method, shape):
    intact, worn = (
        grade_patch(patch_of(Impression("yellow", shape, inked, Wear.SPLIT)), RECIPE, shape, method)
        for inked in (100, 60)
    )
    assert intact.mark.qualified
    assert worn.mark.level >= 3


@pytest.mark.parametrize("change", [{"scale": 8**-0.5}, {"opacity": 0.25}])
def test_the_papers_blind_spots_are_kept_and_the_default_has_none(change):
    patch = patch_of(Impression("red", Shape.SOLID_CIRCLE, **change), noise=0.5)
    assert grade_patch(patch, RECIPE, Shape.SOLID_CIRCLE, Method.PAPER).mark.level == 1
    assert grade_patch(patch, RECIPE).mark.level == 5
