import contextlib
import json
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from drivers.mes.replies import ReplyReader
from linesvc.config.mes import MesConfig
from linesvc.domain.expectation import TireSize
from tests.drivers.mes.plants import MANUAL
from tests.samples import EXPECTATION

MARKS = [{"color": "red", "shape": "solid_circle"}, {"color": "yellow", "shape": "hollow_circle"}]
SIZE = {"outerDiameterMm": 632, "rimDiameterMm": 406, "widthMm": 205}
BARE = {"partId": "007a", "productId": "P205", "marks": MARKS}
MAPPING = {"product_id": "tire.sku", "marks": "tire.dots[?side == 'out']"}
TIRE = {"sku": 205, "dots": [mark | {"side": "out"} for mark in MARKS]}


def read(reply, **lookup):
    config = MesConfig.model_validate({"url": "http://127.0.0.1", "lookup": lookup})
    stated, unknown = ReplyReader(config).read(reply, "007a")
    return stated.expectation(), unknown


def test_the_manuals_reply_is_understood():
    reply = json.loads(re.search("```json\n(.*?)```", MANUAL, re.DOTALL)[1]) | {"partId": "007a"}
    assert read(reply) == (replace(EXPECTATION, size=TireSize(631.9, 406.4, 205)), [])


@pytest.mark.parametrize(
    "changes",
    [
        {"angle_deg": 90, "Size": SIZE},
        {"ANGLE-DEG": "270", "SIZE": {name.upper(): mm for name, mm in SIZE.items()}},
        {"angleDeg": 90, "size": SIZE, "partId": "007A   ", "productId": "P205  "},
        {
            "angleDeg": 90,
            "size": SIZE,
            "marks": [{"Colour": "RED", "Shape": "SolidCircle"}, MARKS[1]],
        },
    ],
)
def test_other_spellings_are_understood(changes):
    assert read(BARE | changes) == (EXPECTATION, [])


@pytest.mark.parametrize(
    "extra",
    [
        {"angle": 90},
        {"angelDeg": 90},
        {"markAngleDegrees": "90"},
        {"angle_rad": 1.57},
        {"MARKANGLE": 90},
        {"tireSize": SIZE},
        {"tyre_size": "205/55R16"},
        {"sizes": [SIZE]},
        {"geometry": SIZE},
        {"spec": {"angleDeg": 90}},
        SIZE,
    ],
)
def test_a_near_miss_is_refused_until_it_is_ignored(extra):
    with pytest.raises(ValueError, match="looks like"):
        read(BARE | extra)
    assert read(BARE | extra, ignore=list(extra))[1] == []


def test_other_fields_are_named():
    extra = {"batchSize": 100, "site": "4", "triangles": 1, "range": 5, "side": {"n": 1}}
    reply = BARE | extra | {"marks": [MARKS[0] | {"dia": 11}]}
    assert read(reply)[1] == [*extra, "marks.dia"]
    assert read(BARE | {"angleDeg": None, "beltAngle": 22})[1] == ["beltAngle"]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"partId": "7a"}, "another barcode"),
        ({"partId": 7}, "not text"),
        ({"angleDeg": 90, "angle_deg": 10}, "twice"),
        ({"angleDeg": True}, "must be a number"),
        ({"marks": [{"color": "red", "shape": "DOT"}]}, r"\[mes.shapes\]"),
        ({"marks": [{"color": None, "shape": "square"}]}, "lacks its color"),
        ({"marks": ""}, "marks"),
        ({"marks": {}}, "marks"),
        ({"size": SIZE | {"rimDiameterMm": 16}}, "in mm"),
    ],
)
def test_doubt_is_refused_with_its_cause(changes, words):
    with pytest.raises(ValueError, match=words):
        read(BARE | changes)


@pytest.mark.parametrize("dots", [None, [], [{"side": "OUT"}], "none"])
def test_a_mapping_that_finds_nothing_never_means_no_marks(dots):
    with pytest.raises(ValueError, match="marks finds nothing"):
        read({"tire": TIRE | {"dots": dots, "plain": "no"}}, **MAPPING, unmarked="tire.plain")


def test_no_marks_must_be_said():
    mapping = MAPPING | {"unmarked": "tire.plain"}
    assert read({"tire": {"sku": "P", "plain": True}}, **mapping)[0].marks == ()
    with pytest.raises(ValueError, match="yet"):
        read({"tire": TIRE | {"plain": True}}, **mapping)


@pytest.mark.parametrize(
    ("key", "expression"),
    [
        ("angle_deg", "tire.spec.deg"),
        ("size", "tire.spec.{outerDiameterMm: od, rimDiameterMm: rim, widthMm: width}"),
    ],
)
def test_an_optional_field_may_be_null_but_not_missing(key, expression):
    for spec in (None, dict.fromkeys(("deg", "od", "rim", "width"))):
        expectation, _ = read({"tire": TIRE | {"spec": spec}}, **MAPPING, **{key: expression})
        assert (expectation.product_code, getattr(expectation, key)) == ("205", None)
    for tire in (TIRE, TIRE | {"spec": {"other": 1}}):
        with pytest.raises(ValueError, match=f"{key} finds nothing"):
            read({"tire": tire}, **MAPPING, **{key: expression})


NAMES = st.sampled_from([*BARE, *SIZE, "size", "angleDeg", "color", "shape", "tire", "dots", ""])
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(NAMES, JSON, max_size=2), st.sampled_from([{}, MAPPING]))
def test_any_json_is_understood_or_refused_and_marks_are_never_lost(changes, mapping):
    with contextlib.suppress(ValueError):
        expectation, _ = read(BARE | {"tire": TIRE} | changes, **mapping)
        assert expectation.marks or (changes["marks"] == [] and not mapping)
