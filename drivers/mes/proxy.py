"""Which proxy a call goes through: the config's, or else the environment's."""

import base64
import urllib.request
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from linesvc.config.mes import Proxy
from linesvc.config.web import is_loopback


class Hop(NamedTuple):
    """`url` holds no secret. `login` is the value of Proxy-Authorization, if there is one."""

    url: str
    login: str | None
    source: str


def proxy_for(url: str, config: Proxy | None) -> Hop | None:
    """Raises `ConfigError` if the password cannot be read."""
    target = urlsplit(url)
    host = target.hostname or ""
    if config:
        if _is_listed(target.netloc, ",".join(config.bypass)):
            return None
        login = basic_login(config.user, config.password()) if config.user else None
        return Hop(str(config.url).rstrip("/"), login, "mes.proxy")
    # Not the system's settings: on Windows those are one user's, and the service is another.
    variables = urllib.request.getproxies_environment()
    named = variables.get(target.scheme)
    if not named or is_loopback(host) or _is_listed(target.netloc, variables.get("no", "")):
        return None
    proxy = urlsplit(named if "://" in named else f"http://{named}")
    user, password = unquote(proxy.username or ""), unquote(proxy.password or "")
    bare = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}"
    login = basic_login(user, password) if user else None
    return Hop(bare, login, f"the variable {target.scheme.upper()}_PROXY")


def basic_login(user: str, password: str) -> str:
    return f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"


def _is_listed(host: str, names: str) -> bool:
    return bool(urllib.request.proxy_bypass_environment(host, {"no": names}))  # type: ignore[attr-defined]
