"""Finding and opening robots. Each is the firmware core behind a real pty, with a made-up USB id."""

import os
import select
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import serial
from click.testing import CliRunner
from serial.tools import list_ports

import bugbot
from bench import Bench
from bugbot import pilot
from bugbot_firmware import messages
from bugbot_firmware.switchboard import Caller
from bugbot_host.cli import main
from virtual_robots import eventually

tty = pytest.importorskip("tty", reason="Windows has no pty")


class Board(threading.Thread):
    def __init__(self, name, boot_text=b"", boot_seconds=0):
        super().__init__(daemon=True)
        self.cable, self.port = os.openpty()
        tty.setraw(self.port)
        self.device = os.ttyname(self.port)
        self.bench = Bench()
        self.bench.devices.name = name
        self.boot = boot_text, boot_seconds
        self.heard = b""
        self.plugged_in = True
        self.start()

    def run(self):
        caller = Caller(lambda data: os.write(self.cable, data), 1)
        first_heard_at = None
        while self.plugged_in:
            if select.select([self.cable], [], [], 0.01)[0]:
                data = os.read(self.cable, 4096)
                self.heard += data
                if first_heard_at is None:
                    first_heard_at = time.monotonic()
                    os.write(self.cable, self.boot[0])
                if time.monotonic() >= first_heard_at + self.boot[1]:
                    self.bench.firmware.hear(caller, data, self.bench.now)
            else:
                self.bench.run(10)
        os.close(self.cable)
        os.close(self.port)

    def unplug(self):
        self.plugged_in = False
        self.join()


@pytest.fixture
def plug_in(monkeypatch):
    ports, boards = [], []
    monkeypatch.delenv("BUGBOT_ROBOT")
    monkeypatch.setattr(list_ports, "comports", lambda: ports)

    def plug_in(name, usb_id=(0x303A, 0x4001), **boot):
        boards.append(Board(name, **boot))
        ports.append(SimpleNamespace(device=boards[-1].device, vid=usb_id[0], pid=usb_id[1]))
        return boards[-1]

    yield plug_in
    for board in boards:
        board.unplug()


def test_with_nothing_plugged_in_only_a_bare_connect_falls_back(plug_in, caplog, tmp_path):
    assert bugbot.connect().address == "sim:lesson"
    assert len(caplog.records) == 1
    for address in ("usb", "usb:ada", "/dev/ttyNONE"):
        with pytest.raises(bugbot.RobotConnectError, match="only charge"):
            bugbot.connect(address)
    result = CliRunner().invoke(main, ["collect", str(tmp_path / "s.csv"), "--label", "open"])
    assert "--robot sim" in result.stderr
    assert not (tmp_path / "s.csv").exists()


def test_only_the_robot_is_opened_among_bluetooth_ports(plug_in):
    bluetooth = [plug_in("headset", usb_id=(None, None)) for _ in range(4)]
    board = plug_in("ada")
    with bugbot.connect() as robot:
        assert (robot.name, robot.source, robot.distance()) == ("ada", "ada", 50)
    assert not board.bench.moving()
    assert [port.heard for port in bluetooth] == [b""] * 4


def test_two_robots_are_listed_and_found_by_name_never_guessed_between(plug_in):
    plug_in("ada")
    grace = plug_in("grace")
    with pytest.raises(bugbot.RobotConnectError, match=r"More than one.*usb:ada"):
        bugbot.connect()
    with pytest.raises(bugbot.RobotConnectError, match=r"named alan.*usb:grace"):
        bugbot.connect("usb:alan")
    with bugbot.connect("usb:Grace") as robot:
        assert robot.address == grace.device
        listed = CliRunner().invoke(main, ["list"]).stdout
    assert "usb:ada" in listed
    assert f"Another program is using {grace.device}" in listed


def test_a_port_that_another_program_holds_is_busy_not_a_simulator(plug_in):
    with serial.Serial(plug_in("ada").device, exclusive=True):
        for address in (None, "usb:ada"):
            with pytest.raises(bugbot.RobotBusyError, match="Close it"):
                bugbot.connect(address)


def test_the_permission_hint_names_the_devices_own_group(plug_in, monkeypatch):
    import grp

    board = plug_in("ada")
    monkeypatch.setattr(grp, "getgrgid", {os.stat(board.device).st_gid: SimpleNamespace(gr_name="uucp")}.get)

    def forbid(*arguments):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(bugbot.RobotConnectError, match="usermod -aG uucp"):
        patch.setattr(os, "open", forbid)  # the tests may run as root, whom nothing is forbidden
        bugbot.connect()


def test_a_board_that_reboots_when_opened_is_waited_for(plug_in):
    plug_in("ada", boot_text=b"\xff\x00rst:0x1\r\n", boot_seconds=2)
    with bugbot.connect() as robot:
        assert robot.name == "ada"


def test_a_board_without_our_firmware_or_without_micropython(plug_in):
    board = plug_in("bare", boot_text=b">>> ", boot_seconds=999)
    with pytest.raises(bugbot.RobotConnectError, match=r"no firmware.*bugbot deploy"):
        bugbot.connect()
    assert 3 not in board.heard
    for bootloader in (0x1001, 0x0012):  # the S3's and the P4's
        list_ports.comports()[0].pid = bootloader
        with pytest.raises(bugbot.RobotConnectError, match="not running MicroPython"):
            bugbot.connect()


def test_firmware_of_another_version(plug_in, monkeypatch):
    send = Caller.send
    monkeypatch.setattr(Caller, "send", lambda *a: send(*a[:-1], bytes([messages.VERSION + 1]) + a[-1][1:]))
    plug_in("ada")
    with pytest.raises(bugbot.RobotConnectError, match=r"another version.*bugbot deploy"):
        bugbot.connect()


@pytest.mark.parametrize("call", [lambda r: r.wait(60), lambda r: list(r.frames()), lambda r: r.turn(9000)])
def test_a_pulled_cable_is_an_error_not_a_hang(plug_in, call):
    board = plug_in("ada")
    with bugbot.connect() as robot:
        threading.Timer(0.2, board.unplug).start()
        with pytest.raises(bugbot.RobotConnectError, match="unplugged"):
            call(robot)


def test_the_stop_command_latches_until_released(plug_in):
    safety = plug_in("ada").bench.firmware.safety
    assert "ada is stopped" in CliRunner().invoke(main, ["stop"]).stdout
    assert safety.latched
    CliRunner().invoke(main, ["stop", "--release"])
    assert not safety.latched


def test_stop_reaches_every_robot_without_waiting_for_one_that_is_silent(plug_in):
    silent = plug_in("silent", boot_seconds=999)
    ada, bob, eve = (plug_in(name) for name in ("ada", "bob", "eve"))
    robots = [silent.device, "usb:ada", "nonsense", "usb:BOB", bob.device]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(CliRunner().invoke, main, ["stop", *(f"--robot={each}" for each in robots)])
        eventually(lambda: ada.bench.firmware.safety.latched and bob.bench.firmware.safety.latched)
        silent.unplug()  # before it has been given up on
    result = running.result()
    assert result.exit_code == 1 and not eve.bench.firmware.safety.latched
    assert sorted(line.split()[1] for line in result.stdout.splitlines()) == ["ada", "bob"]
    assert result.stderr.count("NOT stopped") == 2 and "no firmware" not in result.stderr
    list_ports.comports().pop(0)
    result = CliRunner().invoke(main, ["stop", "--all", "--robot", "usb:alan"])
    assert result.stdout.count("is stopped") == 3 and "usb:alan: NOT stopped" in result.stderr


def test_a_second_connect_takes_over_the_port_by_any_of_its_names(plug_in, tmp_path):
    ada = plug_in("ada")
    (tmp_path / "by-id").symlink_to(ada.device)
    first = bugbot.connect()
    for address in (None, "usb", "usb:Ada", ada.device, str(tmp_path / "by-id")):
        first.forward(50)
        second = bugbot.connect(address)
        assert not ada.bench.moving()
        with pytest.raises(bugbot.RobotConnectError, match="later connect"):
            first.forward(50)
        first = second
    plug_in("bob")
    with first, bugbot.connect("usb:bob"):
        assert first.distance() == 50


def test_threads_share_a_cable_and_one_can_stop_anothers_move(plug_in):
    board = plug_in("ada")
    with bugbot.connect() as robot, ThreadPoolExecutor() as pool:
        looks = [pool.submit(lambda: {robot.distance() for _ in range(300)}) for _ in range(3)]
        assert [look.result() for look in looks] == [{50}] * 3
        for move in (
            lambda: robot.turn(9000),
            lambda: robot.forward(50, 9000),
            lambda: pilot.drive(robot, lambda frame: 0.0, 900),
        ):
            moving = pool.submit(move)
            eventually(board.bench.moving)
            robot.stop()
            result = moving.result(5)
            assert not board.bench.moving()
        assert result.reason == "stopped"
