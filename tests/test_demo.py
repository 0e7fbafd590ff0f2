import re

import numpy as np

from bugbot_sim.world_file import load_world


def test_the_demo_laps_and_its_commands_repeat_it(cli, tmp_path):
    printed = cli("demo", "--out", "first").stdout
    assert float(re.search(r"right ([\d.]+)%", printed)[1]) > 90

    commands = re.findall(r"\$ bugbot (.*)", printed)
    world = load_world(re.search(r"sim:(\S+)", commands[-1])[1])
    trace = np.genfromtxt(tmp_path / "first/trace.csv", delimiter=",", names=True)
    assert world.noise
    assert world.track.progress(trace["x"], trace["y"]) > world.track.length
    assert world.clearance(trace["x"], trace["y"]).min() > 4.01

    report = (tmp_path / "first/report.html").read_text("utf-8")
    assert report.count('src="data:image/png') == report.count("src=") == 6
    assert report.count("It really was") == 1
    assert "http" not in re.sub(r'"data:[^"]*"', "", report)

    for command in commands:
        cli(*command.split())
    for name in ("classifier.json", "drive.mcap", "steering.json", "trace.csv"):
        assert (tmp_path / name).read_bytes() == (tmp_path / "first" / name).read_bytes(), name
    assert "never replaces" in cli("demo", "--out", "first", fails=True).stderr
