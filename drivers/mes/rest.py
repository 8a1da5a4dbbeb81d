"""The MES, over HTTP or HTTPS."""

import contextlib
import re
from collections.abc import Callable
from typing import Any

import jmespath
import urllib3

from drivers.mes.credentials import Credentials
from drivers.mes.replies import ReplyReader
from drivers.mes.requests import Request, Requests
from drivers.mes.transport import NoReplyError, Reply, Transport
from linesvc.config.mes import MesConfig
from linesvc.domain import clock, faults
from linesvc.domain.expectation import Expectation, Side
from linesvc.domain.faults import Fault, FaultError
from linesvc.domain.plant_words import sort_fields
from linesvc.domain.ports.mes import NO_SUCH_BARCODE, MesBusyError, SimulatorError
from linesvc.domain.status import Status
from linesvc.domain.values import Record

_SIMULATED_HEADER = "X-Linesvc-Simulated"
_NOT_THIS_REPORTS_FAULT = (407, 408, 421, 423, 425, 429)
_HEADERS = {"Accept": "application/json", "Cache-Control": "no-cache"}


class HttpMes:
    """Implements `Destination`. Any thread may look up."""

    def __init__(
        self,
        config: MesConfig,
        station: str = "linesvc",
        on_unknown_field: Callable[[str], None] = lambda _: None,
        side: Side | None = None,
    ) -> None:
        self.simulated = False
        self._config = config
        self._url = str(config.url).rstrip("/")
        self._on_unknown_field = on_unknown_field
        self._requests = Requests(config, station, side)
        self._reader = ReplyReader(config, side)
        self._transport = Transport(config)
        self._credentials = Credentials(config, self._transport)
        self._greeted = False
        self._is_simulator: bool | None = None  # By the latest reply; None after silence.

    def look_up(self, barcode: str) -> Expectation:
        return self.understand(self.ask(barcode), barcode)

    def ask(self, barcode: str, timeout_ms: float | None = None) -> Reply:
        try:
            request = self._requests.look_up(barcode)
        except ValueError as error:
            raise FaultError(faults.MES_UNKNOWN_BARCODE, str(error)) from None
        timeout_ms = timeout_ms or self._config.lookup_timeout_ms
        return self._call(request, timeout_ms, faults.MES_LOOKUP_DOWN)

    def understand(self, reply: Reply, barcode: str) -> Expectation:
        if reply.status in (204, 404):
            doubt = "its 404 is a web page, so mes.url may be the wrong URL"
            raise FaultError(faults.MES_UNKNOWN_BARCODE, doubt if reply.is_page else "")
        if not 200 <= reply.status < 300:
            raise FaultError(faults.MES_LOOKUP_DOWN, self._status(reply))
        try:
            stated, unknown = self._reader.read(reply.json(), barcode)
        except (ValueError, RecursionError) as error:
            raise FaultError(faults.MES_BAD_REPLY, self.quote(str(error), 300)) from None
        for name in unknown:
            self._on_unknown_field(self.quote(name, 60))
        return stated.expectation(_SIMULATED_HEADER in reply.headers)

    def log_in(self, down: Fault = faults.MES_LOOKUP_DOWN) -> None:
        """Fetch a token if one is due, so that no look-up has to."""
        try:
            self._credentials.renew_early(clock.now_s() + self._config.report_timeout_ms / 1000)
        except NoReplyError as error:
            raise FaultError(down, str(error)) from None

    def attend(self, status: Status, state: str) -> None:
        self.log_in(faults.MES_REPORTS_WAITING)
        if not self._greeted:  # With no look-ups, nothing else would unmask a simulator in time.
            self._greeted = True
            self._greet()

    def report(self, record: Record) -> None:
        if not record.simulated and self._is_simulator is not False:
            self._greet()
            self._keep_from_simulator(record, bool(self._is_simulator))
        try:
            request = self._requests.report(record)
        except ValueError as error:
            raise FaultError(faults.MES_REPORT_REFUSED, f"not sent: {error}"[:300]) from None
        reply = self._call(request, self._config.report_timeout_ms, faults.MES_REPORTS_WAITING)
        self._keep_from_simulator(record, _SIMULATED_HEADER in reply.headers)
        if trouble := self._unconfirmed(reply, record.result_id):
            raise trouble

    def quote(self, text: str, limit: int = 200) -> str:
        """The MES's words, fit for a log. JSON can spell half a character, which no file can."""
        return self._credentials.hide(text)[:limit].encode(errors="replace").decode()

    def close(self) -> None:
        self._transport.close()

    def _greet(self) -> None:
        with contextlib.suppress(FaultError):
            self.ask(NO_SUCH_BARCODE, self._config.report_timeout_ms)

    def _keep_from_simulator(self, record: Record, is_simulator: bool) -> None:
        if is_simulator and not record.simulated:
            raise SimulatorError("mes.url is a simulated MES")

    def _unconfirmed(self, reply: Reply, result_id: str) -> FaultError | None:
        status = reply.status
        if 200 <= status < 300:
            # A proxy's login page is a 200 too: only the MES knows to answer with the ID.
            if self._config.receipt == "status" or self._names(reply, result_id):
                return None
            advice = 'if the MES never does, set mes.receipt = "status" or mes.report.result_id'
            advice = "it is a web page, so check mes.url" if reply.is_page else advice
            detail = f"HTTP {status} does not repeat the result ID; {advice}"
            return FaultError(faults.MES_REPORTS_WAITING, detail)
        if status == 409 and (self._names(reply, result_id) or _is_duplicate(reply, result_id)):
            return None
        if status in (429, 503):
            with contextlib.suppress(urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
                pause_s = urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", ""))
                return MesBusyError(f"HTTP {status}", pause_s)
        if 400 <= status < 500 and status not in _NOT_THIS_REPORTS_FAULT:
            return FaultError(faults.MES_REPORT_REFUSED, f"HTTP {status} {self.quote(reply.text)}")
        return FaultError(faults.MES_REPORTS_WAITING, self._status(reply))

    def _names(self, reply: Reply, result_id: str) -> bool:
        """Whether the reply is a receipt for this ID. An error that merely quotes it is not."""
        try:
            found: Any = reply.json()
        except ValueError:
            found = reply.text
        try:
            if self._config.report.result_id:
                found = jmespath.search(self._config.report.result_id, found)
            if isinstance(found, list) and len(found) == 1:
                found = found[0]
            if isinstance(found, dict):
                named, _ = sort_fields(found, ("resultId", "id"))
                found = named.get("resultId", named.get("id"))
        except (ValueError, TypeError):
            return False
        return isinstance(found, str) and _plain_id(found) == _plain_id(result_id)

    def _status(self, reply: Reply) -> str:
        if target := reply.headers.get("Location", "").partition("?")[0]:
            return f"HTTP {reply.status} to {self.quote(target)}; redirects are not followed"
        return f"HTTP {reply.status}"

    def _call(self, request: Request, timeout_ms: float, down: Fault) -> Reply:
        until_s = clock.now_s() + timeout_ms / 1000
        headers = _HEADERS | ({"Content-Type": "application/json"} if request.body else {})
        headers |= {name.title(): value for name, value in self._config.headers.items()}
        url = self._url + request.path
        try:
            for _ in range(2):  # An issuer may end a token before its time.
                login = self._credentials.headers(until_s)
                reply = self._transport.call(
                    request.method, url, headers | login, request.body, until_s
                )
                if reply.status != 401 or not self._credentials.withdraw(login):
                    break
        except NoReplyError as error:
            self._is_simulator = None
            raise FaultError(down, str(error)) from None
        self._is_simulator = _SIMULATED_HEADER in reply.headers
        self.simulated |= self._is_simulator
        if reply.status in (401, 403):
            raise FaultError(faults.MES_TOKEN_REFUSED, f"HTTP {reply.status}")
        return reply


def _is_duplicate(reply: Reply, result_id: str) -> bool:
    """Whether the reply passes on a database's complaint that it has this ID already."""
    complains = re.search("duplicate|already exists", reply.text, re.IGNORECASE)
    return bool(complains) and _plain_id(result_id) in _plain_id(reply.text)


def _plain_id(text: str) -> str:
    """Databases change a UUID's case, padding, braces and hyphens, but never its digits."""
    return re.sub(r"urn:uuid:|[\W_]", "", text.lower())
