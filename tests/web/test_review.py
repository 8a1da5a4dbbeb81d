import os
import re
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock
from urllib.request import urlopen

import pytest

from linesvc.domain.period import Period
from linesvc.domain.surface import Surface
from linesvc.domain.values import Judgment, Reason, Verdict
from linesvc.files.account import os_user
from linesvc.records.database import open_for_writing
from linesvc.records.evidence_files import evidence_root, find_frame, frame_places
from linesvc.records.retention import Archive
from linesvc.records.reviewed_frames import kept_frames, training_folder
from linesvc.records.reviews import Reviews, reviews_path
from linesvc.training.datasets import sorted_pictures
from tests.quality.samples import HOSTILE, NOON, Site, mark, record, with_surface, words
from tests.web.reviewing import chosen, keep, start


def post(app, tire, condition=None, by="QE", **others):
    form = {"token": app.jinja_env.globals["form_token"], "by": by, "condition": condition}
    path, query = "/choose" if condition else "/undo", {"attempt": tire.result_id}
    return app.test_client().post(path, query_string=query, data=form | others)


def shelves(site, tire):
    return [
        shelf for shelf, path in frame_places(site.data_dir, tire, ".png").items() if path.exists()
    ]


def test_the_doubtful_come_first(site):
    keep(
        site,
        record("T-dark", "UNINSPECTED"),
        record("T-clear", marks=(mark(100),)),
        record("T-broken", "REJECT"),
        with_surface(record("T-new"), Surface(-3, 1, 1, (), new_mold=True)),
        record("T-worn", marks=(mark(92),)),
        with_surface(record("T-close"), Surface(0.9, 1, 1, ())),
        with_surface(record("T-shadow"), Surface(9, 1, 1, ())),
    )
    site.save(record("T-frameless"))
    page = start(site).test_client().get("/waiting").text
    order = ["shadow", "close", "worn", "new", "broken", "clear", "dark"]
    assert re.findall(r'"barcode">T-(\w+)', page) == order
    assert "92% is near its limit of 90%" in page


def test_frames_are_listed_newest_first_within_the_period(site):
    tires = keep(site, *(record(at_s=3600 * hours, result_id=f"a/{hours}") for hours in (0, 1, 24)))
    assert list(kept_frames(site.data_dir, Period())) == ["a/24", "a/1", "a/0"]
    period = Period(tires[1].created_at, tires[2].created_at)
    assert list(kept_frames(site.data_dir, period)) == ["a/1"]


def test_choices_outlive_a_restart_and_expiry_and_only_rubber_is_trained_on(site):
    dark = Judgment(Verdict.UNINSPECTED, (Reason.NO_LIGHT,), "dark")
    good, damaged, worn, unlit, unseen = keep(
        site, record("1"), record("2"), record("3", "REJECT"), record("4", judgment=dark), record()
    )
    app = start(site)
    for tire, condition in (
        (good, "good"),
        (damaged, "damaged"),
        (worn, "bad_marks"),
        (unlit, "good"),
    ):
        assert post(app, tire, condition, by="  Zoë ").status_code == 303
    assert shelves(site, good) == ["frames/pass", "reviewed/good"]
    assert shelves(site, damaged) == ["reviewed/bad"]
    assert abs(Reviews(site.data_dir).of(good.result_id).time - datetime.now(UTC)).seconds < 600

    Archive(evidence_root(site.data_dir), site.settings.evidence).sweep(NOON + timedelta(days=999))
    assert find_frame(site.data_dir, unseen) is None
    assert post(app, unseen, "good").status_code == 410
    assert site.json("trace", "3")[0]["frame"] == str(find_frame(site.data_dir, worn))
    pictures = sorted_pictures(training_folder(site.data_dir), None, print)
    assert {each.path: each.defective for each in pictures} == {
        find_frame(site.data_dir, good): False,
        find_frame(site.data_dir, damaged): True,
    }
    again = start(site).test_client()
    assert "No kept frame is waiting" in again.get("/", follow_redirects=True).text
    assert "BAD: DAMAGED RUBBER Zoë" in words(again.get(f"/tire?attempt={damaged.result_id}").text)


@pytest.mark.parametrize("links", [True, False])
def test_undo_goes_back_one_choice_and_only_ones_own(site, monkeypatch, links):
    if not links:
        monkeypatch.setattr(os, "link", Mock(side_effect=PermissionError))
    surface = Surface(0, 1, 1, (), new_mold=True)
    (tire,) = keep(site, with_surface(record(), surface), new_mold=True)
    app = start(site)
    post(app, tire, "damaged", by="A")
    assert (training_folder(site.data_dir) / "good").is_dir()
    seen = Reviews(site.data_dir).of(tire.result_id).time.isoformat()
    post(app, tire, "good", by="B", seen=seen)
    post(app, tire, "good", by="B", seen=seen)
    assert post(app, tire, by="A").status_code == 409
    post(app, tire, by="B")
    assert (chosen(site), shelves(site, tire)) == ([("007", "damaged", "A")], ["reviewed/bad"])
    post(app, tire, by="A")
    assert (chosen(site), shelves(site, tire)) == ([], ["frames/new-mold"])


def test_a_reviewer_is_told_of_another_choice_before_overriding_it(site):
    (tire,) = keep(site, record())
    post(app := start(site), tire, "damaged", by="A")
    reply = post(app, tire, "good", by="B")
    assert (reply.status_code, "A has just chosen" in reply.text) == (409, True)
    assert chosen(site) == [("007", "damaged", "A")]
    page = app.test_client().get(f"/tire?attempt={tire.result_id}").text
    post(app, tire, "good", by="B", seen=re.search('name="seen" value="(.*?)"', page)[1])
    assert chosen(site) == [("007", "good", "B")]


def test_undo_is_for_the_tire_that_is_shown_or_was_just_judged(site):
    first, second, third = keep(site, *(record(str(n), at_s=n) for n in range(3)))
    app = start(site, "QE")

    def undoes(address):
        page = app.test_client().get(address, follow_redirects=True).text
        return re.findall(r'formaction="undo\?attempt=(.*?)"', page)

    post(app, first, "good")
    assert undoes(post(app, second, "good").location) == [second.result_id]
    assert undoes(f"/tire?attempt={first.result_id}") == [first.result_id]
    assert undoes(f"/tire?attempt={third.result_id}") == undoes("/reviewed") == []
    assert undoes(post(app, first).location) == []


def test_the_name_given_at_the_start_comes_before_one_that_the_browser_remembers(site):
    (tire,) = keep(site, record())
    app = start(site)
    cookie = {"Cookie": post(app, tire, "good", by="A").headers["Set-Cookie"].partition(";")[0]}
    for server, name in ((app, "A"), (start(site), "A"), (start(site, "B"), "B")):
        page = server.test_client(use_cookies=False).get("/waiting", headers=cookie).text
        assert f'name="by" value="{name}"' in page


def test_a_choice_needs_no_lock_on_the_records(site):
    (tire,) = keep(site, record())
    with closing(open_for_writing(site.data_dir)) as station:
        station.execute("BEGIN IMMEDIATE")
        assert post(start(site), tire, "good").status_code == 303


def test_a_choice_names_the_systems_user_beside_the_typed_name(site):
    (tire,) = keep(site, record())
    post(start(site), tire, "good")
    assert Reviews(site.data_dir).of(tire.result_id).user == os_user()


def test_a_start_mends_what_a_power_cut_left(site):
    first, second = keep(site, record("1"), record("2"))
    home = find_frame(site.data_dir, first)
    post(start(site), first, "damaged")
    find_frame(site.data_dir, first).rename(home)
    with reviews_path(site.data_dir).open("ab") as log:
        log.write(b'{"time": "20\xc3')
    app = start(site)
    assert shelves(site, first) == ["reviewed/bad"]
    assert "line 2: damaged" in app.test_client().get("/reviewed").text
    post(app, second, "good")
    assert chosen(site) == [("1", "damaged", "QE"), ("2", "good", "QE")]


def test_a_choice_that_cannot_be_written_says_so_and_moves_nothing(site):
    (tire,) = keep(site, record())
    app = start(site)
    reviews_path(site.data_dir).mkdir()
    reply = post(app, tire, "damaged")
    assert (reply.status_code, "reviews.jsonl" in reply.text) == (503, True)
    assert shelves(site, tire) == ["frames/pass"]


def test_it_is_guarded_and_takes_only_its_own_forms(site, tmp_path):
    (tire,) = keep(site, record())
    app = start(site)
    for wrong, status in (({"token": ""}, 403), ({"token": "é"}, 403), ({"by": " "}, 400)):
        assert post(app, tire, "good", **wrong).status_code == status
    assert post(app, tire, "maybe").status_code == 400
    assert post(app, record(), "good").status_code == 404
    assert app.test_client().get("/choose").status_code == 405
    assert app.test_client().get("/", headers={"Host": "elsewhere.test"}).status_code == 400
    assert app.test_client().get("/waiting").headers["X-Frame-Options"] == "DENY"
    (tmp_path / "password").write_text("secret")
    locked = start(Site(tmp_path, "web.password_file = 'password'"))
    assert post(locked, tire, "good").status_code == 401
    assert locked.test_client().get("/waiting", auth=("", "secret")).status_code == 200
    assert chosen(site) == []


@pytest.mark.parametrize("text", HOSTILE[:2])
def test_outside_text_stays_text(site, text):
    (tire,) = keep(site, record(text))
    app = start(site, text)
    post(app, tire, "good", by=text)
    for path in ("/reviewed", f"/tire?attempt={tire.result_id}"):
        page = app.test_client().get(path).text
        assert "alert(1)" in page and text not in page


def test_a_backup_keeps_the_choices_and_a_restore_the_newer_ones(site):
    first, second = keep(site, record("1"), record("2"))
    post(start(site), first, "good")
    site.run("backup", site.folder / "b.zip")
    reviews_path(site.data_dir).unlink()
    post(start(site), second, "damaged")
    for _ in range(2):
        assert site.run("restore", site.folder / "b.zip").exit_code == 0
    post(start(site), first, "bad_marks")
    post(start(site), first)
    assert chosen(site) == [("1", "good", "QE"), ("2", "damaged", "QE")]


def test_only_a_whole_period_of_choices_proves_a_station_fit(site):
    def report(*more):
        out = site.folder / "r.html"
        targets = "--max-misses", 50, "--max-false-rejects", 50
        result = site.run("report", "--reviewed", "--out", out, *targets, *more)
        return result.stderr if result.exit_code else words(out.read_text("utf-8"))

    tires = keep(site, *(record(f"T{n}", "PASS" if n % 2 else "REJECT", n) for n in range(12)))
    (missed,) = keep(site, record("missed", at_s=60))
    assert "run 'linesvc review'" in report()
    app = start(site)
    for n, tire in enumerate(tires):
        post(app, tire, "good" if n % 2 else "bad_marks")
    page = report()
    assert "Not proven: only 6 of 7 passed tires and 6 of 6 rejected ones were judged" in page
    assert "Both targets are proven" in report("--to", missed.created_at.isoformat())
    post(app, missed, "damaged")
    page = report()
    assert "Misses 1 of 7 bad tires" in page and "False rejects 0 of 6" in page and "by QE" in page


def test_the_command_serves_until_stopped_and_only_once_a_folder(site):
    keep(site, record())
    command = [sys.executable, "-m", "linesvc", "review", "--config", site.config, "--port", "0"]
    with subprocess.Popen([*command, "--by", "QE"], stdout=subprocess.PIPE, text=True) as review:
        try:
            with urlopen(re.search(r"http://127\S+", review.stdout.readline())[0]) as reply:
                assert 'value="QE"' in reply.read().decode()
            second = subprocess.run(command, capture_output=True, text=True, timeout=60)
            assert (second.returncode, "already running" in second.stderr) == (1, True)
        finally:
            review.terminate()
    assert review.returncode == 0 or sys.platform == "win32"
