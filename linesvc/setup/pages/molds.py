"""Step 4, and daily work: the molds that are known, that wait, and that keep failing."""

import functools
import math
from collections.abc import Callable

import cv2
from flask import Flask, abort, render_template, request
from werkzeug import Response

from linesvc.domain.errors import InputError
from linesvc.domain.tire_size import describe_size
from linesvc.quality.same_place import FailingPlace
from linesvc.setup.desk import Desk
from linesvc.setup.mold_changes import MoldChanges
from linesvc.setup.survey import Overview
from linesvc.training.molds.clustering import MIN_TIRES
from linesvc.training.molds.picture import draw_mold
from linesvc.vision.surface.mold import Mold


def add_routes(app: Flask, desk: Desk) -> None:
    survey = desk.survey

    def overview() -> Overview:
        return survey.overview or Overview()

    def change(reason: str, work: Callable[[MoldChanges], str]) -> Response:
        return desk.start_signed(
            reason,
            lambda signature, progress: work(MoldChanges(desk.files, signature, progress)),
            "../molds",
        )

    def failing_place() -> FailingPlace:
        for each in overview().failing:
            if each.mold == request.form.get("mold"):
                return each
        raise InputError("Nothing changed: that mold's tires no longer fail at one place.")

    @app.get("/molds")
    def molds() -> str:
        survey.refresh()
        return render_template(
            "setup_molds.html",
            seen=survey.overview,
            name_of=desk.files.settings().surface.name_of,
            describe_size=describe_size,
            across_mm=lambda mold: mold.size_mm[1] / math.pi + mold.size_mm[0],
            least=MIN_TIRES,
        )

    @app.get("/molds/<mold_id>.jpg")
    def mold_picture(mold_id: str) -> Response:
        learned = (mold for named in overview().molds for mold in named.learned)
        mold = next((each for each in learned if each.name == mold_id), None) or abort(404)
        return Response(
            _jpeg(mold), headers={"Cache-Control": "max-age=600"}, mimetype="image/jpeg"
        )

    @app.post("/molds/learn")
    def learn() -> Response:
        """Only tires that the person has seen and left ticked, of one mold or of all."""
        ticked, key = set(request.form.getlist("tire")), request.form.get("mold")
        names = {
            tire: request.form.get(f"name {waiting.key}", "").strip()
            for waiting in overview().waiting
            for tire in waiting.tires
            if tire.name in ticked and key in (waiting.key, "all")
        }
        named = ", ".join(sorted(set(names.values()) - {""})) or "new molds"
        return change(f"learned {named}"[:200], lambda molds: molds.learn([*names], names))

    @app.post("/molds/learn-change")
    def learn_change() -> Response:
        found, ticked = failing_place(), set(request.form.getlist("tire"))
        records = [each for each in found.tires if each.result_id in ticked]
        reason = f"learned a change of mold {found.name}"
        return change(reason, lambda molds: molds.learn_change(found.mold, records))

    @app.post("/molds/let-vary")
    def let_vary() -> Response:
        found = failing_place()
        sizes = " and ".join(f"{p.length_mm:.0f} by {p.width_mm:.0f} mm" for p in found.places)
        reason = f"mold {found.name} varies, and is not checked, over {sizes}"
        return change(reason, lambda molds: molds.let_vary(found))

    @app.post("/molds/check-whole")
    def check_whole() -> Response:
        mold_id = request.form.get("mold", "")
        reason = f"all of mold {mold_id} is checked again"
        return change(reason, lambda molds: molds.set_varying(mold_id, ()))

    @app.post("/molds/rename")
    def rename() -> Response:
        old = request.form.get("mold", "")
        new = request.form.get(f"name of {old}", "").strip()
        return change(f"renamed mold {old}", lambda molds: molds.rename(old, new))

    @app.post("/molds/retire")
    def retire() -> Response:
        name = request.form.get("mold", "")
        return change(f"retired mold {name}", lambda molds: molds.retire(name))


@functools.lru_cache(maxsize=16)
def _jpeg(mold: Mold) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(draw_mold(mold), cv2.COLOR_RGB2BGR))[1].tobytes()
