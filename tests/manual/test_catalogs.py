import unicodedata

import pytest

from linesvc.files.catalogs import SHIPPED, load_language
from tests.manual import catalogs, operators_guide

UPDATE = "run: python -m tests.manual.catalogs, and fill in what it lists"


@pytest.mark.parametrize("code", SHIPPED)
def test_every_message_has_its_translation_with_the_same_placeholders(code):
    """Loading leaves out what is empty or fuzzy, and refuses placeholders that differ."""
    assert load_language(code).translations.keys() == catalogs.messages().keys(), UPDATE


def test_messages_are_found_in_code_templates_and_tables():
    assert SHIPPED == ("de", "es", "zh")
    said = {"{mark} missing", "Last tire", "Call maintenance.", "crack or cut", "{one} and {other}"}
    assert said <= catalogs.messages().keys()


@pytest.mark.parametrize("code", ["en", *SHIPPED])
def test_the_operators_guide_is_current(code):
    language = load_language(code)
    page = operators_guide.page_of(language).read_text(encoding="utf-8")
    assert page == operators_guide.text_of(language), UPDATE


def test_chinese_has_no_character_whose_width_depends_on_the_console():
    """A Chinese Windows gives two cells to curly quotes and dashes, and other consoles one."""
    text = "".join(load_language("zh").translations.values())
    assert not {char for char in text if unicodedata.east_asian_width(char) == "A"}
    assert text.isprintable()
