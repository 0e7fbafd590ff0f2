"""Who may use a robot: one thread at a time."""

import functools
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

from bugbot.errors import RobotConnectError

Method = TypeVar("Method", bound=Callable[..., Any])

_PAUSE_SECONDS = 0.001  # long enough for a waiting thread to wake


class Access:
    """Python's locks are not fair, and a busy loop would keep `stop()` out. So whoever waits says so."""

    def __init__(self) -> None:
        self.closed: str | None = None  # or why the robot can no longer be used
        self.is_cut_off = False  # closed and at rest, under a program that may still tidy up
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
