"""plot, draw, trace and the pictures; tones; a shared simulator's truth; and the calls that we lack."""

import io
import math
import sys
from threading import Thread

import numpy as np
import pytest
from PIL import Image, ImageColor

import bugbot
from bugbot.connection import Connection
from bugbot.errors import NoPiezoError
from bugbot.links.sim import SimLink
from bugbot.robot.route import Thinned
from bugbot_firmware import messages
from bugbot_firmware.core import Firmware
from bugbot_host.virtual.in_process import BoardLink
from bugbot_sim.drawing import BLUE, RED
from bugbot_sim.robot import SimulatedRobot
from bugbot_sim.truth import unpack_moment, unpack_world
from bugbot_sim.world_file import load_world

MAKERS_OTHER_CALLS = (
    "gripper kick holding send messages set_cv apriltags marker_tags robot_tags blobs line edges faces "
    "camera_suspend camera_resume"
)


@pytest.fixture
def robot():
    with bugbot.connect("sim:lesson", seed=1) as robot, robot.ignoring_pauses():
        yield robot


def where(png, colour):
    pixels = np.asarray(Image.open(io.BytesIO(png), formats=["PNG"]))
    return np.argwhere((pixels == ImageColor.getrgb(colour)).all(axis=2))[:, ::-1]


def test_a_plot_is_on_the_robots_clock_and_takes_none_of_it(robot, caplog):
    robot.wait(2)
    before = robot.simulator.now
    for name in "abcdefghi":
        bugbot.plot(name, 3)
    bugbot.plot("a", np.float32(4))
    assert robot.simulator.now == before
    assert robot.sketch.plots["a"].points == [(pytest.approx(2, abs=0.01), value) for value in (3, 4)]
    assert list(robot.sketch.plots) == list("abcdefgh") and "only 8 names" in caplog.text


def test_an_endless_series_keeps_its_whole_span_in_bounded_memory():
    series = Thinned()
    for step in range(100_000):
        series.add((step, 0))
    steps = [step for step, _ in series.points]
    assert len(steps) <= 20_000 and steps == list(range(0, 100_000, steps[1]))


def test_a_robot_that_is_lifted_all_evening_has_a_bounded_path_that_never_joins_its_jumps():
    path = Thinned()
    for jump in range(15_000):
        path.jump_to((jump, 0))
        path.add((jump, 1))
    assert len(path.points) <= 20_000 and not np.nanmax(np.diff([x for x, _ in path.points]))


def test_a_line_that_leaves_the_map_keeps_its_direction(robot):
    robot.draw("rays", [(400, 100), (0, 0), (0, 0), (0, 400), (-400, 400), (-400, 0)], "magenta", "line")
    far = where(robot.picture(), "#ff00ff")
    robot.draw("rays", [(51, 12.75), (0, 0), (0, 85.5)], "magenta", "line")  # as far as the map's edges
    near = where(robot.picture(), "#ff00ff")
    assert len(far) == pytest.approx(len(near), rel=0.05)
    assert far.mean(axis=0) == pytest.approx(near.mean(axis=0), abs=3)


def test_only_the_end_of_a_long_trail_is_looked_at(robot, caplog):
    robot.draw("trail", ["never read", *((0, step) for step in range(3000))])
    assert len(robot.drawings()[0].points) == 2000 and "only the last 2,000" in caplog.text


def test_another_thread_can_stop_the_robot_while_points_are_being_made(robot):
    def points():
        (stopper := Thread(target=robot.stop)).start()
        stopper.join(5)
        assert not stopper.is_alive()
        yield 0, 0

    robot.draw("slow", points())


def test_a_drawing_lands_where_position_says_even_after_a_reset(robot):
    robot.draw("start", [(9, 9)])
    robot.draw("start", [(0, 0)])
    robot.forward(50, distance=20)
    robot.turn(90)
    robot.reset_heading()
    robot.reset_position()
    robot.draw("ahead", np.array([(0, 10)]), "magenta", "squares", 4)
    (x, y, _), (start, ahead) = robot.simulator.pose, robot.drawings()
    assert start.points == [pytest.approx(robot.simulator.world.start[:2], abs=0.01)]
    assert ahead.points == [pytest.approx((x + 10, y), abs=2.5)]
    square, blue = where(robot._repr_png_(), "#ff00ff"), where(robot._repr_png_(), BLUE)
    assert np.ptp(square, axis=0) == pytest.approx([16, 16], abs=2)  # 4 cm of a 100 cm world
    assert square[:, 0].mean() - np.median(blue[:, 0]) == pytest.approx(42, abs=12)


@pytest.mark.parametrize(
    ("code", "error", "said"),
    [
        ("plot('gap', '3')", TypeError, r"plot\(\): value"),
        ("plot(3, 'gap')", TypeError, "name comes first"),
        ("draw('a', (1, 2))", TypeError, r"list of \(x, y\)"),
        ("draw('a', [('1', 2)])", TypeError, r"draw\(\): each x and y"),
        ("draw('a', [], 'gren')", ValueError, "Did you mean 'green'"),
        ("draw('a', [], style='dot')", ValueError, "style must be"),
        ("tone('440')", TypeError, r"tone\(\): freq"),
        ("tone(440, '1')", TypeError, r"tone\(\): seconds"),
        ("trace(3)", TypeError, "in quotes"),
        ("trace('x, y')", ValueError, "not a variable's name"),
    ],
)
def test_a_bad_argument_is_named(robot, code, error, said):
    with pytest.raises(error, match=said):
        exec(f"from bugbot import *\n{code}", {})
    assert robot.simulator.tone == 0


def test_the_picture_shows_touches_and_no_path_where_it_was_lifted(robot):
    robot.simulator.place(92, 30, 90)
    robot.forward(50)
    robot.wait(1.5)
    assert robot.route.in_words(1.5).startswith("In 1.5 s the robot went 4 cm, and touched a wall at 0.")
    png = robot._repr_png_()
    assert where(png, RED)[:, 0].max() > 460
    assert not [x for x, y in where(png, BLUE) if y > 40 and x < 440]


def test_a_frame_shows_near_as_bright(robot):
    robot.simulator.place(6, 30, 0)  # beside the left wall
    image = Image.open(io.BytesIO(robot.next_frame()._repr_png_())).convert("L")
    assert image.getpixel((20, 170)) > image.getpixel((400, 170)) + 25


def test_trace_gives_each_change_its_line(tmp_path, capsys):
    lines = [
        "from bugbot import trace",
        "def double(n):",
        "    total = 2 * n",
        "    return total",
        "trace('n', 'seen', every=EVERY)",
        "seen = []",
        "seen.append(double(4))",
        "seen = seen",
        "trace()",
        "seen = 0",
    ]
    (tmp_path / "p.py").write_text("\n".join(lines))
    tables = []
    for every in ("change", "row"):
        exec(compile("\n".join(lines), tmp_path / "p.py", "exec"), {"EVERY": every})
        tables.append(
            [[cell.strip() for cell in row.split("|")] for row in capsys.readouterr().out.splitlines()]
        )
    assert tables[0] == [
        ["line", "n", "seen", "code"],
        ["6", "", "[]", "seen = []"],
        ["2", "4", "", "def double(n):"],
        ["7", "", "[8]", "seen.append(double(4))"],
    ]
    assert tables[1][3][:3] == ["7", "4", "[8]"] and sys.gettrace() is None


@pytest.mark.parametrize("name", MAKERS_OTHER_CALLS.split())
def test_a_call_that_we_lack_says_so(robot, name):
    for code in (f"{name}(1)", f"robot.{name}()"):
        with pytest.raises(RuntimeError, match=rf"bugbot lacks {name}\(\)"):
            exec(f"from bugbot import *\n{code}", {"robot": robot})


def test_go_keeps_a_programs_own_names():
    theirs = {"line": 3, "draw": len}
    exec("import bugbot\nbugbot.go('sim').close()", theirs)
    assert (theirs["line"], theirs["draw"], theirs["plot"]) == (3, len, bugbot.plot)


def on_board(board="s3", world="lesson"):
    link = BoardLink(world, board, seed=1)
    return bugbot.Robot(Connection(link, "test")), link


@pytest.mark.parametrize("ending", ["no_tone", "close", "emergency_stop", "silence", "reset", "crash"])
def test_a_tone_reaches_the_piezo_and_ends(ending, monkeypatch):
    robot, link = on_board()
    with robot:
        robot.tone(440)
        robot.stop()
        robot.wait(2.5)
        assert link.simulator.tone == 440
        if ending == "silence":
            link.run_until(link.simulator.now + 2.2)
        elif ending == "reset":
            link.chip.reset()
        elif ending == "crash":
            with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
                patch.setattr(Firmware, "tick", lambda *_: 1 / 0)
                robot.wait(0.1)
        else:
            getattr(robot, ending)()
        assert link.simulator.tone == 0


def test_a_timed_tone_waits_as_wait_does(robot):
    heard = []
    robot.simulator.watchers.append(lambda: heard.append((robot.simulator.tone, any(robot.simulator.motors))))
    robot.spin_left(30)
    robot.tone(50_000, 1)
    assert heard == [(10_000, True)] * 15 and robot.simulator.tone == 0
    robot.tone(5)
    assert robot.simulator.tone == 100


def test_the_p4_has_no_piezo_and_its_led_pin_is_left_alone():
    robot, link = on_board("p4")
    pulses = []
    link.chip.wires.set_pwm = lambda *pulse: pulses.append(pulse)
    with robot:
        for call in (lambda: robot.tone(440), robot.no_tone):
            with pytest.raises(NoPiezoError, match="no piezo"):
                call()
    assert pulses == []


def test_a_shared_simulator_tells_its_world_and_true_pose():
    robot, link = on_board(world="parking")
    with robot:
        robot.connection.simulator = robot.simulator = None  # as from another process
        link.simulator.place(100, 20, 45)
        world, pose = robot.truth()
        assert pose == (100, 20, 45) and robot.truth().world is world
        assert (world.name, world.goal) == ("parking", link.simulator.world.goal)
        assert np.array_equal(world.walls, link.simulator.world.walls)


def test_a_marked_robot_tells_no_truth():
    link = SimLink("wall", 1)
    link.robot = SimulatedRobot(link.simulator)
    link._run_until = link.robot.run_until
    assert Connection(link, "cheat").request(messages.TRUTH, 0, 100) == (messages.DONE, b"")


def test_truth_that_makes_no_sense_is_none():
    assert unpack_moment(b"short") is unpack_moment(np.float32([math.nan] * 5).tobytes()) is None
    assert unpack_world(b"not zipped") is None
    assert len(where(load_world("lesson")._repr_png_(), "#c5ccd6")) > 9000  # its box, 72 by 8 cm
