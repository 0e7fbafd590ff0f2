"""Ctrl-C, crashes, forks and second connections, which take a real process or a real bridge."""

import signal
import subprocess
import sys
import time

import pytest

import bugbot
from bridges import running_bridge
from virtual_robots import eventually, running_sim

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fork, and no pty")

THREADS = """
import os, sys, threading
from bugbot import *

def spin():
    while True:
        spin_left(20)
        wait(60)

connect(sys.argv[1])
thread = threading.Thread(target=spin)
thread.start()
wait(0.2)
if not os.fork():
    try:
        distance()
    except RobotConnectError as error:
        print(error)
    sys.exit()
assert os.wait()[1] == 0 and distance() > 0
print("ready", flush=True)
try:
    sys.stdin.readline()
    raise ValueError
except KeyboardInterrupt:
    backward(50, 2)  # the main thread may still drive
    print(round(position()[0] ** 2 + position()[1] ** 2) > 2)
"""


@pytest.fixture(scope="module")
def sim(tmp_path_factory):
    with running_sim(tmp_path_factory.mktemp("sim"), "--serial") as sim:
        yield sim


def end_a_program_whose_thread_drives(sim, address, ending):
    command = [sys.executable, "-W", "ignore", "-c", THREADS, address]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        try:
            assert "Use a thread" in process.stdout.readline()
            assert process.stdout.readline() == "ready\n"
            assert sim.next_row().power  # the child's end did not stop its parent's robot
            if ending == "Ctrl-C":
                process.send_signal(signal.SIGINT)
                assert process.stdout.readline() == "True\n"
            complaints = process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert complaints.count("Traceback") == (ending == "crash")
    eventually(lambda: not sim.next_row().power)


def test_on_a_cable_a_fork_is_harmless_and_ctrl_c_ends_a_thread_that_drives(sim):
    end_a_program_whose_thread_drives(sim, sim.address, "Ctrl-C")


def test_through_a_bridge_a_crash_does_too_and_a_connection_that_has_stopped_gives_way(sim):
    with running_bridge(sim.address) as bridge:
        end_a_program_whose_thread_drives(sim, bridge.address, "crash")
        with bugbot.connect(bridge.address) as first, bugbot.connect(bridge.address) as second:
            for driver, other in ((first, second), (second, first), (first, second)):
                driver.spin_left(20)
                with pytest.raises(bugbot.RobotBusyError, match="Another connection of this program"):
                    other.spin_right(20)
                driver.stop()


LEFT_TO_A_THREAD = """
import sys, threading
from bugbot import *

def go():
    threading.main_thread().join()
    forward(50, 5)
    print("drove on")

connect("sim")
threading.Thread(target=go).start()
"""


@pytest.mark.parametrize("runner", [[], ["-m", "bugbot_host", "run"]], ids=["python", "bugbot run"])
@pytest.mark.parametrize("ending", ["", "sys.exit()"])
def test_sys_exit_ends_a_thread_that_drives_but_the_last_line_does_not(tmp_path, runner, ending):
    (tmp_path / "p.py").write_text(LEFT_TO_A_THREAD + ending)
    done = subprocess.run([sys.executable, *runner, tmp_path / "p.py"], capture_output=True, timeout=60)
    complaints = [line for line in done.stderr.splitlines() if not line.endswith(b"add --watch.")]
    assert (done.returncode, complaints, b"drove on" in done.stdout) == (0, [], not ending)


AS_ON_WINDOWS = """
import signal, sys, time
from bugbot import *
from bugbot.robot import process

signal.signal(signal.SIGCONT, lambda *_: None)  # so that nothing tells it of the sleep
robot = connect(sys.argv[1])
process.watch_for_sleep()
spin_left(20)
print("off", flush=True)
time.sleep(2.6)
spin_left(20)
wait(0.3)
print(any(robot.status().motors))
"""


@pytest.mark.parametrize("sleeps", [True, False])
def test_a_sleep_that_the_clock_runs_through_holds_the_robot_but_time_sleep_does_not(sim, sleeps):
    command = [sys.executable, "-c", AS_ON_WINDOWS, sim.address]
    with subprocess.Popen(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == "off\n"
        if sleeps:
            process.send_signal(signal.SIGSTOP)
            time.sleep(2.5)
            process.send_signal(signal.SIGCONT)
        moves, said = process.communicate(timeout=30)
    assert (moves.strip(), "laptop slept" in said) == (str(not sleeps), sleeps), said
