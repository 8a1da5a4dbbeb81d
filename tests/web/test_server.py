import re
import subprocess
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from linesvc.app.monitoring import Monitoring
from linesvc.domain import faults
from linesvc.domain.errors import ConfigError
from linesvc.domain.surface import Region, Surface, SurfacePolicy
from linesvc.domain.values import Route
from linesvc.records.database import database_path
from linesvc.records.evidence_overlay import callouts
from linesvc.web.server import StatusServer
from tests.quality.samples import Site, mark, recent, record, with_surface, words
from tests.web.station import Loop, on_port_of


def get(server, path="", method="GET", **headers):
    with urllib3.PoolManager(retries=False) as pool:
        return pool.request(method, server.url + path, headers=headers)


@pytest.mark.parametrize(
    ("change", "state", "code"),
    [
        ({}, "RUNNING", 200),
        ({"faults": [faults.STAMP_WEARING]}, "WARNING", 200),
        ({"links": {"mes": False}}, "WARNING", 200),
        ({"faults": [faults.MES_LOOKUP_DOWN]}, "FAULT", 200),
        ({"faults": [faults.BELT_NO_BARCODE]}, "WARNING", 200),
        ({"faults": [faults.PLC_WRONG_RELEASE]}, "FAULT", 200),
        ({"faults": [faults.PLC_BYPASS]}, "BYPASSED", 200),
        ({"ready": False}, "NOT READY", 503),
        ({"age_s": 3}, "STALE", 503),
    ],
)
def test_the_page_and_the_health_check_tell_the_state(site, change, state, code):
    loop = Loop()
    vars(loop).update(change)
    site.save(recent())
    with StatusServer(site.settings, loop) as server:
        page, health = get(server).data.decode(), get(server, "healthz")
    assert f"<h1>{state}</h1>" in page
    assert ("RUNNING" in page) == (state == "RUNNING")
    assert all(fault.code in page for fault in loop.faults)
    assert (health.status, health.json()["state"]) == (code, state.lower().replace(" ", "_"))


def test_a_fault_of_one_tire_turns_red_once_it_takes_every_tire(site):
    loop, states = Loop(), []
    loop.faults = [faults.BELT_NO_BARCODE]
    with StatusServer(site.settings, loop) as server:
        for verdict in ("UNINSPECTED", "UNINSPECTED", "UNINSPECTED", "PASS"):
            server.observe(record(verdict=verdict))
            states.append(get(server, "healthz").json()["state"])
    assert states == ["warning", "warning", "fault", "warning"]


@pytest.mark.parametrize("mode", ["enforce", "shadow", "off"])
def test_a_notice_stands_unless_the_surface_check_is_enforced(tmp_path, mode):
    with StatusServer(Site(tmp_path, f'surface.mode = "{mode}"').settings, Loop()) as server:
        page, health = get(server).data.decode(), get(server, "healthz").json()
    assert health["surface_mode"] == mode
    assert ("A damaged tire can pass" in page) == bool(health["notices"]) == (mode != "enforce")


def test_under_the_bypass_key_nothing_says_that_tires_are_diverted(site):
    loop = Loop()
    loop.faults = [fault for fault in faults.CATALOGUE if fault != faults.PLC_DIVERT_FAILED]
    site.save(recent(verdict="REJECT", route=Route.BYPASSED))
    with StatusServer(site.settings, loop) as server:
        assert b"diverted" not in get(server).data


def test_the_page_counts_the_current_shift_from_the_records(tmp_path):
    now = datetime.now(UTC).astimezone()
    starts = {"blue": now - timedelta(hours=1), "gold": now + timedelta(hours=1)}
    site = Site(tmp_path, "".join(f'station.shifts.{n} = "{t:%H:%M}"\n' for n, t in starts.items()))
    site.save(recent(ago_s=4000), recent(ago_s=-3e8), recent(verdict="UNINSPECTED"))
    site.save(recent(verdict="REJECT"), recent(ago_s=3000), recent())
    with StatusServer(site.settings, Loop()) as server:
        page = words(get(server).data.decode())
    assert f"blue since {starts['blue']:%H:%M} 2 PASS 1 REJECT 1 UNINSPECTED 66.6% YIELD" in page


def test_a_damaged_record_is_named_and_the_others_are_shown(site):
    site.save(recent("first"), recent("second"))
    site.sql("UPDATE records SET body = '{' WHERE id = 2")
    with StatusServer(site.settings, Loop()) as server:
        for path in ("", "tires"):
            page = words(get(server, path).data.decode())
            assert "record 2 is damaged" in page
            assert "summary of first" in page


def test_a_defect_of_the_last_release_is_placed_without_size_label_or_close_up(site):
    site.save(
        with_surface(record(verdict="REJECT"), Surface(2, 1, 1, (Region(240, 115, 9, 9, 2),)))
    )
    with StatusServer(site.settings, Loop()) as server:
        page = words(get(server, "tire?barcode=007").data.decode())
    assert "1: crack or cut 90 degrees clockwise from the red circle, mid-sidewall" in page


def test_metrics_count_tires_and_show_what_stands(site):
    loop = Loop()
    loop.faults, loop.age_s = [faults.CAMERA_NO_FRAME], 3
    site.save(record())
    with StatusServer(site.settings, loop) as server:
        server.observe(record(verdict="REJECT"))
        families = text_string_to_metric_families(get(server, "metrics").data.decode())
    values = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert {
        ("linesvc_tires_total", "REJECT"): 1,
        ("linesvc_tires_total", "PASS"): 0,
        ("linesvc_reasons_total", "mark_incomplete"): 1,
        ("linesvc_latency_seconds_sum",): 0.4,
        ("linesvc_alarm", "CAM-02"): 1,
        ("linesvc_ready",): 0,
        ("linesvc_outbox_reports", "waiting"): 1,
        ("linesvc_unsent_reports", "mes"): 1,
    }.items() <= values.items()


def test_only_a_tire_s_own_pictures_are_served_and_nothing_is_written(site):
    tire = record()
    site.save(tire)
    site.photograph(tire)
    with StatusServer(site.settings, Loop()) as server:
        own = f"?attempt={tire.result_id}"
        assert get(server, f"pictures/mark-1.png{own}").data.startswith(b"\x89PNG")
        assert get(server, f"pictures/frame.jpg{own}").data.startswith(b"\xff\xd8")
        assert f"pictures/sidewall.jpg{own}".encode() in get(server, f"tire{own}").data
        assert get(server, f"pictures/sidewall.jpg{own}").data.startswith(b"\xff\xd8")
        for path in (f"manifest.json{own}", f"..%2fx{own}", "overlay.jpg?attempt=x", "frame.jpg"):
            assert get(server, f"pictures/{path}").status == 404
        assert get(server, "tire?barcode=7").status == 404
        assert get(server, method="POST").status == 405


def test_alarms_are_shown_even_without_the_database(site):
    database_path(site.data_dir).write_text("ruined" * 100)
    with StatusServer(site.settings, Loop()) as server:
        assert b"Records cannot be read" in get(server).data
        assert [get(server, path).status for path in ("metrics", "tire?barcode=1")] == [200, 503]


def test_a_foreign_host_name_is_refused(tmp_path):
    with StatusServer(Site(tmp_path, 'web.names = ["Line2.test"]').settings, Loop()) as server:
        hosts = ("localhost:1", "[::1]:1", "line2.test", "other.test", "127.0.0.1.other.test", "[")
        assert [get(server, Host=host).status for host in hosts] == [200] * 3 + [400] * 3


def test_a_password_guards_every_address(tmp_path):
    (tmp_path / "secret").write_text("sésame\n", "utf-8")
    with StatusServer(Site(tmp_path, 'web.password_file = "secret"').settings, Loop()) as server:
        for path in ("", "healthz", "metrics", "tire", "pictures/overlay.jpg", "static/page.css"):
            assert get(server, path).status == 401
        for password, code in (("sésame", 200), ("sesame", 401), ("", 401)):
            given = urllib3.make_headers(basic_auth=f"any:{password}", basic_auth_encoding="utf-8")
            assert get(server, **given).status == code


def test_the_network_is_refused_without_a_password(tmp_path):
    with pytest.raises(ConfigError, match="password"):
        Site(tmp_path, 'web.host = "0.0.0.0"')
    with pytest.raises(ConfigError, match="password_env"):
        StatusServer(Site(tmp_path, 'web.password_env = "LINESVC_UNSET"').settings, Loop())


def test_a_busy_port_raises_and_no_thread_is_left(site):
    before = set(threading.enumerate())
    with StatusServer(site.settings, Loop()) as first:
        second = StatusServer(on_port_of(first, site.settings), Loop())
        with pytest.raises(OSError), second:
            pass
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()


def test_the_main_process_is_spared_the_heavy_libraries():
    script = "import sys, linesvc.web.server, linesvc.quality.drift; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"scipy", "onnxruntime", "matplotlib", "sklearn", "linesvc.vision"} & set(loaded)


def test_the_page_gives_the_surface_check_that_is_in_force(site):
    journal = SimpleNamespace(notice=(notices := []).append)
    with closing(Monitoring(site.settings, [], print, journal)) as monitoring:
        server = SimpleNamespace(url=notices[0].split()[-1])
        criteria = site.settings.criteria(None)
        monitoring.use(criteria.model_copy(update={"surface": SurfacePolicy(mode="off")}))
        assert "SURFACE: OFF" in get(server).data.decode()
        assert get(server, "healthz").json()["surface_mode"] == "off"


def test_a_mark_has_one_figure_in_the_picture_and_beside_it(site):
    site.save(tire := recent(marks=(mark(91.96),)))
    site.photograph(tire)
    with StatusServer(site.settings, Loop()) as server:
        page = words(get(server, "tire?barcode=007").data.decode())
    (in_the_picture,) = callouts(tire, [])
    assert set(re.findall(r"[\d.]+%", page)) == {in_the_picture.text.split()[-1]}


@pytest.mark.parametrize(
    "typed",
    [
        "000028034232",
        "0028034 232",
        "*0028034232*",
        '="0028034232"',
        "\uff14\uff12\uff13\uff12",
        "4232",
    ],
)
def test_a_barcode_is_found_however_it_is_typed(site, typed):
    site.save(recent("0028034232"), recent("0028034232"), recent("0028034233"))
    with StatusServer(site.settings, Loop()) as server:
        page = get(server, f"tire?{urlencode({'barcode': typed})}").data.decode()
    assert '<h1><b class="barcode">0028034232</b></h1>' in page


@pytest.mark.parametrize("typed", ["000034232", "***", "32"])
def test_a_search_that_finds_no_tire_gives_advice_and_not_another_tire(site, typed):
    site.save(recent("0028034232"), recent(""))
    with StatusServer(site.settings, Loop()) as server:
        reply = get(server, f"tire?{urlencode({'barcode': typed})}")
    assert (reply.status, b"Type only the last 3" in reply.data) == (404, True)
