"""Loading a member's function into this process."""

import sys

import pytest

from bugbot.errors import MemberFileError
from bugbot.member.file import MemberFunction


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path[:])
    monkeypatch.setattr(sys, "meta_path", sys.meta_path[:])
    return tmp_path


def test_each_load_has_its_own_globals_and_neighbours_but_shares_libraries(folder):
    (folder / "parts").mkdir()
    for name in ("early.py", "late.py", "parts/deep.py"):
        (folder / name).write_text("seen = []")
    (folder / "mine.py").write_text(
        "import early, parts.deep, sched\nseen = []\n"
        "def reward(step):\n"
        "    import late\n"
        "    lists = seen, early.seen, late.seen, parts.deep.seen\n"
        "    return [each.append(step) or len(each) for each in lists], sched\n"
        "if __name__ == '__main__':\n    1 / 0\n"
    )
    first, second = (MemberFunction("mine.py", "reward", "step") for _ in range(2))
    counts, libraries = zip(*(call(0) for call in (first, second, first, first, second)), strict=True)
    assert counts == tuple([count] * 4 for count in (1, 1, 2, 3, 2))
    assert set(libraries) == {sys.modules["sched"]} and "early" not in sys.modules


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            b"def reward(step):\n    return 1 / step",
            r"^mine.py line 2: ZeroDivisionError.*\n +return 1 / step$",
        ),
        (b"\xef\xbb\xbfdef reward(step):\r\n    return stepp", "^mine.py line 2: .*Did you mean: 'step'"),
        (b"\ndef reward(step)\n    pass", "^mine.py line 2: SyntaxError"),
        (b"\ndef reward():\n    pass", "^mine.py line 2: TypeError: reward.. takes 0"),
        (b"import sys\nsys.exit()", "^mine.py line 2: It called exit"),
        (b"import helper\nreward = helper.half", "^helper.py line 2: ZeroDivisionError"),
        (b"import json\ndef reward(step):\n    json.loads('{')", "^mine.py line 3: JSONDecodeError"),
        (b"def Reward(step):\n    pass", r"^mine.py has no function.*It has Reward.*def reward\(step\):"),
        ("name = 'Zoë'".encode("cp1252"), "^mine.py line 1: .*in UTF-8"),
        ("name = 1".encode("utf-16"), "^mine.py.*in UTF-8"),
    ],
)
def test_a_mistake_is_given_with_its_line(folder, source, message):
    (folder / "helper.py").write_text("def half(x):\n    return 1 / x")
    (folder / "mine.py").write_bytes(source)
    with pytest.raises(MemberFileError, match=message):
        MemberFunction("mine.py", "reward", "step")(0)
