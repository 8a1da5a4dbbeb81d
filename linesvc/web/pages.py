"""The routes. All of them only read."""

import mimetypes
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from flask import Flask, Response, abort, jsonify, render_template, request

from linesvc import __version__
from linesvc.config import Settings
from linesvc.domain import clock
from linesvc.domain.errors import InputError
from linesvc.domain.status import Status
from linesvc.domain.text import printable
from linesvc.domain.values import Verdict
from linesvc.quality import record_words
from linesvc.records.evidence_files import bundle_path, find_frame, read_bundle
from linesvc.records.history import StoredRecord, open_history
from linesvc.web.access import guard
from linesvc.web.metrics import Metrics
from linesvc.web.state import State, state_of

_LATEST_TIRES = 6
_ATTEMPTS_SHOWN = 20
_PROMETHEUS_TEXT = "text/plain; version=0.0.4; charset=utf-8"


def make_app(settings: Settings, status: Callable[[], Status], metrics: Metrics) -> Flask:
    app = Flask(__name__)
    guard(app, settings.web)
    data_dir = settings.station.data_dir
    # The Windows registry may call these plain text, and browsers would then ignore them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.jinja_env.filters.update(printable=printable, spoken=record_words.spoken)
    app.jinja_env.globals.update(
        station=settings.station.name,
        version=__version__,
        words=record_words,
        verdicts=tuple(Verdict),
        has_pictures=lambda record: bundle_path(data_dir, record).is_file(),
        find_frame=lambda record: find_frame(data_dir, record),
    )

    def now() -> tuple[Status, State]:
        snapshot = status()
        return snapshot, state_of(snapshot, clock.now_s())

    @app.get("/")
    def overview() -> str:
        latest: list[StoredRecord] = []
        backlog, trouble = {}, None
        try:
            with open_history(data_dir) as history:
                latest, backlog = history.latest(_LATEST_TIRES), history.backlog()
        except InputError as error:  # The state and the alarms matter most just then.
            trouble = str(error)
        snapshot, state = now()
        return render_template(
            "overview.html",
            status=snapshot,
            state=state,
            latest=latest,
            backlog=backlog,
            trouble=trouble,
            now=datetime.now(UTC),
        )

    @app.get("/tire")
    def tire() -> tuple[str, int]:
        barcode = request.args.get("barcode", "")
        with open_history(data_dir) as history:
            attempts = history.of_barcode(barcode, _ATTEMPTS_SHOWN) or history.of_barcode(
                barcode.strip(), _ATTEMPTS_SHOWN
            )
        page = render_template(
            "tire.html", barcode=barcode, attempts=attempts, more=len(attempts) == _ATTEMPTS_SHOWN
        )
        return page, 200 if attempts else 404

    @app.get("/pictures/<int(max=9007199254740992):record_id>/<name>")
    def picture(record_id: int, name: str) -> Response:
        with open_history(data_dir) as history:
            attempt = history.by_id(record_id)
        bundle = attempt and read_bundle(data_dir, attempt.record)
        if not bundle or name not in bundle.pictures:
            abort(404)
        kind = "image/png" if name.endswith(".png") else "image/jpeg"
        # The pages put the result ID in the query, since another database reuses the numbers.
        cached = {"Cache-Control": "private, max-age=600"}
        return Response(bundle.pictures[name], headers=cached, mimetype=kind)

    @app.get("/healthz")
    def health() -> tuple[Response, int]:
        snapshot, state = now()
        body = jsonify(
            state=state.name.lower(),
            simulated=snapshot.simulated,
            alarms=[alarm.fault.code for alarm in snapshot.alarms],
            links=dict(snapshot.links),
        )
        return body, 200 if snapshot.ready and state is not State.STALE else 503

    @app.get("/metrics")
    def scrape() -> Response:
        backlog = {}
        with suppress(InputError), open_history(data_dir) as history:
            backlog = history.backlog()
        return Response(metrics.render(*now(), backlog), content_type=_PROMETHEUS_TEXT)

    @app.errorhandler(InputError)
    def unreadable(error: InputError) -> Response:
        return Response(f"{error}\n", 503, mimetype="text/plain")

    return app
