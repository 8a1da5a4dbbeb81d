"""HTTP calls that end by their deadline, whatever the name server or the peer does."""

import asyncio
import contextlib
import ssl
import threading
from collections.abc import Mapping
from urllib.parse import quote, urlsplit

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from drivers.lockout import LockedOutError, Lockout
from drivers.mes.proxy import Hop, proxy_for
from drivers.mes.reply import MAX_REPLY_BYTES, Reply
from drivers.tls import client_context, tls_remedy
from linesvc.config.mes import MesConfig
from linesvc.domain import clock
from linesvc.domain.errors import ConfigError

# Closed before a firewall would forget it, and swallow the first look-up after a break.
_IDLE_CONNECTION_S = 30
_LONGEST_HEADER = 64 * 1024
_AS_TYPED = "%/:?&=$,'()*+;@!~[]"


class NoReplyError(Exception):
    """Its text names the cause."""


class _Response(aiohttp.ClientResponse):
    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        """A 408 is a server's farewell. aiohttp would keep the connection for the next call."""
        link = connection.transport
        await super().start(connection)
        if link and self.status == 408:
            link.close()
        return self


class Transport:
    """Any thread may call it. It keeps cookies, and follows no redirect, which could leak a secret.

    Only an asynchronous client can bound a whole call, so the first call starts a thread for one.
    """

    def __init__(self, config: MesConfig) -> None:
        self._config = config
        self._tls = client_context("mes", config)
        self._proxy_lockout = Lockout(config.proxy.password_file if config.proxy else None)
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._session: aiohttp.ClientSession | None = None
        self._have_answered: set[str] = set()
        proxy_for(str(config.url), config.proxy)  # An unreadable password is a wrong config.

    def call(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None, until_s: float
    ) -> Reply:
        """Every call must be safe to repeat. Raises `NoReplyError`."""
        hop, server = None, urlsplit(url).netloc
        try:
            hop = proxy_for(url, self._config.proxy)
            if hop and hop.login:
                self._proxy_lockout.admit(hop.login)
            with self._lock:
                exchange = self._bounded(method, url, headers, body, hop, until_s)
                outcome = asyncio.run_coroutine_threadsafe(exchange, self._running_loop())
            reply = outcome.result(max(until_s - clock.now_s(), 0))
        except (ConfigError, LockedOutError) as error:
            raise NoReplyError(str(error)) from None
        except (aiohttp.ClientError, OSError, ValueError) as error:
            through = f", through the proxy {hop.url} of {hop.source}" if hop else ""
            is_new_tls = url.startswith("https:") and server not in self._have_answered
            raise NoReplyError(self._cause(error, is_new_tls) + through) from None
        self._have_answered.add(server)
        if hop:
            self._heed_proxy(hop, reply)
        return reply

    def close(self) -> None:
        with self._lock:
            if loop := self._loop:
                asyncio.run_coroutine_threadsafe(self._close_session(), loop).result()
                loop.call_soon_threadsafe(loop.stop)
            self._loop = None

    def _running_loop(self) -> asyncio.AbstractEventLoop:
        if self._loop is None:
            self._loop = loop = asyncio.SelectorEventLoop()
            loop.set_exception_handler(lambda *_: None)  # Each caller is told its own error.
            threading.Thread(target=_serve, args=(loop,), name="mes calls", daemon=True).start()
        return self._loop

    async def _bounded(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: bytes | None,
        hop: Hop | None,
        until_s: float,
    ) -> Reply:
        request = (method, URL(quote(url, _AS_TYPED), encoded=True), headers, body, hop)
        async with asyncio.timeout(until_s - clock.now_s()):
            # A server may close an idle connection just as it is used, with a 408 or no word.
            try:
                if (reply := await self._exchange(*request)).status != 408:
                    return reply
            except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError) as error:
                if isinstance(error, aiohttp.ClientConnectorError):
                    raise
            return await self._exchange(*request)

    async def _exchange(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes | None, hop: Hop | None
    ) -> Reply:
        login = {"Proxy-Authorization": hop.login} if hop and hop.login else {}
        tunneled = url.scheme == "https"
        try:
            response = await self._open_session().request(
                method,
                url,
                data=body,
                headers={**headers, **({} if tunneled else login)},
                proxy=hop.url if hop else None,
                proxy_headers=login if tunneled else None,
                ssl=self._tls,
                allow_redirects=False,
            )
        except aiohttp.ClientHttpProxyError as error:
            if error.status != 407:
                raise
            return Reply(error.status, _joined(error.headers or {}), b"")
        async with response:
            try:
                content = await response.content.readexactly(MAX_REPLY_BYTES + 1)
            except asyncio.IncompleteReadError as shorter:
                content = shorter.partial
        if response.status == 401:  # Or a session that has ended would be shown for ever.
            self._open_session().cookie_jar.clear()
        return Reply(response.status, _joined(response.headers), content)

    def _open_session(self) -> aiohttp.ClientSession:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(keepalive_timeout=_IDLE_CONNECTION_S),
            # "Unsafe" is a cookie from a server that is known by its IP address.
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),
            timeout=aiohttp.ClientTimeout(),
            response_class=_Response,
            max_field_size=_LONGEST_HEADER,
        )
        return self._session

    async def _close_session(self) -> None:
        session, self._session = self._session, None
        if session:
            await session.close()

    def _heed_proxy(self, hop: Hop, reply: Reply) -> None:
        if reply.status != 407:
            self._proxy_lockout.accepted()
            return
        asked = reply.headers.get("Proxy-Authenticate", "")[:100]
        words = f"the proxy {hop.url} says HTTP 407 {asked}; set user and password in [mes.proxy]"
        raise NoReplyError(self._proxy_lockout.refused(hop.login, words) if hop.login else words)

    def _cause(self, error: Exception, is_new_tls: bool) -> str:
        if tls := _tls_error(error):
            self._reload_certificates()
            return tls_remedy("mes", tls)
        match error:
            case TimeoutError():
                return "no reply in time"
            case aiohttp.ClientHttpProxyError():
                return f"HTTP {error.status} {error.message[:100]} instead of a tunnel"
            case aiohttp.ClientConnectorDNSError():
                return f"the name server does not know {error.host}"
            case aiohttp.ClientConnectorError():
                return f"no connection to {error.host}:{error.port}"
            case aiohttp.ClientResponseError():
                return "its reply is not HTTP"
            case aiohttp.ClientPayloadError():
                return "its reply is cut short, or not compressed as it says"
            case ValueError():
                return "the address cannot be used"
        # Under TLS 1.3, the server's hanging up can overtake its refusal of our certificate.
        self._reload_certificates()
        doubt = "; the server may want another certificate in mes.cert_file"
        return "connection lost" + doubt * is_new_tls

    def _reload_certificates(self) -> None:
        """Their files may have been renewed."""
        if self._config.cert_file or self._config.ca_file:
            with contextlib.suppress(ConfigError):
                self._tls = client_context("mes", self._config)


def _joined(headers: Mapping[str, str]) -> Mapping[str, str]:
    """A header may come several times, as one for each way to log in does."""
    joined: CIMultiDict[str] = CIMultiDict()
    for name, value in headers.items():
        joined[name] = f"{joined[name]}, {value}" if name in joined else value
    return joined


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with contextlib.closing(loop):
        loop.run_forever()


def _tls_error(error: BaseException | None) -> ssl.SSLError | None:
    """OpenSSL's own, from under aiohttp's wrapping."""
    while error and (isinstance(error, aiohttp.ClientError) or not isinstance(error, ssl.SSLError)):
        error = error.__cause__
    return error if isinstance(error, ssl.SSLError) else None
