"""The keys and the screen of `bugbot collect`."""

from bugbot.collecting_by_hand import CollectingSession
from bugbot.connection.frame import Frame
from bugbot.data.cells import LONGEST_LABEL
from bugbot.errors import DataError

from . import keyboard
from .screen import MOVE_KEYS, Finished, Screen, open_screen

LABEL_KEYS = "1234567890"
_BUSY_SECONDS = 0.25


def collect_by_keys(session: CollectingSession, burst: int) -> None:
    with open_screen(session.robot) as screen:
        _Collecting(session, screen, burst).run()


class _Collecting:
    def __init__(self, session: CollectingSession, screen: Screen, burst: int) -> None:
        self._session, self._screen, self._burst = session, screen, burst
        self._bursting = False
        self._page = 0  # of labels, ten at a time
        self._typed: str | None = None  # a new label, while it is being typed
        session.on_frame = self._show

    def run(self) -> None:
        robot, held = self._session.robot, None
        for frame in robot.frames():
            self._show(frame)
            # A held key repeats faster than we can obey it, and must not go on after it is let go.
            keys = keyboard.pressed()
            while keys and keys[0] == held:
                del keys[0]
            began = robot.clock()
            for key in keys:
                if self._typed is None:
                    self._obey(key.lower())
                else:
                    self._type(self._typed, key)
            held = keys[-1] if keys and robot.clock() - began > _BUSY_SECONDS else None

    def _keyed_labels(self) -> dict[str, str]:
        return dict(zip(LABEL_KEYS, self._session.labels[self._page * len(LABEL_KEYS) :], strict=False))

    def _obey(self, key: str) -> None:
        session, screen = self._session, self._screen
        if label := self._keyed_labels().get(key):
            count = self._burst if self._bursting else 1
            screen.notice = f"Saving {label}..."
            session.save(label, count)
            done = "Kept" if session.samples.waiting else "Saved"
            if screen.notice.startswith("Saving"):  # or else a warning has taken its place
                screen.notice = f"{done} {count} {label}, in take {session.samples.take}."
        elif key in MOVE_KEYS:
            session.nudge(MOVE_KEYS[key])
        elif key in ("u", "backspace"):
            removed = session.undo()
            screen.notice = f"Removed {removed}." if removed else "There is nothing that can be undone."
        elif key == "b":
            self._bursting = not self._bursting
        elif key == "n":
            self._typed = ""
        elif key == "\t":
            self._page = self._page + 1 if (self._page + 1) * len(LABEL_KEYS) < len(session.labels) else 0
        elif key == "q":
            raise Finished

    def _type(self, typed: str, key: str) -> None:
        if key == "enter":
            try:
                label = self._session.add_label(typed)
                self._page, place = divmod(self._session.labels.index(label), len(LABEL_KEYS))
                self._screen.notice = f"Press {LABEL_KEYS[place]} for {label}."
            except DataError as error:
                self._screen.notice = str(error)
        if key in ("enter", "escape"):
            self._typed = None
        elif key == "backspace":
            self._typed = typed[:-1]
        elif len(key) == 1 and key.isprintable():
            self._typed = (typed + key)[:LONGEST_LABEL]

    def _show(self, frame: Frame) -> None:
        session, counts = self._session, self._session.counts
        labels = [f"[{key}] {label}: {counts[label]}" for key, label in self._keyed_labels().items()]
        if len(session.labels) > len(LABEL_KEYS):
            labels.append("[Tab] more labels")
        if self._typed is None:
            keys = [
                f"[b] bursts of {self._burst}: {'ON' if self._bursting else 'off'}   [u] undo   [n] new label"
                "   [q] finish",
                "[arrows] or [w a s d] nudge the robot   [,] [.] turn it",
            ]
        else:
            keys = [f"New label: {self._typed}_", "[Enter] add it   [Esc] cancel"]
        title = f"{counts.total()} samples in {session.samples.path.name}"
        if session.samples.waiting:
            title += f", {len(session.samples.waiting)} of them still waiting for the file"
        self._screen.show(frame, title, labels, *keys)
