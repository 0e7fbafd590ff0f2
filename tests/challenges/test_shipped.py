"""Each challenge that ships can be met, though not by its starter, and a member can get at it."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import bugbot
from bugbot.challenges.marking import mark
from bugbot.challenges.shipped import all_challenges
from bugbot.data.table import read_table
from bugbot_host.cli import main
from bugbot_sim.challenges import LAYOUTS
from bugbot_sim.world_file import load_world, world_to_toml


def train_on_signs(path):
    _, samples = all_challenges()["signs"].start(path.parent)
    table = read_table(samples)
    bugbot.Classifier().fit(table.inputs, table.targets).save(path)


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_answer_meets_it_and_the_starter_does_not(name, tmp_path, made_once):
    challenge = all_challenges()[name]
    shutil.copytree(Path(__file__).with_name("answers"), tmp_path, dirs_exist_ok=True)
    if challenge.samples:
        shutil.copy(made_once("signs.json", train_on_signs), tmp_path)
    answer, starter = mark(name, [tmp_path / f"{name}.py", challenge.start(tmp_path)[0]], runs=3).programs
    assert answer.passed == 3, answer.summary()
    assert {run.verdict.outcome for run in starter.runs} <= {"missed", "touched"}


@pytest.mark.parametrize("name", sorted(set(LAYOUTS) - {"corner"}))
def test_a_layout_changes_with_the_seed_and_only_with_that(name):
    layouts = [world_to_toml(load_world(name, seed).starting_at(15, 15, 0)) for seed in (1, 2, 1)]
    assert layouts[0] == layouts[2] != layouts[1]
    assert world_to_toml(load_world(f"{name}@2", 7)) == world_to_toml(load_world(name.upper(), 2))


def test_a_member_can_list_read_and_start_one_and_lose_no_file(tmp_path, monkeypatch):
    def challenge(*words):
        return CliRunner().invoke(main, ["challenge", *words])

    monkeypatch.chdir(tmp_path)
    assert [line.split()[0] for line in challenge().stdout.splitlines()[: len(LAYOUTS)]] == list(LAYOUTS)
    assert (
        "You have 20 seconds" in " ".join(challenge("Wall").stdout.split())
        and "Hint" not in challenge("wall").stdout
    )
    assert "Hint: Keep calling" in challenge("wall", "--hint").stdout
    assert "Did you mean maze?" in challenge("maize").stderr
    assert "Name one" in challenge("--start").stderr and not list(tmp_path.iterdir())

    for name in ("trail.py", "signs.csv"):
        Path(name).write_text("mine")
    said = challenge("trail", "--start").stdout
    assert "Saved trail-2.py." in said and "left as it is" in said
    assert Path("trail.py").read_text() == Path("signs.csv").read_text() == "mine"
    assert 'connect("sim:trail")' in Path("trail-2.py").read_text()
