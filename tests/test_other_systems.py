"""What can be tried of Windows and macOS on any laptop. It is no substitute for running there."""

import errno
import os
import subprocess
import sys
from pathlib import Path
from threading import Timer

import pytest
from click.testing import CliRunner

from bugbot.files import write_whole
from bugbot_host.cli import main

ROOT = Path(__file__).parent.parent

# pyserial comes first, since it has other code for Windows.
WITHOUT_UNIX = """
import os, select, signal, sys, serial.tools.list_ports
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"]))
for module, names in {
    os: "fork openpty getuid geteuid killpg setsid mkfifo",
    signal: "SIGKILL SIGHUP SIGQUIT SIGSTOP SIGALRM alarm",
    select: "poll epoll",
}.items():
    for name in names.split():
        vars(module).pop(name, None)
if sys.platform != "win32":  # take the keyboard's Windows branch
    import types, bugbot.errors, bugbot_host.terminal
    real, sys.platform, sys.modules["msvcrt"] = sys.platform, "win32", types.ModuleType("msvcrt")
    import bugbot_host.terminal.keyboard
    sys.platform = real
    del sys.modules["msvcrt"]
"""


def python(program, *arguments, folder, encoding):
    """Run with the pipes of a Windows laptop, and fail on any file that we open with no encoding."""
    strict = ["-X", "warn_default_encoding", "-W", "always::EncodingWarning"]
    result = subprocess.run(
        [sys.executable, *strict, "-c", WITHOUT_UNIX + program, *arguments],
        cwd=folder,
        env=os.environ | {"PYTHONIOENCODING": encoding},
        capture_output=True,
    )
    complaints = result.stderr.decode(errors="replace")
    assert "Traceback" not in complaints, complaints
    warnings = [line for line in complaints.splitlines() if "EncodingWarning" in line]
    assert [line for line in warnings if "site-packages" not in line and str(ROOT) in line] == []
    return result


def test_an_evening_with_no_unix_and_an_old_code_page(tmp_path):
    def bugbot(*words):
        program = "from bugbot_host.cli import main; main()"
        return python(program, *words, folder=tmp_path, encoding="cp1252")

    # On Windows this is a whole path, with a colon of its own.
    world = tmp_path / "Żółw room.toml" if sys.platform == "win32" else Path(r"C:\Żółw\my room.toml")
    (tmp_path / world).write_bytes(b"size = [200, 200]\r\nstart = [100, 140, 0]\r\n")
    for words in (
        ["collect", "żółw.csv", "--auto", "60"],
        ["train", "classifier", "żółw.csv", "-o", "żółw.json"],
        ["record", "żółw.mcap", "--driver", "none", "--seconds", "1", "--robot", f"sim:{world}"],
        ["export", "żółw.mcap", "żółw frames.csv", "--all"],
    ):
        result = bugbot(*words)
        assert result.returncode == 0, result.stderr
        assert "żółw" in (result.stdout + result.stderr).decode()
    assert "żółć.json" in bugbot("predict", "żółć.json", "żółw.csv").stderr.decode()


@pytest.mark.parametrize("encoding", ["cp1252", "cp437"])
def test_a_plain_script_can_print_all_that_the_robot_says(encoding, tmp_path):
    program = "import bugbot; robot = bugbot.connect('sim'); print(robot, robot.status(), robot.distance())"
    assert python(program, folder=tmp_path, encoding=encoding).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_text_can_be_printed(cli):
    assert "caf" in cli("collect", os.fsdecode(b"caf\xe9.csv"), "--auto", 8).stdout


def test_a_file_that_is_open_elsewhere_is_named_and_kept(tmp_path, monkeypatch):
    def refuse(path, *arguments, **options):
        raise PermissionError(errno.EACCES, "Access is denied", str(path))

    def open_unless_to_add(path, mode="r", *arguments, **options):
        return (refuse if "a" in mode else open)(path, mode, *arguments, **options)

    samples = tmp_path / "samples.csv"
    CliRunner().invoke(main, ["collect", str(samples), "--auto", "60"])
    before = samples.read_bytes()
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError) as refusal:
        write_whole(samples, b"new")
    assert refusal.value.filename == str(samples)
    monkeypatch.setattr(Path, "open", open_unless_to_add)
    message = CliRunner().invoke(main, ["collect", str(samples), "--auto", "8"]).stderr
    assert "samples.csv" in message and "another program" in message
    assert (list(tmp_path.iterdir()), samples.read_bytes()) == ([samples], before)


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere a reader holds nothing up")
def test_a_save_waits_for_someone_who_is_reading_the_file(tmp_path):
    path = tmp_path / "net.json"
    path.write_bytes(b"old")
    with path.open("rb") as reader:
        Timer(0.2, reader.close).start()
        write_whole(path, b"new")
    assert path.read_bytes() == b"new"


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty")
@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_a_serial_port_is_never_given_to_poll_where_that_would_spin(system, monkeypatch):
    from bugbot.links.serial import SerialLink

    ends = os.openpty()
    monkeypatch.setattr(sys, "platform", system)
    link = SerialLink(os.ttyname(ends[1]))
    link.close()
    for end in ends:
        os.close(end)
    assert link.pollable is None and link.idle_seconds() > 0
