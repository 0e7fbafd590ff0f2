"""Practice, held to races that share none of its scoring."""

import copy
import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import bugbot
from bugbot.learn.online import OnlineLearner
from bugbot.pilot import Decision
from bugbot.pilot.fleet import drive_fleet
from bugbot.pilot.teachers import Teacher
from bugbot.practice import Step, corners, practise, session
from bugbot.practice.course import Course
from bugbot.practice.reward import Reward
from bugbot.race import race
from bugbot_host.cli import main
from bugbot_sim.fleet import Fleet
from bugbot_sim.world_file import load_world
from members import blocked, mean_side, rough

ROOT = Path(__file__).parents[2]
TRACKS = [load_world(f"track-{number}") for number in range(6)]


@pytest.fixture
def brief(monkeypatch):
    """For tests of all but the learning."""
    for name, value in {"SECONDS": 3, "CHECK_SECONDS": 3, "_ROBOTS": 24, "_TRIED": 8}.items():
        monkeypatch.setattr(session, name, value)
    for name, value in {"_PASSES": 1, "_ROBOTS": 8, "_STEPS": 10, "_REHEARSAL_ROBOTS": 1}.items():
        monkeypatch.setattr(corners, name, value)


@pytest.fixture
def command(steering_model, tmp_path, monkeypatch, brief):
    monkeypatch.chdir(tmp_path)
    steering_model.save("net.json")
    return lambda *words: CliRunner().invoke(main, ["practice", "net.json", "-o", "new.json", *words])


def test_it_learns_what_is_rewarded_and_keeps_that_in_its_file(practised, steering_model):
    assert steering_model.nudger is None
    before, after = (race(net, TRACKS, 30, 100, path_every=5) for net in (steering_model, practised))
    assert abs(mean_side(before, TRACKS)) < 1.5 and mean_side(after, TRACKS) < -2.5
    assert sum(run.clean for run in after) >= 5


def test_however_it_hurries_it_stops_short_of_a_wall(practised):
    practised.nudger.b2[1] = 5
    runs = race(practised, [blocked(world, 150) for world in TRACKS], 12, 100)
    assert [run.outcome for run in runs] == ["stopped"] * len(TRACKS)


def test_it_learns_its_own_tracks_corners(steering_model, monkeypatch):
    for name, value in {"_PASSES": 2, "_ROBOTS": 96, "_STEPS": 800, "_REHEARSAL_ROBOTS": 1}.items():
        monkeypatch.setattr(corners, name, value)
    world, mistaken = load_world("cardboard-5"), copy.deepcopy(steering_model)
    remembered = mistaken.net.w1[16:-3]
    remembered[:] = remembered[np.arange(len(remembered)) ^ 1]  # left for right, so it turns the wrong way
    learnt = corners.learn_corners(mistaken, [world], np.random.default_rng(0), lambda: None)
    before, after = (
        sum(run.clean for run in race(net, rough([world]) * 20, 20)) for net in (mistaken, learnt)
    )
    assert before <= 5 and after >= 12


def test_a_seed_repeats(steering_model, brief):
    def weights(seed):
        checks = []
        practise(steering_model, seed=seed, rounds=1, on_check=checks.append)
        return checks[-1].model.nudger.weights.tolist()

    assert weights(1) == weights(1) != weights(2)


def test_a_net_that_got_worse_is_never_handed_back(steering_model, brief):
    checks = []  # going slowly is rewarded only between the two checks

    def reward(step):
        return step.speed if len(checks) != 1 or not learning else -step.speed

    def note(progress):
        nonlocal learning
        learning = 0 < progress < 1

    learning = False
    result = practise(steering_model, reward, rounds=1, on_progress=note, on_check=checks.append)
    assert checks[1].reward < checks[0].reward
    assert result.model is steering_model and not result.improved and result.after == result.before


def test_ctrl_c_keeps_the_best_so_far_and_practice_can_go_on_from_there(practised, brief):
    def press(progress):
        if progress.doing == "Practising" and progress > 0.21:
            raise KeyboardInterrupt

    checks = []
    result = practise(
        practised, ROOT / "examples/reward_keep_left.py", on_progress=press, on_check=checks.append
    )
    assert result.interrupted and result.rounds == 2
    assert [check.rounds for check in checks] == [0, 2]
    assert checks[1].trials[0].side < 0.5 * checks[0].trials[0].side < 0
    assert result.model.nudger in [check.model.nudger for check in checks]


@pytest.mark.parametrize("helps", [True, False])
def test_ctrl_c_in_the_last_trial_loses_nothing(command, monkeypatch, helps):
    def try_net(*arguments, real=session.try_net):
        if arguments[-2] == 1:  # the last trial's seed
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(session, "try_net", try_net)
    # A reward that grows with each call makes the last check the best.
    Path("r.py").write_text(f"n = 0\ndef reward(step):\n    global n\n    n += {helps}\n    return n\n")
    result = command("--reward", "r.py", "--rounds", "1")
    assert result.exit_code == 0 and "->" not in result.stdout and ("plain copy" in result.stdout) != helps
    assert (bugbot.load("new.json").nudger is not None) == helps


def test_the_command_on_a_world_with_a_reward_that_prints(command):
    Path("r.py").write_text("print('hello')\ndef reward(step):\n    return 1\n")
    result = command("--reward", "r.py", "--world", "cardboard", "--rounds", "1", "--json")
    printed = json.loads(result.stdout)
    assert not printed["improved"] and printed["before"][1]["tracks"] == "your worlds, rough robots"
    assert Path("new.json").read_bytes() == Path("net.json").read_bytes()
    assert "plain copy" in command("--reward", "r.py", "--rounds", "1").stdout


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return step.progres", "r.py line 2: AttributeError"),
        ("if step.touching:\n        return -1", "returned None"),
        ("x = 1\n    return 'fast'", "r.py line 3: The reward returned 'fast'"),
        ("return float('nan')", "returned nan"),
        ("return 10**400", "r.py line 2: The reward returned 1000"),
        ("return 1 / step.speed", "r.py line 2: ZeroDivisionError"),
        ("return step.distance", "has progress, offset, touching, steering, speed, room, but no distance"),
        ("return vars(reward).pop('x', 1)\nreward.x = None", "r.py line 2: The reward returned None"),
        ("return (", "r.py line 2: SyntaxError"),
    ],
)
def test_a_mistake_in_a_reward_is_shown_with_its_line(command, body, message):
    Path("r.py").write_text(f"def reward(step):\n    {body}\n")
    result = command("--reward", "r.py")
    assert result.exit_code == 1 and message in result.stderr and not Path("new.json").exists()


@pytest.mark.parametrize("answer", ["np.where(step.touching, -30, 2)", "np.float32(2)", "np.array([2])"])
def test_a_reward_may_answer_with_numpy(answer, tmp_path):
    (tmp_path / "r.py").write_text(f"import numpy as np\ndef reward(step):\n    return {answer}\n")
    assert Reward(tmp_path / "r.py")(Step(*np.zeros((6, 3)))).tolist() == [2, 2, 2]


def test_what_cannot_practise_is_refused(command):
    assert "has no [track]" in command("--world", "lesson").stderr
    assert "rounds" in command("--rounds", "0").stderr
    assert "missing.py" in command("--reward", "missing.py").stderr
    with pytest.raises(bugbot.ModelError, match="Only a steering net"):
        practise(bugbot.Classifier())


def test_a_released_net_can_practise(brief, tmp_path):
    checks = []
    practise(bugbot.load(ROOT / "tests/released/cce84d0/steering.json"), rounds=1, on_check=checks.append)
    checks[-1].model.save(tmp_path / "net.json")
    assert (bugbot.load(tmp_path / "net.json").nudger.weights == checks[-1].model.nudger.weights).all()
    assert json.loads((tmp_path / "net.json").read_text())["version"] == 2  # so an older bugbot refuses it


def test_learning_from_a_person_drops_the_nudger_and_says_so(practised, caplog):
    assert OnlineLearner(practised).model.nudger is None and practised.nudger
    assert "before practice" in caplog.text


@pytest.mark.parametrize("name", ["track-3", "hard-3"])
def test_steps_agree_with_the_tracks_own_measures(name):
    world = load_world(name)
    fleet = Fleet([world, world], 1)
    course, still, steps, places = Course(fleet), Decision(np.zeros(2), np.zeros(2)), [], []
    for robots in drive_fleet(fleet, Teacher(100), 300):
        steps.append(course.step(still, robots.stopped))
        places.append((fleet.x[0], fleet.y[0]))
    steps, (x, y) = Step(*np.array(steps)[:, :, 0].T), np.transpose(places)
    assert steps.progress.sum() == pytest.approx(world.track.progress(x, y), rel=0.01)
    assert steps.offset == pytest.approx(world.track.locate(x, y)[1], abs=0.3)
    assert steps.room == pytest.approx(np.minimum(world.clearance(x, y) - 4, 12))


def test_the_example_rewards_rank_steps_as_they_say():
    parked, middle, left, scraping, crashed = range(5)
    steps = Step(*np.array([
        (0, 0, 0, 0, 0, 11), (1.3, 0, 0, 0.1, 100, 11), (1.3, -5, 0, 0.1, 100, 6),
        (1.5, 10, 0, 0.1, 100, 1), (1.5, 11, 1, 0.1, 100, 0),
    ]).T)  # fmt: skip
    for name, best in {"keep_left": left, "careful": middle, "goes_wrong": parked}.items():
        rewards = Reward(ROOT / f"examples/reward_{name}.py")(steps)
        assert (rewards.argmax(), rewards.argmin()) == (best, crashed) and rewards[scraping] < rewards[best]


@pytest.mark.parametrize("good_trials", [2, 3])
def test_a_reward_that_fails_late_keeps_the_best_net(command, monkeypatch, good_trials):
    def try_net(*arguments, real=session.try_net):
        trials.append(real(*arguments))
        if len(trials) == good_trials:
            Path("fail").touch()
        return trials[-1]

    trials = []
    monkeypatch.setattr(session, "try_net", try_net)
    Path("r.py").write_text(
        "import os\nn = 0\ndef reward(step):\n    global n\n    n += 1\n"
        "    return n / (not os.path.exists('fail'))\n"
    )
    result = command("--reward", "r.py", "--rounds", "3")  # the third trial is its last check
    assert result.exit_code == 1 and "r.py line 6: ZeroDivisionError" in result.stderr
    assert "kept as new.json" in result.stderr and bugbot.load("new.json").nudger


def test_a_reward_cannot_use_a_robot(command):
    Path("r.py").write_text("import bugbot\nbugbot.connect('sim')\ndef reward(step):\n    return 1\n")
    result = command("--reward", "r.py", "--rounds", "1")
    assert result.exit_code == 1 and "r.py line 2" in result.stderr and "cannot use a robot" in result.stderr
    with bugbot.connect("sim") as robot:  # but we still can
        assert robot.simulator
