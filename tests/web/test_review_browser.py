from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from linesvc.app.demo_model import demo_model_path
from linesvc.domain.progress import silent
from linesvc.domain.surface import Surface
from linesvc.records.reviews import Choice, Reviews
from linesvc.training.model_file import load_model
from linesvc.web.server import Server
from sim.render.picture import render
from sim.render.presets import line_scene
from tests.quality.samples import mark, record, with_surface
from tests.web.reviewing import chosen, keep, start
from tests.web.test_browser import CUT_WORDS, SCREENS, cracked

pytestmark = pytest.mark.peer


def serving(site, name=""):
    return Server(start(site, name), "127.0.0.1", 0, threads=1)


def press(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


def test_a_review_by_keyboard_alone(site, page):
    tires = record("worn", "REJECT", marks=(mark(89.9),)), cracked("cracked"), record("fine")
    for tire in keep(site, *tires):
        site.photograph(tire)
    barcode, picture = page.locator("h1"), page.locator(".zoom img")
    with serving(site) as server:
        page.goto(server.url)
        page.keyboard.press("g")  # With no name yet, this leads to the name's field.
        page.keyboard.type("QE gbd\n")
        assert chosen(site) == []
        press(page, "b")
        expect(barcode).to_have_text("cracked")
        page.keyboard.press("z")
        expect(picture).to_have_js_property("naturalWidth", 320)
        assert "frame.jpg" in picture.get_attribute("src")
        assert page.locator(".zoom").evaluate("view => view.scrollTop > view.clientHeight")
        with page.expect_navigation():
            page.keyboard.down("b")
        page.keyboard.down("b")  # Held, so it repeats.
        page.keyboard.up("b")
        press(page, "p")
        expect(page.locator(".chosen")).to_contain_text("DAMAGED RUBBER QE gbd")
        assert chosen(site) == [("worn", "bad_marks", "QE gbd"), ("cracked", "damaged", "QE gbd")]
        for width, height in SCREENS:
            page.set_viewport_size({"width": width, "height": height})
            assert page.evaluate(CUT_WORDS) == []
            assert page.locator("#choices").bounding_box()["height"] < height / 5
            expect(page.get_by_role("button", name="Good")).to_be_in_viewport(ratio=1)
        press(page, "u")
        press(page, "u")
        expect(barcode).to_have_text("worn")
        assert chosen(site) == []
        for key in "Gmd":
            press(page, key)
        expect(barcode).to_have_text("No kept frame is waiting")
    assert [condition for _, condition, _ in chosen(site)] == ["good", "bad_marks", "damaged"]


def test_from_a_review_to_a_trained_model(site, page):
    old, new = demo_model_path(silent), site.folder / "new.model"
    for seed in range(7000, 7010):
        picture, _ = render(line_scene(seed, mold=21))
        keep(site, record(str(seed), at_s=seed), new_mold=True, picture=picture)
    with serving(site, "QE") as server:
        page.goto(server.url)
        expect(page.locator(".zoom img")).to_have_js_property("naturalWidth", 2448)
        for key in "m" + "g" * 9:
            press(page, key)
        folder = page.locator(".uses code").first.inner_text().split('"')[1]
    (trained,) = site.json("train", "--add-to", old, "--good-frames", folder, "--out", new)
    *known, added = load_model(new).library.molds
    assert (len(known), added.tires) == (len(load_model(old).library.molds), 9)
    assert [mold["name"] for mold in trained["molds"]] == [added.name]


def test_an_open_page_outlives_a_restart(site, page):
    keep(site, record("1"), record("2"))
    with serving(site, "QE") as server:
        page.goto(server.url)
    with Server(start(site, "QE"), "127.0.0.1", urlsplit(server.url).port, threads=1):
        press(page, "g")
        expect(page.locator("h1 .barcode")).to_be_visible()
    assert len(chosen(site)) == 1


def test_every_choice_can_be_found_and_the_list_says_what_training_lacks(site, page):
    known = Surface(0, 1, 1, (), mold="A7")
    tires = keep(site, *(with_surface(record(f"T{n:03}", at_s=n), known) for n in range(125)))
    reviews = Reviews(site.data_dir)
    for number, tire in enumerate(tires):
        condition = "good" if number < 5 else "bad_marks"
        names = {"result_id": tire.result_id, "barcode": tire.tire.barcode}
        reviews.add(Choice(time=tire.created_at, by="QE", condition=condition, **names))
    barcodes = page.locator(".card .barcode")
    with serving(site) as server:
        page.goto(f"{server.url}reviewed")
        expect(page.locator(".uses")).to_contain_text("mold A7: 5, and training needs 3 more")
        page.get_by_role("link", name="Next").click()
        expect(barcodes).to_have_count(25)
        page.get_by_label("Choice").select_option("good")
        page.get_by_role("button", name="Find").click()
        expect(barcodes).to_have_count(5)
        page.get_by_label("Barcode or reviewer").fill("t003")
        page.keyboard.press("Enter")
        expect(barcodes).to_have_text(["T003"])
