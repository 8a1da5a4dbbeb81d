"""Replies that look like a receipt or an expectation, and are none."""

import json
from dataclasses import replace

import pytest

from linesvc.app.checks.plant import check_mes
from linesvc.config import Settings
from linesvc.domain import faults
from linesvc.domain.faults import FaultError
from tests.drivers.camera.rig import raises
from tests.drivers.mes.raw import answering, reply
from tests.samples import record

ID = "0f8fad5b-d9cb-469f-a165-70867728950e"
RECORD = replace(record(), result_id=ID)
ROW = {"serial": "1", "sku": "P", "dots": ["red ring"]}
NO_PART_ID = {"product_id": "value[0].sku", "marks": "value[0].dots"}
WITH_PART_ID = NO_PART_ID | {"part_id": "value[0].serial"}


@pytest.mark.parametrize("receipt", ["id", "status"])
@pytest.mark.parametrize(
    ("status", "body"),
    [
        (200, {"jsonrpc": "2.0", "id": ID, "error": {"code": -1, "message": "order closed"}}),
        (200, {"id": ID, "data": None, "errors": [{"message": "order closed"}]}),
        (200, {"resultId": ID, "success": False, "message": "order closed"}),
        (201, {"resultId": ID, "Status": "FAILED", "text": "order closed"}),
        (200, {"id": ID, "result": {"errorCode": 17, "text": "order closed"}}),
        (200, {"d": {"ResultId": ID, "Return": [{"TYPE": "E", "MESSAGE": "order closed"}]}}),
        (207, [{"id": ID, "status": 422, "detail": "order closed"}]),
        (409, {"id": ID, "error": "order closed"}),
        (200, b"ERROR: order closed"),
        (200, b"<s:Envelope><s:Body><s:Fault><text>order closed</text></s:Fault></s:Body>"),
    ],
)
def test_an_error_under_a_good_status_is_kept_and_quoted(receipt, status, body):
    with (
        answering(reply(status, body), receipt=receipt) as mes,
        raises(faults.MES_REPORT_REFUSED, "order closed"),
    ):
        mes.report(RECORD)


@pytest.mark.parametrize(
    "body",
    [
        {"id": ID, "error": None, "errors": [], "errorCode": 0, "success": True, "status": "ok"},
        {"id": ID, "ok": False, "status": "FAIL", "test": True},  # It repeats what was sent.
        {"d": {"ResultId": ID}},
    ],
)
def test_a_receipt_may_have_such_fields(body):
    sent = "{id: resultId, ok: `false`, status: 'FAIL', test: isSimulated}"
    with answering(reply(200, body), report={"body": sent}) as mes:
        assert mes.report(RECORD) is None


@pytest.mark.parametrize(
    "page",
    [
        reply(200, b"<!DOCTYPE html><title>Log in</title>"),
        reply(200, b"\xef\xbb\xbf\n<form action=/login>", "Content-Type: application/json"),
        reply(200, b"<h1>Log in</h1>", "Content-Type: text/html"),
    ],
)
def test_a_web_page_is_no_receipt_though_any_status_would_be(page):
    with answering(page, receipt="status") as mes, raises(faults.MES_REPORTS_WAITING, "web page"):
        mes.report(RECORD)
    with answering(reply(200, b"OK", "Content-Type: text/html"), receipt="status") as mes:
        assert mes.report(RECORD) is None


@pytest.mark.parametrize(
    ("body", "lookup"),
    [
        ({"value": [ROW | {"serial": "2"}, ROW]}, NO_PART_ID),
        ({"value": [ROW | {"serial": "2"}]}, NO_PART_ID),
        ({"asked": "1", "value": [ROW | {"serial": "2"}, ROW]}, NO_PART_ID | {"part_id": "asked"}),
        (ROW | {"serial": "2"}, {"product_id": "sku", "marks": "dots"}),
    ],
)
def test_an_mes_that_ignores_the_barcode_passes_no_tire_and_fails_the_check(body, lookup):
    with answering(reply(200, body), lookup=lookup) as mes:
        with raises(faults.MES_BAD_REPLY, r"set mes\.lookup\.part_id"):
            mes.look_up("1")
        assert not any(check_mes(Settings(mes=mes.config), code).ok for code in (None, "1"))


@pytest.mark.parametrize("starting", [reply(500), reply(404, b"<html>Deploying</html>")])
def test_an_error_from_an_mes_that_is_starting_does_not_prove_its_filter(starting):
    replies = iter([starting, *[reply(200, {"value": [ROW]})] * 2])
    with answering(lambda link, _: link.sendall(next(replies)), lookup=NO_PART_ID) as mes:
        mes.attend(None, "STARTING")
        with raises(faults.MES_BAD_REPLY, "may ignore the barcode"):
            mes.look_up("1")


def test_without_part_id_an_mes_that_heeds_the_barcode_is_asked_about_another_once():
    bodies = iter([[ROW], [], [ROW]])
    with answering(
        lambda connection, _: connection.sendall(reply(200, {"value": next(bodies)})),
        lookup=NO_PART_ID,
    ) as mes:
        assert [mes.look_up("1").product_code for _ in range(2)] == ["P"] * 2


@pytest.mark.parametrize(
    ("body", "lookup"),
    [
        ({"@odata.context": "x", "value": []}, WITH_PART_ID),
        ({"value": []}, NO_PART_ID),
        ({"value": None}, WITH_PART_ID),
        ([], {"product_id": "[0].sku", "marks": "[0].dots"}),
        ({"items": [], "hasMore": False}, {}),
        (None, {}),
    ],
)
def test_an_empty_answer_is_an_unknown_tire(body, lookup):
    with answering(reply(200, body), lookup=lookup) as mes:
        with raises(faults.MES_UNKNOWN_BARCODE):
            mes.look_up("1")
        assert check_mes(Settings(mes=mes.config), None).ok


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"values": [ROW], "notes": []}, "finds nothing"),
        ({"value": [ROW | {"dots": []}]}, "unmarked"),
        ({"value": None, "errors": ["no license"]}, "no license"),
        ({"value": [ROW], "errors": [{"message": "size unknown"}]}, "size unknown"),
        ({"value": [ROW], "success": False}, "'success' reports a failure"),
        (json.dumps({"value": [ROW]}).replace("]}", '], "dots": []}', 1).encode(), "twice"),
    ],
)
def test_a_wrong_mapping_an_error_or_a_key_sent_twice_is_no_unknown_tire(body, words):
    with (
        answering(reply(200, body), lookup=WITH_PART_ID) as mes,
        raises(faults.MES_BAD_REPLY, words),
    ):
        mes.look_up("1")


@pytest.mark.parametrize("status", [400, 401, 403, 429, 500])
def test_the_servers_words_are_quoted_for_any_error(status):
    page = b"<html><style>p {}</style><p>Plant&nbsp;4 is\n closed</p>"
    answer = reply(status, page, "WWW-Authenticate: Negotiate", "WWW-Authenticate: NTLM")
    with answering(answer) as mes:
        for call in (lambda: mes.look_up("1"), lambda: mes.report(RECORD)):
            with pytest.raises(FaultError, match=r"\d Plant 4 is closed .*Negotiate, NTLM"):
                call()
