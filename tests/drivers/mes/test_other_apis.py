"""The manual's configs against the MESs that they are for, and mappings that go wrong."""

import tomllib
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from drivers.mes.rest import HttpMes
from linesvc.config.mes import MesConfig
from linesvc.domain import clock, faults
from linesvc.domain.errors import ConfigError
from linesvc.domain.faults import FaultError
from linesvc.domain.values import Route
from tests.drivers.mes.plants import PLANTS, SECRET, OAuth2
from tests.samples import EXPECTATION, record


@contextmanager
def talking_to(plant, folder):
    with plant.serving(folder) as tables:
        keys = tomllib.loads(tables)["mes"] | {"lookup_timeout_ms": 10_000}
        with closing(HttpMes(MesConfig.model_validate(keys, context={"folder": folder}))) as mes:
            yield mes


@pytest.mark.parametrize("kind", PLANTS)
def test_each_config_of_the_manual_fits_its_mes(kind, tmp_path):
    known = {"0012": EXPECTATION, "a/b?c=d&é #%41'\"{x}": replace(EXPECTATION, angle_deg=None)}
    plant = kind(known.get)
    with talking_to(plant, tmp_path) as mes:
        for barcode, wanted in known.items():
            assert mes.look_up(barcode) == (
                replace(wanted, size=None) if kind is OAuth2 else wanted
            )
        with pytest.raises(FaultError, match="does not know"):
            mes.look_up("12")
        for _ in range(2):
            mes.report(replace(record(route=Route.RELEASED), simulated=False))
    assert plant.routes == {"result-1": "released"}


@pytest.mark.parametrize("kind", PLANTS)
def test_a_new_secret_in_the_file_works_without_a_restart(kind, tmp_path):
    with talking_to(kind(lambda _: EXPECTATION), tmp_path) as mes:
        for spoil in (lambda file: file.write_text("expired"), lambda file: file.unlink()):
            spoil(tmp_path / "secret.txt")
            with pytest.raises(FaultError) as raised:
                mes.look_up("1")
            assert raised.value.fault == faults.MES_TOKEN_REFUSED
            assert "expired" not in str(raised.value)
        (tmp_path / "secret.txt").write_text(f"{SECRET}\r\n")
        assert mes.look_up("1").product_code == "P205"


def test_a_token_is_reused_renewed_ahead_and_replaced_when_revoked(tmp_path, monkeypatch):
    plant, now_s = OAuth2(lambda _: EXPECTATION), clock.now_s
    with talking_to(plant, tmp_path) as mes:
        mes.log_in()
        mes.look_up("1")
        mes.log_in()
        assert len(plant.tokens) == 1
        monkeypatch.setattr(clock, "now_s", lambda: now_s() + 0.8 * plant.life_s)
        mes.log_in()
        assert len(plant.tokens) == 2
        plant.tokens.clear()
        assert mes.look_up("1").product_code == "P205"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"report": {"body": "{id: resultId}"}}, "must use isSimulated"),
        ({"report": {"body": "merge(@, {isSimulated: `false`})"}}, "must use isSimulated"),
        ({"report": {"body": "{test: isSimulated}"}}, "must use resultId"),
        ({"report": {"body": "[resultId, isSimulated, partID]"}}, "no field partID"),
        ({"report": {"body": "[resultId, isSimulated, length(marks)]"}}, "may be null"),
        ({"report": {"body": "{id: resultId"}}, "not valid JMESPath"),
        ({"report": {"path": "/{verdict}"}}, "may hold only"),
        ({"lookup": {"path": "/tires"}}, "barcode is not sent"),
        ({"lookup": {"marks": "dots[*"}}, "not valid JMESPath"),
        ({"headers": {"X-Api-Key": "hunter2"}}, "a secret does not belong"),
        ({"url": None}, "set url"),
        ({"url": None, "fixed": {"marks": []}, "token_env": "T"}, "url is missing"),
    ],
)
def test_a_config_that_would_mislead_the_plant_is_refused(keys, words):
    with pytest.raises((ConfigError, ValueError), match=words):
        HttpMes(MesConfig.model_validate({"url": "http://127.0.0.1"} | keys))
