"""`bugbot race`, and the league behind it."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import bugbot
from bugbot import league, pilot, race
from bugbot.errors import BugBotError
from bugbot.pilot import Decision
from bugbot.pilot.fleet import drive_fleet
from bugbot_host.report.race import league_picture
from bugbot_sim.fleet import Fleet
from bugbot_sim.track import Track
from bugbot_sim.tracks import generate_track, practice_track
from bugbot_sim.world import Box, World
from bugbot_sim.world_file import load_world


@pytest.fixture(scope="module")
def wanderer():
    x = np.random.default_rng(0).uniform(5, 100, (100, 16))
    return bugbot.Steering(epochs=20).fit(x, 0.1 + x[:, 0] / 1e4)


def test_the_command_ranks_and_never_replaces_a_picture(cli, tmp_path, steering_model, wanderer):
    odd = "[red]$x^$.json"
    steering_model.save(tmp_path / "good.json")
    wanderer.save(tmp_path / odd)
    (tmp_path / "race.png").write_bytes(b"mine")
    arguments = ("race", odd, "good.json", "--tracks", 3, "--seconds", 15)
    result = json.loads(cli(*arguments, "--json").stdout)
    assert [(each["name"], each["clean"]) for each in result["models"]] == [("good.json", 3), (odd, 0)]
    assert load_world(result["models"][1]["not_clean"][0]).track
    assert len(list(tmp_path.glob("*.png"))) == 1

    _, first, second = cli(*arguments).stdout.splitlines()
    assert "3/3" in first and first.endswith("good.json") and second.endswith(odd)
    assert Image.open(tmp_path / "race-2.png").width > 500
    assert "already exists" in cli(*arguments, "--picture", "race.png", fails=True).stderr
    assert (tmp_path / "race.png").read_bytes() == b"mine"


def test_every_model_is_checked_before_any_races(steering_model):
    x = np.random.default_rng(0).uniform(5, 100, (40, 16))
    for unfit in (bugbot.Steering(epochs=1).fit(x[:, :3], x[:, 0] / 100), bugbot.Classifier()):
        with pytest.raises(BugBotError, match=r"^last: "):
            league.run_league(
                {"a": steering_model, "last": unfit}, [generate_track(1)], on_progress=pytest.fail
            )


def test_mistakes_and_limits_are_named(steering_model):
    for choice, words in (
        ({"own": ["lesson"]}, "no .track"),
        ({"own": ["x"]}, "no world"),
        ({"tracks": 10**9}, "up to"),
    ):
        with pytest.raises(BugBotError, match=words):
            league.choose_worlds(**choice)
    with pytest.raises(BugBotError, match="at most"):
        race.race(steering_model, [generate_track(1)], 3601)


def test_a_seed_chooses_tracks_of_its_own():
    lengths = [[world.track.length for world in league.choose_worlds(5, seed=seed)] for seed in (0, 1, 0)]
    assert lengths[0] == lengths[2]
    assert len({*lengths[0], *lengths[1], practice_track().track.length}) == 11
    assert all(world.track.width <= 26 for world in league.choose_worlds(5, hard=True))


def test_twins_tie_and_progress_can_cancel(steering_model):
    worlds, shares = league.choose_worlds(3), []
    a, b = league.run_league(
        {"a": steering_model, "b": steering_model}, worlds, 3, on_progress=shares.append
    ).standings
    assert all(np.array_equal(one.path, other.path) for one, other in zip(a.runs, b.runs, strict=True))
    assert shares == sorted(shares) and (shares[0], shares[-1]) == (0, 1)
    with pytest.raises(ZeroDivisionError):
        league.run_league({"a": steering_model}, worlds, on_progress=lambda share: 1 / (share < 0.01))


def test_batches_and_thinned_paths_change_no_result(steering_model):
    worlds = league.choose_worlds(5)
    whole = race.race(steering_model, worlds * 120, 1)
    assert len({run.end for run in whole}) == 600  # each has noise of its own, in every batch
    for one, other in zip(whole, race.race(steering_model, worlds, 1, path_every=3), strict=False):
        assert other.path == pytest.approx(one.path[::3], abs=0.1)
        assert other.distance == pytest.approx(one.distance, abs=0.1)


@pytest.mark.parametrize(("name", "seed"), [("track-1000000", 0), ("hard-1000001", 5)])
def test_a_race_stays_within_2_cm_of_drive_and_scores_it_alike(tmp_path, name, seed):
    # A net with no memory, which does not carry a difference in the noise from frame to frame.
    steering_model = bugbot.load(Path(__file__).parents[1] / "released/cce84d0/steering.json")
    with bugbot.connect(f"sim:{name}", seed=seed) as robot:
        pilot.drive(robot, steering_model, 21, 80, trace=tmp_path / "t.csv")
    trace = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)
    world = load_world(name)
    (run,) = race.race(steering_model, [world], 20, 80, seed)
    driven = trace[np.flatnonzero(trace["power"])[0] - 1 :][: len(run.path)]
    assert np.hypot(driven["x"] - run.path[:, 0], driven["y"] - run.path[:, 1]).max() < 2
    assert run.distance == pytest.approx(world.track.progress(*run.path.T), abs=1e-6)
    assert run.offset == pytest.approx(abs(world.track.locate(*run.path.T)[1]).mean(), rel=0.04)


def test_a_fleet_reckons_its_position_as_the_firmware_does():
    frames = []
    with bugbot.connect("sim:lesson", seed=1) as robot:
        pilot.drive(robot, lambda frame: frames.append(frame) or 0.8, 4, 60)
    driver = SimpleNamespace(start_fleet=id, decide=lambda frame: Decision(0.8, 60))
    for frame, robots in zip(frames, drive_fleet(Fleet([load_world("lesson")], 1), driver, 60), strict=False):
        assert np.ravel(robots.position) == pytest.approx(frame.position, abs=0.3)


def test_a_crash_is_placed_and_drawn(steering_model):
    world = generate_track(500)
    x, y = world.track.point_at(40)
    unseen = replace(world, boxes=(Box((x - 3, x + 3), (y - 3, y + 3), height=0.5),))
    result = league.run_league({"a": steering_model}, [unseen], 6)
    (run,) = result.standings[0].runs
    assert not run.clean and unseen.clearance(*run.crash) == pytest.approx(4, abs=0.3)
    marked = league_picture(result)
    result.standings[0].runs[0] = replace(run, crash=None)
    assert league_picture(result) != marked


def test_names_that_the_font_lacks_are_drawn_plainly(steering_model):
    result = league.run_league({"a": steering_model}, [generate_track(500)], 1)

    def drawn(*names):
        standings = [replace(result.standings[0], name=name) for name in names]
        return league_picture(replace(result, standings=standings))

    assert drawn("Zoë") == drawn("Zoe") != drawn("Zo?")
    assert drawn("左", "右") == drawn("?", "?") != drawn("?")  # each keeps its own numbered key


def test_a_crossing_adds_no_distance(steering_model):
    angle = np.linspace(0, 2 * np.pi, 120, endpoint=False) - 0.5
    track = Track(np.column_stack([200 + 150 * np.sin(angle), 150 + 75 * np.sin(2 * angle)]), 30)
    for run in race.race(steering_model, [World("eight", (400, 300), track.start, track=track)] * 20, 10):
        assert run.distance < np.hypot(*np.diff(run.path, axis=0).T).sum() + 20
        assert run.distance > 0
