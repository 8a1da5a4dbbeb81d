"""The routes that find tires and show one."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from flask import Flask, render_template, request

from linesvc.domain.period import Period
from linesvc.domain.values import Verdict
from linesvc.quality.record_words import facts
from linesvc.quality.trace import with_pictures
from linesvc.records.history import History, StoredRecord, open_history
from linesvc.web.pictures import close_ups

_LISTED, _ATTEMPTS = 100, 20
_SHORTEST_TAIL = 3

_Page = tuple[str, int]


def add_tire_routes(app: Flask, data_dir: Path) -> None:
    @app.get("/tire")
    def tire() -> _Page:
        """One attempt, or the latest at a barcode, or else the barcodes that end so."""
        with open_history(data_dir) as history:
            if result_id := request.args.get("attempt"):
                attempt = history.by_result_id(result_id)
                return _one(history, data_dir, attempt) if attempt else _list(history, "Tire", [])
            typed = request.args.get("barcode", "")
            if not (tail := typed.strip()):
                return _list(
                    history, "Tires without a barcode", history.of_barcode("", _LISTED)[::-1]
                )
            if exact := history.of_typed(typed, 1):
                return _one(history, data_dir, exact[0])
            if len(tail) < _SHORTEST_TAIL:
                hint = f"Type at least the last {_SHORTEST_TAIL} characters of the barcode."
                return _list(history, f"No barcode is {tail}", [], hint)
            return _list(history, f"Barcodes that end in {tail}", history.ending_in(tail, _LISTED))

    @app.get("/tires")
    def tires() -> _Page:
        so_far = Period(end=datetime.now(UTC) + timedelta(minutes=1))
        with open_history(data_dir) as history:
            match request.args.get("only"):
                case "rejected":
                    title, found = (
                        "Rejected tires",
                        history.not_passed(Verdict.REJECT, so_far, _LISTED),
                    )
                case "uninspected":
                    title = "Uninspected tires"
                    found = history.not_passed(Verdict.UNINSPECTED, so_far, _LISTED)
                case "escaped":
                    title, found = (
                        "Not passed, and not sorted out",
                        history.escaped(so_far, _LISTED),
                    )
                case _:
                    title, found = "Latest tires", history.latest(_LISTED)
            return _list(history, title, found)[0], 200


def _one(history: History, data_dir: Path, attempt: StoredRecord) -> _Page:
    barcode, traced = attempt.record.tire.barcode, with_pictures(data_dir, attempt)
    page = render_template(
        "tire.html",
        attempt=attempt,
        traced=traced,
        facts=facts(attempt),
        close_ups=close_ups(traced),
        attempts=history.of_barcode(barcode, _ATTEMPTS)[::-1] if barcode else [],
        troubles=history.damage.lines(),
    )
    return page, 200


def _list(history: History, title: str, found: list[StoredRecord], hint: str = "") -> _Page:
    if len(found) == _LISTED:
        hint = f"These are the latest {_LISTED}. The export command lists all."
    elif not found:
        hint = hint or "This station has no such record."
    troubles = history.damage.lines()
    page = render_template("tires.html", title=title, found=found, hint=hint, troubles=troubles)
    return page, 200 if found else 404
