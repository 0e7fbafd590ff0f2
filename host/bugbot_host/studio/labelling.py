"""Turns presses of the label keys into samples: one for a tap, and one for each frame while held."""

import math
import time
from collections import deque

from bugbot.collecting_by_hand import CollectingSession
from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError

_BURST_AFTER = 0.3  # seconds; a shorter press saves one sample
_HELD_SECONDS = 0.2  # the page repeats a held key every 50 ms
_LONGEST_WAIT = 1.0  # for a frame; after that the robot may be looking at something else


class Labeller:
    """Only the robot's thread uses this."""

    def __init__(self) -> None:
        # Each press is owed a frame of its own.
        self._presses: deque[tuple[CollectingSession, str, float]] = deque()
        self._held: tuple[CollectingSession, str] | None = None
        self._burst_from, self._held_until = math.inf, 0.0

    def press(self, session: CollectingSession, label: str) -> None:
        self._presses.append((session, label, time.monotonic()))
        self._held, self._burst_from = (session, label), time.monotonic() + _BURST_AFTER
        self.still_held()

    def still_held(self) -> None:
        self._held_until = time.monotonic() + _HELD_SECONDS

    def release(self) -> None:
        self._held = None

    def forget(self) -> None:
        self._presses.clear()
        self.release()

    def check_waiting(self) -> None:
        """Raises BugBotError if a press has waited too long for its frame."""
        if self._presses and time.monotonic() - self._presses[0][2] > _LONGEST_WAIT:
            self.forget()
            raise BugBotError("No sample was taken, because the range sensor is sending nothing new.")

    def offer(self, frame: Frame) -> bool:
        """Save a new frame, if a key asks for it."""
        if self._presses:
            session, label, _ = self._presses.popleft()
            session.add(frame, label)
        elif self._held and self._burst_from <= time.monotonic() < self._held_until:
            session, label = self._held
            session.add(frame, label, same_burst=True)
        else:
            return False
        return True
