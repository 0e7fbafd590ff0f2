"""The inside of the process that runs a member's whole program. `program.py` is the other half."""

import atexit
import gc
import logging
import os
import runpy
import sys
import threading
from contextlib import suppress

from bugbot.member.child import FAILED, Parent
from bugbot.member.file import allow_neighbours, explain, imported_neighbours
from bugbot.member.parent_links import LiveLink, LockStepLink, RunEnded, has_threads
from bugbot.robot.connect import use_only

STARTED, ADVICE, FINISHED = "started", "advice", "finished"  # what it tells the parent, beside the wire
AGAIN = "again"  # what the parent may say after FINISHED


def main() -> None:
    parent = Parent()
    arguments, address, is_live, repeats = parent.receive()
    link = (LiveLink if is_live else LockStepLink)(parent, address)
    if isinstance(link, LockStepLink):
        link.replace_the_time_module()
    use_only(link)

    def pass_on(record: logging.LogRecord) -> bool:
        parent.send((ADVICE, record.getMessage()))
        return True

    @atexit.register  # the first to be registered is the last to run, once threads and robots have ended
    def finish() -> None:
        link.close()
        parent.send((FINISHED, False))
        threading.Event().wait()

    logging.getLogger("bugbot").addFilter(pass_on)
    threading.excepthook = lambda failure: _fail(parent, failure.exc_value)
    allow_neighbours(parent.path)
    libraries = set(sys.modules)
    _run(parent, arguments)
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


def _run(parent: Parent, arguments: list[str]) -> None:
    sys.argv = [str(parent.path), *arguments]
    os.chdir(parent.path.parent)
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
        parent.send(explain(error, parent.path), FAILED)
        threading.Event().wait()


if __name__ == "__main__":
    main()
