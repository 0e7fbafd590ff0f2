"""Passes messages between the open pages and the robot's thread and the screens."""

import asyncio
import json
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from bugbot.errors import BugBotError
from bugbot.files import notices

from .folder import Folder
from .program_runner import Job
from .robot_thread import RobotThread
from .screens.challenges import ChallengesScreen
from .screens.code import CodeScreen
from .screens.drive import DriveScreen
from .screens.files import FilesScreen
from .screens.label import LabelScreen
from .screens.nets import NetsScreen
from .screens.practice import PracticeScreen
from .screens.race import RaceScreen
from .screens.replay import ReplayScreen
from .screens.sight import SightScreen
from .screens.watch import WatchScreen

_MOST_UNSENT = 300  # messages; a page that falls further behind loses the oldest
_MOST_AT_ONCE = 16  # slow requests from one page
_WATCH_SECONDS = 1.0


class _Page:
    def __init__(self, socket: WebSocket) -> None:
        self.socket = socket
        self.unsent: deque[str] = deque(maxlen=_MOST_UNSENT)
        self.newest: dict[str, str] = {}  # of these kinds, a slow page skips some, and never lags
        self.has_news = asyncio.Event()
        self.slow: set[asyncio.Task[None]] = set()  # requests that are not answered yet
        self.for_the_robot: set[asyncio.Task[None]] = set()  # these pile up while it is out of reach

    def send(self, kind: str, text: str) -> None:
        if kind in ("frame", "program"):
            self.newest[kind] = text
        else:
            self.unsent.append(text)
        self.has_news.set()

    async def keep_sending(self) -> None:
        with suppress(WebSocketDisconnect, RuntimeError):  # the page has gone
            while await self.has_news.wait():
                self.has_news.clear()
                newest, self.newest = self.newest, {}
                for text in newest.values():
                    await self.socket.send_text(text)
                while self.unsent:
                    await self.socket.send_text(self.unsent.popleft())


class _Notices(logging.Handler):
    def __init__(self, tell: Callable[[str], None]) -> None:
        super().__init__()
        self._tell = tell

    def emit(self, record: logging.LogRecord) -> None:
        self._tell(record.getMessage())


class Session:
    """A request is JSON: `do`, its arguments in `with`, and an `id` if it wants a reply."""

    def __init__(
        self, address: str | None, seed: int | None, folder: Path, watched: Job | None = None
    ) -> None:
        self._pages: set[_Page] = set()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._in_charge: _Page | None = None  # the page that last moved the robot
        self._stops = 0  # how often STOP has been pressed
        self._telling = threading.Lock()
        self._command: Any = None  # the footer's line, for a page that opens later
        self._folder = Folder(folder)
        self.robot_thread = RobotThread(address, seed, self._folder, self.tell)
        shared = self._folder, self.robot_thread, self.tell
        label = LabelScreen(*shared)
        files = FilesScreen(*shared)
        self._drive = DriveScreen(label, files.shelf)
        self._screens = [self._drive, label, files, NetsScreen(label, files)]
        code = CodeScreen(*shared)
        self._screens += [ReplayScreen(*shared), RaceScreen(*shared), code, ChallengesScreen(files, code)]
        self._screens += [SightScreen(files), PracticeScreen(files)]
        self._screens += [WatchScreen(*shared, watched)] if watched else []
        self._owners = {name: each for each in self._screens for name in each.ACTIONS + each.QUESTIONS}
        self._notices = _Notices(lambda text: self.tell("notice", self._folder.shorten(text)))
        notices.addHandler(self._notices)
        code.footer.command("studio", *(["--robot", self.robot_thread.address] if address else []))
        self._closing = threading.Event()
        self.robot_thread.start()
        threading.Thread(target=self._watch_files, daemon=True).start()

    def close(self) -> None:
        self._closing.set()
        self.robot_thread.close()
        notices.removeHandler(self._notices)
        for screen in reversed(self._screens):
            screen.close()

    def tell(self, kind: str, news: Any) -> None:
        """Send news to every page, from any thread. "changed" sends the whole state."""
        loop = self._loop
        if kind == "command":
            self._command = news
        if loop and self._pages:
            with suppress(RuntimeError):  # the server is shutting down
                if kind == "changed":
                    loop.call_soon_threadsafe(loop.run_in_executor, None, self._tell_state)
                else:
                    loop.call_soon_threadsafe(self._send_to_all, kind, _message(kind, news))

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        self._loop, page = asyncio.get_running_loop(), _Page(socket)
        sending = asyncio.create_task(self._greet_and_send(page))  # meanwhile, STOP is heard
        try:
            while (message := await socket.receive())["type"] == "websocket.receive":
                self._take(page, message.get("text") or "")
        finally:
            self._pages.discard(page)
            sending.cancel()
            if self._in_charge is page:
                self.robot_thread.ask(self._drive.leave)
            if not self._pages:  # nobody is left to press STOP
                self.robot_thread.ask(self.robot_thread.program.stop, "It was stopped when the page closed.")

    async def _greet_and_send(self, page: _Page) -> None:
        kind, news = await asyncio.to_thread(self._state)
        page.send(kind, _message(kind, news))
        for kind, news in (each for screen in self._screens for each in screen.greeting()):
            page.send(kind, _message(kind, news))
        page.send("command", _message("command", self._command))
        self._pages.add(page)
        self.tell("changed", None)  # it has missed any news since we looked
        await page.keep_sending()

    def _state(self) -> tuple[str, Any]:
        try:
            return "state", {key: value for screen in self._screens for key, value in screen.state().items()}
        except (BugBotError, OSError) as error:  # the folder may have been on a memory stick
            return "notice", self._folder.describe(error)

    def _tell_state(self) -> None:
        with self._telling:  # or an older look could arrive last, and stay on show
            self.tell(*self._state())

    def _watch_files(self) -> None:
        while not self._closing.wait(_WATCH_SECONDS):
            with suppress(OSError):  # the next action will say so
                if [screen for screen in self._screens if screen.has_changed()]:
                    self.tell("changed", None)

    def _send_to_all(self, kind: str, text: str) -> None:
        for page in self._pages:
            page.send(kind, text)

    def _take(self, page: _Page, text: str) -> None:
        """Robot actions are queued at once, in order. So STOP never waits behind a slow request."""
        request: dict[str, Any] = {}
        try:
            request = {**json.loads(text)}
            action, arguments = request["do"], request.get("with", [])
            if action in self._owners:
                if len(page.slow) >= _MOST_AT_ONCE:
                    raise BugBotError("The studio is busy. Try again in a moment.")
                work: Any = asyncio.to_thread(self._do_file_action, action, arguments, self._stops)
            else:
                work = asyncio.wrap_future(self._ask_robot_thread(page, action, *arguments))
        except Exception as error:
            self._reply(page, request, error=error)
            return
        task = asyncio.create_task(self._finish(page, request, work))
        waiting = page.slow if action in self._owners else page.for_the_robot
        waiting.add(task)
        task.add_done_callback(waiting.discard)

    async def _finish(self, page: _Page, request: dict[str, Any], work: Any) -> None:
        try:
            self._reply(page, request, await work)
        except Exception as error:
            self._reply(page, request, error=error)

    def _reply(self, page: _Page, request: dict[str, Any], result: Any = None, error: Any = None) -> None:
        problem = self._folder.describe(error) if error else None
        if problem or "id" in request:
            page.send(
                "reply", _message("reply", {"id": request.get("id"), "result": result, "error": problem})
            )

    def _do_file_action(self, action: str, arguments: list[Any], stops: int) -> Any:
        owner = self._owners[action]
        try:
            return getattr(owner, action)(*arguments)
        finally:
            if action in owner.ACTIONS:
                if stops != self._stops:  # STOP overtook it, and so missed whatever it has started
                    owner.on_stop()
                self._tell_state()

    def _ask_robot_thread(self, page: _Page, action: str, *arguments: Any) -> "Future[Any]":
        if action not in DriveScreen.ON_THE_ROBOT:
            raise BugBotError("This page is from another version of the studio. Reload it.")
        if action in ("hold", "hand_over"):
            self._in_charge = page
        elif action in ("let_go", "leave", "still_watching") and self._in_charge is not page:
            # A second window must neither stop the driver nor stand in for them.
            return self.robot_thread.ask(lambda: None)
        asked = self.robot_thread.ask(getattr(self._drive, action), *arguments)
        if action == "stop":
            self._stops += 1
            for screen in self._screens:
                screen.on_stop()
        return asked


def _message(kind: str, news: Any) -> str:
    return json.dumps({"kind": kind, "news": news}, separators=(",", ":"))
