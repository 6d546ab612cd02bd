"""Keeping other web pages and other users of this machine out.

Every address starts with a secret. A cookie would not do: browsers send it to every port of 127.0.0.1.
"""

import secrets

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_UPLOAD_BYTES = 2 * 10**9
_MOST_OTHER_BYTES = 16 * 10**6
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob:; form-action 'none'; frame-ancestors 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),  # no copy of a photo stays in the browser's cache
]


class Guard:
    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = [name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")]
        self.key, self.ticket, self._ticket_key = (secrets.token_urlsafe(18) for _ in range(3))
        self._ticket_uses = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        key, slash, rest = scope["path"][1:].partition("/")
        answer = self._intercept(Headers(scope=scope), key, slash + rest) or self._app
        await answer({**scope, "path": slash + rest}, receive, send_guarded)

    def _intercept(self, headers: Headers, key: str, path: str) -> Response | None:
        """A refusal or a redirect, or None to let the request through."""
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("The studio answers only its own page.", 403)
        if _same(key, self.ticket):
            # A second visitor means that one of the two is a stranger, so the first loses access too.
            self._ticket_uses += 1
            if self._ticket_uses == 1:
                return RedirectResponse(f"/{self._ticket_key}/", 303)
        if not (_same(key, self.key) or (self._ticket_uses == 1 and _same(key, self._ticket_key))):
            return PlainTextResponse("Open the whole address that the studio shows in its terminal.", 403)
        if not path:
            return RedirectResponse(f"/{key}/", 303)
        if "transfer-encoding" in headers:
            return PlainTextResponse("A request must state its length.", 411)
        most = MOST_UPLOAD_BYTES if path == "/uploads" else _MOST_OTHER_BYTES
        if int(headers.get("content-length", 0)) > most:
            return PlainTextResponse(f"Larger than the studio's limit of {most // 10**6} MB.", 413)
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
