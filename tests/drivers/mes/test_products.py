import re
from dataclasses import replace

import pytest

from drivers.mes.products import ProductsFile
from linesvc.config.mes import MesConfig
from linesvc.domain import faults
from linesvc.domain.expectation import TireSize
from linesvc.domain.faults import FaultError
from tests.drivers.mes.plants import MANUAL
from tests.samples import EXPECTATION

HEADER = "barcode,product,marks"


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "products.csv"
    config = MesConfig(products_file=path, colors={"rot": "red"}, shapes={"●": "solid_circle"})
    unknown = []
    products = ProductsFile(path, config, unknown.append)
    products.unknown = unknown

    def save(text):
        path.unlink(missing_ok=True)
        path.write_bytes(text.encode())
        return products

    return save


def test_the_manuals_table(table):
    products = table(re.search("```csv\n(.*?)```", MANUAL, re.DOTALL)[1])
    size = TireSize(631.9, 406.4, 205)
    assert products.look_up("0048213977") == replace(EXPECTATION, size=size)
    assert products.look_up("007712").marks == ()


def test_as_a_german_excel_saves_it(table):
    products = table(
        "\ufeffProdukte;;\r\n\r\n"
        "Product;Barcode;MARKS;Angle (deg);Outer diameter mm;Rim diameter mm;Width mm;Notiz\r\n"
        'P205;="0012";"Rot ●; Yellow hollow circle";90°;632,0;406 mm;205;neu\r\n;;;;;;;\r\n'
    )
    assert products.look_up("0012") == EXPECTATION
    assert products.unknown == ["notiz"]


def test_the_row_that_spells_out_most_counts(table):
    rows = {"*": "any", "12*": "family", "12?4": "one", "ab": "letters", "?2*": "x", "9*": "y"}
    products = table("\n".join([HEADER, *(f"{code},{name},none" for code, name in rows.items())]))
    found = [products.look_up(code).product_code for code in ("5", "12", "1234", "12345", "AB")]
    assert found == ["any", "family", "one", "family", "letters"]
    with pytest.raises(FaultError, match="lines 6 and 7 both fit"):
        products.look_up("92")


def test_a_barcode_that_lost_its_zeros_fits_no_tire(table):
    with pytest.raises(FaultError, match="without its zeros") as raised:
        table(f"{HEADER}\n48213977,P,none\n*,Q,none").look_up("0048213977")
    assert raised.value.fault == faults.PRODUCT_UNKNOWN


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        ("\n1,P,", "line 2: column 'marks' is empty"),
        ("\n1,P,+", "write none"),
        ("\n1,P,red", "a color and a shape"),
        ("\n1,P,red star", r"\[mes.shapes\]"),
        ("\n4.82E+11,P,none", "Excel has rounded"),
        ("\n1,4.82E+11,none", "rounded the product"),
        (",size,size\n1,P,none,205/55R16,", "twice"),
        ("\n1*2,P,none", "only end"),
        ("\n1,P,none\n1,Q,none", "line 3: line 2 has the same barcode"),
        (",angle\n1,P,red ring + red ring,90", "looks like angle_deg"),
        (",tire size\n1,P,none,205/55R16", "looks like size"),
        (",angle_deg\n1,P,red ring,90", "two marks"),
        (",width_mm\n1,P,none,205", "outer_diameter_mm"),
        (",width_mm\n1,P,none,1.205", "plain number"),
    ],
)
def test_a_table_gone_bad_diverts_until_it_is_mended(table, rest, words):
    assert table(f"{HEADER}\n1,old,none").look_up("1").product_code == "old"
    with pytest.raises(FaultError, match=words) as raised:
        table(HEADER + rest).look_up("1")
    assert raised.value.fault == faults.PRODUCTS_UNUSABLE
    assert table(f"{HEADER}\n1,mended,none").look_up("1").product_code == "mended"


@pytest.mark.parametrize("cell", ["6.319E+02", "6,319e2", "631.9\N{NO-BREAK SPACE}mm"])
def test_a_number_is_read_in_any_format_that_is_not_in_doubt(table, cell):
    header = f"{HEADER},outer_diameter_mm,rim_diameter_mm,width_mm"
    assert table(f'{header}\n1,P,none,"{cell}",406,205').look_up("1").size == TireSize(
        631.9, 406, 205
    )


def test_a_table_far_over_the_limit_is_read_no_further_than_that(table, monkeypatch):
    monkeypatch.setattr("drivers.mes.products.MAX_ROWS", 3)
    with pytest.raises(FaultError, match="more than 3 rows"):
        table(HEADER + "\n1,P,none" * 4 + '\n"a quote that is never closed').look_up("1")
