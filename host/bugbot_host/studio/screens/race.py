"""The Race screen."""

import random
from typing import Any

from bugbot.errors import BugBotError
from bugbot.league import League, choose_worlds, load_racers, run_league
from bugbot.pilot.driver_process import is_driver_file
from bugbot.robot.arguments import number

from ..folder import Folder, Version
from ..jobs import Reporter, Worker
from ..race_views import league_view, track_view
from ..robot_thread import RobotThread
from ..views import View
from . import Screen, Tell

_MOST_TRACKS = 100
_SEEDS = 100_000  # drawn by chance, so that nobody can practise on the evening's tracks


class RaceScreen(Screen):
    """The league stays here. A page is told the table, and asks for one track's runs at a time."""

    ACTIONS = ("race", "cancel_race")
    QUESTIONS = ("race_track",)

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell) -> None:
        super().__init__(folder, robot_thread, tell)
        self._worker = Worker(folder.root, self._hear)
        self._league: League | None = None
        self._table: View = {}
        self._files_then: dict[str, Version] = {}  # when that league began
        # The latest race's settings, and its files.
        self._entry: tuple[View, dict[str, Version]] | None = None

    def state(self) -> View:
        now, then = self.folder.versions(), self._files_then
        raced = [row["name"] for row in self._table.get("rows", [])]
        return {
            "racing": bool(self._worker.doing),
            "newSinceRace": [name for name in now if raced and name not in then],
            "changedSinceRace": [name for name in raced if now.get(name) != then.get(name)],
        }

    def greeting(self) -> list[tuple[str, Any]]:
        news: list[tuple[str, Any]] = [("league", self._table)] if self._table else []
        if self._entry:
            (entry, then), now = self._entry, self.folder.versions()
            same = [name for name in then if then[name] == now.get(name)]  # nobody has read a changed program
            news.append(("last entry", entry | {"ticks": {name: name in entry["names"] for name in same}}))
        return news

    def close(self) -> None:
        self.cancel_race()

    def race(self, entrants: list[str], tracks: int, kind: str, rough: bool) -> None:
        """`kind` is "ordinary", "hard" or "cardboard"."""
        names = [self.folder.path(name, ".py" if is_driver_file(name) else ".json").name for name in entrants]
        files = self.folder.versions()
        if not names:
            raise BugBotError("Tick at least one entrant.")
        if gone := [name for name in names if name not in files]:
            raise BugBotError(f"{gone[0]} is no longer in the folder. Race again without it.")
        tracks, seed = int(number("tracks", tracks, 1, _MOST_TRACKS)), random.randrange(_SEEDS)
        flags = {"hard": kind == "hard", "cardboard": kind == "cardboard", "rough": bool(rough)}
        self._worker.start("race", race_job, names, tracks, seed, flags, files)
        self._entry = {"names": names, "tracks": tracks, "kind": kind, "rough": bool(rough)}, files
        options = [f"--{flag}" for flag, is_set in flags.items() if is_set]
        self.footer.command("race", *names, "--tracks", tracks, "--seed", seed, *options)

    def cancel_race(self) -> None:
        self._worker.cancel()

    def race_track(self, track: int, picked: str | None) -> View:
        if not self._league:
            raise BugBotError("There has been no race yet.")
        last = len(self._league.worlds) - 1
        return track_view(self._league, int(number("track", track, 0, last)), picked)

    def _hear(self, kind: str, news: Any) -> None:
        if kind == "done":
            for row in news["table"]["rows"]:
                row["error"] = row["error"] and self.folder.shorten(row["error"])
            self._league, self._table, self._files_then = news["league"], news["table"], news["files"]
            self.tell("league", self._table)
        else:
            self.tell_of_job(kind, news)


def race_job(
    progress: Reporter, names: list[str], tracks: int, seed: int, flags: View, files: dict[str, Version]
) -> View:
    worlds = choose_worlds(tracks, seed=seed, entrants=len(names), **flags)
    league = run_league(load_racers(names), worlds, seed=seed, on_progress=progress)
    return {"league": league, "table": league_view(league) | flags, "files": files}
