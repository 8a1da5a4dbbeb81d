"""How the station proves itself to the MES. Secrets are read at each use, so they can change."""

import math
import re
import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote_plus, urlencode

from drivers.lockout import LockedOutError, Lockout
from drivers.mes.proxy import basic_login
from drivers.mes.reply import Reply
from drivers.mes.transport import NoReplyError, Transport
from linesvc.config.mes import MesConfig, OAuth2
from linesvc.domain import clock, faults
from linesvc.domain.errors import ConfigError
from linesvc.domain.faults import FaultError

_RENEW_AT_SHARE_OF_LIFE = 0.7
_SPOKEN = re.compile("basic|bearer", re.IGNORECASE)


@dataclass(frozen=True)
class _Grant:
    token: str = ""
    renew_s: float = -math.inf
    expires_s: float = -math.inf


class Credentials:
    """Any thread may call it. Calls raise `FaultError` or `NoReplyError`."""

    def __init__(self, config: MesConfig, transport: Transport) -> None:
        self._config = config
        self._transport = transport
        self._secrets: deque[str] = deque(maxlen=32)
        self._grant = _Grant()
        self._asking = threading.Lock()
        self._secret_in_body: bool | None = None  # Until the issuer has taken it one way.
        oauth2 = config.oauth2
        self._lockout = Lockout(oauth2.client_secret_file if oauth2 else config.password_file)
        self._from_files()
        if config.oauth2:
            config.oauth2.client_secret()

    def headers(self, until_s: float) -> dict[str, str]:
        try:
            headers = self._from_files()
            if self._config.user:
                self._lockout.admit(headers["Authorization"])
            if self._config.oauth2:
                if clock.now_s() >= self._grant.expires_s:
                    self._renew(self._config.oauth2, until_s)
                headers["Authorization"] = f"Bearer {self._grant.token}"
        except (ConfigError, LockedOutError) as error:
            raise FaultError(faults.MES_TOKEN_REFUSED, str(error)) from None
        return headers

    def renew_early(self, until_s: float) -> None:
        """So that no tire has to wait for a token."""
        if self._config.oauth2 and clock.now_s() >= self._grant.renew_s:
            try:
                self._renew(self._config.oauth2, until_s)
            except (FaultError, NoReplyError, ConfigError, LockedOutError) as error:
                if clock.now_s() < self._grant.expires_s:
                    return
                if isinstance(error, ConfigError | LockedOutError):
                    raise FaultError(faults.MES_TOKEN_REFUSED, str(error)) from None
                raise

    def withdraw(self, refused: Mapping[str, str]) -> bool:
        """Drop the token that these headers held. Returns whether another can be had."""
        if refused.get("Authorization") == f"Bearer {self._grant.token}":
            self._grant = _Grant(self._grant.token)
        return self._config.oauth2 is not None

    def heed(self, reply: Reply, sent: Mapping[str, str]) -> None:
        """Raise if the reply refuses the login that these headers held."""
        has_password = bool(self._config.user)
        if reply.status not in (401, 403):
            if has_password:
                self._lockout.accepted()
            return
        words = self.said(reply)
        offered = reply.headers.get("WWW-Authenticate", "")
        if offered and not _SPOKEN.search(offered) and not self._config.token_header:
            words += "; the station can log in only by Basic, a token or a certificate"
        elif self._config.oauth2:
            words += "; a token was issued, so check scope, audience and resource in [mes.oauth2]"
        if has_password and reply.status == 401:
            words = self._lockout.refused(sent["Authorization"], words)
        raise FaultError(faults.MES_TOKEN_REFUSED, words)

    def said(self, reply: Reply) -> str:
        """Its status, and what the server said with it."""
        asked = self.quote(reply.headers.get("WWW-Authenticate", ""))
        parts = (
            f"HTTP {reply.status}",
            self.quote(reply.words),
            asked and f"(it asks for {asked})",
        )
        return " ".join(filter(None, parts))

    def quote(self, text: str, limit: int = 200) -> str:
        """A server's words, fit for a log. JSON can spell half a character, which no file can."""
        return self._hide(text)[:limit].encode(errors="replace").decode()

    def _hide(self, text: str) -> str:
        """Some servers quote the request that they refuse."""
        for secret in sorted(self._secrets.copy(), key=len, reverse=True):
            for form in (secret, secret.replace("/", "\\/"), quote_plus(secret)):
                text = text.replace(form, "***")
        return text

    def _from_files(self) -> dict[str, str]:
        config, headers = self._config, {}
        if token := config.token():
            if not token.isascii():
                raise ConfigError("The MES token must be ASCII: it travels in an HTTP header")
            self._keep(token)
            headers[config.token_header or "Authorization"] = (
                token if config.token_header else f"Bearer {token}"
            )
        if password := config.password("mes"):
            headers["Authorization"] = self._basic(str(config.user), self._keep(password))
        return headers

    def _renew(self, oauth2: OAuth2, until_s: float) -> None:
        stale = self._grant
        if not self._asking.acquire(timeout=max(until_s - clock.now_s(), 0)):
            raise NoReplyError("no token in time")
        try:
            if self._grant is stale or clock.now_s() >= self._grant.expires_s:
                self._grant = self._ask(oauth2, until_s)
        except NoReplyError as error:
            raise NoReplyError(f"mes.oauth2.token_url: {error}") from None
        finally:
            self._asking.release()

    def _ask(self, oauth2: OAuth2, until_s: float) -> _Grant:
        asked_s = clock.now_s()
        secret = self._keep(oauth2.client_secret())
        self._lockout.admit(secret)
        # RFC 6749 allows the secret in two places, and issuers differ in which they take.
        refusals = []
        for in_body in (False, True) if self._secret_in_body is None else (self._secret_in_body,):
            reply = self._request(oauth2, secret, in_body, until_s)
            if reply.status not in (400, 401, 403):
                break
            refusals.append(self.said(reply))
        else:
            words = f"the token's issuer says {', and then '.join(dict.fromkeys(refusals))}"
            raise FaultError(faults.MES_TOKEN_REFUSED, self._lockout.refused(secret, words))
        try:
            answer = reply.json()
            token, life_s = answer["access_token"], float(answer.get("expires_in") or math.inf)
            if not (token and token.isascii() and token.isprintable() and life_s > 0):
                raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError):
            # A token that cannot be used is still a secret.
            said = f"HTTP {reply.status}" if "token" in reply.text else self.said(reply)
            raise NoReplyError(f"no usable token in {said}") from None
        self._secret_in_body = in_body
        self._lockout.accepted()
        renew_s = asked_s + life_s * _RENEW_AT_SHARE_OF_LIFE
        return _Grant(self._keep(token), renew_s, asked_s + life_s)

    def _request(self, oauth2: OAuth2, secret: str, in_body: bool, until_s: float) -> Reply:
        form = {"grant_type": "client_credentials", "scope": oauth2.scope}
        form |= {"audience": oauth2.audience, "resource": oauth2.resource}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        headers["Accept"] = "application/json"
        if in_body:
            form |= {"client_id": oauth2.client_id, "client_secret": secret}
        else:
            headers["Authorization"] = self._basic(quote_plus(oauth2.client_id), quote_plus(secret))
        body = urlencode({name: value for name, value in form.items() if value}).encode()
        return self._transport.call("POST", str(oauth2.token_url), headers, body, until_s)

    def _basic(self, user: str, password: str) -> str:
        login = basic_login(user, password)
        self._keep(login.removeprefix("Basic "))
        return login

    def _keep(self, secret: str) -> str:
        if secret not in self._secrets:
            self._secrets.append(secret)
        return secret
