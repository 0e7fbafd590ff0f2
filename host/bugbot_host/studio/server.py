"""The web server. It can move a robot, write files and run code, so it answers only this laptop's own page.

It listens on loopback. Every address starts with a secret token, which other users of the laptop lack.
It checks Host and Origin, so that another site open in the browser cannot reach it either.
"""

import asyncio
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from bugbot.errors import BugBotError

from .session import Session

_PAGE = Path(__file__).parent / "page"
# Our own list, as some Windows laptops map .js to text/plain, and a browser will not run that.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
}
_LONGEST_REQUEST = 1_000_000  # bytes, which holds the longest program


class Guard:
    """Other users can read the address that a browser was started with. So that has a `ticket` in the token's
    place, which leads to the page once.
    """

    def __init__(self, app: ASGIApp, port: int, token: str, ticket: str) -> None:
        self._app, self._token = app, token
        self._ticket: str | None = ticket
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, token = headers.get("host"), scope["path"].removeprefix("/").partition("/")[0]
        is_ours = host in self._hosts and headers.get("origin") in (None, f"http://{host}")
        if is_ours and _is_same(token, self._token):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif is_ours and self._ticket and _is_same(token, self._ticket):
            self._ticket = None
            await RedirectResponse(f"/{self._token}/", headers=_HEADERS)(scope, receive, send)
        else:
            refusal = PlainTextResponse("Open the whole address that `bugbot studio` printed.", 403)
            await refusal(scope, receive, send)


def _is_same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def listen(port: int) -> socket.socket:
    """Port 0 picks a free one."""
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise BugBotError(
            f"Cannot listen on port {port}. Close the other studio, or leave out --port."
        ) from error


def serve(listener: socket.socket, session: Session, on_ready: Callable[[str, str], None]) -> None:
    """Run until Ctrl-C. `on_ready` is given the address, and another to start a browser with."""
    port, token, ticket = listener.getsockname()[1], secrets.token_urlsafe(16), secrets.token_urlsafe(16)
    files = {path.relative_to(_PAGE).as_posix(): path for path in _PAGE.rglob("*") if path.suffix in _TYPES}

    def page_file(request: Request) -> Response:
        path = files.get(request.path_params["name"] or "index.html")
        if not path:
            return PlainTextResponse("There is no such page.", 404)
        return Response(path.read_bytes(), headers=_HEADERS, media_type=_TYPES[path.suffix])

    routes = [WebSocketRoute(f"/{token}/link", session.serve), Route(f"/{token}/{{name:path}}", page_file)]
    config = uvicorn.Config(
        Guard(Starlette(routes=routes), port, token, ticket),
        ws="websockets-sansio",
        ws_max_size=_LONGEST_REQUEST,
        ws_per_message_deflate=False,
        ws_ping_interval=None,  # or a page that stalled for 20 s, as when the laptop sleeps, would be cut off
        lifespan="off",
        log_level="error",
        timeout_graceful_shutdown=1,
    )
    # A browser that comes early waits at the open socket.
    on_ready(f"http://127.0.0.1:{port}/{token}/", f"http://127.0.0.1:{port}/{ticket}/")
    # The same loop everywhere. Windows' usual one can print a traceback when a browser hangs up.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(uvicorn.Server(config).serve([listener]))
