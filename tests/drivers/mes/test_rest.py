import json
import ssl
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
import trustme

from drivers.mes.rest import HttpMes
from linesvc.config.mes import MesConfig
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.values import Route
from sim.faults import SimFault
from sim.mes import MesServer
from tests.samples import EXPECTATION, RED_CIRCLE, record


def fault_of(call, *arguments):
    with pytest.raises(FaultError) as raised:
        call(*arguments)
    return raised.value.fault


@pytest.mark.parametrize("barcode", ["0012", "../results", "a&partId=b #é+%20", "x\r\nHost: y"])
def test_a_barcode_arrives_as_the_text_that_it_is(plant, barcode):
    assert plant.mes.look_up(barcode) == replace(EXPECTATION, simulated=True)
    assert plant.asked == [barcode]


def test_a_report_has_the_fields_of_the_api_and_may_be_repeated(plant):
    for _ in range(2):
        plant.mes.report(record(route=Route.RELEASED))
    assert plant.server.routes == {"result-1": "released"}
    result = plant.server.latest_result
    assert (result["partId"], result["isSimulated"]) == ("0000000001", True)
    api = (Path(__file__).parents[3] / "docs/mes-openapi.yaml").read_text()
    for field in (*result, *result["marks"][0], *result["surface"]):
        assert f" {field}:" in api


@pytest.mark.parametrize(
    ("switch", "fault"),
    [
        (SimFault.MES_SLOW, faults.MES_LOOKUP_DOWN),
        (SimFault.MES_ERROR, faults.MES_LOOKUP_DOWN),
        (SimFault.MES_BUSY, faults.MES_LOOKUP_DOWN),
        (SimFault.MES_TOKEN_REFUSED, faults.MES_TOKEN_REFUSED),
        (SimFault.MES_UNKNOWN_BARCODE, faults.MES_UNKNOWN_BARCODE),
        (SimFault.MES_MALFORMED, faults.MES_BAD_REPLY),
        (SimFault.MES_HUGE_REPLY, faults.MES_BAD_REPLY),
    ],
)
def test_a_failed_look_up_is_named_and_the_next_one_works(plant, switch, fault):
    plant.faults.add(switch)
    assert fault_of(plant.mes.look_up, "1") == fault
    plant.faults.clear()
    assert plant.mes.look_up("1").product_code == "P205"


@pytest.mark.parametrize(
    ("switch", "fault"),
    [
        (SimFault.MES_REFUSES, faults.MES_REPORT_REFUSED),
        (SimFault.MES_TOKEN_REFUSED, faults.MES_TOKEN_REFUSED),
        (SimFault.MES_BUSY, faults.MES_REPORTS_WAITING),
        (SimFault.MES_ERROR, faults.MES_REPORTS_WAITING),
        (SimFault.MES_MALFORMED, faults.MES_REPORTS_WAITING),
        (SimFault.MES_HUGE_REPLY, faults.MES_REPORTS_WAITING),
        (SimFault.MES_LOST_REPLY, faults.MES_REPORTS_WAITING),
    ],
)
def test_an_unconfirmed_report_never_counts_as_delivered(plant, switch, fault):
    plant.faults.add(switch)
    assert fault_of(plant.mes.report, record()) == fault


@pytest.mark.parametrize(
    "changes",
    [
        {"partId": "another"},
        {"partId": 1},
        {"marks": None},
        {"marks": [{"color": "red", "shape": "unknown"}]},
        {"angleDeg": 90},
        {"size": {"outerDiameterMm": float("nan"), "rimDiameterMm": 400, "widthMm": 200}},
    ],
)
def test_a_doubtful_expectation_is_refused(plant, changes):
    reply = {"partId": "1", "productId": "P", "marks": [{"color": "Red ", "shape": "SOLID_CIRCLE"}]}
    plant.server.answer = lambda *_: (200, json.dumps(reply).encode())
    assert plant.mes.look_up("1").marks == (RED_CIRCLE,)
    reply |= changes
    assert fault_of(plant.mes.look_up, "1") == faults.MES_BAD_REPLY


def test_a_refusal_that_quotes_the_token_does_not_pass_it_on(plant):
    plant.server.answer = lambda _target, authorization, _body: (400, authorization)
    with pytest.raises(FaultError, match=r"Bearer \*\*\*"):
        plant.mes.report(record())


def test_https_needs_the_plants_certificate_authority(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    (tmp_path / "token").write_bytes(b"\xef\xbb\xbfs3cret\r\n")
    with MesServer(lambda _: EXPECTATION, "s3cret", set(), tls=tls) as server:
        keys = {"url": f"https://127.0.0.1:{server.port}", "token_file": tmp_path / "token"}
        with closing(HttpMes(MesConfig(**keys, ca_file=tmp_path / "ca.pem"))) as mes:
            assert mes.look_up("1").product_code == "P205"
        with closing(HttpMes(MesConfig(**keys))) as mes, pytest.raises(FaultError, match="TLS"):
            mes.look_up("1")
