"""The guide of ten evenings is true: each page runs from an empty folder, and turns out as it says."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from bugbot_host.cli import main
from manual import ROOT, check_links, parse, snippets

TERM = ROOT / "docs/term"
PAGES = sorted(TERM.glob("*.md"))
EVENINGS = PAGES[:10]
# What we add to a slow command, by how it starts.
SHORTER = {
    "race": "--tracks 6",
    "practice": "--rounds 2",
    "record road.mcap": "--seconds 20",
    "train steering road.mcap": "--epochs 3",
}


class Reader:
    """Follows a page. Each program and world is saved under the name on its first line."""

    def __init__(self, cli, steering_model):
        self.cli, self.steering_model, self.seed = cli, steering_model, 0

    def follow(self, evening):
        """Gives what each command printed, in order."""
        self.page, printed, unused = EVENINGS[evening - 1], [], set()
        for kind, text in snippets(self.page):
            if kind != "command":
                name = re.match(r"# (\S+)\n", text)[1]
                Path(name).write_text(text)
                unused.add(name)
            elif text == "studio":
                parse([text])
            else:
                printed.append(self.type(text))
                unused -= set(text.split())
        assert not unused
        return printed

    def type(self, command):
        if re.fullmatch(r"train steering \S+ -o mine.json", command):  # the fixture was trained just so
            parse(shlex.split(command))
            return self.steering_model.save("mine.json")
        self.seed += 1  # a member's commands do not share their noise
        extra = "".join(words for start, words in SHORTER.items() if command.startswith(start))
        words = shlex.split(f"{command} {extra * ('--world' not in command)}")
        if words[0] == "run":  # it takes over its process
            return self.cli(*words, "--seed", self.seed).stdout
        result = CliRunner().invoke(main, words, env={"BUGBOT_SEED": str(self.seed)}, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    def change(self, name, old, new):
        """Make an edit that the page asks for."""
        program = Path(name).read_text()
        assert old in program
        assert f"`{new}`" in self.page.read_text("utf-8")
        Path(name).write_text(program.replace(old, new))


@pytest.fixture
def reader(cli, steering_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Reader(cli, steering_model)


def number(pattern, printed):
    return float(re.search(pattern.replace("#", r"(-?\d+\.?\d*)"), printed)[1])


def clean(entrant, table):
    """The share of its runs in a race that were clean."""
    good, runs = re.search(rf"(\d+)/(\d+) .* {entrant}\n", table).groups()
    return int(good) / int(runs)


def test_a_first_program(reader):
    (run,) = reader.follow(1)
    assert "Challenge met" in run
    reader.change("first.py", "forward(50, distance=45)", "forward(50)")
    assert "Challenge not met. It touched a wall" in reader.type("run first.py")


def test_sense_and_decide(reader):
    run, marks = reader.follow(2)
    assert 4 <= number("I stopped at # cm", run) <= 7
    assert "Challenge not met" in run
    assert "0/5" in marks
    reader.change("brake.py", "> 10", "> 19")
    assert "5/5" in reader.type("mark wall brake.py")


def test_teach_it_words(reader):
    _, _, _, few, _, _, many = reader.follow(3)
    assert 50 < number("Accuracy: #%", few) < 80
    assert number("Accuracy: #%", many) > 90


def test_can_you_trust_it(reader):
    _, training, run, marks = reader.follow(4)
    assert number("Held-out accuracy: #%", training) == pytest.approx(95, abs=2)
    assert number(r"Before the turn: \w+ #", run) > 0.5
    assert number("After the turn: (?:wedge|bowl|flat) #", run) == 0
    assert "Challenge met" in run
    assert number("#/5", marks) >= 4


def test_a_driver_of_your_own(reader):
    alone, together = reader.follow(5)
    assert clean("eager.py", alone) < 0.2
    assert number(r"/6 +#", alone) >= 4  # crashes
    assert clean("calm.py", together) > 0.8


def test_teach_it_to_steer(reader):
    *_, race = reader.follow(6)
    assert clean("copy.json", race) < 0.8 < clean("mine.json", race)


def test_corners_and_memory(reader):
    *_, cardboard, own_track = reader.follow(7)
    assert clean("forgetful.py", cardboard) < 0.2
    assert clean("mine.json", cardboard) > 0.8
    assert clean("mine.json", own_track) == 1
    assert clean("forgetful.py", reader.type("race forgetful.py")) > 0.8


def test_steering_by_sight(reader):
    lab, _, _, drive, _ = reader.follow(8)
    learnt, new, two_lane = (
        number(f"# +typical miss on {roads}", lab) for roads in ("training", "test", "two-lane")
    )
    assert learnt <= new < 1
    assert two_lane == pytest.approx(2, abs=0.5)
    assert "the time was up" in drive
    assert "lost sight of the road" in reader.type("drive sight.json --robot sim:lesson")
    assert Path("lab/report.html").exists()
    assert Path("homework/worksheet.html").exists()


def test_practice_and_rewards(reader):
    *_, table = reader.follow(9)
    changes = re.search(r"ordinary +(\S+) -> (\S+) +(\S+) -> (\S+)", table).groups()
    reward, new_reward, distance, new_distance = map(float, changes)
    assert new_reward > reward
    assert new_distance < distance  # two rounds are only the start of its fall


def test_race_night(reader):
    *_, first_round, final = reader.follow(10)
    assert re.search(r" 1\. .* rule.py\n", first_round)
    assert clean("rule.py", final) < 0.2
    assert clean("mine.json", final) >= 0.5


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    check_links(page)


def test_the_leader_is_shown_every_evening():
    listed = re.findall(r"(?m)^\| \[.*?\]\((.*?)\)", (TERM / "README.md").read_text("utf-8"))
    assert listed == [page.name for page in PAGES if page.name != "README.md"]


def test_every_evening_has_a_picture_and_every_picture_is_used_described_and_small():
    shown = [re.findall(r"!\[.{20,}\]\((.*)\)", page.read_text("utf-8")) for page in EVENINGS]
    pictures = [path for path in TERM.iterdir() if path.suffix != ".md"]
    assert all(shown)
    assert {name for names in shown for name in names} == {path.name for path in pictures}
    assert [path.name for path in pictures if path.stat().st_size > 60_000] == []
    assert (ROOT / "docs/lap.gif").stat().st_size < 600_000
