"""Two stations, one for each sidewall, on one MES or table."""

from dataclasses import replace

import pytest

from drivers.mes.products import ProductsFile
from drivers.mes.replies import ReplyReader
from drivers.mes.requests import Requests
from drivers.plant_messages import result_of
from linesvc.config import Settings
from linesvc.config.mes import MesConfig
from linesvc.config.tables import StationTable
from linesvc.domain.expectation import Side
from linesvc.domain.wording import name_of
from tests.system.virtual_line import VirtualLine

URL = "http://127.0.0.1"


def expected(side, marks, angle_deg=None, **keys):
    reply = {"partId": "1", "productId": "P", "marks": marks, "angleDeg": angle_deg}
    stated, unknown = ReplyReader(MesConfig(url=URL, **keys), side).read(reply, "1")
    assert not (side and unknown)
    return [*map(name_of, stated.expectation().marks)], stated.angle_deg


def test_each_station_expects_its_own_marks_and_their_angle():
    marks = ["outer red circle", "yellow ring A", {"color": "white", "shape": "square", "Side": 2}]
    keys = {"sides": {"a": "outer", "2": "inner"}}
    assert expected(Side.OUTER, marks, 90, **keys) == (["red circle", "yellow ring"], 90)
    assert expected(Side.INNER, marks, 90, **keys) == (["white square"], None)


def test_a_mark_with_no_side_is_this_stations_unless_the_config_says_where_it_is():
    assert expected(Side.INNER, ["red ring"]) == (["red ring"], None)
    assert expected(Side.INNER, ["red ring"], marks_side="outer") == ([], None)


def test_a_station_with_no_side_expects_every_mark():
    assert expected(None, [{"color": "red", "shape": "ring", "side": "x"}]) == (["red ring"], None)


@pytest.mark.parametrize(
    ("marks", "words"),
    [
        ([{"color": "red", "shape": "ring", "side": "top"}], r"\[mes.sides\]"),
        (["inner red ring", "outer red ring"], "different sidewalls"),
    ],
)
def test_a_mark_is_never_dropped_on_a_guess(marks, words):
    with pytest.raises(ValueError, match=words):
        expected(Side.OUTER, marks, 90)


def test_one_table_serves_both_stations(tmp_path):
    path = tmp_path / "products.csv"
    path.write_text("barcode,product,marks\n*,P,outer red circle + inner white ring\n")
    files = (ProductsFile(path, MesConfig(products_file=path), print, side) for side in Side)
    marks = [[*map(name_of, file.look_up("1").marks)] for file in files]
    assert marks == [["red circle"], ["white ring"]]


def test_a_look_up_can_name_the_side_if_the_station_has_one():
    mes = MesConfig(url=URL, lookup={"path": "/{partId}/{side}"})
    assert Requests(mes, "", Side.INNER).look_up("7").path == "/7/inner"
    with pytest.raises(ValueError, match=r"station\.side"):
        Settings(mes=mes)


def test_records_and_reports_say_the_side(monkeypatch):
    line = VirtualLine(monkeypatch).start(station=StationTable(side="inner"))
    line.feed(1)
    assert result_of(line.stored[0])["side"] == "inner"
    assert result_of(replace(line.stored[0], side=None))["side"] is None
