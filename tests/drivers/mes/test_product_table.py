from contextlib import closing, suppress
from threading import Event
from types import SimpleNamespace

import pytest

from drivers.mes.product_table import ProductTable
from drivers.mes.products import ProductsFile
from linesvc.app.factories.plant import make_product_table
from linesvc.config import Settings
from linesvc.config.mes import MesConfig
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from tests.waiting import eventually


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "products.csv"

    def save(row):
        path.write_text(row and f"barcode,product,marks\n{row}\n")

    save("1,old,none")
    file = ProductsFile(path, MesConfig(products_file=path), print)
    with closing(ProductTable(file, patience_s=0.01)) as products:
        products.save = save
        yield products


def test_a_tire_gets_the_old_table_until_the_new_is_on_record_and_none_if_it_is_bad(table):
    recorded = Event()
    table.follow(lambda _rows: recorded.wait())
    table.save("1,newer,none")
    assert table.look_up("1").product_code == "old"
    recorded.set()
    eventually(lambda: table.look_up("1").product_code == "newer")
    table.save("1,newer,red")
    with pytest.raises(FaultError, match="a color and a shape"):
        eventually(lambda: not table.look_up("1"))


def test_a_file_that_is_caught_half_saved_diverts_no_tire(table, monkeypatch):
    rest, seen = iter(["", "1,newer,none"]), []

    def sleep(_duration_s):
        seen.append(table.look_up("1").product_code)
        if (row := next(rest, None)) is not None:
            table.save(row)

    monkeypatch.setattr("drivers.mes.product_table.time", SimpleNamespace(sleep=sleep))
    table.save("1,ha")
    table.follow(lambda _rows: None)
    eventually(lambda: table.look_up("1").product_code == "newer")
    assert seen == ["old"] * 3


def test_the_old_table_stops_judging_when_the_new_one_takes_long(table, monkeypatch):
    monkeypatch.setattr("drivers.mes.product_table._OLD_TABLE_SERVES_S", 0.2)
    recorded = Event()
    table.follow(lambda _rows: recorded.wait())
    table.save("1,newer,none")
    with pytest.raises(FaultError, match="still being saved or read"):
        eventually(lambda: not table.look_up("1"))
    recorded.set()


def test_a_file_on_a_share_that_comes_late_is_an_alarm_until_it_is_there(tmp_path):
    path, health, on_record = tmp_path / "share" / "products.csv", [], []
    with closing(make_product_table(Settings(mes=MesConfig(products_file=path)), print)) as table:
        table.on_health = health.append
        table.follow(on_record.append)
        eventually(lambda: health)
        assert (table.first, health[0][0].fault) == (None, faults.PRODUCTS_UNUSABLE)
        with pytest.raises(FaultError, match="No such file"):
            table.look_up("1")
        path.parent.mkdir()
        path.write_text("barcode,product,marks\n1,P,none\n")
        with suppress(FaultError):
            table.look_up("1")
        eventually(lambda: health[-1] == ())
        assert (table.look_up("1").product_code, len(on_record)) == ("P", 1)
