"""The routes that find tires and show one."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from flask import Flask, render_template, request

from linesvc.domain.period import Period
from linesvc.domain.phrases import say
from linesvc.domain.values import Verdict
from linesvc.quality.record_words import facts
from linesvc.quality.search import SHORTEST_TAIL, search
from linesvc.quality.trace import with_pictures
from linesvc.records.history import History, StoredRecord, open_history
from linesvc.web.pictures import worst_spot

_LISTED, _ATTEMPTS = 100, 20

_Page = tuple[str, int]


def add_tire_routes(app: Flask, data_dir: Path) -> None:
    @app.get("/tire")
    def tire() -> _Page:
        """One attempt, or the latest at the only barcode that fits, or else all that fit."""
        with open_history(data_dir) as history:
            if result_id := request.args.get("attempt"):
                if attempt := history.by_result_id(result_id):
                    return _one(history, data_dir, attempt)
                return _list(history, say("Not found"), [])
            typed = request.args.get("barcode", "")
            if not typed.strip():
                unread = history.of_barcode("", _LISTED)[::-1]
                return _list(history, say("Tires without a barcode"), unread)
            found = search(history, typed, _LISTED)
            if len({each.record.tire.barcode for each in found}) == 1:
                return _one(history, data_dir, found[0])
            if found:
                return _list(history, say("Barcodes that end in {tail}", tail=typed), found)
            advice = say(
                "Type only the last {count} or more characters of the barcode. "
                "If that finds nothing, this station has not seen the tire.",
                count=SHORTEST_TAIL,
            )
            return _list(history, say("No tire has the barcode {typed}", typed=typed), [], advice)

    @app.get("/tires")
    def tires() -> _Page:
        so_far = Period(end=datetime.now(UTC) + timedelta(minutes=1))
        with open_history(data_dir) as history:
            match request.args.get("only"):
                case "rejected":
                    title = say("Rejected tires")
                    found = history.not_passed(Verdict.REJECT, so_far, _LISTED)
                case "uninspected":
                    title = say("Uninspected tires")
                    found = history.not_passed(Verdict.UNINSPECTED, so_far, _LISTED)
                case "escaped":
                    title = say("Not passed, and not sorted out")
                    found = history.escaped(so_far, _LISTED)
                case _:
                    title, found = say("Latest tires"), history.latest(_LISTED)
            return _list(history, title, found)[0], 200


def _one(history: History, data_dir: Path, attempt: StoredRecord) -> _Page:
    barcode, traced = attempt.record.tire.barcode, with_pictures(data_dir, attempt)
    page = render_template(
        "tire.html",
        attempt=attempt,
        traced=traced,
        facts=facts(attempt),
        spot=worst_spot(traced),
        attempts=history.of_barcode(barcode, _ATTEMPTS)[::-1] if barcode else [],
        troubles=history.damage.lines(),
    )
    return page, 200


def _list(history: History, title: str, found: list[StoredRecord], hint: str = "") -> _Page:
    if len(found) == _LISTED:
        hint = say("These are the latest {count}. The export command lists all.", count=_LISTED)
    elif not found:
        hint = hint or say("This station has no such record.")
    troubles = history.damage.lines()
    page = render_template("tires.html", title=title, found=found, hint=hint, troubles=troubles)
    return page, 200 if found else 404
