"""The inside of the process that runs a member's whole program. `program.py` is the other half."""

import atexit
import gc
import logging
import os
import runpy
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module

from bugbot.member.child import FAILED, Parent
from bugbot.member.file import allow_neighbours, explain, imported_neighbours
from bugbot.member.parent_links import LiveLink, LockStepLink, RunEnded, has_threads
from bugbot.robot import Robot
from bugbot.robot.connect import on_connect, use_only
from bugbot.robot.sketch import plot_file

STARTED, ADVICE, FINISHED = "started", "advice", "finished"  # what it tells the parent, beside the wire
AGAIN = "again"  # what the parent may say after FINISHED
SKETCH = "sketch"  # all that a live program has plotted and drawn
_SKETCH_SECONDS, _CHART_POINTS = 0.1, 600

_robots: list[Robot] = []  # the newest, of a live program


def main() -> None:
    parent = Parent()
    arguments, address, live_folder, repeats = parent.receive()
    link = (LiveLink if live_folder else LockStepLink)(parent, address)
    if isinstance(link, LockStepLink):
        link.replace_the_time_module()
        plot_file.is_wanted = False
    else:
        _share_sketch(parent)
    use_only(link)

    def pass_on(record: logging.LogRecord) -> bool:
        parent.send((ADVICE, record.getMessage()))
        return True

    @atexit.register  # the first to be registered is the last to run, once threads and robots have ended
    def finish() -> None:
        link.close()
        _send_sketch(parent)
        parent.send((FINISHED, False))
        threading.Event().wait()

    logging.getLogger("bugbot").addFilter(pass_on)
    threading.excepthook = lambda failure: _fail(parent, failure.exc_value)
    allow_neighbours(parent.path)
    libraries = set(sys.modules)
    _run(parent, arguments, live_folder)
    # Importing numpy takes longer than a run, so runs share this process, unless threads are left behind.
    while repeats and isinstance(link, LockStepLink) and not has_threads():
        with suppress(RunEnded):
            use_only(link)
        for name in imported_neighbours(parent.path, libraries):
            del sys.modules[name]
        gc.collect()  # which closes the files that it left open
        parent.send((FINISHED, True))
        while parent.receive() != AGAIN:
            pass
        link.start_run()
        use_only(link)
        _run(parent, arguments)


def _run(parent: Parent, arguments: list[str], folder: str | None = None) -> None:
    sys.argv = [str(parent.path), *arguments]
    os.chdir(folder or parent.path.parent)
    parent.send((STARTED,))
    try:
        with parent.watching_imports():
            runpy.run_path(str(parent.path), run_name="__main__")
    except BaseException as error:
        _fail(parent, error)
        if isinstance(error, SystemExit) and isinstance(error.code, str):
            print(error.code)


def _fail(parent: Parent, error: BaseException | None) -> None:
    """Tell the parent, if it is a mistake, and wait to be ended."""
    if error and not isinstance(error, SystemExit | RunEnded):
        _send_sketch(parent)
        parent.send(explain(error, parent.path), FAILED)
        threading.Event().wait()


def _share_sketch(parent: Parent) -> None:
    """At a steady pace, so that a loop which plots cannot hold up the robot's commands."""

    def keep_sending() -> None:
        sent = None
        while True:
            time.sleep(_SKETCH_SECONDS)
            if sent != (latest := [(id(robot), robot.sketch.changes) for robot in _robots]):
                sent = latest
                _send_sketch(parent)

    def follow(robot: Robot) -> None:
        _robots[:] = [robot]

    import_module("bugbot.data.cells")  # the plot file needs it, and there is no time to import at the end
    on_connect.append(follow)
    plot_file.script, parent.on_end = parent.path, plot_file.save
    threading.Thread(target=keep_sending, daemon=True).start()


def _send_sketch(parent: Parent) -> None:
    for robot in _robots:
        parent.send((SKETCH, *robot.sketch.pack(_CHART_POINTS)))


if __name__ == "__main__":
    main()
