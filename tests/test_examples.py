import base64
import io
import re
from pathlib import Path

import pytest
from PIL import Image

from laptops import WINE

EXAMPLES = Path(__file__).parent.parent / "examples"
EXPECTED = {
    "alvinn_steps.py": r"(?s)(\d+ hidden units: misses by [0-3]\.\d\d outputs\s*){3}",
    "follow_the_track.py": "stopped by: the clock",
    "near_or_far.py": "it looks near",
    "rule_driver.py": "",  # it only defines a driver, which the race's tests enter
    "square.py": r"ended -?[0-3] cm right and -?[0-3] cm ahead of the start",
    "stop_at_the_wall.py": r"stopped (1[5-9]|2[0-2]) cm from the wall",
    "through_the_gap.py": "went through the gap on the left",
}


@pytest.mark.parametrize(
    "name", sorted(path.name for path in EXAMPLES.glob("*.py") if "reward" not in path.name)
)
def test_example(cli, name):
    assert re.fullmatch(EXPECTED[name], cli("run", EXAMPLES / name, "--seed", 1).stdout.strip())


@pytest.mark.skipif(bool(WINE), reason="Jupyter needs a DLL that Wine 8 lacks")
def test_the_notebook_shows_a_picture_for_each_cell(tmp_path):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(EXAMPLES / "notebook.ipynb", 4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"]
    pictures = [each.get("image/png") or re.search('base64,(.*?)"', each["text/html"])[1] for each in shown]
    sizes = [Image.open(io.BytesIO(base64.b64decode(each))).size for each in pictures]
    world, _, robot, _ = sizes
    assert robot[0] > world[0] and "tells apart far, near" in shown[-1]["text/html"]
    assert not list(tmp_path.iterdir())
