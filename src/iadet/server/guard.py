"""Who may talk to the server: the holder of the token, from the server's own page or from no page."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from iadet.limits import MAX_REQUEST_BYTES, MAX_REQUEST_VALUES
from iadet.server.address import Address

COOKIE_SECONDS = 365 * 24 * 3600
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, address: Address, cookie: str) -> None:
        self._app, self._token, self._address, self._cookie = app, token, address, cookie

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._answer(Request(scope)) or self._app)(scope, _counting(receive), send_with_headers)

    def _answer(self, request: Request) -> Response | None:
        """A refusal or the sign-in; None lets the request through."""
        host, path = request.headers.get("host", ""), request.scope["path"]
        if not self._address.answers_to(host):
            return _refusal(421, "this server answers only to 127.0.0.1 and localhost; see --host and --url")
        if "origin" in request.headers and not self._address.is_own_page(request.headers["origin"], host):
            return _refusal(403, "requests from other sites are refused; behind a proxy, give its address as --url")
        if path == "/" and self._is_token(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            secure = self._address.is_encrypted(host)
            response.set_cookie(
                self._cookie, self._token, COOKIE_SECONDS, secure=secure, httponly=True, samesite="strict"
            )
            return response
        if not path.startswith("/api/"):
            return None
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if not self._is_token(bearer if scheme.lower() == "bearer" else request.cookies.get(self._cookie, "")):
            return _refusal(401, "open the address that `iadet annotate` printed, or send its token")
        if "transfer-encoding" in request.headers:
            return _refusal(411, "send a Content-Length")
        if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return _refusal(413, f"a request holds at most {MAX_REQUEST_BYTES // 2**20} MB")
        return None

    def _is_token(self, text: str) -> bool:
        return secrets.compare_digest(text.encode(), self._token.encode())


def _counting(receive: Receive) -> Receive:
    """Parsed, a body of tiny values takes thirty times its size, so the signs that start one are counted first."""
    values = 0

    async def counted() -> Message:
        nonlocal values
        message = await receive()
        values += sum(map(message.get("body", b"").count, b",[{"))
        if values > MAX_REQUEST_VALUES:
            raise HTTPException(413, f"a request holds at most {MAX_REQUEST_VALUES:,} values")
        return message

    return counted


def _refusal(status: int, cause: str) -> Response:
    return JSONResponse({"detail": cause}, status)
