"""What a user is told about a wrong config, and the example that they start from."""

import os
import re
import tomllib
from pathlib import Path

import pytest

from linesvc.config import StationConfig, load_settings, load_station_config
from linesvc.config.problems import Explainer
from linesvc.domain.errors import ConfigError

EXAMPLE = Path(__file__).parents[2] / "deploy" / "linesvc.example.toml"
CAMERA = '[camera]\ndriver = "folder"\nfolder = "x"\n'


@pytest.fixture
def complaint(tmp_path):
    def load(text, loader=load_settings):
        path = tmp_path / "line.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        with pytest.raises(ConfigError, match=r"line\.toml") as caught:
            loader(path)
        return str(caught.value)

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[timing]\ndealy_ms = 1", "timing.dealy_ms: unknown key; did you mean delay_ms?"),
        ("[timing]\nDelay_MS = 1", "did you mean delay_ms?"),
        ("[timing]\ndelay = 1", "did you mean delay_ms?"),
        ("[timming]", "did you mean timing?"),
        ("[station]\ndelay_ms = 1", "it belongs in [timing]"),
        ("mm_per_px = 1", "it belongs in [recipe]"),
        ("[alarms]\nxyz = 1", "Allowed here: rejects_in_a_row, reject_rate"),
        ("[timing]\npoll_ms = 99", "must be a number (at least 1 and at most 50), not 99"),
        ("[timing]\ndelay_ms = nan", "timing.delay_ms: must be a number"),
        (
            "[timing]\ndelay_ms = true",
            "timing.delay_ms: must be a number (at least 0 and at most 10000), not true",
        ),
        ("[timing]\ndelay_ms = 990", "timing: delay_ms plus window_ms must be less"),
        ('[surface]\nmode = "Shadow"', 'one of "enforce", "shadow", "off"; did you mean "shadow"?'),
        ('[camera]\ndriver = "genicam"\nserial = 123', "camera.serial: must be text in quotes"),
        ('[camera]\ndriver = "genicam"', 'camera: driver = "genicam" needs the key serial'),
        (CAMERA + "features = [{ A = [1] }]", "camera.features[1].A: must be true or false or a"),
        ('[plc]\nhost = "h"', "plc: db is missing; it must be the number of the block"),
        ("[[plc]]", "plc: must be a table"),
        ('[mes]\nurl = "mes"', "mes.url: must be an address that starts with http://"),
        ("[recipe]\ninks = { red = [300, 0, 0] }", "recipe.inks.red[1]: must be a whole number"),
        ("[recipe]\ninks = { red = [200, 0] }", "recipe.inks.red[3]: missing"),
        ('[station]\ndata_dir = ""', "station.data_dir: is empty"),
        ('[station]\ndata_dir = "C:\\Users\\me"', "Windows path in single quotes"),
        ('[station]\ndata_dir = "C:\\new\\table"', "station.data_dir: a backslash in it became"),
        ("[recipe]\nmm_per_px = 0,4", "line 2, column 14); write numbers with a decimal point"),
        ("[timing]\ndelay_ms = 300 ms", "without its unit"),
        ("[plc]\nhost = 10.0.0.1", "put text in quotes"),
        ("[station]\nname = north", "put text in quotes"),
        ("[station]\nname = \u201cnorth\u201d", "straight quotes"),
        ("[web]\nenabled = False", "lower case"),
        ("[web]\n[web]", "appears twice"),
        ("\r\n", "the file is empty"),
        ("[web]".encode("utf-16"), "not UTF-8"),
        pytest.param("#" * 1_000_001, "larger than", id="huge"),
        pytest.param("a = " + "[" * 5000, "not valid TOML", id="deep"),
    ],
)
def test_a_mistake_is_explained(complaint, text, message):
    assert message in complaint(text)


@pytest.mark.skipif(os.sep != "/", reason="a Windows path is right on Windows")
def test_a_windows_path_does_not_become_an_odd_folder_name(complaint):
    assert "is a Windows path" in complaint("[station]\ndata_dir = 'D:\\data'")


def test_every_problem_is_listed_at_once(complaint, tmp_path):
    (tmp_path / "recipe.toml").write_text("[recipe]\nmm_per_pix = 1")
    text = '[station]\nrecipe_file = "recipe.toml"\n[timing]\npoll_ms = 0\nx = 1\n' + CAMERA
    message = complaint(text, load_station_config)
    assert message.startswith("6 problems")
    assert "plc: missing; add the table, with host" in message
    assert "recipe.toml: recipe.mm_per_pix: unknown key; did you mean mm_per_px?" in message


@pytest.mark.parametrize(
    "line",
    [
        'url = "https://mes.example"\ntoken = "hunter2"',
        'url = "https://mes.example"\ntoken = hunter2',
        'url = "https://me:hunter2@mes.example"',
        'url = "https://mes.example?key=hunter2"',
        'url = "me:hunter2@mes.example"',
        'token_env = ["hunter2"]',
    ],
)
def test_a_secret_is_never_echoed(complaint, line):
    assert "hunter2" not in complaint(f"[mes]\n{line}")


def test_the_recipe_has_one_home(complaint, tmp_path):
    link, recipe = '[station]\nrecipe_file = "r.toml"\n', tmp_path / "r.toml"
    assert "station.recipe_file" in complaint(link)
    recipe.write_text("[recipe]\nmm_per_px = 0.5")
    assert "both set" in complaint(link + "[recipe.light]\nmin_rubber_level = 0.1")
    (tmp_path / "line.toml").write_text(link)
    assert load_settings(tmp_path / "line.toml").recipe.mm_per_px == 0.5
    recipe.write_text("[recipe]\n[timing]\ndelay_ms = 5")
    with pytest.raises(ConfigError, match=r"r\.toml: timing: unknown"):
        load_settings(tmp_path / "line.toml")


def test_the_default_data_folder_is_beside_the_config(tmp_path):
    (tmp_path / "line.toml").write_text("[timing]")
    assert load_settings(tmp_path / "line.toml").station.data_dir == tmp_path / "data"


def test_a_file_as_notepad_saves_it_reads_the_same(tmp_path):
    path = tmp_path / "Prüfstand.toml"
    path.write_text(EXAMPLE.read_text())
    plain = load_station_config(path)
    path.write_text(EXAMPLE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert load_station_config(path) == plain


def _values(table, place=()):
    for key, value in table.items():
        yield (*place, key), value
        if isinstance(value, dict):
            yield from _values(value, (*place, key))


def test_the_example_shows_every_key_with_its_true_default():
    text = re.sub(r"^# (\w+ = |\[[\w.]+\])", r"\1", EXAMPLE.read_text(), flags=re.MULTILINE)
    shown = dict(_values(tomllib.loads(text)))
    keys = set(Explainer(StationConfig).places())
    tables = {place[:-1] for place in keys}  # In any other, users choose the names.
    assert {place for place in shown if place[:-1] in tables} == keys

    loaded = dict(_values(load_station_config(EXAMPLE).model_dump(mode="json")))
    for place, value in shown.items():
        if isinstance(value, int | float | str) and loaded.get(place) is not None:
            assert loaded[place] == value or Path(loaded[place]).name == value, place


def test_the_example_names_no_register_of_the_light():
    assert load_station_config(EXAMPLE).strobe.registers.is_empty
