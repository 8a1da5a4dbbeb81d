import json
from dataclasses import replace
from pathlib import Path

import pytest

from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from linesvc.domain.surface import DefectKind, Region
from linesvc.domain.values import Judgment, Reason, Route, Verdict
from sim.faults import SimFault
from tests.samples import CRACKED, EXPECTATION, GOOD, RED_CIRCLE, SOUND, record

API = (Path(__file__).parents[3] / "docs/mes-openapi.yaml").read_text()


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
    for field in (*result, *result["marks"][0], *result["surface"]):
        assert f" {field}:" in API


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


def test_a_surface_that_was_not_checked_is_never_reported_as_sound(plant):
    dark = Judgment(Verdict.UNINSPECTED, (Reason.NO_LIGHT,), "too dark")
    hidden = replace(GOOD, surface=replace(SOUND, coverage=0.2))
    for unchecked in (record(judgment=dark), replace(record(), findings=hidden)):
        plant.mes.report(unchecked)
        result = plant.server.latest_result
        assert (result["surfaceState"], result["surface"]) == ("unchecked", None)


def test_a_defect_is_reported_with_its_kind_size_and_place(plant):
    region = Region(1, 2, 3, 4, 0.9, DefectKind.HOLE, size_mm=7.5, bearing_deg=90)
    surface = replace(CRACKED, regions=(region,), mold="M7")
    plant.mes.report(replace(record(), findings=replace(GOOD, surface=surface)))
    told = plant.server.latest_result["surface"]
    assert (told["defective"], told["mold"], told["newMold"]) == (True, "M7", False)
    assert told["regions"] == [
        {"x": 1, "y": 2, "width": 3, "height": 4, "score": 0.9}
        | {"kind": "hole", "sizeMm": 7.5, "bearingDeg": 90, "clock": 6}
    ]
    assert all(f" {field}:" in API for field in told["regions"][0])
    assert f"[{', '.join(kind.name.lower() for kind in DefectKind)}]" in API
