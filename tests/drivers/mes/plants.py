"""Three unlike MESs on Flask, each with the config that docs/mes.md shows for it."""

import logging
import re
import secrets
import threading
from contextlib import contextmanager
from pathlib import Path

from flask import Flask, abort, request
from werkzeug.serving import make_server

from linesvc.domain.wording import name_of

SECRET = "s3cr/t+&="
MANUAL = (Path(__file__).parents[3] / "docs/mes.md").read_text(encoding="utf-8")
_COLORS = {"red": "rt", "yellow": "GE ", "white": "WS"}
_SHAPES = {"solid_circle": "PUNKT", "hollow_circle": "KREIS"}
_SHAPES |= {"square": "QUADRAT", "triangle": "DREIECK"}


class Plant:
    """`routes` holds what it was told, by result ID."""

    caption = ""

    def __init__(self, expectation_of):
        self.routes = {}
        self.app = Flask(__name__)
        self.expectation_of = lambda barcode: expectation_of(barcode) or abort(404)
        self.add_routes(self.app)

    @contextmanager
    def serving(self, folder):
        """Gives the manual's tables, aimed at this server."""
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        (folder / "secret.txt").write_text(SECRET)
        server = make_server("127.0.0.1", 0, self.app, threaded=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        tables = re.search(f"{self.caption}:\n\n```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
        try:
            yield tables.replace("https://mes.example", f"http://127.0.0.1:{server.port}")
        finally:
            server.shutdown()
            server.server_close()


class Nested(Plant):
    caption = "Nested JSON with its own words"

    def add_routes(self, app):
        @app.before_request
        def log_in():
            login = request.authorization
            if not login or (login.username, login.password) != ("line4", SECRET):
                abort(401)

        @app.get("/v2/reifen/<path:barcode>")
        def tire(barcode):
            wanted = self.expectation_of(barcode)
            size = wanted.size
            article = {"nr": wanted.product_code, "aussen": size.outer_diameter_mm}
            article |= {"felge": size.rim_diameter_mm, "breite": size.width_mm}
            marks = [{"farbe": _COLORS[m.color], "form": _SHAPES[m.shape]} for m in wanted.marks]
            found = {"nr": barcode.ljust(20), "artikel": article, "winkel": wanted.angle_deg}
            return {"reifen": found | {"punkte": marks, "ohnePunkte": not marks}}

        @app.post("/v2/pruefungen")
        def store():
            if set(request.json) != {"id", "nr", "io", "weg", "test"}:
                abort(422)
            status = 409 if request.json["id"] in self.routes else 201
            self.routes.setdefault(request.json["id"], request.json["weg"])
            return {"pruefung": {"id": request.json["id"].upper()}}, status


class OAuth2(Plant):
    caption = "POST look-ups under OAuth2"
    life_s = 3600

    def add_routes(self, app):
        self.tokens = []

        @app.before_request
        def log_in():
            login = request.authorization
            if request.path != "/token" and not (login and login.token in self.tokens):
                abort(401)

        @app.post("/token")
        def issue():
            wanted = {"client_id": "line4", "client_secret": SECRET}
            if request.form.to_dict() != wanted | {"grant_type": "client_credentials"}:
                return {"error": "invalid_client", "got": request.form}, 401
            self.tokens.append(secrets.token_hex())
            return {"access_token": self.tokens[-1], "expires_in": str(self.life_s)}

        @app.post("/api/query")
        def query():
            (barcode,) = request.json["serials"]
            wanted = self.expectation_of(barcode)
            item = {"serial": barcode, "sku": wanted.product_code}
            item |= {"spread": wanted.angle_deg} if wanted.angle_deg is not None else {}
            return {"items": [item | {"dots": list(map(name_of, wanted.marks))}]}

        @app.post("/api/results")
        def store():
            self.routes[request.json["resultId"]] = request.json["route"]
            return {"ResultId": request.json["resultId"]}


class ApiKey(Plant):
    caption = "204 receipts with an API key"

    def add_routes(self, app):
        @app.before_request
        def log_in():
            if request.headers.get("X-API-Key") != SECRET or request.authorization:
                abort(403)

        @app.get("/expectations")
        def look_up():
            wanted = self.expectation_of(request.args["partId"])
            return {
                "part_id": request.args["partId"],
                "product_id": wanted.product_code,
                "marks": wanted.marks,
                "size": wanted.size,
                "angle_deg": wanted.angle_deg,
                "shift": "B",
            }

        @app.put("/inspections/<result_id>")
        def store(result_id):
            self.routes[result_id] = request.json["route"]
            return "", 204


PLANTS = (Nested, OAuth2, ApiKey)
