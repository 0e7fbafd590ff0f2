"""What has happened to the program as a whole: Ctrl-C, being suspended, or its main thread giving up."""

import dis
import math
import signal
import sys
import threading
from time import monotonic, sleep  # the real ones: a marked program's time module follows its robot
from types import FrameType

_LOOK_SECONDS, _ASLEEP_SECONDS = 0.25, 2.0

_barred: set[threading.Thread] = set()
_script: FrameType | None = None  # the top level of the learner's file
_resumptions = 0
_awake_at = math.inf  # when the thread that watches for a sleep last ran, if there is one
_error_before_ctrl_c: object = None
ctrl_c_count = 0


def watch() -> None:
    """Start noticing all that. A program's own signal handlers are kept."""
    global _script
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    while frame and (frame.f_globals.get("__name__"), frame.f_code.co_name) != ("__main__", "<module>"):
        frame = frame.f_back
    _script = frame or _script
    if not _is_main():
        return
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _on_ctrl_c)
    if sys.platform != "win32" and signal.getsignal(signal.SIGCONT) == signal.SIG_DFL:
        signal.signal(signal.SIGCONT, _on_resume)


def watch_for_sleep() -> None:
    """For Windows, whose clock runs on while it sleeps. A sleep holds every thread; time.sleep just one."""
    global _awake_at

    def keep_looking() -> None:
        global _awake_at, _resumptions
        while True:
            sleep(_LOOK_SECONDS)
            _resumptions, _awake_at = resumptions(), monotonic()

    if _awake_at == math.inf:
        _awake_at = monotonic()
        threading.Thread(target=keep_looking, daemon=True).start()


def bar_other_threads() -> None:
    """The threads that are running now may not move a robot again."""
    _barred.update(threading.enumerate())


def is_barred() -> bool:
    """Whether this thread has outlived a Ctrl-C, or an error or sys.exit() that ended the main thread."""
    return not _is_main() and (threading.current_thread() in _barred or _main_gave_up())


def ignores_ctrl_c() -> bool:
    """After a Ctrl-C: whether the main thread has caught it, left the `except` block and carried on."""
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    reached_the_prompt = getattr(sys, "last_value", None) is not _error_before_ctrl_c
    return _is_main() and not (error or reached_the_prompt)


def resumptions() -> int:
    """How often it has gone on after Ctrl-Z or a sleep. By the clock alone, those look like time.sleep."""
    is_uncounted = monotonic() - _awake_at > _ASLEEP_SECONDS  # that thread has not had its turn yet
    return _resumptions + is_uncounted


def _is_main() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def _main_gave_up() -> bool:
    """A script that only starts its threads has not. sys.exit() shows only in where the script ended."""
    if threading.main_thread().is_alive():
        return False
    last_step = dis.opname[_script.f_code.co_code[_script.f_lasti]] if _script else "RETURN"
    return hasattr(sys, "last_value") or not last_step.startswith("RETURN")


def _on_ctrl_c(number: int, frame: FrameType | None) -> None:
    """Python tells only the main thread, and the others would drive on."""
    global ctrl_c_count, _error_before_ctrl_c
    ctrl_c_count, _error_before_ctrl_c = ctrl_c_count + 1, getattr(sys, "last_value", None)
    bar_other_threads()
    signal.default_int_handler(number, frame)


def _on_resume(number: int, frame: FrameType | None) -> None:
    global _resumptions
    _resumptions += 1
