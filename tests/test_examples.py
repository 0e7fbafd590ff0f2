import re
from pathlib import Path

import pytest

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
