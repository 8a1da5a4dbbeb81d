"""The review page: one kept frame at a time, and a person's choice on each."""

import secrets
from collections.abc import Iterable
from urllib.parse import quote, unquote, urlencode

from flask import Flask, abort, g, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from linesvc.config import Settings
from linesvc.domain.errors import InputError
from linesvc.quality.record_words import facts
from linesvc.quality.review_queue import MOST_WAITING, ReviewQueue
from linesvc.quality.trace import with_pictures
from linesvc.records.evidence_files import find_frame, is_suspect
from linesvc.records.history import History, StoredRecord, open_history
from linesvc.records.reviewed_frames import training_folder
from linesvc.records.reviews import Condition
from linesvc.web.access import guard_writes
from linesvc.web.pictures import close_ups, worst_spot
from linesvc.web.site import make_site

LONGEST_NAME = 60
_LISTED = 100
_NAME_COOKIE = "linesvc-reviewer"
_WORDS: dict[str | None, str] = {
    Condition.GOOD: "Good",
    Condition.DAMAGED: "Bad: damaged rubber",
    Condition.BAD_MARKS: "Bad: marks or other",
}


def make_review_app(settings: Settings, queue: ReviewQueue, name: str = "") -> Flask:
    """Serve it from one thread. `name` stands until a browser gives another to this server."""
    app, data_dir, reviews = make_site(settings), settings.station.data_dir, queue.reviews
    guard_writes(app)
    start = secrets.token_hex(4)
    app.jinja_env.globals.update(
        layout="review_base.html",
        queue=queue,
        words=_WORDS,
        link=_link,
        longest_name=LONGEST_NAME,
        most_waiting=MOST_WAITING,
        doubt=lambda record: queue.doubt(record).words,
    )

    @app.before_request
    def name_reviewer() -> None:
        given_to, _, given = unquote(request.cookies.get(_NAME_COOKIE, "")).partition(" ")
        g.name = given if given and (given_to == start or not name) else name

    def onward(address: str, by: str) -> Response:
        response = redirect(address, 303)
        response.set_cookie(_NAME_COOKIE, quote(f"{start} {by}"), httponly=True, samesite="Strict")
        return response

    @app.get("/")
    def first() -> Response:
        with open_history(data_dir) as history:
            queue.refill(history)
        waiting = queue.waiting()
        following, chose = waiting[0] if waiting else None, request.args.get("chose")
        return redirect(_link(following, "tire" if waiting else "waiting", chose))

    @app.get("/tire")
    def tire() -> str:
        with open_history(data_dir) as history:
            attempt = _attempt(history)
        traced = with_pictures(data_dir, attempt)
        return render_template(
            "review.html",
            attempt=attempt,
            traced=traced,
            facts=facts(attempt),
            close_ups=close_ups(traced),
            attempts=[],
            spot=worst_spot(traced),
            likely=Condition.DAMAGED if is_suspect(attempt.record) else Condition.BAD_MARKS,
            troubles=reviews.troubles,
        )

    @app.get("/<any(waiting, reviewed):which>")
    def listing(which: str) -> str:
        with open_history(data_dir) as history:
            if which == "waiting":
                queue.refill(history)
                found = _fetch(history, queue.waiting()[:_LISTED])
            else:
                found = _fetch(history, (c.result_id for c in reviews.standing()[::-1][:_LISTED]))
        return render_template(
            "review_list.html",
            which=which,
            found=found,
            folder=training_folder(data_dir),
            troubles=reviews.troubles + history.damage.lines(),
        )

    @app.post("/choose")
    def choose() -> Response | tuple[str, int]:
        by = _reviewer()
        if (condition := request.form.get("condition", "")) not in _WORDS:
            abort(400, "Nothing was stored: choose good or bad.")
        with open_history(data_dir) as history:
            record = _attempt(history).record
        if not find_frame(data_dir, record):
            abort(410, "Nothing was stored: this frame has expired.")
        other = reviews.of(record.result_id)
        unseen = other and other.time.isoformat() != request.form.get("seen")
        if other and unseen and other.by != by and other.condition != condition:
            words = f"Nothing was stored: {other.by} has just chosen '{_WORDS[other.condition]}'."
            return _refusal(words, 409, again=_link(record.result_id))
        queue.choose(record, Condition(condition), by)
        waiting = queue.waiting(after=record.result_id)
        following = waiting[0] if waiting else None
        return onward(_link(following, "tire" if waiting else "./", record.result_id), by)

    @app.post("/undo")
    def undo() -> Response:
        by = _reviewer()
        with open_history(data_dir) as history:
            record = _attempt(history).record
        if (choice := reviews.of(record.result_id)) is None or choice.by != by:
            abort(409, f"Nothing was undone: the latest choice on this tire is not {by}'s.")
        # Only whoever takes back their latest choice is on the way back through the earlier ones.
        *earlier, latest = (each.result_id for each in reviews.standing() if each.by == by)
        queue.choose(record, None, by)
        chose = earlier[-1] if earlier and latest == record.result_id else None
        return onward(_link(record.result_id, chose=chose), by)

    @app.errorhandler(HTTPException)
    @app.errorhandler(InputError)
    @app.errorhandler(OSError)
    def refuse(error: Exception) -> tuple[str, int]:
        words, status = str(error), 503
        if isinstance(error, HTTPException):
            words, status = error.description or error.name, error.code or status
        elif isinstance(error, OSError):
            words = f"{error}. Put that right, then go back and choose again."
        return _refusal(words, status)

    return app


def _attempt(history: History) -> StoredRecord:
    attempt = history.by_result_id(request.args.get("attempt", ""))
    return attempt or abort(404, "This station has no such record.")


def _fetch(history: History, result_ids: Iterable[str]) -> list[StoredRecord]:
    return [attempt for each in result_ids if (attempt := history.by_result_id(each))]


def _reviewer() -> str:
    name = " ".join(request.form.get("by", "").split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        abort(400, f"Nothing was stored: give your name, in at most {LONGEST_NAME} letters.")
    return name


def _link(result_id: str | None, path: str = "tire", chose: str | None = None) -> str:
    """`chose` names the attempt whose choice led there, which U then takes back."""
    query = {key: value for key, value in (("attempt", result_id), ("chose", chose)) if value}
    return f"{path}?{urlencode(query)}" if query else path


def _refusal(words: str, status: int, again: str | None = None) -> tuple[str, int]:
    return render_template("review_refusal.html", refusal=words, again=again), status
