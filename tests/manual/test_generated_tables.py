import pytest

from linesvc.domain.phrases import ENGLISH
from tests.manual import config_table, operators_guide, reason_table


@pytest.mark.parametrize("table", [config_table, reason_table])
def test_the_manual_has_the_current_table(table):
    page = table.PAGE.read_text(encoding="utf-8")
    assert page == table.with_current_table(page), f"run: python -m {table.__name__}"


def test_the_operators_guide_is_current():
    page = operators_guide.page_of(ENGLISH).read_text(encoding="utf-8")
    assert page == operators_guide.text_of(ENGLISH), "run: python -m tests.manual.catalogs"
