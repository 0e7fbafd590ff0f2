"""Starting, talking to, timing and ending the process that runs a member's file. `child.py` is its half.

This keeps a mistake from harming anyone else's run. It is no sandbox: the file can do all that its user can.
"""

import codecs
import ctypes
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from traceback import FrameSummary
from typing import IO, Any

from bugbot.errors import MemberFileError
from bugbot.member import child
from bugbot.member.file import at_line

MOST_PRINTED = 100_000  # letters that are passed on; the rest are thrown away
_SLICE = 0.1  # seconds; a wait is counted in these, so that the laptop's sleep is no part of it
_LAST_WORDS = 1.0  # seconds for a process to end itself
_EXTENDED_LIMITS, _KILL_ON_JOB_CLOSE = 9, 0x2000  # from winnt.h

_Messages = queue.SimpleQueue[tuple[str, Any]]


class MemberProcess:
    """Runs `module`, which calls `child.serve`, in the folder of the member's file at `path`.

    Messages are plain data: numbers, text, bytes, lists and so on. `on_print` is given what the file prints,
    from another thread. After a MemberFileError the process is gone.
    """

    def __init__(
        self, module: str, path: Path, on_print: Callable[[str], object], most_printed: int = MOST_PRINTED
    ) -> None:
        self._path = path
        # Messages name the file as the user did.
        self._whole_folder = str(path.resolve()).removesuffix(path.resolve().name)
        self._named_folder = str(path).removesuffix(path.name)
        settings = {
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "PYTHONIOENCODING": "utf-8:replace",
            "BUGBOT_NO_ROBOT": "1",
        }
        # Ctrl-C must reach only us, so the process gets a group of its own.
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-m", module, str(path.resolve())],
            cwd=path.resolve().parent,
            env=os.environ | settings,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        _end_with_us(process)
        # Windows cannot wait on a pipe with a time limit, so threads do the reading.
        self._messages = _Messages()
        readers = [
            threading.Thread(target=_read_messages, args=(process.stdout, self._messages), daemon=True),
            threading.Thread(target=_read_prints, args=(process.stderr, on_print, most_printed), daemon=True),
        ]
        for reader in readers:
            reader.start()
        self.close = weakref.finalize(self, _end, process, readers)  # also when it is dropped, or we exit

    def send(self, message: Any) -> None:
        assert self._process.stdin
        with suppress(OSError):  # it has died, and `receive` will say so
            child.write(self._process.stdin, message)

    def receive(
        self, patience: float, most: float, too_slow: str, cancelled: threading.Event | None = None
    ) -> Any:
        """Its next message. It has failed as `too_slow` after `patience` seconds with no sign of progress,
        after `most` in all, or once another thread has `cancelled` it.
        """
        silent = waited = 0.0
        while silent < patience and waited < most and not (cancelled and cancelled.is_set()):
            began = time.monotonic()
            kind, content = self._next(_SLICE)
            if kind == child.MESSAGE:
                return content
            passed = min(time.monotonic() - began, 2 * _SLICE)
            silent, waited = (0.0 if kind else silent + passed), waited + passed
        raise self.interrupt(too_slow)

    def poll(self, timeout: float) -> Any:
        """Its next message, or None if there is none in time."""
        kind, content = self._next(timeout)
        return content if kind == child.MESSAGE else None

    def _next(self, timeout: float) -> tuple[str, Any]:
        try:
            kind, content = self._messages.get(timeout=timeout)
        except queue.Empty:
            return "", None
        if kind in (child.FAILED, child.ENDED):
            self.close()
            why = content or f"{self._path}: It ended Python, with code {self._process.returncode}."
            raise MemberFileError(str(why).replace(self._whole_folder, self._named_folder, 1))
        return kind, content

    def interrupt(self, why: str) -> MemberFileError:
        """End it. Gives the error to raise, with the line that it had reached."""
        self.close()
        steps = []
        while not self._messages.empty():
            kind, content = self._messages.get()
            if kind == child.STEPS:
                steps = [FrameSummary(file, line, "") for file, line in content]
        return MemberFileError(at_line(self._path, steps, why))


def _end_with_us(process: "subprocess.Popen[bytes]") -> None:
    """Windows may end us with no warning, and a stuck file would never notice. A job object ends it then."""
    if sys.platform == "win32":
        kernel = ctypes.WinDLL("kernel32")
        job = kernel.CreateJobObjectW(None, None)  # never closed, until we end
        limits = (ctypes.c_uint32 * (36 if sys.maxsize > 2**32 else 28))()
        limits[4] = _KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, int(process._handle))  # type: ignore[attr-defined]


def _read_messages(pipe: IO[bytes], messages: _Messages) -> None:
    with pipe, suppress(EOFError, TypeError, ValueError):
        while True:
            kind, content = child.read(pipe)
            messages.put((kind, content))
    messages.put((child.ENDED, None))


def _read_prints(pipe: IO[bytes], on_print: Callable[[str], object], room: int) -> None:
    """It reads on past the limit, or a full pipe would hold the member's code up."""
    decode = codecs.getincrementaldecoder("utf-8")("replace").decode
    with pipe:
        while chunk := os.read(pipe.fileno(), 65536):
            if room >= 0:
                text = decode(chunk).replace("\r", "")
                more = "\n(It printed more, which is left out.)\n" * (len(text) > room)
                with suppress(OSError):  # as after `| head`
                    on_print(text[:room] + more)
                room -= len(text)


def _end(process: "subprocess.Popen[bytes]", readers: list[threading.Thread]) -> None:
    """Closing its input asks it to end. Then it is killed, in case it could not."""
    assert process.stdin
    try:
        with suppress(OSError):
            process.stdin.close()
        readers[0].join(_LAST_WORDS)
    finally:
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)  # with any that it started
        process.wait()
    readers[1].join(_LAST_WORDS)
