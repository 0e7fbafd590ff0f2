"""Links move bytes to and from a robot, and own the clock. They know nothing of what the bytes mean."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bugbot_sim.simulator import Simulator


class Link(ABC):
    """A link that breaks raises RobotConnectError."""

    address: str
    simulator: Simulator | None = None
    poll_seconds = 0.0  # how long it takes to look at a sensor
    greeting_seconds = 2.0  # how long the robot may take to answer at first
    pollable: Any = None  # what `zmq.zmq_poll` can wait on, if anything
    played_out = False  # true once a recording has no more frames
    exclusive = False  # whether only one link at a time can have that address

    @abstractmethod
    def send(self, data: bytes) -> None:
        """Send bytes, or drop them sooner than block."""

    @abstractmethod
    def receive(self, timeout: float) -> bytes:
        """All that has arrived, waiting up to `timeout` seconds if that is nothing."""

    @abstractmethod
    def close(self) -> None: ...

    def asked_for(self, address: str | None, seed: int | None) -> None:  # noqa: B027
        """`connect()` was given those, and is using this link in their place."""

    def leave_to_parent(self) -> bool:
        """In a forked child, let go without a word to the robot. False if the child has a copy to use."""
        return False

    def now(self) -> float:
        """Seconds, from any starting point."""
        return time.perf_counter()

    def idle_seconds(self) -> float:
        """How long a program that waits on `pollable` may go without calling `receive`."""
        return 0.002 if self.pollable is None else 0.02

    def ignoring_pauses(self) -> AbstractContextManager[None]:
        """Only a simulator can do that. Real time waits for nobody."""
        return nullcontext()

    def explain_silence(self) -> str:
        """Why nothing answered our hello, and what to do about it."""
        return f"The robot at {self.address} does not answer. Switch it off and on again."
