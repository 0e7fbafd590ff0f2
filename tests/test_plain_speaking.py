"""Commands say what they did with each word typed, and what went wrong, in a form that can be read."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from bugbot import league
from bugbot.learn import steering_trainer
from bugbot_host.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def bugbot(line):
    return CliRunner().invoke(main, line.split())


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("p.py --robto usb", "Did you mean --robot?"),
        ("--onboard p.py", "-- --onboard"),
        ("p.py --onboard", "--onboard. If it is for your program"),
        ("p.py 3 -v", "-- -v"),
    ],
)
def test_run_refuses_an_unknown_option_before_the_program_starts(folder, line, advice):
    (folder / "p.py").write_text("print('started')")
    result = bugbot(f"run {line}")
    assert result.exit_code == 2 and advice in result.stderr and not result.stdout


def test_run_passes_arguments_on_and_its_own_options_win(cli, folder):
    (folder / "p.py").write_text(
        "import sys, bugbot\nprint(sys.argv[1:], bugbot.connect('sim:road', 4).address)"
    )
    result = cli("run", "p.py", "red", "-5", "--robot=sim:track", "--seed", 1, "--", "--robot", "-v")
    assert result.stdout == "['red', '-5', '--robot', '-v'] sim:track\n"
    assert "'sim:road', but --robot wins" in result.stderr and "--seed wins" in result.stderr
    assert cli("run", "p.py").stdout == "[] sim:road\n"  # though BUGBOT_ROBOT is set


def test_a_learners_file_never_hides_a_library_from_us(cli, folder):
    for name in ("random", "numpy", "secrets", "numbers"):
        (folder / f"{name}.py").write_text("raise SystemExit('this must not run')")
    (folder / "colorsys.py").write_text("mine = 'found'")
    (folder / "p.py").write_text(
        "from bugbot import *\nimport colorsys\nconnect()\nprint(colorsys.mine)\nforwrd()"
    )
    result = cli("run", "p.py", fails=True)
    assert result.stdout == "found\n" and "line 5" in result.stderr
    assert "Did you mean: 'forward'?" in result.stderr
    plain = subprocess.run([sys.executable, "p.py"], capture_output=True, text=True)
    assert plain.stderr.endswith("Rename it my_random.py.\n")
    (folder / "numpy.py").write_text("import numpy\nnumpy.zeros(3)")
    assert "Rename it my_numpy.py" in cli("run", "numpy.py", fails=True).stderr


def test_a_race_past_a_limit_is_refused_before_any_track_is_made(folder, steering_model, monkeypatch):
    monkeypatch.setattr(league, "generate_track", lambda *arguments: pytest.fail("a track was made"))
    monkeypatch.setattr(league, "MAX_RUNS", 9_999)
    steering_model.save("a.json")
    assert "at most 3,600" in bugbot("race a.json --tracks 9000 --seconds 4000").stderr
    assert "not 10,002" in bugbot("race a.json --tracks 10000 --world track-1").stderr


def test_many_labels_give_a_list_that_fits(folder):
    rows = [f"{row % 200},{row % 7},thing {row % 200}\n" for row in range(800)]
    (folder / "many.csv").write_text("a,b,label\n" + "".join(rows))
    said = bugbot("train classifier many.csv -o m.json --epochs 1 --hidden 2 --scaling standard").stdout
    assert said.count("needs more samples") == 8 and "So do 192 more labels" in said
    lines = bugbot("evaluate m.json many.csv").stdout.splitlines()
    assert max(map(len, lines)) <= 80 and sum(line.startswith("thing") for line in lines) == 200


def test_running_out_of_memory_gives_one_message(folder, monkeypatch):
    monkeypatch.setattr(steering_trainer, "train_steering", lambda *data, **settings: bytearray(2**62))
    assert "ran out of memory" in bugbot("train steering d.mcap -o n.json").stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no C locale for names")
def test_names_with_accents_in_a_c_locale(folder, steering_model):
    steering_model.save(folder / "ż.json")
    (folder / "żółw.toml").write_text("size = [200, 200]\nstart = [100, 140, 0]\n")
    (folder / "pętla.csv").write_text("0,0\n50,-10\n100,0\n110,50\n100,100\n50,110\n0,100\n-10,50\n")
    lines = [
        "collect é.csv --label été --count 5 --robot sim:żółw.toml",
        "collect é.csv --label b --count 5 --robot sim:track",
        "train classifier é.csv -o é.json --report --recipe lesson --epochs 1",
        "drive é.json --move été=stop --move b=stop --seconds 0.2",
        "record é.mcap --driver none --seconds 0.2 --robot sim:żółw.toml",
        "world pętla.csv -o pętla.toml",
        "race ż.json --tracks 1 --seconds 1 --json",
    ]
    program = (
        "import sys; from bugbot_host.cli import main\n"
        "for line in sys.argv[1:]: main(line.split(), standalone_mode=False)"
    )
    c_locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = subprocess.run([sys.executable, "-c", program, *lines], env=c_locale, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    assert "Added 5 été to é.csv" in result.stdout.decode()
    assert json.loads(result.stdout.splitlines()[-1])["models"][0]["name"] == "ż.json"
    assert "sim:żółw.toml" in (folder / "é.csv").read_text("utf-8")
    assert "é.json" in (folder / "é.html").read_text("utf-8")
