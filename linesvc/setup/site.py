"""Puts the pages together."""

from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from flask import Blueprint, Flask, g, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from linesvc.app.lock import is_running
from linesvc.domain.errors import ConfigError, InputError
from linesvc.records.database import has_records
from linesvc.setup.desk import NAME_COOKIE, Desk
from linesvc.setup.pages import go_live, links, molds, picture, repairs, teach
from linesvc.web.access import guard_writes
from linesvc.web.site import make_site
from linesvc.web.tires import add_tire_routes

_PAGES = {
    "links": ("1 Links", links),
    "picture": ("2 Picture", picture),
    "teach": ("3 Teach", teach),
    "molds": ("4 Molds", molds),
    "go-live": ("5 Go live", go_live),
    "repairs": ("Repairs", repairs),
}


def make_setup_app(desk: Desk, name: str, scratch: Path) -> Flask:
    """Serve it from one thread. `name` signs the changes, unless a person types another."""
    settings = desk.files.settings()
    app, data_dir = make_site(settings), settings.station.data_dir
    guard_writes(
        app, scratch / "token", "Nothing changed: that page is out of date. Open it again."
    )
    add_tire_routes(app, data_dir)
    app.register_blueprint(
        Blueprint("setup", __name__, "static", "/setup-static", template_folder="templates")
    )
    app.jinja_env.globals.update(
        desk=desk,
        layout="setup_layout.html",
        titles={path: title for path, (title, _) in _PAGES.items()},
        is_running=lambda: is_running(data_dir),
    )
    for _, module in _PAGES.values():
        module.add_routes(app, desk)

    @app.before_request
    def name_the_signer() -> None:
        g.name = name or unquote(request.cookies.get(NAME_COOKIE, ""))

    @app.context_processor
    def present_settings() -> dict[str, object]:
        with suppress(ConfigError):  # The page then says what is wrong with the file.
            return {"settings": desk.files.settings()}
        return {}

    @app.get("/")
    def first() -> Response:
        return redirect("molds" if has_records(data_dir) else "links")

    @app.post("/edits/apply")
    def apply_edits() -> Response:
        return desk.start_signed(
            "edited by hand", lambda signature, _: desk.files.apply_edits(signature), "../molds"
        )

    @app.errorhandler(HTTPException)
    @app.errorhandler(ConfigError)
    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> tuple[str, int]:
        words, status = str(error), 409
        if isinstance(error, HTTPException):
            words, status = error.description or error.name, error.code or status
        return render_template("setup_refusal.html", refusal=words), status

    return app
