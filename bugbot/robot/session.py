"""A program's hold on a robot: taking it, sharing it between threads and processes, and letting go."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Self

from bugbot.connection import Connection
from bugbot.connection.frame import printable
from bugbot.errors import RobotConnectError
from bugbot.robot.access import Access, exclusive
from bugbot.robot.motors import Motors
from bugbot.robot.senses import Senses
from bugbot_firmware import messages

if TYPE_CHECKING:
    from bugbot_sim.simulator import Simulator


class Session:
    """The part of `Robot` that neither moves nor senses."""

    def __init__(self, connection: Connection) -> None:
        if not isinstance(connection, Connection):
            raise TypeError(f"Write robot = connect() in place of robot = Robot({connection!r}).")
        self.name, self.board = (printable(str(connection.greeting.get(key))) for key in ("name", "board"))
        self.address = connection.link.address
        self.simulator: Simulator | None = connection.simulator
        """The simulator's truth, if the robot is simulated in this process."""
        self._connection, self._link, self._access = connection, connection.link, Access()
        self._motors = Motors(connection, self._access)
        self._senses = Senses(connection, self._motors, self._access)

    def __repr__(self) -> str:
        return f"<Robot {self.name} at {self.address}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if exception and exception[0]:
            self.let_go()  # an error ended the block, so there is no advice to give
        self.close()

    @exclusive
    def close(self, why: str | None = None) -> None:
        """Let go of the robot. If we were driving it, it stops. Any later call is told `why`."""
        if self.closed:
            return
        try:
            if not why:
                self._motors.explain_last_command("your program ended", too_soon=0.25)
        finally:
            self._access.closed = why or "This robot has been closed. Call connect() again."
            self._connection.close()

    def cut_off(self, why: str) -> None:
        """Close, but let `stop()`, `no_tone()` and `led()` pass, so that a `finally` block can finish."""
        self._access.is_cut_off = True
        self.close(why)

    @property
    def closed(self) -> bool:
        return self._access.closed is not None

    @property
    def connection(self) -> Connection:
        """The protocol underneath, for tools that need more than a lesson does. It is for one thread."""
        self._access.check_open()
        return self._connection

    @exclusive
    def let_go(self) -> None:
        """Stop, unless someone else is driving. It never waits or raises, so it suits `finally`."""
        self._motors.forget()
        with suppress(RobotConnectError):  # then the deadman does the stopping
            self.connection.send(messages.STOP)
        self._senses.expect_change()

    @contextmanager
    def ignoring_pauses(self) -> Iterator[None]:
        """Inside this block a simulator ignores the wall clock, so a seeded run repeats exactly."""
        with ExitStack() as stack:
            with self._access.lock:  # entering may run the simulator
                stack.enter_context(self.connection.link.ignoring_pauses())
            yield

    def one_move(self) -> AbstractContextManager[Callable[[], bool]]:
        """A block whose commands are ignored once another thread has stopped it. Gives a way to ask that."""
        return self._motors.one_move()

    def step_aside(self) -> bool:
        """Let another connection drive. False if this one has not stopped."""
        if not self._access.lock.acquire(timeout=0.2):  # the other may be waiting for us in turn
            return False
        try:
            if not (self.closed or self._motors.in_use):
                self._motors.forget()
                self._connection.start_again()
            return not self._motors.in_use
        finally:
            self._access.lock.release()

    def leave_to_parent(self) -> None:
        """In a forked child, which would otherwise steal the parent's reports, or hang."""
        self._access.unlock()
        if self._link.leave_to_parent():
            self._access.closed = (
                "This robot belongs to the process that connected to it. Use a thread instead."
            )
