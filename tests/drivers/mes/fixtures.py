from contextlib import closing
from types import SimpleNamespace

import pytest

from drivers.mes.rest import HttpMes
from linesvc.config.mes import MesConfig
from sim.mes import MesServer
from tests.samples import EXPECTATION


@pytest.fixture
def plant(monkeypatch):
    """A simulated MES that knows every barcode, and the production driver talking to it."""
    monkeypatch.setenv("MES_TOKEN", "s3cret")
    switches, asked = set(), []

    def expectation_of(barcode):
        asked.append(barcode)
        return EXPECTATION

    with MesServer(expectation_of, "s3cret", switches) as server:
        config = MesConfig(url=f"http://127.0.0.1:{server.port}", token_env="MES_TOKEN")
        with closing(HttpMes(config)) as mes:
            yield SimpleNamespace(server=server, mes=mes, faults=switches, asked=asked)
