"""`bugbot race`, and the league behind it."""

import json
import math
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy import stats

import bugbot
from bugbot import league, pilot, race
from bugbot.errors import BugBotError
from bugbot.pilot import Decision
from bugbot.pilot.fleet import drive_fleet
from bugbot.race.runs import OUTCOMES
from bugbot.race.standing import RANKING, Standing
from bugbot_host.report.race import league_picture
from bugbot_host.report.race_table import league_table
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import pure_pursuit
from bugbot_sim.track import Track
from bugbot_sim.tracks import generate_track, practice_track
from bugbot_sim.world import Box, World
from bugbot_sim.world_file import load_world

_ROUND = np.linspace(0, 2 * np.pi, 90, endpoint=False)
_CIRCLE = Track(np.column_stack([60 + 20 * np.sin(_ROUND), 60 + 20 * np.cos(_ROUND)]), 30, walls=False)
RING = World("ring", (120, 120), (60, 80, 90), noise=False, track=_CIRCLE)
RING_STEERING = pure_pursuit(20 + 20j)  # a point on the circle, a quarter of the way round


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

    _, first, second, *notes = cli(*arguments).stdout.splitlines()
    assert RANKING in notes and "noise" not in notes[-1]
    assert "3/3" in first and first.endswith("good.json") and second.endswith(odd)
    assert Image.open(tmp_path / "race-2.png").width > 500
    assert "already exists" in cli(*arguments, "--picture", "race.png", fails=True).stderr
    assert (tmp_path / "race.png").read_bytes() == b"mine"


def test_a_model_that_cannot_race_is_listed_last_and_alone_is_refused(steering_model):
    x = np.random.default_rng(0).uniform(5, 100, (40, 16))
    for unfit in (
        bugbot.Steering(epochs=1).fit(x[:, :3], x[:, 0] / 100),
        bugbot.Classifier(),
        lambda frame: 0,
    ):
        good, bad = league.run_league({"unfit": unfit, "a": steering_model}, [generate_track(1)], 1).standings
        assert good.error is None and bad.error.startswith("unfit: ") and bad.count("failed") == 1
        with pytest.raises(BugBotError, match=r"^unfit: "):
            league.run_league({"unfit": unfit}, [generate_track(1)], on_progress=pytest.fail)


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
    both = league.choose_worlds(own=["track"], cardboard=True, rough=True)
    assert all(world.rough for world in both) and sum(bool(world.track.sheets) for world in both) == 20


def test_twins_tie_and_progress_can_cancel(steering_model):
    worlds, shares = league.choose_worlds(3), []
    result = league.run_league(
        {"a": steering_model, "b": steering_model}, worlds, 3, on_progress=shares.append
    )
    a, b = result.standings
    assert result.places == [1, 1] and "share a place did equally well" in league_table(result)
    first, second = result.standings
    second = replace(second, runs=[replace(run, offset=run.offset + 1) for run in second.runs])
    table = league_table(replace(result, standings=[first, second]))
    assert "Within the noise on 3 tracks: the gaps between places 1 and 2." in table
    for together, alone in zip(b.runs, race.race(steering_model, worlds, 3), strict=True):
        assert together.path == pytest.approx(alone.path, abs=0.1)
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


class Circling(pilot.Driver):
    """Drives blind round RING, at a share of the speed."""

    def __init__(self, share=1.0, steering=RING_STEERING, until=math.inf):
        super().__init__(80)
        self._decision, self._until = Decision(steering, 80 * share), until

    def start_fleet(self, fleet):
        pass

    def decide(self, frame):
        return self._decision._replace(gave_up="gave up" * (frame.time > self._until))


def test_every_run_has_one_outcome_and_every_touch_and_stop_is_drawn():
    pebbles = [Box((x - 1, x + 1), (y - 1, y + 1), height=0.5) for x, y in [(83.8, 60), (36.2, 60)]]
    world = replace(RING, track=Track(RING.track.centre, 30))
    drivers = {
        "clean": Circling(),
        "slow": Circling(0.5),
        "stopped": Circling(until=9),  # by then it has gone far enough
        "crashed": Circling(steering=0),  # off the paint, and then the guard stops it
    }
    result = league.run_league(drivers, [RING], 10)
    for row in result.summary()["models"]:
        assert [outcome for outcome in OUTCOMES if row[outcome]] == [row["name"]]
    runs = [standing.runs[0] for standing in result.standings]
    assert runs[Standing("all", runs, []).worst].outcome == "crashed"
    for run in runs:
        assert len(run.covered) == len(run.path) and run.covered[[0, -1]].tolist() == [0, run.distance]
    for standing in result.standings[1:]:
        unmarked = replace(standing.runs[0], outcome="clean", touches=(), stopped_at=None)
        pictures = [
            league_picture(replace(result, standings=[replace(standing, runs=[run])]))
            for run in (standing.runs[0], unmarked)
        ]
        assert pictures[0] != pictures[1]

    scraped = replace(world, boxes=tuple(pebbles))
    (run,) = race.race(Circling(), [scraped], 8)
    assert run.outcome == "crashed" and len(run.touches) == 2
    assert [scraped.clearance(*place) for _, place in run.touches] == pytest.approx([4, 4], abs=0.3)


def test_a_lap_is_timed_only_once_it_is_finished():
    table = league.run_league(
        {"fast": Circling(), "half": Circling(0.5), "crawls": Circling(0.2)}, [RING], 25
    )
    fast, half, crawls = (each.lap_time for each in table.standings)
    assert (fast, half) == pytest.approx(
        (2 * np.pi * 20 / 16, 2 * np.pi * 20 / 8), abs=0.3
    ) and crawls is None


def test_a_slow_driver_is_not_flattered_by_finishing_only_the_short_laps():
    worlds = league.choose_worlds(6)
    lengths = [world.track.length for world in worlds]
    laps = [cm / 10 if cm == min(lengths) else None for cm in lengths]
    runs = [replace(race.Run.failed(worlds[0]), lap_time=lap) for lap in laps]
    assert Standing("slow", runs, worlds).lap_time == pytest.approx(np.mean(lengths) / 10)


@pytest.mark.parametrize("tracks", [2, 3, 5, 6, 20, 200])
def test_a_gap_is_within_the_noise_when_scipy_says_so(tracks):
    luck = np.random.default_rng(tracks).normal(0, 30, tracks)
    luck -= luck.mean()
    least = stats.t.ppf(0.975, tracks - 1) * stats.sem(luck)

    def standing(distances):
        return Standing("", [replace(race.Run.failed(RING), distance=900 + cm) for cm in distances], [])

    assert standing(luck + 1.01 * least).surely_beats(standing(luck * 0))
    assert not standing(luck + 0.99 * least).surely_beats(standing(luck * 0))


def test_names_keep_their_accents_in_the_picture(steering_model):
    result = league.run_league({"a": steering_model}, [generate_track(500)], 1)

    def drawn(name):
        return league_picture(replace(result, standings=[replace(result.standings[0], name=name)]))

    if drawn("Zoë") == drawn("Zo\u4e00"):
        pytest.skip("this computer has none of the usual fonts")
    assert (
        drawn("Zoe\u0308") == drawn("Zoë")
        and len({*map(drawn, ("Zoe", "Zoë", "Zoé", "Łucja", "Żucja"))}) == 5
    )


def test_a_crossing_adds_no_distance(steering_model):
    angle = np.linspace(0, 2 * np.pi, 120, endpoint=False) - 0.5
    track = Track(np.column_stack([200 + 150 * np.sin(angle), 150 + 75 * np.sin(2 * angle)]), 30)
    for run in race.race(steering_model, [World("eight", (400, 300), track.start, track=track)] * 20, 10):
        assert run.distance < np.hypot(*np.diff(run.path, axis=0).T).sum() + 20
        assert run.distance > 0
