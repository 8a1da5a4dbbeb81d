"""The MES, over HTTP or HTTPS."""

import contextlib
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from drivers.mes import receipts
from drivers.mes.credentials import Credentials
from drivers.mes.proxy import Hop, proxy_for
from drivers.mes.replies import NoSuchTireError, ReplyReader
from drivers.mes.reply import Reply
from drivers.mes.requests import Request, Requests
from drivers.mes.transport import NoReplyError, Transport
from linesvc.config.mes import MesConfig
from linesvc.domain import clock, faults
from linesvc.domain.expectation import Expectation, Side, StatedExpectation
from linesvc.domain.faults import Fault, FaultError
from linesvc.domain.ports.mes import NO_SUCH_BARCODE, MesBusyError, SimulatorError
from linesvc.domain.status import Status
from linesvc.domain.values import Record

_SIMULATED_HEADER = "X-Linesvc-Simulated"
_NOT_THIS_REPORTS_FAULT = (407, 408, 421, 423, 425, 429)
_ASK_AGAIN = (408, 429, 502, 503, 504)
_CSRF = "X-CSRF-Token"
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
        self._csrf_token: str | None = None
        self._filters: bool | None = None  # Whether the barcode has been seen to matter.
        self._is_simulator: bool | None = None  # By the latest reply; None after silence.

    @property
    def proxy(self) -> Hop | None:
        return proxy_for(self._url, self._config.proxy)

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
        stated, unknown = self._read(reply, barcode)
        if not self._reader.repeats_barcode(reply.json()):
            self._prove_filter()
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
        if trouble := self._unconfirmed(reply, request, record.result_id):
            raise trouble

    def quote(self, text: str, limit: int = 200) -> str:
        """The MES's words, fit for a log and without our secrets."""
        return self._credentials.quote(text, limit)

    def close(self) -> None:
        self._transport.close()

    def _read(self, reply: Reply, barcode: str) -> tuple[StatedExpectation, list[str]]:
        if reply.status in (204, 404, 410):
            doubt = f"its {reply.status} is a web page, so mes.url may be the wrong URL"
            raise FaultError(faults.MES_UNKNOWN_BARCODE, doubt if reply.is_page else "")
        if not 200 <= reply.status < 300:
            raise FaultError(faults.MES_LOOKUP_DOWN, self._status(reply))
        try:
            return self._reader.read(reply.json(), barcode)
        except (ValueError, RecursionError) as error:
            complaint = receipts.complaint(reply)
            if isinstance(error, NoSuchTireError) and not complaint:
                raise FaultError(faults.MES_UNKNOWN_BARCODE) from None
            words = "; it says ".join(dict.fromkeys(filter(None, (str(error), complaint))))
            raise FaultError(faults.MES_BAD_REPLY, self.quote(words, 400)) from None

    def _greet(self) -> None:
        """An error proves no filter here: a server that is starting gives one to any barcode."""
        with contextlib.suppress(FaultError):
            reply = self.ask(NO_SUCH_BARCODE, self._config.report_timeout_ms)
            if reply.status < 500 and not reply.is_page:
                self._note_filter(reply)

    def _keep_from_simulator(self, record: Record, is_simulator: bool) -> None:
        if is_simulator and not record.simulated:
            raise SimulatorError("mes.url is a simulated MES")

    def _prove_filter(self) -> None:
        """A reply that names no barcode is this tire's only if another barcode gets another."""
        if self._filters is None:
            self._note_filter(self.ask(NO_SUCH_BARCODE))
        if not self._filters:
            self._filters = None
            raise FaultError(
                faults.MES_BAD_REPLY,
                f"it does not say that the made-up barcode '{NO_SUCH_BARCODE}' is unknown, so it "
                "may ignore the barcode; check mes.lookup.path, and set mes.lookup.part_id",
            )

    def _note_filter(self, reply: Reply) -> None:
        """Takes the reply for the made-up barcode."""
        try:
            self._read(reply, NO_SUCH_BARCODE)
        except FaultError:
            self._filters = True if reply.status not in _ASK_AGAIN else None
        else:
            self._filters = False

    def _unconfirmed(self, reply: Reply, request: Request, result_id: str) -> FaultError | None:
        status, said = reply.status, self._status(reply)
        named = receipts.names(reply, result_id, self._config.report.result_id)
        if 200 <= status < 300:
            if reply.is_page:  # A proxy's login page is a 200 too.
                detail = f"it is a web page, so check mes.url and the proxy: {said}"
            elif complaint := receipts.complaint(reply, request.body):
                return FaultError(
                    faults.MES_REPORT_REFUSED, f"HTTP {status} {self.quote(complaint)}"
                )
            elif named or self._config.receipt == "status":
                return None
            else:
                detail = (
                    f"{said} does not repeat the result ID; "
                    'if the MES never does, set mes.receipt = "status" or mes.report.result_id'
                )
            return FaultError(faults.MES_REPORTS_WAITING, detail)
        if status == 409 and (
            receipts.is_duplicate(reply, result_id)
            or (named and not receipts.complaint(reply, request.body))
        ):
            return None
        if status in (429, 503):
            return MesBusyError(said, _pause_s(reply.headers.get("Retry-After", "")))
        if 400 <= status < 500 and status not in _NOT_THIS_REPORTS_FAULT:
            return FaultError(faults.MES_REPORT_REFUSED, said)
        return FaultError(faults.MES_REPORTS_WAITING, said)

    def _status(self, reply: Reply) -> str:
        target = reply.headers.get("Location", "").partition("?")[0]
        if target and 300 <= reply.status < 400:
            return f"HTTP {reply.status} to {self.quote(target)}; redirects are not followed"
        return self._credentials.said(reply)

    def _call(self, request: Request, timeout_ms: float, down: Fault) -> Reply:
        until_s = clock.now_s() + timeout_ms / 1000
        try:
            reply, login = self._send(request, until_s)
            if reply.status == 401 and self._credentials.withdraw(login):
                reply, login = self._send(request, until_s)  # An issuer may end a token early.
            if reply.status == 403 and reply.headers.get(_CSRF, "").lower() == "required":
                self._fetch_csrf_token(request, until_s)
                reply, login = self._send(request, until_s)
        except NoReplyError as error:
            self._is_simulator = None
            raise FaultError(down, self.quote(str(error), 500)) from None
        self._is_simulator = _SIMULATED_HEADER in reply.headers
        self.simulated |= self._is_simulator
        self._credentials.heed(reply, login)
        return reply

    def _send(
        self, request: Request, until_s: float, csrf: str | None = None
    ) -> tuple[Reply, dict[str, str]]:
        """Also returns the login that went with it."""
        headers = _HEADERS | ({"Content-Type": "application/json"} if request.body else {})
        headers |= {name.title(): value for name, value in self._config.headers.items()}
        if token := csrf or (request.method != "GET" and self._csrf_token):
            headers[_CSRF] = token
        login, url = self._credentials.headers(until_s), self._url + request.path
        return self._transport.call(
            request.method, url, headers | login, request.body, until_s
        ), login

    def _fetch_csrf_token(self, refused: Request, until_s: float) -> None:
        """SAP Gateway gives one, with its cookie, to a GET. The service's root costs it least."""
        query = "".join(refused.path.partition("?")[1:])  # It may choose the SAP client.
        for path in (f"/{query}", self._requests.look_up(NO_SUCH_BARCODE).path, refused.path):
            reply, _ = self._send(Request("GET", path, None), until_s, "Fetch")
            if (token := reply.headers.get(_CSRF, "required")).lower() != "required":
                self._csrf_token = token
                return


def _pause_s(retry_after: str) -> float:
    """The header holds seconds, or a date."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        if retry_after.strip().isdecimal():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return 0
