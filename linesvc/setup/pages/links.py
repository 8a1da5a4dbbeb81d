"""Step 1: each device's address, and whether it answers."""

from flask import Flask, render_template, request
from werkzeug import Response

from linesvc.app.checks.item import Item
from linesvc.app.checks.runner import run_checks
from linesvc.app.signature import Signature
from linesvc.domain.progress import Progress
from linesvc.setup.desk import Desk
from linesvc.setup.link_form import changes_in, keys_by_table

_TOKEN_NAME = "mes-token.txt"


def add_routes(app: Flask, desk: Desk) -> None:
    files, keys = desk.files, keys_by_table()
    items: list[Item] = []
    refused: dict[str, str] = {}  # What was typed and not saved, so that nobody types it again.

    def check(barcode: str, progress: Progress) -> str:
        items.clear()
        progress("Trying every link", 0, 1)
        items.extend(run_checks(files.config(), None, 0, barcode.strip() or None))
        failed = [item.device for item in items if not item.ok]
        return f"Put these right: {', '.join(failed)}." if failed else "Every link works."

    @app.get("/links")
    def links() -> str:
        tables = files.tables()
        saved = {key.name: key.text_in(tables) for own in keys.values() for key in own}
        return render_template(
            "setup_links.html", keys=keys, saved=saved, texts=saved | refused, items=items
        )

    @app.post("/links/check")
    def check_links() -> Response:
        barcode = request.form.get("barcode", "")
        return desk.start(
            "Trying every link", lambda progress: check(barcode, progress), "../links"
        )

    @app.post("/links/save")
    def save_links() -> Response:
        typed, tables = request.form.to_dict(), files.tables()
        secret = typed.pop("secret", "").strip()
        if secret and not typed.get("mes.token_file", "").strip():
            typed["mes.token_file"] = _TOKEN_NAME
        refused.clear()
        refused.update((k, text) for k, text in typed.items() if text != typed.get(f"saved {k}"))

        def save(signature: Signature, progress: Progress) -> str:
            saved = files.change(signature, changes_in(typed, tables))
            refused.clear()
            if secret:
                files.write_secret(typed["mes.token_file"].strip(), secret)
            return f"{saved} {check(typed.get('barcode', ''), progress)}"

        return desk.start_signed("set-up page: links", save, "../links")
