"""The manual is true: its commands and programs run, its links lead somewhere, and its messages exist."""

import ast
import math
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from click.testing import CliRunner

from bugbot_host.cli import COMMANDS, main
from bugbot_sim.world_file import load_world
from manual import ROOT, check_links, parse, snippets

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# These need a robot, a person or someone else's data, or take long. Their own tests run them.
ONLY_PARSED = re.compile(
    r"^(studio|serve|sim|deploy|doctor|practice)|practise\(|--robot (usb|/dev)|--record|\.mat|tub|mycar"
    r"|--watch|^collect(?!.*--(auto|label ))|^record(?!.*--driver)"
    r"|^alvinn|road\.mcap|sight\.json"  # test_term.py runs the same, on evening 8
)
GIVEN = """
import bugbot, numpy
X = numpy.random.default_rng(0).uniform(10, 60, (99, 16))
pictures = numpy.random.default_rng(0).integers(0, 255, (99, 48, 64, 3), numpy.uint8)
steering = X[:, 0] / 60
"""


@pytest.fixture(scope="module")
def readers_folder(tmp_path_factory, steering_model):
    """What a reader would have made by the time that they need it."""
    folder = tmp_path_factory.mktemp("reader")
    for name in ("samples.csv", "new_samples.csv"):
        CliRunner().invoke(main, ["collect", str(folder / name), "--auto", "120", "--robot", "sim"])
    for name in ("ada.json", "ben.json"):
        steering_model.save(folder / name)
    loop = (f"{9 * math.cos(step / 16)},{5 * math.sin(step / 16)}\n" for step in range(100))
    (folder / "circuit.csv").write_text("".join(loop))
    return folder


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if any(snippets(page))])
def test_what_a_page_shows_runs(name, readers_folder, tmp_path, cli):
    shutil.copytree(readers_folder, tmp_path, dirs_exist_ok=True)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for kind, text in snippets(PAGES[name]):
        if kind == "command":
            words = shlex.split(text.partition(" > ")[0], comments=True)
            if ONLY_PARSED.search(text) or "corrections.mcap" in words:
                parse(words)
            else:  # a whole training is slow, and has its own tests
                cli(*words, *["--epochs", "3"] * (words[:2] == ["train", "steering"]))
        elif kind == "toml":
            (tmp_path / "shown.toml").write_text(text)
            assert len(load_world(tmp_path / "shown.toml").walls) >= 4
        elif ONLY_PARSED.search(text):
            imports = [step for step in ast.parse(text).body if isinstance(step, ast.Import | ast.ImportFrom)]
            exec(ast.unparse(imports), {})
        else:
            result = subprocess.run([sys.executable, "-c", GIVEN + text], cwd=tmp_path, capture_output=True)
            assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    check_links(PAGES[name])


def test_every_page_and_command_is_listed():
    readme, commands = (PAGES[name].read_text("utf-8") for name in ("README.md", "commands.md"))
    assert [name for name in PAGES if f"docs/{name}" not in readme] == ["README.md"]
    assert [name for name in COMMANDS if not re.search(rf"(?m)^\| [^|]*`{name}`", commands)] == []


@pytest.mark.parametrize("name", PAGES)
def test_only_short_names_are_shown(name):
    text = PAGES[name].read_text("utf-8")
    assert not re.findall(r"\bbugbot\.\w+\.\w+(?:\.\w| import)|\bbugbot_\w+\.\w+\.\w", text)


def test_every_message_under_troubleshooting_is_one_that_we_give():
    sources = [path for folder in ("bugbot", "host") for path in (ROOT / folder).rglob("*.py")]
    nodes = (node for path in sources for node in ast.walk(ast.parse(path.read_bytes())))
    said = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    quoted = re.findall(r"(?m)^\| `(.*?)` \|", PAGES["troubleshooting.md"].read_text("utf-8"))
    assert quoted
    assert [words for words in quoted if words not in said] == []
