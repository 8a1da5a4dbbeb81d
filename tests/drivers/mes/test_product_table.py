from contextlib import closing
from threading import Event
from types import SimpleNamespace

import pytest

from drivers.mes.product_table import ProductTable
from drivers.mes.products import ProductsFile
from linesvc.config.mes import MesConfig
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
