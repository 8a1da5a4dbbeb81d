import pickle
import random

import pytest
from click.testing import CliRunner

from linesvc.cli import main
from linesvc.config import load_settings
from linesvc.domain.errors import ConfigError
from linesvc.domain.phrases import joined, say
from linesvc.files.catalogs import load_language
from tests.quality.samples import Commands, Site

MISSING = say("{mark} missing", mark=say("{color} {shape}", color=say("red"), shape=say("ring")))
OWN = 'msgid "{mark} missing"\nmsgstr "{mark} ist weg, größtenteils"\n'


def own(tmp_path, content):
    path = tmp_path / "Werk Süd.po"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def test_a_phrase_is_english_until_it_is_read_even_in_another_process():
    sent = pickle.loads(pickle.dumps(joined("; ", [MISSING, "red", "{0}"])))
    assert sent == "red ring missing; red; {0}"
    assert load_language("es")(sent) == "falta anillo rojo; red; {0}"
    assert load_language("es")(say("a plant's {ink")) == "a plant's {ink"


@pytest.mark.parametrize(
    "saved", [OWN, "\ufeff" + OWN.replace("\n", "\r\n"), f"\n# A note\n{OWN.strip()}"]
)
def test_a_plants_entry_comes_before_ours(tmp_path, saved):
    assert load_language("de", own(tmp_path, saved))(MISSING) == "Ring rot ist weg, größtenteils"


@pytest.mark.parametrize("saved", ["", f"#, fuzzy\n{OWN}", 'msgid "{mark} missing"\nmsgstr ""\n'])
def test_an_unfinished_entry_leaves_ours(tmp_path, saved):
    assert load_language("de", own(tmp_path, saved))(MISSING) == "Ring rot fehlt"


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (OWN.replace("{mark} ist", "{Marke} ist"), "line 1: the translation must have {mark}"),
        (OWN.replace("{mark} ist", "{mark.upper} ist"), "must have {mark}"),
        (OWN.replace("{mark} ist", "{mark:d} ist"), "must have {mark}"),
        (OWN.replace("{mark} ist", "{mark ist"), "must have {mark}"),
        (OWN.encode("utf-16"), "save the .po file as UTF-8"),
        (OWN.encode("cp1252"), "save the .po file as UTF-8"),
        (OWN + "missing = fehlt\n", "line 3: not gettext's form"),
        ('msgid "ring"\nmsgstr "Reif\n', "line 2: not gettext's form"),
        ('msgid "ring"\nmsgstr Reif\n', "line 2: not gettext's form"),
    ],
)
def test_a_mistake_in_a_catalog_is_named(tmp_path, saved, message):
    with pytest.raises(ConfigError, match=r"Süd\.po") as refusal:
        load_language("de", own(tmp_path, saved))
    assert message in str(refusal.value)


def test_no_slip_of_the_editor_can_break_a_message_when_it_is_shown(tmp_path):
    rng, loaded = random.Random(0), 0
    for _ in range(300):
        at = rng.randrange(len(OWN))
        slipped = OWN[:at] + rng.choice(["", *'{}"\\:!\n#[']) + OWN[at + rng.randrange(2) :]
        try:
            language = load_language("pl", own(tmp_path, slipped))
        except ConfigError:
            continue
        loaded += 1
        assert "red ring" in language(MISSING)
    assert 0 < loaded < 300


@pytest.mark.parametrize(
    ("code", "words"), [("ZH-cn", "缺少红色圆环"), ("es_MX", "falta anillo rojo"), ("en", MISSING)]
)
def test_a_language_may_name_its_region(tmp_path, code, words):
    assert Site(tmp_path, f"station.language = '{code}'").settings.station.catalog(MISSING) == words


@pytest.mark.parametrize("code", ["pl", "German", "../de", ""])
def test_a_language_without_a_catalog_is_refused(tmp_path, code):
    with pytest.raises(ConfigError, match="en, de, es, zh"):
        Site(tmp_path, f"station.language = '{code}'")


def test_a_plant_adds_a_language_and_a_backup_keeps_it(tmp_path):
    path, write = tmp_path / "pl.po", CliRunner().invoke
    assert write(main, ["catalog", "--out", str(path)]).exit_code == 0
    assert load_language("pl", path).translations == {}
    path.write_text(path.read_text().replace('"ring"\nmsgstr ""', '"ring"\nmsgstr "krąg"'), "utf-8")
    assert write(main, ["catalog", "--out", str(path)]).exit_code == 2
    site = Site(tmp_path, "station.language = 'pl'\nstation.language_file = 'pl.po'")
    assert site.run("backup", tmp_path / "b.zip").exit_code == 0
    (new_pc := tmp_path / "new").mkdir()
    assert Commands(new_pc / "linesvc.toml").run("restore", tmp_path / "b.zip").exit_code == 0
    assert load_settings(new_pc / "linesvc.toml").station.catalog(MISSING) == "red krąg missing"


def test_our_own_translation_can_be_written_out_to_correct(tmp_path):
    CliRunner().invoke(main, ["catalog", "--language", "zh", "--out", str(tmp_path / "zh.po")])
    assert load_language("xx", tmp_path / "zh.po").translations == load_language("zh").translations
