"""The middleware that checks each request's host, origin, token and size before any route sees it."""

import hmac
import ipaddress
import re
from collections.abc import Collection
from typing import NamedTuple

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1 << 20
# A longer Content-Length is rejected without being parsed.
MAX_CONTENT_LENGTH_DIGITS = 12
HOST_HEADER_PATTERN = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::\d{1,5})?")
SECURITY_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Rejection(NamedTuple):
    status_code: int
    message: str

    def to_response(self) -> JSONResponse:
        headers = {"connection": "close"}
        if self.status_code == 401:
            headers["www-authenticate"] = "Bearer"
        return JSONResponse({"error": self.message}, self.status_code, headers)


UNKNOWN_HOST = Rejection(
    403, "the Host header names another server; start Kugiri with --allow-host to accept that name"
)
CROSS_ORIGIN = Rejection(403, "the request comes from a page of another site")
INVALID_TOKEN = Rejection(401, "the request needs the server's token, as the header Authorization: Bearer TOKEN")
BODY_TOO_LARGE = Rejection(413, f"a request has at most {MAX_BODY_BYTES:,} bytes; send the text in parts")


class SecurityMiddleware:
    """Also adds `SECURITY_HEADERS` to every response."""

    def __init__(self, app: ASGIApp, token: str | None, allowed_hosts: Collection[str]) -> None:
        self._app = app
        self._token = token
        self._allowed_hosts = {"localhost", *map(str.lower, allowed_hosts)}

    def _is_allowed_host(self, host_header: str) -> bool:
        """Prevent DNS rebinding: allow only known names, loopback addresses and, with a token, any IP address."""
        match = HOST_HEADER_PATTERN.fullmatch(host_header)
        if match is None:
            return False
        host = match["ipv6"] or match["name"]
        if host in self._allowed_hosts:
            return True
        try:
            address = ipaddress.ip_address(host)
        except ValueError:
            return False
        return address.is_loopback or self._token is not None

    def _check_headers(self, scope: Scope) -> Rejection | None:
        headers = Headers(scope=scope)
        is_api_request = scope["path"].startswith("/api/")
        host = ", ".join(headers.getlist("host")).lower()
        if not self._is_allowed_host(host):
            return UNKNOWN_HOST
        if any(origin.lower() not in (f"http://{host}", f"https://{host}") for origin in headers.getlist("origin")):
            return CROSS_ORIGIN
        if is_api_request and headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
            return CROSS_ORIGIN
        if is_api_request and self._token is not None:
            authorization = headers.get("authorization", "").encode("latin-1")
            if not hmac.compare_digest(authorization, f"Bearer {self._token}".encode()):
                return INVALID_TOKEN
        length = headers.get("content-length", "0")
        if len(length) > MAX_CONTENT_LENGTH_DIGITS or not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            return BODY_TOO_LARGE
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SECURITY_HEADERS)
            await send(message)

        # A chunked body has no Content-Length, so the size is also checked while reading.
        rejection = self._check_headers(scope)
        body = bytearray()
        has_more_body = True
        while has_more_body and rejection is None:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message.get("body", b"")
            has_more_body = message.get("more_body", False)
            if len(body) > MAX_BODY_BYTES:
                rejection = BODY_TOO_LARGE
        if rejection is not None:
            await rejection.to_response()(scope, receive, send_with_headers)
            return

        buffered_messages: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_buffered() -> Message:
            return buffered_messages.pop() if buffered_messages else await receive()

        await self._app(scope, receive_buffered, send_with_headers)
