"""What the status page and the review page share: the guard, the templates and the pictures."""

import mimetypes
from collections.abc import Callable
from datetime import UTC, datetime

from flask import Flask, Response, abort, request

from linesvc import __version__
from linesvc.config import Settings
from linesvc.domain.frame import Frame, Pixels
from linesvc.domain.phrases import say
from linesvc.domain.text import printable
from linesvc.quality.record_words import FILTERS
from linesvc.quality.retelling import Reteller
from linesvc.records.evidence_files import bundle_path, find_frame, read_bundle, sidewall_path
from linesvc.records.history import open_history
from linesvc.web.access import guard
from linesvc.web.pictures import close_ups, developed

_WHOLE_FRAME = "frame.jpg"
_SIDEWALL = "sidewall.jpg"


def make_site(settings: Settings, in_color: Callable[[Frame], Pixels] = Frame.rgb) -> Flask:
    """Raises `ConfigError` if the password or the catalog cannot be read.

    By default a burst is shown by its first shot, so that the running service need not load vision.
    """
    app, data_dir = Flask(__name__), settings.station.data_dir
    guard(app, settings.web)
    # The Windows registry may call these plain text, and browsers would then ignore them.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    language, reteller = settings.station.catalog, Reteller(settings)
    app.jinja_env.finalize = language  # So a template need not ask for any phrase's translation.
    app.jinja_env.filters.update(
        FILTERS,
        printable=lambda text: printable(language(text)),
        moment=_moment,
        summary=reteller.summary,
        number="{:.0f}".format,  # Some languages read 1,999 as nearly 2.
    )
    app.jinja_env.globals.update(
        settings=settings,
        language=language,
        say=say,
        close_ups=lambda traced: close_ups(traced, reteller),
        # Every address is relative, so that a proxy can serve the pages under any path.
        root=lambda: "../" * (request.path.count("/") - 1) or "./",
        version=__version__,
        now=lambda: datetime.now(UTC),
        has_pictures=lambda record: bundle_path(data_dir, record).is_file(),
    )

    @app.get("/pictures/<name>")
    def picture(name: str) -> Response:
        with open_history(data_dir) as history:
            attempt = history.by_result_id(request.args.get("attempt", "")) or abort(404)
        if name == _WHOLE_FRAME:
            data = developed(find_frame(data_dir, attempt.record) or abort(404), in_color)
        elif name == _SIDEWALL:
            path = sidewall_path(data_dir, attempt.record)
            data = path.read_bytes() if path.is_file() else abort(404)
        else:
            bundle = read_bundle(data_dir, attempt.record) or abort(404)
            data = bundle.pictures.get(name) or abort(404)
        kind = "image/png" if name.endswith(".png") else "image/jpeg"
        return Response(data, headers={"Cache-Control": "private, max-age=600"}, mimetype=kind)

    return app


def _moment(moment: datetime) -> str:
    """The time of day, with the date unless that is today."""
    local, today = moment.astimezone(), datetime.now(UTC).astimezone().date()
    return f"{local:%H:%M:%S}" if local.date() == today else f"{local:%Y-%m-%d %H:%M}"
