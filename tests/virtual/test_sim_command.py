"""`bugbot sim --serial` in real time, with other programs on the far end of its pty."""

import os
import random
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import serial
from click.testing import CliRunner

import bugbot
from bugbot_firmware import messages
from bugbot_firmware.framing import Decoder
from bugbot_host.cli import main
from virtual_robots import eventually, running_sim

DRIVER = """
import sys, bugbot
robot = bugbot.connect(sys.argv[1])
robot.spin_right(50)
print(flush=True)
robot.wait(60)
"""


@pytest.fixture
def sim(micropython, tmp_path):
    with running_sim(tmp_path, "--serial", "--micropython") as sim:
        yield sim


def mpremote(sim, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", sim.address, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=60).stdout.decode()


def spin_up(robot):
    """The last command is the one after the ramp."""
    robot.spin_right(50)
    robot.wait(0.3)
    robot.spin_right(50)


def assert_stops_in_time(sim, last_command):
    """`last_command` is the trace's first row after it, so this is good to a frame."""
    assert last_command.power > 0.3
    eventually(lambda: sim.rows()[-1].power == 0)
    stopped = next(row for row in sim.rows() if row.t > last_command.t and row.power == 0)
    assert stopped.t - last_command.t < 0.6 - 0.01


def test_the_motors_stop_when_the_host_is_killed_and_another_can_connect(sim):
    with subprocess.Popen([sys.executable, "-c", DRIVER, sim.address], stdout=subprocess.PIPE) as host:
        try:
            host.stdout.readline()
            eventually(lambda: sim.rows()[-1].power > 0.3)
        finally:
            host.kill()
    assert_stops_in_time(sim, sim.next_row())
    with bugbot.connect(sim.address) as robot:
        assert robot.sensors().stop_reason == "deadman"


def test_the_motors_stop_with_the_port_unread_and_after_3_s_a_reading_is_fresh(sim):
    with bugbot.connect(sim.address) as robot:
        before = robot.sensors()
        spin_up(robot)
        paused = sim.next_row()
        assert_stops_in_time(sim, paused)
        eventually(lambda: sim.rows()[-1].t > paused.t + 3)
        frame = robot.sensors()
        assert frame.age < 0.15
        assert frame.sequence - before.sequence >= 45


def test_the_motors_stop_with_the_line_full_of_noise_and_the_firmware_lives(sim):
    chance = random.Random(1)
    with bugbot.connect(sim.address) as robot, serial.Serial(sim.address, write_timeout=0.02) as line:
        spin_up(robot)
        last_command = sim.next_row()
        while sim.rows()[-1].t < last_command.t + 0.7:
            with suppress(serial.SerialTimeoutException):
                line.write(chance.randbytes(500))
        assert_stops_in_time(sim, last_command)
        assert robot.sensors().stop_reason == "deadman"


def test_ctrl_c_stops_the_motors_and_gives_the_repl(sim):
    with bugbot.connect(sim.address) as robot, serial.Serial(sim.address, timeout=10) as line:
        spin_up(robot)
        assert sim.next_row().power > 0.3
        line.write(b"\x03")
        assert b"KeyboardInterrupt" in line.read_until(b">>> ")
        assert sim.next_row().power == 0
        line.write(b"print(6 * 7)\r")
        assert b"42" in line.read_until(b">>> ")


@pytest.mark.parametrize(("board", "chip"), [("s3", "ESP32-S3"), ("p4", "ESP32-P4")])
def test_mpremote_works_on_a_blank_board_and_stays_in_its_flash(micropython, tmp_path, board, chip):
    flash, data = tmp_path / "flash", random.Random(1).randbytes(5000)
    (tmp_path / "data.bin").write_bytes(data)
    with running_sim(tmp_path, "--serial", "--blank", "--board", board, "--flash", flash) as sim:
        ask = "import os, sys; print(os.listdir('/'), os.uname().machine, sys.implementation._machine)"
        answer = mpremote(sim, "exec", ask)
        assert answer.startswith("[]") and answer.count(chip) == 2
        mpremote(sim, "cp", tmp_path / "data.bin", ":/data.bin")
        assert (flash / "data.bin").read_bytes() == data
        (flash / "main.py").write_text("open('ran', 'w').close()\nwhile True: pass\n")
        assert "main.py" in mpremote(sim, "ls") and not (flash / "ran").exists()  # as on a board
        mpremote(sim, "reset")
        eventually((flash / "ran").exists)
        assert mpremote(sim, "eval", "6 * 7").strip() == "42"


def test_output_that_nobody_reads_is_dropped(micropython, tmp_path):
    (tmp_path / "main.py").write_text("for n in range(10**9):\n    print('%099d' % n)\n")
    with running_sim(tmp_path, "--serial", "--micropython", "--flash", tmp_path) as sim:
        eventually(lambda: sim.rows()[-1].t > 1.5)
        with open(sim.address, "rb", opener=lambda path, flags: os.open(path, flags | os.O_NOCTTY)) as port:
            numbers = [int(line) for line in port.read(400_000).split() if len(line) == 99]
    assert numbers[0] == 0 and len(numbers) < numbers[-1] - 10 < 20_000


def test_faults_come_at_once_on_time_and_when_typed(tmp_path):
    faults = ["--fault", "dead-zone=27", "--fault", "Flat-Battery @ 1,5"]
    with running_sim(tmp_path, "--serial", *faults) as sim, bugbot.connect(sim.address) as robot:
        frame = robot.sensors()
        assert not frame.valid[27] and frame.valid[28] and frame.battery > 50
        sim.type("no-such-fault")
        sim.type("stalled-sensor")
        eventually(lambda: robot.connection.refresh() or robot.connection.frame.battery < 50)
        eventually(lambda: robot.connection.refresh() or "range sensor" in robot.connection.frame.faults)


def test_a_slow_boot_is_waited_for_and_a_reboot_disarms(micropython, tmp_path):
    with running_sim(tmp_path, "--serial", "--micropython", "--fault", "slow-boot") as sim:
        began = sim.rows()[-1].t
        with bugbot.connect(sim.address) as robot:
            assert sim.rows()[-1].t - began > 1
    with running_sim(tmp_path, "--serial", "--micropython") as sim, bugbot.connect(sim.address) as robot:
        robot.spin_right(50)
        sim.type("reboot")
        eventually(lambda: robot.wait(0.1) or robot.connection.frame.stop_reason == "reboot")
        robot.spin_right(50)
        assert sim.next_row().power == 0


def test_a_noisy_line_damages_bytes(tmp_path):
    hello = messages.pack(messages.HELLO, 1, 1, 0, bytes([messages.VERSION]))
    with (
        running_sim(tmp_path, "--serial", "--fault", "noisy-line") as sim,
        serial.Serial(sim.address, timeout=10) as line,
    ):
        line.write(hello * 100)
        decoder = Decoder()
        assert decoder.feed(line.read(5000)) and decoder.damaged > 10


@pytest.mark.skipif(sys.platform != "linux", reason="it looks in /proc")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_no_child_is_left_however_it_ends(micropython, tmp_path, ending):
    (tmp_path / "main.py").write_text("while True: pass\n")  # it would never notice a closed pipe
    with running_sim(tmp_path, "--serial", "--micropython", "--flash", tmp_path) as sim:
        pid = sim.process.pid
        (child,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        sim.process.send_signal(getattr(signal, ending))
        assert sim.process.wait(10) == (-signal.SIGKILL if ending == "SIGKILL" else 0)

    def has_ended():
        with suppress(OSError):
            return "zombie" in Path(f"/proc/{child}/status").read_text()
        return True

    eventually(has_ended)


@pytest.mark.skipif(sys.platform == "win32", reason="there it gives another message first")
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "--serial"),
        ("--serial nowhere.toml", "nowhere.toml"),
        ("--serial --fault gremlins", "slow-boot"),
        ("--serial --fault reboot@soon", "reboot@5"),
        ("--serial --fault reboot@nan", "reboot@5"),
        ("--serial --fault reboot=3", "no value"),
        ("--serial --fault noisy-line=2", "0 to 1"),
        ("--serial --fault dead-zone=64@5", "63"),
        ("--serial --micropython", "conda install"),
        ("--serial --trace samples.csv", "not a trace"),
    ],
)
def test_a_mistake_gets_one_message(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.setenv("BUGBOT_MICROPYTHON", str(tmp_path / "nothing"))
    (tmp_path / "samples.csv").write_text("mine")
    result = cli("sim", *arguments.split(), fails=True)
    assert words in result.stderr and not result.stdout
    assert (tmp_path / "samples.csv").read_text() == "mine"


def test_windows_gets_a_message_and_needs_no_pty_to_give_it():
    program = """
import sys, bugbot_host.cli
sys.modules.update(dict.fromkeys(["pty", "tty", "termios", "fcntl"]))
import bugbot_host.virtual.real_time
sys.platform = "win32"
bugbot_host.cli.main(["sim", "--serial"], windows_expand_args=False)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8")
    assert result.stderr.startswith("Error: Windows has no virtual serial ports")


def test_every_fault_is_listed_with_what_it_does():
    lines = CliRunner().invoke(main, ["sim", "--list-faults"]).output.splitlines()
    assert {"reboot", "dead-zone", "hand"} <= {line.split()[0] for line in lines}
    assert min(len(line.split()) for line in lines) > 2
