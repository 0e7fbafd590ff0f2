"""The product as a stranger gets it: installed outside the checkout."""

import os
import re
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

from bugbot_sim.world_file import load_world

ROOT = Path(__file__).parent.parent


def pip(*arguments):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *options], check=True)


def check_demo(printed, folder, cli):
    assert float(re.search(r"right ([\d.]+)%", printed)[1]) > 90

    commands = re.findall(r"\$ bugbot (.*)", printed)
    world = load_world(re.search(r"sim:(\S+)", commands[-1])[1])
    trace = np.genfromtxt(folder / "trace.csv", delimiter=",", names=True)
    assert world.noise
    assert world.track.progress(trace["x"], trace["y"]) > world.track.length
    assert world.clearance(trace["x"], trace["y"]).min() > 4.01

    report = (folder / "report.html").read_text("utf-8")
    assert report.count('src="data:image/png') == report.count("src=") == 6
    assert report.count("It really was") == 1
    assert "http" not in re.sub(r'"data:[^"]*"', "", report)

    for command in commands:
        cli(*command.split())
    for name in ("classifier.json", "drive.mcap", "steering.json", "trace.csv"):
        assert (folder.parent / name).read_bytes() == (folder / name).read_bytes(), name
    assert "never replaces" in cli("demo", "--out", folder, fails=True).stderr


def test_an_installed_copy_runs_the_demo_and_its_commands_repeat_it(cli, tmp_path):
    installed = tmp_path / "installed"
    pip("wheel", ROOT, "--wheel-dir", tmp_path)
    (wheel,) = tmp_path.glob("*.whl")
    assert "bugbot/py.typed" in zipfile.ZipFile(wheel).namelist()
    pip("install", wheel, "--target", installed)

    # -S leaves out the editable install, while the libraries that we need stay within reach.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(installed), *site.getsitepackages()])}
    command = [sys.executable, "-S", "-m", "bugbot_host", "demo"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    check_demo(result.stdout, tmp_path / "demo-1", cli)

    command = [sys.executable, "-S", "-c", "from bugbot.robot import usb; print(usb.flashing_advice())"]
    advice = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    page = Path(advice.partition(" says ")[0])
    assert page.is_relative_to(installed) and page.is_file()
