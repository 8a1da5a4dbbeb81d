"""Step 5: how the model fares in shadow, and the switch that enforces it."""

from flask import Flask, abort, render_template, request
from werkzeug import Response

from linesvc.domain.surface import SurfaceMode, SurfaceState
from linesvc.setup.desk import Desk


def add_routes(app: Flask, desk: Desk) -> None:
    @app.get("/go-live")
    def go_live() -> str:
        desk.survey.refresh()
        return render_template(
            "setup_go_live.html",
            seen=desk.survey.overview,
            mode=desk.files.settings().surface.mode,
            lights=desk.files.settings().burst.lights,
            states=SurfaceState,
        )

    @app.post("/go-live/mode")
    def set_mode() -> Response:
        if (mode := request.form.get("mode")) not in (SurfaceMode.SHADOW, SurfaceMode.ENFORCE):
            abort(400, "Nothing changed: choose shadow or enforce.")
        return desk.start_signed(
            f"set-up page: {mode}",
            lambda signature, _: desk.files.change(signature, {"surface": {"mode": mode}}),
            "../go-live",
        )
