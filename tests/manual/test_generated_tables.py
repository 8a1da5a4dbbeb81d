import pytest

from tests.manual import config_table, reason_table


@pytest.mark.parametrize("table", [config_table, reason_table])
def test_the_manual_has_the_current_table(table):
    page = table.PAGE.read_text(encoding="utf-8")
    assert page == table.with_current_table(page), f"run: python -m {table.__name__}"
