import tomllib
from dataclasses import replace

import pytest
from PIL import Image, ImageFilter

from linesvc.config import load_settings
from linesvc.domain.expectation import TireSize
from linesvc.domain.recipe import Recipe, Stamps
from linesvc.files.recipe_file import read_recipe, write_recipe
from sim.render.picture import render
from sim.render.presets import line_scene
from sim.render.scene import Camera, PlacedMark
from sim.render.stamp import SHAPES, Impression

STAMPS = Stamps(solid_circle_mm=13, hollow_circle_mm=12, hole_mm=5, square_mm=9, triangle_mm=16)
INKS = {"red": (190, 50, 60), "green": (50, 180, 90), "white": (205, 205, 190)}
CAMERA = Camera(1400, 1300, 0.55)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Good tires of a plant whose camera, stamps and inks all differ from the defaults."""
    folder = tmp_path_factory.mktemp("plant")
    for number, (color, ink) in enumerate(INKS.items()):
        marks = tuple(
            PlacedMark(Impression(color, shape, ink=ink, stamps=STAMPS), 20 + 85 * place, 0.5)
            for place, shape in enumerate(SHAPES)
        )
        size = TireSize(620 + 30 * number, 406.4, 205)
        frame, _ = render(replace(line_scene(number), camera=CAMERA, size=size, marks=marks))
        Image.fromarray(frame.rgb()).save(folder / f"{number}.bmp")
    return folder


def test_a_plants_own_recipe_is_measured(cli, pictures, tmp_path):
    result = cli("teach", pictures, "--out", tmp_path / "r.toml", "--tire-mm", 620)
    assert result.exit_code == 0
    assert "inks.green" in result.stdout and "not seen" in result.stdout
    recipe = load_settings(tmp_path / "r.toml").recipe
    assert recipe.mm_per_px == pytest.approx(0.55, rel=0.003)
    assert recipe.stamps.model_dump() == pytest.approx(STAMPS.model_dump(), abs=0.35)
    for name, ink in INKS.items():
        assert recipe.inks[name] == pytest.approx(ink, abs=12)
    assert recipe.inks["yellow"] == Recipe().inks["yellow"]
    (line,) = cli("inspect", pictures / "2.bmp", "--json").lines
    assert recipe.light.background_level == pytest.approx(
        line["light"]["background_level"], abs=0.01
    )


def test_without_a_diameter_it_says_what_it_assumed_and_still_grades(cli, pictures, tmp_path):
    result = cli("teach", pictures, "--out", tmp_path / "r.toml")
    assert "assumed" in result.stderr and "--tire-mm" in result.stderr
    lines = cli("inspect", pictures, "--config", tmp_path / "r.toml", "--json").lines
    for line, color in zip(lines, INKS, strict=True):
        assert [(mark["color"], mark["qualified"]) for mark in line["marks"]] == [(color, True)] * 4


@pytest.mark.parametrize("content", [b"[recipe]\n[plc]\nhost = 'a'\n", b"[plc\n", b"\x89PNG"])
def test_nothing_but_a_recipe_is_overwritten(cli, pictures, tmp_path, content):
    (tmp_path / "linesvc.toml").write_bytes(content)
    result = cli("teach", pictures, "--out", tmp_path / "linesvc.toml")
    assert result.exit_code == 2 and "recipe_file" in result.stderr
    assert (tmp_path / "linesvc.toml").read_bytes() == content


def test_a_written_recipe_reads_back_and_the_earlier_one_is_kept(tmp_path):
    path, recipe = tmp_path / "r.toml", Recipe(inks={'grün "2".a': (50, 180, 90)}, stamps=STAMPS)
    write_recipe(path, recipe, ["a file name\n[plc]"])
    rescaled = recipe.model_copy(update={"mm_per_px": 0.5})
    backup = write_recipe(path, rescaled, [])
    (tmp_path / "station.toml").write_text("[station]\nrecipe_file = 'r.toml.bak'\n")
    assert backup.name == "r.toml.bak"
    assert load_settings(tmp_path / "station.toml").recipe == recipe
    assert load_settings(path).recipe == rescaled


EDITED = """\
# Tightened after the audit.
[recipe]
mm_per_px = 0.56  # By the ruler.
angle_tolerance_deg = 4
marks = { circle_above = 93 }

[recipe.products."205/55R16".stamps]
square_mm = 8

[recipe.stamps]
tolerance = 0.03  # New stamps.
"""


@pytest.mark.parametrize(
    "saved", [EDITED, "\ufeff" + EDITED.replace("\n", "\r\n")], ids=["LF", "BOM"]
)
def test_teaching_again_keeps_what_it_did_not_measure(cli, pictures, tmp_path, saved):
    out = tmp_path / "r.toml"
    out.write_bytes(saved.encode())
    for _ in range(2):
        assert cli("teach", pictures, "--out", out, "--tire-mm", 620).exit_code == 0
    text = out.read_text(encoding="utf-8")
    recipe = tomllib.loads(text)["recipe"]
    assert recipe["mm_per_px"] == pytest.approx(0.55, rel=0.003)
    assert recipe["stamps"]["square_mm"] == pytest.approx(9, abs=0.35)
    assert (recipe["angle_tolerance_deg"], recipe["stamps"]["tolerance"]) == (4, 0.03)
    assert recipe["marks"]["circle_above"] == 93
    assert recipe["products"] == {"205/55R16": {"stamps": {"square_mm": 8}}}
    for comment in ("# Tightened after", "# By the ruler.", "# New stamps.", "# Taught from"):
        assert text.count(comment) == 1


def test_a_product_gets_what_was_seen_and_the_line_stays_as_it_was(cli, pictures, tmp_path):
    out, green = tmp_path / "r.toml", pictures / "1.bmp"
    out.write_text(EDITED + "[recipe.products.K7.marks]\npolygon_above = 90  # Agreed.\n")
    before = load_settings(out).recipe
    assert cli("teach", green, "--out", out, "--product", "K7", "--tire-mm", 650).exit_code == 0
    recipe = load_settings(out).recipe
    for other in ("", "205/55R16"):
        assert recipe.for_product(other) == before.for_product(other)
    assert set(recipe.products["K7"].inks) == {"green"}
    assert recipe.for_product("K7").stamps.triangle_mm == pytest.approx(16, abs=0.35)
    assert "polygon_above = 90  # Agreed." in out.read_text()

    result = cli("teach", green, "--out", tmp_path / "untaught.toml", "--product", "K7")
    assert result.exit_code == 1 and "first teach the line" in result.stderr


def test_only_the_keys_that_a_base_names_override_the_file(tmp_path):
    (tmp_path / "r.toml").write_text("[recipe.marks]\ncircle_above = 93\npolygon_above = 88\n")
    base = Recipe.model_validate({"marks": {"polygon_above": 89}})
    limits = read_recipe(tmp_path / "r.toml", base).marks
    assert (limits.circle_above, limits.polygon_above) == (93, 89)


def test_a_recipe_with_a_wrong_key_is_named_and_left_alone(cli, pictures, tmp_path):
    (tmp_path / "r.toml").write_text("[recipe.marks]\ncircle_abov = 93\n")
    result = cli("teach", pictures, "--out", tmp_path / "r.toml")
    assert result.exit_code == 2 and "recipe.marks.circle_abov" in result.stderr


def test_an_unusable_picture_is_named_and_never_lends_its_diameter(cli, pictures, tmp_path):
    empty, out = tmp_path / "empty.png", tmp_path / "r.toml"
    Image.new("RGB", (1400, 1300), "gray").save(empty)
    assert cli("teach", empty, pictures, "--out", out, "--tire-mm", 620).exit_code == 1
    assert not out.exists()
    result = cli("teach", pictures, empty, "--out", out, "--tire-mm", 620)
    assert result.exit_code == 1 and "empty.png: no tire found" in result.stderr
    assert out.exists()


def test_pictures_from_two_cameras_are_refused(cli, pictures, tmp_path):
    Image.open(pictures / "0.bmp").reduce(2).save(tmp_path / "half.bmp")
    result = cli("teach", pictures, tmp_path / "half.bmp", "--out", tmp_path / "r.toml")
    assert result.exit_code == 1 and "differ in size" in result.stderr


def test_no_recipe_is_written_from_blurred_pictures_or_for_want_of_a_mark(cli, pictures, tmp_path):
    out, blurred, bare = tmp_path / "r.toml", tmp_path / "blurred.bmp", tmp_path / "bare.bmp"
    Image.open(pictures / "0.bmp").filter(ImageFilter.GaussianBlur(3)).save(blurred)
    Image.fromarray(render(replace(line_scene(0, 1), camera=CAMERA, marks=()))[0].rgb()).save(bare)
    for picture, words in ((blurred, "blurred"), (bare, "no intact mark")):
        result = cli("teach", picture, "--out", out)
        assert (result.exit_code, words in result.stderr, out.exists()) == (1, True, False)
    assert cli("teach", bare, "--out", out, "--unmarked").exit_code == 0
    assert load_settings(out).recipe.light.background_level
