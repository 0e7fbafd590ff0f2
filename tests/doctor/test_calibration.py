"""Calibration is judged by where the simulated robot really goes afterwards."""

import itertools
import json
import math

import numpy as np
import pytest
from click.testing import CliRunner

from bugbot.errors import BugBotError
from bugbot_firmware.dimensions import NO_RETURN
from bugbot_firmware.motion import shortest_turn
from bugbot_host.cli import main
from bugbot_host.doctor.calibration import calibrate
from bugbot_host.doctor.rig import CalibrationError
from bugbot_host.doctor.stored import fetch_settings

MOTORS = ["swapped-motors=0+3", "swapped-motors=1+3", "reversed-motor=2", "weak-motor=1", "sticky-motors"]
EVERYTHING = [*MOTORS, "reversed-gyro", "tilted-sensor", "turned-sensor", "mirrored-sensor", "dead-zone"]
MIRROR_IMAGE = ["swapped-motors=0+1", "swapped-motors=2+3", "reversed-gyro", "mirrored-sensor"]


class Truthful:
    """Answers from the simulator's truth, and watches where the robot goes."""

    def __init__(self, robot, on_news=lambda news: None):
        self.simulator, self.tell = robot.simulator, on_news
        self.start, self.furthest, self.touched = self.simulator.pose[:2], 0.0, False
        step = self.simulator.fleet.step

        def watched_step(motors):
            step(motors)
            self.furthest = max(self.furthest, math.dist(self.start, self.simulator.pose[:2]))
            self.touched |= self.simulator.touching

        self.simulator.fleet.step = watched_step

    def allows_moving(self, instructions):
        assert self.furthest == 0
        return True

    def which_way(self):
        return "right" if self.simulator.pose[2] < 180 else "left"


def true_move(robot, move):
    """How far right, ahead and round the robot really goes."""
    robot.simulator.place(50, 50, 0)
    move()
    robot.stop()
    robot.wait(0.6)
    x, y, heading = robot.simulator.pose
    return x - 50, y - 50, shortest_turn(heading)


def assert_drives_and_sees_truly(robot):
    with robot.ignoring_pauses():
        assert true_move(robot, lambda: robot.forward(60, 20)) == pytest.approx((0, 20, 0), abs=2)
        assert true_move(robot, lambda: robot.right(60, 15)) == pytest.approx((15, 0, 0), abs=2)
        assert true_move(robot, lambda: robot.backward(15, 5)) == pytest.approx((0, -5, 0), abs=1.5)
        assert true_move(robot, lambda: robot.turn(90)) == pytest.approx((0, 0, 90), abs=4)
        robot.simulator.place(50, 65, 25)
        grids = [(robot.next_frame().grid, robot.simulator.fleet.grid()[0]) for _ in range(7)]
    seen, truth = np.median(grids, axis=0)[:, 16:56]
    assert np.sum(seen == NO_RETURN) <= 1  # the dead zone
    assert seen[seen < NO_RETURN] == pytest.approx(truth[seen < NO_RETURN], rel=0.1, abs=1.5)


def assert_untouched(robot, before):
    robot.connection.wait_until(lambda: False, 0.1)
    assert not any(robot.simulator.motors)
    assert fetch_settings(robot) == before


@pytest.mark.parametrize(
    ("board", "faults", "start"),
    [
        ("s3", [], (50, 71, 0)),
        ("s3", EVERYTHING, (50, 76, 12)),
        ("p4", EVERYTHING, (50, 63, 350)),
        ("p4", MIRROR_IMAGE, (50, 71, 0)),
        ("s3", ["upside-down-sensor", "flaky-bus"], (50, 71, 0)),
    ],
)
def test_it_mends_the_robot_within_a_hands_length(plug_in, board, faults, start):
    robot = plug_in(board, faults, start=start)
    person = Truthful(robot)
    calibrate(robot, person)
    assert person.furthest < 12 and not person.touched
    assert_drives_and_sees_truly(plug_in(board, faults))  # after being switched off and on


@pytest.mark.parametrize(("number", "plugs"), list(enumerate(itertools.permutations(range(4)))))
def test_every_order_of_plugs_and_every_set_of_reversed_leads_is_mended(plug_in, number, plugs):
    faults = [f"reversed-motor={corner}" for corner in range(4) if number >> corner & 1]
    robot = plug_in(["s3", "p4"][number % 3 == 0], faults, seed=number)
    order = [0, 1, 2, 3]
    for corner, output in enumerate(plugs):
        if (other := order.index(output)) != corner:
            order[corner], order[other] = output, order[corner]
            robot.connection.link.board.inject(f"swapped-motors={corner}+{other}")
    calibrate(robot, Truthful(robot))
    with robot.ignoring_pauses():
        assert true_move(robot, lambda: robot.forward(60, 10)) == pytest.approx((0, 10, 0), abs=2)
        assert true_move(robot, lambda: robot.left(60, 10)) == pytest.approx((-10, 0, 0), abs=2)


@pytest.mark.parametrize("speed", [10, 50])
def test_a_robot_of_another_speed_is_measured_and_stays_near(plug_in, monkeypatch, speed):
    monkeypatch.setattr("bugbot_sim.body.FULL_SPEED", speed)
    robot = plug_in(faults=["swapped-motors=0+2", "reversed-motor=0", "reversed-motor=2"])
    person = Truthful(robot)
    calibrate(robot, person)
    assert person.furthest < 15 and not person.touched
    assert true_move(robot, lambda: robot.forward(50, 20))[1] == pytest.approx(20, abs=2)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda a, b, c, d: (a, b, 0.0, d), "no turn from motor output 2"),
        (lambda a, b, c, d: (a, max(b, 0.0), c, d), "output 1 does not run alike both ways"),
        (lambda a, b, c, d: (a, b, c, d / 5), "output 3 is too weak"),
        (lambda a, b, c, d: ((a + c) / 2, (b + d) / 2) * 2, "four working wheels"),  # it cannot slide
    ],
)
def test_motors_that_no_setting_can_mend_are_refused(plug_in, change, words):
    robot = plug_in()
    before, person, set_motors = fetch_settings(robot), Truthful(robot), robot.simulator.set_motors
    robot.simulator.set_motors = lambda motors: set_motors(change(*motors))
    with pytest.raises(CalibrationError, match=words):
        calibrate(robot, person)
    assert_untouched(robot, before)
    assert person.furthest < 12


def lose_the_mat(robot):
    fleet = robot.simulator.fleet
    ray_lengths = fleet.ray_lengths
    fleet.ray_lengths = lambda: np.where(np.arange(64) < 40, ray_lengths(), NO_RETURN)


@pytest.mark.parametrize("heading", [14, 346])
def test_a_box_will_do_although_some_zones_see_past_its_end(plug_in, heading):
    box = "size = [100, 300]\n[[box]]\nx = [20, 80]\ny = [100, 110]"
    robot = plug_in(faults=["swapped-motors"], start=(50, 62, heading), world=box)
    assert calibrate(robot, Truthful(robot))["motor_order"] == [1, 0, 2, 3]


def test_it_mends_settings_that_were_wrong_and_keeps_the_name(plug_in, tmp_path):
    plug_in().close()
    wrong = {
        "name": "ada",
        "board": "s3",
        "motor_order": [2, 0, 3, 1],
        "motor_signs": [1, -1, 1, 1],
        "gyro_sign": -1,
    }
    wrong |= {"transpose": True, "flip_columns": True, "level_row": 3, "min_power": 0.4, "full_speed": 70}
    (tmp_path / "s3/settings.json").write_text(json.dumps(wrong), encoding="utf-8")
    robot, news = plug_in(), []
    assert calibrate(robot, Truthful(robot, news.append))["name"] == "ada"
    assert "motor_order: [2, 0, 3, 1] -> [0, 1, 2, 3]" in news[-1]
    assert_drives_and_sees_truly(robot)


@pytest.mark.parametrize(
    ("start", "world"),
    [
        ((50, 88, 0), "size = [100, 100]"),
        ((50, 45, 0), "size = [100, 100]"),
        ((50, 71, 35), "size = [100, 100]"),
        ((75, 75, 45), "size = [100, 100]"),
        ((200, 200, 0), "size = [400, 400]"),
        ((50, 71, 0), "size = [100, 400]\n[[box]]\nx = [46, 54]\ny = [100, 108]"),
    ],
)
def test_in_the_wrong_place_it_says_so_without_moving(plug_in, start, world):
    robot = plug_in(start=start, world=world)
    with pytest.raises(CalibrationError, match="25 cm from"):
        calibrate(robot, Truthful(robot))
    assert robot.simulator.pose == start


def press_ctrl_c(robot):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("mishap", "error"),
    [
        (press_ctrl_c, KeyboardInterrupt),
        (lambda robot: robot.connection.link.board.inject("stalled-sensor"), BugBotError),
        (lambda robot: robot.connection.link.board.inject("flat-battery"), CalibrationError),
        (lambda robot: robot.connection.link.board.inject("reversed-motor=1"), CalibrationError),
        (lose_the_mat, CalibrationError),
        (lambda robot: robot.simulator.place(50, 88, 0), CalibrationError),
    ],
)
@pytest.mark.parametrize("pulse", [2, 30])
def test_a_mishap_while_it_moves_leaves_old_settings_and_still_motors(plug_in, mishap, error, pulse):
    robot = plug_in(faults=["swapped-motors"])
    before, person, pulses = fetch_settings(robot), Truthful(robot), []
    test_motors = robot.test_motors

    def test_motors_until_the_mishap(*outputs):
        test_motors(*outputs)
        pulses.append(outputs)
        if len(pulses) == pulse:
            mishap(robot)

    robot.test_motors = test_motors_until_the_mishap
    with pytest.raises(error):
        calibrate(robot, person)
    assert_untouched(robot, before)
    assert not person.touched


@pytest.mark.parametrize("typed", ["", "\n", "n\n", "yeah no\n", "y\n", "y\nup\n"])
def test_the_command_needs_clear_answers(plug_in, monkeypatch, typed):
    robot = plug_in(faults=["swapped-motors"])
    before = fetch_settings(robot)
    result = run_command(robot, monkeypatch, typed)
    agreed = typed.startswith("y\n")
    assert result.exit_code == agreed and not json.loads(result.stdout)["calibrated"]
    assert (robot.simulator.pose != (50, 71, 0)) == agreed
    assert_untouched(plug_in(), before)


def test_the_command_shows_what_changed_and_stores_it(plug_in, monkeypatch):
    result = run_command(plug_in(faults=["swapped-motors=0+2"]), monkeypatch, "Y\nwhat?\n Right \n")
    assert result.exit_code == 0 and "[0, 1, 2, 3] -> [2, 1, 0, 3]" in result.stderr
    assert json.loads(result.stdout)["settings"]["motor_order"] == [2, 1, 0, 3]


def run_command(robot, monkeypatch, typed):
    monkeypatch.setattr("bugbot.robot.connect.connect", lambda *_, **__: robot)
    return CliRunner().invoke(main, ["doctor", "--calibrate", "--json"], input=typed)
