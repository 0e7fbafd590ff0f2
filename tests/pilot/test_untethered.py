"""A net that drives with no laptop, on the whole virtual board and its own clock."""

import pytest

import bugbot
from bugbot import pilot
from bugbot.connection import Connection
from bugbot.pilot.untethered import call_off
from bugbot_firmware.switchboard import Caller
from bugbot_firmware.untethered import DRIVING, FORGOTTEN, READY, WAITING, WARNING
from bugbot_host.virtual.in_process import BoardLink
from bugbot_host.virtual.real_time import wait_for_chips


class Alone:
    """A simulated robot whose laptop has gone."""

    def __init__(self, model, seconds=20, world="track"):
        with bugbot.connect(f"sim:{world}", 1) as robot:
            self.link, self.simulator = robot.connection.link, robot.simulator
            pilot.untether(robot, model, seconds, 60)

    def wait(self, seconds):
        """For how long the motors ran, and the colours that the LED showed."""
        ran, colours = 0, set()
        for _ in range(round(seconds * 15)):
            self.link.run_until(self.simulator.next_frame_at)
            ran += any(self.simulator.motors) / 15
            colours.add(self.simulator.led)
        return ran, colours

    def wave(self, held=1):
        """Whether it is driving, once the warning has had time to end."""
        self.simulator.hold_hand(held)
        self.wait(held + 2)
        return any(self.simulator.motors)

    def laptop(self):
        self.link._caller = Caller(self.link._arrived.extend, 8)
        return bugbot.Robot(Connection(self.link, "laptop"))


def test_a_hand_starts_it_after_a_warning_and_it_drives_for_its_time(steering_model):
    alone = Alone(steering_model)
    assert alone.wait(5) == (0, {READY})
    for _ in range(2):
        alone.simulator.hold_hand()
        ran, colours = alone.wait(2.4)
        assert not ran and {WARNING, FORGOTTEN} <= colours
        ran, colours = alone.wait(24)
        assert ran == pytest.approx(20, abs=0.2) and DRIVING in colours and not alone.simulator.touching
        assert alone.simulator.led == READY


@pytest.mark.parametrize("held", [0.1, 6])
def test_a_flicker_or_a_thing_left_standing_is_no_hand(steering_model, held):
    alone = Alone(steering_model)
    alone.wait(1)
    assert not alone.wave(held) and not alone.wait(5)[0]


def hand(alone):
    alone.simulator.hold_hand()


def tilt(alone):
    devices = alone.link.robot.devices
    devices.read_imu = lambda now: (0.0, 30.0, 0.0, False)


def lift(alone):
    devices, until = alone.link.robot.devices, alone.simulator.now + 1
    read = devices.read_ranges
    devices.read_ranges = lambda now: b"\x90\x01" * 64 if alone.simulator.now < until else read(now)


def stall(alone):
    devices, until = alone.link.robot.devices, alone.simulator.now + 1
    read = devices.read_ranges
    devices.read_ranges = lambda now: None if alone.simulator.now < until else read(now)


def stop(alone):
    with alone.laptop() as robot:
        robot.stop()


@pytest.mark.parametrize("trouble", [hand, tilt, lift, stall, stop])
@pytest.mark.parametrize("after", [1.5, 4])  # in the warning, and on the move
def test_it_stops_and_must_stand_still_before_a_new_hand_counts(steering_model, trouble, after):
    alone = Alone(steering_model)
    alone.wait(1)
    alone.simulator.hold_hand()
    alone.wait(after)
    trouble(alone)
    assert alone.wait(1.2)[0] < 0.4 and alone.simulator.led == WAITING
    assert not alone.wave() and not alone.wait(1)[0]
    assert alone.wave()


def test_after_an_emergency_stop_only_arming_will_do(steering_model):
    alone = Alone(steering_model)
    alone.wait(1)
    assert alone.wave()
    with alone.laptop() as robot:
        robot.emergency_stop()
        assert robot.status().untethered
    assert not alone.wait(5)[0] and not alone.wave()
    with alone.laptop() as robot:
        robot.arm()
    assert not alone.wait(3)[0] and alone.wave()


@pytest.mark.parametrize("world", ["size = [28, 100]", "size = [300, 60]\ndesk = true"])
def test_it_stops_short_of_a_dead_end_or_an_edge_and_stays(steering_model, tmp_path, world):
    (tmp_path / "w.toml").write_text(f"start = [14, 10, 0]\n{world}")
    alone = Alone(steering_model, 300, tmp_path / "w.toml")
    alone.wait(1)
    assert alone.wave()
    alone.wait(30)
    assert not (alone.wait(5)[0] or alone.simulator.touching or alone.simulator.fallen)


def test_it_forgets_when_idle_or_when_a_laptop_drives(steering_model):
    alone = Alone(steering_model)
    assert alone.wait(599)[1] == {READY} and alone.wait(2)[1] == {READY, FORGOTTEN} and not alone.wave()
    with alone.laptop() as robot:
        assert not robot.status().untethered
    for move in (call_off, lambda robot: robot.drive(0, 0), lambda robot: robot.forward(30, distance=2)):
        alone = Alone(steering_model)
        with alone.laptop() as robot:
            assert robot.status().untethered
            move(robot)
            robot.wait(0.1)
            assert not robot.status().untethered
        assert alone.wait(3) == (0, {FORGOTTEN}) and not alone.wave()


@pytest.mark.parametrize("board", ["s3", "p4"])
def test_a_whole_board_does_it_too_and_a_reset_forgets(steering_model, board):
    link = BoardLink("track", board, seed=1)
    with bugbot.Robot(Connection(link, "test")) as robot:
        wait_for_chips(robot.connection)
        pilot.untether(robot, steering_model)
        robot.connection.start_again()
        for goes in (True, False):
            robot.wait(1 if goes else 12)
            link.simulator.hold_hand()
            robot.wait(5)
            assert any(link.simulator.motors) == goes
            link.chip.reset()


def test_what_cannot_drive_alone_is_refused(steering_model, cli, tmp_path):
    with bugbot.connect("sim") as robot:
        with pytest.raises(bugbot.BugBotError, match="300 seconds at the most"):
            pilot.untether(robot, steering_model, 301)
        with pytest.raises(bugbot.ModelError, match="Only a steering net"):
            pilot.untether(robot, lambda frame: 0)
        robot.connection.link.robot.devices.dark_floor = True
        with pytest.raises(bugbot.BugBotError, match="dark floor"):
            pilot.untether(robot, steering_model)
        robot.emergency_stop()
        with pytest.raises(bugbot.BugBotError, match="emergency stop"):
            pilot.untether(robot, steering_model)
    steering_model.save(tmp_path / "m.json")
    assert "type hand" in cli("drive", "m.json", "--untethered", "--robot", "sim", fails=True).stderr
