"""Who may use the server: no other website, and no other machine without the token."""

import base64
import ipaddress
import secrets
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import hdrs, web

from antiphon.errors import SettingError

_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _site(address: str) -> tuple[str, str, int] | None:
    """Scheme, host and port, or None if this is no web address."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in _DEFAULT_PORTS and parts.hostname:
            return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme]
    return None


class Access:
    """`origins` are other sites whose pages may call, or the address of a proxy in front."""

    def __init__(self, token: str | None = None, origins: Iterable[str] = ()) -> None:
        if token is not None and not (token and token.isprintable()):
            raise SettingError("the token must be printable text, and not empty")
        self.token = token
        self._sites: set[tuple[str, str, int]] = set()
        for origin in origins:
            if (site := _site(origin)) is None:
                raise SettingError(f"{origin}: not an origin such as https://example.org")
            self._sites.add(site)

    def check_site(self, request: web.Request) -> None:
        own = _site(f"{request.scheme}://{request.headers.get(hdrs.HOST, '')}")
        # A website can point its own name at this machine. It cannot know the token, though,
        # so with one the server may go by any name.
        named = own and (is_loopback(own[1]) or any(own[1] == host for _, host, _ in self._sites))
        if not own or not (named or self.token):
            raise web.HTTPForbidden(text="unknown Host; use localhost, or see --allow-origin")
        # Programs send no Origin, and browsers do not let a page forge it.
        origin = request.headers.get(hdrs.ORIGIN)
        if origin is not None and _site(origin) not in {own, *self._sites}:
            raise web.HTTPForbidden(text="pages of other sites may not call; see --allow-origin")

    def check_token(self, request: web.Request) -> None:
        if self.token is None:
            return
        offers = [offer.encode(errors="replace") for offer in _offered_tokens(request)]
        if not any(secrets.compare_digest(offer, self.token.encode()) for offer in offers):
            raise web.HTTPUnauthorized(
                text="the token is missing or wrong", headers={hdrs.WWW_AUTHENTICATE: "Bearer"}
            )


def _offered_tokens(request: web.Request) -> list[str]:
    """Kyutai's page can only send `worker_auth_id`, and Moshi's client a password in its URL."""
    scheme, _, credentials = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            credentials = base64.b64decode(credentials).decode().partition(":")[2]
    return [credentials, request.query.get("token", ""), request.query.get("worker_auth_id", "")]
