"""Who may use a robot: one thread at a time, and no thread that Ctrl-C was meant to end."""

import functools
import signal
import sys
import threading
import time
from collections.abc import Callable
from types import FrameType
from typing import Any, TypeVar, cast

from bugbot.errors import RobotConnectError

Method = TypeVar("Method", bound=Callable[..., Any])

_PAUSE_SECONDS = 0.001  # long enough for a waiting thread to wake
_barred: set[threading.Thread] = set()


class Access:
    """Python's locks are not fair, and a busy loop would keep `stop()` out. So whoever waits says so."""

    def __init__(self) -> None:
        self.closed: str | None = None  # or why the robot can no longer be used
        self.unlock()

    def unlock(self) -> None:
        """Start afresh, as a forked child must: the threads that had the lock are not there."""
        self.lock = threading.RLock()
        self.waiting: set[int] = set()

    def check_open(self) -> None:
        if self.closed:
            raise RobotConnectError(self.closed)

    def give_way(self) -> None:
        """Let in any thread that waits. A long call does this between its steps."""
        if self.waiting:
            self.waiting.add(threading.get_ident())
            threading.Condition(self.lock).wait(_PAUSE_SECONDS)  # frees the lock, however deeply we hold it
            self.waiting.discard(threading.get_ident())
            self.check_open()


def exclusive(method: Method) -> Method:
    """Keep other threads out of a method, whose object has an `_access`."""

    @functools.wraps(method)
    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        access, thread = self._access, threading.get_ident()
        if access.waiting:
            time.sleep(_PAUSE_SECONDS)
        try:
            access.waiting.add(thread)
            with access.lock:
                access.waiting.discard(thread)
                return method(self, *args, **kwargs)
        finally:
            access.waiting.discard(thread)

    return cast(Method, call)


def watch_for_ctrl_c() -> None:
    """Python tells only the main thread, and the others would drive on. A program's own handler is kept."""
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _on_ctrl_c)


def bar_other_threads() -> None:
    """The threads that are running now may not move a robot again."""
    _barred.update(threading.enumerate())


def is_barred() -> bool:
    """Whether this thread has outlived a Ctrl-C, or an error that ended the main thread."""
    main = threading.main_thread()
    if threading.get_ident() == main.ident:
        return False
    return threading.current_thread() in _barred or (hasattr(sys, "last_value") and not main.is_alive())


def _on_ctrl_c(number: int, frame: FrameType | None) -> None:
    bar_other_threads()
    signal.default_int_handler(number, frame)
