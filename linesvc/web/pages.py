"""The live page, the health check and the metrics. Every route only reads."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from flask import Flask, Response, jsonify, render_template
from werkzeug.exceptions import HTTPException

from linesvc.config import Settings
from linesvc.domain import guide
from linesvc.domain.errors import InputError
from linesvc.domain.phrases import say
from linesvc.domain.surface import SurfaceMode
from linesvc.quality.totals import yield_percent
from linesvc.records.history import open_history
from linesvc.records.outbox import Backlog
from linesvc.web.metrics import Metrics
from linesvc.web.overview import read_overview
from linesvc.web.site import make_site
from linesvc.web.state import SURFACE_NOTICES, State, StateWatch, worst_first
from linesvc.web.tires import add_tire_routes

_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


def make_app(
    settings: Settings, watch: StateWatch, metrics: Metrics, surface_mode: Callable[[], SurfaceMode]
) -> Flask:
    app = make_site(settings)
    data_dir = settings.station.data_dir
    add_tire_routes(app, data_dir)

    @app.get("/")
    def overview() -> str:
        seen = read_overview(settings, datetime.now(UTC))
        status, state = watch.now()
        return render_template(
            "overview.html",
            seen=seen,
            status=status,
            state=state,
            idle=status.links.get("disk", True) and seen.is_idle(settings.web.idle_after_s),
            alarms=worst_first(status),
            surface_mode=(mode := surface_mode()),
            surface_notice=SURFACE_NOTICES.get(mode),
            yield_percent=yield_percent(seen.counts),
        )

    @app.get("/guide")
    def operators_guide() -> str:
        return render_template("guide.html", guide=guide)

    @app.get("/healthz")
    def health() -> tuple[Response, int]:
        status, state = watch.now()
        body = jsonify(
            state=state.code,
            simulated=status.simulated,
            alarms=[alarm.fault.code for alarm in worst_first(status)],
            links=dict(status.links),
            surface_mode=(mode := surface_mode()),
            notices=[SURFACE_NOTICES[mode]] if mode in SURFACE_NOTICES else [],
        )
        return body, 200 if status.ready and state is not State.STALE else 503

    @app.get("/metrics")
    def scrape() -> Response:
        backlog: Mapping[str, Backlog] | None = None
        with suppress(InputError), open_history(data_dir) as history:
            backlog = history.backlog()
        return Response(metrics.render(*watch.now(), backlog), content_type=_PROMETHEUS_TEXT)

    @app.errorhandler(InputError)
    def unreadable(error: InputError) -> tuple[str, int]:
        title = say("Not available")
        return render_template("tires.html", title=title, troubles=[str(error)]), 503

    @app.errorhandler(HTTPException)
    def astray(error: HTTPException) -> tuple[str, int]:
        title, hint = say("Not found"), say("The station has no page at this address.")
        return render_template("tires.html", title=title, hint=hint), error.code or 404

    return app
