"""The challenges on the Code screen, and their marks."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from bugbot.challenges.mark_book import MARKS_FILE, Mark, add_mark, read_marks
from bugbot.challenges.marking import mark
from bugbot.challenges.shipped import SAMPLES_FILE, Challenge, all_challenges, own_challenge
from bugbot.errors import BugBotError
from bugbot.files import explain, notices
from bugbot.member.file import line_of
from bugbot.programs.editing import read_program, stamp

from ..folder import Folder, Version, is_a_library
from ..jobs import Reporter, Worker
from ..views import View, world_view
from . import Screen
from .code import CodeScreen
from .files import FilesScreen


class ChallengesScreen(Screen):
    ACTIONS = ("start_challenge", "mark_program", "cancel_marking", "repeat_run")
    QUESTIONS = ("challenges",)

    def __init__(self, files: FilesScreen, code: CodeScreen) -> None:
        super().__init__(files.folder, files.robot_thread, files.tell)
        self._shelf, self._code = files.shelf, code
        self._worker = Worker(self.folder.root, self.tell_of_job)
        self._seen: dict[str, Version] = {}
        self._own: dict[tuple[str, Version], tuple[Challenge, int] | None] = {}

    def state(self) -> View:
        return {"marking": bool(self._worker.doing)}

    def greeting(self) -> list[tuple[str, Any]]:
        return self._worker.greeting()

    def has_changed(self) -> bool:
        versions = self.folder.versions().items()
        now = {name: at for name, at in versions if name.lower().endswith((".toml", MARKS_FILE))}
        before, self._seen = self._seen, now
        return before != now

    def close(self) -> None:
        self.cancel_marking()

    def challenges(self) -> list[View]:
        """Each has the folder's programs that connect to it, and their marks."""
        programs = [each for each in self._shelf.entries() if each.get("stamp") is not None]
        stamps = {each["name"]: each["stamp"] for each in programs}
        marks = {(each.world, each.program): each for each in read_marks(self.folder.root, stamps)}

        by_world: dict[str, list[str]] = {}
        for each in programs:  # the names of the challenges that ship may be typed in any case
            for world in {each["world"], each["world"].lower()} if each["world"] else ():
                by_world.setdefault(world, []).append(each["name"])

        def entry(name: str, world: str, world_stamp: int) -> View:
            known = marks.get((world, name))
            is_current = known and (known.stamp, known.world_stamp) == (stamps[name], world_stamp)
            return {"name": name, "mark": known and asdict(known) | {"isCurrent": is_current}}

        return [
            {
                "name": world,
                "title": challenge.title,
                "task": " ".join(challenge.full_task.split()),
                "hint": challenge.hint,
                "samples": SAMPLES_FILE if challenge.samples else None,
                "programs": [entry(name, world, world_stamp) for name in by_world.get(world, [])],
            }
            for world, (challenge, world_stamp) in self._challenges().items()
        ]

    def start_challenge(self, world: str) -> str:
        challenge, _ = self._find(world)
        program, *_ = challenge.start(self.folder.root, "my_" * is_a_library(Path(world).stem))
        thread = self.robot_thread
        if thread.robot.simulator and not (thread.program.running or thread.drive.recording):
            thread.ask(thread.switch_to, f"sim:{world}").result()  # so that the map shows the task
        if world in all_challenges():
            self.footer.command("challenge", world, "--start")
        else:
            self.footer.note(f"made {program.name}")
        return program.name

    def mark_program(self, name: str, world: str) -> None:
        _, world_stamp = self._find(world)
        self._worker.start("mark", mark_job, self.folder.path(name, ".py").name, world, world_stamp)
        self.footer.command("mark", world, name)

    def cancel_marking(self) -> None:
        self._worker.cancel()

    def on_stop(self) -> None:
        if self._worker.doing:
            self.cancel_marking()
            self.tell("changed", None)  # none follows STOP by itself

    def repeat_run(self, name: str, world: str, seed: int) -> None:
        """On the map, with the layout and the start that it had when it was marked."""
        address = f"sim:{self._find(world)[0].name}@{int(seed)}"
        self._code.run(name, address, int(seed))

    def _find(self, world: str) -> tuple[Challenge, int]:
        if not (found := self._challenges().get(world)):
            raise BugBotError("That challenge is no longer in the folder.")
        return found

    def _challenges(self) -> dict[str, tuple[Challenge, int]]:
        """With the stamp of each one's world file."""
        versions = self.folder.versions().items()
        known = self._own  # a file is read again only once it has changed
        self._own = own = {
            (name, at): known[name, at] if (name, at) in known else _own(self.folder.root / name)
            for name, at in versions
            if name.lower().endswith(".toml")
        }
        found = [*((each, 0) for each in all_challenges().values()), *filter(None, own.values())]
        return {challenge.name: (challenge, world_stamp) for challenge, world_stamp in found}


def _own(path: Path) -> tuple[Challenge, int] | None:
    challenge = own_challenge(path)
    return (challenge, stamp(path.read_text("utf-8", "replace"))) if challenge else None


def mark_job(progress: Reporter, name: str, world: str, world_stamp: int) -> View:
    marked = stamp(read_program(Path(name)))
    (marks,) = mark(world, name, on_progress=progress).programs
    if marked != stamp(read_program(Path(name))):
        raise BugBotError(f"{name} changed while it was being marked. Mark it again.")
    result = Mark(world, world_stamp, name, marked, marks.passed, len(marks.runs), marks.seconds)
    try:
        add_mark(Path(), result)
    except OSError as error:  # the runs are still worth seeing
        notices.warning("This mark is not kept. %s", explain(error))
    runs = [
        {
            "seed": run.seed,
            "world": world_view(run.world),
            "path": run.path.round(1).tolist(),
            "line": line_of(run.verdict.reason, name),
            **asdict(run.verdict),
            "reason": Folder(Path()).shorten_mistake(run.verdict.reason),
        }
        for run in marks.runs
    ]
    return {"mark": asdict(result), "runs": runs}
