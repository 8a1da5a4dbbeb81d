"""The real service against MESs that were not made for it, and against none."""

import re
from contextlib import contextmanager

import pytest

from linesvc.domain.values import Route
from linesvc.domain.wording import name_of
from linesvc.records.database import open_for_reading
from linesvc.records.outbox import backlog
from sim.demo import Demo
from sim.folder import SimFolder
from sim.line import Line, Pace, Ports
from sim.pool import render_pool
from sim.service_process import ServiceProcess
from tests.drivers.mes.plants import PLANTS, SECRET, ApiKey
from tests.drivers.mqtt.mosquitto import free_port
from tests.waiting import eventually

PACE = Pace(interval_ms=500)


@pytest.fixture(scope="module")
def tire():
    return next(tire for tire in render_pool(1, 4, lambda *_: None) if tire.good)


@pytest.fixture
def line(tire, tmp_path):
    with Line([tire], PACE, 1, SimFolder(tmp_path).token(), Ports()) as running:
        yield running


@contextmanager
def run_until_released(line, path, tables):
    """With these tables in place of the simulator's [mes]."""
    folder, log = SimFolder(path), []
    folder.write_config(line.ports, PACE, "direct", model=None)
    config = re.sub(r"^\[mes\]\n(.+\n)+", "", folder.config.read_text(), flags=re.MULTILINE)
    folder.config.write_text(f"{config}\n{tables}")
    with ServiceProcess(folder.config, log.append) as service:
        demo = Demo(line, service, path / "data", lambda: False)
        demo.await_ready()
        demo.feed(float("inf"))
        eventually(lambda: [each.route for each in demo.records()].count(Route.RELEASED) >= 2)
        yield demo, log


@pytest.mark.parametrize("kind", PLANTS)
def test_the_line_runs_on_each_mes_of_the_manual_beside_a_dead_broker(kind, line, tmp_path):
    plant = kind(line.belt.expectation_of)
    dead_broker = f'[mqtt]\nhost = "127.0.0.1"\nport = {free_port()}'
    with (
        plant.serving(tmp_path) as tables,
        run_until_released(line, tmp_path, tables + dead_broker) as (demo, log),
    ):
        routes = {each.result_id: each.route for each in demo.records() if each.route}
        eventually(lambda: routes.items() <= plant.routes.items())
    with open_for_reading(tmp_path / "data") as database:
        assert backlog(database)["mqtt"].waiting == len(demo.records())
    text = "\n".join(log)
    assert (text.count("MES-07"), text.count("'shift'")) == (1, kind is ApiKey)
    assert SECRET not in text


def test_the_line_runs_on_a_table_of_products_with_no_mes_and_no_alarm(line, tire, tmp_path):
    marks = " + ".join(map(name_of, tire.expectation.marks))
    (tmp_path / "products.csv").write_text(f"barcode,product,marks\n*,P1,{marks}\n")
    with run_until_released(line, tmp_path, '[mes]\nproducts_file = "products.csv"') as (_, log):
        assert not re.search("MES-", "\n".join(log))
    with open_for_reading(tmp_path / "data") as database:
        assert backlog(database) == {}
