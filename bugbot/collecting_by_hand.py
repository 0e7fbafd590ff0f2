"""A person collecting samples: labels, counts, undo and nudges, with no terminal or browser in it."""

from collections import Counter, deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from bugbot.connection.frame import Frame
from bugbot.data.cells import label_key
from bugbot.data.sample_lines import check_label
from bugbot.data.samples import Edit, SampleWriter
from bugbot.data.sheet import read_text
from bugbot.errors import DataError
from bugbot.files import write_whole
from bugbot.pilot import Decision
from bugbot.robot import Robot
from bugbot.robot.collecting import LABELS

_NUDGE_SPEED, _NUDGE_SECONDS = 40, 0.25  # about 2 cm, or 10 degrees
_COASTING_SECONDS = 0.25
_NEW_VIEW = 0.2  # when a quarter of the readings change by this share, someone has moved something
_UNDO_STEPS = 50


class _Step(NamedTuple):
    """What one undo takes back."""

    edits: list[Edit]
    labels: dict[str, str] | None = None  # as they were, if the step changed them


class CollectingSession:
    """`labels` are those given, or else those of last time, or the lesson's; then the others in the file.

    Last time's are kept in the file's name plus `.labels`, so that each keeps its number key.

    A method that waits for the robot meanwhile shows every frame to `on_frame`.
    """

    def __init__(self, robot: Robot, samples: SampleWriter, labels: Sequence[str] = ()) -> None:
        self.robot, self.samples = robot, samples
        self.on_frame: Callable[[Frame], object] = lambda frame: None
        self._steps: deque[_Step] = deque(maxlen=_UNDO_STEPS)
        self._burst: list[Edit] = []  # the step that holds the newest sample
        self._take: tuple[str, list[int]] | None = None  # its label, and its first readings
        self._spellings: dict[str, str] = {}
        self._order_file = samples.path.with_name(samples.path.name + ".labels")
        in_file = self._labels_in_file()
        for label in map(check_label, labels or self._usual_labels()):
            self._spellings.setdefault(label_key(label), label)
        self._spellings |= in_file
        self._keeps_order = not labels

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
        if (key := label_key(label := check_label(label))) not in self._spellings:
            self._set_labels(self._spellings | {key: label})
        return self._spellings[key]

    def rename_label(self, label: str, new_label: str | None) -> None:
        """To a label that we have already, this merges the two. None removes it, and its samples too."""
        with self.samples.held():
            before, key = {label_key(each): each for each in self.labels}, label_key(label)
            if key not in before:
                raise DataError(f"There is no label {label!r} any more.")
            new_label = None if new_label is None else check_label(new_label)
            others = {each: spelling for each, spelling in before.items() if each != key}
            if new_label is None or label_key(new_label) in others:
                new_label, after = new_label and others[label_key(new_label)], others
            else:
                spellings = (new_label if each == key else spelling for each, spelling in before.items())
                after = {label_key(spelling): spelling for spelling in spellings}
            self._steps.append(_Step(self.samples.relabel_all(label, new_label), before))
            self._set_labels(after)

    def add(self, frame: Frame, label: str, same_burst: bool = False) -> None:
        """Save a frame. A burst is one take, and is undone as one."""
        with self.samples.held():  # the studio adds from one thread, and undoes from another
            label = self.add_label(label)
            # After an undo or an edit, a key that is still held starts a step of its own.
            same_burst = same_burst and bool(self._steps) and self._steps[-1].edits is self._burst
            if not same_burst and not self._is_same_take(label, frame.readings):
                self.samples.new_take()
                self._take = label, frame.readings
            edit = self.samples.add(frame.readings, label)
            if not same_burst:
                self._burst = []
                self._steps.append(_Step(self._burst))
            self._burst.append(edit)

    def save(self, label: str, count: int = 1) -> None:
        """Save the next `count` frames, each measured after this call."""
        with self.robot.ignoring_pauses():
            for done, frame in enumerate(islice(self.robot.frames(), count)):
                self.add(frame, label, same_burst=done > 0)
                self.on_frame(frame)

    def relabel(self, sample: int, label: str, revision: int) -> None:
        """`revision` is the file's when the sample was picked, as its number may have changed since."""
        self._steps.append(_Step([self.samples.relabel(sample, self.add_label(label), revision)]))

    def delete(self, sample: int, revision: int) -> None:
        self._steps.append(_Step([self.samples.delete(sample, revision)]))

    def undo(self) -> int:
        """Take back this session's last sample, burst or edit. Gives the number of rows that changed."""
        with self.samples.held():
            if not self._steps:
                return 0
            undone = self.samples.apply(edit.reversed() for edit in reversed(self._steps[-1].edits))
            if (labels := self._steps.pop().labels) is None:
                return len(undone)
            self._set_labels(labels)
            return len(undone) or 1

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

    def _usual_labels(self) -> Sequence[str]:
        if self._order_file.is_file():
            with suppress(DataError):  # spoilt by an editor; only the order is lost
                return [
                    check_label(line) for line in read_text(self._order_file).splitlines() if line.strip()
                ]
        in_file = self._labels_in_file()
        return LABELS if not in_file or in_file.keys() & LABELS else ()

    def _set_labels(self, spellings: dict[str, str]) -> None:
        self._spellings = spellings
        if self._keeps_order:
            with suppress(OSError):  # a sample that cannot be saved will say why
                write_whole(self._order_file, "".join(f"{label}\n" for label in spellings.values()).encode())

    def _labels_in_file(self) -> dict[str, str]:
        return {label_key(label): label for label in self.counts}

    def _is_same_take(self, label: str, readings: list[int]) -> bool:
        if not self._take or self._take[0] != label:
            return False
        change = np.abs(np.subtract(readings, self._take[1])) / np.maximum(self._take[1], 15)
        return bool(np.quantile(change, 0.75) <= _NEW_VIEW)
