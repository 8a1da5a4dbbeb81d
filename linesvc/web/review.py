"""The review page: one kept frame at a time, and a person's choice on each."""

import math
import secrets
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote, urlencode

from flask import Flask, abort, g, redirect, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from linesvc.config import Settings
from linesvc.domain.errors import InputError
from linesvc.domain.phrases import Phrase, say
from linesvc.quality.record_words import facts
from linesvc.quality.review_queue import MOST_WAITING, ReviewQueue
from linesvc.quality.reviewed import matching, supplies
from linesvc.quality.trace import with_pictures
from linesvc.records.evidence_files import find_frame, is_suspect
from linesvc.records.history import History, StoredRecord, open_history
from linesvc.records.reviewed_frames import training_folder
from linesvc.records.reviews import Condition
from linesvc.vision.burst import develop
from linesvc.web.access import guard_writes
from linesvc.web.pictures import worst_spot
from linesvc.web.site import make_site

LONGEST_NAME = 60
_LISTED = 100
_NAME_COOKIE = "linesvc-reviewer"
_WORDS: dict[str | None, str] = {
    Condition.GOOD: say("Good"),
    Condition.DAMAGED: say("Bad: damaged rubber"),
    Condition.BAD_MARKS: say("Bad: marks or other"),
}


def make_review_app(settings: Settings, queue: ReviewQueue, name: str = "") -> Flask:
    """Serve it from one thread. `name` stands until a browser gives another to this server."""
    app = make_site(settings, lambda frame: develop(frame).rgb)
    data_dir, reviews = settings.station.data_dir, queue.reviews
    out_of_date = say("Nothing was stored: that page is out of date. Open the review again.")
    guard_writes(app, data_dir / "review.token", out_of_date)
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
            attempts=[],
            spot=worst_spot(traced),
            likely=Condition.DAMAGED if is_suspect(attempt.record) else Condition.BAD_MARKS,
            troubles=reviews.troubles,
        )

    @app.get("/waiting")
    def waiting_list() -> str:
        with open_history(data_dir) as history:
            queue.refill(history)
            return listing(history, "waiting", queue.waiting())

    @app.get("/reviewed")
    def reviewed_list() -> str:
        typed, condition = request.args.get("find", ""), request.args.get("condition", "")
        choices = matching(reviews.standing()[::-1], typed, condition)
        with open_history(data_dir) as history:
            return listing(history, "reviewed", [choice.result_id for choice in choices])

    def listing(history: History, which: str, result_ids: Sequence[str]) -> str:
        pages = max(math.ceil(len(result_ids) / _LISTED), 1)
        page = min(max(request.args.get("page", 1, type=int), 1), pages)
        good = (each.result_id for each in reviews.standing() if each.condition is Condition.GOOD)
        return render_template(
            "review_list.html",
            which=which,
            found=_fetch(history, result_ids[(page - 1) * _LISTED : page * _LISTED]),
            page=page,
            pages=pages,
            supplies=supplies(data_dir, (each.record for each in _fetch(history, good))),
            folder=training_folder(data_dir),
            troubles=reviews.troubles + history.damage.lines(),
        )

    @app.post("/choose")
    def choose() -> Response | tuple[str, int]:
        by = _reviewer()
        if (condition := request.form.get("condition", "")) not in _WORDS:
            abort(400, say("Nothing was stored: choose good or bad."))
        with open_history(data_dir) as history:
            record = _attempt(history).record
        if not find_frame(data_dir, record):
            abort(410, say("Nothing was stored: this frame has expired."))
        other = reviews.of(record.result_id)
        unseen = other and other.time.isoformat() != request.form.get("seen")
        if other and unseen and other.by != by and other.condition != condition:
            words = say(
                "Nothing was stored: {name} has just chosen '{choice}'.",
                name=other.by,
                choice=_WORDS[other.condition],
            )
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
            abort(
                409,
                say("Nothing was undone: the latest choice on this tire is not {name}'s.", name=by),
            )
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
            words, status = error.description or "", error.code or status
            if not isinstance(words, Phrase):  # Flask's own refusal.
                words = say("The station has no page at this address.")
        elif isinstance(error, OSError):
            words = say("{error}. Put that right, then go back and choose again.", error=error)
        return _refusal(words, status)

    return app


def _attempt(history: History) -> StoredRecord:
    attempt = history.by_result_id(request.args.get("attempt", ""))
    return attempt or abort(404, say("This station has no such record."))


def _fetch(history: History, result_ids: Iterable[str]) -> list[StoredRecord]:
    return [attempt for each in result_ids if (attempt := history.by_result_id(each))]


def _reviewer() -> str:
    name = " ".join(request.form.get("by", "").split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
        abort(
            400,
            say(
                "Nothing was stored: give your name, in at most {count} letters.",
                count=LONGEST_NAME,
            ),
        )
    return name


def _link(result_id: str | None, path: str = "tire", chose: str | None = None) -> str:
    """`chose` names the attempt whose choice led there, which U then takes back."""
    query = {key: value for key, value in (("attempt", result_id), ("chose", chose)) if value}
    return f"{path}?{urlencode(query)}" if query else path


def _refusal(words: str, status: int, again: str | None = None) -> tuple[str, int]:
    return render_template("review_refusal.html", refusal=words, again=again), status
