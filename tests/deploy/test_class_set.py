"""Several robots at once, and no name given twice."""

import json
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from serial.tools import list_ports

import bugbot
from bugbot.errors import BugBotError
from bugbot.robot import usb
from bugbot_host.board_shell import BoardShell
from bugbot_host.cli import main
from bugbot_host.deploy import deploy
from bugbot_host.names import Names


def command(*words):
    return CliRunner().invoke(main, words)


def by_address(text):
    return dict(line.split(": ", 1) for line in text.splitlines())


@pytest.fixture
def usb_ports(monkeypatch, tmp_path):
    """What the laptop lists on USB. It has named no robot yet."""
    for name in ("HOME", "XDG_CONFIG_HOME", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    ports = []
    monkeypatch.setattr(list_ports, "comports", lambda: ports)
    return ports


def on_usb(device, chip, tail="0000"):
    return SimpleNamespace(device=device, vid=0x303A, pid=0x4001, serial_number=f"{chip:012x}{tail}")


def test_a_class_set_from_the_box_to_the_emergency_stop(switch_on, tmp_path, user_laptop):
    """Virtual boards all have one chip id, so their names would be the same if nothing saw to it."""
    options = {"s3": [], "p4": ["--fault", "flat-battery"]}
    s3, p4 = (
        user_laptop.address(switch_on("--blank", "--board", board, *more, flash=tmp_path / board))
        for board, more in options.items()
    )
    (tmp_path / "p4/main.py").write_text("print('mine')")
    both, missing = ["--robot", s3, "--robot", p4], "COM99"

    result = user_laptop.bugbot("deploy", *both, "--robot", missing)
    names = {
        board: json.loads((tmp_path / board / "settings.json").read_bytes())["name"] for board in options
    }
    assert by_address(result.stdout) == {
        s3: f"{names['s3']} is ready: s3 board, updated.",
        p4: f"{names['p4']} is ready: p4 board, updated.",
    }, result.stderr
    assert names["s3"] != names["p4"] and result.returncode == 1
    assert f"{missing}: NOT ready. There is no port" in result.stderr
    assert f"on {p4} had a main.py" in result.stderr

    result = user_laptop.bugbot("doctor", *both)
    lines = by_address(result.stdout)
    assert lines[p4].startswith(f"{names['p4']} is broken.") and "BROKEN battery: flat" in lines[p4]
    assert "battery" not in lines[s3] and lines[s3].endswith("Not calibrated yet.")
    assert len(lines) == 2 and result.returncode == 1

    result = user_laptop.bugbot("stop", *both)
    assert result.stdout.count("is stopped") == 2 and result.returncode == 0


def test_a_name_is_refused_while_another_robot_has_it_on_usb_or_in_its_box(switch_on, usb_ports, tmp_path):
    first, second = (on_usb(switch_on(flash=tmp_path / str(chip)), chip) for chip in (1, 2))
    usb_ports += [first, second]
    result = command("deploy", "--all")  # as they come, both are named bugbot
    assert result.exit_code == 0 and len({robot.name for robot in usb.find_robots()}) == 2
    assert by_address(result.stdout).keys() == {first.device, second.device}

    deploy(first.device, name="ada")
    before = (tmp_path / "2/settings.json").read_bytes()
    usb_ports.remove(first)
    with pytest.raises(BugBotError, match=r"another robot named ADA.*delete .*000000000001\.txt") as refusal:
        deploy(name="ADA", address="usb")
    (tmp_path / str(refusal.value).partition("delete ")[2]).unlink()
    usb_ports.append(first)
    with pytest.raises(BugBotError, match=f"{first.device} is named Ada already"):
        deploy(second.device, name="Ada")
    assert (tmp_path / "2/settings.json").read_bytes() == before
    with bugbot.connect(second.device) as robot:  # it has gone back to its firmware
        assert robot.name == json.loads(before)["name"]


def test_names_that_people_chose_are_kept_and_a_clash_is_told(monkeypatch, caplog):
    plugged_in = {"A": "ada", "B": "Ada", "C": "bugbot-0000ff", "D": None, "E": "bugbot-0000ff"}
    monkeypatch.setattr(usb, "greet", lambda port: usb.Found(port.device, plugged_in[port.device]))
    names = Names(usb.Port(device, False) for device in plugged_in)
    chosen = [names.choose(port, b"\0\0\xff", plugged_in[port], None) for port in "EDCBA"]
    assert chosen == ["bugbot-0000ff-2", "bugbot-0000ff-3", "bugbot-0000ff", "Ada", "ada"]
    assert len(caplog.records) == 1 and "A and B are both named Ada" in caplog.text


def test_boards_that_swap_ports_in_a_reset_are_each_found_again(switch_on, usb_ports):
    port = switch_on("--blank")
    usb_ports[:] = on_usb(port, 1, tail="3fc9"), on_usb("other", 2)
    shell = BoardShell(port)
    shell.close()
    usb_ports[:] = on_usb(port, 2, tail="3fc9"), on_usb("other", 1, tail="a5a5")
    assert shell.find_again() == "other"


def test_doctor_gives_one_json_object_for_them_all(usb_ports):
    robots = ["--robot", "sim", "--robot", "sim:track", "--seed", "1"]
    result = command("doctor", *robots)
    assert [line.split()[1:3] for line in by_address(result.stdout).values()] == [["is", "ok."]] * 2
    assert result.exit_code == 0
    result = command("doctor", *robots, "--robot", "nonsense", "--json")
    report = json.loads(result.stdout)
    assert [(each["ok"], bool(each["error"])) for each in report["robots"]] == [
        (False, True),
        (True, False),
        (True, False),
    ]
    assert not report["ok"] and result.exit_code == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("deploy --all --name ada", "cannot have one name"),
        ("deploy --robot COM98 --robot COM99 --name ada", "cannot have one name"),
        ("deploy --all", "No robot was found"),
        ("deploy --robot tcp://127.0.0.1:5570/secret", "needs a cable"),
        ("doctor --all", "No robot was found"),
        ("doctor --all --calibrate", "one --robot at a time"),
        ("doctor --robot sim --robot sim:track --dark-floor", "sim:track: NOT saved"),
    ],
)
def test_mistakes_get_one_message(usb_ports, line, message):
    result = command(*line.split())
    assert result.exit_code and message in result.stderr and "secret" not in result.output
    assert not result.stdout
