"""The inside of the process that runs a member's whole program. `program.py` is the other half."""

import atexit
import logging
import runpy
import sys
import threading

from bugbot.member.child import FAILED, Parent
from bugbot.member.file import allow_neighbours, explain
from bugbot.member.parent_links import LiveLink, LockStepLink
from bugbot.robot.connect import use_only

STARTED, ADVICE, FINISHED = "started", "advice", "finished"  # what it tells the parent, beside the wire


def main() -> None:
    """The program ends as Python would end it: its threads finish, and then its robot is closed."""
    parent = Parent()
    arguments, address, is_live = parent.receive()
    sys.argv += arguments
    link = (LiveLink if is_live else LockStepLink)(parent, address)
    if isinstance(link, LockStepLink):
        link.replace_the_time_module()
    use_only(link)

    def pass_on(record: logging.LogRecord) -> bool:
        parent.send((ADVICE, record.getMessage()))
        return True

    def fail(error: BaseException | None) -> None:
        if error and not isinstance(error, SystemExit):
            parent.send(explain(error, parent.path), FAILED)
            threading.Event().wait()

    @atexit.register  # the first to be registered is the last to run
    def finish() -> None:
        link.close()
        parent.send((FINISHED,))
        threading.Event().wait()

    logging.getLogger("bugbot").addFilter(pass_on)
    threading.excepthook = lambda failure: fail(failure.exc_value)
    allow_neighbours(parent.path)
    parent.send((STARTED,))
    try:
        with parent.watching_imports():
            runpy.run_path(str(parent.path), run_name="__main__")
    except BaseException as error:
        fail(error)
        raise


if __name__ == "__main__":
    main()
