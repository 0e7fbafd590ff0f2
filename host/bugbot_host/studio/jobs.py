"""Long jobs, in a process of their own: they cannot slow the robot, and cancelling is instant."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_bool
from logging.handlers import BufferingHandler
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from bugbot.data.table import read_table
from bugbot.errors import OUT_OF_MEMORY, BugBotError
from bugbot.files import as_text, explain
from bugbot.learn.classifier_training import train_classifier
from bugbot.learn.model_file import check_model_output
from bugbot.learn.steering_trainer import train_steering
from bugbot.progress import Progress

from .views import View

_PROGRESS_SECONDS = 0.05
_NOT_THE_END = ("progress", "so far")


class Reporter:
    """An OnProgress that gathers the two curves, and sends the news no faster than anyone could see it."""

    def __init__(self, pipe: Connection, finishing: c_bool) -> None:
        self._pipe, self._finishing = pipe, finishing
        self._sent_at = 0.0
        self.curves: list[tuple[float | None, float | None]] = []
        self._points_sent = 0

    def __call__(self, done: Progress) -> None:
        if done.held_out is not None:
            self.curves.append((done.loss, done.held_out))
        if time.monotonic() - self._sent_at >= _PROGRESS_SECONDS:
            points = {"first": self._points_sent, "points": self.curves[self._points_sent :]}
            self._pipe.send(("progress", {"stage": done.doing, "share": float(done), **points}))
            self._sent_at, self._points_sent = time.monotonic(), len(self.curves)

    def show(self, news: View) -> None:
        """Send a part of the result at once."""
        self._pipe.send(("so far", news))

    @property
    def is_asked_to_finish(self) -> bool:
        return self._finishing.value


def classifier_job(progress: Reporter, samples: str, out: str, settings: dict[str, Any]) -> View:
    check_model_output(out)
    model = train_classifier(read_table(samples), progress, **settings).model
    model.keep_moves_of(out)
    model.save(out)
    return {"model": out}


def steering_job(progress: Reporter, recordings: list[str], out: str, settings: dict[str, Any]) -> View:
    check_model_output(out)
    train_steering(recordings, on_progress=progress, **settings).model.save(out)
    return {"model": out}


class Worker:
    """Does one job at a time, and tells the pages about it. `on_done` hears first."""

    def __init__(
        self,
        folder: Path,
        tell: Callable[[str, Any], None],
        on_done: Callable[[View], None] = lambda result: None,
    ) -> None:
        self._folder, self._tell, self._on_done = folder, tell, on_done
        self._job: _JobProcess | None = None
        self._kind = ""
        self._results: dict[str, View] = {}  # the last of each kind of job
        self._progress: View = {}  # of this job, with all of its points
        self._starting = threading.Lock()

    @property
    def doing(self) -> str | None:
        return self._kind if self._job and self._job.running else None

    def start(self, kind: str, work: Callable[..., View], *arguments: Any) -> None:
        def tell(what: str, news: Any) -> None:
            if what == "progress":
                self._progress["points"] += news["points"]
                self._progress |= {"stage": news["stage"], "share": news["share"]}
            if what == "done":
                self._results[kind] = news
                self._on_done(news)
            self._tell(what, {**news, "job": kind})
            if what not in _NOT_THE_END:
                self._tell("changed", None)

        with self._starting:
            if self.doing:
                raise BugBotError("The last one has not finished. Wait for it, or cancel it.")
            self._progress = {"job": kind, "stage": "Starting", "share": 0, "first": 0, "points": []}
            self._tell("progress", self._progress)
            self._job, self._kind = _JobProcess(self._folder, work, arguments, tell), kind

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def finish_early(self) -> None:
        """For a job that can make do with what it has."""
        if self._job:
            self._job.finishing.value = True

    def greeting(self) -> list[tuple[str, Any]]:
        done = [("done", {**result, "job": kind}) for kind, result in self._results.items()]
        return done + [("progress", self._progress)] * bool(self.doing)


class _JobProcess:
    """`tell` gets "progress" and "so far", and then one of "done" and "failed", unless it is cancelled."""

    def __init__(
        self,
        folder: Path,
        work: Callable[..., View],
        arguments: tuple[Any, ...],
        tell: Callable[[str, Any], None],
    ) -> None:
        os.environ["PYTHONSAFEPATH"] = "1"  # or a learner's random.py in the folder would hide Python's
        context = multiprocessing.get_context("spawn")  # a fork would copy the robot's open port
        ours, theirs = context.Pipe(duplex=False)
        self.finishing = context.RawValue(c_bool)  # shared memory, as Windows has no signal to ask with
        given = theirs, self.finishing, folder, work, arguments
        self._process = context.Process(target=_run, args=given, daemon=True)
        self._process.start()
        theirs.close()
        self.running = True
        threading.Thread(target=self._listen, args=(ours, tell), daemon=True).start()

    def cancel(self) -> None:
        self.running = False
        self._process.terminate()

    def _listen(self, pipe: Connection, tell: Callable[[str, Any], None]) -> None:
        last: tuple[str, Any] = ("failed", {"why": "That ended unexpectedly. The terminal may say why."})
        with pipe, suppress(EOFError, OSError):
            while (news := pipe.recv())[0] in _NOT_THE_END and self.running:
                tell(*news)
            last = news
        if self.running:
            self.running = False
            tell(*last)
        self._process.join()


def _run(
    pipe: Connection, finishing: c_bool, folder: Path, work: Callable[..., View], arguments: tuple[Any, ...]
) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the studio, which then ends us
    signal.signal(signal.SIGTERM, _unwind)
    os.chdir(folder)
    os.environ["BUGBOT_NO_ROBOT"] = "1"  # a reward runs in here, and must not reach a robot behind our back
    logging.getLogger("bugbot").addHandler(notices := BufferingHandler(1000))  # what a command would print
    with suppress(BrokenPipeError):  # the studio has gone
        try:
            result = work(Reporter(pipe, finishing), *arguments)
            pipe.send(("done", result | {"notices": [as_text(each.getMessage()) for each in notices.buffer]}))
        except BugBotError as error:
            pipe.send(("failed", {"why": str(error)}))
        except OSError as error:
            pipe.send(("failed", {"why": explain(error)}))
        except MemoryError:
            pipe.send(("failed", {"why": OUT_OF_MEMORY}))


def _unwind(*_: object) -> None:
    """End members' processes on the way out: one that is stuck cannot notice that we have gone."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sys.exit()
