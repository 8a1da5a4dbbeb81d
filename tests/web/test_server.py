import subprocess
import sys
import threading

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from linesvc.domain import faults
from linesvc.domain.errors import ConfigError
from linesvc.records.database import database_path
from linesvc.web.server import StatusServer
from tests.quality.samples import Site, record
from tests.web.station import Loop, on_port_of


def get(server, path="", method="GET", **headers):
    with urllib3.PoolManager(retries=False) as pool:
        return pool.request(method, server.url + path, headers=headers)


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.mark.parametrize(
    ("change", "state", "code"),
    [
        ({}, "RUNNING", 200),
        ({"faults": [faults.STAMP_WEARING]}, "WARNING", 200),
        ({"links": {"mes": False}}, "WARNING", 200),
        ({"faults": [faults.MES_LOOKUP_DOWN]}, "FAULT", 200),
        ({"faults": [faults.PLC_BYPASS]}, "BYPASSED", 200),
        ({"ready": False}, "NOT READY", 503),
        ({"age_s": 3}, "STALE", 503),
    ],
)
def test_the_page_and_the_health_check_tell_the_state(site, change, state, code):
    loop = Loop()
    vars(loop).update(change)
    with StatusServer(site.settings, loop) as server:
        page, health = get(server).data.decode(), get(server, "healthz")
    assert f"<h1>{state}</h1>" in page
    assert ("RUNNING" in page) == (state == "RUNNING")
    assert all(fault.code in page for fault in loop.faults)
    assert (health.status, health.json()["state"]) == (code, state.lower().replace(" ", "_"))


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
    }.items() <= values.items()


def test_only_a_tire_s_own_pictures_are_served_and_nothing_is_written(site):
    tire = record()
    site.save(tire)
    site.photograph(tire)
    with StatusServer(site.settings, Loop()) as server:
        assert get(server, "pictures/1/mark-1.png").data.startswith(b"\x89PNG")
        for path in ("1/manifest.json", "2/overlay.jpg", "1/..%2fx", "9" * 30 + "/overlay.jpg"):
            assert get(server, f"pictures/{path}").status == 404
        assert get(server, "tire?barcode=7").status == 404
        assert get(server, method="POST").status == 405


def test_alarms_are_shown_even_without_the_database(site):
    database_path(site.data_dir).write_text("ruined" * 100)
    with StatusServer(site.settings, Loop()) as server:
        assert b"The records cannot be read" in get(server).data
        assert [get(server, path).status for path in ("metrics", "tire?barcode=1")] == [200, 503]


def test_a_foreign_host_name_is_refused(tmp_path):
    with StatusServer(Site(tmp_path, 'web.names = ["Line2.test"]').settings, Loop()) as server:
        hosts = ("localhost:1", "[::1]:1", "line2.test", "other.test", "127.0.0.1.other.test", "[")
        assert [get(server, Host=host).status for host in hosts] == [200] * 3 + [400] * 3


def test_a_password_guards_every_address(tmp_path):
    (tmp_path / "secret").write_text("sésame\n", "utf-8")
    with StatusServer(Site(tmp_path, 'web.password_file = "secret"').settings, Loop()) as server:
        for path in ("", "healthz", "metrics", "tire", "pictures/1/overlay.jpg", "static/page.css"):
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
    assert not {"scipy", "numba", "matplotlib", "cv2", "numpy", "linesvc.vision"} & set(loaded)
