"""Every number in the config has bounds, and nothing beyond them gets past the loader."""

import math

import pytest
import tomlkit
from hypothesis import given
from hypothesis import strategies as st

from linesvc.config import Settings, load_settings
from linesvc.domain.errors import ConfigError

SCHEMA = Settings.model_json_schema()


def numbers(schema, place=()):
    """Yield the place and the schema of each number. A step of 0 goes into a list."""
    if "$ref" in schema:
        yield from numbers(SCHEMA["$defs"][schema["$ref"].rpartition("/")[2]], place)
    elif schema.get("type") in ("number", "integer") and not {"enum", "const"} & set(schema):
        yield place, schema
    for option in schema.get("anyOf", ()):
        yield from numbers(option, place)
    children = [*schema.get("properties", {}).items()]
    children += [("name", schema.get("additionalProperties")), (0, schema.get("items"))]
    children += [(0, item) for item in schema.get("prefixItems", ())[:1]]
    for step, child in children:
        if isinstance(child, dict):
            yield from numbers(child, (*place, step))


def bounds(schema):
    least = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
    return least, schema.get("maximum", schema.get("exclusiveMaximum", math.inf))


NUMBERS = list(numbers(SCHEMA))
# What these may be is the camera's to say, or the MES's: we compute nothing with them.
PASSED_ON = ("camera", "features")
OURS = [(place, schema) for place, schema in NUMBERS if place[:2] != PASSED_ON]


def test_every_number_has_a_least_and_a_greatest_value():
    assert len(OURS) > 50
    assert not [place for place, schema in OURS if not max(map(abs, bounds(schema))) <= 2**40]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("bounds") / "linesvc.toml"


@given(number=st.sampled_from(OURS), data=st.data())
def test_a_number_out_of_bounds_is_refused_by_its_key(path, number, data):
    place, (least, greatest) = number[0], bounds(number[1])
    value = data.draw(
        st.sampled_from([math.nan, math.inf, 1e300, -1e308, 2**63 - 1])
        | st.floats(max_value=least, exclude_max=True)
        | st.floats(min_value=greatest, exclude_min=True)
    )
    for step in reversed(place):
        value = [value] if step == 0 else {step: value}
    path.write_text(tomlkit.dumps(value))
    key = "".join("[1]" if step == 0 else f".{step}" for step in place)[1:]
    with pytest.raises(ConfigError) as refusal:
        load_settings(path)
    assert f"{key}: must be a" in str(refusal.value)


@pytest.mark.parametrize(
    "line",
    [
        "surface.min_coverage = 0",
        "recipe.light.background_level = 0",
        "recipe.light.min_rubber_level = 0",
        "recipe.light.max_saturated_share = 1",
        "recipe.light.background_tolerance = 1",
        "recipe.angle_tolerance_deg = 180",
        "recipe.tire_size_tolerance = 1",
        "station.barcode_pattern = '[0-9'",
    ],
)
def test_no_value_switches_a_check_off_in_silence(path, line):
    path.write_text(line)
    with pytest.raises(ConfigError, match=f"{line.split()[0]}: must be a"):
        load_settings(path)
