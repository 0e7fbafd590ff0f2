"""Time and peak memory of each command, main call and studio job, on an input and on a tenth of it.

Run `python benchmarks/scaling.py [WORD...]` for the jobs whose names hold a word, or for all of them.
It prints the table in docs/benchmarks.md.
Each job runs in a process of its own. It needs Linux or macOS, which report a child's peak memory.
"""

import argparse
import glob
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial

import scaling_studio
from scaling_jobs import CALLS, COMMANDS, WATCHERS, make_inputs

MOST_GROWTH = 11  # in time, for ten times the input
BUGBOT = [sys.executable, "-m", "bugbot_host"]

# A call's CPU time includes that of the processes which it starts.
_TIMED = """
import os, time, bugbot
cpu = lambda: time.process_time() + sum(os.times()[2:4])
{}
began = cpu()
assert {}
print(cpu() - began)
"""


def finish(child: "subprocess.Popen[str]") -> tuple[float, float]:
    """Wait for a child. Returns its CPU seconds and its peak megabytes."""
    _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def run(command: list[str]) -> tuple[float, float, str]:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        child = subprocess.Popen(command, stdout=output, stderr=output, text=True)
        seconds, megabytes = finish(child)
        output.seek(0)
        printed = output.read()
    if child.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{printed[-2000:]}")
    return seconds, megabytes, printed


def time_command(line: str, expected: str, n: int) -> tuple[float, float]:
    words = [each for word in line.format(n=n).split() for each in sorted(glob.glob(word)) or [word]]
    seconds, megabytes, printed = run(BUGBOT + words)
    assert expected.format(n=n) in printed, printed[-2000:]
    return seconds, megabytes


def time_call(setup: str, call: str, n: int) -> tuple[float, float]:
    """The best of three, for a call that is over within a second."""
    runs: list[tuple[float, float]] = []
    while not runs or (len(runs) < 3 and runs[0][0] < 1):
        _, megabytes, printed = run([sys.executable, "-c", _TIMED.format(setup, call).format(n=n)])
        runs.append((float(printed.split()[-1]), megabytes))
    return min(runs)


def time_studio(job: scaling_studio.Job, n: int) -> tuple[float, float]:
    """How long a page waits, on the wall clock."""
    with scaling_studio.Studio(BUGBOT) as studio:
        seconds = job(studio, n)
        studio.process.terminate()
        return seconds, finish(studio.process)[1]


def time_bridge(watchers: int, seconds: int = 10) -> tuple[float, float]:
    """What the bridge uses while that many programs each take every frame."""
    command = [*BUGBOT, "serve", "--robot", "sim", "--port", "0"]
    bridge = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert bridge.stdout
    try:
        address = bridge.stdout.readline().strip()
        run([sys.executable, __file__, "--watch", address, str(watchers), str(seconds)])
    finally:
        os.kill(bridge.pid, signal.SIGTERM)
    return finish(bridge)


def watch(address: str, watchers: int, seconds: int) -> None:
    import bugbot

    counts: list[int] = []

    def count_frames() -> None:
        with bugbot.connect(address) as robot:
            counts.append(sum(1 for _ in robot.frames(seconds)))

    threads = [threading.Thread(target=count_frames) for _ in range(watchers)]
    for thread in threads:
        thread.start()
        time.sleep(0.01)
    for thread in threads:
        thread.join()
    assert len(counts) == watchers and min(counts) > 13 * seconds, counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", help="Keep the files here, so that some jobs can be run again alone.")
    parser.add_argument("--watch", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.watch:
        watch(options.watch[0], int(options.watch[1]), int(options.watch[2]))
        return
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    jobs: list[tuple[str, tuple[int, int], Callable[[int], tuple[float, float]]]] = []
    jobs += [(name, sizes, partial(time_command, line, words)) for name, sizes, line, words in COMMANDS]
    jobs += [(name, sizes, partial(time_call, setup, call)) for name, sizes, setup, call in CALLS]
    jobs.append(("serve, watchers", WATCHERS, time_bridge))
    jobs += [
        (f"studio, {name}", sizes, partial(time_studio, job)) for name, sizes, job in scaling_studio.JOBS
    ]
    too_slow = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(options.folder or scratch)
        make_inputs()
        print("| Job | Size | Seconds | Growth | MB |\n|---|--:|--:|--:|--:|")
        for name, (small, large), measure in jobs:
            if options.words and not any(word in name for word in options.words):
                continue
            (took, _), (took_more, used) = measure(small), measure(large)
            print(
                f"| {name} | {large:,} | {took_more:.3g} | {took_more / took:.1f}x | {used:.0f} |",
                flush=True,
            )
            if took_more > MOST_GROWTH * took:
                too_slow.append(name)
    if too_slow:
        raise SystemExit(f"Over {MOST_GROWTH} times as slow: {'; '.join(too_slow)}")


if __name__ == "__main__":
    main()
