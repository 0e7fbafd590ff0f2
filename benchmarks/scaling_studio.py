"""scaling.py's jobs for the studio, asked over the link that its page uses. Each gives the seconds waited."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from mark_figures import PROGRAM, WORLD
from open_race import RULE
from scaling_jobs import FILES, LETTERS, ROUNDS, SECONDS
from websockets.sync.client import connect

_PATIENCE = 600  # seconds


class Studio:
    """A running studio with an empty folder, and a page's link to it."""

    def __init__(self, bugbot: list[str]) -> None:
        self._command = [*bugbot, "studio", "--no-browser", "--robot", "sim"]

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self.process = subprocess.Popen(
                self._command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
            )
            stack.callback(self.process.terminate)
            assert self.process.stdout
            address = self.process.stdout.readline().strip().replace("http", "ws", 1) + "link"
            self._link = stack.enter_context(connect(address, max_size=None, max_queue=None, proxy=None))
            self.wait_for("frame")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stack.close()

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8")

    def wait_for(self, kind: str, is_wanted: Callable[[Any], Any] = bool) -> Any:
        give_up_at = time.monotonic() + _PATIENCE
        while True:
            message = json.loads(self._link.recv(give_up_at - time.monotonic()))
            assert message["kind"] != "failed" and time.monotonic() < give_up_at, message
            if message["kind"] == kind and is_wanted(message["news"]):
                return message["news"]

    def ask(self, action: str, *arguments: Any) -> Any:
        self._link.send(json.dumps({"id": 1, "do": action, "with": arguments}))
        reply = self.wait_for("reply")
        assert not reply["error"], reply
        return reply["result"]

    def quickest(self, check: Callable[[Any], Any], action: str, *arguments: Any) -> float:
        """The best of five answers to a small request."""
        waits = []
        for _ in range(5):
            began = time.perf_counter()
            answer = self.ask(action, *arguments)
            waits.append(time.perf_counter() - began)
            assert check(answer), answer
        return min(waits)

    def until(self, kind: str, check: Callable[[Any], Any], action: str, *arguments: Any) -> float:
        """From asking for a long job to the news of its end."""
        began = time.perf_counter()
        self.ask(action, *arguments)
        self.wait_for(kind, check)
        return time.perf_counter() - began


Job = Callable[[Studio, int], float]


def program_of(letters: int) -> str:
    return (RULE * (letters // len(RULE) + 1))[:letters]


def save(studio: Studio, n: int) -> float:
    studio.write("long.py", program_of(n))
    stamp = studio.ask("read_program", "long.py")["stamp"]
    return studio.quickest(lambda saved: saved["stamp"], "save_program", "long.py", program_of(n), stamp)


def colours(studio: Studio, n: int) -> float:
    return studio.quickest(lambda lines: len(lines) > n / 100, "colours", program_of(n))


def shelf(studio: Studio, n: int) -> float:
    """A tenth of the files are nets. Every action ends with a look at them all, such as this one."""
    for number in range(n):
        if number % 10:
            studio.write(f"rule{number}.py", RULE)
        else:
            shutil.copy("steer360.json", studio.folder / f"net{number}.json")
    studio.wait_for("state", lambda state: len(state["shelf"]) == n)
    return studio.quickest(lambda nothing: nothing is None, "look_again")


def challenges(studio: Studio, n: int) -> float:
    """Half of the files are worlds with a goal, and each has a program."""
    for number in range(n // 2):
        studio.write(f"goal{number}.toml", WORLD)
        studio.write(f"try{number}.py", f"from bugbot import *\nconnect('sim:goal{number}.toml')\n")
    return studio.quickest(lambda tasks: sum(len(each["programs"]) for each in tasks) == n // 2, "challenges")


def race(studio: Studio, n: int) -> float:
    studio.write("rule.py", RULE)
    shutil.copy("steer360.json", studio.folder)
    entry = ["rule.py", "steer360.json"], n, "cardboard", True
    return studio.until("league", lambda table: len(table["rows"]) == 2, "race", *entry)


def mark(studio: Studio, n: int) -> float:
    studio.write("goal.toml", WORLD.replace("seconds = 30", f"seconds = {n + 1}"))
    studio.write("member.py", PROGRAM.format(spin=15, pause="wait(1 / 15)").replace("29", str(n)))
    return studio.until("done", lambda done: done["mark"]["passed"], "mark_program", "member.py", "goal.toml")


def train(studio: Studio, n: int) -> float:
    shutil.copy(f"{n}.mcap", studio.folder)
    return studio.until("done", bool, "train", "steering", "net", {"recipe": "copy"}, [f"{n}.mcap"])


def practice(studio: Studio, n: int) -> float:
    shutil.copy("steer360.json", studio.folder)
    return studio.until(
        "practice",
        lambda so_far: so_far.get("verdict") and not so_far["why"],
        "practise",
        "steer360.json",
        None,
        None,
        n,
    )


JOBS: list[tuple[str, tuple[int, int], Job]] = [
    ("save", LETTERS, save),
    ("colours", LETTERS, colours),
    ("shelf", FILES, shelf),
    ("challenges", FILES, challenges),
    ("race", (10, 100), race),
    ("mark", (12, 120), mark),
    ("train copy", SECONDS, train),
    ("practice", ROUNDS, practice),
]
