"""A person collecting samples: labels, counts, undo and nudges, with no terminal or browser in it."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from bugbot.connection.frame import Frame
from bugbot.data.cells import label_key
from bugbot.data.sample_lines import check_label
from bugbot.data.samples import Edit, SampleWriter
from bugbot.pilot import Decision
from bugbot.robot import Robot
from bugbot.robot.collecting import LABELS

_NUDGE_SPEED, _NUDGE_SECONDS = 40, 0.25  # about 2 cm, or 10 degrees
_COASTING_SECONDS = 0.25
_NEW_VIEW = 0.2  # when a quarter of the readings change by this share, someone has moved something
_UNDO_STEPS = 50


class CollectingSession:
    """`labels` are those given, or else the lesson's; then the others that the file holds.

    A method that waits for the robot meanwhile shows every frame to `on_frame`.
    """

    def __init__(self, robot: Robot, samples: SampleWriter, labels: Sequence[str] = ()) -> None:
        self.robot, self.samples = robot, samples
        self.on_frame: Callable[[Frame], object] = lambda frame: None
        self._steps: deque[list[Edit]] = deque(maxlen=_UNDO_STEPS)
        self._burst: list[Edit] = []  # the step that holds the newest sample
        self._take: tuple[str, list[int]] | None = None  # its label, and its first readings
        self._spellings: dict[str, str] = {}
        in_file = self._labels_in_file()
        if not labels and (not in_file or in_file.keys() & LABELS):
            labels = LABELS
        for label in labels:
            self.add_label(in_file.get(label_key(label), label))
        self._spellings |= in_file

    @property
    def labels(self) -> list[str]:
        """In a steady order: a label keeps its place even when its samples are undone."""
        self._spellings |= self._labels_in_file()
        return list(self._spellings.values())

    @property
    def counts(self) -> Counter[str]:
        """How many of each label the file holds."""
        spellings, counts = self.samples.labels(), Counter[str]()
        usual = {label_key(spelling): spelling for spelling, _ in reversed(spellings.most_common())}
        for spelling, count in spellings.items():
            counts[usual[label_key(spelling)]] += count
        return counts

    @property
    def added(self) -> Counter[str]:
        """How many of each label this session has added to it."""
        return self.samples.added()

    def add_label(self, label: str) -> str:
        """Gives the label as it is spelt here, which may be one that we had already."""
        label = check_label(label)
        return self._spellings.setdefault(label_key(label), label)

    def add(self, frame: Frame, label: str, same_burst: bool = False) -> None:
        """Save a frame. A burst is one take, and is undone as one."""
        with self.samples.held():  # the studio adds from one thread, and undoes from another
            label = self.add_label(label)
            # After an undo or an edit, a key that is still held starts a step of its own.
            same_burst = same_burst and bool(self._steps) and self._steps[-1] is self._burst
            if not same_burst and not self._is_same_take(label, frame.readings):
                self.samples.new_take()
                self._take = label, frame.readings
            edit = self.samples.add(frame.readings, label)
            if not same_burst:
                self._burst = []
                self._steps.append(self._burst)
            self._burst.append(edit)

    def save(self, label: str, count: int = 1) -> None:
        """Save the next `count` frames, each measured after this call."""
        with self.robot.ignoring_pauses():
            for done, frame in enumerate(islice(self.robot.frames(), count)):
                self.add(frame, label, same_burst=done > 0)
                self.on_frame(frame)

    def relabel(self, sample: int, label: str, revision: int) -> None:
        """`revision` is the file's when the sample was picked, as its number may have changed since."""
        self._steps.append([self.samples.relabel(sample, self.add_label(label), revision)])

    def delete(self, sample: int, revision: int) -> None:
        self._steps.append([self.samples.delete(sample, revision)])

    def undo(self) -> int:
        """Take back this session's last sample, burst or edit. Gives the number of rows that changed."""
        with self.samples.held():
            if not self._steps:
                return 0
            undone = self.samples.apply(edit.reversed() for edit in reversed(self._steps[-1]))
            self._steps.pop()
            return len(undone)

    def nudge(self, move: str) -> None:
        """Make a small move, one of `MOVES`, and come to rest. The next sample starts a new take."""
        self._take = None
        try:
            for frame in self.robot.frames(_NUDGE_SECONDS):
                self.robot.drive(*Decision.moving(move, _NUDGE_SPEED).motion, guarded=True)
                self.on_frame(frame)
        finally:
            self.robot.let_go()
        for frame in self.robot.frames(_COASTING_SECONDS):
            self.on_frame(frame)

    def _labels_in_file(self) -> dict[str, str]:
        return {label_key(label): label for label in self.counts}

    def _is_same_take(self, label: str, readings: list[int]) -> bool:
        if not self._take or self._take[0] != label:
            return False
        change = np.abs(np.subtract(readings, self._take[1])) / np.maximum(self._take[1], 15)
        return bool(np.quantile(change, 0.75) <= _NEW_VIEW)
