"""The config of a station with several lights."""

import pytest

from linesvc.app.software_trigger import with_software_trigger
from linesvc.config import load_settings
from linesvc.domain.burst import Burst
from linesvc.domain.errors import ConfigError

LINE0 = 'camera = { driver = "folder", folder = ".", trigger = "line0" }\n'


def channels(key, *values):
    return f"channels = [{', '.join(f'{{ {key} = {value} }}' for value in values)}]\n"


@pytest.fixture
def load(tmp_path):
    def load(strobe, above=""):
        path = tmp_path / "line.toml"
        path.write_text(f'{above}[strobe]\nhost = "127.0.0.1"\n{strobe}')
        return load_settings(path)

    return load


@pytest.mark.parametrize(
    ("strobe", "above", "switched"),
    [
        (channels("fire_coil", 1, 2, 3), LINE0, True),
        (channels("fire", 1, 2, 3), "", True),
        (channels("fire_value", 1, 2, 4) + "registers.fire = 9", "", True),
        (channels("mode_external", 1, 2, 4) + "registers = { mode = 0, fire = 9 }", LINE0, True),
        (channels("intensity", 1, 2, 3), "", False),
        ('driver = "none"', LINE0, False),
    ],
)
def test_each_way_to_choose_a_light_is_kept_under_the_software_trigger(
    load, strobe, above, switched
):
    settings = load(f"lights = 3\n{strobe}", above or LINE0.replace("line0", "software"))
    assert settings.burst == with_software_trigger(settings).burst == Burst(3, 0.05, switched)


@pytest.mark.parametrize(
    ("strobe", "above", "message"),
    [
        ("lights = 2", "", "strobe.lights: must be one of 1, 3, 4, not 2"),
        (channels("fire", 1, 2, 3), "", "lights is 1, but channels lists 3"),
        ("lights = 3\nregisters.fire = 4", "", "give each light its own fire"),
        ("lights = 3\n" + channels("fire_coil", 1, 2, 2), "", "give each light its own fire"),
        ("lights = 3\n" + channels("mode", 1, 2, 2), "", "give each light its own mode"),
        ("lights = 3\n" + channels("coil", 1, 2, 3), "", r"channels\[1\].coil: unknown key"),
        ("lights = 3\n" + channels("pulse", 1, 2, 3), "", "one register has two uses"),
        ("lights = 3\n" + channels("fire_value", 1, 2, 3), "", "no register fire takes it"),
        ("lights = 3\nchannels = [{ fire = 1 }, { fire = 2 }, {}]", "", "the same keys"),
        ("lights = 3\n" + channels("fire", 1, 2, 3), LINE0, "a fire register cannot light a burst"),
        ("lights = 3\npulse_ms = 60\n" + channels("fire", 1, 2, 3), "", "pulse_ms must not be"),
        ('lights = 4\ndriver = "none"', "timing.shot_gap_ms = 200\n", "3 times shot_gap_ms"),
    ],
)
def test_a_burst_that_cannot_work_is_refused(load, strobe, above, message):
    with pytest.raises(ConfigError, match=message):
        load(strobe, above)
