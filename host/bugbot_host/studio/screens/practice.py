"""Practice, on the Train screen. The last one is kept here, so that a page which opens late sees it all."""

import multiprocessing
import os
import re
import signal
import threading
from contextlib import redirect_stdout
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import numpy as np

from bugbot.files import free_name
from bugbot.learn.load import load
from bugbot.learn.model_file import check_model_output
from bugbot.member.file import line_of
from bugbot.practice import PracticeResult, practise
from bugbot.practice.session import CHECK_SECONDS, MOST_ROUNDS, ROUNDS, Check, RewardError
from bugbot.programs import editing
from bugbot.progress import Progress
from bugbot.robot.arguments import number

from ..jobs import Reporter, Worker
from ..views import View, world_view
from . import Screen
from .files import FilesScreen

_TRACKS = ("track", "hard-1", "cardboard")  # offered after the folder's own
_LONGEST_STEM = 60


class PracticeScreen(Screen):
    ACTIONS = ("new_reward", "practise", "finish_practice", "cancel_practice")

    def __init__(self, files: FilesScreen) -> None:
        super().__init__(files.folder, files.robot_thread, files.tell)
        self._shelf = files.shelf
        self._worker = Worker(self.folder.root, self._hear)
        self._practice: View = {}  # what was asked for, its checks so far, and how it ended
        self._changing = threading.RLock()

    def state(self) -> View:
        return {
            "practising": bool(self._worker.doing),
            "practiceWorlds": [*self.folder.names(".toml"), *_TRACKS],
            "rounds": {"usual": ROUNDS, "most": MOST_ROUNDS},
        }

    def greeting(self) -> list[tuple[str, Any]]:
        return [("practice", self._practice)] if self._practice else []

    def on_stop(self) -> None:
        self.cancel_practice("STOP ended the practice.")

    def close(self) -> None:
        self._worker.cancel()

    def new_reward(self, starter: str) -> str:
        text, path = editing.STARTERS[starter], free_name(self.folder.typed(starter, ".py"))
        editing.create_program(path, text)
        self.footer.note(f"made {path.name}")
        return path.name

    def practise(self, net: str, reward: str | None, world: str | None, rounds: int) -> None:
        self._shelf.model(net)  # which says why, if it is of no use
        rounds = int(number("Rounds", rounds, 1, MOST_ROUNDS))
        stamp = reward and editing.stamp(editing.read_program(self.folder.path(reward, ".py")))
        worlds = [world if world in _TRACKS else self.folder.path(world, ".toml").name] if world else []
        stem = re.sub(r"-practised(-\d+)?$", "", Path(net).stem)[:_LONGEST_STEM]
        out = free_name(self.folder.root / f"{stem}-practised.json")
        with self._changing:
            self._worker.start("practice", practice_job, net, out, reward, worlds, rounds)
            self._practice = {}
            self._change(net=net, out=out.name, reward=reward, stamp=stamp, rounds=rounds, checks=[])
        options = {"--reward": reward, "--world": world, "--rounds": rounds != ROUNDS and rounds}
        words = [word for option in options.items() if option[1] for word in option]
        self.footer.command("practice", net, "-o", out.name, *words)

    def finish_practice(self) -> None:
        with self._changing:
            if self._worker.doing:
                self._worker.finish_early()
                self._change(finishing=True)

    def cancel_practice(self, why: str = "Practice was cancelled.") -> None:
        with self._changing:
            if self._worker.doing:
                self._worker.cancel()
                self._change(verdict=f"{why} No new net was saved.")
                self.tell("changed", None)  # none follows STOP by itself

    def _change(self, **parts: Any) -> None:
        self._practice = self._practice | parts
        self.tell("practice", self._practice)

    def _hear(self, kind: str, news: Any) -> None:
        if kind in ("progress", "changed"):
            self.tell(kind, news)
            return
        with self._changing:
            if kind == "so far":
                self._change(checks=[*self._practice["checks"], news.pop("check")], **news)
                return
            why = self.folder.shorten_mistake(news.get("why", ""))
            self._change(**news | {"why": why, "line": line_of(why, self._practice["reward"] or "")})


def practice_job(
    progress: Reporter, net: str, out: Path, reward: str | None, worlds: list[str], rounds: int
) -> View:
    _end_whatever_the_reward_does()
    check_model_output(out)
    checks: list[Check] = []
    has_stopped = False

    def on_progress(done: Progress) -> None:
        nonlocal has_stopped
        progress(done)
        # Only once, and only while it learns, so that the trial for the table still takes place.
        if progress.is_asked_to_finish and checks and not has_stopped and done.doing != "Trying it out":
            has_stopped = True
            raise KeyboardInterrupt

    def on_check(check: Check) -> None:
        first = {} if checks else {"track": world_view(check.trials[0].worlds[0]), "before": _lap(check)}
        checks.append(check)
        figures = {"rounds": check.rounds, "reward": check.reward, "isBest": check.is_best}
        runs = {"clean": check.clean, "runs": sum(len(trial.runs) for trial in check.trials)}
        progress.show({"check": figures | runs, "now": _lap(check) if check.changed else None, **first})

    def keep(best: Check) -> View:
        path = free_name(out)  # someone may have taken the name meanwhile
        best.model.save(path)
        return {"saved": path.name, "now": _lap(best)}

    try:
        # A reward is called for every step of every robot, so a print() in it would swamp the terminal.
        with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):
            result = practise(
                load(net), reward, worlds, rounds=rounds, on_progress=on_progress, on_check=on_check
            )
    except RewardError as error:
        if not error.best:
            raise
        return keep(error.best) | {
            "why": str(error),
            "verdict": "The best net from before the mistake was kept.",
        }
    rows = [
        {"title": new.title, "before": old.summary(), "after": new.summary()}
        for old, new in zip(result.before, result.after, strict=True)
    ]
    if not result.improved:
        had_seemed_to = any(check.is_best and check.changed for check in checks)
        why = (
            "It did better in the checks, but not in a last trial." if had_seemed_to else result.why_unchanged
        )
        return {"verdict": f"{why} No new net was saved."}
    best = next(check for check in checks if check.model is result.model)
    return keep(best) | {"rows": rows, "verdict": _in_words(result)}


def _lap(check: Check) -> View:
    """The same robot on the same track in every check."""
    run = check.trials[0].runs[0]
    return {
        "rounds": check.rounds,
        "seconds": CHECK_SECONDS,
        "points": np.column_stack([run.path, run.covered]).round(1).tolist(),  # x, y, cm so far
        "touches": [place for _, place in run.touches],
    }


def _in_words(result: PracticeResult) -> str:
    """More reward need not be better driving, so this says what the net now does."""
    before, after = result.before[0], result.after[0]
    lost = sum(old.clean - new.clean for old, new in zip(result.before, result.after, strict=True))
    gain, moved = round(100 * (after.distance / max(before.distance, 1) - 1)), round(after.side - before.side)
    far = f"{gain}% further" if gain > 0 else f"{-gain}% less far" if gain else "as far as before"
    side = f", and keeps {abs(moved)} cm more to the {'right' if moved > 0 else 'left'}" if moved else ""
    fewer = " But it has fewer clean runs in all." if lost > 0 else ""
    return f"It earns more reward. On {after.title} it goes {far}{side}.{fewer}"


def _end_whatever_the_reward_does() -> None:
    """An endless loop can swallow any exception, and would outlive a studio that was killed."""

    def follow(studio: BaseProcess) -> None:
        studio.join()
        os._exit(1)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=follow, args=(multiprocessing.parent_process(),), daemon=True).start()
