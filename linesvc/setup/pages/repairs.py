"""Daily work: accept what a repair has left on a tire, as `linesvc accept` does."""

from urllib.parse import urlencode

from flask import Flask, render_template, request
from werkzeug import Response

from linesvc.app import repairs
from linesvc.app.signature import Signature
from linesvc.domain.errors import InputError
from linesvc.domain.progress import Progress
from linesvc.quality.signed import describe_acceptance
from linesvc.quality.trace import with_pictures
from linesvc.records.acceptances import Acceptances
from linesvc.setup.desk import Desk

_LISTED = 30


def add_routes(app: Flask, desk: Desk) -> None:
    data_dir = desk.files.settings().station.data_dir
    log = Acceptances(data_dir)

    @app.get("/repairs")
    def repairs_page() -> str:
        settings, attempt, refusal = desk.files.settings(), None, ""
        if barcode := request.args.get("barcode", "").strip():
            try:
                attempt = repairs.last_judged(settings, barcode)
                repairs.proposed(settings, attempt.record, Signature("", ""))
            except InputError as error:
                refusal = str(error)
        return render_template(
            "setup_repairs.html",
            attempt=attempt,
            refusal=refusal,
            traced=with_pictures(data_dir, attempt) if attempt else None,
            standing=log.of(attempt.record.tire.barcode) if attempt else None,
            latest=log.all()[::-1][:_LISTED],
            describe=describe_acceptance,
        )

    @app.post("/repairs/<any(accept, withdraw):action>")
    def sign(action: str) -> Response:
        settings, form = desk.files.settings(), request.form.to_dict()
        barcode = form.get("barcode", "")

        def work(signature: Signature, _: Progress) -> str:
            if action == "withdraw":
                return describe_acceptance(repairs.withdraw(settings, barcode, signature))
            record = repairs.last_judged(settings, barcode).record
            if record.result_id != form.get("attempt"):
                raise InputError("Nothing was accepted: the tire was inspected again. Look anew.")
            return describe_acceptance(repairs.accept(settings, record, signature))

        page = f"../repairs?{urlencode({'barcode': barcode})}"
        return desk.start_signed(form.get("reason", ""), work, page)
