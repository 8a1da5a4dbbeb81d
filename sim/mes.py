"""A simulated MES: the API of docs/mes-openapi.yaml, over HTTP or HTTPS."""

import json
import socket
import ssl
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import Any, cast
from urllib.parse import parse_qs, urlsplit

from linesvc.domain.expectation import Expectation
from sim.faults import SimFault, Switches
from sim.listener import Listener

SLOW_S = 1.5
_MAX_RESULTS = 200_000
_STATUS_UNDER = {SimFault.MES_TOKEN_REFUSED: 401, SimFault.MES_BUSY: 429, SimFault.MES_ERROR: 500}
_BODY_UNDER = {
    SimFault.MES_MALFORMED: b"<html>Please log in</html>",
    SimFault.MES_HUGE_REPLY: b" " * 5_000_000,
}

_Reply = tuple[int, object]


class MesServer(Listener):
    """`routes` holds the route of each result that it was told, by result ID."""

    def __init__(
        self,
        expectation_of: Callable[[str], Expectation | None],
        token: str,
        faults: Switches,
        port: int = 0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        super().__init__(port, self._session, lambda: SimFault.MES_DOWN in faults)
        self.routes: dict[str, str] = {}
        self.latest_result: dict[str, Any] = {}
        self._expectation_of = expectation_of
        self._token = token
        self._faults = faults
        self._tls = tls

    def _session(self, connection: socket.socket) -> None:
        with self._tls.wrap_socket(connection, True) if self._tls else connection as stream:
            _Handler(stream, ("", 0), cast(Any, self))

    def answer(self, target: str, authorization: str, body: bytes | None) -> _Reply | None:
        """The status and content of the reply, or None for a reply that gets lost."""
        if SimFault.MES_SLOW in self._faults:
            time.sleep(SLOW_S)
        if authorization != f"Bearer {self._token}":
            return 401, {"error": "unknown token"}
        for fault, status in _STATUS_UNDER.items():
            if fault in self._faults:
                return status, {"error": fault}
        for fault, content in _BODY_UNDER.items():
            if fault in self._faults:
                return 200, content
        url = urlsplit(target)
        if url.path == "/expectations" and body is None:
            return self._look_up(parse_qs(url.query).get("partId", [""])[0])
        if url.path == "/results" and body:
            return self._store(json.loads(body))
        return 404, {"error": "no such call"}

    def _look_up(self, barcode: str) -> _Reply:
        expectation = self._expectation_of(barcode)
        if expectation is None or SimFault.MES_UNKNOWN_BARCODE in self._faults:
            return 404, {"error": "unknown part"}
        size = expectation.size
        return 200, {
            "partId": barcode,
            "productId": expectation.product_code,
            "marks": [{"color": mark.color, "shape": mark.shape} for mark in expectation.marks],
            "angleDeg": expectation.angle_deg,
            "size": size
            and {
                "outerDiameterMm": size.outer_diameter_mm,
                "rimDiameterMm": size.rim_diameter_mm,
                "widthMm": size.width_mm,
            },
        }

    def _store(self, result: dict[str, Any]) -> _Reply | None:
        if SimFault.MES_REFUSES in self._faults:
            return 422, {"error": "the order is closed"}
        known = result["resultId"] in self.routes
        self.routes[result["resultId"]] = result["route"]
        self.latest_result = result
        if len(self.routes) > _MAX_RESULTS:
            self.routes.pop(next(iter(self.routes)))
        if SimFault.MES_LOST_REPLY in self._faults:
            return None
        return 200 if known else 201, {"resultId": result["resultId"]}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        self._respond(None)

    def do_POST(self) -> None:
        self._respond(self.rfile.read(int(self.headers.get("Content-Length", 0))))

    def _respond(self, body: bytes | None) -> None:
        mes = cast(MesServer, self.server)
        reply = mes.answer(self.path, self.headers.get("Authorization", ""), body)
        if reply is None:
            self.close_connection = True
            return
        status, content = reply
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("X-Linesvc-Simulated", "true")
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        if status == 429:
            self.send_header("Retry-After", "3")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        """Quiet: the service's log is the one to read."""
