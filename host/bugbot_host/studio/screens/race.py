"""The Race screen."""

from typing import Any

from bugbot.league import League, choose_worlds, load_racers, run_league
from bugbot.robot.arguments import number

from ..folder import Folder
from ..jobs import Reporter, Worker
from ..robot_thread import RobotThread
from ..views import View, world_view
from . import Screen, Tell


class RaceScreen(Screen):
    ACTIONS = ("race", "cancel_race")

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell) -> None:
        super().__init__(folder, robot_thread, tell)
        self._worker = Worker(folder.root, tell)

    def state(self) -> View:
        return {"racing": bool(self._worker.doing)}

    def greeting(self) -> list[tuple[str, Any]]:
        return self._worker.greeting()

    def close(self) -> None:
        self.cancel_race()

    def race(self, models: list[str], tracks: int, hard: bool, seed: int) -> None:
        names = [self.folder.path(name, ".json").name for name in models]
        tracks, seed = int(number("tracks", tracks, 1, 1000)), int(number("seed", seed, 0, 10**6))
        self._worker.start("race", race_job, names, tracks, bool(hard), seed)
        self.footer.command("race", *names, "--tracks", tracks, "--seed", seed, *["--hard"] * bool(hard))

    def cancel_race(self) -> None:
        self._worker.cancel()


def race_job(progress: Reporter, models: list[str], tracks: int, hard: bool, seed: int) -> View:
    worlds = choose_worlds(tracks, hard, seed, entrants=len(models))
    return league_view(run_league(load_racers(models), worlds, seed=seed, on_progress=progress))


def league_view(league: League) -> View:
    """The table, and everyone's run on the first track."""
    ghosts = [
        {"name": each.name, "path": each.runs[0].path.round(1).tolist(), "crash": each.runs[0].crash}
        for each in league.standings
        if not each.error
    ]
    return league.summary() | {
        "world": world_view(league.worlds[0]),
        "step": league.path_seconds,
        "ghosts": ghosts,
    }
