"""Saving under a name that is taken never loses the net that had it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

import bugbot
from bugbot_host.cli import main


@pytest.fixture(scope="module")
def nets():
    return [bugbot.Classifier(epochs=1, seed=seed).fit([[1, 2], [50, 60]], ["a", "b"]) for seed in range(6)]


def test_training_keeps_a_net_of_the_other_kind_and_says_where(tmp_path, monkeypatch, steering_model, caplog):
    monkeypatch.chdir(tmp_path)
    steering_model.save("net.json")
    for line in ("collect s.csv --auto 12", "train classifier s.csv -o net.json --recipe lesson"):
        assert CliRunner().invoke(main, line.split()).exit_code == 0
    assert "kept as net.json.old-1" in caplog.text
    assert bugbot.load("net.json.old-1").to_dict() == steering_model.to_dict()
    assert [path.name for path in tmp_path.glob("*.json")] == ["net.json"]


def test_no_copy_is_kept_twice_whatever_the_case_of_its_name(tmp_path, nets):
    a, b, c, *_ = nets
    kept = [net.save(tmp_path / "net.json") for net in (a, a, b, a, b)]
    assert [path and path.suffix for path in kept] == [None, None, ".old-1", ".old-2", ".old-1"]
    (tmp_path / "net.json").rename(tmp_path / "NET.json")
    assert c.save(tmp_path / "NET.json").name == "net.json.old-2"
    assert a.save(tmp_path / "NET.json").name == "NET.json.old-3"


def test_nets_that_are_saved_at_the_same_moment_are_all_kept(tmp_path, nets):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda net: net.save(tmp_path / "net.json"), nets))
    assert len({path.read_bytes() for path in tmp_path.iterdir()}) == len(nets)
