import html
import io
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from linesvc.app import lettering
from linesvc.domain import faults
from linesvc.domain.decision import judge, uninspected
from linesvc.domain.errors import ConfigError
from linesvc.domain.faults import FaultError
from linesvc.domain.lettering import IN_ENGLISH
from linesvc.domain.phrases import say
from linesvc.domain.recipe import Recipe
from linesvc.domain.surface import Region, Surface, SurfacePolicy
from linesvc.domain.values import Challenge, Judgment, Reason, Route, Verdict, Versions
from linesvc.records.database import decode
from linesvc.records.evidence_pictures import make_bundle
from linesvc.records.versions import VersionStore
from linesvc.vision.burst import develop
from linesvc.web.server import Server, StatusServer
from tests.quality.samples import Site, frame, mark, recent, with_surface, words
from tests.web.reviewing import keep, start
from tests.web.station import Loop
from tests.web.test_browser import CUT_WORDS
from tests.web.test_server import get

SOUND = Surface(0, 1, 1, ())
CRACKED = Surface(2, 1, 1, (Region(150, 195, 20, 10, 2, size_mm=23, bearing_deg=90),))


def speaking(tmp_path, code, more=""):
    return Site(tmp_path, f"station.language = '{code}'\n{more}")


def judged(barcode, completeness, surface=SOUND, recipe=None, number=None, **fields):
    recipe = recipe or Recipe()
    tire = with_surface(recent(barcode, marks=(mark(completeness),), **fields), surface)
    judgment = judge(tire.findings, tire.expectation, recipe, SurfacePolicy())
    return replace(tire, judgment=judgment, versions=Versions("1", recipe.id, None, number))


def a_busy_shift(site):
    """Returns the pages that show it."""
    lost = uninspected([FaultError(faults.CAMERA_NO_FRAME)])
    known = judged("0048213975", 98)
    tires = [
        replace(known, judgment=lost, challenge=Challenge(Verdict.PASS, (), known.judgment)),
        recent("0048213976", "UNINSPECTED", judgment=lost),
        judged("0048213977", 98, ago_s=1),
        judged("0048213977", 91, simulated=True),
        judged("0048213978", 77, CRACKED, route=Route.BYPASSED),
    ]
    for tire in keep(site, *tires):
        site.photograph(tire)
    shown = [f"tire?attempt={tire.result_id}" for tire in tires]
    return ["", "tires", "guide", "nowhere", "tire?barcode=999", *shown], [
        shown[-1],
        "waiting",
        "reviewed",
    ]


def alarming():
    loop = Loop()
    loop.faults, loop.ready = [faults.CAMERA_LINK_DOWN, faults.SURFACE_NEW_MOLD], False
    loop.links["camera"], loop.simulated = False, True
    return loop


def test_no_english_is_left_on_a_chinese_page_and_programs_see_no_change(tmp_path):
    site = speaking(tmp_path, "zh", "surface.mode = 'shadow'")
    paths, review_paths = a_busy_shift(site)
    with StatusServer(site.settings, alarming()) as server:
        pages = [get(server, path).data.decode() for path in paths if path != "guide"]
        for_programs = get(server, "healthz").json(), site.json("trace", "0048213978")
    pages += [start(site).test_client().get(f"/{path}").text for path in review_paths]
    for page in pages:
        assert '<html lang="zh">' in page
        text = html.unescape(words(re.sub('<dd lang="en">.*?</dd>', "", page)))
        latin = set(re.findall(r"(?<![A-Za-z0-9])[A-Za-z][a-z]{2,}(?![A-Za-z0-9])", text))
        # Names, the samples' own text, and the command that lists more.
        assert latin <= {"linesvc", "line", "result", "abc", "script", "alert", "Esc"}
    english = Site(tmp_path, "surface.mode = 'shadow'")
    with StatusServer(english.settings, alarming()) as server:
        assert for_programs == (get(server, "healthz").json(), english.json("trace", "0048213978"))


def test_an_old_record_shows_in_todays_language_with_the_limit_of_its_day(tmp_path):
    site, strict = speaking(tmp_path, "de"), Recipe(marks={"circle_above": 93})
    criteria = site.settings.criteria(None).model_copy(update={"recipe": strict})
    number = VersionStore(site.data_dir).record(criteria, {}, "QE", "why").version
    as_then = Judgment(Verdict.REJECT, (Reason.MARK_INCOMPLETE,), "red circle 77% (medium missing)")
    site.save(replace(judged("kept", 77, recipe=strict, number=number), judgment=as_then))
    site.save(replace(judged("lost", 77, recipe=strict), judgment=as_then))
    site.save(replace(judged("overruled", 98), judgment=as_then))
    first = decode((Path(__file__).parents[1] / "records/record-schema-1.json").read_text())
    site.save(first)
    with StatusServer(site.settings, Loop()) as server:
        page = words(get(server, "tires").data.decode())
    assert re.search(r"kept \S+ FEHLERHAFT Kreis rot 77% vollständig \(nötig: über 93%\)", page)
    assert re.search(r"lost \S+ FEHLERHAFT Markierung unvollständig: Kreis rot 77%, Ober", page)
    assert re.search(r"overruled \S+ FEHLERHAFT Markierung unvollständig: Kreis rot 98%", page)
    assert first.tire.barcode in page and first.judgment.summary not in page


@pytest.mark.peer
@pytest.mark.parametrize("code", ["de", "es"])  # Chinese may break anywhere.
def test_no_translated_word_is_cut(tmp_path, page, code):
    site = speaking(tmp_path, code)
    site.save(*(recent(f"escaped{n}", "REJECT", route=Route.BYPASSED) for n in range(120)))
    paths, review_paths = a_busy_shift(site)
    with (
        StatusServer(site.settings, alarming()) as status,
        Server(start(site), "127.0.0.1", 0, threads=1) as review,
    ):
        addresses = [status.url + path for path in ("", "guide", paths[6], paths[-1])]
        for address in (*addresses, review.url + review_paths[0]):
            page.goto(address)
            for width in (1920, 390):
                page.set_viewport_size({"width": width, "height": 900})
                assert page.evaluate(CUT_WORDS) == [], (address, width)
                assert page.evaluate("document.documentElement.scrollWidth") <= width


def drawn(writer, text):
    canvas = np.zeros((60, 300, 3), np.uint8)
    writer.write(canvas, text, (5, 40), 28, (255, 255, 255))
    return canvas


@pytest.mark.peer
def test_chinese_words_in_a_picture_are_characters_and_not_question_marks(tmp_path):
    writer = lettering.make_lettering(speaking(tmp_path, "zh").settings.station)
    if writer is IN_ENGLISH:
        pytest.skip("no Chinese font is installed")
    assert np.array_equal(drawn(writer, say("red")), drawn(writer, "红色"))
    assert not np.array_equal(drawn(writer, say("red")), drawn(writer, say("yellow")))
    tire, overlays = judged("1", 77), []
    for each in (writer, IN_ENGLISH):
        with zipfile.ZipFile(
            io.BytesIO(make_bundle(tire, develop(frame()), Recipe(), each))
        ) as bundle:
            overlays.append(bundle.read("overlay.jpg"))
            assert b"77% complete" in bundle.read("manifest.json")
    assert overlays[0] != overlays[1]


def test_without_a_font_the_pictures_are_english_and_the_log_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(lettering, "_FONT_FOLDER", tmp_path)
    station, notices = speaking(tmp_path, "zh").settings.station, []
    assert lettering.make_lettering(station, notices.append) is IN_ENGLISH
    assert "fonts-wqy-microhei" in notices[0]
    with pytest.raises(ConfigError, match="not a TrueType"):
        named = speaking(tmp_path, "zh", "station.font_file = 'linesvc.toml'")
        lettering.make_lettering(named.settings.station)
