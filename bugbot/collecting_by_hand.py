"""A person collecting samples: labels, counts, undo and nudges, with no terminal or browser in it."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from bugbot.collecting import LABELS
from bugbot.data.cells import label_key
from bugbot.data.samples import SampleWriter, Takes, check_label
from bugbot.frame import Frame
from bugbot.pilot import MOVES
from bugbot.robot import Robot

_NUDGE_SPEED, _NUDGE_SECONDS = 40, 0.25  # about 2 cm, or 10 degrees
_COASTING_SECONDS = 0.25


class CollectingSession:
    """`labels` are those given, or else the lesson's; then the others that the file holds.

    Each method returns when its work is done, and meanwhile shows every frame to `on_frame`.
    """

    def __init__(self, robot: Robot, samples: SampleWriter, labels: Sequence[str] = ()) -> None:
        self.robot, self.samples = robot, samples
        self.on_frame: Callable[[Frame], None] = lambda frame: None
        self._spellings: dict[str, str] = {}
        self._saved: list[list[str]] = []  # the labels of the rows that each `save` added
        self._takes = Takes(samples)
        in_file = {label_key(label): label for label in samples.found}
        if not labels and (not in_file or in_file.keys() & LABELS):
            labels = LABELS
        for label in labels:
            self.add_label(in_file.get(label_key(label), label))
        self._spellings |= in_file

    @property
    def labels(self) -> list[str]:
        return list(self._spellings.values())

    @property
    def added(self) -> Counter[str]:
        """How many of each label this session has added to the file."""
        return Counter(label for rows in self._saved for label in rows)

    @property
    def counts(self) -> Counter[str]:
        """How many of each label the file holds."""
        return self.samples.found + self.added

    def add_label(self, label: str) -> str:
        """Gives the label as it is spelt here, which may be one that we had already."""
        label = check_label(label)
        return self._spellings.setdefault(label_key(label), label)

    def save(self, label: str, count: int = 1) -> None:
        """Save the next `count` frames, each measured after this call."""
        label = self.add_label(label)
        for done, frame in enumerate(islice(self.robot.frames(), count)):
            if not done:
                self._takes.before(label, frame.readings)
                self._saved.append([])
            self.samples.add(frame.readings, label)
            self._saved[-1].append(label)
            self.on_frame(frame)

    def undo(self) -> int:
        """Take back this session's last sample or burst. Gives the number of rows removed."""
        removed = 0
        if self._saved:
            rows = self._saved[-1]
            while rows and self.samples.undo():
                rows.pop()
                removed += 1
            if not rows:
                self._saved.pop()
        return removed

    def nudge(self, move: str) -> None:
        """Make a small move, one of `pilot.MOVES`, and come to rest. The next sample starts a new take."""
        self._takes.end()
        try:
            for frame in self.robot.frames(_NUDGE_SECONDS):
                self.robot.drive(*(share * _NUDGE_SPEED for share in MOVES[move]), guarded=True)
                self.on_frame(frame)
        finally:
            self.robot.let_go()
        for frame in self.robot.frames(_COASTING_SECONDS):
            self.on_frame(frame)
