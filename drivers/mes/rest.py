"""The MES, over HTTP or HTTPS."""

import ssl
from dataclasses import dataclass
from urllib.parse import quote

import urllib3
from pydantic import ValidationError

from drivers.mes.messages import ExpectationReply, Receipt, result_json
from linesvc.config.mes import MesConfig
from linesvc.domain import clock, faults
from linesvc.domain.errors import ConfigError
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import Fault, FaultError
from linesvc.domain.ports.mes import MesBusyError
from linesvc.domain.values import Record

MAX_REPLY_BYTES = 64 * 1024
_SIMULATED_HEADER = "X-Linesvc-Simulated"


@dataclass(frozen=True)
class _Reply:
    status: int
    body: bytes
    retry_after: str


class HttpMes:
    """Implements `linesvc.domain.ports.Mes`. It follows no redirect, which could leak the token."""

    def __init__(self, config: MesConfig) -> None:
        self.simulated = False
        self._config = config
        self._url = str(config.url).rstrip("/")
        self._token = config.token()
        self._headers = {"Accept": "application/json"}
        if self._token:
            if not self._token.isascii():
                raise ConfigError("The MES token must be ASCII: it travels in an HTTP header")
            self._headers["Authorization"] = f"Bearer {self._token}"
        try:
            trust = ssl.create_default_context(cafile=config.ca_file)
        except OSError as error:
            raise ConfigError(f"mes.ca_file: {config.ca_file}: {error.strerror}") from None
        self._pool = urllib3.PoolManager(maxsize=8, ssl_context=trust, retries=False)

    def look_up(self, barcode: str) -> Expectation:
        path = f"/expectations?partId={quote(barcode, safe='')}"
        reply = self._request(path, None, self._config.lookup_timeout_ms, faults.MES_LOOKUP_DOWN)
        if reply.status == 404:
            raise FaultError(faults.MES_UNKNOWN_BARCODE)
        if reply.status != 200:
            raise FaultError(faults.MES_LOOKUP_DOWN, f"HTTP {reply.status}")
        if len(reply.body) > MAX_REPLY_BYTES:
            raise FaultError(faults.MES_BAD_REPLY, f"longer than {MAX_REPLY_BYTES} bytes")
        try:
            answer = ExpectationReply.model_validate_json(reply.body)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "body"
            raise FaultError(faults.MES_BAD_REPLY, f"{place}: {first['msg']}") from None
        if answer.part_id != barcode:
            raise FaultError(faults.MES_BAD_REPLY, "it is for another barcode")
        return answer.expectation(self.simulated)

    def report(self, record: Record) -> None:
        waiting = faults.MES_REPORTS_WAITING
        body = result_json(record)
        reply = self._request("/results", body, self._config.report_timeout_ms, waiting)
        if reply.status in (429, 503) and reply.retry_after.isdecimal():
            raise MesBusyError(f"HTTP {reply.status}", float(reply.retry_after))
        if 400 <= reply.status < 500 and reply.status not in (408, 429):
            words = reply.body.decode(errors="replace")
            if self._token:  # Some servers quote the request that they refuse.
                words = words.replace(self._token, "***")
            raise FaultError(faults.MES_REPORT_REFUSED, f"HTTP {reply.status} {words[:200]}")
        if not 200 <= reply.status < 300:
            raise FaultError(waiting, f"HTTP {reply.status}")
        # A proxy's login page is a 200 too: only the MES knows to answer with the ID.
        try:
            confirmed = Receipt.model_validate_json(reply.body).result_id == record.result_id
        except ValidationError:
            confirmed = False
        if not confirmed:
            raise FaultError(waiting, "the reply does not confirm the result ID")

    def close(self) -> None:
        self._pool.clear()

    def _request(self, path: str, body: bytes | None, timeout_ms: float, down: Fault) -> _Reply:
        deadline_s = clock.now_s() + timeout_ms / 1000
        try:
            response = self._pool.request(
                "POST" if body else "GET",
                self._url + path,
                body=body,
                headers=self._headers | ({"Content-Type": "application/json"} if body else {}),
                timeout=urllib3.Timeout(total=timeout_ms / 1000),
                redirect=False,
                preload_content=False,
            )
            self.simulated |= _SIMULATED_HEADER in response.headers
            content = _read(response, deadline_s)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise FaultError(down, _cause(error)) from None
        if response.status in (401, 403):
            raise FaultError(faults.MES_TOKEN_REFUSED, f"HTTP {response.status}")
        return _Reply(response.status, content, response.headers.get("Retry-After", ""))


def _read(response: urllib3.BaseHTTPResponse, deadline_s: float) -> bytes:
    """The body, cut off just past the size limit, and given up if it only trickles in."""
    content = b""
    try:
        while len(content) <= MAX_REPLY_BYTES and (piece := response.read1(MAX_REPLY_BYTES)):
            content += piece
            if clock.now_s() > deadline_s:
                raise TimeoutError
    finally:
        response.close()
        response.release_conn()
    return content


def _cause(error: Exception) -> str:
    if isinstance(error, urllib3.exceptions.SSLError):
        return f"TLS failed, see mes.ca_file ({error})"
    if isinstance(error, urllib3.exceptions.NewConnectionError):
        return "no connection"
    if isinstance(error, TimeoutError | urllib3.exceptions.TimeoutError):
        return "no reply in time"
    return "connection lost"
