"""The inside of a member's process. `process.py` is the other half."""

import builtins
import gc
import io
import marshal
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from time import monotonic
from types import SimpleNamespace
from typing import IO, Any

from bugbot.errors import MemberFileError

MESSAGE, PROGRESS, FAILED, STEPS, ENDED = "message", "progress", "failed", "steps", "ended"
_PROGRESS_EVERY = 0.05  # seconds


def write(pipe: IO[bytes], message: Any) -> None:
    data = marshal.dumps(message)
    pipe.write(len(data).to_bytes(4) + data)
    pipe.flush()


def read(pipe: IO[bytes]) -> Any:
    """Raises EOFError once the other end has closed."""
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(4))))


class Parent:
    """The process that started this one. `path` is the member's file."""

    def __init__(self) -> None:
        sys.argv = sys.argv[1:]
        self.path = Path(sys.argv[0])
        # We keep the real input and output for messages. The member's prints join the errors.
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.on_end: Callable[[], object] = lambda: None  # called as the parent ends this process
        self._told_at = monotonic()
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        builtins.input = _no_input
        threading.Thread(target=self._listen, daemon=True).start()

    def receive(self, timeout: float | None = None) -> Any:
        """The next message, or None if there is none in time."""
        with suppress(queue.Empty):
            return self._messages.get(timeout=timeout)
        return None

    def send(self, message: Any, kind: str = MESSAGE) -> None:
        write(self._out, (kind, message))
        self._told_at = monotonic()

    def note_progress(self) -> None:
        """Start the parent's patience again."""
        if monotonic() - self._told_at > _PROGRESS_EVERY:
            self.send(None, PROGRESS)

    @contextmanager
    def watching_imports(self) -> Iterator[None]:
        """Importing PyTorch can take a minute, but each module that it asks for shows progress."""
        watcher = SimpleNamespace(find_spec=lambda *_: self.note_progress())
        sys.meta_path.insert(0, watcher)
        try:
            yield
        finally:
            sys.meta_path.remove(watcher)

    def _listen(self) -> None:
        """This thread runs even while the member's code loops, so the process never outlives its parent."""
        try:
            with suppress(EOFError):
                while True:
                    self._messages.put(read(self._in))
            running = sys._current_frames()[threading.main_thread().ident or 0]
            steps = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_stack(running)]
            self.on_end()
            flush_open_files()
            self.send(steps[::-1], STEPS)
        finally:
            os._exit(0)


def serve(work: Callable[[Parent], object]) -> None:
    """Call `work`, and tell the parent of a MemberFileError. The process lasts until the parent ends it."""
    parent = Parent()
    try:
        work(parent)
    except MemberFileError as error:
        parent.send(str(error), FAILED)
    except BaseException as error:
        parent.send(f"{parent.path}: {error!r:.400}", FAILED)
    threading.Event().wait()


def _no_input(prompt: object = "") -> str:
    raise EOFError("Nobody can answer input() here. Put the value in the file.")


def flush_open_files() -> None:
    """A member's log must not lose its last lines because we ended the process."""
    for each in gc.get_objects():
        if type(each) in (io.TextIOWrapper, io.BufferedWriter):
            with suppress(OSError, ValueError):
                each.flush()
