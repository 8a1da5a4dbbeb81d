"""Step 2: aim, focus, exposure, white balance and delay, on a live picture."""

from collections.abc import Mapping
from typing import Any

from flask import Flask, abort, render_template, request
from werkzeug import Response

from linesvc.domain.errors import InputError
from linesvc.setup.desk import Desk
from linesvc.setup.link_form import number_in

_KEYS = {
    "camera": ("exposure_us", "gain_db"),
    "timing": ("delay_ms", "window_ms", "deadline_ms"),
}


def add_routes(app: Flask, desk: Desk) -> None:
    files, viewfinder = desk.files, desk.viewfinder

    def save(reason: str, tables: Mapping[str, Any]) -> Response:
        page = "../picture?standing=1" if request.form.get("standing") else "../picture"
        return desk.start_signed(
            f"set-up page: {reason}", lambda signature, _: files.change(signature, tables), page
        )

    @app.get("/picture")
    def picture_page() -> str:
        config, standing = files.config(), bool(request.args.get("standing"))
        viewfinder.watch(config, standing)
        number, view = max(viewfinder.views.items(), default=(0, None), key=lambda each: each[0])
        values = {
            f"{table}.{key}": getattr(getattr(config, table), key)
            for table, keys in _KEYS.items()
            for key in keys
        }
        return render_template(
            "setup_picture.html", number=number, view=view, standing=standing, values=values
        )

    @app.get("/view/<int:number>/<any(whole, detail):part>.jpg")
    def view_picture(number: int, part: str) -> Response:
        view = (viewfinder.views | viewfinder.examples).get(number) or abort(404)
        return Response(getattr(view, part), mimetype="image/jpeg")

    @app.post("/picture/fix")
    def fix() -> Response:
        """By the latest picture that asks for it. All were taken under the present config."""
        name, views = request.form.get("item"), reversed(viewfinder.views.values())
        fixes = (item.fix for view in views for item in view.items if item.device == name)
        if not (tables := next(filter(None, fixes), None)):
            raise InputError("Nothing changed: the latest pictures no longer ask for that.")
        return save(f"{name}, as measured", tables)

    @app.post("/picture/save")
    def save_picture() -> Response:
        config, tables = files.config(), {}
        for table, keys in _KEYS.items():
            typed = {key: number_in(request.form, f"{table}.{key}") for key in keys}
            now = getattr(config, table)
            tables[table] = {key: new for key, new in typed.items() if new != getattr(now, key)}
        return save("exposure and timing", tables)
